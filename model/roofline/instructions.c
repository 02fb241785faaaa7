#include "model/roofline/instructions.h"

#include "model/metrics/counters.h"
#include "model/metrics/readings.h"
#include "model/roofline/roofline.h"

/* From Volta on, each of an SM's schedulers issues one instruction in a cycle, and its L1 moves one
 * wavefront. */
enum { SCHEDULERS = 4, FIRST_SINGLE_ISSUE = 70, WAVEFRONT_BYTES = 128 };

static double both(const struct km_readings *readings, int loads, int stores)
{
    return km_read(readings, loads) + km_read(readings, stores);
}

/* Bytes per second. The usual L2 roof is that of the return path alone, and would be too low. */
static double l2_bandwidth(const struct km_readings *readings, const struct km_work *work)
{
    const double share = km_either(km_read_form(readings, KM_Q_L2_OTHER, KM_FORM_SUM_SHARE),
                                   km_read_form(readings, KM_Q_L2_OTHER, KM_FORM_SHARE));
    return km_either(km_read_form(readings, KM_Q_L2_OTHER, KM_FORM_PEAK) * work->l2_hz,
                     km_positive(km_read(readings, KM_Q_L2_OTHER) / work->seconds / share));
}

static struct km_accesses accesses_of(double instructions, double transactions, double needed_share,
                                      double seconds, double roof)
{
    const double intensity = km_positive(instructions / transactions);
    return (struct km_accesses){instructions / seconds, intensity,
                                intensity / km_positive(needed_share), roof};
}

static void find_nearest_roof(struct km_instructions *result, const double transactions[KM_LEVELS])
{
    struct km_figure *nearest = &result->fraction_of_roof;
    *nearest = km_figure(result->warp_per_second / result->peak_per_second, KM_COUNTED);
    result->nearest_roof = km_known(nearest->value) ? "issue" : NULL;
    for (enum km_level level = 0; level < KM_LEVELS; level++) {
        const double fraction = transactions[level] / result->seconds / result->roof[level];
        if (fraction > km_or_zero(nearest->value))
            result->nearest_roof = km_level_name(level);
        *nearest = km_larger_known(*nearest, km_figure(fraction, KM_COUNTED));
    }
}

bool km_instructions_of(const struct km_result *kernel, struct km_instructions *instructions)
{
    const struct km_kernel *facts = kernel->facts;
    const struct km_device *gpu = kernel->gpu;
    if (!kernel->roofline || !facts->typical.metric_count)
        return false;
    struct km_readings readings;
    km_read_sample(&facts->typical, &readings);
    const double warps = km_read(&readings, KM_Q_INSTRUCTIONS);
    if (!km_known(km_positive(warps / readings.seconds)))
        return false;
    /* Every figure is of this one launch, and not a mean over the kernel's counted launches. */
    struct km_roofline launch = {km_sample_work(&facts->typical, &facts->launch, gpu)};
    km_roofline_place(&facts->launch, gpu, false, &launch);
    const double seconds = readings.seconds;
    const double hz = km_either(readings.sm_hz, kernel->roofline->work.sm_hz);
    const double cycles =
        km_either(hz, km_positive(gpu->sm_hz)) *
        km_either(km_read(&readings, KM_Q_LAUNCH_SMS), km_positive(gpu->sm_count));
    const double threads = km_either(warps * km_read(&readings, KM_Q_WORKING_THREADS),
                                     km_read(&readings, KM_Q_THREAD_INSTRUCTIONS)) /
                           KM_WARP_THREADS;
    const double global = both(&readings, KM_Q_GLOBAL_LOADS, KM_Q_GLOBAL_STORES);
    const double shared = km_either(both(&readings, KM_Q_LOAD_WAVEFRONTS, KM_Q_STORE_WAVEFRONTS),
                                    km_read(&readings, KM_Q_WAVEFRONTS));
    const double bytes[KM_LEVELS] = {[KM_DRAM] = launch.work.bytes[KM_DRAM].value,
                                     [KM_L2] = km_read(&readings, KM_Q_L2_FOR_SMS),
                                     [KM_L1] = global + km_read(&readings, KM_Q_LOCAL_BYTES) +
                                               WAVEFRONT_BYTES * shared};
    const double bandwidths[KM_LEVELS] = {[KM_DRAM] = launch.roofs.bandwidth[KM_DRAM],
                                          [KM_L2] = l2_bandwidth(&readings, &launch.work),
                                          [KM_L1] = cycles * WAVEFRONT_BYTES};
    const bool single_issue =
        !gpu->compute_capability || gpu->compute_capability >= FIRST_SINGLE_ISSUE;
    *instructions = (struct km_instructions){seconds, hz, warps / seconds, threads / seconds,
                                             km_only_if(single_issue, SCHEDULERS * cycles)};
    double transactions[KM_LEVELS];
    for (int level = 0; level < KM_LEVELS; level++) {
        transactions[level] = bytes[level] / KM_TRANSACTION_BYTES;
        instructions->intensity[level] = km_positive(threads / transactions[level]);
        instructions->roof[level] = bandwidths[level] / KM_TRANSACTION_BYTES;
    }
    instructions->accesses[KM_GLOBAL_SPACE] = accesses_of(
        both(&readings, KM_Q_LOAD_REQUESTS, KM_Q_STORE_REQUESTS), global / KM_TRANSACTION_BYTES,
        km_read(&readings, KM_Q_SECTORS_NEEDED), seconds, instructions->roof[KM_L1]);
    instructions->accesses[KM_SHARED_SPACE] = accesses_of(
        both(&readings, KM_Q_SHARED_LOADS, KM_Q_SHARED_STORES), shared,
        km_read(&readings, KM_Q_IDEAL_WAVEFRONTS) / km_read(&readings, KM_Q_SOURCE_WAVEFRONTS),
        seconds, bandwidths[KM_L1] / WAVEFRONT_BYTES);
    find_nearest_roof(instructions, transactions);
    return true;
}
