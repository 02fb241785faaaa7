/*
 * The one place that spells NVIDIA's metric names. All other code asks for a quantity, through
 * readings.h, and a live run collects the rows that belong to a group.
 */
#pragma once

#include "model/profile/kernel.h"
#include "model/roofline/work.h"
#include "support/units.h"

/*
 * kmodel's own metrics, from a kernel's code and those counters: the HFMA2 instructions that
 * threads executed on data, and those that only loaded a constant.
 */
#define KM_HFMA2_WORK "kmodel__hfma2_work"
#define KM_HFMA2_CONSTANTS "kmodel__hfma2_constants"

enum { KM_STALL_REASONS = 17 };

enum km_quantity {
    KM_Q_NONE,
    KM_Q_NANOSECONDS,

    /* These make up a launch's work, and are kept for every counted launch. */
    KM_Q_SM_CLOCK,
    KM_Q_DRAM_CLOCK,
    KM_Q_L2_CLOCK,
    KM_Q_SM_ACTIVE, /* the cycles in which an SM held a warp */
    KM_Q_OCCUPANCY,
    KM_Q_DRAM_READ,
    KM_Q_DRAM_WRITE,
    KM_Q_DRAM,
    KM_Q_SYSTEM_READ, /* between L2 and the CPU's memory */
    KM_Q_SYSTEM_WRITE,
    KM_Q_SYSTEM,
    KM_Q_L2,         /* on the return path */
    KM_Q_L2_FOR_SMS, /* read or written */
    KM_Q_L2_OTHER,
    KM_Q_L2_OTHER_READ,
    KM_Q_L2_OTHER_WRITE,
    KM_Q_L1, /* on the return path. From here on, a cycle is the SMs'. */
    KM_Q_L1_OTHER,
    KM_Q_WAVEFRONTS, /* of shared memory */
    KM_Q_LOAD_WAVEFRONTS,
    KM_Q_STORE_WAVEFRONTS,
    KM_Q_INSTRUCTIONS, /* of warps */
    /* Thread instructions: add, multiply and multiply-add of each precision, in that order. */
    KM_Q_DADD,
    KM_Q_DMUL,
    KM_Q_DFMA,
    KM_Q_FADD,
    KM_Q_FMUL,
    KM_Q_FFMA,
    KM_Q_HADD,
    KM_Q_HMUL,
    KM_Q_HFMA,
    KM_Q_FADD2,
    KM_Q_FMUL2,
    KM_Q_FFMA2,
    KM_Q_HALF_TO_FLOAT,  /* conversions that are written as adds */
    KM_Q_HFMA_MMA,       /* FP16 multiply-adds sent to the tensor pipe */
    KM_Q_HFMA_CONSTANTS, /* those that only load a constant, by a reader that has the code */
    KM_Q_HFMA_WORK,      /* and the others */
    KM_Q_HAS_OPCODES,
    KM_Q_HAS_MODIFIERS,
    KM_Q_TENSOR_OPS,     /* a family: see km_metric_member() */
    KM_Q_TENSOR_OPCODES, /* a family */
    KM_Q_TENSOR_PIPE,    /* warp instructions */
    KM_Q_TC_PIPE,
    KM_Q_BUSY, /* one for each km_busy */

    /* These describe the launch and its GPU. */
    KM_Q_GRID = KM_Q_BUSY + KM_BUSY_UNITS, /* x, y, z, then their product */
    KM_Q_BLOCK = KM_Q_GRID + 4,
    KM_Q_CLUSTER = KM_Q_BLOCK + 4,
    KM_Q_REGISTERS = KM_Q_CLUSTER + 4,
    KM_Q_STATIC_SHARED,
    KM_Q_DYNAMIC_SHARED,
    KM_Q_DRIVER_SHARED,
    KM_Q_BLOCK_SHARED, /* the sum of those three */
    KM_Q_ALLOCATED_SHARED,
    KM_Q_SHARED_CONFIG,
    KM_Q_BARRIERS,
    KM_Q_LAUNCH_SMS,
    KM_Q_GREEN_CONTEXT,
    KM_Q_LIMIT, /* the profiler's blocks per SM, one for each km_resource */
    KM_Q_DRIVER_BLOCKS = KM_Q_LIMIT + KM_RESOURCES,
    KM_Q_DRIVER_CLUSTERS,
    KM_Q_THEORETICAL_OCCUPANCY,
    KM_Q_THEORETICAL_WARPS,
    KM_Q_GPU_NAME,
    KM_Q_GPU_MAJOR,
    KM_Q_GPU_MINOR,
    KM_Q_GPU_SMS,
    KM_Q_GPU_HZ,
    KM_Q_GPU_DRAM_HZ,
    KM_Q_GPU_BUS_BITS,
    KM_Q_GPU_L2_BYTES,
    KM_Q_GPU_MEMORY_BYTES,
    KM_Q_GPU_INTEGRATED,
    KM_Q_OPCODE_LIST, /* a metric whose instances are quantities above */

    /* Details, which only a kernel's typical launch has. */
    KM_Q_BLOCKS_LAUNCHED,
    KM_Q_IPC,
    KM_Q_GLOBAL_LOADS, /* the bytes of the sectors that they touch */
    KM_Q_GLOBAL_STORES,
    KM_Q_GLOBAL_ATOMICS,
    KM_Q_GLOBAL_REDUCTIONS,
    KM_Q_TEXTURE_LOADS,
    KM_Q_TMA_LOADS,
    KM_Q_TMA_STORES,
    KM_Q_TMA_REDUCTIONS,
    KM_Q_LOCAL_LOADS,
    KM_Q_LOCAL_STORES,
    KM_Q_LOCAL_BYTES,
    KM_Q_TRAFFIC,      /* all of those: the SMs' global and local accesses, by every path */
    KM_Q_LOCAL_SHARE,  /* of that traffic */
    KM_Q_WASTED_SHARE, /* of that traffic, in sectors that coalesced accesses would not need */
    KM_Q_LOAD_REQUESTS,
    KM_Q_STORE_REQUESTS,
    KM_Q_SECTORS_PER_LOAD,
    KM_Q_SECTORS_PER_STORE,
    KM_Q_SECTORS,
    KM_Q_IDEAL_SECTORS,
    KM_Q_SECTORS_NEEDED, /* as a share of those fetched */
    KM_Q_L1_HITS,
    KM_Q_L2_HITS,
    KM_Q_L2_READ,      /* bytes from L2 to L1 */
    KM_Q_L2_WRITE,     /* bytes from L1 to L2 */
    KM_Q_SHARED_LOADS, /* warp instructions */
    KM_Q_SHARED_STORES,
    KM_Q_SOURCE_WAVEFRONTS,
    KM_Q_IDEAL_WAVEFRONTS,
    KM_Q_CONFLICTS,
    KM_Q_HOST_BYTES,
    KM_Q_PEER_BYTES,
    KM_Q_PCIE_READ,
    KM_Q_PCIE_WRITE,
    KM_Q_PCIE,
    KM_Q_NVLINK_READ,
    KM_Q_NVLINK_WRITE,
    KM_Q_NVLINK,
    KM_Q_ISSUING,
    KM_Q_ACTIVE_WARPS,
    KM_Q_ELIGIBLE_WARPS,
    KM_Q_CYCLES_PER_ISSUE,
    KM_Q_THREAD_INSTRUCTIONS, /* not predicated off */
    KM_Q_OPCODES,             /* a family */
    KM_Q_ACTIVE_THREADS,
    KM_Q_WORKING_THREADS, /* active, and not predicated off */
    KM_Q_FUSED_SHARE,
    KM_Q_STALL, /* one for each of km_stalls */
    KM_QUANTITIES = KM_Q_STALL + KM_STALL_REASONS
};

/* What may follow a counter's name. */
enum km_form {
    KM_FORM_PLAIN,
    KM_FORM_SUM,
    KM_FORM_PEAK, /* per cycle, for the whole GPU */
    KM_FORM_PER_SECOND,
    KM_FORM_PER_CYCLE,
    KM_FORM_SUM_SHARE,
    KM_FORM_SHARE, /* of the unit's peak */
    KM_FORM_ACTIVE_SHARE,
    KM_FORM_MEAN, /* over the GPU's copies of the unit */
    KM_FORM_MOST,
    KM_FORM_HERTZ,
    KM_FORM_PER_ACTIVE_CYCLE,
    KM_FORM_RATIO,
    KM_FORM_PERCENT,
    KM_FORMS
};

extern const char *const km_form_suffixes[KM_FORMS];

/* When a live run asks for a row. Each of the first two fits one pass on most GPUs. */
enum km_metric_group {
    KM_NOT_COLLECTED,
    KM_GROUP_CORE,
    KM_GROUP_SASS,
    KM_GROUP_TENSOR,
    KM_GROUP_DETAIL,
    KM_GROUP_LAUNCH /* only Nsight Compute knows these */
};

struct km_registry_row {
    const char *name;
    size_t length;
    int quantity;
    enum km_unit unit;
    double scale; /* from NVIDIA's unit to that one */
    enum km_metric_group group;
    unsigned collected; /* bit `1 << form` for each form to ask for */
    struct {
        short oldest, newest;
    } spans[4]; /* of the compute capabilities that have it; none means all */
};

/* Of the rows for one quantity, the first is the best source. Ends with a NULL name. */
extern const struct km_registry_row km_registry[];

/* Fills in what the registry knows of `name->text`. */
void km_metric_classify(struct km_metric_name *name);

static inline const struct km_registry_row *km_metric_row(const struct km_metric_name *name)
{
    return name->source == KM_UNKNOWN ? NULL : &km_registry[name->source / KM_FORMS];
}

/* KM_Q_NONE for a name that the registry lacks. */
static inline enum km_quantity km_metric_quantity(const struct km_metric_name *name)
{
    return name->source == KM_UNKNOWN ? KM_Q_NONE : (enum km_quantity)km_metric_row(name)->quantity;
}

static inline enum km_form km_metric_form(const struct km_metric_name *name)
{
    return name->source == KM_UNKNOWN ? KM_FORM_PLAIN : (enum km_form)(name->source % KM_FORMS);
}

/* What follows the family's name: "_src_fp64.sum", or "HMMA.1688.F32]". */
const char *km_metric_member(const struct km_metric_name *name);

struct km_spelling {
    char text[128];
};

/* The best name for a quantity on a compute capability, or on any for 0. Empty if it has none. */
struct km_spelling km_metric_spell(enum km_quantity quantity, enum km_form form, int capability);

/* Whether a live run can count it there. True for 0, an unknown GPU. */
static inline bool km_metric_exists(enum km_quantity quantity, int capability)
{
    return *km_metric_spell(quantity, KM_FORM_PLAIN, capability).text;
}
