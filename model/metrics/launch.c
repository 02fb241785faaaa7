#include "model/metrics/launch.h"

#include <limits.h>

#include "model/metrics/readings.h"
#include "support/text.h"

double km_sample_seconds(const struct km_sample *sample)
{
    struct km_readings readings;
    if (!sample->metric_count)
        return NAN;
    km_read_sample(sample, &readings);
    return readings.seconds;
}

static int whole(double number, int otherwise)
{
    return number >= 0 && number <= INT_MAX ? (int)round(number) : otherwise;
}

static void read_dimensions(const struct km_readings *readings, int quantity, int dimensions[3])
{
    const int size = whole(km_read(readings, quantity + 3), 0);
    if (km_read(readings, quantity) > 0) {
        for (int axis = 0; axis < 3; axis++)
            dimensions[axis] = whole(km_read(readings, quantity + axis), 1);
    } else if (size && size != km_volume(dimensions)) { /* old reports give the grid in threads */
        dimensions[0] = size;
        dimensions[1] = dimensions[2] = 1;
    }
}

/*
 * Reports before 2025 and the details page give the blocks that barriers allow, but not the
 * barriers. An SM has two for each block that it can hold, or one from compute capability 11.0.
 */
static double barriers_by_limit(const struct km_readings *readings, int compute_capability)
{
    const double allowed = km_read(readings, KM_Q_LIMIT + KM_BARRIERS);
    const double blocks = km_read(readings, KM_Q_LIMIT + KM_BLOCKS);
    if (!(allowed >= 1 && allowed < blocks) || compute_capability < 90)
        return NAN;
    return fmin(floor((compute_capability < 110 ? 2 : 1) * blocks / allowed),
                KM_MAX_BLOCK_BARRIERS);
}

/* A launch has all the GPU's SMs, unless its context was given only some. */
static void read_sms(const struct km_readings *readings, struct km_launch *launch,
                     struct km_device *gpu)
{
    const double given = km_read(readings, KM_Q_LAUNCH_SMS);
    const double all = km_read(readings, KM_Q_GPU_SMS);
    const bool some = km_known(all) ? given < all : km_read(readings, KM_Q_GREEN_CONTEXT) > 0;
    gpu->sm_count = whole(some ? all : km_either(all, given), gpu->sm_count);
    launch->sm_count = some ? whole(given, 0) : launch->sm_count;
}

void km_sample_describe(const struct km_sample *sample, struct km_launch *launch,
                        struct km_device *gpu)
{
    struct km_readings all;
    const struct km_readings *r = &all;
    km_read_sample(sample, &all);
    read_dimensions(r, KM_Q_GRID, launch->grid);
    read_dimensions(r, KM_Q_BLOCK, launch->block);
    read_dimensions(r, KM_Q_CLUSTER, launch->cluster);
    launch->registers = whole(km_read(r, KM_Q_REGISTERS), launch->registers);
    launch->static_shared = whole(km_read(r, KM_Q_STATIC_SHARED), launch->static_shared);
    launch->dynamic_shared = whole(km_read(r, KM_Q_DYNAMIC_SHARED), launch->dynamic_shared);
    launch->shared_config = whole(km_read(r, KM_Q_SHARED_CONFIG), launch->shared_config);

    const char *name = km_read_text(r, KM_Q_GPU_NAME);
    if (name)
        km_text_copy(gpu->name, sizeof gpu->name, name);
    gpu->compute_capability = whole(10 * km_read(r, KM_Q_GPU_MAJOR) + km_read(r, KM_Q_GPU_MINOR),
                                    gpu->compute_capability);
    read_sms(r, launch, gpu);
    gpu->bus_bits = whole(km_read(r, KM_Q_GPU_BUS_BITS), gpu->bus_bits);
    gpu->sm_hz = km_either(km_read(r, KM_Q_GPU_HZ), gpu->sm_hz);
    gpu->dram_hz = km_either(km_read(r, KM_Q_GPU_DRAM_HZ), gpu->dram_hz);
    gpu->l2_bytes = km_either(km_read(r, KM_Q_GPU_L2_BYTES), gpu->l2_bytes);
    gpu->memory_bytes = km_either(km_read(r, KM_Q_GPU_MEMORY_BYTES), gpu->memory_bytes);
    gpu->integrated |= km_read(r, KM_Q_GPU_INTEGRATED) > 0;
    launch->barriers =
        whole(km_either(km_read(r, KM_Q_BARRIERS), barriers_by_limit(r, gpu->compute_capability)),
              launch->barriers);
}
