/* One kernel's work: the mean over its counted launches, or what the user declared. */
#include "model/metrics/counters.h"
#include "model/roofline/roofline.h"

double km_work_flops(const struct km_work *work)
{
    double total = NAN;
    for (int precision = 0; precision < KM_PRECISIONS; precision++)
        if (!isnan(work->flops[precision].value))
            total = fmax(total, 0) + work->flops[precision].value;
    return total;
}

/* Only launches that know equally much are averaged, so that all means are over the same ones. */
static int worth(const struct km_sample *sample, const struct km_work *work)
{
    const bool knows[] = {!isnan(work->seconds), !isnan(km_work_flops(work)),
                          !isnan(work->bytes[KM_DRAM].value), !sample->warm_up};
    int worth = 0;
    for (size_t i = 0; i < sizeof knows / sizeof *knows; i++)
        worth = 2 * worth + knows[i];
    return worth;
}

/* Moves a mean towards the n-th value. A value that one launch lacks is lost for all. */
static void average(double *mean, double value, size_t n)
{
    *mean += (value - *mean) / (double)n;
}

static void average_work(struct km_work *mean, const struct km_work *work, size_t n)
{
    average(&mean->seconds, work->seconds, n);
    /* Clocks and shares are per unit of time. */
    const double weight = isnan(mean->seconds) ? 1 : work->seconds / mean->seconds;
    double *const rates[] = {&mean->sm_hz, &mean->dram_hz, &mean->l2_hz, &mean->achieved_occupancy};
    const double values[] = {work->sm_hz, work->dram_hz, work->l2_hz, work->achieved_occupancy};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        average(rates[i], *rates[i] + weight * (values[i] - *rates[i]), n);
    for (int unit = 0; unit < KM_BUSY_UNITS; unit++)
        average(&mean->busy[unit],
                mean->busy[unit] + weight * (work->busy[unit] - mean->busy[unit]), n);
    for (int precision = 0; precision < KM_PRECISIONS; precision++)
        average(&mean->flops[precision].value, work->flops[precision].value, n);
    for (int level = 0; level < KM_LEVELS; level++)
        average(&mean->bytes[level].value, work->bytes[level].value, n);
    average(&mean->sparse_share, work->sparse_share, n);
    mean->flops_incomplete |= work->flops_incomplete;
    mean->accumulator_unknown |= work->accumulator_unknown;
}

static bool far_apart(double a, double b, double ratio, double noise)
{
    return fmax(a, b) > ratio * fmin(a, b) && fabs(a - b) > noise;
}

/* Bytes vary with what the caches held, and time with the clocks. */
static bool different_traffic(const struct km_work *a, const struct km_work *b)
{
    return far_apart(a->bytes[KM_DRAM].value, b->bytes[KM_DRAM].value, 1.25, 4e6) ||
           far_apart(a->seconds, b->seconds, 1.5, KM_RELIABLE_SECONDS);
}

static void gather_samples(const struct km_result *kernel, const struct km_device *device,
                           struct km_roofline *roofline)
{
    struct km_work first = roofline->work;
    double first_flops = NAN;
    bool flops_differ = false;
    int best = -1;
    for (size_t i = 0; i < kernel->facts->sample_count; i++) {
        const struct km_work work =
            km_sample_work(&kernel->facts->samples[i], &kernel->facts->launch, device);
        const int its_worth = worth(&kernel->facts->samples[i], &work);
        /* FLOPs repeat almost exactly, even in a launch that is not warmed up. */
        first_flops = isnan(first_flops) ? km_work_flops(&work) : first_flops;
        flops_differ |= far_apart(first_flops, km_work_flops(&work), 1.05, 1e4);
        if (its_worth > best) {
            best = its_worth;
            first = work;
            *roofline = (struct km_roofline){.work = work, .counted_launches = 1};
        } else if (its_worth == best) {
            average_work(&roofline->work, &work, ++roofline->counted_launches);
            roofline->mixed |= different_traffic(&first, &work);
        }
    }
    roofline->mixed |= flops_differ;
}

/* Declared counts fill only what no counter measured. */
static void declare(const struct km_counts *counts, struct km_work *work)
{
    if (isnan(km_work_flops(work)) && !isnan(counts->flops)) {
        work->flops[counts->precision] = (struct km_figure){counts->flops, KM_DECLARED};
        work->flops_incomplete = false;
    }
    for (int level = 0; level < KM_LEVELS; level++) {
        if (!isnan(work->bytes[level].value) || isnan(counts->bytes[level]))
            continue;
        work->bytes[level] = (struct km_figure){counts->bytes[level], KM_DECLARED};
        work->other_bytes[level] = level != KM_DRAM;
    }
}

void km_roofline_gather(const struct km_result *kernel, const struct km_device *device,
                        struct km_roofline *roofline)
{
    *roofline = (struct km_roofline){.work = km_unknown_work()};
    gather_samples(kernel, device, roofline);
    if (!roofline->counted_launches && kernel->seconds.mean > 0)
        roofline->work.seconds = kernel->seconds.mean;
    /* A few counted launches cannot stand for launches of two different lengths. */
    roofline->mixed |= far_apart(kernel->seconds.lower_quartile, kernel->seconds.upper_quartile,
                                 1.5, KM_RELIABLE_SECONDS);
    if (kernel->facts->typed)
        declare(kernel->facts->typed, &roofline->work);
    if (kernel->declared)
        declare(kernel->declared, &roofline->work);
}
