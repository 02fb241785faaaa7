#include "analysis/rules/figures.h"

#include <string.h>

#include "model/metrics/readings.h"
#include "model/occupancy/advice.h"

static struct km_figure counted(double value)
{
    return km_figure(value < 0 ? NAN : value, KM_COUNTED);
}

static void fill(const struct km_result *kernel, const struct km_roofline *roofline,
                 const struct km_code *code, struct km_own_figure figures[KM_OWN_FIGURES])
{
    const struct km_kernel *facts = kernel->facts;
    const struct km_launch *launch = &facts->launch;
    const struct km_work *work = &roofline->work;
    const struct km_device *gpu = kernel->gpu;
    struct km_readings readings;
    km_read_sample(&facts->typical, &readings);
    const struct km_own_figure all[] = {
        {"seconds", KM_UNIT_SECONDS, counted(work->seconds)},
        {"total_seconds", KM_UNIT_SECONDS, counted(kernel->seconds.total)},
        {"launches", KM_UNIT_COUNT, counted((double)facts->launches)},
        {"flops", KM_UNIT_FLOPS, work->all_flops},
        {"fp64_flops", KM_UNIT_FLOPS, work->flops[KM_FP64]},
        {"fp32_flops", KM_UNIT_FLOPS, work->flops[KM_FP32]},
        {"fp16_flops", KM_UNIT_FLOPS, work->flops[KM_FP16]},
        {"dram_bytes", KM_UNIT_BYTES, work->bytes[KM_DRAM]},
        {"l2_bytes", KM_UNIT_BYTES, work->bytes[KM_L2]},
        {"l1_bytes", KM_UNIT_BYTES, work->bytes[KM_L1]},
        {"host_bytes", KM_UNIT_BYTES, counted(km_read(&readings, KM_Q_HOST_BYTES))},
        {"peer_bytes", KM_UNIT_BYTES, counted(km_read(&readings, KM_Q_PEER_BYTES))},
        {"intensity", KM_UNIT_INTENSITY, roofline->intensity[KM_DRAM]},
        {"fraction_of_roof", KM_UNIT_PERCENT, roofline->fraction_of_roof},
        {"utilisation", KM_UNIT_PERCENT, roofline->utilisation},
        {"dram_roof", KM_UNIT_BANDWIDTH, counted(km_positive(roofline->roofs.bandwidth[KM_DRAM]))},
        {"compute_roof", KM_UNIT_FLOP_RATE,
         counted(km_positive(roofline->roofs.flops[roofline->precision]))},
        {"occupancy", KM_UNIT_PERCENT, kernel->theoretical},
        {"achieved_occupancy", KM_UNIT_PERCENT, counted(work->achieved_occupancy)},
        {"blocks_per_sm", KM_UNIT_COUNT,
         km_widen(counted(km_only_if(kernel->has_occupancy, kernel->occupancy.blocks_per_sm)),
                  kernel->theoretical.side)},
        {"waves", KM_UNIT_NUMBER, counted(km_waves_of(kernel, gpu).waves)},
        {"blocks", KM_UNIT_COUNT, counted(km_volume(launch->grid))},
        {"threads", KM_UNIT_COUNT,
         counted(km_only_if(!facts->block_assumed, km_volume(launch->block)))},
        {"registers", KM_UNIT_COUNT,
         km_widen(counted(km_only_if(!facts->registers_assumed, launch->registers)),
                  code->provisional ? KM_AT_LEAST : KM_EXACT)},
        {"shared_bytes", KM_UNIT_CAPACITY,
         km_widen(counted(km_launch_shared(launch)),
                  facts->dynamic_assumed || code->provisional ? KM_AT_LEAST : KM_EXACT)},
        {"spill_bytes", KM_UNIT_CAPACITY, counted(code->spill_bytes)},
        {"stack_bytes", KM_UNIT_CAPACITY, counted(code->stack_bytes)},
        {"sm_count", KM_UNIT_COUNT, counted(km_positive(gpu->sm_count))},
        {"sm_hz", KM_UNIT_HERTZ, counted(work->sm_hz)},
        {"l2_capacity", KM_UNIT_BYTES, counted(km_positive(gpu->l2_bytes))},
        {"compute_capability", KM_UNIT_NUMBER,
         counted(km_positive(gpu->compute_capability / 10.0))},
        {"integrated", KM_UNIT_COUNT, counted(gpu->integrated)},
    };
    _Static_assert(sizeof all == KM_OWN_FIGURES * sizeof *all, "their number");
    memcpy(figures, all, sizeof all);
}

void km_own_figures(const struct km_result *kernel, struct km_own_figure figures[KM_OWN_FIGURES])
{
    static const struct km_device no_gpu;
    static const struct km_kernel no_facts;
    static const struct km_result nothing = {.facts = &no_facts, .gpu = &no_gpu};
    const struct km_roofline not_run = {.work = km_unknown_work(),
                                        .intensity = {{NAN}},
                                        .fraction_of_roof = {NAN},
                                        .utilisation = {NAN}};
    kernel = kernel ? kernel : &nothing;
    fill(kernel, kernel->roofline ? kernel->roofline : &not_run,
         kernel->facts->code ? kernel->facts->code : &km_unknown_code, figures);
}
