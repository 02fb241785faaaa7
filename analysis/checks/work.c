/* A kernel's work against its roof, and against the user's paper counts. */
#include "analysis/checks/validation.h"
#include "model/device.h"
#include "model/metrics/readings.h"
#include "model/roofline/roofline.h"

#define ROOF_TOLERANCE 0.05
#define FLOP_TOLERANCE 0.02
#define BYTE_TOLERANCE 0.05

/* The most that padding or functions add to FLOPs, and that one byte to a sector adds to traffic.
 */
enum { PLAUSIBLE_FLOP_FACTOR = 32, PLAUSIBLE_BYTE_FACTOR = 32 };

/* The roof */

/* The least time by figures that do not come from the counters' own peaks. `roof` is KM_PRECISIONS
 * for DRAM. */
static double independent_least(const struct km_roofline *roofline, const struct km_device *gpu,
                                int *roof)
{
    const struct km_work *work = &roofline->work;
    double least = work->bytes[KM_DRAM].origin == KM_DERIVED
                       ? NAN
                       : work->bytes[KM_DRAM].value / roofline->roofs.bandwidth[KM_DRAM];
    *roof = KM_PRECISIONS;
    for (int p = 0; p < KM_PRECISIONS; p++) {
        const double seconds = work->flops[p].value / roofline->roofs.flops[p];
        if (gpu->flops_per_cycle[p] > 0 && seconds > 0 && !(seconds <= least)) {
            least = seconds;
            *roof = p;
        }
    }
    return least;
}

static const char *cause_of_excess(const struct km_roofline *roofline, const struct km_device *gpu,
                                   int roof, double excess)
{
    const struct km_figure bytes = roofline->work.bytes[KM_DRAM];
    if (roof == KM_PRECISIONS && bytes.origin == KM_DECLARED)
        return bytes.value <= gpu->l2_bytes
                   ? "the data fits in L2, and was probably held in cache"
                   : "caches served some of the declared bytes, or the device is another";
    if (roofline->nominal_clock && excess < 1.3)
        return "its clock was not measured, and may have been above the nominal one";
    if (roof > KM_TENSOR_FP64 && roof < KM_PRECISIONS && excess <= 2 * (1 + ROOF_TOLERANCE))
        return "the count may include the zeros of sparse work, whose peak is twice the dense one, "
               "or the accumulator may be FP16";
    return roofline->work.flops[roofline->precision].origin == KM_DECLARED
               ? "the count, the precision or the device is wrong"
               : "the device's file has a wrong peak, or the device is another";
}

void km_check_roof(struct km_checks *checks, const struct km_result *kernel,
                   const struct km_device *gpu)
{
    const struct km_roofline *roofline = kernel->roofline;
    int roof;
    const struct km_check check = {kernel,
                                   kernel->facts->device,
                                   "least time",
                                   KM_UNIT_SECONDS,
                                   independent_least(roofline, gpu, &roof),
                                   roofline->work.seconds};
    const double fraction = check.predicted / check.measured;
    const char *name = roof == KM_PRECISIONS ? "DRAM" : km_precision_title((enum km_precision)roof);
    const bool paper_bytes = roof == KM_PRECISIONS && !kernel->facts->typed &&
                             roofline->work.bytes[KM_DRAM].origin == KM_DECLARED;
    if (isnan(fraction))
        km_checks_add(checks, check, KM_NOT_CHECKED,
                      "it needs a time, counted FLOPs or DRAM bytes, and the device's peaks");
    else if (fraction <= 1 + ROOF_TOLERANCE)
        km_checks_add(checks, check, KM_AGREES, "it stays under the %s roof, at %s of it", name,
                      km_show(fraction, KM_UNIT_PERCENT).text);
    else if (check.measured < KM_RELIABLE_SECONDS && check.predicted > 2 * KM_RELIABLE_SECONDS &&
             !paper_bytes)
        km_checks_add(checks, check, KM_UNEXPLAINED,
                      "far above the %s roof: check the counts, and that the timer waited for the "
                      "kernel with cudaDeviceSynchronize()",
                      name);
    else if (check.measured < KM_RELIABLE_SECONDS)
        km_checks_add(
            checks, check, KM_EXPLAINED,
            "above the %s roof, but the clock and time of so short a launch are unreliable", name);
    else
        km_checks_add(checks, check, paper_bytes ? KM_EXPLAINED : KM_CONTRADICTS,
                      "%s of the %s roof: %s", km_show(fraction, KM_UNIT_PERCENT).text, name,
                      cause_of_excess(roofline, gpu, roof, fraction));
}

/* Paper counts */

/* FP32 is also what a count that names no precision has, so it stands for all of them. */
static double flops_in(const struct km_roofline *roofline, enum km_precision wanted)
{
    double sum = 0;
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++) {
        const bool wide = p == KM_FP64 || p == KM_TENSOR_FP64;
        const bool narrow = p == KM_FP16 || p > KM_TENSOR_FP64;
        if (wanted == KM_FP32 || (wanted == KM_FP64 || wanted == KM_TENSOR_FP64 ? wide : narrow))
            sum += fmax(roofline->work.flops[p].value, 0);
    }
    return sum;
}

static void check_flops(struct km_checks *checks, const struct km_result *kernel, double counted)
{
    const struct km_roofline *roofline = kernel->roofline;
    const struct km_work *work = &roofline->work;
    const enum km_precision precision = kernel->declared->precision;
    const struct km_check check = {kernel,
                                   kernel->facts->device,
                                   "FLOPs",
                                   KM_UNIT_FLOPS,
                                   kernel->declared->flops,
                                   isnan(counted) ? NAN : flops_in(roofline, precision)};
    const double ratio = check.measured / check.predicted;
    const bool own_kind_counted =
        work->flops[precision].value > 0 && work->busy[KM_BUSY_TENSOR] <= 0.05;
    if (isnan(counted))
        km_checks_add(checks, check, KM_NOT_CHECKED, "FLOPs were not counted");
    else if (ratio < 1 - FLOP_TOLERANCE && work->all_flops.side && !own_kind_counted)
        km_checks_add(checks, check, KM_NOT_CHECKED,
                      "fewer were counted, but some kinds of FLOPs have no count");
    else if (ratio < 1 - FLOP_TOLERANCE)
        km_checks_add(checks, check, KM_CONTRADICTS, "%s",
                      counted > check.measured
                          ? "it executed fewer in this precision than on paper, and some in another"
                          : "it executed fewer than on paper: the count is wrong, or the compiler "
                            "removed work");
    else if (!(ratio > 1 + FLOP_TOLERANCE))
        km_checks_add(checks, check, KM_AGREES, "within 2%% of the paper count");
    else if (ratio > PLAUSIBLE_FLOP_FACTOR)
        km_checks_add(checks, check, KM_UNEXPLAINED,
                      "too many for padding or functions to account for; check the count");
    else
        km_checks_add(checks, check, KM_EXPLAINED, "%s",
                      roofline->precision >= KM_TENSOR_FP64
                          ? "tile padding: tensor cores compute whole tiles"
                          : "tile padding, scaling, or divisions and functions that take several "
                            "instructions each");
}

static const char *cause_of_difference(const struct km_result *kernel, const struct km_device *gpu,
                                       double counted)
{
    const double missing = kernel->declared->bytes[KM_DRAM] - counted;
    const double written = km_sample_read(&kernel->facts->typical, KM_Q_DRAM_WRITE);
    const double stored = km_sample_read(&kernel->facts->typical, KM_Q_L2_WRITE);
    if (missing < 0 && km_sample_read(&kernel->facts->typical, KM_Q_SECTORS_NEEDED) < 0.9)
        return "wasted sectors: memory moves 32 bytes at a time, and the accesses use only part of "
               "them";
    if (missing < 0)
        return "wasted sectors, or data that left the cache and was read again";
    if (kernel->roofline->cached && kernel->declared->bytes[KM_DRAM] <= gpu->l2_bytes)
        return "the data was in L2 from before";
    if (missing <= gpu->l2_bytes && !(stored - written < missing / 2))
        return isnan(stored - written)
                   ? "writes were still in L2 when it ended, or the caches served re-reads"
                   : "writes were still in L2 when it ended";
    return "the caches served its re-reads";
}

static void check_bytes(struct km_checks *checks, const struct km_result *kernel,
                        const struct km_device *gpu, double counted)
{
    const struct km_check check = {kernel,
                                   kernel->facts->device,
                                   "DRAM bytes",
                                   KM_UNIT_BYTES,
                                   kernel->declared->bytes[KM_DRAM],
                                   counted};
    if (isnan(counted))
        km_checks_add(checks, check, KM_NOT_CHECKED, "DRAM bytes were not counted");
    else if (fabs(counted - check.predicted) <= BYTE_TOLERANCE * check.predicted)
        km_checks_add(checks, check, KM_AGREES, "within 5%% of the paper count");
    else if (counted > PLAUSIBLE_BYTE_FACTOR * check.predicted + 1e6)
        km_checks_add(checks, check, KM_UNEXPLAINED,
                      "too many for wasted sectors: it re-reads far more than the caches hold, or "
                      "the count is wrong");
    else
        km_checks_add(checks, check, KM_EXPLAINED, "%s", cause_of_difference(kernel, gpu, counted));
}

/* A figure that was filled in from the paper count is not checked against it. */
static double counted(const struct km_result *kernel, double value, enum km_origin origin,
                      double typed)
{
    return origin == KM_DECLARED && (!kernel->facts->typed || isnan(typed)) ? NAN : value;
}

void km_check_paper(struct km_checks *checks, const struct km_result *kernel,
                    const struct km_device *gpu)
{
    const struct km_roofline *roofline = kernel->roofline;
    const struct km_counts *paper = kernel->declared;
    if (!paper)
        return;
    const struct km_figure dram = roofline->work.bytes[KM_DRAM];
    const double flops = counted(kernel, roofline->work.all_flops.value,
                                 roofline->work.flops[paper->precision].origin,
                                 kernel->facts->typed ? kernel->facts->typed->flops : NAN);
    const double bytes = counted(kernel, dram.value, dram.origin,
                                 kernel->facts->typed ? kernel->facts->typed->bytes[KM_DRAM] : NAN);
    if (!isnan(paper->flops))
        check_flops(checks, kernel, flops);
    if (!isnan(paper->bytes[KM_DRAM]))
        check_bytes(checks, kernel, gpu, bytes);

    const struct km_check check = {kernel,
                                   kernel->facts->device,
                                   "intensity",
                                   KM_UNIT_INTENSITY,
                                   paper->flops / paper->bytes[KM_DRAM],
                                   roofline->work.all_flops.value / bytes};
    const double ridge = km_ridge(&roofline->roofs, roofline->precision, KM_DRAM);
    if (isfinite(check.predicted + check.measured + ridge))
        km_checks_add(checks, check, KM_NOTED,
                      "with the ridge at %s, it is under the %s roof on paper and under the %s "
                      "roof as counted",
                      km_show(ridge, KM_UNIT_INTENSITY).text,
                      check.predicted < ridge ? "DRAM" : "compute",
                      check.measured < ridge ? "DRAM" : "compute");
    else if (isfinite(check.predicted + check.measured))
        km_checks_add(checks, check, KM_NOTED, "FLOPs per DRAM byte, on paper and as counted");
}
