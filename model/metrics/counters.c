/* The formulas that turn a launch's counters into its work. */
#include "model/metrics/counters.h"

#include <limits.h>

#include "model/device.h"
#include "model/metrics/readings.h"
#include "support/text.h"

static double value(const struct km_readings *readings, int quantity)
{
    return readings->value[quantity][KM_FORM_VALUE];
}

static double either(double best, double other)
{
    return isnan(best) ? other : best;
}

static double positive(double number)
{
    return number > 0 && isfinite(number) ? number : NAN;
}

static struct km_figure figure(double number, enum km_origin origin)
{
    return isfinite(number) ? (struct km_figure){number, origin}
                            : (struct km_figure){NAN, KM_UNMEASURED};
}

static double seconds_of(const struct km_readings *readings)
{
    return either(value(readings, KM_Q_NANOSECONDS) / 1e9,
                  positive(value(readings, KM_Q_SM_CYCLES) / value(readings, KM_Q_SM_HZ)));
}

static double sm_cycles(const struct km_readings *readings)
{
    return either(value(readings, KM_Q_SM_HZ) * seconds_of(readings),
                  value(readings, KM_Q_SM_CYCLES));
}

double km_reading_total(const struct km_readings *readings, enum km_quantity quantity)
{
    const double *forms = readings->value[quantity];
    /* Memory counters tick with clocks of their own. */
    const double cycles = quantity >= KM_Q_L1 ? sm_cycles(readings) : NAN;
    const double from_rate =
        either(forms[KM_FORM_PER_SECOND] * seconds_of(readings), forms[KM_FORM_PER_CYCLE] * cycles);
    return either(forms[KM_FORM_SUM], either(round(from_rate), forms[KM_FORM_VALUE]));
}

double km_sample_seconds(const struct km_sample *sample)
{
    struct km_readings readings;
    if (!sample->metric_count)
        return NAN;
    km_read_sample(sample, &readings);
    return seconds_of(&readings);
}

/* The launch and its GPU */

static int whole(double number, int otherwise)
{
    return number >= 0 && number <= INT_MAX ? (int)round(number) : otherwise;
}

static void read_dimensions(const struct km_readings *readings, int quantity, int dimensions[3])
{
    const int size = whole(value(readings, quantity + 3), 0);
    if (value(readings, quantity) > 0) {
        for (int axis = 0; axis < 3; axis++)
            dimensions[axis] = whole(value(readings, quantity + axis), 1);
    } else if (size && size != km_volume(dimensions)) { /* old reports give the grid in threads */
        dimensions[0] = size;
        dimensions[1] = dimensions[2] = 1;
    }
}

/*
 * Reports before 2025 and the details page give the blocks that barriers allow, but not the
 * barriers. An SM has two for each block that it can hold, or one from compute capability 11.0.
 */
static double barriers_by_limit(const struct km_readings *readings, int compute_capability)
{
    const double allowed = value(readings, KM_Q_BARRIER_LIMIT);
    const double blocks = value(readings, KM_Q_BLOCK_LIMIT);
    if (!(allowed >= 1 && allowed < blocks) || compute_capability < 90)
        return NAN;
    return fmin(floor((compute_capability < 110 ? 2 : 1) * blocks / allowed),
                KM_MAX_BLOCK_BARRIERS);
}

void km_sample_describe(const struct km_sample *sample, struct km_launch *launch,
                        struct km_device *gpu)
{
    struct km_readings all;
    const struct km_readings *r = &all;
    km_read_sample(sample, &all);
    read_dimensions(r, KM_Q_GRID, launch->grid);
    read_dimensions(r, KM_Q_BLOCK, launch->block);
    read_dimensions(r, KM_Q_CLUSTER, launch->cluster);
    launch->registers = whole(value(r, KM_Q_REGISTERS), launch->registers);
    launch->static_shared = whole(value(r, KM_Q_STATIC_SHARED), launch->static_shared);
    launch->dynamic_shared = whole(value(r, KM_Q_DYNAMIC_SHARED), launch->dynamic_shared);
    launch->shared_config = whole(value(r, KM_Q_SHARED_CONFIG), launch->shared_config);

    if (r->gpu_name)
        km_text_copy(gpu->name, sizeof gpu->name, r->gpu_name);
    gpu->compute_capability =
        whole(10 * value(r, KM_Q_GPU_MAJOR) + value(r, KM_Q_GPU_MINOR), gpu->compute_capability);
    gpu->sm_count = whole(value(r, KM_Q_GPU_SMS), gpu->sm_count);
    gpu->bus_bits = whole(value(r, KM_Q_GPU_BUS_BITS), gpu->bus_bits);
    gpu->sm_hz = either(value(r, KM_Q_GPU_HZ), gpu->sm_hz);
    gpu->dram_hz = either(value(r, KM_Q_GPU_DRAM_HZ), gpu->dram_hz);
    gpu->l2_bytes = either(value(r, KM_Q_GPU_L2_BYTES), gpu->l2_bytes);
    gpu->memory_bytes = either(value(r, KM_Q_GPU_MEMORY_BYTES), gpu->memory_bytes);
    gpu->integrated |= value(r, KM_Q_GPU_INTEGRATED) > 0;
    launch->barriers =
        whole(either(value(r, KM_Q_BARRIERS), barriers_by_limit(r, gpu->compute_capability)),
              launch->barriers);
}

/* Bytes */

static struct km_figure dram_bytes(const struct km_readings *readings,
                                   const struct km_device *device)
{
    const double counted = either(km_reading_total(readings, KM_Q_DRAM_READ) +
                                      km_reading_total(readings, KM_Q_DRAM_WRITE),
                                  km_reading_total(readings, KM_Q_DRAM));
    if (!isnan(counted))
        return figure(counted, KM_COUNTED);
    /* The default metric set has only the share of the bus that was in use. */
    const double bus_cycles = value(readings, KM_Q_DRAM_HZ) * seconds_of(readings);
    const double share = value(readings, KM_Q_BUSY + KM_BUSY_DRAM);
    return figure(round(share * bus_cycles * positive(km_device_bus_bytes(device))), KM_DERIVED);
}

static void count_bytes(const struct km_readings *readings, const struct km_device *device,
                        struct km_work *work)
{
    static const struct {
        enum km_quantity return_path, other;
    } caches[] = {[KM_L2] = {KM_Q_L2, KM_Q_L2_OTHER}, [KM_L1] = {KM_Q_L1, KM_Q_L1_OTHER}};
    const double hz[] = {[KM_L2] = work->l2_hz, [KM_L1] = work->sm_hz};

    work->bytes[KM_DRAM] = dram_bytes(readings, device);
    work->peak_per_cycle.bandwidth[KM_DRAM] = readings->value[KM_Q_DRAM][KM_FORM_PEAK_PER_CYCLE];
    for (int level = KM_L2; level < KM_LEVELS; level++) {
        const double *forms = readings->value[caches[level].return_path];
        const double bytes = km_reading_total(readings, caches[level].return_path);
        const double other = km_reading_total(readings, caches[level].other);
        work->bytes[level] = figure(either(bytes, other), KM_COUNTED);
        work->other_bytes[level] = isnan(bytes) && !isnan(other);
        work->peak_per_cycle.bandwidth[level] =
            either(forms[KM_FORM_PEAK_PER_CYCLE],
                   positive(bytes / forms[KM_FORM_PERCENT_OF_PEAK] / (hz[level] * work->seconds)));
    }
}

/* FLOPs */

/* Thread instructions of one kind: from its counter, else from the list of opcodes. */
static struct km_figure instructions(const struct km_readings *readings, int quantity)
{
    const double *forms = readings->value[quantity];
    const double total = km_reading_total(readings, (enum km_quantity)quantity);
    if (isnan(total))
        return figure(value(readings, KM_Q_HAS_OPCODES) > 0 ? 0 : NAN, KM_DERIVED);
    const bool counted = !isnan(forms[KM_FORM_SUM]) || !isnan(forms[KM_FORM_PER_CYCLE]) ||
                         !isnan(forms[KM_FORM_PER_SECOND]);
    return figure(total, counted ? KM_COUNTED : KM_DERIVED);
}

/* lanes x (add + multiply + 2 x multiply-add), over those of the three that are known. */
static struct km_figure flops_of(const struct km_readings *readings, int add, double lanes,
                                 bool *incomplete)
{
    struct km_figure sum = figure(NAN, KM_UNMEASURED);
    for (int kind = 0; kind < 3; kind++) {
        const struct km_figure count = instructions(readings, add + kind);
        *incomplete |= isnan(count.value);
        if (isnan(count.value))
            continue;
        sum.value = either(sum.value, 0) + lanes * (kind == 2 ? 2 : 1) * count.value;
        if (sum.origin == KM_UNMEASURED || (count.origin == KM_DERIVED && count.value > 0))
            sum.origin = count.origin;
    }
    return sum;
}

/*
 * Some compilers load constants with HFMA2, so an FP32 kernel shows FP16 multiply-adds, and can
 * show more of them than real FLOPs. They are work if the kernel does any other FP16 arithmetic, or
 * if nothing else explains how many there are. docs/model.md gives the cases.
 */
static struct km_figure without_constants(const struct km_readings *readings, double threads,
                                          const struct km_work *work)
{
    const struct km_figure fp16 = work->flops[KM_FP16];
    const double fma = instructions(readings, KM_Q_HFMA).value;
    const double on_tensor_pipe = km_reading_total(readings, KM_Q_HFMA_MMA);
    if (!(fma > 0) || fp16.value > 1.01 * 4 * fma ||
        fma > 1.01 * on_tensor_pipe) /* 1% for rounded rates */
        return fp16;
    double other_flops = 0;
    for (int precision = 0; precision < KM_PRECISIONS; precision++)
        other_flops += precision == KM_FP16 ? 0 : either(work->flops[precision].value, 0);
    const bool only_tensor_pipe = !isnan(on_tensor_pipe);
    if (other_flops > 0 && (only_tensor_pipe || fma <= 2 * other_flops))
        return figure(0, KM_DERIVED);
    return only_tensor_pipe || fma <= 4 * threads ? figure(NAN, KM_UNMEASURED) : fp16;
}

static void count_flops(const struct km_sample *sample, const struct km_readings *readings,
                        const struct km_launch *launch, const struct km_device *device,
                        struct km_work *work)
{
    bool incomplete = false;
    bool no_packed_fp32 = false;
    work->flops[KM_FP64] = flops_of(readings, KM_Q_DADD, 1, &incomplete);
    work->flops[KM_FP32] = flops_of(readings, KM_Q_FADD, 1, &incomplete);
    work->flops[KM_FP32].value +=
        either(flops_of(readings, KM_Q_FADD2, 2, &no_packed_fp32).value, 0);
    work->flops[KM_FP16] = flops_of(readings, KM_Q_HADD, 2, &incomplete);
    work->flops[KM_FP16].value -= fmin(2 * either(value(readings, KM_Q_HALF_TO_FLOAT), 0),
                                       2 * either(instructions(readings, KM_Q_HADD).value, 0));
    incomplete |= !km_count_tensor_work(sample, readings, device, work);
    const struct km_figure fp16 =
        without_constants(readings, km_volume(launch->grid) * km_volume(launch->block), work);
    if (device->hfma_constants)
        work->flops[KM_FP16] = fp16;
    else if (!device->limits.warps && fp16.value != work->flops[KM_FP16].value)
        work->flops[KM_FP16] = figure(NAN, KM_UNMEASURED); /* it depends on the architecture */
    work->flops_incomplete = incomplete || isnan(work->flops[KM_FP16].value);

    double *peak = work->peak_per_cycle.flops;
    peak[KM_FP64] = 2 * readings->value[KM_Q_DFMA][KM_FORM_PEAK_PER_CYCLE];
    peak[KM_FP32] = 2 * readings->value[KM_Q_FFMA][KM_FORM_PEAK_PER_CYCLE];
    peak[KM_FP16] = 4 * readings->value[KM_Q_HFMA][KM_FORM_PEAK_PER_CYCLE];
}

struct km_work km_unknown_work(void)
{
    struct km_work work = {.seconds = NAN,
                           .flops_incomplete = true,
                           .sm_hz = NAN,
                           .dram_hz = NAN,
                           .l2_hz = NAN,
                           .achieved_occupancy = NAN};
    for (int precision = 0; precision < KM_PRECISIONS; precision++)
        work.flops[precision].value = work.peak_per_cycle.flops[precision] = NAN;
    for (int level = 0; level < KM_LEVELS; level++)
        work.bytes[level].value = work.peak_per_cycle.bandwidth[level] = NAN;
    for (int unit = 0; unit < KM_BUSY_UNITS; unit++)
        work.busy[unit] = NAN;
    return work;
}

struct km_work km_sample_work(const struct km_sample *sample, const struct km_launch *launch,
                              const struct km_device *device)
{
    struct km_readings readings;
    km_read_sample(sample, &readings);
    struct km_work work = km_unknown_work();
    work.seconds = positive(seconds_of(&readings));
    work.sm_hz = positive(
        either(value(&readings, KM_Q_SM_HZ), value(&readings, KM_Q_SM_CYCLES) / work.seconds));
    work.dram_hz = positive(value(&readings, KM_Q_DRAM_HZ));
    work.l2_hz = positive(value(&readings, KM_Q_L2_HZ));
    work.achieved_occupancy = value(&readings, KM_Q_OCCUPANCY);
    for (int unit = 0; unit < KM_BUSY_UNITS; unit++)
        work.busy[unit] = value(&readings, KM_Q_BUSY + unit);
    /* Turing rates L1 alone against half the peak that it uses for memory as a whole. */
    if (work.busy[KM_BUSY_L1] > work.busy[KM_BUSY_MEMORY])
        work.busy[KM_BUSY_L1] = work.busy[KM_BUSY_MEMORY];
    count_bytes(&readings, device, &work);
    count_flops(sample, &readings, launch, device, &work);
    return work;
}
