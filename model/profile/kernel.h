/*
 * A kernel: the facts that sources gave about it, and what the model makes of them.
 *
 * An unknown double is NaN, an unknown int is KM_UNKNOWN and unknown text is NULL. All text is
 * clean UTF-8 that belongs to the profile.
 */
#pragma once

#include <kmodel.h>
#include <math.h>

enum { KM_UNKNOWN = -1 };

/* The name of a launch that was typed in or saved by a calculator. */
#define KM_TYPED_LAUNCH "launch"

/* Facts */

struct km_launch {
    int grid[3], block[3]; /* all 0 when unknown */
    int cluster[3];        /* all 0 without clusters */
    int registers;
    int static_shared, dynamic_shared; /* bytes, without the reserved ones */
    int shared_error;                  /* how far a rounding source may have moved their sum */
    int barriers;
    int carveout;      /* the percentage that the program asked for */
    int shared_config; /* the bytes per SM that the driver chose */
};

extern const struct km_launch km_unknown_launch;

/* The product of three dimensions, or NaN if they are unknown. */
double km_volume(const int dimensions[3]);

/* What a compiler or a binary says of a kernel, for one architecture. */
struct km_code {
    int architecture; /* 10 x major + minor; 0 stands for "no code for this device" */
    char suffix;      /* 'a', 'f' or 0 */
    bool ptx_only;    /* compiled by the driver, so its resources are unknown */
    bool debug;       /* built with -G */
    bool provisional; /* relocatable code, whose figures may grow when it is linked */
    bool fixed_block; /* it runs only with the block of its launch */
    int stack_bytes;
    int spill_bytes; /* stores plus loads */
    int max_threads; /* __launch_bounds__, or 0 */
};

struct km_metric_name {
    const char *text; /* NVIDIA's name; an instance is "name[INSTANCE]" */
    size_t length;
    size_t number; /* among the profile's metric names */
    int source;    /* its row in the table of metrics.c, or KM_UNKNOWN */
    bool wanted; /* the model reads it or its instances; a reader may skip others unless keep_raw */
    bool modelled; /* the model reads it, so it is kept for every counted launch */
};

/* In base units, except that a percentage runs to 100 and a duration is in nanoseconds, as in
 * NVIDIA's own files. */
struct km_metric {
    const struct km_metric_name *name;
    double value;     /* NaN for text */
    const char *text; /* NULL for a number */
};

/* The metrics of one launch. */
struct km_sample {
    struct km_metric *metrics;
    size_t metric_count;
    double seconds;
    bool warm_up; /* a first launch, used only if no later one was counted */
};

/* The value of the named metric, or NaN. */
double km_sample_value(const struct km_sample *sample, const char *name);

/* Launches that a source gave only as a summary. */
struct km_summary {
    size_t launches;
    double total, min, max;
};

/* Work per launch that the user declared. */
struct km_counts {
    double flops;
    enum km_precision precision;
    double bytes[KM_LEVELS];
};

/* Results */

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

struct km_times {
    size_t launches; /* those that were timed */
    double total, min, mean, median, max, deviation;
    double lower_quartile, upper_quartile;
};

struct km_kernel {
    const char *name;    /* demangled */
    const char *mangled; /* may be NULL */
    const char *process;
    const char *range; /* NVTX ranges or annotations, outermost first, joined by "/" */
    int rank;
    int source; /* an index into the profile's sources */
    int device; /* an index into the profile's devices */
    struct km_launch launch;
    const struct km_code *code; /* NULL unless it came from a binary or a compiler log */
    bool block_assumed;         /* the block size is kmodel's choice */
    size_t launches;
    double *durations_ns;
    size_t duration_count;
    struct km_summary summary;
    struct km_sample *samples; /* the modelled metrics of each counted launch */
    size_t sample_count;
    struct km_sample typical;      /* all metrics of one launch, if the profile keeps them */
    const struct km_counts *typed; /* from --point */
    const struct km_counts *paper; /* from --expect */

    const char *label; /* a short name, distinct from that of any other function */
    bool ranks_merged; /* it stands for several ranks of a job */
    size_t order;      /* in which it was read */
    struct km_times seconds;
    bool has_occupancy;
    struct km_occupancy occupancy;
    double expected_occupancy;
    int clusters;
    struct km_roofline *roofline; /* NULL if it was never launched */
};

/* Static plus dynamic shared memory, or NaN. */
double km_launch_shared(const struct km_launch *launch);

/* False for one that was only checked. */
bool km_kernel_has_run(const struct km_kernel *kernel);

/* The threads of its __launch_bounds__, or 0. */
int km_kernel_bound(const struct km_kernel *kernel);

/* Its achieved occupancy, or NaN. */
double km_kernel_achieved(const struct km_kernel *kernel);

/* The kernel's block for the occupancy formula. False if its size or resources are unknown. */
bool km_launch_block(const struct km_launch *launch, const struct km_limits *sm,
                     struct km_block *block);

/* Why the driver would refuse a launch whatever resources it takes. */
enum km_refusal {
    KM_ACCEPTED,
    KM_NO_CODE,
    KM_OVER_LAUNCH_BOUND,
    KM_BLOCK_TOO_DEEP,
    KM_GRID_TOO_WIDE,
    KM_NO_CLUSTERS,
    KM_CLUSTER_TOO_LARGE,
    KM_GRID_SPLITS_CLUSTER
};

enum { KM_MAX_BLOCK_Z = 64, KM_MAX_GRID_YZ = 65535, KM_PORTABLE_CLUSTER = 8 };

enum km_refusal km_kernel_refusal(const struct km_kernel *kernel, const struct km_limits *sm);

/* As km_resource_name(), for people. */
const char *km_resource_title(enum km_resource resource);

const char *km_origin_name(enum km_origin origin);

/* "compute", "dram"..., or NULL for KM_BOUND_UNKNOWN. */
const char *km_bound_name(enum km_bound bound);
