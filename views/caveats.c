#include "views/caveats.h"

#include <string.h>

#include "model/metrics/registry.h"
#include "model/roofline/roofline.h"
#include "views/describe.h"
#include "views/operators.h"

struct span {
    double low, high;
};

static const char *describe_clock(struct document *document, const char *unit, struct span hz,
                                  double nominal)
{
    if (!km_known(hz.low))
        return "";
    const char *low =
        hz.high > 1.02 * hz.low ? document_text(document, "%.0f to ", hz.low / 1e6) : "";
    const char *rated =
        nominal > 0 ? document_text(document, " (nominal %.0f)", nominal / 1e6) : "";
    return document_text(document, ", %s at %s%.0f MHz%s", unit, low, hz.high / 1e6, rated);
}

static void widen(struct span *span, double hz)
{
    *span = (struct span){fmin(span->low, hz), fmax(span->high, hz)};
}

static void say_device(struct document *document, const struct km_view *view, int index)
{
    const struct km_device *device = &view->analysis->devices[index];
    /* By whether the launches were long enough to give their clocks reliably. */
    struct span sm[] = {{NAN, NAN}, {NAN, NAN}};
    struct span dram[] = {{NAN, NAN}, {NAN, NAN}};
    double launches = 0;
    double seconds = NAN;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        if (kernel->facts->device != index)
            continue;
        launches += (double)kernel->facts->launches;
        if (!kernel->roofline)
            continue;
        const struct km_work *work = &kernel->roofline->work;
        widen(&sm[work->seconds >= KM_RELIABLE_SECONDS], work->sm_hz);
        widen(&dram[work->seconds >= KM_RELIABLE_SECONDS], work->dram_hz);
        seconds = kernel->seconds.launches ? km_or_zero(seconds) + kernel->seconds.total : seconds;
    }
    const bool whole = !view->analysis->profile->incomplete;
    if (launches > 0)
        document_say(
            document, BLOCK_LINE, "%s: %s%.0f launch%s%s%s%s%s", describe_device(document, device),
            whole ? "" : "at least ", launches, launches == 1 ? "" : "es",
            !km_known(seconds) ? ""
            : whole            ? " in "
                               : " in at least ",
            km_known(seconds) ? KM_SECONDS(seconds) : "",
            describe_clock(document, "SMs", sm[km_known(sm[1].low)], device->sm_hz),
            describe_clock(document, "DRAM", dram[km_known(dram[1].low)], device->dram_hz));
}

void say_clocks(struct document *document, const struct km_view *view)
{
    const struct km_view kernels =
        view->of_operators ? km_view_of(view->analysis, KM_BY_SHAPE) : *view;
    view = &kernels;
    for (int index = 0; index < (int)view->analysis->device_count; index++)
        say_device(document, view, index);
}

enum caveat {
    NO_COUNTS,
    NO_FLOPS,
    NO_BYTES,
    NO_SYSTEM_BYTES,
    SOME_FLOPS,
    FP16_CONSTANTS,
    NO_TIME,
    NO_PEAK,
    NO_SUCH_UNIT,
    NO_VERDICT,
    NOMINAL_CLOCK,
    HIGHER_ROOF,
    OWN_SMS,
    UNLIKE_COUNTED,
    MIXED,
    CACHED,
    ABOVE_ROOF,
    CAVEATS
};

/* A text has a %s for each of its quantities, which stands for the metric that gives it. */
static const struct {
    const char *code, *text;
    enum km_quantity quantities[2];
} caveats[CAVEATS] = {
    [NO_COUNTS] = {"no_counts", "no FLOPs or bytes were counted."},
    [NO_FLOPS] = {"no_flops", "no FLOPs were counted."},
    [NO_BYTES] = {"no_bytes", "no DRAM bytes were counted. Add %s to ncu's metrics.", {KM_Q_DRAM}},
    [NO_SYSTEM_BYTES] = {"no_bytes",
                         "no DRAM bytes were counted. This GPU has no DRAM counters, so add %s "
                         "and %s to ncu's metrics.",
                         {KM_Q_SYSTEM_READ, KM_Q_SYSTEM_WRITE}},
    [SOME_FLOPS] =
        {"some_flops",
         "some kinds of FLOPs (FP16, tensor or other) have no count, so there may be more."},
    [FP16_CONSTANTS] = {"fp16_constants",
                        "FP16 multiply-adds are left out, since the compiler also loads constants "
                        "with them. If some are real there are more FLOPs; a report of `ncu --set "
                        "full` tells them apart."},
    [NO_TIME] = {"no_time", "no time was recorded. Add %s to ncu's metrics.", {KM_Q_NANOSECONDS}},
    [NO_PEAK] = {"no_peak", "a peak of this GPU is unknown."},
    [NO_SUCH_UNIT] = {"no_such_unit", "this GPU has no peak for that precision"},
    [NO_VERDICT] = {"no_verdict", "nothing that is known is near its peak. More counters are "
                                  "needed to tell whether the warps wait or another unit is busy."},
    [NOMINAL_CLOCK] = {"nominal_clock",
                       "no clock was measured, so the roofs are those of the nominal clocks."},
    [HIGHER_ROOF] = {"higher_roof",
                     "the tensor counters do not say whether the work was block-scaled, or what it "
                     "accumulated in, so it is held against the highest of those roofs."},
    [OWN_SMS] = {"own_sms", "only some of the GPU's SMs were given to the launch, and its waves "
                            "and compute roofs are those of these SMs."},
    [UNLIKE_COUNTED] = {"unlike_counted", "most of the time went to launches unlike the counted "
                                          "ones, and the figures say nothing of those."},
    [MIXED] =
        {"mixed",
         "launches did different work or took very different times, so the figures are a mix."},
    [CACHED] =
        {"cached",
         "the data stayed in L2, so judge it by its L2 traffic and not by its DRAM traffic."},
    [ABOVE_ROOF] = {"above_roof", "it seems to be faster than its roof allows."},
};

/* Bit `1 << caveat` for each that applies. */
static unsigned caveats_of(const struct km_result *kernel)
{
    const struct km_roofline *r = kernel->roofline;
    const struct km_kernel *facts = kernel->facts;
    /* The reader has told of a launch that the profiler failed on. */
    if (!r || (!facts->typed && !facts->launch.block[0] && !kernel->seconds.launches &&
               !km_known(r->work.all_flops.value) && kernel->gpu->compute_capability))
        return 0;
    const struct km_work *work = &r->work;
    const bool has_flops = km_known(work->all_flops.value);
    const bool has_bytes = km_known(work->bytes[KM_DRAM].value);
    const bool lacks_bytes = has_flops && !has_bytes && !facts->typed;
    const bool has_dram =
        !lacks_bytes || km_metric_exists(KM_Q_DRAM, kernel->gpu->compute_capability);
    const bool lacks_roof = work->all_flops.value > 0 && !km_known(r->roofs.flops[r->precision]);
    const bool lacks_unit = lacks_roof && facts->typed && km_known(r->roofs.flops[KM_FP32]);
    const bool constants = work->flops[KM_FP16].origin == KM_DERIVED && work->flops[KM_FP16].side;
    const bool all[CAVEATS] = {
        [NO_COUNTS] = !has_flops && !has_bytes,
        [NO_FLOPS] = !has_flops && has_bytes && !facts->typed,
        [NO_BYTES] = lacks_bytes && has_dram,
        [NO_SYSTEM_BYTES] = lacks_bytes && !has_dram,
        [SOME_FLOPS] = has_flops && work->all_flops.side && !constants,
        [FP16_CONSTANTS] = constants,
        [NO_TIME] = !kernel->seconds.launches && !km_known(work->seconds) && !facts->typed,
        [NO_PEAK] =
            (lacks_roof && !lacks_unit) || (has_bytes && !km_known(r->roofs.bandwidth[KM_DRAM])),
        [NO_SUCH_UNIT] = lacks_unit,
        [NO_VERDICT] = r->bound == KM_BOUND_UNKNOWN && km_known(r->utilisation.value),
        [NOMINAL_CLOCK] = r->nominal_clock && km_known(r->least_seconds.value),
        [HIGHER_ROOF] = r->higher_roof,
        [OWN_SMS] = facts->launch.sm_count > 0,
        [UNLIKE_COUNTED] = r->spoken_for < 0.5,
        [MIXED] = r->mixed && (has_flops || has_bytes) && r->spoken_for >= 0.5,
        [CACHED] = r->cached,
        [ABOVE_ROOF] = km_exceeds(r->fraction_of_roof, 1.05) == KM_YES,
    };
    unsigned bits = 0;
    for (int caveat = 0; caveat < CAVEATS; caveat++)
        bits |= (unsigned)all[caveat] << caveat;
    return bits;
}

static bool applies(const struct km_result *kernel, const void *caveat)
{
    return caveats_of(kernel) >> *(const enum caveat *)caveat & 1;
}

static const char *text_of(struct document *document, enum caveat caveat)
{
    const char *text = caveats[caveat].text;
    for (size_t i = 0; i < KM_COUNT(caveats->quantities) && caveats[caveat].quantities[i]; i++) {
        const char *gap = strstr(text, "%s");
        text = document_text(document, "%.*s%s%s", (int)(gap - text), text,
                             km_metric_spell(caveats[caveat].quantities[i], KM_FORM_SUM, 0).text,
                             gap + 2);
    }
    return text;
}

/* A live run counts a few launches of each kernel, with the caches as the program left them. */
static void say_coverage(struct document *document, const struct km_view *view)
{
    double counted = 0;
    bool sampled = false;
    enum km_cache cache = KM_CACHE_UNKNOWN;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        const struct km_source *source = &view->analysis->profile->sources[kernel->facts->source];
        if (!kernel->facts->sample_count)
            continue;
        counted += km_or_zero(kernel->seconds.total) * kernel->roofline->spoken_for;
        sampled |= source->timing == KM_TIMING_TRACE;
        cache = source->cache > cache ? source->cache : cache;
    }
    if (view->analysis->profile->incomplete)
        document_record(document, LIST_CAVEATS, "incomplete", NULL,
                        "Some launches or their times are missing, so totals are lower bounds and "
                        "no shares are given.");
    else if (sampled && view->seconds > 0)
        document_record(document, LIST_CAVEATS, "coverage", NULL,
                        "The counted launches and those like them make up %s of GPU time.",
                        counted < 1e-3 * view->seconds
                            ? document_text(document, "%.2g%%", 100 * counted / view->seconds)
                            : KM_PERCENT(counted / view->seconds));
    if (cache)
        document_record(document, LIST_CAVEATS, "caches", NULL, "%s",
                        cache == KM_CACHE_WARM
                            ? "Caches were warm."
                            : "The caches were emptied before each launch was counted.");
}

void say_caveats(struct document *document, const struct km_view *view)
{
    if (view->of_operators) {
        say_operator_caveats(document, view);
        return;
    }
    offer_operators(document, view->analysis);
    say_coverage(document, view);
    say_kernel_caveats(document, view);
}

void say_kernel_caveats(struct document *document, const struct km_view *view)
{
    unsigned any = 0;
    for (size_t i = 0; i < view->count; i++)
        any |= caveats_of(view->groups[i].kernel);
    for (enum caveat caveat = 0; caveat < CAVEATS; caveat++)
        if (any >> caveat & 1)
            note_kernels(document, view, applies, &caveat, caveats[caveat].code,
                         text_of(document, caveat));
}
