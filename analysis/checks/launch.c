#include "analysis/checks/launch.h"

#include "analysis/findings/outlook.h"
#include "model/device.h"

static const char *quote_step(struct km_checks *checks, const struct km_result *kernel)
{
    const struct km_step step = km_occupancy_step(kernel);
    if (!km_known(step.gain.saved))
        return "";
    return km_arena_format(&checks->arena,
                           "; %s occupancy is predicted to save %.0f%% (%.0f%% to %.0f%%)",
                           KM_PERCENT(step.occupancy), 100 * step.gain.saved, 100 * step.gain.low,
                           100 * step.gain.high);
}

void km_check_launch(struct km_checks *checks, const struct km_result *kernel)
{
    const struct km_roofline *roofline = kernel->roofline;
    const struct km_work *work = &roofline->work;
    const struct km_launch_ceiling ceiling = km_launch_ceiling_of(kernel);
    const char *reason;
    const enum km_outlook outlook = km_occupancy_outlook(kernel, &reason);
    if (roofline->sm_share < 1 && km_known(ceiling.flops))
        km_checks_add(checks,
                      km_check_of(kernel, "launch ceiling", KM_UNIT_FLOP_RATE,
                                  km_constant(ceiling.flops), km_per_second(work->all_flops, work)),
                      KM_NOTED, "the grid fills %s of the SMs, and has that share of the %s roof",
                      KM_PERCENT(roofline->sm_share), km_precision_title(roofline->precision));
    if (km_known(ceiling.bandwidth))
        km_checks_add(checks,
                      km_check_of(kernel, "DRAM at this occupancy", KM_UNIT_BANDWIDTH,
                                  km_constant(ceiling.bandwidth),
                                  km_per_second(work->bytes[KM_DRAM], work)),
                      KM_NOTED,
                      "what calibration reached with as many warps; more loads in flight per "
                      "thread can beat it");
    if (!kernel->facts->typed)
        km_checks_add(
            checks,
            km_check_of(kernel, "more occupancy?", KM_UNIT_COUNT, KM_NO_FIGURE, KM_NO_FIGURE),
            outlook ? KM_NOTED : KM_NOT_CHECKED, "%s: %s%s",
            outlook ? km_outlook_name(outlook) : "unknown", reason, quote_step(checks, kernel));
}
