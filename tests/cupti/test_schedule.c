/* The host side of counting, against the toolkit's CUPTI or KMODEL_CUPTI. It needs no GPU. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collector/cuda/spread.h"
#include "collector/run/known.h"
#include "collector/run/metrics.h"
#include "tests/unit/check.h"

/*
 * The fewest passes found for the set, in any order. All but two of Blackwell's are for its tensor
 * types; `ncu --set roofline` takes at least 14 and 19 there.
 */
static const struct chip {
    const char *name;
    int capability;
    size_t passes;
} chips[] = {
    {"GV100", 70, 3},  {"TU102", 75, 3},  {"TU104", 75, 3},  {"TU106", 75, 3},  {"TU116", 75, 3},
    {"TU117", 75, 3},  {"GA100", 80, 5},  {"GA102", 86, 5},  {"GA103", 86, 5},  {"GA104", 86, 5},
    {"GA106", 86, 5},  {"GA107", 86, 5},  {"GA10B", 87, 5},  {"AD102", 89, 5},  {"AD103", 89, 5},
    {"AD104", 89, 5},  {"AD106", 89, 5},  {"AD107", 89, 5},  {"GH100", 90, 5},  {"GB100", 100, 5},
    {"GB102", 100, 5}, {"GB110", 103, 6}, {"GB10B", 110, 5}, {"GB202", 120, 7}, {"GB203", 120, 7},
    {"GB205", 120, 7}, {"GB206", 120, 7}, {"GB207", 120, 7}, {"GB20B", 121, 7}};

static struct km_plan plan;

static const char *library(void)
{
    const char *other = getenv("KMODEL_CUPTI");
    return other ? other : KMODEL_CUPTI_LIBRARY;
}

static int load(void **state)
{
    (void)state;
    struct km_error error;
    km_plan_add_roofline_metrics(&plan);
    return !km_cupti_bind(dlopen(library(), RTLD_LAZY), &error);
}

static bool is_known(const struct chip *chip)
{
    return chip->capability < 100 || km_cupti_release(km_cupti.version).major >= 13;
}

static struct km_schedule built(const struct km_plan *of, const char *chip, int capability)
{
    struct km_error error;
    struct km_schedule schedule;
    if (!km_schedule_build(of, &(struct km_chip){chip, capability}, &schedule, &error))
        fail_msg("%s: %s", chip, error.message);
    return schedule;
}

/* GTX 16 chips are Turing without tensor cores. CUPTI forgets Volta after 13.0. */
TEST(every_chip_has_its_metrics_in_few_passes)
{
    for (const struct chip *chip = chips + (km_cupti.version >= 130100);
         chip < chips + KM_COUNT(chips) && is_known(chip); chip++) {
        size_t count;
        const char **names = km_plan_metrics_for(&plan, chip->capability, &count);
        struct km_schedule schedule = built(&plan, chip->name, chip->capability);
        for (size_t i = 0; i < count; i++)
            if (km_schedule_find(&schedule, names[i]) < 0 &&
                !(strncmp(chip->name, "TU11", 4) == 0 && strstr(names[i], "ops_path")))
                fail_msg("%s lacks %s", chip->name, names[i]);
        if (schedule.passes > chip->passes)
            fail_msg("%s takes %zu passes", chip->name, schedule.passes);
        km_schedule_free(&schedule);
        free(names);
    }
}

/* Work on a dense tensor path that is not asked for would go uncounted. */
static void require_dense_paths(const struct km_schedule *schedule, const char *chip)
{
    CUpti_Profiler_Host_GetBaseMetrics_Params all = {
        CUpti_Profiler_Host_GetBaseMetrics_Params_STRUCT_SIZE, .pHostObject = schedule->host};
    __typeof__(cuptiProfilerHostGetBaseMetrics) *list;
    *(void **)&list = dlsym(dlopen(library(), RTLD_LAZY), "cuptiProfilerHostGetBaseMetrics");
    assert_int_equal(list(&all), CUPTI_SUCCESS);
    for (size_t i = 0; i < all.numMetrics; i++) {
        char name[256];
        snprintf(name, sizeof name, "%s.sum", all.ppMetricNames[i]);
        if (strstr(name, "sm__ops_path_tensor") == name && strstr(name, "_sparsity_off.sum") &&
            !strstr(name, "_int4") && !strstr(name, "_int1") &&
            km_schedule_find(schedule, name) < 0)
            fail_msg("%s has %s", chip, name);
    }
}

TEST(every_dense_tensor_path_is_counted)
{
    for (const struct chip *chip = chips + 1; chip < chips + KM_COUNT(chips) && is_known(chip);
         chip++) {
        if (chip->capability == chip[-1].capability)
            continue;
        struct km_schedule schedule = built(&plan, chip->name, chip->capability);
        require_dense_paths(&schedule, chip->name);
        km_schedule_free(&schedule);
    }
}

/* On GA100 the L2's counter alone takes two passes. */
TEST(a_spread_has_every_metric_in_groups_of_one_pass)
{
    for (const struct chip *chip = chips + 1; chip < chips + KM_COUNT(chips) && is_known(chip);
         chip++) {
        if (chip->capability == chip[-1].capability)
            continue;
        struct km_schedule whole = built(&plan, chip->name, chip->capability);
        struct km_spread spread = {&(struct km_chip){chip->name, chip->capability}, &whole};
        const struct km_schedule *first = km_spread_group(&spread, 0);
        assert_true(km_schedule_find(first, "gpu__time_duration.sum") >= 0);
        assert_true(km_schedule_find(first, "sm__ctas_launched.sum") >= 0);
        for (size_t i = 0; i < whole.count; i++) {
            bool found = false;
            for (size_t group = 0; group < spread.count; group++)
                found |= km_schedule_find(km_spread_group(&spread, group), whole.names[i]) >= 0;
            if (!found && !(chip->capability == 80 && strstr(whole.names[i], "lts2xbar")))
                fail_msg("%s: no group has %s", chip->name, whole.names[i]);
        }
        size_t without_tensor = 0;
        for (size_t group = 0; group < spread.count; group++) {
            assert_int_equal(km_spread_group(&spread, group)->passes, 1);
            without_tensor += km_spread_role(&spread, group) != KM_ROLE_TENSOR;
        }
        /* The self-check launches a kernel six times, and the first two are only watched. */
        assert_true(without_tensor + 2 <= KM_KNOWN_LAUNCHES);
        km_spread_free(&spread);
        km_schedule_free(&whole);
    }
}

TEST(a_metric_that_the_chip_lacks_takes_no_other_with_it)
{
    struct km_plan mixed = {0};
    km_plan_add_metric(&mixed, "dram__bytes_op_read.sum", false);
    km_plan_add_metric(&mixed, "dram__bytes_read.sum", false);
    km_plan_add_metric(&mixed, "no__such_metric.sum", false);
    km_plan_add_metric(&mixed, "pcie__read_bytes.sum", false);
    km_plan_add_metric(&mixed, "pcie__write_bytes.sum", false);
    km_plan_add_metric(&mixed, "sm__inst_executed.sum", false);
    struct km_schedule schedule = built(&mixed, "GH100", 90);
    assert_int_equal(km_schedule_find(&schedule, "no__such_metric.sum"), -1);
    assert_int_equal(km_schedule_find(&schedule, "dram__bytes_read.sum"), 0);
    assert_int_equal(km_schedule_find(&schedule, "sm__inst_executed.sum"), schedule.count - 1);
    km_schedule_free(&schedule);
    km_plan_free(&mixed);
}

TEST(an_unknown_chip_is_named)
{
    struct km_error error;
    struct km_schedule schedule;
    assert_false(km_schedule_build(&plan, &(struct km_chip){"GZ999", 200}, &schedule, &error));
    assert_non_null(strstr(error.message, "does not know the chip GZ999"));
    km_schedule_free(&schedule);
}

static struct km_image recorded_image(void)
{
    static uint8_t bytes[1 << 20];
    const char *corpus = getenv("KMODEL_CORPUS");
    if (!corpus && getenv("KMODEL_REQUIRE"))
        fail_msg("KMODEL_CORPUS is required");
    if (!corpus)
        skip();
    char path[4096];
    snprintf(path, sizeof path, "%s/cupti/ga107.counterdata", corpus);
    FILE *stream = fopen(path, "re");
    assert_non_null(stream);
    const struct km_image image = {bytes, fread(bytes, 1, sizeof bytes, stream)};
    fclose(stream);
    return image;
}

/* The GPU was a GA107 with 20 SMs, each with 128 FP32 lanes and 2 FP64 ones. */
TEST(a_recorded_image_evaluates)
{
    static const struct {
        const char *name;
        double value;
    } expected[] = {{"sm__cycles_active.sum", 40238},
                    {"smsp__sass_thread_inst_executed_op_integer_pred_on.sum", 300352},
                    {"sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained", 20 * 128},
                    {"sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained", 20 * 2}};
    const struct km_image image = recorded_image();
    struct km_plan wider = {0};
    km_plan_add_roofline_metrics(&wider);
    for (size_t i = 0; i < KM_COUNT(expected); i++)
        km_plan_add_metric(&wider, expected[i].name, true);
    struct km_schedule schedule = built(&wider, "GA107", 86);

    struct km_error error;
    size_t ranges;
    double values[128];
    assert_true(km_image_ranges(&image, &ranges, &error));
    assert_true(ranges == 1);
    assert_true(km_schedule_evaluate(&schedule, &image, 0, values, &error));
    for (size_t i = 0; i < KM_COUNT(expected); i++)
        assert_true(values[km_schedule_find(&schedule, expected[i].name)] == expected[i].value);
    assert_true(!isfinite(values[km_schedule_find(&schedule, "dram__bytes_read.sum")]));
    km_schedule_free(&schedule);
    km_plan_free(&wider);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_chip_has_its_metrics_in_few_passes),
        cmocka_unit_test(every_dense_tensor_path_is_counted),
        cmocka_unit_test(a_spread_has_every_metric_in_groups_of_one_pass),
        cmocka_unit_test(a_metric_that_the_chip_lacks_takes_no_other_with_it),
        cmocka_unit_test(an_unknown_chip_is_named),
        cmocka_unit_test(a_recorded_image_evaluates)};
    return cmocka_run_group_tests(tests, load, NULL);
}
