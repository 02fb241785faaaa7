/* What a kernel did, and where that puts it under the roofs. */
#pragma once

#include <kmodel.h>

#include "model/figure.h"

/* Units whose share of their own peak (their speed of light) a profiler may know. */
enum km_busy {
    KM_BUSY_SM,     /* the busiest of its pipes */
    KM_BUSY_MEMORY, /* the busiest of the three levels */
    KM_BUSY_DRAM,
    KM_BUSY_L2,
    KM_BUSY_L1,
    KM_BUSY_TENSOR,
    KM_BUSY_TENSOR_FEED, /* runs tcgen05 instructions */
    KM_BUSY_FP64,
    KM_BUSY_FP16,
    KM_BUSY_FMA,
    KM_BUSY_FMA_HEAVY, /* the half that also multiplies integers */
    KM_BUSY_ALU,
    KM_BUSY_SPECIAL,
    KM_BUSY_LOAD_STORE,
    KM_BUSY_ISSUE,
    KM_BUSY_UNITS
};

/* What one launch did, or the mean over a kernel's counted launches. */
struct km_work {
    double seconds;
    struct km_figure flops[KM_PRECISIONS];
    struct km_figure all_flops; /* a lower bound if some unit did work that nothing counted */
    struct km_figure bytes[KM_LEVELS];
    bool other_bytes[KM_LEVELS]; /* not the return-path bytes that the L2 and L1 roofs describe */
    bool accumulator_unknown; /* of tensor FP16 or FP8, which then get the higher of their roofs */
    double sparse_share; /* of the tensor FLOPs, counted with their zeros: they run twice as fast */
    double instructions; /* of warps */
    double shared_wavefronts;
    double sm_hz, dram_hz, l2_hz;
    struct km_roofs peak_per_cycle; /* the counters' own peaks, for the whole GPU */
    double l2_peak;                 /* bytes/s, which a file may give without L2's clock */
    double achieved_occupancy;
    double active_share; /* of the time, in which the average SM held a warp */
    double busy[KM_BUSY_UNITS];
};

/* Work with every figure unknown. */
struct km_work km_unknown_work(void);

/* The sum of `flops`. It is a lower bound unless FP64, FP32 and FP16 are all known. */
struct km_figure km_add_flops(const struct km_work *work);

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

/* A name for programs, and one for people. */
struct km_naming {
    const char *name, *title;
};

/* A kernel's place under the roofs. */
struct km_roofline {
    struct km_work work;
    size_t counted_launches;
    double spoken_for;           /* the share of its time in launches like the counted ones */
    bool mixed;                  /* its launches did different work */
    bool nominal_clock;          /* no clock was measured, so the roofs are the datasheet's */
    struct km_roofs roofs;       /* at the kernel's own clocks */
    bool higher_roof;            /* its counters lump types together, and it has the highest roof */
    enum km_precision precision; /* the one that needs the most time */
    struct km_figure intensity[KM_LEVELS];
    struct km_figure least_seconds;
    const char *nearest_roof; /* the precision or level that sets least_seconds */
    struct km_figure fraction_of_roof;
    bool cached; /* the data stayed in L2, which then says more than DRAM */
    enum km_bound bound;
    struct km_figure utilisation; /* of the nearest roof or the busiest unit, whichever is higher */
    struct km_naming busiest;     /* that roof or unit */
    double sm_share; /* the share of the SMs, and so of the compute roof, that the grid uses */
};

/* An amount of the work, per second of it. */
struct km_figure km_per_second(struct km_figure amount, const struct km_work *work);

/* "compute", "dram"..., or NULL for KM_BOUND_UNKNOWN. */
const char *km_bound_name(enum km_bound bound);
