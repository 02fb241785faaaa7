#include "model/metrics/counters.h"

#include "model/device.h"
#include "model/metrics/readings.h"
#include "model/metrics/tensor.h"

/* Bytes */

/*
 * What the profiler takes for the bytes of a memory cycle. On Turing it counts the channels in
 * pairs, so that the eleven of an RTX 2080 Ti become twelve.
 */
static double profilers_bus_bytes(const struct km_readings *readings,
                                  const struct km_device *device)
{
    const double bytes = km_positive(km_device_bus_bytes(device));
    return km_either(km_read_form(readings, KM_Q_DRAM, KM_FORM_PEAK),
                     device->compute_capability == 75 ? 16 * ceil(bytes / 16) : bytes);
}

static struct km_figure dram_bytes(const struct km_readings *readings,
                                   const struct km_device *device, const struct km_work *work)
{
    const double counted = km_read(readings, KM_Q_DRAM);
    if (km_known(counted))
        return km_figure(counted, KM_COUNTED);
    /* A GPU that shares the CPU's memory has no counters there, so L2's stand in. */
    const double system = km_read(readings, KM_Q_SYSTEM);
    if (km_known(system) &&
        (device->integrated || !km_metric_exists(KM_Q_DRAM, device->compute_capability)))
        return km_figure(system, KM_DERIVED);
    /* The default metric set has only the share of the bus that was in use. */
    const double bus_cycles = work->dram_hz * work->seconds;
    return km_figure(
        round(work->busy[KM_BUSY_DRAM] * bus_cycles * profilers_bus_bytes(readings, device)),
        KM_DERIVED);
}

/* ncu's text and CSV give a percentage to two decimals, which say too little of a small one. */
static double share_of_peak(const struct km_readings *readings, int quantity)
{
    const double share = km_either(km_read_form(readings, quantity, KM_FORM_SUM_SHARE),
                                   km_read_form(readings, quantity, KM_FORM_SHARE));
    const bool rounded = fabs(remainder(share * 1e4, 1)) < 1e-6;
    return km_only_if(share >= 0.05 || !rounded, share);
}

/* Bytes per second: from the counter's peak, else from its total and its share of that peak. */
static double peak_of(const struct km_readings *readings, int quantity, double hz)
{
    const double by_share =
        km_read(readings, quantity) / share_of_peak(readings, quantity) / readings->seconds;
    return km_positive(km_either(km_read_form(readings, quantity, KM_FORM_PEAK) * hz, by_share));
}

static void count_cache(const struct km_readings *readings, enum km_level level, double peak,
                        struct km_work *work)
{
    const int path = level == KM_L2 ? KM_Q_L2 : KM_Q_L1;
    const int other = level == KM_L2 ? KM_Q_L2_OTHER : KM_Q_L1_OTHER;
    const struct km_figure returned = km_first_known(
        km_figure(km_read(readings, path), KM_COUNTED),
        km_figure(round(share_of_peak(readings, path) * peak * work->seconds), KM_DERIVED));
    work->bytes[level] = km_first_known(returned, km_figure(km_read(readings, other), KM_COUNTED));
    work->other_bytes[level] = !km_known(returned.value) && km_known(work->bytes[level].value);
}

static void count_bytes(const struct km_readings *readings, const struct km_device *device,
                        struct km_work *work)
{
    double *per_cycle = work->peak_per_cycle.bandwidth;
    work->bytes[KM_DRAM] = dram_bytes(readings, device, work);
    per_cycle[KM_DRAM] = km_read_form(readings, KM_Q_DRAM, KM_FORM_PEAK);

    /* The sectors that L2 serves to the SMs have the same peak as its return path. */
    work->l2_peak = km_either(peak_of(readings, KM_Q_L2, work->l2_hz),
                              peak_of(readings, KM_Q_L2_FOR_SMS, work->l2_hz));
    per_cycle[KM_L2] = work->l2_peak / work->l2_hz;
    count_cache(readings, KM_L2, work->l2_peak, work);

    const double l1_peak = peak_of(readings, KM_Q_L1, work->sm_hz);
    per_cycle[KM_L1] =
        km_either(km_read_form(readings, KM_Q_L1, KM_FORM_PEAK), l1_peak / work->sm_hz);
    count_cache(readings, KM_L1, l1_peak, work);
}

/* FLOPs */

/* Thread instructions of one kind: from its counter, else from the list of opcodes. */
static struct km_figure instructions(const struct km_readings *readings, int quantity)
{
    const double total = km_read(readings, quantity);
    if (!km_known(total))
        return km_figure(km_only_if(km_read(readings, KM_Q_HAS_OPCODES) > 0, 0), KM_DERIVED);
    const bool counted = readings->forms[quantity] & ~(1U << KM_FORM_PLAIN | 1U << KM_FORM_PEAK);
    return km_figure(total, counted ? KM_COUNTED : KM_DERIVED);
}

/* lanes x (add + multiply + 2 x multiply-add), over those of the three that are known. */
static struct km_figure flops_of(const struct km_readings *readings, int add, double lanes)
{
    const struct km_figure single =
        km_plus_known(instructions(readings, add), instructions(readings, add + 1));
    return km_scaled(km_plus_known(single, km_scaled(instructions(readings, add + 2), 2)), lanes);
}

/*
 * Some compilers load constants with HFMA2, so an FP32 kernel shows FP16 multiply-adds, and can
 * show more of them than real FLOPs. They are work if the kernel does any other FP16 arithmetic, or
 * if nothing else explains how many there are. docs/model.md gives the cases.
 */
static struct km_figure without_constants(const struct km_readings *readings, double threads,
                                          struct km_figure fp16, double other_flops)
{
    const double fma = instructions(readings, KM_Q_HFMA).value;
    const double on_tensor_pipe = km_read(readings, KM_Q_HFMA_MMA);
    if (!(fma > 0) || fp16.value > 1.01 * 4 * fma ||
        fma > 1.01 * on_tensor_pipe) /* 1% for rounded rates */
        return fp16;
    /* Real ones would be shared between two pipes. */
    if (km_known(on_tensor_pipe))
        return km_figure(km_only_if(other_flops > 0, 0), KM_DERIVED);
    if (fma <= 2 * other_flops)
        return km_widen(km_figure(0, KM_DERIVED), KM_AT_LEAST);
    return fma <= 4 * threads ? KM_NO_FIGURE : fp16;
}

static struct km_figure fp16_flops(const struct km_readings *readings, double threads,
                                   const struct km_device *device, double other_flops)
{
    struct km_figure fp16 = flops_of(readings, KM_Q_HADD, 2);
    fp16.value -= 2 * fmin(km_or_zero(km_read(readings, KM_Q_HALF_TO_FLOAT)),
                           km_or_zero(instructions(readings, KM_Q_HADD).value));
    const double constants = km_read(readings, KM_Q_HFMA_CONSTANTS);
    const double constant_share = constants / (constants + km_read(readings, KM_Q_HFMA_WORK));
    if (km_known(constant_share)) {
        fp16.value -= round(4 * constant_share * km_or_zero(km_read(readings, KM_Q_HFMA)));
        return fp16;
    }
    const struct km_figure guess = without_constants(readings, threads, fp16, other_flops);
    if (device->hfma_constants)
        return guess;
    /* It depends on the architecture. */
    return !device->limits.warps && guess.value != fp16.value ? KM_NO_FIGURE : fp16;
}

static void count_flops(const struct km_readings *readings, const struct km_launch *launch,
                        const struct km_device *device, struct km_work *work)
{
    const struct km_figure packed = flops_of(readings, KM_Q_FADD2, 2);
    work->flops[KM_FP64] = flops_of(readings, KM_Q_DADD, 1);
    work->flops[KM_FP32] = flops_of(readings, KM_Q_FADD, 1);
    work->flops[KM_FP32].value += km_or_zero(packed.value);
    const bool all_tensor_work = km_count_tensor_work(readings, device, work);
    work->flops[KM_FP16] = fp16_flops(readings, km_launch_threads(launch), device,
                                      km_or_zero(km_add_flops(work).value));
    work->all_flops = km_widen(km_add_flops(work), all_tensor_work ? KM_EXACT : KM_AT_LEAST);

    double *peak = work->peak_per_cycle.flops;
    peak[KM_FP64] = 2 * km_read_form(readings, KM_Q_DFMA, KM_FORM_PEAK);
    peak[KM_FP32] = 2 * km_read_form(readings, KM_Q_FFMA, KM_FORM_PEAK);
    peak[KM_FP16] = 4 * km_read_form(readings, KM_Q_HFMA, KM_FORM_PEAK);
}

struct km_work km_sample_work(const struct km_sample *sample, const struct km_launch *launch,
                              const struct km_device *device)
{
    struct km_readings readings;
    km_read_sample(sample, &readings);
    struct km_work work = km_unknown_work();
    work.seconds = km_positive(readings.seconds);
    work.sm_hz = readings.sm_hz;
    work.dram_hz = km_positive(km_read(&readings, KM_Q_DRAM_CLOCK));
    work.l2_hz = km_positive(km_read(&readings, KM_Q_L2_CLOCK));
    work.achieved_occupancy = km_read(&readings, KM_Q_OCCUPANCY);
    work.active_share = readings.active_share;
    work.instructions = km_read(&readings, KM_Q_INSTRUCTIONS);
    work.shared_wavefronts = km_read(&readings, KM_Q_WAVEFRONTS);
    for (int unit = 0; unit < KM_BUSY_UNITS; unit++)
        work.busy[unit] = km_read(&readings, KM_Q_BUSY + unit);
    count_bytes(&readings, device, &work);
    count_flops(&readings, launch, device, &work);
    return work;
}
