/* The command line. An option means the same in every command that takes it. */
#pragma once

#include "cli/chart_options.h"
#include "cli/live/measure.h"

struct input_options {
    struct texts devices, kernels, renames, rules;
    const char *process, *range;
};

struct launch_options {
    struct km_override set[KM_LAUNCH_PARTS];
    struct optional_int blocks_per_sm;
    struct optional_ratio min_occupancy;
    int order; /* an enum km_launch_order */
    bool only_failures;
    bool explain, recompile;
};

struct count_options {
    struct texts points, expectations;
};

struct report_options {
    bool launches, details, explain, settings;
};

struct source_options {
    struct texts folders;
    struct optional_int top;
    bool sass, innermost;
};

struct predict_options {
    struct texts from;
    double sm_hz, dram_hz;
};

struct output_options {
    int format;
    const char *save;
    const char *raw; /* a pattern; "" without one */
};

struct gpu_options {
    struct optional_int index;
    const char *save;
};

struct options {
    const char **files;
    size_t file_count;
    bool help;
    struct input_options input;
    struct launch_options launch;
    struct count_options counts;
    struct optional_int grouping; /* a km_grouping */
    struct report_options report;
    struct source_options source;
    struct predict_options predict;
    struct optional_ratio threshold;
    struct gpu_options gpu;
    struct output_options output;
    struct chart_options chart;
    struct measure_options measure;
};

enum group {
    GROUP_INPUT,
    GROUP_LAUNCH,
    GROUP_ADVICE,
    GROUP_PREDICT,
    GROUP_COUNTS,
    GROUP_ANY_ROWS,
    GROUP_REPORT,
    GROUP_ROWS,
    GROUP_SOURCE_DIR,
    GROUP_SOURCE,
    GROUP_DIFF,
    GROUP_GPU,
    GROUP_FORMAT,
    GROUP_SAVE,
    GROUP_CHART,
    GROUP_PROGRAM,
    GROUP_MEASURE,
    GROUPS
};

extern const struct option_group option_groups[GROUPS];
