/* --measure, and the commands that ask the machine about its GPUs. */
#pragma once

#include "cli/option.h"
#include "model/profile/profile.h"
#include "views/document.h"

struct measure_options {
    char **program; /* what follows --measure, ending with NULL; NULL without it */
    bool dry_run;
    int backend; /* an enum km_backend */
    int cache;   /* 0 for warm, 1 for cold */
    bool start_stop;
    struct optional_int skip, samples, shapes;
    struct texts metrics, excluded, ncu_arguments;
    const char *cupti, *ncu;
    const char *keep;
};

/* The options that shape a run. --measure itself is the parser's, since it ends the options. */
extern const struct option_group measure_group;

/* What the command wants of a run. */
struct measure_request {
    const struct texts *kernels; /* the --kernel patterns */
    const char *range;           /* the --range pattern, or NULL */
    bool details;                /* collect the counters behind details and findings as well */
    bool output_to_stderr;       /* standard output is reserved for the results */
};

/*
 * Runs the program and adds what was measured to the profile. `wait_status` is set even on
 * failure, to 0 if the program never started. A dry run succeeds and adds nothing. Signals stay
 * held until km_command_release_signals().
 */
bool measure_program(const struct measure_options *options, const struct measure_request *request,
                     struct km_profile *profile, int *wait_status, struct km_error *error);

/* The name for a run's files, without extension: "a.out", or "a.out.rank3" under a launcher. */
char *measure_file_stem(const struct measure_options *options);

/* The GPUs present, identified. Fails at once where there is no driver. The caller frees. */
bool present_gpus(struct km_device **gpus, size_t *count, struct km_error *error);

/* Measures the ceilings of the GPU at that CUDA index, and adds a table of them to the document. */
bool calibrate_gpu(int index, struct km_device *gpu, struct document *document,
                   struct km_error *error);

/* Fills the document for `kmodel doctor` and returns its exit status. */
int diagnose_machine(const struct measure_options *options, struct document *document);
