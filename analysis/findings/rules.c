#include "analysis/findings/rules.h"

#include <string.h>

#include "analysis/findings/code.h"
#include "analysis/findings/launch.h"
#include "analysis/source.h"
#include "model/metrics/stalls.h"
#include "support/text.h"

enum { MOST_PER_KERNEL = 3 };

#define LEAST_GAIN 0.05

/* From this share of the time, a kernel is worth counting. */
#define LARGE_KERNEL 0.2

enum trait {
    IN_CODE = 1, /* the cure is a change to some line of the kernel */
    CAUSE = 2,   /* of stalls, which are then no finding of their own */
    SYMPTOM = 4,
    IN_CALLER = 8 /* the advice holds for a library's kernel too */
};

static const struct rule {
    const char *code, *title;
    km_rule *gain;
    unsigned traits;
    enum km_cost cost; /* with IN_CODE: what picks the line */
} rules[] = {
    {"little_reuse", "Little reuse of loaded data", km_rule_little_reuse},
    {"uncoalesced_access", "Uncoalesced global accesses", km_rule_uncoalesced, IN_CODE,
     KM_COST_EXCESS_SECTORS},
    {"bank_conflicts", "Shared-memory bank conflicts", km_rule_bank_conflicts, IN_CODE,
     KM_COST_EXCESS_WAVEFRONTS},
    {"fp64", "FP64 on a GPU that has little of it", km_rule_fp64, IN_CODE, KM_COST_FP64},
    {"local_memory", "Spills or arrays in local memory", km_rule_local_memory, IN_CODE,
     KM_COST_LOCAL},
    {"divergence", "Idle threads in warps", km_rule_divergence, IN_CODE, KM_COST_IDLE_THREADS},
    {"unfused", "Unfused FP32 arithmetic", km_rule_unfused, IN_CODE, KM_COST_UNFUSED},
    {"small_grid", "The grid is too small", km_rule_small_grid},
    {"tail", "A part-filled last wave", km_rule_tail},
    {"idle_sms", "SMs are idle", km_rule_idle_sms, CAUSE | IN_CALLER},
    {"achieved_occupancy", "Far fewer warps than the launch allows", km_rule_achieved_occupancy,
     CAUSE},
    {"low_occupancy", "Too few warps to hide latency", km_rule_low_occupancy},
    {"stalls", "Warps stall", km_rule_stalls, IN_CODE | SYMPTOM, KM_COST_SAMPLES},
    {"short_launches", "Many short launches", km_rule_short_launches, IN_CALLER},
};

/* Whether the name is one of cuBLAS, cuDNN or PyTorch, whose callers cannot change the code. */
static bool is_from_library(const char *name)
{
    static const char *const marks[] = {
        "cublas",       "cudnn",        "nvjet_",       "_xmma_",      "cutlass_75_",
        "cutlass_80_",  "cutlass3x_sm", "volta_s",      "volta_h",     "volta_fp16_",
        "turing_s",     "turing_h",     "turing_fp16_", "ampere_s",    "ampere_h",
        "ampere_bf16",  "ampere_fp16_", "ampere_dgemm", "volta_dgemm", "splitKreduce",
        "at::native::", "cusparse"};
    return km_text_holds_any(name, marks, KM_COUNT(marks));
}

/* "f.cu:42", "f.cu:42 and 47" or "f.cu:42 and other lines"; NULL if the input does not know. */
static const char *place_of(const struct rule *rule, const struct km_subject *s)
{
    double share;
    struct km_culprit lines[2];
    km_find_culprits(s->kernel->facts->listing, rule->cost,
                     rule->cost == KM_COST_SAMPLES ? km_leading_stall(&s->typical, &share) : NULL,
                     lines);
    const struct km_place first = lines[0].place;
    const struct km_place second = lines[1].place;
    if (!first.file)
        return NULL;
    const char *more = lines[0].share < 0.5 ? " and other lines" : "";
    if (lines[1].share >= 0.25 && second.file->path == first.file->path)
        more = km_findings_text(s->findings, " and %d", second.line);
    return km_findings_text(s->findings, "%s:%d%s", km_file_name(first.file), first.line, more);
}

static struct km_finding apply(const struct rule *rule, const struct km_subject *s)
{
    const struct km_result *kernel = s->kernel;
    struct km_finding finding = {rule->code, rule->title, kernel,
                                 .needs_source = rule->traits & IN_CODE};
    double gain = rule->gain(s, &finding);
    /* Counted launches speak only for their like, and no cure saves the launch itself. */
    if (rule->gain != km_rule_short_launches)
        gain = fmin(gain, fmin(0.99, 1 - km_launch_overhead(s))) * s->roofline->spoken_for;
    finding.gain = km_widen(km_figure(gain, KM_DERIVED), KM_AT_MOST);
    finding.saving = km_scaled(finding.gain, kernel->seconds.total);
    if (gain >= LEAST_GAIN && !(rule->traits & IN_CALLER) && is_from_library(kernel->facts->name)) {
        finding.advice = "This is a library's kernel, so change the call: try a larger batch, "
                         "other sizes, or another layout or data type.";
        finding.needs_source = false;
    }
    if (gain >= LEAST_GAIN && finding.needs_source)
        finding.place = place_of(rule, s);
    return finding;
}

/* Without counters there is no telling why a large kernel is slow, which is itself worth saying. */
static void ask_for_counters(const struct km_subject *s)
{
    const struct km_result *kernel = s->kernel;
    const double share = kernel->seconds.total / s->whole_seconds;
    const enum km_bound bound = s->roofline->bound;
    double stalled;
    const bool waits = bound == KM_BOUND_LATENCY && !km_leading_stall(&s->typical, &stalled);
    /* What counted work lacks may be only the GPU's peaks. */
    const struct km_work *work = &s->roofline->work;
    const bool lacks_roofs = km_known(fmax(work->all_flops.value, work->bytes[KM_DRAM].value)) &&
                             !km_known(s->roofline->utilisation.value);
    /* A collective waits for other ranks, and would hang if it were replayed. */
    if (!(waits || bound == KM_BOUND_UNKNOWN) || lacks_roofs || kernel->facts->typed ||
        !(share >= LARGE_KERNEL) || strstr(kernel->facts->name, "nccl"))
        return;
    struct km_finding finding = {"not_counted",
                                 "Too few counters to say why it is slow",
                                 kernel,
                                 .gain = KM_NO_FIGURE,
                                 .saving = KM_NO_FIGURE,
                                 .needs_counters = true};
    finding.evidence = km_findings_text(s->findings, "it takes %s of the %skernels' time",
                                        KM_PERCENT(km_cite(&finding, "share", share)),
                                        s->findings->picked ? "selected " : "");
    finding.advice = waits ? "No unit is busy, so its warps wait. Count their stalls to see why."
                           : "Count what it does, since the input does not say what limits it.";
    km_findings_add(s->findings, &finding);
}

void km_find_in_kernel(struct km_findings *findings, const struct km_result *kernel, double seconds)
{
    if (!kernel->roofline)
        return;
    struct km_subject subject;
    km_subject_init(&subject, findings, kernel, seconds);
    struct km_findings own = {0};
    bool has_cause = false;
    for (const struct rule *rule = rules; rule < rules + KM_COUNT(rules); rule++) {
        const struct km_finding finding = apply(rule, &subject);
        if (!(finding.gain.value >= LEAST_GAIN) || (has_cause && rule->traits & SYMPTOM))
            continue;
        km_findings_add(&own, &finding);
        has_cause |= rule->traits & CAUSE;
    }
    km_findings_rank(&own, 0);
    for (size_t i = 0; i < own.count && i < MOST_PER_KERNEL; i++)
        km_findings_add(findings, &own.items[i]);
    if (!own.count)
        ask_for_counters(&subject);
    km_findings_free(&own);
}
