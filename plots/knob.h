/* The three settings of a block that occupancy charts vary. */
#pragma once

#include "plots/charts.h"

/* The block of a kernel, to vary. False if its occupancy is unknown. */
bool km_knob_block(const struct km_result *kernel, const struct km_limits *sm,
                   struct km_block *block);

int km_knob_value(const struct km_block *block, enum km_knob knob);
struct km_block km_knob_set(struct km_block block, enum km_knob knob, int value);

/* "256 threads", "64 registers", "48 KiB shared". */
const char *km_knob_text(struct km_arena *arena, enum km_knob knob, int value);

/* The block's settings but for the knobs in `varied`, where each has the bit `1 << knob`. */
const char *km_knob_settings(struct km_arena *arena, const struct km_block *block, unsigned varied);

/* An axis in the knob's own unit, of which each is km_knob_scale() of its values. */
struct km_axis km_knob_axis(enum km_knob knob, double min, double max, double most_ticks);
double km_knob_scale(enum km_knob knob);

/* All the values worth showing, which take in the block's own. */
struct km_span km_knob_span(const struct km_limits *sm, const struct km_block *block,
                            enum km_knob knob);

/* A run of values with one outcome: above the `last` of the run before, up to its own. */
struct km_run {
    int last;
    double occupancy;
    enum km_resource limiter; /* the first, if several; KM_RESOURCES if it cannot launch */
};

/* The outcome for every value of a span, whatever its step. The caller frees. */
struct km_run *km_knob_runs(const struct km_limits *sm, const struct km_block *block,
                            const struct km_span *span, size_t *count);
