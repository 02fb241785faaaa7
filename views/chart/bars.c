#include "views/chart/bars.h"

#include <string.h>

#include "model/unknown.h"
#include "support/text.h"
#include "views/chart/knob.h"
#include "views/describe.h"

/* Named rows for the first members, with room for one more. */
static struct km_bar *add_rows(struct km_sheet *sheet, const struct cast *cast, size_t count,
                               struct km_bars *bars)
{
    struct km_bar *rows = km_arena_alloc(&sheet->arena, count + 1, sizeof *rows);
    const char **names = cast_names(sheet, cast, count, true);
    for (size_t i = 0; i < count; i++)
        rows[i].name = names[i];
    bars->name = cast_gpu(cast);
    bars->bars = rows;
    bars->count = count;
    return rows;
}

static void draw_bars(struct km_sheet *sheet, const struct km_bars *bars, const char *subject)
{
    chart_describe(sheet, km_sheet_text(sheet, "%s.",
                                        km_sheet_join(sheet, subject, " on the ",
                                                      bars->name ? bars->name : "")));
    km_bars_draw(sheet, bars);
}

static void note_rest(struct km_sheet *sheet, const struct cast *cast, size_t count,
                      const char *reason)
{
    if (count)
        km_layout_note(sheet, "Not drawn: %zu %s%s %s.", count, cast->noun,
                       km_plural((double)count), reason);
}

/* A pale bar for what could be, under a dark one for what was. */
static void set_layers(const struct km_style *style, struct km_bars *bars, const char *could,
                       const char *was)
{
    const unsigned blue = km_hue(style, KM_BLUE);
    bars->layers[0] =
        (struct km_swatch){could, KM_SWATCH_TILE, {km_blend(blue, KM_PAPER, 0.72)}, .glyph = '-'};
    bars->layers[could != NULL] = (struct km_swatch){was, KM_SWATCH_TILE, {blue}, .glyph = '#'};
}

/* Time */

void bars_in_time(struct km_sheet *sheet, struct km_bars *bars, const char *quantity,
                  double seconds)
{
    static const char *const symbols[] = {"s", "ms", "\u00b5s"};
    const int step = (seconds < 1) + (seconds < 1e-3);
    bars->unit = pow(1e-3, step);
    bars->title = km_sheet_text(sheet, "%s (%s)", quantity, symbols[step]);
}

static bool is_timed(const struct km_result *kernel, const void *context)
{
    (void)context;
    return kernel->seconds.launches > 0 && isfinite(kernel->seconds.total);
}

static bool is_on_gpu(const struct km_result *kernel, const void *gpu)
{
    return kernel->gpu == gpu;
}

static void draw_times_on_gpu(struct km_sheet *sheet, const struct chart_choices *choices,
                              const struct cast *cast)
{
    const size_t count = cast_named(cast, choices->top, 2 * sheet->style.names);
    struct km_bars bars = {0};
    struct km_bar *rows = add_rows(sheet, cast, count, &bars);
    const bool whole = !cast->analysis->profile->incomplete;
    double total = 0;
    for (size_t i = 0; i < cast->count; i++) {
        *rows[i < count ? i : count].values += cast->members[i].kernel->seconds.total;
        total += cast->members[i].kernel->seconds.total;
    }
    for (size_t i = 0; i <= count; i++)
        rows[i].text = whole ? cast_share_text(sheet, *rows[i].values / total) : "";
    rows[count].name = km_sheet_text(sheet, "%zu more", cast->count - count);
    rows[count].rest = true;
    bars.count += cast->count > count;
    if (count)
        bars.details =
            km_sheet_text(sheet, "%s%s in kernels", whole ? "" : "at least ", KM_SECONDS(total));
    bars_in_time(sheet, &bars, "Total time", *rows->values);
    set_layers(&sheet->style, &bars, NULL, NULL);
    draw_bars(sheet, &bars, whole ? "Total time and its shares" : "Total time");
}

void draw_times(struct km_sheet *sheet, const struct chart_choices *choices, const void *subject)
{
    struct cast untimed = cast_of(sheet, subject, false);
    struct cast timed = cast_take(sheet, &untimed, is_timed, NULL);
    do {
        const struct cast own =
            cast_take(sheet, &timed, is_on_gpu, timed.count ? timed.members->kernel->gpu : NULL);
        draw_times_on_gpu(sheet, choices, &own);
    } while (timed.count);
    note_rest(sheet, &untimed, untimed.count, "with no time");
    cast_note_gaps(sheet, &untimed);
}

bool chart_times(const struct chart_options *options, const struct km_view *view,
                 struct km_error *error)
{
    return chart_write(options, draw_times, view, error);
}

/* Occupancy */

static bool has_occupancy(const struct km_result *kernel, const void *context)
{
    (void)context;
    return kernel->has_occupancy || isfinite(km_kernel_achieved(kernel));
}

static void set_occupancy(struct km_sheet *sheet, struct km_bar *row,
                          const struct km_result *kernel)
{
    const double theoretical = kernel->theoretical.value;
    const double achieved = km_kernel_achieved(kernel);
    *row = (struct km_bar){row->name,
                           "cannot launch",
                           {theoretical, achieved > 1 ? 1 : achieved, kernel->expected_occupancy}};
    if (theoretical != 0 && !km_known(achieved))
        row->text =
            km_sheet_text(sheet, "%s%s", cast_sign(kernel->theoretical), KM_PERCENT(theoretical));
    else if (theoretical != 0)
        row->text = km_sheet_text(sheet, "%.0f of %s%s", round(100 * achieved),
                                  cast_sign(kernel->theoretical),
                                  KM_PERCENT(round(100 * theoretical) / 100));
}

/* What the user gave a launch that they described, if it is the same in every row. */
static const char *settings_of(struct km_sheet *sheet, const struct cast *cast)
{
    const struct km_result *kernel = cast->count ? cast->members->kernel : NULL;
    struct km_block block;
    if (!kernel || !is_hypothetical(kernel) || kernel->facts->block_assumed ||
        !knob_block(kernel, &block))
        return NULL;
    for (size_t i = 1; i < cast->count; i++)
        if (memcmp(&cast->members[i].kernel->facts->launch, &kernel->facts->launch,
                   sizeof(struct km_launch)) != 0)
            return NULL;
    return knob_settings(&sheet->arena, &block, 0);
}

void draw_occupancies(struct km_sheet *sheet, const struct chart_choices *choices,
                      const void *subject)
{
    struct cast unknown = cast_of(sheet, subject, false);
    const struct cast cast = cast_take(sheet, &unknown, has_occupancy, NULL);
    const size_t count = cast_named(&cast, choices->top, 2 * sheet->style.names);
    struct km_bars bars = {
        .details = settings_of(sheet, &cast), .unit = 0.01, .most = 100, .step = 25};
    struct km_bar *rows = add_rows(sheet, &cast, count, &bars);
    bool alone = true;
    for (size_t i = 0; i < count; i++) {
        set_occupancy(sheet, &rows[i], cast.members[i].kernel);
        alone &= !(rows[i].values[1] > 0 || rows[i].values[2] > 0);
    }
    bars.title = alone ? "Theoretical occupancy (%)" : "Occupancy (%)";
    set_layers(&sheet->style, &bars, alone ? NULL : "theoretical", alone ? NULL : "achieved");
    bars.layers[2] = (struct km_swatch){
        "expected for the grid", KM_SWATCH_MARK, {km_hue(&sheet->style, KM_VERMILION)}, KM_DIAMOND};
    draw_bars(sheet, &bars, "Occupancy of each launch");
    note_rest(sheet, &cast, cast.count - count, "beyond these");
    note_rest(sheet, &unknown, unknown.count, "of unknown occupancy");
}

/* Bandwidth */

static const char *origin_of_bytes(const struct km_result *kernel)
{
    return cast_origin(kernel->roofline->work.bytes[KM_DRAM].origin);
}

/* A column has no room for both the bandwidth and its share of the roof. */
static struct km_bar bandwidth_row(struct km_sheet *sheet, const char *name,
                                   const struct km_roofline *roofline)
{
    const struct km_figure bandwidth =
        km_per_second(roofline->work.bytes[KM_DRAM], &roofline->work);
    const double roof = roofline->roofs.bandwidth[KM_DRAM];
    const char *share = cast_share_text(sheet, bandwidth.value / roof);
    const char *sign = cast_sign(bandwidth);
    const char *text =
        km_sheet_text(sheet, "%s%s", sign, km_show(bandwidth.value, KM_UNIT_BANDWIDTH).text);
    if (*share)
        text = km_sheet_join(sheet, sheet->style.columns > 1 ? text : "", ", ",
                             km_sheet_text(sheet, "%s%s", sign, share));
    return (struct km_bar){name, text, {roof, bandwidth.value}};
}

void draw_bandwidths(struct km_sheet *sheet, const struct chart_choices *choices,
                     const struct cast *cast, const char *reason)
{
    const size_t count = cast_named(cast, choices->top, sheet->style.names);
    const char **names = cast_names(sheet, cast, count, true);
    struct km_bar *rows = km_arena_alloc(&sheet->arena, count * cast->run_count, sizeof *rows);
    struct km_bars bars = {cast_gpu(cast), reason, "DRAM bandwidth (GB/s)", 1e9, .bars = rows};
    const char *origin = origin_of_bytes(cast->members->kernel); /* of all rows, or "" */
    for (size_t i = 0; i < count; i++)
        origin = origin == origin_of_bytes(cast->members[i].kernel) ? origin : "";
    const char *gpus = ""; /* of the runs, if they differ */
    for (size_t i = 0; i < count; i++)
        for (size_t run = 0; run < cast->run_count && bars.count < CAST_MOST_NAMES; run++) {
            const struct km_result *kernel = cast->members[i].steps[run];
            const char *name = km_sheet_join(sheet, cast->kernels_are_runs ? "" : names[i], ", ",
                                             cast->runs ? cast->runs[run] : "");
            if (!kernel || !kernel->roofline)
                continue;
            const char *gpu = km_sheet_join(sheet, cast->runs ? cast->runs[run] : "", " on ",
                                            cast_short_gpu(kernel->gpu));
            if (cast->runs && !bars.name && !strstr(gpus, gpu))
                gpus = km_sheet_join(sheet, gpus, "; ", gpu);
            if (*origin_of_bytes(kernel) && origin_of_bytes(kernel) != origin)
                name = km_sheet_text(sheet, "%s (%s)", name, origin_of_bytes(kernel));
            rows[bars.count++] = bandwidth_row(sheet, name, kernel->roofline);
        }
    bars.details = km_sheet_join(sheet, gpus, "; ", reason);
    if (*origin)
        bars.details =
            km_sheet_join(sheet, bars.details, "; ", km_sheet_text(sheet, "bytes %s", origin));
    set_layers(&sheet->style, &bars, "roof", "achieved");
    draw_bars(sheet, &bars, "DRAM bandwidth and its percentage of the roof");
    note_rest(sheet, cast, cast->count - count, "beyond these");
}
