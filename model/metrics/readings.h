/* A launch's metrics sorted into the quantities that the model reads. Private to model/. */
#pragma once

#include "model/result.h"

enum km_quantity {
    KM_Q_NANOSECONDS,
    KM_Q_SM_CYCLES,
    KM_Q_SM_HZ,
    KM_Q_DRAM_HZ,
    KM_Q_L2_HZ,
    KM_Q_OCCUPANCY,

    KM_Q_DRAM_READ,
    KM_Q_DRAM_WRITE,
    KM_Q_DRAM,
    KM_Q_L2,
    KM_Q_L2_OTHER,
    KM_Q_L1,
    KM_Q_L1_OTHER,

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
    KM_Q_HALF_TO_FLOAT, /* conversions that are written as adds */
    KM_Q_HFMA_MMA,      /* FP16 multiply-adds sent to the tensor pipe */
    KM_Q_HAS_OPCODES,
    KM_Q_HAS_MODIFIERS,
    KM_Q_TENSOR_PIPE, /* warp instructions */
    KM_Q_TC_PIPE,

    KM_Q_BUSY, /* one for each km_busy */

    /* These describe the launch and its GPU, and are not kept for every launch. */
    KM_Q_GRID = KM_Q_BUSY + KM_BUSY_UNITS, /* x, y, z, then their product */
    KM_Q_BLOCK = KM_Q_GRID + 4,
    KM_Q_CLUSTER = KM_Q_BLOCK + 4,
    KM_Q_REGISTERS = KM_Q_CLUSTER + 4,
    KM_Q_STATIC_SHARED,
    KM_Q_DYNAMIC_SHARED,
    KM_Q_SHARED_CONFIG,
    KM_Q_BARRIERS,
    KM_Q_BARRIER_LIMIT,
    KM_Q_BLOCK_LIMIT,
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
    KM_QUANTITIES
};

/* The ways in which a file can give a quantity. */
enum km_form {
    KM_FORM_VALUE,
    KM_FORM_SUM,
    KM_FORM_PER_SECOND,
    KM_FORM_PER_CYCLE,
    KM_FORM_PEAK_PER_CYCLE,
    KM_FORM_PERCENT_OF_PEAK,
    KM_FORMS
};

struct km_readings {
    double value[KM_QUANTITIES][KM_FORMS];
    const char *gpu_name;
};

/* Takes, for each quantity and form, the best source that the sample has. The rest are NaN. */
void km_read_sample(const struct km_sample *sample, struct km_readings *readings);

/* Whether a metric counts tensor operations, by NVIDIA's counters or by opcode. */
bool km_is_tensor_metric(const char *name);

/* Fills in the tensor FLOPs and their peaks. False if some tensor work has no count. */
bool km_count_tensor_work(const struct km_sample *sample, const struct km_readings *readings,
                          const struct km_device *device, struct km_work *work);

/* The launch's total of a counter, in whichever form the file gave it. */
double km_reading_total(const struct km_readings *readings, enum km_quantity quantity);
