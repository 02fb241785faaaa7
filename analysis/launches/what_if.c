/* Applying the options that describe a launch, sweeps included, to one kernel. */
#include <string.h>

#include "analysis/launches/plan.h"
#include "model/device.h"

static const struct setting *shared_setting(const struct launch_options *options)
{
    return options->shared.given ? &options->shared : &options->dynamic_shared;
}

int launch_sweeps(const struct launch_options *options, struct sweep sweeps[SWEEP_AXES])
{
    sweeps[SWEEP_BLOCK] = options->block.values;
    sweeps[SWEEP_REGISTERS] = options->registers.values;
    sweeps[SWEEP_SHARED] = shared_setting(options)->values;
    return (sweeps[0].step > 0) + (sweeps[1].step > 0) + (sweeps[2].step > 0);
}

static int steps_of(const struct sweep *sweep)
{
    return sweep->step ? (sweep->last - sweep->first) / sweep->step + 1 : 1;
}

double swept_launches(const struct launch_options *options)
{
    struct sweep sweeps[SWEEP_AXES];
    launch_sweeps(options, sweeps);
    return (double)steps_of(&sweeps[0]) * steps_of(&sweeps[1]) * steps_of(&sweeps[2]);
}

bool changes_launch(const struct launch_options *options)
{
    return options->block.given || options->registers.given || shared_setting(options)->given ||
           options->grid[0] || options->cluster[0] || options->barriers.given ||
           options->carveout.given;
}

static void set_threads(struct km_launch *launch, int threads)
{
    memcpy(launch->block, (int[]){threads, 1, 1}, sizeof launch->block);
}

static void set_resources(const struct launch_options *options, const int values[SWEEP_AXES],
                          struct km_launch *launch)
{
    if (options->registers.given)
        launch->registers = values[SWEEP_REGISTERS];
    if (options->shared.given) {
        launch->static_shared = (int)fmin(fmax(launch->static_shared, 0), values[SWEEP_SHARED]);
        launch->dynamic_shared = values[SWEEP_SHARED] - launch->static_shared;
        launch->shared_error = 0;
    } else if (options->dynamic_shared.given) {
        launch->dynamic_shared = values[SWEEP_SHARED];
    }
    if (options->grid[0])
        memcpy(launch->grid, options->grid, sizeof launch->grid);
    if (options->cluster[0])
        memcpy(launch->cluster, options->cluster, sizeof launch->cluster);
    if (options->barriers.given)
        launch->barriers = options->barriers.value;
    if (options->carveout.given)
        launch->carveout = (int)round(100 * options->carveout.value);
}

/* Among several kernels, one that cannot take the block is checked at its bound. */
static void set_asked_block(const struct plan *plan, int threads, struct km_kernel *kernel)
{
    const struct setting *asked = &plan->options->block;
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
static void set_block(const struct plan *plan, int threads, struct km_kernel *kernel)
{
    if (kernel->code && kernel->code->fixed_block)
        return;
    if (plan->options->block.given)
        set_asked_block(plan, threads, kernel);
    else if (!kernel->launch.block[0] || kernel->block_assumed)
        assume_block(&plan->session->profile.devices[kernel->device], kernel);
}

/* Whether a sweep over block sizes has reached one that changes nothing for this kernel. */
static bool repeats(const struct sweep *sweep, int threads, const struct km_kernel *kernel)
{
    const bool fixed = kernel->code && kernel->code->fixed_block;
    return threads > sweep->first &&
           (fixed || (kernel->block_assumed && threads - sweep->step >= km_kernel_bound(kernel)));
}

void add_what_if(struct plan *plan, const struct km_kernel *kernel, int device)
{
    struct sweep sweeps[SWEEP_AXES];
    launch_sweeps(plan->options, sweeps);
    const int count = (int)swept_launches(plan->options);
    /* The driver chose a run's configuration, and would choose again. A calculator's is a wish. */
    const bool keeps_config =
        !km_kernel_has_run(kernel) && device == kernel->device && !plan->options->carveout.given;
    for (int n = 0; n < count && (count == 1 || plan->count <= MOST_SWEPT_LAUNCHES); n++) {
        int values[SWEEP_AXES];
        for (int axis = SWEEP_AXES - 1, rest = n; axis >= 0; rest /= steps_of(&sweeps[axis--]))
            values[axis] = sweeps[axis].first + rest % steps_of(&sweeps[axis]) * sweeps[axis].step;
        struct km_kernel changed = {.name = kernel->name,
                                    .mangled = kernel->mangled,
                                    .rank = KM_UNKNOWN,
                                    .source = kernel->source,
                                    .device = device,
                                    .launch = kernel->launch,
                                    .code = kernel->code,
                                    .block_assumed = kernel->block_assumed};
        if (!keeps_config)
            changed.launch.shared_config = KM_UNKNOWN;
        set_resources(plan->options, values, &changed.launch);
        set_block(plan, values[SWEEP_BLOCK], &changed);
        if (!repeats(&sweeps[SWEEP_BLOCK], values[SWEEP_BLOCK], &changed))
            *KM_APPEND(plan->kernels, plan->count) = changed;
    }
}
