#include "views/occupancy/summary.h"

#include <stdlib.h>

#include "analysis/launches/order.h"
#include "analysis/launches/traits.h"
#include "model/device.h"
#include "support/sort.h"
#include "views/describe.h"

static const struct column columns[] = {
    {"GPU", NULL, KM_UNIT_TEXT, COLUMN_ELASTIC},
    {NULL, "device"},
    {"Kernels", "kernels", KM_UNIT_COUNT},
    {"Cannot launch", "cannot_launch", KM_UNIT_COUNT},
    {"Miss the gate", "miss_gate", KM_UNIT_COUNT, COLUMN_IF_KNOWN},
    {"Unknown", "unknown", KM_UNIT_COUNT, 0, 2},
    {"Spill", "spill", KM_UNIT_COUNT, 0, 3},
    {"Lowest", "lowest", KM_UNIT_PERCENT, 0, 1},
    {"Median", "median", KM_UNIT_PERCENT, 0, 4},
};

static int ascending(const void *a, const void *b)
{
    return KM_ORDER(((const struct km_figure *)a)->value, ((const struct km_figure *)b)->value);
}

static void add_gpu(struct document *document, struct table *table, const struct km_view *view,
                    const struct km_device *gpu, double least)
{
    struct km_figure *known = km_alloc(view->count + 1, sizeof *known);
    size_t count = 0;
    enum km_side side = KM_EXACT;
    double kernels = 0;
    double refused = 0;
    double failing = least > 0 ? 0 : NAN;
    double spilling = 0;
    known[0] = KM_NO_FIGURE;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        if (kernel->gpu != gpu)
            continue;
        kernels++;
        refused += km_cannot_launch(kernel);
        failing += km_launch_fails(kernel, least);
        spilling += km_has_trait(kernel, KM_TRAIT_SPILLS);
        side |= kernel->theoretical.side;
        if (kernel->occupancy.blocks_per_sm)
            known[count++] = kernel->theoretical;
    }
    qsort(known, count, sizeof *known, ascending);
    if (kernels > 0)
        table_add(table,
                  (struct cell[KM_COUNT(columns)]){
                      text_cell(describe_device(document, gpu)), text_cell(km_device_id(gpu)),
                      number_cell(kernels), number_cell(refused), number_cell(failing),
                      number_cell(kernels - refused - (double)count), number_cell(spilling),
                      figure_cell(km_widen(known[0], side)),
                      figure_cell(km_widen(known[count / 2], side))});
    free(known);
}

struct table *add_launch_summary(struct document *document, const struct km_view *view,
                                 double least)
{
    struct table *table = document_table(document, "gpus", columns, KM_COUNT(columns));
    for (size_t i = 0; i < view->analysis->device_count; i++)
        add_gpu(document, table, view, &view->analysis->devices[i], least);
    return table;
}
