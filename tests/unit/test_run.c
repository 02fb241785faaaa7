/* The parts of a run that the command-line tests cannot reach quickly: hangs and damaged logs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collector/run/folder.h"
#include "collector/run/logs.h"
#include "collector/run/watch.h"
#include "model/stats/interval.h"
#include "tests/unit/check.h"

#define SHAPE "shape\t0\t8\t1\t1\t256\t1\t1\t0\t0\t0\t32\t0\t0\t-1\t-1\t\tkernel\n"

static char *folder;

static int make_folder(void **state)
{
    (void)state;
    struct km_error error;
    folder = km_folder_create(".", "test-run", &error);
    return !folder;
}

static int remove_folder(void **state)
{
    (void)state;
    km_folder_remove(folder);
    free(folder);
    return 0;
}

static void append(const char *text)
{
    char *path = km_format("%s/process" KM_LOG_EXTENSION, folder);
    FILE *stream = fopen(path, "ae");
    fputs(text, stream);
    fclose(stream);
    free(path);
}

TEST(a_replay_that_does_not_end_is_noticed)
{
    struct km_watch watch = {folder};
    append(SHAPE "launch\t0\t5\nreplay\tspin\nlaun");
    km_watch_update(&watch, 10);
    km_watch_update(&watch, 69);
    assert_null(km_watch_stuck(&watch, 60));
    km_watch_update(&watch, 71);
    assert_string_equal(km_watch_stuck(&watch, 60), "spin");

    append("ch\t0\t5\nresume\nsample\t0\t0\tgpu__time_duration.sum=5\n");
    km_watch_update(&watch, 200);
    assert_null(km_watch_stuck(&watch, 60));
    assert_int_equal(watch.launches, 3);
    assert_int_equal(watch.counted, 1);
    km_watch_free(&watch);
}

static bool has_note(const struct km_profile *profile, const char *part)
{
    for (size_t i = 0; i < profile->note_count; i++)
        if (strstr(profile->notes[i], part))
            return true;
    return false;
}

TEST(a_line_that_a_full_disk_cut_is_not_read_as_a_shorter_time)
{
    struct km_profile profile = {0};
    km_profile_add_source(&profile, "program", "measured run");
    append(SHAPE "launch\t0\t12345\nlaunch\t7\t1\nlaunch\t0\t12");
    assert_int_equal(km_logs_read(folder, &(struct km_plan){0}, &profile).launches, 1);
    assert_near(profile.kernels[0].durations_ns[0], 12345, 0);
    assert_true(has_note(&profile, "no room for its log"));
    km_profile_free(&profile);
}

TEST(launches_that_another_profiler_took_are_missed)
{
    struct km_profile profile = {0};
    km_profile_add_source(&profile, "program", "measured run");
    append(SHAPE "launch\t0\t5\nend\t10\n");
    assert_int_equal(km_logs_read(folder, &(struct km_plan){0}, &profile).launches, 1);
    assert_true(has_note(&profile, "lacks 9 of the 10 launches"));
    km_profile_free(&profile);
}

/* The deviation of 1 to 5 is the root of 2.5, and tables give 2.776 for 4 degrees of freedom. */
TEST(an_interval_is_students)
{
    const struct km_interval interval = km_mean_interval((double[]){1, 2, 3, 4, 5}, 5);
    assert_near(interval.high - 3, 2.776 * sqrt(2.5 / 5), 1e-3);
    assert_near(interval.low + interval.high, 6, 1e-12);
    assert_true(isnan(km_mean_interval((double[]){1}, 1).low) != 0);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_replay_that_does_not_end_is_noticed),
        IN_FOLDER(a_line_that_a_full_disk_cut_is_not_read_as_a_shorter_time),
        IN_FOLDER(launches_that_another_profiler_took_are_missed),
        cmocka_unit_test(an_interval_is_students)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
