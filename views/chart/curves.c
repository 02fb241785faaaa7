#include "views/chart/curves.h"

#include <stdlib.h>

#include "model/device.h"
#include "plots/heat_map.h"
#include "plots/place.h"
#include "plots/steps.h"
#include "support/text.h"
#include "support/units.h"
#include "views/chart/bars.h"
#include "views/chart/knob.h"
#include "views/describe.h"

/* More curves than this could not be told apart, nor more cells seen. */
enum { MOST_CURVES = KM_HUES, MOST_CELLS = 1024 };

/* One kernel's block on each of some GPUs. */
struct curves {
    const char *name; /* NULL if it has none */
    const struct km_device *gpus[MOST_CURVES];
    struct km_block blocks[MOST_CURVES];
    const char *signs[MOST_CURVES]; /* before an occupancy that is only a bound */
    size_t count, left_out;
    struct knob_span spans[KM_SWEPT_AXES];
    size_t span_count;
    bool swept; /* the spans are the user's, and the block has no value of its own on them */
};

/* Takes the first launch on each GPU. */
static struct curves curves_of(const struct km_view *view)
{
    const struct km_result *first = view->groups->kernel;
    struct curves curves = {is_hypothetical(first) ? NULL : first->label};
    for (size_t device = 0; device < view->analysis->device_count; device++) {
        const struct km_device *gpu = &view->analysis->devices[device];
        struct km_block block;
        size_t i = 0;
        while (i < view->count &&
               (view->groups[i].kernel->gpu != gpu || !knob_block(view->groups[i].kernel, &block)))
            i++;
        curves.left_out += i < view->count && curves.count == MOST_CURVES;
        if (i < view->count && curves.count < MOST_CURVES) {
            curves.gpus[curves.count] = gpu;
            curves.signs[curves.count] = cast_sign(view->groups[i].kernel->theoretical);
            curves.blocks[curves.count++] = block;
        }
    }
    return curves;
}

/* The tints get darker in this order, so that they stay apart in greyscale. */
static struct km_swatch tint_of(const struct km_style *style, enum km_resource limiter)
{
    static const unsigned tints[KM_RESOURCES + 1][2] = {
        [KM_WARPS] = {0xe2f1fb, 0xf4f4f4},     [KM_BLOCKS] = {0xf1dbe8, 0xe3e3e3},
        [KM_REGISTERS] = {0xf6d795, 0xcecece}, [KM_SHARED_MEMORY] = {0x8fd3c0, 0xb6b6b6},
        [KM_BARRIERS] = {0xe59e66, 0x9c9c9c},  [KM_TENSOR_MEMORY] = {0x6f9fd0, 0x8a8a8a},
        [KM_RESOURCES] = {0xc9c9c9, 0x747474}};
    const bool fails = limiter == KM_RESOURCES;
    return (struct km_swatch){fails ? "cannot launch" : km_resource_title(limiter),
                              KM_SWATCH_TILE,
                              {tints[limiter][style->grey]},
                              .glyph = fails ? 'x' : 0};
}

static struct km_pen pen_of(const struct km_style *style, const struct curves *curves, size_t i)
{
    static const enum km_dash dashes[] = {KM_SOLID, KM_DASHED, KM_DOTTED, KM_DASH_DOT};
    return (struct km_pen){curves->count > 1 ? km_hue(style, i) : KM_INK, 2.2,
                           dashes[i % KM_COUNT(dashes)]};
}

/* A lone curve is tinted by its limiters. Returns them, each as the bit `1 << resource`. */
static unsigned draw_curve(struct km_sheet *sheet, int panel, const struct curves *curves, size_t i,
                           const struct knob_span *span)
{
    struct km_swatch tints[KM_RESOURCES + 1];
    for (enum km_resource limiter = 0; limiter <= KM_RESOURCES; limiter++)
        tints[limiter] = tint_of(&sheet->style, limiter);
    size_t count;
    struct knob_stretch *stretches =
        knob_stretches(&curves->gpus[i]->limits, &curves->blocks[i], span, &count);
    struct km_tread *steps = km_arena_alloc(&sheet->arena, count, sizeof *steps);
    unsigned limiters = 0;
    for (size_t j = 0; j < count; j++) {
        steps[j] = (struct km_tread){stretches[j].last, stretches[j].occupancy,
                                     curves->count == 1 ? &tints[stretches[j].limiter] : NULL};
        limiters |= curves->count == 1 ? 1U << stretches[j].limiter : 0;
    }
    free(stretches);
    km_steps_draw(sheet, panel, steps, count, pen_of(&sheet->style, curves, i));
    return limiters;
}

static void mark_settings(struct km_sheet *sheet, int panel, const struct curves *curves,
                          enum km_swept knob)
{
    const struct km_style *style = &sheet->style;
    const size_t first = sheet->mark_count;
    for (size_t i = 0; i < curves->count; i++) {
        const double occupancy =
            km_occupancy_of(&curves->gpus[i]->limits, &curves->blocks[i]).theoretical;
        km_sheet_mark(sheet, (struct km_mark){
                                 panel,
                                 km_panel_place(&sheet->panels[panel],
                                                knob_value(&curves->blocks[i], knob), occupancy),
                                 (enum km_marker)i,
                                 style->marker * (curves->count > 1 ? 1.15 - 0.15 * (double)i : 1),
                                 km_hue(style, curves->count > 1 ? i : KM_VERMILION)});
    }
    struct km_placer placer;
    km_placer_init(&placer, sheet, panel);
    for (size_t i = 0; i < curves->count; i++) {
        const struct km_mark mark = sheet->marks[first + i];
        const int value = knob_value(&curves->blocks[i], knob);
        if (i == 0 || value != knob_value(curves->blocks, knob))
            km_place_by(&placer,
                        (struct km_lettering){.text = knob_text(&sheet->arena, knob, value),
                                              .colour = km_deep(mark.colour)},
                        &mark, 1, KM_ANYWHERE);
    }
    km_placer_free(&placer);
}

static const char *verdict(struct km_sheet *sheet, const struct curves *curves, size_t i)
{
    const struct km_occupancy occupancy =
        km_occupancy_of(&curves->gpus[i]->limits, &curves->blocks[i]);
    struct document words = {0};
    const char *limiters = describe_limiters(&words, occupancy.limiters, true);
    const char *text = occupancy.blocks_per_sm
                           ? km_sheet_text(sheet, "%s%s occupancy, limited by %s", curves->signs[i],
                                           KM_PERCENT(occupancy.theoretical), limiters)
                           : km_sheet_text(sheet, "cannot launch, for lack of %s", limiters);
    document_free(&words);
    return text;
}

static void add_legend(struct km_sheet *sheet, const struct curves *curves, unsigned limiters)
{
    struct km_legend legend = {0};
    for (enum km_resource limiter = 0; limiter <= KM_RESOURCES; limiter++) {
        const struct km_swatch tint = tint_of(&sheet->style, limiter);
        if (!(limiters & 1U << limiter) || (sheet->style.terminal && !tint.glyph))
            continue;
        if (limiter < KM_RESOURCES)
            km_legend_add(&legend, (struct km_swatch){"Limited by"});
        km_legend_add(&legend, tint);
    }
    for (size_t i = 0; i < curves->count && curves->count > 1; i++)
        km_legend_add(&legend, (struct km_swatch){
                                   km_sheet_join(sheet, km_device_title(curves->gpus[i]), ": ",
                                                 curves->swept ? "" : verdict(sheet, curves, i)),
                                   KM_SWATCH_LINE, pen_of(&sheet->style, curves, i),
                                   (enum km_marker)i, .marked = !curves->swept});
    km_layout_legend(sheet, &legend);
}

static struct km_frame frame_of(const struct km_sheet *sheet, const struct knob_span *span,
                                size_t columns)
{
    const double ticks = km_layout_panel_width(sheet, columns) / (3 * sheet->style.font);
    /* A value holds from the one before it. */
    const int first = span->first > 0 ? span->first - 1 : 0;
    const int last =
        span->last + (span->knob == KM_SWEPT_REGISTERS && span->last == KM_MAX_THREAD_REGISTERS);
    return (struct km_frame){
        .x = knob_axis(span->knob, first, fmax(last, first + 1), fmin(ticks, 10)),
        .y = {0, sheet->style.terminal ? 100 : 106, .step = 25, .grid = true,
              .title = "Occupancy (%)", .unit = 0.01}};
}

/* "gemm on Tesla T4"; of curves that share a panel, only the kernel. */
static const char *heading(struct km_sheet *sheet, const struct curves *curves,
                           const struct km_device *gpu)
{
    return km_sheet_join(sheet, curves->name ? curves->name : "", " on ",
                         gpu ? km_device_title(gpu) : "");
}

static const char *fixed_settings(struct km_sheet *sheet, const struct curves *curves, size_t i)
{
    unsigned varied = 0;
    for (size_t j = 0; j < curves->span_count && curves->swept; j++)
        varied |= 1U << curves->spans[j].knob;
    return knob_settings(&sheet->arena, &curves->blocks[i], varied);
}

static void note_left_out(struct km_sheet *sheet, const struct curves *curves)
{
    if (curves->left_out)
        km_layout_note(sheet, "Not drawn: %zu more GPU%s.", curves->left_out,
                       km_plural((double)curves->left_out));
}

static void draw_curves(struct km_sheet *sheet, const struct chart_choices *choices,
                        const void *subject)
{
    (void)choices;
    const struct curves *curves = subject;
    const size_t count = curves->span_count;
    const size_t columns = sheet->style.columns > 1 ? count : 1;
    struct km_frame frames[KM_SWEPT_AXES];
    for (size_t i = 0; i < count; i++)
        frames[i] = frame_of(sheet, &curves->spans[i], columns);
    const bool lone = curves->count == 1;
    km_layout_heading(sheet, heading(sheet, curves, lone ? *curves->gpus : NULL),
                      lone && !curves->swept ? verdict(sheet, curves, 0)
                                             : fixed_settings(sheet, curves, 0));
    chart_describe(sheet, curves->swept
                              ? "Theoretical occupancy as one setting of the block varies."
                              : "Theoretical occupancy as each setting of the block varies. A "
                                "marker shows the launch.");
    const double share = columns > 1 ? 0.56 : 0.42;
    for (size_t first = 0; first < count; first += columns)
        km_layout_row(sheet,
                      &(struct km_panel_row){frames + first, columns, columns,
                                             sheet->style.plot_height * (count > 1 ? share : 0.8)});
    unsigned limiters = 0;
    for (size_t panel = 0; panel < count; panel++) {
        for (size_t i = 0; i < curves->count; i++)
            limiters |= draw_curve(sheet, (int)panel, curves, i, &curves->spans[panel]);
        if (!curves->swept)
            mark_settings(sheet, (int)panel, curves, curves->spans[panel].knob);
    }
    add_legend(sheet, curves, limiters);
    note_left_out(sheet, curves);
}

static struct km_cells cells_of(const struct knob_span *span)
{
    const struct km_axis axis = knob_axis(span->knob, 0, 1, 1);
    const int step = span->step * ((span->last - span->first) / span->step / MOST_CELLS + 1);
    return (struct km_cells){span->first, step, (span->last - span->first) / step + 1, axis.unit,
                             axis.title};
}

static void draw_heat_maps(struct km_sheet *sheet, const struct chart_choices *choices,
                           const void *subject)
{
    (void)choices;
    const struct curves *curves = subject;
    const struct km_cells x = cells_of(&curves->spans[0]);
    const struct km_cells y = cells_of(&curves->spans[1]);
    double *shares =
        km_arena_alloc(&sheet->arena, (size_t)x.count * (size_t)y.count, sizeof *shares);
    bool fails = false;
    chart_describe(sheet, "Theoretical occupancy as two settings of the block vary.");
    for (size_t i = 0; i < curves->count; i++) {
        for (int cell = 0; cell < x.count * y.count; cell++) {
            struct km_block block = knob_set(curves->blocks[i], curves->spans[0].knob,
                                             x.first + cell % x.count * x.step);
            block = knob_set(block, curves->spans[1].knob, y.first + cell / x.count * y.step);
            shares[cell] = km_occupancy_of(&curves->gpus[i]->limits, &block).theoretical;
            fails |= shares[cell] == 0;
        }
        km_heat_map_draw(sheet, &(struct km_heat_map){heading(sheet, curves, curves->gpus[i]),
                                                      fixed_settings(sheet, curves, i),
                                                      "Occupancy (%)", x, y, shares});
    }
    if (fails)
        km_layout_note(sheet, "Where the map is blank, the block cannot launch.");
    note_left_out(sheet, curves);
}

static bool is_of_one_kernel(const struct km_view *view)
{
    for (size_t i = 1; i < view->count; i++)
        if (view->groups[i].kernel->facts->name != view->groups->kernel->facts->name)
            return false;
    return true;
}

static bool chart_sweep(const struct chart_options *options, const struct km_view *view,
                        const struct km_sweep sweeps[KM_SWEPT_AXES], struct km_error *error)
{
    const struct km_query *query = &view->analysis->parts->query;
    struct curves curves = curves_of(view);
    curves.swept = true;
    for (enum km_swept knob = 0; knob < KM_SWEPT_AXES; knob++) {
        const bool dynamic = knob == KM_SWEPT_SHARED && query->launch[KM_SET_DYNAMIC_SHARED].given;
        const int more = dynamic ? view->groups->kernel->facts->launch.static_shared : 0;
        if (sweeps[knob].step)
            curves.spans[curves.span_count++] = (struct knob_span){
                knob, sweeps[knob].first + more, sweeps[knob].last + more, sweeps[knob].step};
    }
    if (!curves.count || !is_of_one_kernel(view))
        return km_fail(error, "a sweep is drawn for one kernel whose occupancy is known; pick one");
    if (curves.span_count == KM_SWEPT_AXES)
        return km_fail(
            error, "a chart shows a sweep over one or two settings; give the third a single value");
    return chart_write(options, curves.span_count == 1 ? draw_curves : draw_heat_maps, &curves,
                       error);
}

bool chart_occupancy(const struct chart_options *options, const struct km_view *view,
                     struct km_error *error)
{
    struct km_sweep sweeps[KM_SWEPT_AXES];
    if (!options->files.count || !view->count)
        return true;
    if (km_query_sweeps(&view->analysis->parts->query, sweeps))
        return chart_sweep(options, view, sweeps, error);
    struct curves curves =
        view->count == 1 || options->choices.overlay ? curves_of(view) : (struct curves){0};
    if (!curves.count || !is_of_one_kernel(view) || view->count != curves.count + curves.left_out)
        return chart_write(options, draw_occupancies, view, error);
    for (enum km_swept knob = 0; knob < KM_SWEPT_AXES; knob++)
        for (size_t i = 0; i < curves.count; i++) {
            const struct knob_span span =
                knob_span(&curves.gpus[i]->limits, &curves.blocks[i], knob);
            curves.spans[knob] = span.last > curves.spans[knob].last ? span : curves.spans[knob];
        }
    curves.span_count = KM_SWEPT_AXES;
    return chart_write(options, draw_curves, &curves, error);
}
