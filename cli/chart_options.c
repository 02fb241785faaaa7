#include "cli/chart_options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/device.h"
#include "plots/gnuplot.h"
#include "support/output.h"
#include "support/text.h"
#include "support/units.h"

static bool parse_top(const struct option_spec *spec, const char *text, void *field,
                      struct km_error *error)
{
    if (strcasecmp(text, "all") != 0)
        return km_parse_int(text, spec->min, spec->max, field, error);
    *(int *)field = spec->max;
    return true;
}

/* A list such as "dram,l2", or "all" of the `max` names, as a bit for each. */
static bool parse_set(const struct option_spec *spec, const char *text,
                      bool (*parse)(const char *, int *, struct km_error *), unsigned *set,
                      struct km_error *error)
{
    if (strcasecmp(text, "all") == 0) {
        *set = (1U << spec->max) - 1;
        return true;
    }
    char *copy = km_format("%s", text);
    bool ok = true;
    for (char *rest = copy; ok && rest;) {
        int index;
        ok = parse(km_text_trim(strsep(&rest, ",")), &index, error);
        *set |= ok ? 1U << index : 0;
    }
    free(copy);
    return ok;
}

static bool parse_levels(const struct option_spec *spec, const char *text, void *field,
                         struct km_error *error)
{
    return parse_set(spec, text, km_level_parse, field, error);
}

static bool parse_precisions(const struct option_spec *spec, const char *text, void *field,
                             struct km_error *error)
{
    return parse_set(spec, text, km_precision_parse, field, error);
}

/* The ends of a log axis, which are from 10^min to 10^max. */
static bool parse_range(const struct option_spec *spec, const char *text, void *field,
                        struct km_error *error)
{
    double *ends = field;
    const char *dots = strstr(text, "..");
    if (!dots)
        return km_fail(error, "\"%.60s\" is not a range; write it like %s", text,
                       spec->min < 0 ? "0.1..1000" : "10G..20T");
    char *low = km_format("%.*s", (int)(dots - text), text);
    const bool read = km_parse_quantity(low, KM_UNIT_FLOPS, &ends[0], error) &&
                      km_parse_quantity(dots + 2, KM_UNIT_FLOPS, &ends[1], error);
    free(low);
    if (!read)
        return false;
    if (ends[0] < pow(10, spec->min) || ends[1] > pow(10, spec->max))
        return km_fail(error, "%.60s does not suit this log axis; stay within 1e%d..1e%d%s", text,
                       spec->min, spec->max, spec->min < 0 ? "" : " FLOP/s, as in 10G..20T");
    return ends[1] >= 2 * ends[0] ||
           km_fail(error, "%.60s is too narrow; make its end at least twice its start", text);
}

#define FIELD(name) offsetof(struct chart_options, name)

static const char *const marker_sizes[] = {"auto", "equal", "time", NULL};

const struct option_spec chart_specs[] = {
    {"plot", "FILE", "Draw a chart: .svg, .pdf, .png, .eps, .gp, or - for the terminal; repeatable",
     parse_texts, FIELD(files)},
    {"style", "STYLE", "Page and type size: screen, slide, ieee, ieee-wide, acm or acm-wide",
     parse_choice, FIELD(style), .choices = km_style_names},
    {"greyscale", NULL, "Draw without colour", parse_switch, FIELD(greyscale)},
    {"title", "TEXT", "A title above the chart", parse_text, FIELD(title)},
    {"top", "N", "Show only the first N kernels in tables and charts; `all` shows every one",
     parse_top, FIELD(choices.top), 1, 1000000000},
    {"instructions", NULL, "Use the roofline of instructions, for kernels that do few FLOPs",
     parse_switch, FIELD(choices.instructions)},
    {"series", NULL,
     "Take the files, or the kernels of one file, as versions of one program, and join them by "
     "arrows",
     parse_switch, FIELD(choices.series)},
    {"overlay", NULL, "Draw several GPUs on one roofline, or on one set of occupancy curves",
     parse_switch, FIELD(choices.overlay)},
    {"markers", "SIZE",
     "The size of the roofline's markers: equal, or time for each kernel's share of it. The "
     "default, auto, is equal in the ieee and acm styles",
     parse_choice, FIELD(choices.markers), .choices = marker_sizes},
    {"levels", "LIST", "The roofline's memory levels: dram,l2,l1 or all", parse_levels,
     FIELD(choices.levels), .max = KM_LEVELS},
    {"precisions", "LIST", "The roofline's compute roofs, such as fp32,tensor_fp16, or all",
     parse_precisions, FIELD(choices.precisions), .max = KM_PRECISIONS},
    {"x-range", "A..B", "The roofline's range of intensities in FLOP/byte, such as 0.1..1000",
     parse_range, FIELD(choices.x_range), -12, 12},
    {"y-range", "A..B", "The roofline's range of performance in FLOP/s, such as 10G..20T",
     parse_range, FIELD(choices.y_range), 3, 21},
    {"shade", NULL, "Shade the memory-bound and compute-bound regions", parse_switch,
     FIELD(choices.shade)},
    {"launch-ceiling", NULL, "Draw the lower roof of each grid that leaves SMs idle", parse_switch,
     FIELD(choices.launch_ceilings)},
    {"no-datasheet", NULL, "Leave out the datasheet's roofs where there are measured ones",
     parse_switch, FIELD(choices.hide_datasheet)},
    {0}};

bool chart_check(const struct chart_options *options, bool output_is_text, struct km_error *error)
{
    for (size_t i = 0; i < options->files.count; i++) {
        const char *path = options->files.items[i];
        enum km_picture picture;
        if (!km_picture_of(path, &picture, error))
            return km_fail_at(error, "--plot");
        if (picture == KM_CELLS && !output_is_text)
            return km_fail(
                error, "--plot - would draw into the output of --format; give it a file's name");
        if (picture != KM_CELLS && !km_output_check(path, error))
            return false;
    }
    return true;
}
