/*
 * A number with its standing: where it comes from, and on which side of it the truth lies.
 *
 * The arithmetic is for figures that are not negative. A result has the least certain origin of its
 * operands, and what follows from a bound is a bound. An unknown operand makes it unknown.
 */
#pragma once

#include "model/unknown.h"

/* From the most certain to the least. */
enum km_origin {
    KM_UNMEASURED,  /* an unknown figure, or a constant */
    KM_COUNTED,     /* by a counter or a timer */
    KM_STATED,      /* by a profiler, a driver or a compiler */
    KM_DERIVED,     /* from counters of something else */
    KM_FROM_SHAPES, /* from the shapes of an operator's tensors */
    KM_DECLARED,    /* by the user */
    KM_ASSUMED,     /* by kmodel, for want of an input */
    KM_PREDICTED,
    KM_ORIGINS
};

/* Bits. Bounds that pull both ways leave a rough figure, which is no bound at all. */
enum km_side { KM_EXACT, KM_AT_LEAST, KM_AT_MOST, KM_ROUGH };

struct km_figure {
    double value;
    enum km_origin origin;
    enum km_side side;
};

#define KM_NO_FIGURE ((struct km_figure){NAN})

/* An exact figure; unknown unless `value` is finite. */
struct km_figure km_figure(double value, enum km_origin origin);

/* A number that leaves the standing of the other operand as it is. */
struct km_figure km_constant(double value);

/* The figure, now known to be open on that side too. */
struct km_figure km_widen(struct km_figure figure, enum km_side side);

/* True for a lower bound, a rough figure and an unknown one. */
bool km_may_be_more(struct km_figure figure);

struct km_figure km_plus(struct km_figure a, struct km_figure b);
struct km_figure km_minus(struct km_figure a, struct km_figure b); /* never below 0 */
struct km_figure km_product(struct km_figure a, struct km_figure b);
struct km_figure km_over(struct km_figure a, struct km_figure b);
struct km_figure km_scaled(struct km_figure figure, double factor);

/* These two go on past an unknown operand, and the result is then a lower bound. */
struct km_figure km_plus_known(struct km_figure a, struct km_figure b);
struct km_figure km_larger_known(struct km_figure a, struct km_figure b);

/* `best` if it is known, else `other`. */
struct km_figure km_first_known(struct km_figure best, struct km_figure other);

/* A number for programs. A list of them ends with a NULL name. */
struct km_named {
    const char *name;
    double value;
};

enum km_answer { KM_UNDECIDED, KM_NO, KM_YES };

/*
 * For gates and verdicts: is the truth `limit` or more, or more than `limit`? A bound answers only
 * on its own side. An unknown, assumed or predicted figure never answers.
 */
enum km_answer km_reaches(struct km_figure figure, double limit);
enum km_answer km_exceeds(struct km_figure figure, double limit);

/* "counted", "shapes"...; NULL for KM_UNMEASURED. */
const char *km_origin_name(enum km_origin origin);

/* "exact", "at_least", "at_most" or "rough". */
const char *km_side_name(enum km_side side);
