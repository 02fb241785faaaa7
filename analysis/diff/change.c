#include "analysis/diff/change.h"

#include <string.h>

#include "analysis/launches/traits.h"
#include "model/metrics/readings.h"
#include "model/stats/noise.h"
#include "model/unknown.h"

#define CLOCK_TOLERANCE 0.03

/* New over base, of the clock that paces the kernel. */
static double clock_ratio(const struct km_roofline *base, const struct km_roofline *new)
{
    if (base->bound == KM_BOUND_DRAM && new->bound == KM_BOUND_DRAM)
        return new->work.dram_hz / base->work.dram_hz;
    return new->work.sm_hz / base->work.sm_hz;
}

static bool known_and_different(double a, double b)
{
    return a > 0 && b > 0 && a != b;
}

static bool is_another_gpu(const struct km_device *a, const struct km_device *b)
{
    return known_and_different(a->compute_capability, b->compute_capability) ||
           known_and_different(a->sm_count, b->sm_count) ||
           (*a->name && *b->name && *a->id && *b->id && strcmp(a->id, b->id) != 0 &&
            strcmp(a->name, b->name) != 0);
}

static const char *incomparable(const struct km_source *a, const struct km_source *b,
                                bool other_gpu)
{
    if (other_gpu)
        return "the GPUs differ";
    if (known_and_different(a->timing, b->timing))
        return "one was timed by a trace and the other by counters";
    return known_and_different(a->cache, b->cache) ? "one had warm caches and the other cold"
                                                   : NULL;
}

static int warps_at(const struct km_result *kernel, struct km_block block, int threads)
{
    block.threads = threads;
    return km_occupancy_of(&kernel->gpu->limits, &block).warps_per_sm;
}

/* The sizes that people choose most often count most. */
static int usualness(int threads)
{
    static const int usual[] = {64, 1024, 512, 128, 256};
    int rank = 0;
    for (int i = 0; i < (int)KM_COUNT(usual); i++)
        rank = threads == usual[i] ? i + 1 : rank;
    return rank;
}

static bool may_have(const struct km_kernel *facts, int threads)
{
    if (!facts->block_assumed)
        return threads == km_volume(facts->launch.block);
    return !km_kernel_bound(facts) || threads <= km_kernel_bound(facts);
}

static struct km_block_scan scan_blocks(const struct km_result *base, const struct km_result *new)
{
    struct km_block_scan scan = {0};
    struct km_block blocks[2];
    if (!km_launch_block(&base->facts->launch, &base->gpu->limits, &blocks[0]) ||
        !km_launch_block(&new->facts->launch, &new->gpu->limits, &blocks[1]))
        return scan;
    int best = -1;
    for (int threads = KM_WARP_THREADS; threads <= KM_MAX_BLOCK_THREADS;
         threads += KM_WARP_THREADS) {
        const int before = warps_at(base, blocks[0], threads);
        if (!before || !may_have(base->facts, threads) || !may_have(new->facts, threads))
            continue;
        const int after = warps_at(new, blocks[1], threads);
        const int rank = 10 * (after < before) + usualness(threads);
        scan.sizes++;
        scan.least_losing = after < before && !scan.losing++ ? threads : scan.least_losing;
        scan.most_losing = after < before ? threads : scan.most_losing;
        if (rank <= best)
            continue;
        best = rank;
        scan.threads = threads;
        scan.base = km_figure((double)before / base->gpu->limits.warps, KM_COUNTED);
        scan.new = km_figure((double)after / new->gpu->limits.warps, KM_COUNTED);
    }
    return scan;
}

static bool is_unlinked(const struct km_result *kernel)
{
    return km_has_trait(kernel, KM_TRAIT_UNLINKED);
}

/* Blocks of another size are another launch, unless kmodel itself chose the size. */
static unsigned compare_launches(const struct km_result *base, const struct km_result *new,
                                 struct km_block_scan *scan)
{
    if (km_cannot_launch(new))
        return (unsigned)!km_cannot_launch(base) << KM_NO_LONGER_LAUNCHES;
    if (!new->has_occupancy)
        return (unsigned)(base->occupancy.blocks_per_sm && base->facts->code && !new->roofline)
               << KM_LOST_CUBIN;
    if (!base->occupancy.blocks_per_sm)
        return 0;
    const bool asked =
        km_has_trait(base, KM_TRAIT_AT_BOUND) && km_has_trait(new, KM_TRAIT_AT_BOUND);
    const bool assumed = base->facts->block_assumed || new->facts->block_assumed;
    if (assumed && !asked)
        *scan = scan_blocks(base, new);
    const bool comparable =
        assumed || km_volume(base->facts->launch.block) == km_volume(new->facts->launch.block);
    const bool lost =
        scan->sizes ? scan->losing > 0
                    : comparable && new->occupancy.warps_per_sm < base->occupancy.warps_per_sm;
    return (unsigned)lost << KM_LOST_BLOCK | (unsigned)(is_unlinked(base) || is_unlinked(new))
                                                 << KM_NOT_LINKED;
}

/* By the best evidence that both have: a compiler's log, a binary's stack, or the counters. */
static bool new_spill(const struct km_result *base, const struct km_result *new)
{
    if (!base->facts->code || !new->facts->code)
        return km_sample_read(&base->facts->typical, KM_Q_LOCAL_BYTES) == 0 &&
               km_sample_read(&new->facts->typical, KM_Q_LOCAL_BYTES) > 0;
    if (base->facts->code->spill_bytes != KM_UNKNOWN && new->facts->code->spill_bytes != KM_UNKNOWN)
        return new->facts->code->spill_bytes > base->facts->code->spill_bytes;
    return base->facts->code->stack_bytes != KM_UNKNOWN &&
           new->facts->code->stack_bytes > base->facts->code->stack_bytes;
}

static bool is_mixed(const struct km_result *kernel)
{
    return kernel && kernel->roofline && kernel->roofline->mixed;
}

static double seconds_of(const struct km_result *kernel, bool mixed)
{
    if (!kernel)
        return NAN;
    return mixed ? kernel->seconds.mean : km_usual_seconds(kernel->facts);
}

struct km_difference km_difference_of(const struct km_pair *pair, const struct km_profile *base,
                                      const struct km_profile *new, double threshold)
{
    /* Of launches that do different work, the longest are no outliers. */
    const bool mixed = is_mixed(pair->base) || is_mixed(pair->new);
    struct km_difference change = {seconds_of(pair->base, mixed), seconds_of(pair->new, mixed),
                                   .noise = NAN};
    change.ratio = change.new_seconds / change.base_seconds;
    change.regressions = (unsigned)pair->lost_architecture << KM_LOST_ARCHITECTURE;
    if (!pair->base || !pair->new)
        return change;
    const bool other_gpu = is_another_gpu(pair->base->gpu, pair->new->gpu);
    if (!other_gpu)
        change.regressions = compare_launches(pair->base, pair->new, &change.scan) |
                             (unsigned)new_spill(pair->base, pair->new) << KM_NEW_SPILL;
    if (!km_known(change.ratio))
        return change;

    const double clocks = clock_ratio(pair->base->roofline, pair->new->roofline);
    change.in_cycles = !other_gpu && fabs(clocks - 1) > CLOCK_TOLERANCE;
    change.ratio *= change.in_cycles ? clocks : 1;
    change.noise = km_noise_ratio(pair->base->facts, pair->new->facts, mixed);
    change.incomparable = incomparable(&base->sources[pair->base->facts->source],
                                       &new->sources[pair->new->facts->source], other_gpu);
    if (!change.incomparable && change.ratio > 1 && km_difference_is_real(&change, threshold))
        change.regressions |= 1U << KM_SLOWER;
    return change;
}

bool km_difference_is_real(const struct km_difference *change, double threshold)
{
    const double size = fmax(change->ratio, 1 / change->ratio);
    return fabs(change->ratio - 1) > threshold && !(size <= change->noise);
}
