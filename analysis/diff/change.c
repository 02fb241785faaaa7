#include "analysis/diff/change.h"

#include <string.h>

#include "model/metrics/readings.h"
#include "model/stats/noise.h"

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

/* Blocks of another size are another launch, unless kmodel itself chose the best size. */
static bool lost_block(const struct km_result *base, const struct km_result *new)
{
    if (!base->has_occupancy || !new->has_occupancy)
        return false;
    const bool comparable =
        km_volume(base->facts->launch.block) == km_volume(new->facts->launch.block) ||
        base->facts->block_assumed || new->facts->block_assumed;
    return new->occupancy.warps_per_sm < base->occupancy.warps_per_sm &&
           (comparable || !new->occupancy.blocks_per_sm);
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
                                      const struct km_profile *new)
{
    /* Of launches that do different work, the longest are no outliers. */
    const bool mixed = is_mixed(pair->base) || is_mixed(pair->new);
    struct km_difference change = {seconds_of(pair->base, mixed), seconds_of(pair->new, mixed),
                                   .noise = NAN};
    change.ratio = change.new_seconds / change.base_seconds;
    if (!pair->base || !pair->new)
        return change;
    const bool other_gpu = is_another_gpu(pair->base->gpu, pair->new->gpu);
    change.lost_block = !other_gpu && lost_block(pair->base, pair->new);
    change.new_spill = !other_gpu && new_spill(pair->base, pair->new);
    if (isnan(change.ratio))
        return change;

    const double clocks = clock_ratio(pair->base->roofline, pair->new->roofline);
    change.in_cycles = !other_gpu && fabs(clocks - 1) > CLOCK_TOLERANCE;
    change.ratio *= change.in_cycles ? clocks : 1;
    change.noise = km_noise_ratio(pair->base->facts, pair->new->facts, mixed);
    change.incomparable = incomparable(&base->sources[pair->base->facts->source],
                                       &new->sources[pair->new->facts->source], other_gpu);
    return change;
}

bool km_difference_is_real(const struct km_difference *change, double threshold)
{
    const double size = fmax(change->ratio, 1 / change->ratio);
    return fabs(change->ratio - 1) > threshold && !(size <= change->noise);
}
