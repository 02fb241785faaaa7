/* Choosing the best way of measuring that passes the self-check on this machine. */
#pragma once

#include "collector/run/machine.h"
#include "collector/run/trial.h"

struct km_wish {
    enum km_backend backend;
    const struct km_way *way; /* to take without a check, or NULL */
    bool afresh;              /* what is remembered does not count */
    const char *program;      /* its path, or NULL for none in particular */
    bool launcher;            /* the program starts a job, whose GPUs may be elsewhere */
    bool in_job;              /* kmodel is a rank of one */
    const char *cupti, *ncu;  /* the user's choices, or NULL */
    void (*on_check)(void);   /* called before the first self-check, or NULL */
};

/* Set the wish, and zero the rest. */
struct km_ladder {
    struct km_wish wish;
    struct km_machine machine;
    struct km_way_trial trials[KM_WAYS];
    const char *obstacles[KM_WAYS]; /* why a way could not even be tried */
    const struct km_way *way;       /* the one chosen */
    const char *line;               /* says which, and why */
    const char *ncu, *own_cupti, *key;
    bool checked; /* just now */
    struct km_arena arena;
};

/* Chooses a way, and fills in all of the plan and of the run that follows from it. */
bool km_ladder_climb(struct km_ladder *ladder, struct km_plan *plan, struct km_run *run,
                     struct km_error *error);

/* Fails for a metric that the user named and the GPU lacks, where that can be known beforehand. */
bool km_ladder_check_metrics(struct km_ladder *ladder, const struct km_plan *plan,
                             struct km_error *error);

/* Remembers what a run has shown of its way. Returns a sentence if the next run will step down. */
const char *km_ladder_learn(struct km_ladder *ladder, const struct km_run *run);

/* What became of a way. `state` is NULL for one that was never considered. */
struct km_step_taken {
    const char *state, *details;
    bool passed;
};

struct km_step_taken km_ladder_step(struct km_ladder *ladder, const struct km_way *way);

/* Why CUPTI cannot count at its best, or NULL. */
const char *km_ladder_against_cupti(struct km_ladder *ladder);

/* All that a bug report needs, or NULL if no check failed just now. It has no environment. */
const char *km_ladder_evidence(struct km_ladder *ladder);

void km_ladder_free(struct km_ladder *ladder);
