#include "analysis/checks/roof.h"

#include "model/device.h"
#include "model/roofline/roofline.h"

#define TOLERANCE 1.05

/* A least time, and the precision that sets it, or KM_PRECISIONS for DRAM. */
struct least {
    struct km_figure seconds;
    int roof;
};

/* Only by the device's own figures, so that no peak is held against the counter that gave it. */
static struct least least_computing(const struct km_result *kernel)
{
    const struct km_roofline *roofline = kernel->roofline;
    struct least least = {KM_NO_FIGURE};
    for (int p = 0; p < KM_PRECISIONS; p++) {
        const struct km_figure seconds =
            km_over(roofline->work.flops[p], km_constant(roofline->roofs.flops[p]));
        if (kernel->gpu->flops_per_cycle[p] > 0 && seconds.value > km_or_zero(least.seconds.value))
            least = (struct least){seconds, p};
    }
    return least;
}

/* Declared bytes need not have come from DRAM at all. */
static bool fits_in_l2(const struct km_result *kernel)
{
    const struct km_work *work = &kernel->roofline->work;
    const struct km_figure bytes = work->bytes[KM_DRAM];
    const double l2_roof = km_nominal_roofs(kernel->gpu).bandwidth[KM_L2];
    return bytes.origin == KM_DECLARED && bytes.value <= kernel->gpu->l2_bytes &&
           !(bytes.value / work->seconds > 1.5 * l2_roof);
}

static struct least least_of(const struct km_result *kernel)
{
    const struct km_roofline *roofline = kernel->roofline;
    const struct km_figure bytes = roofline->work.bytes[KM_DRAM];
    const struct least computing = least_computing(kernel);
    const struct least moving = {km_over(bytes, km_constant(roofline->roofs.bandwidth[KM_DRAM])),
                                 KM_PRECISIONS};
    /* No cache excuses too many FLOPs. */
    const bool too_fast = computing.seconds.value > TOLERANCE * roofline->work.seconds;
    if (bytes.origin == KM_DERIVED || (too_fast && bytes.origin == KM_DECLARED))
        return computing;
    return moving.seconds.value >= km_or_zero(computing.seconds.value) ? moving : computing;
}

static const char *cause_of_excess(const struct km_roofline *roofline, struct least least,
                                   double excess)
{
    const bool declared = least.seconds.origin == KM_DECLARED;
    if (least.roof == KM_PRECISIONS)
        return declared ? "caches served some of the declared bytes, or it ran on another GPU"
                        : "the device's file has a wrong bandwidth, or it ran on another GPU";
    if (roofline->nominal_clock && excess < 1.3)
        return "its clock was not measured, and may have been above the nominal one";
    if (least.roof > KM_TENSOR_FP64 && excess <= 2 * TOLERANCE)
        return "the count may include the zeros of sparse work, whose peak is twice the dense one, "
               "or the type may be a faster one: block-scaled, or with an FP16 accumulator";
    return declared ? "the count, the precision or the device is wrong"
                    : "the device's file has a wrong peak, or it ran on another GPU";
}

void km_check_roof(struct km_checks *checks, const struct km_result *kernel)
{
    const struct km_roofline *roofline = kernel->roofline;
    const struct least least = least_of(kernel);
    const struct km_check check = km_check_of(kernel, "least time", KM_UNIT_SECONDS, least.seconds,
                                              km_figure(roofline->work.seconds, KM_COUNTED));
    const double fraction = check.predicted / check.measured;
    const bool by_dram = least.roof == KM_PRECISIONS;
    const char *name = by_dram ? "DRAM" : km_precision_title((enum km_precision)least.roof);
    const bool expected_bytes =
        by_dram && !kernel->facts->typed && least.seconds.origin == KM_DECLARED;
    const struct km_shown share = km_show(fraction, KM_UNIT_PERCENT);
    if (!km_known(fraction))
        km_checks_add(checks, check, KM_NOT_CHECKED,
                      "it needs a time, counted FLOPs or DRAM bytes, and the device's peaks");
    else if (fraction <= TOLERANCE)
        km_checks_add(checks, check, KM_AGREES, "%s the %s roof, at %s of it",
                      fraction <= 1 ? "it stays under" : "it is within 5% of", name, share.text);
    else if (by_dram && fits_in_l2(kernel))
        km_checks_add(checks, check, KM_EXPLAINED,
                      "%s of the DRAM roof: the data fits in L2, and was probably held there",
                      share.text);
    else if (check.measured < KM_RELIABLE_SECONDS &&
             check.predicted > 2 * check.measured + KM_OVERHEAD_SECONDS && !expected_bytes)
        km_checks_add(checks, check, KM_UNEXPLAINED,
                      "far above the %s roof: check the counts, and that the timer waited for the "
                      "kernel with cudaDeviceSynchronize()",
                      name);
    else if (check.measured < KM_RELIABLE_SECONDS)
        km_checks_add(checks, check, KM_EXPLAINED,
                      "above the %s roof, but the time of so short a launch is unreliable", name);
    else
        km_checks_add(checks, check, expected_bytes ? KM_EXPLAINED : KM_CONTRADICTS,
                      "%s of the %s roof: %s", share.text, name,
                      cause_of_excess(roofline, least, fraction));
}
