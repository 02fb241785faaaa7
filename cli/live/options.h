/* From the options of --measure to what the collector takes. */
#pragma once

#include "cli/option.h"

#include "collector/run/ways.h"

struct km_wish;

struct measure_options {
    char **program; /* what follows --measure, ending with NULL; NULL without it */
    bool dry_run;
    int backend;  /* an enum km_backend */
    int cache;    /* 0 for warm, 1 for cold */
    int schedule; /* an enum km_schedule_choice */
    const char *way;
    bool check, start_stop;
    struct optional_int skip, samples, shapes;
    struct texts metrics, excluded, ncu_arguments;
    const char *cupti, *ncu;
    const char *keep;
};

/* The options that shape a run. --measure itself is the parser's, since it ends the options. */
extern const struct option_spec measure_specs[];

/* What the command wants of a run. */
struct measure_request {
    const struct texts *kernels; /* the --kernel patterns */
    const char *range;           /* the --range pattern, or NULL */
    bool details;                /* collect the counters behind details and findings as well */
    const char *const *metrics;  /* to collect too, where the GPU has them */
    size_t metric_count;
    bool output_to_stderr; /* standard output is reserved for the results */
};

/* Checks the options. The plan borrows their text; free it even on failure. */
bool plan_from_options(const struct measure_options *options, const struct measure_request *request,
                       struct km_plan *plan, struct km_error *error);

struct km_wish wish_from_options(const struct measure_options *options, const struct km_plan *plan);

/* The name for a run's files, without extension: "a.out", or "a.out.rank3" under a launcher. */
char *measure_file_stem(const struct measure_options *options);
