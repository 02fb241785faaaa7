/* Where the occupancy and roofline models meet. */
#include "analysis/checks/validation.h"
#include "analysis/findings/findings.h"
#include "model/device.h"
#include "model/metrics/details.h"
#include "model/occupancy/advice.h"
#include "model/stats/curve.h"

static enum km_outlook because(enum km_outlook outlook, const char *why, const char **reason)
{
    *reason = why;
    return outlook;
}

enum km_outlook km_occupancy_outlook(const struct km_result *kernel, const struct km_device *device,
                                     const char **reason)
{
    const struct km_roofline *roofline = kernel->roofline;
    if (roofline && roofline->utilisation > 0.8)
        return because(KM_HELP_NO, "a unit is above 80% of its peak already", reason);
    if (km_waves_of(kernel, device).waves < 1)
        return because(KM_HELP_NO, "the grid is the limit: it does not fill the SMs as they are",
                       reason);
    if (roofline && roofline->work.achieved_occupancy > 0.9)
        return because(KM_HELP_NO, "the SMs are nearly full already", reason);

    double share;
    const struct km_stall *stall = km_leading_stall(kernel, &share);
    const double issuing = km_gauge(kernel, KM_GAUGE_ISSUING);
    if (!stall || isnan(issuing))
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

struct km_launch_ceiling km_launch_ceiling_of(const struct km_result *kernel,
                                              const struct km_device *device)
{
    const struct km_roofline *roofline = kernel->roofline;
    if (!roofline)
        return (struct km_launch_ceiling){NAN, NAN};
    const double achieved = roofline->work.achieved_occupancy;
    const double occupancy = isnan(achieved) ? kernel->expected_occupancy : achieved;
    const double warps = occupancy * device->limits.warps * roofline->sm_share;
    return (struct km_launch_ceiling){
        roofline->roofs.flops[roofline->precision] * roofline->sm_share,
        1e9 * km_curve_at(&device->calibration.warps, &device->calibration.dram_gbs, warps)};
}

void km_check_launch(struct km_checks *checks, const struct km_result *kernel,
                     const struct km_device *device)
{
    const struct km_roofline *roofline = kernel->roofline;
    const struct km_launch_ceiling ceiling = km_launch_ceiling_of(kernel, device);
    const char *reason;
    const enum km_outlook outlook = km_occupancy_outlook(kernel, device, &reason);
    if (roofline->sm_share < 1 && !isnan(ceiling.flops))
        km_checks_add(checks,
                      (struct km_check){kernel, kernel->facts->device, "launch ceiling",
                                        KM_UNIT_FLOP_RATE, ceiling.flops,
                                        roofline->flops / roofline->work.seconds},
                      KM_NOTED, "the grid fills %s of the SMs, and has that share of the %s roof",
                      km_show(roofline->sm_share, KM_UNIT_PERCENT).text,
                      km_precision_title(roofline->precision));
    if (!isnan(ceiling.bandwidth))
        km_checks_add(
            checks,
            (struct km_check){kernel, kernel->facts->device, "DRAM at this occupancy",
                              KM_UNIT_BANDWIDTH, ceiling.bandwidth,
                              roofline->work.bytes[KM_DRAM].value / roofline->work.seconds},
            KM_NOTED,
            "what calibration reached with as many warps; more loads in flight per thread can beat "
            "it");
    if (!kernel->facts->typed)
        km_checks_add(checks,
                      (struct km_check){kernel, kernel->facts->device, "more occupancy?",
                                        KM_UNIT_COUNT, NAN, NAN},
                      outlook ? KM_NOTED : KM_NOT_CHECKED, "%s: %s",
                      outlook ? km_outlook_name(outlook) : "unknown", reason);
}
