#include "analysis/predict/kernel.h"

#include <limits.h>
#include <string.h>

#include "devices/match.h"
#include "devices/names.h"
#include "model/device.h"
#include "model/operators/work.h"
#include "model/prediction/library.h"
#include "model/prediction/product.h"
#include "model/unknown.h"
#include "support/memory.h"

/* Blackwell: no pair of measurements has tested the model from here on. */
enum { FIRST_UNTESTED_CAPABILITY = 100 };

/* A thread that moves fewer bytes than this has little to read twice. */
enum { STREAMED_BYTES = 64 };

bool km_target_changes_launch(const struct km_target *target)
{
    return target->block[0] || target->registers || target->has_shared ||
           target->has_dynamic_shared;
}

static double nominal_bandwidth(const struct km_device *device)
{
    return km_nominal_roofs(device).bandwidth[KM_DRAM];
}

/* Of the products that share a name, the usual one has the shortest id. */
static void adopt_namesake(struct km_device *gpu)
{
    struct km_device product;
    struct km_device best = {0};
    for (size_t at = 0; *gpu->name && km_builtin_next(gpu->name, &at, &product);)
        if (km_device_answers_to(&product, gpu->name) && !km_device_contradiction(gpu, &product) &&
            (!*best.id || strlen(product.id) < strlen(best.id)))
            best = product;
    km_device_adopt(gpu, &best);
}

const char *km_products_like(const struct km_device *gpu, struct km_arena *arena)
{
    struct km_device product;
    const char *ids = NULL;
    for (size_t at = 0; gpu->sm_count && km_builtin_next("", &at, &product);)
        if (product.compute_capability == gpu->compute_capability &&
            product.sm_count == gpu->sm_count &&
            fabs(product.memory_bytes / gpu->memory_bytes - 1) < 0.15 &&
            !km_device_contradiction(gpu, &product))
            ids = km_arena_format(arena, "%s%s%s", ids ? ids : "", ids ? ", " : "", product.id);
    return ids;
}

struct km_device km_device_for_prediction(const struct km_device *gpu)
{
    struct km_device device = *gpu;
    const bool older = !(gpu->pace.dram_share > 0);
    if (older || !gpu->sm_count || !(gpu->sm_hz > 0) || !km_known(nominal_bandwidth(gpu)))
        adopt_namesake(&device);
    if (older)
        km_device_take_architecture(&device);
    return device;
}

static void share_out(const double busy[KM_BUSY_UNITS], double share[KM_GPU_PARTS])
{
    static const int parts[][2] = {{KM_BUSY_FP64, KM_PART_FP64},
                                   {KM_BUSY_FMA, KM_PART_FP32},
                                   {KM_BUSY_TENSOR, KM_PART_TENSOR},
                                   {KM_BUSY_TENSOR_FEED, KM_PART_TENSOR},
                                   {KM_BUSY_ISSUE, KM_PART_ISSUE},
                                   {KM_BUSY_FP16, KM_PART_OTHER_PIPES},
                                   {KM_BUSY_ALU, KM_PART_OTHER_PIPES},
                                   {KM_BUSY_SPECIAL, KM_PART_OTHER_PIPES},
                                   {KM_BUSY_LOAD_STORE, KM_PART_OTHER_PIPES},
                                   {KM_BUSY_L1, KM_PART_L1},
                                   {KM_BUSY_L2, KM_PART_L2}};
    for (size_t i = 0; i < KM_COUNT(parts); i++)
        share[parts[i][1]] = fmax(share[parts[i][1]], busy[parts[i][0]]);
    /* The memory figure is the highest of the three levels'. */
    if (busy[KM_BUSY_MEMORY] > fmax(busy[KM_BUSY_DRAM], busy[KM_BUSY_L2]) + 0.02)
        share[KM_PART_L1] = km_either(share[KM_PART_L1], busy[KM_BUSY_MEMORY]);
}

bool km_has_usable_work(const struct km_operator_work *work)
{
    const bool is_local = work->kind != KM_OP_TRANSFER && work->kind != KM_OP_COMMUNICATION;
    return is_local && km_known(work->bytes.value) &&
           (km_known(work->flops.value) || !km_operator_kind_multiplies(work->kind));
}

struct km_demand km_demand_of(const struct km_result *kernel)
{
    if (!kernel->roofline)
        return km_timed_demand(NAN);
    const struct km_work *work = &kernel->roofline->work;
    struct km_demand demand = km_timed_demand(km_either(work->seconds, kernel->seconds.mean));
    double tensor_flops = 0;
    for (int p = 0; p < KM_PRECISIONS; p++) {
        demand.flops[p] = work->flops[p].value;
        tensor_flops += p >= KM_TENSOR_FP64 ? km_or_zero(demand.flops[p]) : 0;
    }
    demand.dram_bytes = work->bytes[KM_DRAM].value;
    demand.l2_bytes = work->bytes[KM_L2].value;
    demand.least_bytes =
        !kernel->roofline->counted_launches || work->bytes[KM_DRAM].origin >= KM_FROM_SHAPES;
    demand.instructions = work->instructions;
    demand.wavefronts = work->shared_wavefronts;
    demand.sm_share = work->busy[KM_BUSY_SM];
    share_out(work->busy, demand.share);
    demand.streams = km_is_library_stream(kernel->facts->name);
    demand.product = km_is_library_product(kernel->facts->name, &demand.precision) ||
                     (demand.least_bytes && tensor_flops > 0) ||
                     (kernel->op && km_operator_kind_multiplies(kernel->op->kind));
    return demand;
}

/* The launch */

/* The block, with no registers or shared memory where they are unknown. */
static bool block_of(struct km_launch launch, const struct km_device *device,
                     struct km_block *block)
{
    launch.registers = (int)fmax(launch.registers, 1);
    launch.static_shared = (int)fmax(launch.static_shared, 0);
    launch.dynamic_shared = (int)fmax(launch.dynamic_shared, 0);
    return km_device_has_limits(device) && km_launch_block(&launch, &device->limits, block);
}

/* Returns the limiters of its occupancy. */
static unsigned place_launch(const struct km_launch *launch, struct km_site *site)
{
    struct km_block block;
    site->blocks = km_volume(launch->grid);
    site->warps_per_block = ceil(km_volume(launch->block) / KM_WARP_THREADS);
    site->blocks_per_sm = NAN;
    if (!block_of(*launch, site->device, &block))
        return 0;
    const struct km_occupancy occupancy = km_occupancy_of(&site->device->limits, &block);
    site->blocks_per_sm = occupancy.blocks_per_sm;
    return occupancy.limiters;
}

static bool changes_block(const struct km_launch *launch, const struct km_target *target)
{
    return target->block[0] && memcmp(launch->block, target->block, sizeof launch->block) != 0;
}

static struct km_launch changed_launch(struct km_launch launch, const struct km_target *target)
{
    if (changes_block(&launch, target)) {
        const double blocks =
            km_or_zero(ceil(km_launch_threads(&launch) / km_volume(target->block)));
        memcpy(launch.grid, (int[]){(int)fmin(blocks, INT_MAX), 1, 1}, sizeof launch.grid);
        memcpy(launch.block, target->block, sizeof launch.block);
    }
    launch.registers = target->registers ? target->registers : launch.registers;
    if (target->has_shared)
        launch.static_shared = 0;
    if (target->has_shared || target->has_dynamic_shared)
        launch.dynamic_shared = target->shared_bytes;
    return launch;
}

static bool is_flat(const int block[3])
{
    return block[1] <= 1 && block[2] <= 1;
}

/* Fills in the launch on both sides, and returns the doubts that it raises. */
static unsigned place(const struct km_demand *demand, const struct km_target *target,
                      struct km_prediction *prediction)
{
    const struct km_launch *was = &prediction->kernel->facts->launch;
    struct km_launch *launch = &prediction->launch;
    *launch = changed_launch(*was, target);
    const bool changed = memcmp(launch, was, sizeof *was) != 0;
    const bool moved = prediction->to.device != prediction->from.device;
    if (changed || moved)
        launch->shared_config = KM_UNKNOWN; /* the driver would choose again */
    place_launch(was, &prediction->from);
    prediction->limiters = place_launch(launch, &prediction->to);
    if (prediction->from.blocks_per_sm == 0) /* it did run */
        prediction->from.blocks_per_sm = 1;
    if (!changed && (!moved || demand->product)) { /* a library would pick a kernel that fits */
        prediction->to.blocks_per_sm = moved ? NAN : prediction->from.blocks_per_sm;
        return 0;
    }

    const bool reblocked = changes_block(was, target);
    const int bound = km_kernel_bound(prediction->kernel->facts);
    if (changed && !km_known(prediction->from.blocks + prediction->from.blocks_per_sm))
        return 1U << KM_DOUBT_UNKNOWN_LAUNCH;
    if (reblocked && !(is_flat(was->block) && is_flat(launch->block)))
        return 1U << KM_DOUBT_BLOCK_SHAPE;
    if (prediction->to.blocks_per_sm == 0 || (bound && km_volume(launch->block) > bound))
        return 1U << KM_DOUBT_CANNOT_LAUNCH;
    if (km_volume(launch->cluster) > fmax(1, prediction->to.device->limits.cluster_blocks))
        return 1U << KM_DOUBT_NO_CLUSTERS;
    const bool assumed = was->block[0] && (was->registers < 0 || !km_known(km_launch_shared(was)));
    const bool kept = reblocked && km_launch_shared(was) > 0 && !target->has_shared &&
                      !target->has_dynamic_shared;
    const bool leaner = launch->registers < was->registers;
    return (unsigned)assumed << KM_DOUBT_ASSUMED_RESOURCES |
           (unsigned)kept << KM_DOUBT_SHARED_KEPT | (unsigned)leaner << KM_DOUBT_SPILLS;
}

/* The clocks */

static struct km_site measured_site(const struct km_result *kernel, const struct km_device *gpu)
{
    const struct km_work *work = &kernel->roofline->work;
    struct km_site site = {gpu, km_either(work->sm_hz, km_positive(gpu->sm_hz))};
    site.l2_hz = km_either(work->l2_hz, site.sm_hz);
    site.dram_hz = km_either(work->dram_hz, km_positive(gpu->dram_hz));
    site.dram_bandwidth =
        km_either(kernel->roofline->roofs.bandwidth[KM_DRAM],
                  nominal_bandwidth(gpu) * km_either(site.dram_hz / km_positive(gpu->dram_hz), 1));
    return site;
}

static bool is_own_gpu(const struct km_device *device, const struct km_device *gpu)
{
    return !device ||
           (*gpu->id && strcmp(device->id, gpu->id) == 0 && device->sm_count == gpu->sm_count);
}

static struct km_site target_site(const struct km_site *from, const struct km_target *target)
{
    const bool own = is_own_gpu(target->device, from->device);
    const struct km_device *device = own ? from->device : target->device;
    struct km_site site = *from;
    if (!own || target->nominal_clocks)
        site = (struct km_site){device, km_positive(device->sm_hz),
                                .dram_hz = km_positive(device->dram_hz),
                                .dram_bandwidth = nominal_bandwidth(device)};
    site.sm_hz = km_either(km_positive(target->sm_hz), site.sm_hz);
    if (target->dram_hz > 0) {
        site.dram_bandwidth *= target->dram_hz / site.dram_hz;
        site.dram_hz = target->dram_hz;
    }
    /* L2's clock follows the SMs', but where it was the higher one it does not rise past theirs. */
    site.l2_hz = own ? fmin(from->l2_hz * site.sm_hz / from->sm_hz, fmax(from->l2_hz, site.sm_hz))
                     : site.sm_hz;
    return site;
}

/* The prediction */

static bool is_far(double a, double b)
{
    return a > 0 && b > 0 && fmax(a, b) >= 4 * fmin(a, b);
}

static unsigned doubts_of(const struct km_demand *demand, const struct km_prediction *prediction)
{
    const struct km_forecast *forecast = &prediction->forecast;
    const struct km_device *from = prediction->from.device;
    const struct km_device *to = prediction->to.device;
    const double *before = forecast->from.busy;
    const double *after = forecast->to.busy;
    const bool product = forecast->basis == KM_BY_PRODUCT;
    const bool ported = from->compute_capability != to->compute_capability;

    const double fp64_share =
        fmax(before[KM_PART_FP64] / demand->seconds, after[KM_PART_FP64] / forecast->seconds);
    const double warps = prediction->from.blocks * prediction->from.warps_per_block;
    const bool doubts[KM_DOUBTS] = {
        [KM_DOUBT_TIME_ONLY] = forecast->basis == KM_BY_TIME ||
                               (product && !(before[KM_PART_FP32] + before[KM_PART_TENSOR] > 0)),
        [KM_DOUBT_WHOLE_GPU] = prediction->kernel->facts->launch.sm_count > 0 && from != to,
        [KM_DOUBT_MIXED] = prediction->kernel->roofline->mixed,
        [KM_DOUBT_PRODUCT] = product && from != to,
        [KM_DOUBT_PRODUCT_SHARE] =
            product && from != to && !km_known(km_product_share(to, km_product_precision(demand))),
        [KM_DOUBT_FP64] = fp64_share > 0.1 &&
                          is_far(from->flops_per_cycle[KM_FP64], to->flops_per_cycle[KM_FP64]),
        [KM_DOUBT_L2_SIZE] = !product && !demand->least_bytes &&
                             before[KM_PART_DRAM] > 0.3 * demand->seconds &&
                             is_far(from->l2_bytes, to->l2_bytes) &&
                             !(demand->dram_bytes < STREAMED_BYTES * warps * KM_WARP_THREADS),
        [KM_DOUBT_TENSOR_CODE] =
            !product && ported && before[KM_PART_TENSOR] > 0.1 * demand->seconds,
        [KM_DOUBT_UNTESTED] = ported && fmax(from->compute_capability, to->compute_capability) >=
                                            FIRST_UNTESTED_CAPABILITY,
    };
    unsigned bits = 0;
    for (int doubt = 0; doubt < KM_DOUBTS; doubt++)
        bits |= (unsigned)doubts[doubt] << doubt;
    return bits;
}

struct km_prediction km_predict_kernel(const struct km_result *kernel,
                                       const struct km_demand *demand, const struct km_device *gpu,
                                       const struct km_target *target)
{
    struct km_prediction prediction = {kernel, .forecast = {NAN, NAN, NAN}};
    prediction.doubts = 1U << KM_DOUBT_UNTIMED;
    if (!(demand->seconds > 0))
        return prediction;
    prediction.from = measured_site(kernel, gpu);
    prediction.to = target_site(&prediction.from, target);
    prediction.doubts = 1U << KM_DOUBT_UNKNOWN_GPU;
    if (!gpu->sm_count || !km_known(prediction.from.sm_hz + prediction.to.sm_hz) ||
        (target->dram_hz > 0 && !km_known(prediction.to.dram_bandwidth)))
        return prediction;

    struct km_demand work = *demand;
    work.product &= !km_target_changes_launch(target);
    prediction.doubts = place(&work, target, &prediction);
    if (prediction.doubts & ((1U << KM_DOUBT_TIME_ONLY) - 1))
        return prediction;
    struct km_forecast *forecast = &prediction.forecast;
    *forecast = km_predict(&work, &prediction.from, &prediction.to);
    if (forecast->lacking != KM_UNKNOWN) {
        prediction.doubts = 1U << KM_DOUBT_NO_UNIT;
        return prediction;
    }
    prediction.doubts |= doubts_of(&work, &prediction);
    /* The counted launches stand for all that were timed. */
    const double scale = km_either(kernel->seconds.mean / demand->seconds, 1);
    forecast->seconds *= scale;
    forecast->low *= scale;
    forecast->high *= scale;
    return prediction;
}

struct km_gain km_launch_gain(const struct km_result *kernel, const struct km_block *block)
{
    const struct km_launch *launch = &kernel->facts->launch;
    const struct km_device gpu = km_device_for_prediction(kernel->gpu);
    const struct km_demand demand = km_demand_of(kernel);
    struct km_target target = {
        .registers = block->registers, .has_shared = true, .shared_bytes = block->shared_bytes};
    if (block->threads != km_volume(launch->block))
        memcpy(target.block, (int[]){block->threads, 1, 1}, sizeof target.block);
    const struct km_forecast forecast = km_predict_kernel(kernel, &demand, &gpu, &target).forecast;
    const double mean = kernel->seconds.mean;
    return (struct km_gain){1 - forecast.seconds / mean, 1 - forecast.high / mean,
                            1 - forecast.low / mean};
}
