/* A whole run's time on each of several targets. */
#pragma once

#include "analysis/predict/kernel.h"
#include "analysis/view.h"

enum { KM_MOST_TARGETS = 1024, KM_MOST_PREDICTIONS = 1000000 };

/* One target. Times are sums over all launches, and leave out communication. */
struct km_projection {
    const struct km_target *target;
    struct km_prediction *rows; /* one for each kernel of the view */
    double covered;             /* the measured time of the kernels that were predicted */
    double seconds, low, high;  /* their predicted time; NaN if there are none */
    double run_seconds;         /* the span with these kernels, and all else as it was; or NaN */
    bool complete;              /* no timed kernel was declined */
    enum km_bound bound;        /* that of over half of the predicted time, if there is one */
};

/* Its memory belongs to the view's analysis. */
struct km_projections {
    const struct km_view *view;
    struct km_projection *items; /* those that cover the most first, and of them the fastest */
    size_t count;
    double measured; /* all kernels' time, without communication */
    /* Means over the traced GPUs, or NaN: the span, and the moments of it that had no kernel. */
    double span, idle, transfers;
    struct km_projection nominal; /* the input's own GPUs at their nominal clocks */
};

/* Fails if a target lacks what a prediction needs, or there would be too many. */
bool km_predict_run(const struct km_view *view, const struct km_target *targets, size_t count,
                    struct km_projections *projections, struct km_error *error);

/*
 * A target for each device (or else for the input's own GPU) and each launch of the query's sweeps.
 * `clocks` gives the rest. They belong to the arena.
 */
struct km_target *km_targets_of(const struct km_query *query, const struct km_target *clocks,
                                struct km_arena *arena, size_t *count);
