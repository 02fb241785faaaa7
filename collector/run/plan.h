/* What kmodel asks of the injected library. It is the file "plan" in the folder of a run. */
#pragma once

#include <stdio.h>

#include "support/memory.h"
#include "support/texts.h"

/* The variable that names the folder. Each measured process adds a log to it. */
#define KM_RUN_VARIABLE "KMODEL_RUN"
#define KM_PLAN_FILE "plan"
#define KM_LOG_EXTENSION ".log"

/* Parts of the names of kernels that wait for other kernels, and so would hang if replayed. */
extern const char *const km_waiting_kernels[]; /* ends with NULL */

enum { KM_ANY_CAPABILITY = 9999, KM_USUAL_SAMPLES = 2, KM_USUAL_SHAPES = 8, KM_MORE_SHAPES = 56 };

/* Bytes of GPU memory. Patching loads every function of the kernel's module, and keeps it. */
enum { KM_ROOM_FOR_PATCHES = 512 << 20 };

/* What the collector must know of a metric, to schedule it and to check a sample. */
enum km_role {
    KM_ROLE_OTHER,
    KM_ROLE_DURATION,
    KM_ROLE_BLOCKS,   /* that were launched */
    KM_ROLE_PATCHED,  /* counted by code that CUPTI adds to the kernel, in a pass of its own */
    KM_ROLE_TENSOR,   /* the work or the peak of one tensor path */
    KM_ROLE_GATE,     /* instructions that show that there is tensor work */
    KM_ROLE_NOT_GATE, /* those of them that are no such work */
};

struct km_plan_metric {
    const char *name;
    int oldest, newest; /* the compute capabilities that it is for */
    bool named;         /* by the user, so a GPU that lacks it is worth an error */
    int role;           /* an enum km_role */
};

enum km_counting { KM_COUNT_NOTHING, KM_COUNT_OUTSIDE_JOBS, KM_COUNT_EVERYWHERE };

enum km_schedule_choice { KM_SCHEDULE_AUTO, KM_SCHEDULE_SPREAD, KM_SCHEDULE_REPLAY };

/* What tracing does while a launch is counted. */
enum km_tracing { KM_TRACING_PAUSED, KM_TRACING_ALWAYS, KM_TRACING_NEVER };

/* The parts of CUPTI that a way of measuring does without. */
struct km_way_settings {
    int tracing; /* an enum km_tracing */
    int never_replay, never_patch, no_graphs;
};

/* Why a process stopped counting. */
enum km_trouble {
    KM_TROUBLE_NONE,
    KM_TROUBLE_WRONG,   /* another way may work */
    KM_TROUBLE_REFUSED, /* no way of CUPTI's will */
    KM_TROUBLE_BUSY,    /* nor will any now, but that may pass */
};

/* What a "sample" line says of its launch's part in a round. */
enum km_piece {
    KM_PIECE_FIRST = 1,
    KM_PIECE_LAST = 2,
    KM_PIECE_WARM_UP = 4,
    KM_PIECE_REPEAT = 8,  /* an earlier round had the same arguments */
    KM_PIECE_UNLIKE = 16, /* its arguments or its time are not those of the first */
    KM_PIECE_TENSOR = 32, /* some of the tensor paths */
    KM_PIECE_FAILED = 64,
    KM_PIECE_MORE_TENSOR = 128,  /* the next group has more of them */
    KM_PIECE_OTHER_STRUCT = 256, /* only an argument that is a struct differs from the first's */
    KM_PIECE_UNTIMED = 512,      /* it has no time to compare with the first's */
    KM_PIECE_VARIED = 1024,      /* its shape has been launched with other arguments */
};

/* Whether two times, in nanoseconds, are too far apart for the same work. */
bool km_times_differ(double a, double b);

/* A zeroed plan is empty. Text is borrowed, or lies in the arena. */
struct km_plan {
    int counting; /* an enum km_counting */
    int cold;
    int start_stop;
    int keep_images;
    int skip, samples, shapes;
    int more_shapes; /* for those that are far larger, or frequent */
    int schedule;    /* an enum km_schedule_choice */
    struct km_way_settings way;
    const char *cupti;    /* for a process that has loaded none; may be NULL */
    const char *range;    /* a pattern: count only inside these NVTX ranges; may be NULL */
    const char **kernels; /* patterns: count only these */
    size_t kernel_count;
    const char **excluded; /* patterns: these wait for others */
    size_t excluded_count;
    struct km_plan_metric *metrics;
    size_t metric_count;
    struct km_arena arena;
};

/* Checks patterns, and adds them to one of a plan's lists. */
bool km_plan_add_patterns(const struct texts *texts, const char ***patterns, size_t *count,
                          struct km_error *error);

/* The plan as text, which the caller frees. */
char *km_plan_text(const struct km_plan *plan);

void km_plan_read(FILE *stream, struct km_plan *plan);
void km_plan_free(struct km_plan *plan);

/*
 * The names of the metrics for a compute capability, each once, in an array that the caller frees.
 * For 0, an unknown GPU, they are those of every GPU from Ampere on.
 */
const char **km_plan_metrics_for(const struct km_plan *plan, int compute_capability, size_t *count);

enum km_role km_plan_role(const struct km_plan *plan, const char *name);

/* Whether every pass that can have such a metric is given it, to check the launch by. */
bool km_role_is_check(enum km_role role);
