/* What a prediction takes and gives. Times are in seconds, and an unknown input is NaN. */
#pragma once

#include "model/profile/kernel.h"
#include "model/roofline/work.h"

/* What can keep a launch busy. Those before KM_PART_DRAM belong to an SM. */
enum km_gpu_part {
    KM_PART_FP64,
    KM_PART_FP32, /* and FP16 */
    KM_PART_TENSOR,
    KM_PART_ISSUE,
    KM_PART_L1,
    KM_PART_OTHER_PIPES,
    KM_PART_DRAM,
    KM_PART_L2,
    KM_PART_DISPATCH,
    KM_PART_ROUNDS, /* the least that the blocks' lives can take, one after another */
    KM_GPU_PARTS
};

/* What the measured launch did. */
struct km_demand {
    double seconds;
    double flops[KM_PRECISIONS];
    double dram_bytes, l2_bytes;
    bool least_bytes;           /* declared or from shapes: what must move, and not what did */
    double instructions;        /* of warps */
    double wavefronts;          /* of shared memory */
    double share[KM_GPU_PARTS]; /* of its peak that a profiler found each part busy */
    double sm_share;            /* that of the busiest pipe, whichever it is */
    bool streams;               /* it is taken to keep DRAM busy, if its bytes are unknown */
    bool product; /* a library's product or attention, for which each GPU has its own kernel */
    enum km_precision precision; /* of a product whose FLOPs are unknown */
};

/* Where and how a launch runs. The device has an SM count; one GPU has one address. */
struct km_site {
    const struct km_device *device;
    double sm_hz, l2_hz, dram_hz;
    double dram_bandwidth; /* at the pins */
    double blocks;
    double blocks_per_sm, warps_per_block;
};

/* What a prediction rests on, from the most to the least. */
enum km_basis { KM_BY_UNITS, KM_BY_WORK, KM_BY_PRODUCT, KM_BY_TIME };

/* A launch's time taken apart. */
struct km_breakdown {
    double floor;
    double busy[KM_GPU_PARTS]; /* 0 where nothing is known */
    double wait;
    double rounds, occupancy;
};

struct km_forecast {
    double seconds;
    double low, high; /* an 80% interval */
    enum km_basis basis;
    enum km_bound bound;
    int lacking; /* a precision that the target cannot run, so all times are NaN; or KM_UNKNOWN */
    struct km_breakdown from, to;
};

/* A demand of which only the time is known. */
struct km_demand km_timed_demand(double seconds);

/* Gives a forecast the interval of its time, times or divided by exp(width). */
void km_set_interval(struct km_forecast *forecast, double width);

/* Widens the interval so that it holds that time. */
void km_reach(struct km_forecast *forecast, double seconds);

/* For people: "DRAM", "instruction issue". */
const char *km_part_title(enum km_gpu_part part);

/* "units", "work", "product" or "time". */
const char *km_basis_name(enum km_basis basis);
