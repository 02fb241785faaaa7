#include "collector/inject/target.h"

#include <string.h>

#include "collector/cuda/driver.h"

struct km_launch_target km_target_of(const struct km_known_function *function,
                                     const CUlaunchConfig *config, void *const *arguments)
{
    struct km_launch_target target = {
        function,
        {.grid = {(int)config->gridDimX, (int)config->gridDimY, (int)config->gridDimZ},
         .block = {(int)config->blockDimX, (int)config->blockDimY, (int)config->blockDimZ},
         .dynamic_shared = (int)config->sharedMemBytes,
         .carveout = KM_UNKNOWN},
        km_function_variant(function, arguments)};
    memcpy(target.launch.cluster, function->cluster, sizeof function->cluster);
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        km_target_apply(&target, &config->attrs[i]);
    return target;
}

void km_target_apply(struct km_launch_target *target, const CUlaunchAttribute *attribute)
{
    const CUlaunchAttributeValue *value = &attribute->value;
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
        target->launch.carveout = (int)value->sharedMemCarveout;
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && value->clusterDim.x > 0) {
        target->launch.cluster[0] = (int)value->clusterDim.x;
        target->launch.cluster[1] = (int)value->clusterDim.y;
        target->launch.cluster[2] = (int)value->clusterDim.z;
    }
}

struct km_shape km_target_shape(const struct km_launch_target *target, unsigned range)
{
    struct km_launch launch = target->launch;
    launch.registers = target->function->registers;
    launch.static_shared = target->function->static_shared;
    launch.shared_config = KM_UNKNOWN;
    if (launch.carveout == KM_UNKNOWN)
        km_driver.cuFuncGetAttribute(&launch.carveout,
                                     CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                     target->function->handle);
    return (struct km_shape){target->function->device, range, target->function->name, launch};
}

static double volume(const int dimensions[3])
{
    return (double)dimensions[0] * dimensions[1] * dimensions[2];
}

/* The driver's answers do not allow for a carveout that only the launch asks for. */
int km_target_blocks_per_sm(const struct km_launch_target *target)
{
    const struct km_launch *launch = &target->launch;
    int blocks;
    if (launch->carveout != KM_UNKNOWN || volume(launch->block) > KM_MAX_BLOCK_THREADS ||
        km_driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, target->function->handle, (int)volume(launch->block),
            (size_t)launch->dynamic_shared) != CUDA_SUCCESS)
        return KM_UNKNOWN;
    return blocks;
}

int km_target_resident_clusters(const struct km_launch_target *target)
{
    const struct km_launch *of = &target->launch;
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {(unsigned)of->cluster[0],
                                                      (unsigned)of->cluster[1],
                                                      (unsigned)of->cluster[2]}};
    const CUlaunchConfig config = {
        (unsigned)of->grid[0],        (unsigned)of->grid[1],  (unsigned)of->grid[2],
        (unsigned)of->block[0],       (unsigned)of->block[1], (unsigned)of->block[2],
        (unsigned)of->dynamic_shared, .attrs = &cluster,      .numAttrs = 1};
    int clusters;
    if (volume(of->cluster) <= 1 || of->carveout != KM_UNKNOWN ||
        km_driver.cuOccupancyMaxActiveClusters(&clusters, target->function->handle, &config) !=
            CUDA_SUCCESS)
        return KM_UNKNOWN;
    return clusters;
}

double km_target_blocks(const struct km_launch_target *target)
{
    return volume(target->launch.grid);
}

double km_target_threads(const struct km_launch_target *target)
{
    return volume(target->launch.grid) * volume(target->launch.block);
}
