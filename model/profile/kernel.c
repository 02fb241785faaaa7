#include "model/profile/kernel.h"

#include <string.h>

#include "model/unknown.h"

const struct km_launch km_unknown_launch = {
    .registers = KM_UNKNOWN,
    .static_shared = KM_UNKNOWN,
    .dynamic_shared = KM_UNKNOWN,
    .barriers = KM_UNKNOWN,
    .carveout = KM_UNKNOWN,
    .shared_config = KM_UNKNOWN,
};

const struct km_code km_unknown_code = {.stack_bytes = KM_UNKNOWN, .spill_bytes = KM_UNKNOWN};

double km_volume(const int dimensions[3])
{
    const double volume = (double)dimensions[0] * dimensions[1] * dimensions[2];
    return volume > 0 ? volume : NAN;
}

double km_launch_threads(const struct km_launch *launch)
{
    return km_volume(launch->grid) * km_volume(launch->block);
}

double km_sample_value(const struct km_sample *sample, const char *name)
{
    const size_t length = strlen(name);
    for (size_t i = 0; i < sample->metric_count; i++)
        if (sample->metrics[i].name->length == length &&
            memcmp(sample->metrics[i].name->text, name, length) == 0)
            return sample->metrics[i].value;
    return NAN;
}

double km_launch_shared(const struct km_launch *launch)
{
    const bool known = launch->static_shared >= 0 && launch->dynamic_shared >= 0;
    return known ? (double)launch->static_shared + launch->dynamic_shared : NAN;
}

bool km_launch_may_hold_tmem(const struct km_launch *launch)
{
    return launch->tmem_columns == KM_UNKNOWN && launch->virtual_resources <= 0;
}

bool km_kernel_has_run(const struct km_kernel *kernel)
{
    return kernel->launches > 0 || kernel->sample_count > 0;
}

bool km_kernel_spills(const struct km_kernel *kernel)
{
    const struct km_code *code = kernel->code;
    if (!code || code->spill_bytes != KM_UNKNOWN)
        return code && code->spill_bytes > 0;
    return code->stack_bytes > 0 && kernel->launch.registers >= KM_MAX_THREAD_REGISTERS - 1;
}

int km_kernel_bound(const struct km_kernel *kernel)
{
    return kernel->code != NULL ? kernel->code->max_threads : 0;
}

/* Far past anything that can launch, and small enough for the formula's ints. */
static int bounded(double value, int most)
{
    return (int)fmin(value, most);
}

bool km_launch_block(const struct km_launch *launch, const struct km_limits *sm,
                     struct km_block *block)
{
    const double threads = km_volume(launch->block);
    if (!km_known(threads) || launch->registers < 0 || !km_known(km_launch_shared(launch)))
        return false;
    *block = (struct km_block){
        .threads = bounded(threads, 1 << 20),
        .registers = bounded(launch->registers, 1 << 10),
        .shared_bytes = bounded(km_launch_shared(launch), 1 << 30),
        .barriers = launch->barriers < 0 ? 1 : launch->barriers,
        .tmem_columns = launch->tmem_columns < 0 ? 0 : bounded(launch->tmem_columns, 1 << 20),
        .virtual_resources = launch->virtual_resources,
        .has_carveout = launch->carveout >= 0 || launch->shared_config >= 0,
        .carveout_bytes = launch->shared_config >= 0
                              ? launch->shared_config
                              : km_carveout_bytes(sm, bounded(launch->carveout, 100)),
    };
    return true;
}

enum km_refusal km_kernel_refusal(const struct km_kernel *kernel, const struct km_limits *sm)
{
    const struct km_launch *launch = &kernel->launch;
    const struct km_code *code = kernel->code;
    const double cluster = km_volume(launch->cluster);
    if (km_kernel_has_run(kernel))
        return KM_ACCEPTED;
    if (code && !code->architecture)
        return KM_NO_CODE;
    if (code && code->refusal)
        return KM_NOT_COMPILED;
    if (code && code->max_threads && km_volume(launch->block) > code->max_threads)
        return KM_OVER_LAUNCH_BOUND;
    if (launch->block[2] > KM_MAX_BLOCK_Z)
        return KM_BLOCK_TOO_DEEP;
    if (launch->grid[1] > KM_MAX_GRID_YZ || launch->grid[2] > KM_MAX_GRID_YZ)
        return KM_GRID_TOO_WIDE;
    if (!(cluster > 1) || !sm->warps)
        return KM_ACCEPTED;
    if (cluster > sm->cluster_blocks)
        return sm->cluster_blocks ? KM_CLUSTER_TOO_LARGE : KM_NO_CLUSTERS;
    for (int axis = 0; axis < 3; axis++)
        if (launch->grid[axis] % launch->cluster[axis])
            return KM_GRID_SPLITS_CLUSTER;
    return KM_ACCEPTED;
}

const char *km_resource_title(enum km_resource resource)
{
    if (resource == KM_TENSOR_MEMORY)
        return "tensor memory";
    return resource == KM_SHARED_MEMORY ? "shared memory" : km_resource_name(resource);
}
