#include <string.h>

#include "tests/oracle/calculator.h"

enum { CASES_PER_ARCHITECTURE = 100000, SEARCHES_PER_ARCHITECTURE = 2000 };

static void compare_limits(const struct km_device *device, const struct question *q)
{
    const cudaOccDeviceProp properties = properties_of(device);
    cudaOccResult theirs = {0};
    assert_int_equal(cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &properties, &q->function,
                                                             &q->state, q->block.threads,
                                                             q->dynamic_shared),
                     CUDA_OCC_SUCCESS);
    int by_virtual = 0;
    assert_int_equal(cudaOccMaxBlocksPerSMVirtualResource(&by_virtual, &properties, &q->function),
                     CUDA_OCC_SUCCESS);
    const struct km_occupancy ours = km_occupancy_of(&device->limits, &q->block);
    /* Its own flags keep the resources that were the limit before it came to barriers. */
    const int limits[KM_RESOURCES] = {theirs.blockLimitWarps,    theirs.blockLimitBlocks,
                                      theirs.blockLimitRegs,     theirs.blockLimitSharedMem,
                                      theirs.blockLimitBarriers, by_virtual};
    unsigned limiters = 0;
    for (int resource = 0; resource < KM_RESOURCES; resource++)
        limiters |= limits[resource] == theirs.activeBlocksPerMultiprocessor ? 1U << resource : 0;
    if (ours.blocks_per_sm != theirs.activeBlocksPerMultiprocessor || ours.limiters != limiters ||
        memcmp(ours.limit, limits, sizeof limits) != 0 ||
        km_blocks_per_sm(&device->limits, &q->block) != ours.blocks_per_sm)
        fail_msg(
            "%s, %d threads, %d registers, %d bytes, %d barriers, carveout %d: %d blocks, not %d",
            device->id, q->block.threads, q->block.registers, q->block.shared_bytes,
            q->block.barriers, q->state.carveoutConfig, ours.blocks_per_sm,
            theirs.activeBlocksPerMultiprocessor);
}

static void compare_best_block(const struct km_device *device, const struct question *q)
{
    const cudaOccDeviceProp properties = properties_of(device);
    cudaOccFuncAttributes function = q->function;
    function.maxThreadsPerBlock = q->block.threads;
    int grid = 0;
    int threads = 0;
    assert_int_equal(cudaOccMaxPotentialOccupancyBlockSize(&grid, &threads, &properties, &function,
                                                           &q->state, NULL, q->dynamic_shared),
                     CUDA_OCC_SUCCESS);
    assert_int_equal(km_best_block_threads(&device->limits, &q->block, q->block.threads), threads);
}

static int on_every_architecture(int count,
                                 void (*compare)(const struct km_device *, const struct question *))
{
    uint64_t seed = 1;
    int asked = 0;
    for (size_t i = 0; km_device_builtin(i); i++) {
        struct km_device device;
        struct km_error error;
        if (strncmp(km_device_builtin(i), "sm_", 3) != 0)
            continue;
        assert_true(km_device_load(km_device_builtin(i), &device, &error));
        for (int n = 0; n < count; n++, asked++) {
            const struct question question = random_question(&seed, &device.limits);
            compare(&device, &question);
        }
    }
    return asked;
}

TEST(every_limit_equals_the_headers)
{
    assert_true(on_every_architecture(CASES_PER_ARCHITECTURE, compare_limits) >= 1000000);
}

TEST(the_best_block_equals_the_headers)
{
    assert_true(on_every_architecture(SEARCHES_PER_ARCHITECTURE, compare_best_block) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_limit_equals_the_headers),
                                       cmocka_unit_test(the_best_block_equals_the_headers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
