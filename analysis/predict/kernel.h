/* One measured kernel's time on one target. */
#pragma once

#include "model/prediction/prediction.h"
#include "model/result.h"
#include "support/memory.h"

/* Where and how kernels are to run. What is 0 or NULL stays as it was measured. */
struct km_target {
    const struct km_device *device;
    bool nominal_clocks; /* for those that are not given; another GPU always has them */
    double sm_hz, dram_hz;
    int block[3]; /* the grid then changes, so that the threads stay the same */
    int registers;
    bool has_shared, has_dynamic_shared;
    int shared_bytes; /* static plus dynamic, or dynamic alone */
};

bool km_target_changes_launch(const struct km_target *target);

/* Why a prediction is declined, and from KM_DOUBT_TIME_ONLY on, what to know of one that is not. */
enum km_doubt {
    KM_DOUBT_UNTIMED,
    KM_DOUBT_COMMUNICATION,
    KM_DOUBT_UNKNOWN_GPU,
    KM_DOUBT_BLOCK_SHAPE,
    KM_DOUBT_UNKNOWN_LAUNCH,
    KM_DOUBT_CANNOT_LAUNCH,
    KM_DOUBT_NO_CLUSTERS,
    KM_DOUBT_NO_UNIT,
    KM_DOUBT_TIME_ONLY,
    KM_DOUBT_ASSUMED_RESOURCES,
    KM_DOUBT_MIXED,
    KM_DOUBT_PRODUCT,
    KM_DOUBT_PRODUCT_SHARE,
    KM_DOUBT_FP64,
    KM_DOUBT_L2_SIZE,
    KM_DOUBT_TENSOR_CODE,
    KM_DOUBT_SPILLS,
    KM_DOUBT_SHARED_KEPT,
    KM_DOUBT_UNTESTED,
    KM_DOUBT_WHOLE_GPU,
    KM_DOUBTS
};

struct km_prediction {
    const struct km_result *kernel;
    struct km_site from, to;
    struct km_launch launch; /* on the target */
    unsigned limiters;       /* of its occupancy there */
    /* Its times are those of the kernel's mean launch, and NaN if it is declined. */
    struct km_forecast forecast;
    unsigned doubts; /* bit `1 << doubt` for each */
};

/* The GPU, with its gaps filled from the usual product of its name, and from its architecture. */
struct km_device km_device_for_prediction(const struct km_device *gpu);

/* Whether an operator's shapes say enough of its work to predict from. */
bool km_has_usable_work(const struct km_operator_work *work);

/* What the kernel's counters, declared counts and name say of its work. */
struct km_demand km_demand_of(const struct km_result *kernel);

/* `gpu` is km_device_for_prediction() of the kernel's own, and must outlive the result. */
struct km_prediction km_predict_kernel(const struct km_result *kernel,
                                       const struct km_demand *demand, const struct km_device *gpu,
                                       const struct km_target *target);

/* The share of its time that a kernel would save, and the 80% interval of that. */
struct km_gain {
    double saved, low, high;
};

/* With this block in place of its own, on the same GPU and clocks. All NaN if it cannot be told. */
struct km_gain km_launch_gain(const struct km_result *kernel, const struct km_block *block);

/* The ids of the products that a GPU outside the catalogue may be a variant of, or NULL. */
const char *km_products_like(const struct km_device *gpu, struct km_arena *arena);
