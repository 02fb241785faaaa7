#include "views/instructions.h"

#include "model/device.h"
#include "model/roofline/instructions.h"
#include "views/caveats.h"
#include "views/describe.h"

static const struct column columns[] = {
    KERNEL_COLUMNS,
    {"Grid", "grid", KM_UNIT_TEXT, COLUMN_IF_VARIED, 5},
    {"Block", "block", KM_UNIT_TEXT, COLUMN_IF_VARIED, 6},
    {"Each", "seconds", KM_UNIT_SECONDS, 0, 4},
    {NULL, "warp_per_second"},
    {NULL, "thread_per_second"},
    {NULL, "peak_per_second"},
    {"Issued", NULL, KM_UNIT_NUMBER, 0, 2},
    {"Working", NULL, KM_UNIT_NUMBER},
    {"L1", "l1_intensity", KM_UNIT_NUMBER, COLUMN_IF_KNOWN},
    {"L2", "l2_intensity", KM_UNIT_NUMBER, COLUMN_IF_KNOWN},
    {"DRAM", "dram_intensity", KM_UNIT_NUMBER, COLUMN_IF_KNOWN},
    {"Global", "global_intensity", KM_UNIT_NUMBER, COLUMN_IF_KNOWN},
    {"Global ideal", "global_ideal", KM_UNIT_NUMBER, COLUMN_IF_KNOWN, 7},
    {"Shared", "shared_intensity", KM_UNIT_NUMBER, COLUMN_IF_KNOWN},
    {"Shared ideal", "shared_ideal", KM_UNIT_NUMBER, COLUMN_IF_KNOWN, 7},
    {"Roof", "nearest_roof", KM_UNIT_TEXT, COLUMN_IF_KNOWN, 1},
    {"Of roof", "fraction_of_roof", KM_UNIT_PERCENT, COLUMN_IF_KNOWN},
};

static void add_row(struct document *document, struct table *table, const struct km_view *view,
                    const struct km_result *kernel)
{
    struct km_instructions counted;
    struct cell cells[KM_COUNT(columns) - KERNEL_COLUMN_COUNT];
    for (size_t i = 0; i < KM_COUNT(cells); i++)
        cells[i] = number_cell(NAN);
    cells[0] = text_cell(describe_dimensions(document, kernel->facts->launch.grid));
    cells[1] = text_cell(describe_dimensions(document, kernel->facts->launch.block));
    cells[2] = number_cell(kernel->roofline->work.seconds);
    if (km_instructions_of(kernel, &counted)) {
        const struct km_accesses *global = &counted.accesses[KM_GLOBAL_SPACE];
        const struct km_accesses *shared = &counted.accesses[KM_SHARED_SPACE];
        const double numbers[] = {counted.seconds,
                                  counted.warp_per_second,
                                  counted.thread_per_second,
                                  counted.peak_per_second,
                                  counted.warp_per_second / 1e9,
                                  counted.thread_per_second / 1e9,
                                  counted.intensity[KM_L1],
                                  counted.intensity[KM_L2],
                                  counted.intensity[KM_DRAM],
                                  global->intensity,
                                  global->ideal,
                                  shared->intensity,
                                  shared->ideal};
        for (size_t i = 0; i < KM_COUNT(numbers); i++)
            cells[2 + i] = number_cell(numbers[i]);
        cells[KM_COUNT(cells) - 2] = text_cell(counted.nearest_roof);
        cells[KM_COUNT(cells) - 1] = figure_cell(counted.fraction_of_roof);
    }
    add_kernel_row(table, view->analysis, kernel, cells);
}

/* Those of the GPU's longest kernel that has the counters. Returns whether there is one. */
static bool say_roofs(struct document *document, const struct km_view *view,
                      const struct km_device *gpu)
{
    struct km_instructions counted;
    size_t i = 0;
    while (i < view->count && (view->groups[i].kernel->gpu != gpu ||
                               !km_instructions_of(view->groups[i].kernel, &counted)))
        i++;
    if (i == view->count)
        return false;
    const char *text = NULL;
    if (km_known(counted.peak_per_second))
        text = document_text(document, "peak %s GIPS",
                             km_show(counted.peak_per_second / 1e9, KM_UNIT_NUMBER).text);
    for (enum km_level level = KM_LEVELS; level-- > 0;)
        if (km_known(counted.roof[level]))
            text = document_join(
                document, text, "; ",
                document_text(document, "%s %s GTXN/s", km_level_title(level),
                              km_show(counted.roof[level] / 1e9, KM_UNIT_NUMBER).text));
    const bool several = view->analysis->device_count > 1;
    if (text)
        document_say(document, BLOCK_DETAIL, "roofs%s%s: %s", several ? " of " : "",
                     several ? km_device_title(gpu) : "", text);
    return true;
}

static bool lacks_instructions(const struct km_result *kernel, const void *context)
{
    (void)context;
    struct km_instructions counted;
    return kernel->roofline && !km_instructions_of(kernel, &counted);
}

static bool lacks_terms(const struct km_result *kernel, const void *context)
{
    (void)context;
    struct km_instructions counted;
    return km_instructions_of(kernel, &counted) &&
           (km_may_be_more(counted.fraction_of_roof) || !km_known(counted.thread_per_second));
}

static bool is_mixed(const struct km_result *kernel, const void *context)
{
    return !lacks_instructions(kernel, context) && kernel->roofline && kernel->roofline->mixed;
}

void describe_instructions(struct document *document, const struct km_view *view)
{
    const struct km_analysis *analysis = view->analysis;
    bool counted = false;
    say_clocks(document, view);
    for (size_t i = 0; i < analysis->device_count; i++)
        counted |= say_roofs(document, view, &analysis->devices[i]);
    struct table *table = document_table(document, NULL, columns, KM_COUNT(columns));
    const size_t rows = rows_to_show(document, view);
    for (size_t i = 0; i < rows; i++)
        if (view->groups[i].kernel->roofline)
            add_row(document, table, view, view->groups[i].kernel);
    if (counted) {
        document_say(document, BLOCK_NOTE,
                     "Issued and Working are billions of warp instructions per second (GIPS); "
                     "Working leaves out idle threads. L1, L2 and DRAM are those instructions per "
                     "transaction of 32 bytes.");
        document_say(document, BLOCK_NOTE,
                     "Global and Shared count loads and stores alone. Global is 0.25 when a warp "
                     "reads 32 floats in a row, and 0.031 when they are scattered. Shared is 1 "
                     "with no bank conflicts, and 0.031 at worst.");
    }
    note_kernels(document, view, lacks_instructions, NULL, "no_instructions",
                 "no instructions were counted.");
    note_kernels(
        document, view, lacks_terms, NULL, "some_transactions",
        "some counters of the instruction roofline are missing, so another roof may be nearer.");
    note_kernels(document, view, is_mixed, NULL, "one_launch",
                 "launches did different work, and these figures are of one of them.");
}
