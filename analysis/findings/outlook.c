#include "analysis/findings/outlook.h"

#include "model/metrics/stalls.h"
#include "model/occupancy/advice.h"
#include "model/stats/curve.h"

/* An SM starts blocks too slowly to stay full of ones that end sooner than this. */
#define SHORT_BLOCK_SECONDS 3e-6

static enum km_outlook because(enum km_outlook outlook, const char *why, const char **reason)
{
    *reason = why;
    return outlook;
}

enum km_outlook km_occupancy_outlook(const struct km_result *kernel, const char **reason)
{
    const struct km_roofline *roofline = kernel->roofline;
    if (roofline && roofline->utilisation.value > 0.8)
        return because(KM_HELP_NO, "a unit is above 80% of its peak already", reason);
    if (km_waves_of(kernel, kernel->gpu).waves < 1)
        return because(KM_HELP_NO, "the grid is the limit: it does not fill the SMs as they are",
                       reason);
    if (roofline && roofline->work.achieved_occupancy > 0.9)
        return because(KM_HELP_NO, "the SMs are nearly full already", reason);
    if (kernel->has_occupancy && kernel->occupancy.theoretical >= 1 &&
        !(km_kernel_achieved(kernel) < 0.7))
        return because(KM_HELP_NO, "the launch allows every warp already", reason);

    double share;
    struct km_readings typical;
    km_read_sample(&kernel->facts->typical, &typical);
    const struct km_stall *stall = km_leading_stall(&typical, &share);
    const double issuing = km_read(&typical, KM_Q_ISSUING);
    if (!stall || !km_known(issuing))
        return because(KM_HELP_UNKNOWN, "the scheduler and stall counters are missing", reason);
    if (issuing >= 0.5)
        return because(KM_HELP_UNLIKELY, "most issue slots are in use", reason);
    return stall->is_latency
               ? because(KM_HELP_LIKELY, "most issue slots are empty, and warps wait on latency",
                         reason)
               : because(KM_HELP_UNLIKELY,
                         "warps wait on a full queue or on fetches, which more warps do not cure",
                         reason);
}

const char *km_outlook_name(enum km_outlook outlook)
{
    static const char *const names[] = {NULL, "no", "unlikely", "likely"};
    return names[outlook];
}

struct km_step km_occupancy_step(const struct km_result *kernel)
{
    struct km_step step = {.occupancy = NAN, .gain = {NAN, NAN, NAN}};
    const struct km_limits *sm = &kernel->gpu->limits;
    const char *reason;
    struct km_advice advice;
    /* One that spills with every register in use cannot spare any. */
    if (!kernel->roofline || !kernel->occupancy.limiters ||
        km_occupancy_outlook(kernel, &reason) != KM_HELP_LIKELY ||
        (kernel->facts->launch.registers == KM_MAX_THREAD_REGISTERS &&
         km_sample_read(&kernel->facts->typical, KM_Q_LOCAL_BYTES) > 0) ||
        !km_advise(kernel, sm, &advice))
        return step;
    step.own = step.lean = advice.block;
    if (advice.registers_for_more != KM_UNKNOWN)
        step.lean.registers = advice.registers_for_more;
    if (advice.shared_for_more != KM_UNKNOWN)
        step.lean.shared_bytes = advice.shared_for_more;
    if (advice.registers_for_more == KM_UNKNOWN && advice.shared_for_more == KM_UNKNOWN &&
        advice.best_threads > 0)
        step.lean.threads = advice.best_threads;
    const double better = km_occupancy_of(sm, &step.lean).theoretical;
    if (better > kernel->occupancy.theoretical) {
        step.occupancy = better;
        step.gain = km_launch_gain(kernel, &step.lean);
    }
    return step;
}

double km_block_seconds(const struct km_result *kernel)
{
    return kernel->roofline->work.seconds / fmax(km_waves_of(kernel, kernel->gpu).waves, 1);
}

bool km_blocks_are_short(const struct km_result *kernel)
{
    return km_block_seconds(kernel) < SHORT_BLOCK_SECONDS;
}

struct km_launch_ceiling km_launch_ceiling_of(const struct km_result *kernel)
{
    const struct km_roofline *roofline = kernel->roofline;
    if (!roofline)
        return (struct km_launch_ceiling){NAN, NAN};
    const struct km_device *device = kernel->gpu;
    const double occupancy =
        km_either(roofline->work.achieved_occupancy, kernel->expected_occupancy);
    const double warps = occupancy * device->limits.warps * roofline->sm_share;
    return (struct km_launch_ceiling){
        roofline->roofs.flops[roofline->precision] * roofline->sm_share,
        1e9 * km_curve_at(&device->calibration.warps, &device->calibration.dram_gbs, warps)};
}
