/* What a kernel did, and where that puts it under the roofs. */
#pragma once

#include <kmodel.h>
#include <math.h>

enum km_origin { KM_UNMEASURED, KM_COUNTED, KM_DERIVED, KM_DECLARED };

struct km_figure {
    double value;
    enum km_origin origin;
};

/* Units whose share of their own peak (their speed of light) a profiler may know. */
enum km_busy {
    KM_BUSY_SM,
    KM_BUSY_MEMORY,
    KM_BUSY_DRAM,
    KM_BUSY_L2,
    KM_BUSY_L1,
    KM_BUSY_TENSOR,
    KM_BUSY_ISSUE,
    KM_BUSY_UNITS
};

/* What one launch did, or the mean over a kernel's counted launches. */
struct km_work {
    double seconds;
    struct km_figure flops[KM_PRECISIONS];
    struct km_figure bytes[KM_LEVELS];
    bool other_bytes[KM_LEVELS]; /* not the return-path bytes that the L2 and L1 roofs describe */
    bool flops_incomplete;       /* some unit did work that nothing counted */
    bool accumulator_unknown; /* of tensor FP16 or FP8, which then get the higher of their roofs */
    double sparse_share; /* of the tensor FLOPs, counted with their zeros: they run twice as fast */
    double sm_hz, dram_hz, l2_hz;
    struct km_roofs peak_per_cycle; /* the counters' own peaks, for the whole GPU */
    double achieved_occupancy;
    double busy[KM_BUSY_UNITS];
};

enum km_bound {
    KM_BOUND_UNKNOWN,
    KM_BOUND_COMPUTE,
    KM_BOUND_DRAM,
    KM_BOUND_L2,
    KM_BOUND_L1,
    KM_BOUND_MEMORY, /* a memory unit, with no telling which */
    KM_BOUND_LAUNCH,
    KM_BOUND_LATENCY,
    KM_BOUNDS
};

/* A kernel's place under the roofs. */
struct km_roofline {
    struct km_work work;
    size_t counted_launches;
    bool mixed;                  /* the counted launches did different work */
    bool nominal_clock;          /* no clock was measured, so the roofs are the datasheet's */
    struct km_roofs roofs;       /* at the kernel's own clocks */
    double flops;                /* over all precisions */
    enum km_precision precision; /* the one that needs the most time */
    double intensity[KM_LEVELS];
    double least_seconds;
    const char *nearest_roof; /* the precision or level that sets least_seconds */
    double fraction_of_roof;
    bool at_least; /* FLOPs, bytes or a roof are unknown, so the fraction may be higher */
    bool cached;   /* the data stayed in L2, which then says more than DRAM */
    enum km_bound bound;
    double utilisation; /* of the nearest roof or the busiest unit, whichever is higher */
    double sm_share;    /* the share of the SMs, and so of the compute roof, that the grid uses */
};

const char *km_origin_name(enum km_origin origin);

/* "compute", "dram"..., or NULL for KM_BOUND_UNKNOWN. */
const char *km_bound_name(enum km_bound bound);
