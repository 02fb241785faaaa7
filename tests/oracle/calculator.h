/* A seeded launch, put both to kmodel and to NVIDIA's cuda_occupancy.h. */
#pragma once

#include <cuda_occupancy.h>
#include <kmodel.h>

#include "tests/unit/check.h"

struct question {
    struct km_block block;
    cudaOccFuncAttributes function;
    cudaOccDeviceState state;
    size_t dynamic_shared;
};

static inline cudaOccDeviceProp properties_of(const struct km_device *device)
{
    const struct km_limits *sm = &device->limits;
    return (cudaOccDeviceProp){
        .computeMajor = device->compute_capability / 10,
        .computeMinor = device->compute_capability % 10,
        .maxThreadsPerBlock = KM_MAX_BLOCK_THREADS,
        .maxThreadsPerMultiprocessor = sm->warps * KM_WARP_THREADS,
        .regsPerBlock = sm->registers_per_block,
        .regsPerMultiprocessor = sm->registers,
        .warpSize = KM_WARP_THREADS,
        .sharedMemPerBlock = KM_SHARED_WITHOUT_OPT_IN,
        .sharedMemPerMultiprocessor = (size_t)sm->shared_bytes,
        .numSms = 1,
        .sharedMemPerBlockOptin = (size_t)sm->shared_bytes_per_block,
        .reservedSharedMemPerBlock = (size_t)sm->shared_reserved_bytes,
    };
}

/* Sizes gather at the edges of allocation units, where mistakes are. */
static inline int random_shared_bytes(uint64_t *seed, const struct km_limits *sm)
{
    const int most = random_int(seed, 0, 1) ? 16384 : sm->shared_bytes + 1024;
    const int bytes = random_int(seed, 0, 7) ? random_int(seed, 0, most) : 0;
    return random_int(seed, 0, 1) || bytes < 128 ? bytes
                                                 : bytes / 128 * 128 + random_int(seed, -1, 1);
}

static inline struct question random_question(uint64_t *seed, const struct km_limits *sm)
{
    struct question q = {.state.carveoutConfig =
                             random_int(seed, 0, 1) ? random_int(seed, 0, 100) : -1};
    q.block.threads =
        random_int(seed, 0, 1) ? random_int(seed, 1, 1100) : 32 * random_int(seed, 1, 32);
    q.block.registers = random_int(seed, 0, random_int(seed, 0, 1) ? 64 : KM_MAX_THREAD_REGISTERS);
    q.block.shared_bytes = random_shared_bytes(seed, sm);
    q.block.barriers = random_int(seed, 0, 1) ? 1 : random_int(seed, 0, KM_MAX_BLOCK_BARRIERS);
    q.block.virtual_resources = random_int(seed, 0, 15) ? 0 : random_int(seed, 1, 130);
    q.block.has_carveout = q.state.carveoutConfig >= 0;
    q.block.carveout_bytes = km_carveout_bytes(sm, q.state.carveoutConfig);
    const int static_shared =
        random_int(seed, 0, q.block.shared_bytes) % (KM_SHARED_WITHOUT_OPT_IN + 1);
    q.dynamic_shared = (size_t)(q.block.shared_bytes - static_shared);
    q.function = (cudaOccFuncAttributes){
        .maxThreadsPerBlock = KM_MAX_BLOCK_THREADS,
        .numRegs = q.block.registers,
        .sharedSizeBytes = (size_t)static_shared,
        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
        .maxDynamicSharedSizeBytes = q.dynamic_shared,
        .numBlockBarriers = q.block.barriers,
        .virtualResourceCount = q.block.virtual_resources,
    };
    return q;
}
