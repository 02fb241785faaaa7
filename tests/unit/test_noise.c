/* How often two runs are called different, on simulated launches. */
#include <gsl/gsl_randist.h>
#include <gsl/gsl_rng.h>

#include "analysis/diff/change.h"
#include "model/stats/noise.h"
#include "tests/unit/check.h"

enum { TRIALS = 1000, MOST_LAUNCHES = 500 };

/* Standard deviations, as shares of a launch's time. */
struct weather {
    size_t launches;
    double jitter;       /* from launch to launch */
    double wander;       /* a slow random walk over one run */
    double between_runs; /* an offset for the whole run */
    bool slow_start;     /* the first launch takes ten times as long */
};

static struct km_kernel simulate(gsl_rng *random, const struct weather *weather, double scale,
                                 double *durations)
{
    double level = gsl_ran_gaussian(random, weather->between_runs);
    for (size_t i = 0; i < weather->launches; i++) {
        level += gsl_ran_gaussian(random, weather->wander / sqrt((double)weather->launches));
        durations[i] = 1e5 * scale * exp(level + gsl_ran_gaussian(random, weather->jitter));
    }
    durations[0] *= weather->slow_start ? 10 : 1;
    return (struct km_kernel){.durations_ns = durations, .duration_count = weather->launches};
}

static double alarm_rate(struct weather weather, double slowdown, double threshold)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    double before[MOST_LAUNCHES] = {0};
    double after[MOST_LAUNCHES] = {0};
    int alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const struct km_kernel base = simulate(random, &weather, 1, before);
        const struct km_kernel new = simulate(random, &weather, slowdown, after);
        const struct km_difference difference = {.ratio = km_usual_seconds(&new) /
                                                          km_usual_seconds(&base),
                                                 .noise = km_noise_ratio(&base, &new, false)};
        alarms += km_difference_is_real(&difference, threshold);
    }
    gsl_rng_free(random);
    print_message("%zu launches, x%.2f, threshold %.2f: %.1f%%\n", weather.launches, slowdown,
                  threshold, 100.0 * alarms / TRIALS);
    return (double)alarms / TRIALS;
}

TEST(jitter_alone_is_rarely_called_a_change)
{
    for (size_t launches = 2; launches <= MOST_LAUNCHES; launches *= 5)
        assert_true(alarm_rate((struct weather){launches, 0.1}, 1, 0) <= 0.02);
}

TEST(drift_is_rarely_called_a_change_and_almost_never_gates)
{
    const struct weather drifting = {MOST_LAUNCHES, 0.02, 0.01, 0.01};
    assert_true(alarm_rate(drifting, 1, 0) <= 0.08);
    assert_true(alarm_rate(drifting, 1, 0.05) <= 0.01);
}

TEST(a_real_slowdown_is_seen_even_past_a_slow_first_launch)
{
    assert_true(alarm_rate((struct weather){MOST_LAUNCHES, 0.02, 0.01, 0.01}, 1.1, 0.05) >= 0.98);
    assert_true(alarm_rate((struct weather){20, 0.02, 0, 0, true}, 1.1, 0.05) >= 0.98);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jitter_alone_is_rarely_called_a_change),
        cmocka_unit_test(drift_is_rarely_called_a_change_and_almost_never_gates),
        cmocka_unit_test(a_real_slowdown_is_seen_even_past_a_slow_first_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
