/* Which lines cost the time, the traffic and the spills? */
#pragma once

#include "model/profile/listing.h"

/* What instructions can be ranked and summed by. */
enum km_cost {
    KM_COST_SAMPLES,
    KM_COST_INSTRUCTIONS,
    KM_COST_EXCESS_SECTORS,
    KM_COST_EXCESS_WAVEFRONTS,
    KM_COST_LOCAL_SECTORS,
    KM_COST_IDLE_THREADS,
    KM_COST_FP64,    /* executed by warps */
    KM_COST_UNFUSED, /* FADD and FMUL, likewise */

    /* These count instructions in the code, however often they ran. */
    KM_COST_SPILL_CODE,
    KM_COST_LOCAL_CODE,
    KM_COST_FP64_CODE,
    KM_COSTS
};

/* The instructions of one source line; where there is none, one counted instruction or function. */
struct km_line {
    struct km_place place;
    const struct km_instruction **instructions; /* by function and offset */
    size_t count;
    struct km_tallies tallies; /* NaN for what was not counted */
    double costs[KM_COSTS];    /* likewise */
};

struct km_lines {
    const struct km_listing *listing;
    struct km_line *items; /* the hottest first */
    size_t count;
    struct km_line total;
};

/* With `innermost`, inlined code stays on its own lines. */
struct km_lines km_lines_of(const struct km_listing *listing, bool innermost);
void km_lines_free(struct km_lines *lines);

/* The reason of most of a line's samples, or NULL. */
const char *km_line_top_stall(const struct km_lines *lines, const struct km_line *line,
                              double *samples);

/* A source line, and its share of some total. The place is empty if no line is known. */
struct km_culprit {
    struct km_place place;
    double share;
};

/* The inlined line that has most of a line's samples, or else of its instructions. */
struct km_culprit km_line_origin(const struct km_line *line);

/* The line with most of a cost. A `stall` narrows samples to that reason. `listing` may be NULL. */
struct km_culprit km_find_culprit(const struct km_listing *listing, enum km_cost cost,
                                  const char *stall);

/* Fewer samples than this rank lines by chance. */
enum { KM_FEW_SAMPLES = 100 };
