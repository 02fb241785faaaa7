#include <kmodel.h>

#include "tests/unit/check.h"

static struct km_device load(const char *name)
{
    struct km_device device;
    struct km_error error;
    assert_true(km_device_load(name, &device, &error));
    return device;
}

TEST(the_most_of_a_resource_fits_and_one_more_does_not)
{
    uint64_t seed = 3;
    for (size_t i = 0; km_device_builtin(i); i++) {
        const struct km_limits sm = load(km_device_builtin(i)).limits;
        for (int n = 0; n < 200; n++) {
            const struct km_block block = {random_int(&seed, 1, 1024),
                                           32,
                                           0,
                                           1,
                                           random_int(&seed, 0, 1),
                                           km_carveout_bytes(&sm, random_int(&seed, 0, 100))};
            const int blocks = random_int(&seed, 1, 8);
            struct km_block trial = block;
            trial.registers = km_most_registers(&sm, &block, blocks);
            trial.shared_bytes = km_most_shared_bytes(&sm, &block, blocks);
            if (trial.registers < 0 || trial.shared_bytes < 0)
                continue;
            const struct km_occupancy at = km_occupancy_of(&sm, &trial);
            trial.registers++;
            trial.shared_bytes++;
            const struct km_occupancy past = km_occupancy_of(&sm, &trial);
            assert_true(at.limit[KM_REGISTERS] >= blocks && at.limit[KM_SHARED_MEMORY] >= blocks);
            assert_true(past.limit[KM_REGISTERS] < blocks ||
                        trial.registers > KM_MAX_THREAD_REGISTERS);
            assert_true(past.limit[KM_SHARED_MEMORY] < blocks);
        }
    }
}

/* The counts that cudaOccupancyMaxActiveClusters gave on one H100 (SemiAnalysisAI/InferenceX). */
TEST(clusters_equal_those_published_for_an_h100)
{
    static const int published[2][4] = {{66, 30, 15, 7}, {132, 62, 30, 14}};
    const struct km_device h100 = load("h100");
    for (int blocks = 1; blocks <= 2; blocks++)
        for (int i = 0; i < 4; i++)
            assert_int_equal(km_resident_clusters(&h100, blocks, 2 << i), published[blocks - 1][i]);
}

TEST(clusters_are_unknown_without_a_layout)
{
    const struct km_device pcie = load("h100-pcie-80gb");
    assert_int_equal(km_resident_clusters(&pcie, 1, 4), -1);
    assert_int_equal(km_resident_clusters(&pcie, 1, 2), 114 / 2);
}

TEST(expected_occupancy_allows_for_small_grids_and_tails)
{
    const struct km_device t4 = load("t4"); /* 40 SMs, each with 4 of these blocks */
    const struct km_occupancy full = km_occupancy_of(&t4.limits, &(struct km_block){256, 32});
    assert_near(km_expected_occupancy(&t4, &full, 7), 0.25, 1e-12);
    assert_near(km_expected_occupancy(&t4, &full, 80), 0.5, 1e-12);
    assert_near(km_expected_occupancy(&t4, &full, 320), 1, 1e-12);
    assert_near(km_expected_occupancy(&t4, &full, 200), (4 * 1.0 + 1 * 0.25) / 5, 1e-12);
}

TEST(unknown_limits_are_not_a_refusal)
{
    const struct km_limits unknown = {0};
    const struct km_block block = {256, 32};
    assert_int_equal(km_blocks_per_sm(&unknown, &block), KM_UNKNOWN_LIMITS);
    assert_int_equal(km_best_block_threads(&unknown, &block, 1024), KM_UNKNOWN_LIMITS);
    assert_int_equal(km_most_registers(&unknown, &block, 1), -1);
    assert_true(isnan(km_occupancy_of(&unknown, &block).theoretical));
    const struct km_device t4 = load("t4");
    assert_int_equal(km_blocks_per_sm(&t4.limits, &(struct km_block){1024, 255}), 0);
}

/* tcgen05.alloc takes a power of two from 32 to 512 of an SM's 512 columns. */
TEST(tensor_memory_comes_in_powers_of_two)
{
    static const int blocks[][2] = {{1, 16},  {32, 16}, {33, 8},  {96, 4},         {256, 2},
                                    {257, 1}, {512, 1}, {513, 0}, {KM_NO_LIMIT, 0}};
    const struct km_device b200 = load("b200");
    const struct km_device geforce = load("rtx-5090");
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        const struct km_block block = {32, 32, .tmem_columns = blocks[i][0]};
        const struct km_occupancy occupancy = km_occupancy_of(&b200.limits, &block);
        assert_int_equal(occupancy.limiters, 1U << KM_TENSOR_MEMORY);
        assert_int_equal(occupancy.blocks_per_sm, blocks[i][1]);
        assert_int_equal(km_blocks_per_sm(&b200.limits, &block), blocks[i][1]);
        assert_int_equal(km_blocks_per_sm(&geforce.limits, &block), 0);
    }
}

TEST(attainable_flops_bend_at_the_ridge)
{
    const struct km_device t4 = load("t4");
    const struct km_roofs roofs = km_nominal_roofs(&t4);
    const double peak = 40 * 64 * 2 * 1590e6;
    assert_near(km_ridge(&roofs, KM_FP32, KM_DRAM), peak / 320e9, 1e-12);
    assert_near(km_attainable_flops(&roofs, KM_FP32, KM_DRAM, 2), 640e9, 1e-12);
    assert_near(km_attainable_flops(&roofs, KM_FP32, KM_DRAM, 100), peak, 1e-12);
    assert_true(isnan(km_attainable_flops(&roofs, KM_TENSOR_FP8, KM_DRAM, 100)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_most_of_a_resource_fits_and_one_more_does_not),
        cmocka_unit_test(clusters_equal_those_published_for_an_h100),
        cmocka_unit_test(clusters_are_unknown_without_a_layout),
        cmocka_unit_test(expected_occupancy_allows_for_small_grids_and_tails),
        cmocka_unit_test(unknown_limits_are_not_a_refusal),
        cmocka_unit_test(tensor_memory_comes_in_powers_of_two),
        cmocka_unit_test(attainable_flops_bend_at_the_ridge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
