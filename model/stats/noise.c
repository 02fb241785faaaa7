/*
 * Launches of one run are not independent: clocks and temperature drift. So the test is Welch's, at
 * 99%, on the logarithms of a few consecutive batches. Drift between runs cannot be seen from
 * inside one at all, so a fixed allowance is added for it.
 */
#include "model/stats/noise.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>
#include <string.h>

#include "model/stats/times.h"
#include "support/memory.h"

#define DRIFT_BETWEEN_RUNS 0.03

enum { MOST_BATCHES = 10, LEAST_BATCH = 3 };

/* The mean without the highest and lowest tenth; for a handful, the median. */
static double centre(const double *values, size_t count)
{
    double *sorted = memcpy(km_resize(NULL, count, sizeof *sorted), values, count * sizeof *sorted);
    gsl_sort(sorted, 1, count);
    const double result =
        gsl_stats_trmean_from_sorted_data(count < 10 ? 0.5 : 0.1, sorted, 1, count);
    free(sorted);
    return result;
}

double km_usual_seconds(const struct km_kernel *kernel)
{
    if (kernel->summary.launches || !kernel->duration_count)
        return km_kernel_times(kernel).mean;
    return centre(kernel->durations_ns, kernel->duration_count) / 1e9;
}

/* The variance of the mean of the batches' logarithms. */
static double variance(const double *values, size_t count, double *freedom)
{
    size_t batches = count < LEAST_BATCH * LEAST_BATCH ? count : count / LEAST_BATCH;
    batches = batches < MOST_BATCHES ? batches : MOST_BATCHES;
    double logs[MOST_BATCHES];
    for (size_t i = 0; i < batches; i++) {
        const size_t first = i * count / batches;
        logs[i] = log(fmax(1e-9, centre(values + first, (i + 1) * count / batches - first)));
    }
    *freedom = (double)batches - 1;
    return gsl_stats_variance(logs, 1, batches) / (double)batches;
}

static double interval(double variance, double freedom)
{
    return variance > 0 ? gsl_cdf_tdist_Pinv(0.995, freedom) * sqrt(variance) : 0;
}

static double independent_interval(const struct km_kernel *a, const struct km_kernel *b)
{
    double freedom_a;
    double freedom_b;
    const double va = variance(a->durations_ns, a->duration_count, &freedom_a);
    const double vb = variance(b->durations_ns, b->duration_count, &freedom_b);
    return interval(va + vb, (va + vb) * (va + vb) / (va * va / freedom_a + vb * vb / freedom_b));
}

/* Launches that do different work repeat in the same order, so launch by launch they cancel. */
static double paired_interval(const struct km_kernel *a, const struct km_kernel *b)
{
    double *ratios = km_resize(NULL, a->duration_count, sizeof *ratios);
    for (size_t i = 0; i < a->duration_count; i++)
        ratios[i] = fmax(1, b->durations_ns[i]) / fmax(1, a->durations_ns[i]);
    double freedom;
    const double spread = variance(ratios, a->duration_count, &freedom);
    free(ratios);
    return interval(spread, freedom);
}

double km_noise_ratio(const struct km_kernel *a, const struct km_kernel *b, bool mixed)
{
    if (a->duration_count < 2 || b->duration_count < 2)
        return NAN;
    const double least = fmin(mixed ? NAN : independent_interval(a, b),
                              a->duration_count == b->duration_count ? paired_interval(a, b) : NAN);
    return exp(hypot(least, DRIFT_BETWEEN_RUNS));
}
