#include "analysis/findings/code.h"

#include <ctype.h>

#include "model/metrics/stalls.h"
#include "model/roofline/roofline.h"

static double counted(const struct km_subject *s, int quantity)
{
    return km_read(&s->typical, quantity);
}

static bool uses_tensor_cores(const struct km_subject *s)
{
    return s->roofline->precision >= KM_TENSOR_FP64;
}

double km_rule_uncoalesced(const struct km_subject *s, struct km_finding *finding)
{
    const double needed = counted(s, KM_Q_SECTORS_NEEDED);
    const double waste = km_either(counted(s, KM_Q_WASTED_SHARE), 1 - needed);
    if (!(needed > 0 && waste > 0.25))
        return 0;
    /* A level is relieved only of what it moves beyond the bytes that are needed. */
    const double needed_bytes =
        km_either(counted(s, KM_Q_TRAFFIC) * (1 - waste), 32 * counted(s, KM_Q_IDEAL_SECTORS));
    const double l2_left = needed_bytes / (counted(s, KM_Q_L2_READ) + counted(s, KM_Q_L2_WRITE));
    const double dram_left = needed_bytes / s->roofline->work.bytes[KM_DRAM].value;
    const double left = l2_left >= 1 ? fmax(s->dram, s->l2) /* L1 absorbs the waste */
                                     : fmax(s->dram * fmin(1, dram_left), s->l2 * l2_left);
    finding->evidence =
        km_findings_text(s->findings, "global accesses touch %.1f times the sectors that they need",
                         km_cite(finding, "sectors_per_needed", 1 / needed));
    km_cite(finding, "wasted_share_of_traffic", waste);
    finding->advice = uses_tensor_cores(s)
                          ? "Copy whole rows of each tile to shared memory with wide loads, and "
                            "feed the tensor cores from there."
                          : "Let neighbouring threads touch neighbouring addresses: use a "
                            "structure of arrays, or stage the data in shared memory.";
    return km_gain_within(waste * fmax(fmax(s->l1, s->l2), s->dram), fmax(left, s->arithmetic));
}

/* A product with no tiles: it loads far more than it stores, and the same data again and again. */
double km_rule_little_reuse(const struct km_subject *s, struct km_finding *finding)
{
    const struct km_roofline *roofline = s->roofline;
    const double loads = counted(s, KM_Q_GLOBAL_LOADS);
    const double needed_loads = loads * km_either(counted(s, KM_Q_SECTORS_NEEDED), 1);
    const double from_dram = km_either(counted(s, KM_Q_DRAM_READ), counted(s, KM_Q_DRAM));
    const bool dram_rereads = from_dram > km_positive(s->kernel->gpu->memory_bytes) ||
                              (uses_tensor_cores(s) && counted(s, KM_Q_L2_HITS) >= 0.5);
    const bool rereads = needed_loads >= 4 * from_dram || dram_rereads;
    const double computing = roofline->work.flops[roofline->precision].value /
                             roofline->roofs.flops[roofline->precision] / roofline->work.seconds;
    const double per_byte = roofline->work.all_flops.value / needed_loads;
    if (!rereads || km_launch_shared(&s->kernel->facts->launch) > 0 ||
        !(needed_loads >= 8 * counted(s, KM_Q_GLOBAL_STORES)) || !(computing < 0.3) ||
        !(per_byte >= 0.2 && per_byte < 32) || fmax(fmax(s->l1, s->l2), s->dram) < KM_BOUND_SHARE)
        return 0;
    finding->evidence = km_findings_text(
        s->findings, "it loads %s, and reads %s from DRAM, to use %s of the %s peak",
        km_show(km_cite(finding, "loaded_bytes", loads), KM_UNIT_BYTES).text,
        km_show(km_cite(finding, "dram_read_bytes", from_dram), KM_UNIT_BYTES).text,
        KM_PERCENT(km_cite(finding, "share_of_compute_roof", computing)),
        uses_tensor_cores(s) ? "tensor" : "arithmetic");
    finding->advice = "Tile it: load each block of the inputs once into shared memory or "
                      "registers, and compute several results from it.";
    return km_gain_within(1 - computing, dram_rereads ? 0 : s->dram);
}

double km_rule_bank_conflicts(const struct km_subject *s, struct km_finding *finding)
{
    const double conflicts = counted(s, KM_Q_CONFLICTS);
    const double share =
        conflicts / km_either(counted(s, KM_Q_WAVEFRONTS), counted(s, KM_Q_SOURCE_WAVEFRONTS));
    const double cycles = s->typical.sm_cycles * s->kernel->gpu->sm_count * s->roofline->sm_share;
    if (!(share > 0.1))
        return 0;
    finding->evidence =
        km_findings_text(s->findings, "%s of shared-memory passes are repeats that conflicts cause",
                         KM_PERCENT(km_cite(finding, "share_of_passes", fmin(share, 1))));
    finding->advice = "Pad the array's rows by one element, or swizzle its columns.";
    return km_gain_within(km_either(conflicts / km_positive(cycles), share * s->l1),
                          fmax(fmax(s->dram, s->l2), s->arithmetic));
}

double km_rule_local_memory(const struct km_subject *s, struct km_finding *finding)
{
    const double share = counted(s, KM_Q_LOCAL_SHARE);
    if (!(share > 0.2))
        return 0;
    finding->evidence = km_findings_text(s->findings, "%s of the SMs' traffic is local memory",
                                         KM_PERCENT(km_cite(finding, "share_of_traffic", share)));
    finding->advice = s->kernel->facts->launch.registers >= KM_MAX_THREAD_REGISTERS
                          ? "It has all the registers that a thread may have, so keep fewer values "
                            "alive: unroll less, or give each thread a smaller tile."
                          : "Index small arrays only by constants. If the compiler reports spills, "
                            "allow more registers.";
    return km_gain_within(share * fmax(s->l1, s->l2), s->arithmetic);
}

double km_rule_fp64(const struct km_subject *s, struct km_finding *finding)
{
    const double *rates = s->kernel->gpu->flops_per_cycle;
    const double ratio = km_positive(rates[KM_FP32] / rates[KM_FP64]);
    if (!(ratio >= 16) || s->fp64 < fmax(KM_BOUND_SHARE / 2, 0.9 * s->busiest))
        return 0;
    finding->evidence = km_findings_text(
        s->findings,
        "FP64 is the busiest unit, at %s, and this GPU runs it at 1/%.0f of the FP32 rate",
        KM_PERCENT(km_cite(finding, "fp64_share", s->fp64)), ratio);
    km_cite(finding, "fp32_over_fp64", ratio);
    finding->advice = "If FP32 is enough, look for literals without an f, double variables, and "
                      "pow or sqrt on doubles.";
    /* The other units wait on this one, so only their own work bounds the gain. */
    return km_gain_within(1 - s->fp64 / ratio, fmax(fmax(s->dram, s->l2), fmax(s->l1, s->issue)));
}

double km_rule_divergence(const struct km_subject *s, struct km_finding *finding)
{
    const double threads = counted(s, KM_Q_ACTIVE_THREADS);
    const double block = km_volume(s->kernel->facts->launch.block);
    const double filled = block / ceil(block / KM_WARP_THREADS);
    if (!(threads < 24))
        return 0;
    finding->evidence = km_findings_text(
        s->findings, "%.1f of a warp's 32 threads take part in the average instruction",
        km_cite(finding, "active_threads", threads));
    /* Whichever of the two causes idles more threads. */
    finding->needs_source = !(KM_WARP_THREADS - filled > filled - threads);
    finding->advice =
        finding->needs_source
            ? "Let the threads of a warp take the same branches, and loop equally often."
            : km_findings_text(s->findings,
                               "A block of %.0f leaves warps part empty: make it a multiple of 32.",
                               block);
    return km_gain_within((1 - threads / KM_WARP_THREADS) * s->arithmetic, fmax(s->dram, s->l2));
}

double km_rule_unfused(const struct km_subject *s, struct km_finding *finding)
{
    const double fused = counted(s, KM_Q_FUSED_SHARE);
    const double pipe = s->roofline->work.busy[KM_BUSY_FMA];
    /* Only a multiply and an add together make a multiply-add. */
    const double adds = counted(s, KM_Q_FADD);
    const double multiplies = counted(s, KM_Q_FMUL);
    const double saved = fmin(adds, multiplies) / (adds + multiplies + counted(s, KM_Q_FFMA));
    if (!(fused < 0.5) || !(pipe >= KM_BOUND_SHARE))
        return 0;
    km_cite(finding, "fma_share", pipe);
    finding->evidence = km_findings_text(
        s->findings, "the FMA pipe is at %s, and only %s of FP32 instructions are fused",
        KM_PERCENT(pipe), KM_PERCENT(km_cite(finding, "fused_share", fused)));
    finding->advice =
        "Pair multiplies with adds, and check that the build does not pass -fmad=false.";
    return km_gain_within(saved * pipe, fmax(fmax(s->dram, s->l2), s->l1));
}

double km_rule_stalls(const struct km_subject *s, struct km_finding *finding)
{
    double share;
    const struct km_stall *stall = km_leading_stall(&s->typical, &share);
    if (!stall || !stall->cure || share < 0.3 || s->roofline->bound != KM_BOUND_LATENCY)
        return 0;
    finding->evidence =
        km_findings_text(s->findings, "warps spend %s of their time on \"%s\" (%c%s)",
                         KM_PERCENT(km_cite(finding, "share_of_warp_time", share)), stall->name,
                         tolower(*stall->meaning), stall->meaning + 1);
    finding->advice = stall->cure;
    return share * (1 - s->busiest);
}
