#include "model/stats/times.h"

#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

#include "support/memory.h"

/* Selecting the middle leaves the lesser values before it, so each half holds its own quartile. */
static void spread(const double *ns, size_t count, double mean, struct km_times *times)
{
    double *scratch = km_resize(NULL, count, sizeof *scratch);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        scratch[i] = ns[i];
        squares += (ns[i] - mean) * (ns[i] - mean);
    }
    times->deviation = count > 1 ? sqrt(squares / (double)(count - 1)) / 1e9 : NAN;
    const size_t half = count / 2;
    const double middle = gsl_stats_select(scratch, 1, count, half);
    times->median = (middle + (count % 2 ? middle : gsl_stats_max(scratch, 1, half))) / 2e9;
    if (count >= 4) {
        times->lower_quartile = gsl_stats_select(scratch, 1, half, count / 4) / 1e9;
        times->upper_quartile =
            gsl_stats_select(scratch + half, 1, count - half, count - 1 - count / 4 - half) / 1e9;
    }
    free(scratch);
}

struct km_times km_kernel_times(const struct km_kernel *kernel)
{
    const size_t count = kernel->duration_count;
    const struct km_summary *summary = &kernel->summary;
    struct km_times times = {count + summary->launches, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (!times.launches)
        return times;

    double total_ns = 0;
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        const double ns = kernel->durations_ns[i];
        total_ns += ns;
        least = ns < least ? ns : least;
        most = ns > most ? ns : most;
    }
    times.total = total_ns / 1e9 + summary->total;
    times.mean = times.total / (double)times.launches;
    if (count) {
        times.min = least / 1e9;
        times.max = most / 1e9;
    }
    if (summary->launches) {
        times.min = fmin(times.min, summary->min);
        times.max = fmax(times.max, summary->max);
        return times;
    }

    spread(kernel->durations_ns, count, total_ns / (double)count, &times);
    return times;
}
