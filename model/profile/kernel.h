/*
 * A kernel: the facts that sources gave about it. model/result.h has what follows from them.
 *
 * An unknown double is NaN, an unknown int is KM_UNKNOWN and unknown text is NULL. All text is
 * clean UTF-8 that belongs to the profile.
 */
#pragma once

#include <kmodel.h>
#include <math.h>

enum { KM_UNKNOWN = -1 };

/* The name of a launch that was typed in or saved by a calculator, and the format of its source. */
#define KM_TYPED_LAUNCH "launch"
#define KM_TYPED_FORMAT "typed in"

struct km_launch {
    int grid[3], block[3]; /* all 0 when unknown */
    int cluster[3];        /* all 0 without clusters */
    int registers;
    int static_shared, dynamic_shared; /* bytes, without the reserved ones */
    int shared_error;                  /* how far a rounding source may have moved their sum */
    int barriers;
    int carveout;          /* the percentage that the program asked for */
    int shared_config;     /* the bytes per SM that the driver chose */
    int tmem_columns;      /* of tensor memory; KM_UNKNOWN if it may take some, of unknown size */
    int virtual_resources; /* as its cubin states */
    int sm_count;          /* of its green context; 0 if it had the whole GPU */
};

extern const struct km_launch km_unknown_launch;

/* The product of three dimensions, or NaN if they are unknown. */
double km_volume(const int dimensions[3]);

/* Of the whole grid, or NaN. */
double km_launch_threads(const struct km_launch *launch);

enum { KM_ARCHITECTURES = 1000 }; /* every architecture is below this */

/* What a compiler or a binary says of a kernel, for one architecture. */
struct km_code {
    int architecture;    /* 10 x major + minor; 0 stands for "no code for this device" */
    char suffix;         /* 'a', 'f' or 0 */
    bool ptx_only;       /* compiled by the driver, so its resources are unknown */
    bool from_ptx;       /* kmodel had ptxas compile it, in the driver's place */
    bool debug;          /* built with -G */
    bool provisional;    /* relocatable code, whose figures may grow when it is linked */
    bool fixed_block;    /* it runs only with the block of its launch */
    bool dynamic_shared; /* it synchronises, and its module declares dynamic shared memory */
    bool triton;         /* Triton's metadata gave its whole launch */
    int stack_bytes;
    int spill_bytes;          /* stores plus loads */
    int max_threads;          /* __launch_bounds__, or 0 */
    const char *refusal;      /* why the compiler or the linker refused it, or NULL */
    const char *variant;      /* what tells Triton's variants of one kernel apart, or NULL */
    const struct km_ptx *ptx; /* that of its module, or NULL */
    const struct km_listing *listing; /* NULL unless the profile's depth asks for it */
};

extern const struct km_code km_unknown_code;

struct km_metric_name {
    const char *text; /* NVIDIA's name; an instance is "name[INSTANCE]" */
    size_t length;
    size_t number; /* among the profile's metric names */
    int source;    /* its row and form in the registry, or KM_UNKNOWN */
    bool wanted;   /* the model reads it or its instances; only a typical launch needs the others */
    bool modelled; /* the model reads it, so it is kept for every counted launch */
};

/* In base units, except that a percentage runs to 100 and a duration is in nanoseconds, as in
 * NVIDIA's own files. */
struct km_metric {
    const struct km_metric_name *name;
    double value;     /* NaN for text */
    const char *text; /* NULL for a number */
};

/* Whether it is one of those that a profile keeps for every counted launch. */
static inline bool km_metric_is_kept(const struct km_metric *metric)
{
    return metric->name->modelled && isfinite(metric->value);
}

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
    bool registers_assumed;
    bool dynamic_assumed; /* its code may use dynamic shared memory, and none was given */
    size_t launches;
    double *durations_ns;
    size_t duration_count;
    struct km_summary summary;
    const struct km_listing *listing; /* its counts by instruction, or NULL */
    struct km_sample *samples;        /* the modelled metrics of each counted launch */
    size_t sample_count;
    struct km_sample typical;      /* all metrics of one launch, if the profile keeps them */
    const struct km_counts *typed; /* the work of a kernel that was typed in */
    const struct km_counts *noted; /* the declared counts that it was saved with */
};

/* Static plus dynamic shared memory, or NaN. */
double km_launch_shared(const struct km_launch *launch);

/* Whether tensor memory, of which nothing is known, may hold it to one block for each SM. */
bool km_launch_may_hold_tmem(const struct km_launch *launch);

/* False for one that was only checked. */
bool km_kernel_has_run(const struct km_kernel *kernel);

/* By its compiler's word or, in a binary, by a stack beside all the registers that it may have. */
bool km_kernel_spills(const struct km_kernel *kernel);

/* The threads of its __launch_bounds__, or 0. */
int km_kernel_bound(const struct km_kernel *kernel);

/* The kernel's block for the occupancy formula. False if its size or resources are unknown. */
bool km_launch_block(const struct km_launch *launch, const struct km_limits *sm,
                     struct km_block *block);

/* Why the driver would refuse a launch whatever resources it takes. */
enum km_refusal {
    KM_ACCEPTED,
    KM_NO_CODE,
    KM_NOT_COMPILED,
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
