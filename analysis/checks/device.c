#include "analysis/checks/device.h"

#include "model/device.h"

static bool close_to(double a, double b, double tolerance)
{
    return fabs(a - b) <= tolerance * fmax(a, b);
}

static void check_rate(struct km_checks *checks, struct km_check check, enum km_precision precision)
{
    /* Counters know the chip. They do not know what a product's maker switched off. */
    const bool can_be_cut = precision != KM_FP32 && precision != KM_FP16;
    if (close_to(check.predicted, check.measured, 0.01))
        km_checks_add(checks, check, KM_AGREES, "FLOPs per cycle of an SM");
    else if (can_be_cut && check.predicted < check.measured)
        km_checks_add(checks, check, KM_EXPLAINED,
                      "the counter's peak is the chip's, or a sparse one; the file says that this "
                      "product has less");
    else if (precision > KM_TENSOR_FP64 && check.predicted <= 2 * check.measured)
        km_checks_add(checks, check, KM_EXPLAINED,
                      "the counter's peak is that of mma.sync, which is slower than this GPU's own "
                      "instructions");
    else
        km_checks_add(checks, check, KM_CONTRADICTS,
                      "the device file's FLOPs per cycle differ from this GPU's");
}

static void check_bandwidth(struct km_checks *checks, struct km_check check,
                            const struct km_device *gpu, bool named, const struct km_work *work)
{
    const double by_bus = km_device_bus_bandwidth(gpu);
    const double by_counter = work->peak_per_cycle.bandwidth[KM_DRAM] * gpu->dram_hz;
    if (!(by_bus > 0) || !km_known(check.predicted))
        return;
    check.measured = by_counter > 0 ? by_counter : by_bus;
    if (!close_to(check.predicted, by_bus, 0.05))
        km_checks_add(checks, check, named ? KM_CONTRADICTS : KM_EXPLAINED,
                      "this GPU's memory clock and bus give %s",
                      km_show(by_bus, KM_UNIT_BANDWIDTH).text);
    else if (by_counter > 0 && close_to(check.predicted, by_counter, 0.05))
        km_checks_add(checks, check, KM_AGREES, "at the nominal memory clock");
    else if (by_counter > 0)
        km_checks_add(checks, check, KM_EXPLAINED,
                      "the profiler's peak is not that of the %d-bit bus that the driver reports; "
                      "the bus decides",
                      gpu->bus_bits);
}

static void note_clock(struct km_checks *checks, struct km_check check)
{
    if (check.predicted > 0 && check.measured > 0)
        km_checks_add(checks, check, KM_NOTED,
                      "it ran at %s of the nominal clock, and its roofs follow that",
                      KM_PERCENT(check.measured / check.predicted));
}

void km_check_device(struct km_checks *checks, int index, const struct km_device *gpu,
                     const struct km_device *spec, bool named, const struct km_work *work)
{
    const size_t before = checks->count;
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++) {
        const double counted = work->peak_per_cycle.flops[p] / gpu->sm_count;
        if (spec->flops_per_cycle[p] > 0 && counted > 0 && isfinite(counted))
            check_rate(
                checks,
                (struct km_check){NULL, index,
                                  km_arena_format(&checks->arena, "%s peak", km_precision_title(p)),
                                  KM_UNIT_COUNT, spec->flops_per_cycle[p], counted},
                p);
    }
    check_bandwidth(checks,
                    (struct km_check){NULL, index, "DRAM peak", KM_UNIT_BANDWIDTH,
                                      km_nominal_roofs(spec).bandwidth[KM_DRAM]},
                    gpu, named, work);
    if (checks->count == before)
        km_checks_add(checks, (struct km_check){NULL, index, "peaks", KM_UNIT_COUNT, NAN, NAN},
                      KM_NOT_CHECKED, "the input has none of the counters' own peaks");
    note_clock(checks,
               (struct km_check){NULL, index, "SM clock", KM_UNIT_HERTZ, gpu->sm_hz, work->sm_hz});
    note_clock(checks, (struct km_check){NULL, index, "memory clock", KM_UNIT_HERTZ, gpu->dram_hz,
                                         work->dram_hz});
}
