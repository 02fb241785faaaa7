#include "model/prediction/parts.h"

#include "model/device.h"
#include "model/unknown.h"
#include "support/memory.h"

/* In-band ECC adds a byte to every eight. */
#define ECC_TRAFFIC 1.125

/* DRAM's bytes pass into L2 and out again, so at a low clock this share of L2's peak holds them
 * back. */
#define L2_FILL_SHARE 0.43

/* A pipe whose FLOPs explain this much of the SM's share is taken to be the busiest. */
#define LEADING_PIPE 0.7

struct km_pace km_pace_of(const struct km_device *device)
{
    struct km_pace pace = device->pace;
    pace.launch_cycles = km_either(km_positive(pace.launch_cycles), 3050);
    pace.block_cycles = km_either(km_positive(pace.block_cycles), 870);
    pace.dram_share = km_either(km_positive(pace.dram_share), 0.9);
    return pace;
}

static double busiest_blocks(const struct km_site *site)
{
    return ceil(site->blocks / site->device->sm_count);
}

double km_busiest_share(const struct km_site *site)
{
    return km_either(busiest_blocks(site) / site->blocks, 1.0 / site->device->sm_count);
}

static double ecc_traffic(const struct km_device *device)
{
    return device->inband_ecc ? ECC_TRAFFIC : 1;
}

static double l2_bandwidth(const struct km_site *site)
{
    return km_positive(km_device_l2_bytes(site->device)) * site->l2_hz;
}

double km_dram_byte_seconds(const struct km_site *site)
{
    const double pins = km_pace_of(site->device).dram_share * site->dram_bandwidth;
    return km_only_if(km_known(pins),
                      ecc_traffic(site->device) / fmin(pins, L2_FILL_SHARE * l2_bandwidth(site)));
}

double km_program_bytes(const struct km_demand *demand, const struct km_site *from)
{
    return demand->dram_bytes / (demand->least_bytes ? 1 : ecc_traffic(from->device));
}

double km_flops_per_cycle(const struct km_device *device, enum km_precision precision)
{
    static const enum km_precision stand_ins[][2] = {{KM_TENSOR_FP64, KM_FP64},
                                                     {KM_TENSOR_TF32, KM_FP32},
                                                     {KM_TENSOR_FP8_SCALED, KM_TENSOR_FP8},
                                                     {KM_TENSOR_FP8_ACC16, KM_TENSOR_FP8},
                                                     {KM_TENSOR_FP16_ACC16, KM_TENSOR_FP16},
                                                     {KM_TENSOR_FP16, KM_FP16},
                                                     {KM_FP16, KM_FP32}};
    for (size_t i = 0; i < KM_COUNT(stand_ins); i++)
        if (precision == stand_ins[i][0] && device->flops_per_cycle[precision] == 0)
            precision = stand_ins[i][1];
    return device->flops_per_cycle[precision];
}

/* The cycles of one SM that the launch's FLOPs and instructions take. */
static void count_cycles(const struct km_demand *demand, const struct km_device *device,
                         double cycles[KM_PART_DRAM])
{
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++) {
        const enum km_gpu_part pipe = p == KM_FP64   ? KM_PART_FP64
                                      : p <= KM_FP16 ? KM_PART_FP32
                                                     : KM_PART_TENSOR;
        /* FP64 comparisons and conversions take the pipe too, so each FLOP gets an instruction. */
        const double weight = p == KM_FP64 && !demand->least_bytes ? 2 : 1;
        cycles[pipe] +=
            km_or_zero(weight * demand->flops[p] / km_positive(km_flops_per_cycle(device, p)));
    }
    cycles[KM_PART_ISSUE] =
        km_or_zero(demand->instructions / km_positive(device->limits.sub_partitions));
    cycles[KM_PART_L1] = km_or_zero(demand->wavefronts);
}

/* How many times as many cycles a pipe needs on `on` as on `from`, for work of an unknown kind. */
static double narrowing(enum km_gpu_part part, const struct km_device *from,
                        const struct km_device *on)
{
    static const enum km_precision rates[] = {KM_FP64, KM_FP32, KM_TENSOR_FP16};
    if (part > KM_PART_TENSOR)
        return 1;
    return km_either(
        km_positive(km_flops_per_cycle(from, rates[part]) / km_flops_per_cycle(on, rates[part])),
        1);
}

/*
 * A profiler's share of a pipe is better than a count of FLOPs, which are only part of its work.
 * The SM's share is that of a pipe whose FLOPs come near it, or else of one that is not named.
 */
static void share_pipes(const struct km_demand *demand, const double counted[KM_PART_DRAM],
                        double all_cycles, double share[KM_PART_DRAM])
{
    double busiest = 0;
    for (int part = 0; part < KM_PART_DRAM; part++) {
        const double by_count = counted[part] / all_cycles;
        const bool leads = part <= KM_PART_TENSOR && by_count > LEADING_PIPE * demand->sm_share;
        share[part] = km_either(demand->share[part], leads ? demand->sm_share : by_count);
        busiest = fmax(busiest, part == KM_PART_L1 ? 0 : share[part]);
    }
    if (demand->sm_share > busiest + 0.02)
        share[KM_PART_OTHER_PIPES] = demand->sm_share;
}

static void find_sm_times(const struct km_demand *demand, const struct km_site *from,
                          const struct km_site *on, double busy[KM_GPU_PARTS])
{
    double there[KM_PART_DRAM] = {0};
    double here[KM_PART_DRAM] = {0};
    double share[KM_PART_DRAM];
    const double all_cycles = demand->seconds * from->sm_hz * from->device->sm_count;
    count_cycles(demand, from->device, there);
    count_cycles(demand, on->device, here);
    share_pipes(demand, there, all_cycles, share);
    for (enum km_gpu_part part = 0; part < KM_PART_DRAM; part++) {
        const double factor =
            there[part] > 0 ? here[part] / there[part] : narrowing(part, from->device, on->device);
        busy[part] = share[part] * all_cycles * factor * km_busiest_share(on) / on->sm_hz;
    }
}

void km_find_busy_times(const struct km_demand *demand, const struct km_site *from,
                        const struct km_site *on, bool cached, struct km_breakdown *breakdown)
{
    double *busy = breakdown->busy;
    find_sm_times(demand, from, on, busy);

    const double bytes = km_program_bytes(demand, from);
    busy[KM_PART_DRAM] = cached ? 0 : km_or_zero(bytes * km_dram_byte_seconds(on));
    /* Where either L2's width is unknown, it is taken to grow with the SMs. */
    const double l2_ratio =
        km_either(l2_bandwidth(from) / l2_bandwidth(on),
                  from->device->sm_count * from->l2_hz / (on->device->sm_count * on->l2_hz));
    const double l2_seconds = km_either(demand->share[KM_PART_L2] * demand->seconds,
                                        (cached ? bytes : demand->l2_bytes) / l2_bandwidth(from));
    busy[KM_PART_L2] = km_or_zero(l2_seconds * l2_ratio);

    const double blocks = busiest_blocks(on);
    const double resident = fmin(blocks, on->blocks_per_sm);
    breakdown->rounds = blocks / resident;
    breakdown->occupancy = resident * on->warps_per_block / km_positive(on->device->limits.warps);
    busy[KM_PART_DISPATCH] = km_or_zero(on->blocks / on->sm_hz);
    busy[KM_PART_ROUNDS] =
        km_or_zero((breakdown->rounds - 1) * km_pace_of(on->device).block_cycles / on->sm_hz);
}
