/* Joining the launches of a round, each counted in one pass, into one sample. */
#pragma once

#include "model/profile/profile.h"

/* A zeroed one is empty. It is for the log of one process. */
struct km_rounds {
    struct km_index numbers;
    struct km_round_parts *items;
    size_t count;
};

/* All that is known of the launches of one shape. */
struct km_history {
    double *ns;
    size_t count;
    double sum;
    bool varied; /* in their arguments */
};

void km_history_add(struct km_history *history, double ns);

/* Adds a launch's part. `flags` are of enum km_piece, and `fields` are the rest of its line. */
void km_rounds_add(struct km_rounds *rounds, long long number, unsigned flags, long long ns,
                   char *fields, struct km_profile *profile);

/* The nanoseconds of a round's first launch, or -1. */
long long km_rounds_time(const struct km_rounds *rounds, long long number);

/*
 * Gives `record` the metrics of a round, which last until the rounds are freed. Those of launches
 * that may have done other work than the first are kept only if the shape's times show that they
 * did not; false if any were left out.
 */
bool km_rounds_join(struct km_rounds *rounds, long long number, const struct km_history *history,
                    struct km_record *record);

void km_rounds_free(struct km_rounds *rounds);
