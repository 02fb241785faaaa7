/*
 * libkmodel: occupancy and roofline arithmetic for NVIDIA GPUs, with no GPU and no CUDA library.
 *
 * Every type is a plain value that the caller owns, so nothing needs freeing. Every function may be
 * called from any thread. Units are base SI unless a name says otherwise, ratios run from 0 to 1,
 * and a result that cannot be known is NaN.
 */
#ifndef KMODEL_H
#define KMODEL_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KM_API __attribute__((visibility("default")))

/* Errors */

enum km_fault {
    KM_BAD_INPUT,  /* an argument or a file is wrong */
    KM_UNAVAILABLE /* the machine lacks something: a GPU, a program, disk space */
};

/* Filled by a function that returns false. The message gives the place, the fault and the cure. */
struct km_error {
    enum km_fault fault;
    char message[1024];
};

/* Devices */

/*
 * Tensor FP16 and FP8 accumulate in FP32 unless named ACC16. The block-scaled types are FP4 (NVFP4
 * and MXFP4) and FP8_SCALED (MXFP8, MXFP6, and mixtures of those with MXFP4).
 */
enum km_precision {
    KM_FP64,
    KM_FP32,
    KM_FP16,
    KM_TENSOR_FP64,
    KM_TENSOR_TF32,
    KM_TENSOR_FP16,
    KM_TENSOR_FP16_ACC16,
    KM_TENSOR_BF16,
    KM_TENSOR_FP8,
    KM_TENSOR_FP8_ACC16,
    KM_TENSOR_FP4,
    KM_TENSOR_INT8,
    KM_TENSOR_FP8_SCALED,
    KM_PRECISIONS
};

enum km_level { KM_DRAM, KM_L2, KM_L1, KM_LEVELS };

/* The same on every architecture. */
enum {
    KM_WARP_THREADS = 32,
    KM_MAX_BLOCK_THREADS = 1024,
    KM_MAX_THREAD_REGISTERS = 255,
    KM_MAX_BLOCK_BARRIERS = 16,
    KM_SHARED_WITHOUT_OPT_IN = 48 * 1024
};

struct km_list {
    int count;
    int values[32];
};

/* What one SM holds. Fixed by the compute capability. */
struct km_limits {
    int warps;
    int blocks;
    int barriers; /* 0 where barriers do not limit blocks */
    int registers;
    int registers_per_block;
    int sub_partitions;
    int shared_bytes;
    int shared_bytes_per_block; /* with the opt-in */
    int shared_reserved_bytes;  /* taken by the driver from every block */
    int shared_unit_bytes;
    struct km_list shared_configs_kib; /* ascending */
    int cluster_blocks;    /* the largest cluster, with the opt-in; 0 without clusters */
    int tmem_columns;      /* of tensor memory; 0 without any */
    int virtual_resources; /* what the driver shares out among blocks that use tensor memory */
};

/* A rate that was measured, or that a user named. `low` and `high` bound its 95% interval. */
struct km_ceiling {
    char name[48];
    char of[24];  /* the name of a precision (FLOP/s) or of a level (bytes/s) */
    double value; /* `low` and `high` are 0 without an interval */
    double low, high;
};

/* What `kmodel devices calibrate` measured. */
struct km_calibration {
    int ceiling_count;
    struct km_ceiling ceilings[24];
    double launch_seconds;
    struct km_list warps;    /* resident warps per SM, ascending, and */
    struct km_list dram_gbs; /* the DRAM bandwidth reached with each */
};

/* Measured figures that a prediction of time needs. */
struct km_pace {
    double launch_cycles; /* how long a kernel that does nothing takes */
    double block_cycles;  /* how long a block that copies one value holds its place */
    double dram_share;    /* of the pins' bandwidth, that a streaming kernel reaches */
    double fp32_product_share, tensor_product_share; /* of the peak, in large library products */
};

/* A product, or a bare architecture. A field outside `limits` is 0 or empty when unknown. */
struct km_device {
    char id[64];    /* "h100-sxm5-80gb", "sm_90" */
    char name[128]; /* as the driver gives it */
    char aliases[128];
    bool shared_name; /* other products have this name too, so clocks must tell them apart */
    char chip[16];
    int compute_capability; /* 10 x major + minor */
    struct km_limits limits;
    int sm_count;
    struct km_list cluster_groups; /* SMs in each group that a cluster must fit inside */
    char mig_profiles[128];        /* each with its SMs: "1g.5gb:14 2g.10gb:28" */
    double sm_hz;
    double tensor_hz; /* where the datasheet rates tensor cores at a lower clock */
    double dram_hz;   /* half the transfer rate, as CUDA reports it */
    int bus_bits;
    bool integrated; /* shares the CPU's memory, and misreports its clock and bus */
    bool inband_ecc; /* ECC is on by default, and its bytes share the bus with the data */
    double memory_bytes;
    double l2_bytes;
    double l2_slice_bytes;
    double l2_bytes_per_cycle; /* that one slice returns */
    double dram_bandwidth;
    double l1_bytes_per_cycle;             /* per SM */
    double flops_per_cycle[KM_PRECISIONS]; /* per SM, dense; a fused multiply-add is two */
    double tensor_flops_per_instruction;   /* where every tensor instruction does the same */
    bool hfma_constants; /* the compiler loads constants with FP16 multiply-adds */
    struct km_pace pace;
    struct km_calibration calibration;
    char source[512];
    char unconfirmed[256]; /* the keys that no public source confirms */
    char note[256];
};

/* Loads a product ("t4", "RTX 4090"), an architecture ("sm_86", "8.6") or an INI file. */
KM_API bool km_device_load(const char *name, struct km_device *device, struct km_error *error);

/* The id of the built-in device at `index`, or NULL past the last. */
KM_API const char *km_device_builtin(size_t index);

/* Occupancy */

enum km_resource {
    KM_WARPS,
    KM_BLOCKS,
    KM_REGISTERS,
    KM_SHARED_MEMORY,
    KM_BARRIERS,
    KM_TENSOR_MEMORY,
    KM_RESOURCES
};

enum { KM_NO_LIMIT = 0x7fffffff };

/* The answer, in place of a count of blocks or threads, when the SM's limits are unknown. */
enum { KM_UNKNOWN_LIMITS = -1 };

/* What one block of a kernel needs. `threads` is at least 1, and nothing is negative. */
struct km_block {
    int threads;
    int registers;    /* per thread */
    int shared_bytes; /* static plus dynamic, without the reserved bytes; the opt-in is assumed */
    int barriers;     /* __syncthreads() uses one */
    bool has_carveout;
    int carveout_bytes;    /* the shared memory preferred per SM; see km_carveout_bytes() */
    int tmem_columns;      /* of tensor memory, which is allocated in powers of two from 32 up */
    int virtual_resources; /* as the cubin states: 128 with tensor memory, else 0 */
};

struct km_occupancy {
    int blocks_per_sm; /* 0 when the block cannot launch, or KM_UNKNOWN_LIMITS */
    int warps_per_sm;
    double theoretical;
    int limit[KM_RESOURCES]; /* the blocks that each resource alone allows, or KM_NO_LIMIT */
    unsigned limiters;       /* bit `1 << resource` for each limit that equals blocks_per_sm */
    int warps_per_block;
    int registers_per_warp;     /* as allocated */
    int shared_bytes_per_block; /* as allocated, with the reserved bytes */
    int shared_bytes_per_sm;    /* the configuration in force */
};

KM_API struct km_occupancy km_occupancy_of(const struct km_limits *sm,
                                           const struct km_block *block);

/* Its blocks_per_sm alone, which is quicker. */
KM_API int km_blocks_per_sm(const struct km_limits *sm, const struct km_block *block);

/* The bytes that cudaFuncAttributePreferredSharedMemoryCarveout = `percent` asks for. */
KM_API int km_carveout_bytes(const struct km_limits *sm, int percent);

/* The most registers per thread that leave room for `blocks` per SM, or -1 if none do. */
KM_API int km_most_registers(const struct km_limits *sm, const struct km_block *block, int blocks);

/* The most shared memory per block that leaves room for `blocks` per SM, or -1 if none does. */
KM_API int km_most_shared_bytes(const struct km_limits *sm, const struct km_block *block,
                                int blocks);

/* The largest block up to `most_threads` that gives the highest occupancy, or 0 if none fits. */
KM_API int km_best_block_threads(const struct km_limits *sm, const struct km_block *block,
                                 int most_threads);

/* The occupancy to expect from a grid of `grid_blocks`, allowing for a small grid and its tail. */
KM_API double km_expected_occupancy(const struct km_device *device,
                                    const struct km_occupancy *occupancy, double grid_blocks);

/* How many clusters of `cluster_blocks` the whole GPU holds at once, or -1 if that is unknown. */
KM_API int km_resident_clusters(const struct km_device *device, int blocks_per_sm,
                                int cluster_blocks);

/* Roofline */

struct km_roofs {
    double flops[KM_PRECISIONS]; /* FLOP/s */
    double bandwidth[KM_LEVELS]; /* bytes/s */
};

/* The datasheet's roofs. No datasheet gives the L2 cache's clock, so it is taken as the SMs'. */
KM_API struct km_roofs km_nominal_roofs(const struct km_device *device);

/* The FLOP/s that work of this intensity can reach. */
KM_API double km_attainable_flops(const struct km_roofs *roofs, enum km_precision precision,
                                  enum km_level level, double flops_per_byte);

/* The intensity, in FLOP/byte, from which compute and no longer memory is the limit. */
KM_API double km_ridge(const struct km_roofs *roofs, enum km_precision precision,
                       enum km_level level);

/* Names as files and options spell them: "tensor_fp16", "dram", "shared_memory". */
KM_API const char *km_precision_name(enum km_precision precision);
KM_API const char *km_level_name(enum km_level level);
KM_API const char *km_resource_name(enum km_resource resource);

/* The precision of that name, or of one such as "bf16" or "half"; else -1. */
KM_API int km_precision_find(const char *name);

#ifdef __cplusplus
}
#endif

#endif
