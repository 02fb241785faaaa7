#include "analysis/launches/what_if.h"

#include <string.h>

#include "model/device.h"

static void set_threads(struct km_launch *launch, int threads)
{
    memcpy(launch->block, (int[]){threads, 1, 1}, sizeof launch->block);
}

static void set_resources(const struct km_override *set, const int values[KM_SWEPT_AXES],
                          struct km_launch *launch)
{
    if (set[KM_SET_REGISTERS].given)
        launch->registers = values[KM_SWEPT_REGISTERS];
    if (set[KM_SET_SHARED].given) {
        launch->static_shared = (int)fmin(fmax(launch->static_shared, 0), values[KM_SWEPT_SHARED]);
        launch->dynamic_shared = values[KM_SWEPT_SHARED] - launch->static_shared;
        launch->shared_error = 0;
    } else if (set[KM_SET_DYNAMIC_SHARED].given) {
        launch->dynamic_shared = values[KM_SWEPT_SHARED];
    }
    if (set[KM_SET_GRID].given)
        memcpy(launch->grid, set[KM_SET_GRID].dimensions, sizeof launch->grid);
    if (set[KM_SET_CLUSTER].given)
        memcpy(launch->cluster, set[KM_SET_CLUSTER].dimensions, sizeof launch->cluster);
    if (set[KM_SET_BARRIERS].given)
        launch->barriers = set[KM_SET_BARRIERS].values.first;
    if (set[KM_SET_TMEM].given)
        launch->tmem_columns = set[KM_SET_TMEM].values.first;
    if (set[KM_SET_CARVEOUT].given)
        launch->carveout = set[KM_SET_CARVEOUT].values.first;
}

/* Among several kernels, one that cannot take the block is checked at its bound. */
static void set_asked_block(const struct km_launch_plan *plan, int threads,
                            struct km_kernel *kernel)
{
    const struct km_override *asked = &plan->query->launch[KM_SET_BLOCK];
    const int bound = km_kernel_bound(kernel);
    kernel->block_assumed = bound && threads > bound && plan->several;
    set_threads(&kernel->launch, kernel->block_assumed ? bound : threads);
    if (!kernel->block_assumed && !asked->values.step)
        memcpy(kernel->launch.block, asked->dimensions, sizeof kernel->launch.block);
}

/* The launch bound, else the best size; one warp if none fits, so that the failure is explained. */
static void assume_block(const struct km_device *device, struct km_kernel *kernel)
{
    struct km_launch *launch = &kernel->launch;
    struct km_block block;
    int threads = (int)fmin(km_kernel_bound(kernel), KM_MAX_BLOCK_THREADS);
    set_threads(launch, KM_WARP_THREADS);
    if (!threads && km_device_has_limits(device) &&
        km_launch_block(launch, &device->limits, &block))
        threads = (int)fmax(KM_WARP_THREADS,
                            km_best_block_threads(&device->limits, &block, KM_MAX_BLOCK_THREADS));
    kernel->block_assumed = threads > 0;
    set_threads(launch, threads);
    if (!threads)
        memset(launch->block, 0, sizeof launch->block);
}

/* The size that the code requires, else the one asked for, else the file's, else an assumed one. */
static void set_block(const struct km_launch_plan *plan, int threads, struct km_kernel *kernel)
{
    if (kernel->code && kernel->code->fixed_block)
        return;
    if (plan->query->launch[KM_SET_BLOCK].given)
        set_asked_block(plan, threads, kernel);
    else if (!kernel->launch.block[0] || kernel->block_assumed)
        assume_block(&plan->analysis->devices[kernel->device], kernel);
}

/* Whether a sweep over block sizes has reached one that changes nothing for this kernel. */
static bool repeats(const struct km_sweep *sweep, int threads, const struct km_kernel *kernel)
{
    const bool fixed = kernel->code && kernel->code->fixed_block;
    return threads > sweep->first &&
           (fixed || (kernel->block_assumed && threads - sweep->step >= km_kernel_bound(kernel)));
}

void km_add_what_if(const struct km_launch_plan *plan, const struct km_kernel *kernel, int device)
{
    struct km_sweep sweeps[KM_SWEPT_AXES];
    km_query_sweeps(plan->query, sweeps);
    const int count = (int)km_query_launches(plan->query);
    /* The driver chose a run's configuration, and would choose again. A calculator's is a wish. */
    const bool keeps_config = !km_kernel_has_run(kernel) && device == kernel->device &&
                              !plan->query->launch[KM_SET_CARVEOUT].given;
    const bool sets_shared = km_query_sets_shared(plan->query);
    for (int n = 0; n < count && (count == 1 || plan->analysis->count <= KM_MOST_SWEPT_LAUNCHES);
         n++) {
        int values[KM_SWEPT_AXES];
        km_query_values(plan->query, n, values);
        struct km_kernel changed = {.name = kernel->name,
                                    .mangled = kernel->mangled,
                                    .rank = KM_UNKNOWN,
                                    .source = kernel->source,
                                    .device = device,
                                    .launch = kernel->launch,
                                    .code = kernel->code,
                                    .block_assumed = kernel->block_assumed,
                                    .registers_assumed =
                                        kernel->registers_assumed &&
                                        !plan->query->launch[KM_SET_REGISTERS].given};
        changed.dynamic_assumed = kernel->code && kernel->code->dynamic_shared &&
                                  !kernel->code->triton && !sets_shared &&
                                  kernel->launch.dynamic_shared <= 0;
        if (!keeps_config)
            changed.launch.shared_config = KM_UNKNOWN;
        if (device != kernel->device) /* a green context is a part of its own GPU */
            changed.launch.sm_count = 0;
        set_resources(plan->query->launch, values, &changed.launch);
        set_block(plan, values[KM_SWEPT_BLOCK], &changed);
        if (!repeats(&sweeps[KM_SWEPT_BLOCK], values[KM_SWEPT_BLOCK], &changed))
            km_analysis_add_kernel(
                plan->analysis, km_arena_copy(&plan->analysis->arena, &changed, 1, sizeof changed));
    }
}
