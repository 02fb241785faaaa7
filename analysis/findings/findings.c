/*
 * Each rule says how much time its fault costs. A cure cannot take the kernel below what the units
 * that it does not relieve need, so no gain is claimed beyond the headroom of the busiest of those.
 */
#include "analysis/findings/findings.h"

#include <stdio.h>
#include <string.h>

#include "model/metrics/details.h"
#include "model/occupancy/advice.h"
#include "model/roofline/roofline.h"
#include "support/memory.h"

#define LEAST_GAIN 0.05
#define PERCENT(share) km_show(share, KM_UNIT_PERCENT).text

/* A kernel, with each unit's share of its peak. An unknown share is 0. */
struct subject {
    const struct km_result *kernel;
    const struct km_device *device;
    const struct km_roofline *roofline;
    double busiest, dram, l2, l1, issue, fp64, arithmetic;
};

KM_PRINTF(3) static double found(struct km_finding *finding, double gain, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->evidence, sizeof finding->evidence, format, arguments);
    va_end(arguments);
    return gain;
}

static double limited(double cost, double other_units)
{
    return isnan(cost) ? 0 : fmin(cost, 1 - other_units);
}

static double uncoalesced(const struct subject *s, struct km_finding *finding)
{
    const double needed = km_gauge(s->kernel, KM_GAUGE_SECTORS_NEEDED);
    if (!(needed > 0 && needed < 0.75))
        return 0;
    /* DRAM is relieved only of what it moves beyond the bytes that are needed. */
    const double needed_bytes = needed * (km_gauge(s->kernel, KM_GAUGE_GLOBAL_LOADS) +
                                          km_gauge(s->kernel, KM_GAUGE_GLOBAL_STORES));
    const double dram_left =
        s->dram * fmin(1, needed_bytes / s->roofline->work.bytes[KM_DRAM].value);
    return found(
        finding,
        limited((1 - needed) * fmax(fmax(s->l1, s->l2), s->dram), fmax(dram_left, s->arithmetic)),
        "global accesses touch %.1f times the sectors that they need", 1 / needed);
}

static double bank_conflicts(const struct subject *s, struct km_finding *finding)
{
    const struct km_work *work = &s->roofline->work;
    const double conflicts = km_gauge(s->kernel, KM_GAUGE_CONFLICTS);
    const double share = conflicts / km_gauge(s->kernel, KM_GAUGE_WAVEFRONTS);
    const double cycles = work->seconds * work->sm_hz * s->device->sm_count * s->roofline->sm_share;
    if (!(share > 0.1))
        return 0;
    return found(finding, limited(conflicts / cycles, fmax(fmax(s->dram, s->l2), s->arithmetic)),
                 "%s of shared-memory passes are repeats that conflicts cause",
                 PERCENT(fmin(share, 1)));
}

static double slow_fp64(const struct subject *s, struct km_finding *finding)
{
    const double ratio = s->device->flops_per_cycle[KM_FP32] / s->device->flops_per_cycle[KM_FP64];
    if (!(ratio >= 16) || isinf(ratio) || s->fp64 < fmax(KM_BOUND_SHARE / 2, 0.9 * s->busiest))
        return 0;
    /* The other units wait on this one, so only their own work bounds the gain. */
    return found(finding,
                 limited(1 - s->fp64 / ratio, fmax(fmax(s->dram, s->l2), fmax(s->l1, s->issue))),
                 "FP64 is the busiest unit, at %s, and this GPU runs it at 1/%.0f of the FP32 rate",
                 PERCENT(s->fp64), ratio);
}

static double local_memory(const struct subject *s, struct km_finding *finding)
{
    const double local = km_gauge(s->kernel, KM_GAUGE_LOCAL_BYTES);
    const double share = local / (local + km_gauge(s->kernel, KM_GAUGE_GLOBAL_LOADS) +
                                  km_gauge(s->kernel, KM_GAUGE_GLOBAL_STORES));
    if (!(share > 0.2))
        return 0;
    return found(finding, limited(share * fmax(s->l1, s->l2), s->arithmetic),
                 "%s of L1's sectors are local memory", PERCENT(share));
}

static double divergence(const struct subject *s, struct km_finding *finding)
{
    const double threads = km_gauge(s->kernel, KM_GAUGE_ACTIVE_THREADS);
    if (!(threads < 24))
        return 0;
    return found(finding,
                 limited((1 - threads / KM_WARP_THREADS) * s->arithmetic, fmax(s->dram, s->l2)),
                 "%.1f of a warp's 32 threads take part in the average instruction", threads);
}

static double unfused(const struct subject *s, struct km_finding *finding)
{
    const double fused = km_gauge(s->kernel, KM_GAUGE_FUSED_SHARE);
    const double pipe = km_gauge(s->kernel, KM_GAUGE_FMA_PIPE);
    if (!(fused < 0.5) || !(pipe >= KM_BOUND_SHARE))
        return 0;
    return found(finding, limited((1 - fused) / 2 * pipe, fmax(fmax(s->dram, s->l2), s->l1)),
                 "the FMA pipe is at %s, and only %s of FP32 instructions are fused", PERCENT(pipe),
                 PERCENT(fused));
}

static double small_grid(const struct subject *s, struct km_finding *finding)
{
    const double grid = km_volume(s->kernel->facts->launch.grid);
    const double fill = km_waves_of(s->kernel, s->device).waves;
    if (s->roofline->work.seconds < KM_TINY_SECONDS)
        return 0;
    const bool starved =
        fill < 0.5 && s->busiest < KM_BOUND_SHARE && s->roofline->bound != KM_BOUND_UNKNOWN;
    if (starved)
        return found(finding, limited(1 - fill, s->busiest),
                     "%.0f block%s on %d SMs, %s of those that the GPU holds at once", grid,
                     grid == 1 ? "" : "s", s->device->sm_count, PERCENT(fill));
    return found(finding, limited(1 - s->roofline->sm_share, s->busiest), "%.0f block%s on %d SMs",
                 grid, grid == 1 ? "" : "s", s->device->sm_count);
}

static double tail(const struct subject *s, struct km_finding *finding)
{
    const struct km_waves waves = km_waves_of(s->kernel, s->device);
    if (!(waves.waves > 1) || !(waves.idle_sms > 0))
        return 0;
    return found(finding,
                 limited(waves.idle_sms / s->device->sm_count / ceil(waves.waves), s->busiest),
                 "%.2f waves: the last leaves %.0f of %d SMs idle", waves.waves, waves.idle_sms,
                 s->device->sm_count);
}

static double low_occupancy(const struct subject *s, struct km_finding *finding)
{
    const struct km_occupancy *occupancy = &s->kernel->occupancy;
    const char *reason;
    if (!occupancy->limiters ||
        km_occupancy_outlook(s->kernel, s->device, &reason) != KM_HELP_LIKELY)
        return 0;
    const int limiter = __builtin_ctz(occupancy->limiters);
    return found(finding, limited(1 - occupancy->theoretical, s->busiest),
                 "%s hold%s occupancy to %s; %s", km_resource_title((enum km_resource)limiter),
                 limiter == KM_SHARED_MEMORY ? "s" : "", PERCENT(occupancy->theoretical), reason);
}

static double stalls(const struct subject *s, struct km_finding *finding)
{
    double share;
    const struct km_stall *stall = km_leading_stall(s->kernel, &share);
    if (!stall || !stall->cure || share < 0.3 || s->roofline->bound != KM_BOUND_LATENCY)
        return 0;
    finding->advice = stall->cure;
    return found(finding, share * (1 - s->busiest), "warps spend %s of their time on \"%s\" (%c%s)",
                 PERCENT(share), stall->name, stall->meaning[0] | 0x20, stall->meaning + 1);
}

static double short_launches(const struct subject *s, struct km_finding *finding)
{
    const struct km_times *seconds = &s->kernel->seconds;
    if (!(seconds->mean < KM_TINY_SECONDS) || seconds->launches < 10)
        return 0;
    return found(finding, 1 - s->busiest,
                 "%zu launches of %s each, about what a launch itself costs", seconds->launches,
                 km_show(seconds->mean, KM_UNIT_SECONDS).text);
}

static const struct rule {
    const char *id, *title;
    double (*gain)(const struct subject *subject, struct km_finding *finding);
    bool needs_source;
    const char *advice;
} rules[] = {
    {"uncoalesced_access", "Uncoalesced global accesses", uncoalesced, true,
     "Let neighbouring threads touch neighbouring addresses: use a structure of arrays, or stage "
     "through shared memory."},
    {"bank_conflicts", "Shared-memory bank conflicts", bank_conflicts, true,
     "Pad the array's rows by one element, or swizzle its columns."},
    {"fp64", "FP64 on a GPU that has little of it", slow_fp64, true,
     "If FP32 is enough, look for literals without an f, double variables, and pow or sqrt on "
     "doubles."},
    {"local_memory", "Spills or arrays in local memory", local_memory, true,
     "Allow more registers, or index small arrays only by constants."},
    {"divergence", "Idle threads in warps", divergence, true,
     "Make blocks a multiple of 32 threads, and let the threads of a warp take the same branches."},
    {"unfused", "Unfused FP32 arithmetic", unfused, true,
     "Pair multiplies with adds, and check that the build does not pass -fmad=false."},
    {"small_grid", "The grid is too small", small_grid, false,
     "Split the work over more blocks, batch it, or run other kernels beside it in streams."},
    {"tail", "A part-filled last wave", tail, false,
     "Make the grid a multiple of the blocks that the GPU holds, with a grid-stride loop."},
    {"low_occupancy", "Too few warps to hide latency", low_occupancy, false,
     "`kmodel occupancy --explain` says what to shed for another block."},
    {"stalls", "Warps stall", stalls, true, NULL},
    {"short_launches", "Many short launches", short_launches, false,
     "Fuse the kernel with its neighbours, or launch them as a CUDA graph."},
};

static struct subject subject_of(const struct km_result *kernel, const struct km_device *device)
{
    const struct km_roofline *r = kernel->roofline;
    const struct km_work *work = &r->work;
    double levels[KM_LEVELS];
    for (int level = 0; level < KM_LEVELS; level++)
        levels[level] =
            fmax(0, fmax(work->busy[KM_BUSY_DRAM + level],
                         work->other_bytes[level] ? 0
                                                  : work->bytes[level].value /
                                                        r->roofs.bandwidth[level] / work->seconds));
    if (work->busy[KM_BUSY_MEMORY] > fmax(levels[KM_DRAM], levels[KM_L2]) + 0.01)
        levels[KM_L1] = work->busy[KM_BUSY_MEMORY];
    const double fp64 =
        fmax(0, fmax(km_gauge(kernel, KM_GAUGE_FP64_PIPE),
                     work->flops[KM_FP64].value / r->roofs.flops[KM_FP64] / work->seconds));
    const double issue = fmax(0, work->busy[KM_BUSY_ISSUE]);
    const double pipes =
        fmax(fmax(km_gauge(kernel, KM_GAUGE_FMA_PIPE), km_gauge(kernel, KM_GAUGE_ALU_PIPE)),
             work->busy[KM_BUSY_TENSOR]);
    return (struct subject){
        kernel,        device, r,    fmax(0, r->utilisation),       levels[KM_DRAM], levels[KM_L2],
        levels[KM_L1], issue,  fp64, fmax(fmax(issue, fp64), pipes)};
}

size_t km_kernel_findings(const struct km_result *kernel, const struct km_device *device,
                          struct km_finding findings[KM_MOST_FINDINGS])
{
    if (!kernel->roofline)
        return 0;
    const struct subject subject = subject_of(kernel, device);
    size_t count = 0;
    for (const struct rule *rule = rules; rule < rules + KM_COUNT(rules); rule++) {
        struct km_finding finding = {rule->id, rule->title, .advice = rule->advice,
                                     .needs_source = rule->needs_source};
        finding.gain = rule->gain(&subject, &finding);
        size_t at = count;
        while (at > 0 && findings[at - 1].gain < finding.gain)
            at--;
        if (!(finding.gain >= LEAST_GAIN) || at == KM_MOST_FINDINGS)
            continue;
        count += count < KM_MOST_FINDINGS;
        memmove(&findings[at + 1], &findings[at], (count - at - 1) * sizeof finding);
        findings[at] = finding;
    }
    return count;
}
