#include "views/chart.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "plots/gnuplot.h"
#include "plots/knob.h"
#include "plots/names.h"
#include "support/output.h"
#include "support/units.h"

/* What a chart is of. Each kind reads the fields that it needs. */
struct subject {
    void (*draw)(struct km_sheet *, const struct km_chart_choices *, const struct subject *);
    const struct km_view *view;
    struct km_changes changes;
    const struct km_device *device;
    struct km_block block;
    struct km_span spans[KM_SWEPT_AXES];
    size_t span_count;
};

static int terminal_columns(void)
{
    const char *variable = getenv("COLUMNS");
    struct winsize window;
    struct km_error ignored;
    int columns = 80;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col)
        columns = window.ws_col;
    if (variable)
        km_parse_int(variable, 1, INT_MAX, &columns, &ignored);
    return (int)fmax(60, fmin(columns, 120)) - 1;
}

static bool write_chart(const struct chart_options *options, const struct subject *subject,
                        const char *path, struct km_error *error)
{
    enum km_picture picture;
    if (!km_picture_of(path, &picture, error))
        return false;
    struct km_style style =
        picture == KM_CELLS ? km_terminal_style(terminal_columns()) : km_style_at(options->style);
    style.grey |= options->greyscale;
    struct km_sheet sheet;
    km_sheet_init(&sheet, &style, options->title);
    subject->draw(&sheet, &options->choices, subject);
    struct km_captured chart;
    bool ok = km_gnuplot_draw(&sheet, picture, path, &chart, error);
    km_sheet_free(&sheet);
    if (!ok)
        return km_fail_at(error, "%s", picture == KM_CELLS ? "--plot -" : path);
    if (picture == KM_CELLS)
        printf("\n%s", chart.bytes);
    else
        ok = km_output_write(path, chart.bytes, chart.size, !options->keep_existing, error);
    free(chart.bytes);
    return ok;
}

static bool write_charts(const struct chart_options *options, const struct subject *subject,
                         struct km_error *error)
{
    for (size_t i = 0; i < options->files.count; i++)
        if (!write_chart(options, subject, options->files.items[i], error))
            return false;
    return true;
}

static void draw_roofline(struct km_sheet *sheet, const struct km_chart_choices *choices,
                          const struct subject *subject)
{
    km_chart_roofline(sheet, choices, subject->view);
}

bool chart_roofline(const struct chart_options *options, const struct km_view *view,
                    struct km_error *error)
{
    return write_charts(options, &(struct subject){draw_roofline, view}, error);
}

static void draw_times(struct km_sheet *sheet, const struct km_chart_choices *choices,
                       const struct subject *subject)
{
    km_chart_times(sheet, choices, subject->view);
}

bool chart_times(const struct chart_options *options, const struct km_view *view,
                 struct km_error *error)
{
    return write_charts(options, &(struct subject){draw_times, view}, error);
}

static void draw_occupancy(struct km_sheet *sheet, const struct km_chart_choices *choices,
                           const struct subject *subject)
{
    const struct km_view *view = subject->view;
    const struct km_result *kernel = view->count == 1 ? view->groups->kernel : NULL;
    const struct km_device *device = kernel ? kernel->gpu : NULL;
    struct km_block block;
    if (kernel && km_knob_block(kernel, &device->limits, &block))
        km_chart_curves(sheet, device, &block,
                        km_chart_is_hypothetical(kernel) ? NULL : kernel->label);
    else
        km_chart_occupancies(sheet, choices, view);
}

bool chart_occupancy(const struct chart_options *options, const struct km_view *view,
                     struct km_error *error)
{
    return write_charts(options, &(struct subject){draw_occupancy, view}, error);
}

static void draw_sweep(struct km_sheet *sheet, const struct km_chart_choices *choices,
                       const struct subject *subject)
{
    (void)choices;
    if (subject->span_count == 1)
        km_chart_curve(sheet, subject->device, &subject->block, subject->spans);
    else
        km_chart_heat_map(sheet, subject->device, &subject->block, subject->spans,
                          subject->spans + 1);
}

bool chart_sweep(const struct chart_options *options, const struct km_device *device,
                 const struct km_block *block, const struct km_sweep sweeps[KM_SWEPT_AXES],
                 struct km_error *error)
{
    static const enum km_knob knobs[KM_SWEPT_AXES] = {KM_KNOB_THREADS, KM_KNOB_REGISTERS,
                                                      KM_KNOB_SHARED};
    struct subject subject = {draw_sweep, .device = device, .block = *block};
    for (int axis = 0; axis < KM_SWEPT_AXES; axis++)
        if (sweeps[axis].step)
            subject.spans[subject.span_count++] = (struct km_span){
                knobs[axis], sweeps[axis].first, sweeps[axis].last, sweeps[axis].step};
    if (options->files.count && subject.span_count != 1 && subject.span_count != 2)
        return km_fail(error,
                       "--plot: a chart shows a sweep over one or two of --block, --regs and "
                       "--smem; give the third a single value");
    return write_charts(options, &subject, error);
}

static void draw_changes(struct km_sheet *sheet, const struct km_chart_choices *choices,
                         const struct subject *subject)
{
    km_chart_changes(sheet, choices, &subject->changes);
}

bool chart_changes(const struct chart_options *options, const struct km_view *base,
                   const struct km_view *new, const struct km_pair *pairs, size_t pair_count,
                   struct km_error *error)
{
    const struct subject subject = {draw_changes, .changes = {base, new, pairs, pair_count}};
    return write_charts(options, &subject, error);
}
