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
    for (int index = 0; index < (int)view->profile->device_count; index++) {
        const struct km_device *device = &view->profile->devices[index];
        struct span sm = {NAN, NAN};
        struct span dram = {NAN, NAN};
        double launches = 0;
        double seconds = NAN;
        for (size_t i = 0; i < view->count; i++) {
            const struct km_kernel *kernel = view->groups[i].kernel;
            if (kernel->device != index)
                continue;
            launches += (double)kernel->launches;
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

static const char *const texts[CAVEATS] = {
    [NO_COUNTS] = "no FLOPs or bytes were counted. Where counters are allowed, --measure or `ncu "
                  "--set roofline` counts them; --expect takes your own.",
    [NO_FLOPS] = "no FLOPs were counted. Where counters are allowed, --measure or `ncu --set "
                 "roofline` counts them; --expect takes your own.",
    [NO_BYTES] = "no DRAM bytes were counted. Add dram__bytes.sum to ncu's metrics, or give your "
                 "own with --expect.",
    [SOME_FLOPS] = "some kinds of FLOPs (FP16, tensor or other) have no count, so there may be "
                   "more. --measure counts them, and so does `ncu --set full`, if you give its "
                   "report and not a CSV.",
    [NO_TIME] = "no time was recorded. Add gpu__time_duration.sum to ncu's metrics.",
    [NO_PEAK] =
        "a peak of this GPU is unknown. Name the GPU, or a file that describes it, with --device.",
    [NO_SUCH_UNIT] = "this GPU has no peak for that precision; `kmodel roofline --device NAME` "
                     "lists those that it has.",
    [NO_VERDICT] = "no roof is near, and it takes counters to tell latency from another busy unit. "
                   "`kmodel report --details --measure` collects them.",
    [NOMINAL_CLOCK] = "no clock was measured, so the roofs are those of the nominal clocks.",
    [MIXED] = "launches did different work or took very different times, so the figures are a mix. "
              "`kmodel report --launches` lists them.",
    [CACHED] = "the data stayed in L2, so its traffic says more than DRAM's.",
    [ABOVE_ROOF] = "the point lies above its roof. `kmodel validate` looks for the cause.",
};

static bool applies(const struct km_kernel *kernel, const void *caveat)
{
    const struct km_roofline *r = kernel->roofline;
    if (!r)
        return false;
    const bool has_flops = !isnan(r->flops);
    const bool has_bytes = !isnan(r->work.bytes[KM_DRAM].value);
    const bool lacks_compute_roof = r->flops > 0 && isnan(r->roofs.flops[r->precision]);
    const bool lacks_unit = lacks_compute_roof && kernel->typed && !isnan(r->roofs.flops[KM_FP32]);
    const bool all[CAVEATS] = {
        [NO_COUNTS] = !has_flops && !has_bytes,
        [NO_FLOPS] = !has_flops && has_bytes && !kernel->typed,
        [NO_BYTES] = has_flops && !has_bytes && !kernel->typed,
        [SOME_FLOPS] = has_flops && r->work.flops_incomplete,
        [NO_TIME] = !kernel->seconds.launches && isnan(r->work.seconds) && !kernel->typed,
        [NO_PEAK] = (lacks_compute_roof && !lacks_unit) ||
                    (has_bytes && isnan(r->roofs.bandwidth[KM_DRAM])),
        [NO_SUCH_UNIT] = lacks_unit,
        [NO_VERDICT] = r->bound == KM_BOUND_UNKNOWN && !isnan(r->fraction_of_roof),
        [NOMINAL_CLOCK] = r->nominal_clock && !isnan(r->least_seconds),
        [MIXED] = r->mixed,
        [CACHED] = r->cached,
        [ABOVE_ROOF] = r->fraction_of_roof > 1.05,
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
        const struct km_kernel *kernel = view->groups[i].kernel;
        const struct km_source *source = &view->profile->sources[kernel->source];
        if (!kernel->sample_count)
            continue;
        counted += fmax(kernel->seconds.total, 0);
        sampled |= source->timing == KM_TIMING_TRACE;
        cache = source->cache > cache ? source->cache : cache;
    }
    if (sampled)
        document_say(document, BLOCK_NOTE, "Kernels with counts make up %s of GPU time.",
                     km_show(counted / view->seconds, KM_UNIT_PERCENT).text);
    if (cache)
        document_say(document, BLOCK_NOTE, "%s",
                     cache == KM_CACHE_WARM ? "Caches were warm."
                                            : "Caches were flushed before each count.");
}

void say_caveats(struct document *document, const struct km_view *view)
{
    say_coverage(document, view);
    for (enum caveat caveat = 0; caveat < CAVEATS; caveat++)
        note_kernels(document, view, applies, &caveat, texts[caveat]);
}
