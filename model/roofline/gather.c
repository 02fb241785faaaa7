#include "model/roofline/gather.h"

#include "model/metrics/counters.h"
#include "model/metrics/readings.h"
#include "model/roofline/roofline.h"
#include "support/memory.h"

/* Of more counted launches than this, only these first ones are tried as the model for the rest. */
enum { MOST_CANDIDATES = 64 };

/* Only launches that know equally much are averaged, so that all means are over the same ones. */
static int worth(const struct km_sample *sample, const struct km_work *work, bool resembles)
{
    const bool knows[] = {km_known(work->seconds), km_known(work->all_flops.value),
                          km_known(work->bytes[KM_DRAM].value), resembles, !sample->warm_up};
    int worth = 0;
    for (size_t i = 0; i < KM_COUNT(knows); i++)
        worth = 2 * worth + knows[i];
    return worth;
}

/* Moves a mean by `weight` of the way to a value. What one launch lacks is lost for all. */
static void move(double *mean, double value, double weight)
{
    *mean += (value - *mean) * weight;
}

static void move_figure(struct km_figure *mean, struct km_figure figure, double weight)
{
    const double value = mean->value + (figure.value - mean->value) * weight;
    *mean = km_plus(*mean, figure);
    mean->value = value;
}

static void average_work(struct km_work *mean, const struct km_work *work, size_t count)
{
    const double by_launch = 1 / (double)count;
    move(&mean->seconds, work->seconds, by_launch);
    move(&mean->sparse_share, work->sparse_share, by_launch);
    move(&mean->instructions, work->instructions, by_launch);
    move(&mean->shared_wavefronts, work->shared_wavefronts, by_launch);
    move_figure(&mean->all_flops, work->all_flops, by_launch);
    for (int precision = 0; precision < KM_PRECISIONS; precision++) {
        /* A launch lists only the tensor types that it used. */
        struct km_figure *ours = &mean->flops[precision];
        struct km_figure theirs = work->flops[precision];
        if (precision > KM_FP16 && km_known(ours->value) != km_known(theirs.value))
            *(km_known(ours->value) ? &theirs : ours) = km_constant(0);
        move_figure(ours, theirs, by_launch);
    }
    for (int level = 0; level < KM_LEVELS; level++)
        move_figure(&mean->bytes[level], work->bytes[level], by_launch);
    mean->accumulator_unknown |= work->accumulator_unknown;

    const double by_time = by_launch * km_either(work->seconds / mean->seconds, 1);
    move(&mean->sm_hz, work->sm_hz, by_time);
    move(&mean->dram_hz, work->dram_hz, by_time);
    move(&mean->l2_hz, work->l2_hz, by_time);
    move(&mean->l2_peak, work->l2_peak, by_time);
    move(&mean->achieved_occupancy, work->achieved_occupancy, by_time);
    move(&mean->active_share, work->active_share, by_time);
    for (int unit = 0; unit < KM_BUSY_UNITS; unit++)
        move(&mean->busy[unit], work->busy[unit], by_time);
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

/* Counting a launch can change its clocks and its caches, so the margin is wide. */
static bool resemble(double seconds, double other)
{
    return !far_apart(seconds, other, 2, KM_TINY_SECONDS / 2);
}

/* The share of the kernel's time that went to launches of about this length. */
static double share_like(const struct km_kernel *facts, double seconds)
{
    double like = 0;
    double all = 0;
    for (size_t i = 0; i < facts->duration_count; i++) {
        all += facts->durations_ns[i];
        like += resemble(facts->durations_ns[i] / 1e9, seconds) ? facts->durations_ns[i] : 0;
    }
    return km_either(like / all, 1);
}

/* The length of the counted launch that speaks for the most time; NaN if all were counted. */
static double best_spokesman(const struct km_kernel *facts)
{
    double seconds = NAN;
    double most = 0;
    if (facts->sample_count >= facts->duration_count)
        return NAN;
    for (size_t i = 0; i < facts->sample_count && i < MOST_CANDIDATES; i++) {
        const double its = facts->samples[i].seconds;
        const double share = km_known(its) ? share_like(facts, its) : 0;
        seconds = share > most ? its : seconds;
        most = fmax(most, share);
    }
    return seconds;
}

static void gather_samples(const struct km_result *kernel, struct km_roofline *roofline)
{
    const struct km_kernel *facts = kernel->facts;
    const double spokesman = best_spokesman(facts);
    struct km_work first = roofline->work;
    double first_flops = NAN;
    bool flops_differ = false;
    int best = -1;
    for (size_t i = 0; i < facts->sample_count; i++) {
        const struct km_work work = km_sample_work(&facts->samples[i], &facts->launch, kernel->gpu);
        const int its_worth = worth(&facts->samples[i], &work, resemble(work.seconds, spokesman));
        /* FLOPs repeat almost exactly, even in a launch that is not warmed up. */
        first_flops = km_either(first_flops, work.all_flops.value);
        flops_differ |= far_apart(first_flops, work.all_flops.value, 1.05, 1e4);
        if (its_worth > best) {
            best = its_worth;
            first = work;
            *roofline = (struct km_roofline){.work = work, .counted_launches = 1};
        } else if (its_worth == best) {
            average_work(&roofline->work, &work, ++roofline->counted_launches);
            roofline->mixed |= different_traffic(&first, &work);
        }
    }
    const bool sampled = facts->sample_count && facts->sample_count < facts->duration_count;
    roofline->spoken_for = sampled ? share_like(facts, roofline->work.seconds) : 1;
    roofline->mixed |= flops_differ || roofline->spoken_for < 0.5;
}

/* A file of version 1 has the pipes only for its typical launch. */
static void add_pipes(const struct km_result *kernel, struct km_work *work)
{
    if (!km_known(work->busy[KM_BUSY_SM]) || km_known(work->busy[KM_BUSY_FMA]))
        return;
    struct km_readings typical;
    km_read_sample(&kernel->facts->typical, &typical);
    for (int pipe = KM_BUSY_TENSOR; pipe < KM_BUSY_UNITS; pipe++)
        work->busy[pipe] = km_either(work->busy[pipe], km_read(&typical, KM_Q_BUSY + pipe));
}

/* Declared counts fill only what no counter measured. */
static void declare(const struct km_counts *counts, struct km_work *work)
{
    if (!km_known(work->all_flops.value))
        work->all_flops = work->flops[counts->precision] = km_figure(counts->flops, KM_DECLARED);
    for (int level = 0; level < KM_LEVELS; level++) {
        if (km_known(work->bytes[level].value) || !km_known(counts->bytes[level]))
            continue;
        work->bytes[level] = km_figure(counts->bytes[level], KM_DECLARED);
        work->other_bytes[level] = level != KM_DRAM;
    }
}

void km_roofline_gather(const struct km_result *kernel, struct km_roofline *roofline)
{
    *roofline = (struct km_roofline){.work = km_unknown_work()};
    gather_samples(kernel, roofline);
    add_pipes(kernel, &roofline->work);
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
