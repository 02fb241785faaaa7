/* The kernels of one chart: their order, their shares of the time, and their names. */
#pragma once

#include "analysis/view.h"
#include "plots/sheet.h"

/* No chart has room to name more. */
enum { CAST_MOST_NAMES = 200 };

struct cast_member {
    const struct km_result *kernel;       /* as it was in the last run that has it */
    const struct km_result *const *steps; /* as it was in each run of a series, or NULL */
    double share; /* of the time of its own GPU, or in a series of its own run */
};

/* Its arrays belong to the sheet. */
struct cast {
    const struct km_analysis *analysis;
    struct cast_member *members;
    size_t count;
    const char *const *runs; /* the names of a series' runs; NULL if there is no series */
    size_t run_count;        /* 1 if there is none */
    bool kernels_are_runs;   /* the series is of the kernels of one file, and has one member */
    const char *noun;        /* "kernel" or "operator" */
    bool several_wholes;     /* the shares are of different runs, so they do not add up */
};

/* By falling share of the time if `by_share`, else by falling time. */
struct cast cast_of(struct km_sheet *sheet, const struct km_view *view, bool by_share);

/* Moves the members that are wanted to a new cast. */
struct cast cast_take(struct km_sheet *sheet, struct cast *cast,
                      bool (*wanted)(const struct km_result *, const void *context),
                      const void *context);

/* How many members to name: `top` if the user chose it, else about `usual`. */
size_t cast_named(const struct cast *cast, int top, int usual);

/* The labels of the first `count`, each with whatever tells it from the others: its grid... */
const char **cast_names(struct km_sheet *sheet, const struct cast *cast, size_t count,
                        bool with_gpus);

/* The name of the GPU if all members ran on one, else NULL. */
const char *cast_gpu(const struct cast *cast);

/* Without the maker's name, to follow that of a kernel. */
const char *cast_short_gpu(const struct km_device *gpu);

/* The runs of a series may each describe one GPU in their own words. */
bool cast_same_gpu(const struct cast *cast, const struct km_device *a, const struct km_device *b);

/* "derived", "declared"...; "" for what was counted, and for a prediction, which has its own mark.
 */
const char *cast_origin(enum km_origin origin);

/* What stands before a bound; "" for an exact figure. */
const char *cast_sign(struct km_figure figure);

/* A share of the time, with one decimal, so that a column of them lines up. */
const char *cast_share_text(struct km_sheet *sheet, double share);

const char *cast_share_meaning(const struct cast *cast);

/* Says so if the input has gaps. A chart then gives no shares of the time. */
void cast_note_gaps(struct km_sheet *sheet, const struct cast *cast);

/* Whether it is only a launch that the user described, whose name says nothing. */
bool is_hypothetical(const struct km_result *kernel);
