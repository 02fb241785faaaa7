/* Which lines cost the time, the traffic and the spills? */
#pragma once

#include "model/metrics/stalls.h"
#include "model/profile/listing.h"
#include "model/result.h"
#include "support/memory.h"

/* What instructions can be ranked and summed by. */
enum km_cost {
    KM_COST_SAMPLES,
    KM_COST_INSTRUCTIONS,
    KM_COST_EXCESS_SECTORS,
    KM_COST_EXCESS_WAVEFRONTS,
    KM_COST_IDLE_THREADS,
    KM_COST_FP64,    /* executed by warps */
    KM_COST_LOCAL,   /* loads and stores of local memory, likewise */
    KM_COST_UNFUSED, /* FADD and FMUL, likewise */

    /* These count instructions in the code, however often they ran. */
    KM_COST_SPILL_CODE,
    KM_COST_LOCAL_CODE,
    KM_COST_FP64_CODE,
    KM_COSTS
};

/* The instructions of one source line; where there is none, one counted instruction or function. */
struct km_source_line {
    struct km_place place;
    const char *helper;                         /* see km_line_origin() */
    const struct km_instruction **instructions; /* by function and offset */
    size_t count;
    struct km_tallies tallies; /* NaN for what was not counted */
    double costs[KM_COSTS];    /* likewise */
};

struct km_lines {
    const struct km_listing *listing;
    struct km_source_line *items; /* the hottest first */
    size_t count;
    struct km_source_line total;
};

/* That of a kernel's counted launches, else that of its code, else NULL. */
const struct km_listing *km_listing_of(const struct km_kernel *kernel);

/* The sum of some kernels' listings, or NULL if they have none. */
const struct km_listing *km_listings_merge(const struct km_result *const *kernels, size_t count,
                                           struct km_arena *arena);

/* With `innermost`, inlined code stays on its own lines. */
struct km_lines km_lines_of(const struct km_listing *listing, bool innermost);
void km_lines_free(struct km_lines *lines);

/* The reason of most of a line's samples, or NULL. */
const char *km_line_top_stall(const struct km_lines *lines, const struct km_source_line *line,
                              double *samples);

/* One of a line's instructions, as a line of its own. */
struct km_source_line km_line_part(const struct km_lines *lines, const struct km_source_line *line,
                                   size_t index);

/*
 * The figures of the inlined line, or the compiler's helper, that has most of a line's samples or
 * else of its instructions. It has no place and no helper if that is the line's own code.
 */
struct km_source_line km_line_origin(const struct km_lines *lines,
                                     const struct km_source_line *line);

/* A source line, and its share of some total. The place is empty if no line is known. */
struct km_culprit {
    struct km_place place;
    double share;
};

/* The two lines with most of a cost. A `stall` narrows samples to it. `listing` may be NULL. */
void km_find_culprits(const struct km_listing *listing, enum km_cost cost,
                      const struct km_stall *stall, struct km_culprit culprits[2]);

/* Fewer samples than this rank lines by chance. */
enum { KM_FEW_SAMPLES = 100 };
