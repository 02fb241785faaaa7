/* Results merged into the coarser kernels that commands show. */
#pragma once

#include "analysis/analysis.h"

/* One modelled kernel that has the launches of all these. Its memory belongs to the analysis. */
struct km_result *km_kernels_merge(struct km_analysis *analysis,
                                   const struct km_result *const *members, size_t count);

enum km_grouping {
    KM_BY_SHAPE,    /* name and launch shape, over all ranks and NVTX ranges */
    KM_BY_OPERATOR, /* a row for each operator and input shape, and not for kernels */
    KM_BY_NAME,
    KM_BY_BASE_NAME, /* all instances of a template together */
    KM_BY_ENTRY,     /* as the profile holds them */
};

/* Whether a group may hold launches of several shapes. */
bool km_grouping_mixes_shapes(enum km_grouping grouping);

/* A kernel of a view, with the least and most time that one rank spent in it. */
struct km_group {
    const struct km_result *kernel;
    int ranks;
    double rank_min_seconds, rank_max_seconds;
    struct km_figure
        most_saving; /* seconds, over all its launches: the headroom of the busiest unit */
};

/* Its memory belongs to the analysis. */
struct km_view {
    struct km_analysis *analysis;
    struct km_group *groups;
    size_t count;
    double seconds; /* of all its launches */
    bool of_operators;
};

/* Ranked by total time. */
struct km_view km_view_of(struct km_analysis *analysis, enum km_grouping grouping);

/* Ranked by the time that could be saved. */
struct km_view km_view_by_stake(struct km_analysis *analysis, enum km_grouping grouping);

/* What share of the view's time this is. Unknown if launches may be missing from the profile. */
double km_view_share(const struct km_view *view, double seconds);
