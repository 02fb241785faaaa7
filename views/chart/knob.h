/* The three settings of a block that occupancy charts vary. */
#pragma once

#include "model/query.h"
#include "model/result.h"
#include "plots/axis.h"
#include "support/memory.h"

/* Values of one of them. */
struct knob_span {
    enum km_swept knob;
    int first, last, step;
};

/* The block of a kernel, to vary. False if its occupancy is unknown. */
bool knob_block(const struct km_result *kernel, struct km_block *block);

int knob_value(const struct km_block *block, enum km_swept knob);
struct km_block knob_set(struct km_block block, enum km_swept knob, int value);

/* "256 threads", "64 registers", "48 KiB shared". */
const char *knob_text(struct km_arena *arena, enum km_swept knob, int value);

/* The block's settings but for the knobs in `varied`, where each has the bit `1 << knob`. */
const char *knob_settings(struct km_arena *arena, const struct km_block *block, unsigned varied);

struct km_axis knob_axis(enum km_swept knob, double min, double max, double most_ticks);

/* All the values worth showing, which take in the block's own. */
struct knob_span knob_span(const struct km_limits *sm, const struct km_block *block,
                           enum km_swept knob);

/* A stretch of values with one outcome: above the `last` of the one before, up to its own. */
struct knob_stretch {
    int last;
    double occupancy;
    enum km_resource limiter; /* the first, if several; KM_RESOURCES if it cannot launch */
};

/* The outcome for every value of a span, whatever its step. The caller frees. */
struct knob_stretch *knob_stretches(const struct km_limits *sm, const struct km_block *block,
                                    const struct knob_span *span, size_t *count);
