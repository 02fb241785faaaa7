#include "views/caveats.h"

#include "model/device.h"
#include "views/describe.h"

struct span {
    double low, high;
};

static const char *describe_clock(struct document *document, const char *unit, struct span hz,
                                  double nominal)
{
    if (isnan(hz.low))
        return "";
    const char *low =
        hz.high > 1.02 * hz.low ? document_text(document, "%.0f to ", hz.low / 1e6) : "";
    const char *rated =
        nominal > 0 ? document_text(document, " (nominal %.0f)", nominal / 1e6) : "";
    return document_text(document, ", %s at %s%.0f MHz%s", unit, low, hz.high / 1e6, rated);
}

void say_clocks(struct document *document, const struct km_view *view)
{
    for (int index = 0; index < (int)view->analysis->device_count; index++) {
        const struct km_device *device = &view->analysis->devices[index];
        struct span sm = {NAN, NAN};
        struct span dram = {NAN, NAN};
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
            sm = (struct span){fmin(sm.low, work->sm_hz), fmax(sm.high, work->sm_hz)};
            dram = (struct span){fmin(dram.low, work->dram_hz), fmax(dram.high, work->dram_hz)};
            seconds = kernel->seconds.launches ? fmax(seconds, 0) + kernel->seconds.total : seconds;
        }
        if (launches > 0)
            document_say(document, BLOCK_LINE, "%s: %.0f launch%s%s%s%s%s",
                         describe_device(document, device), launches, launches == 1 ? "" : "es",
                         isnan(seconds) ? "" : " in ",
                         isnan(seconds) ? "" : km_show(seconds, KM_UNIT_SECONDS).text,
                         describe_clock(document, "SMs", sm, device->sm_hz),
                         describe_clock(document, "DRAM", dram, device->dram_hz));
    }
}

enum caveat {
    NO_COUNTS,
    NO_FLOPS,
    NO_BYTES,
    SOME_FLOPS,
    NO_TIME,
    NO_PEAK,
    NO_SUCH_UNIT,
    NO_VERDICT,
    NOMINAL_CLOCK,
    MIXED,
    CACHED,
    ABOVE_ROOF,
    CAVEATS
};

static const struct km_caveat caveats[CAVEATS] = {
    [NO_COUNTS] = {"no_counts", "no FLOPs or bytes were counted."},
    [NO_FLOPS] = {"no_flops", "no FLOPs were counted."},
    [NO_BYTES] = {"no_bytes", "no DRAM bytes were counted."},
    [SOME_FLOPS] =
        {"some_flops",
         "some kinds of FLOPs (FP16, tensor or other) have no count, so there may be more."},
    [NO_TIME] = {"no_time", "no time was recorded. Add gpu__time_duration.sum to ncu's metrics."},
    [NO_PEAK] = {"no_peak", "a peak of this GPU is unknown."},
    [NO_SUCH_UNIT] = {"no_such_unit", "this GPU has no peak for that precision"},
    [NO_VERDICT] =
        {"no_verdict",
         "no roof is near, and it takes counters to tell latency from another busy unit."},
    [NOMINAL_CLOCK] = {"nominal_clock",
                       "no clock was measured, so the roofs are those of the nominal clocks."},
    [MIXED] =
        {"mixed",
         "launches did different work or took very different times, so the figures are a mix."},
    [CACHED] = {"cached", "the data stayed in L2, so its traffic says more than DRAM's."},
    [ABOVE_ROOF] = {"above_roof", "the point lies above its roof."},
};

static bool applies(const struct km_result *kernel, const void *caveat)
{
    const struct km_roofline *r = kernel->roofline;
    if (!r)
        return false;
    const bool has_flops = km_known(r->work.all_flops.value);
    const bool has_bytes = !isnan(r->work.bytes[KM_DRAM].value);
    const bool lacks_compute_roof =
        r->work.all_flops.value > 0 && isnan(r->roofs.flops[r->precision]);
    const bool lacks_unit =
        lacks_compute_roof && kernel->facts->typed && !isnan(r->roofs.flops[KM_FP32]);
    const bool all[CAVEATS] = {
        [NO_COUNTS] = !has_flops && !has_bytes,
        [NO_FLOPS] = !has_flops && has_bytes && !kernel->facts->typed,
        [NO_BYTES] = has_flops && !has_bytes && !kernel->facts->typed,
        [SOME_FLOPS] = has_flops && km_may_be_more(r->work.all_flops),
        [NO_TIME] = !kernel->seconds.launches && isnan(r->work.seconds) && !kernel->facts->typed,
        [NO_PEAK] = (lacks_compute_roof && !lacks_unit) ||
                    (has_bytes && isnan(r->roofs.bandwidth[KM_DRAM])),
        [NO_SUCH_UNIT] = lacks_unit,
        [NO_VERDICT] = r->bound == KM_BOUND_UNKNOWN && !isnan(r->fraction_of_roof.value),
        [NOMINAL_CLOCK] = r->nominal_clock && !isnan(r->least_seconds.value),
        [MIXED] = r->mixed,
        [CACHED] = r->cached,
        [ABOVE_ROOF] = r->fraction_of_roof.value > 1.05,
    };
    return all[*(const enum caveat *)caveat];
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
        counted += fmax(kernel->seconds.total, 0);
        sampled |= source->timing == KM_TIMING_TRACE;
        cache = source->cache > cache ? source->cache : cache;
    }
    if (sampled)
        document_record(document, LIST_CAVEATS, "coverage", NULL,
                        "Kernels with counts make up %s of GPU time.",
                        km_show(counted / view->seconds, KM_UNIT_PERCENT).text);
    if (cache)
        document_record(document, LIST_CAVEATS, "caches", NULL, "%s",
                        cache == KM_CACHE_WARM ? "Caches were warm."
                                               : "Caches were flushed before each count.");
}

void say_caveats(struct document *document, const struct km_view *view)
{
    say_coverage(document, view);
    for (enum caveat caveat = 0; caveat < CAVEATS; caveat++)
        note_kernels(document, view, applies, &caveat, caveats[caveat].code, caveats[caveat].text);
}
