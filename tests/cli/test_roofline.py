"""The rules of the model, on runs with chosen counters. A T4 has 40 SMs and a 256-bit bus."""

import pytest
from harness import document, kmodel, rows
from runs import DRAM_HZ, SM_HZ, busy, dram, instructions, kernel, run

TENSOR = "sm__ops_path_tensor_"


def placed(*kernels, **options):
    return document("roofline", run(*kernels, **options))["kernels"][0]


def test_a_typed_point_is_placed_under_the_nominal_roofs():
    point = "a:b:flops=33554432,bytes=201326592,time=0.8ms"
    result = document("roofline", "--device", "t4", "--point", point)["kernels"][0]
    assert result["name"] == "a:b" and result["origin"]["dram"] == "declared"
    assert result["roofline"]["intensity"] == pytest.approx(1 / 6)
    assert result["roofline"]["fraction_of_roof"] == pytest.approx(201326592 / 320e9 / 0.8e-3)
    assert result["roofline"]["bound"] == "dram"


def test_typed_cache_traffic_does_not_decide_the_bound():
    point = "k:flops=1G,bytes=1M,l1=4G,time=1ms"
    roofline = document("roofline", "--device", "t4", "--point", point)["kernels"][0]["roofline"]
    assert (roofline["nearest_roof"], roofline["bound"]) == ("fp32", None)


@pytest.mark.parametrize(
    "point, word",
    [
        ("k", "NAME:"),
        ("k:flops=1,5G,bytes=1M", "thousands"),
        ("k:flops=1G,time=0", "time"),
        ("k:flop=1G", "flops"),
        ("k:flops=1G,precision=fp17", "fp16"),
    ],
)
def test_a_faulty_point_is_refused(point, word):
    assert word in kmodel("roofline", "--device", "t4", "--point", point, status=2).stderr


def test_a_kernel_is_judged_at_the_clocks_it_ran_at():
    metrics = {**instructions(ffma=1e9), **dram(1e6), SM_HZ: 585e6, DRAM_HZ: 2500e6}
    roofline = placed(kernel(metrics=metrics))["roofline"]
    assert roofline["roofs"]["dram"] == 64 * 2500e6
    assert roofline["fraction_of_roof"] == pytest.approx(2e9 / (40 * 128 * 585e6) / 1e-3)
    assert roofline["bound"] == "compute"


def test_with_no_clock_the_nominal_one_is_used_and_said():
    path = run(kernel(metrics=dram(160e6)))
    assert float(rows("roofline", path)[0]["fraction_of_roof"]) == pytest.approx(0.5)
    text = kmodel("roofline", path).stdout
    assert "nominal clocks" in text and ">=50%" in text and "No FLOPs were counted" in text


def test_the_least_time_is_that_of_the_slowest_precision():
    result = placed(kernel(metrics={**instructions(ffma=1e9, dadd=1e8), **dram(1e6)}))
    assert result["roofline"]["nearest_roof"] == "fp64"
    assert result["roofline"]["least_seconds"] == pytest.approx(1e8 / (40 * 4 * 1590e6))


@pytest.mark.parametrize(
    "changes, units, bound",
    [
        ({}, {}, None),
        ({}, {"sm": 20, "memory": 30}, "latency"),
        ({"grid": 8}, {"sm": 20, "memory": 30}, "launch"),
        ({"seconds": 4e-6}, {"sm": 20, "memory": 30}, "launch"),
        ({}, {"sm": 75, "memory": 30}, "compute"),
        ({}, {"sm": 20, "memory": 70}, "memory"),
        ({}, {"sm": 20, "memory": 70, "dram": 1, "l2": 70}, "l2"),
        ({}, {"sm": 70, "memory": 70, "dram": 1, "l2": 5}, "l1"),
    ],
)
def test_the_nearest_roof_is_not_yet_a_verdict(changes, units, bound):
    metrics = {**instructions(ffma=1e5), **dram(1e4), **busy(**units)}
    assert placed(kernel(metrics=metrics, **changes))["roofline"]["bound"] == bound


def test_flops_bytes_and_time_come_from_the_same_launches():
    counted = [(1e-3, {**instructions(fadd=100), **dram(50)}), (9e-3, dram(7000))]
    result = placed(kernel(counted=counted))
    assert (result["roofline"]["seconds"], result["bytes"]["dram"]) == (1e-3, 50)
    assert result["seconds"]["total"] == pytest.approx(10e-3)


def test_launches_that_do_different_work_are_marked():
    counted = [(1e-3, instructions(fadd=1e9)), (1e-3, instructions(fadd=2e9))]
    assert placed(kernel(counted=counted))["roofline"]["mixed"]
    assert "different work" in kmodel("roofline", "run.occ").stdout
    assert not placed(kernel(counted=[counted[0]] * 2))["roofline"]["mixed"]
    first_and_later = kernel(counted=counted)
    first_and_later["counted"][0]["warm_up"] = True
    result = placed(first_and_later)
    assert result["roofline"]["mixed"] and result["flops"]["fp32"] == 2e9


def test_tensor_totals_are_not_added_to_their_parts():
    counts = {
        "src_fp16": 700,
        "op_hgmma_src_fp16_sparsity_off": 400,
        "op_hmma_src_fp16_dst_fp16_sparsity_off": 100,
        "op_hmma_src_fp16_dst_fp32_sparsity_off": 200,
        "src_bf16_dst_fp32": 50,
    }
    metrics = {f"{TENSOR}{name}.sum": count for name, count in counts.items()}
    flops = placed(kernel(metrics=metrics), device="h100")["flops"]
    assert {name: count for name, count in flops.items() if count} == {
        "tensor_fp16": 600,
        "tensor_fp16_acc16": 100,
        "tensor_bf16": 50,
    }


@pytest.mark.parametrize(
    "counter, rate",
    [
        ("src_fp16_dst_fp32_sparsity_off", 512),
        ("src_fp16_dst_fp32_sparsity_on", 1024),
        ("src_fp16_dst_fp16_sparsity_off", 1024),
        ("src_fp8_sparsity_off", 2048),
    ],
)
def test_each_tensor_count_has_its_own_roof(counter, rate):
    result = placed(kernel(metrics={f"{TENSOR}{counter}.sum": 1e11}), device="rtx-4090")
    assert result["roofline"]["least_seconds"] == pytest.approx(1e11 / (128 * rate * 2520e6))


@pytest.mark.parametrize(
    "opcode, precision, flops",
    [
        ("HMMA.16816.F32.BF16", "tensor_bf16", 2 * 16 * 8 * 16),
        ("HMMA.1688.F16", "tensor_fp16_acc16", 2 * 16 * 8 * 8),
        ("HMMA.884.F32.F32.STEP0", "tensor_fp16", 4 * 2 * 8 * 8 * 4 / 4),
        ("DMMA.884", "tensor_fp64", 2 * 8 * 8 * 4),
        ("HGMMA.64x128x16.F32", "tensor_fp16", 2 * 64 * 128 * 16 / 4),
        ("QMMA.16832.F32.E4M3.E4M3", "tensor_fp8", 2 * 16 * 8 * 32),
    ],
)
def test_an_opcode_gives_the_flops_of_its_shape(opcode, precision, flops):
    name = "sass__inst_executed_per_opcode_with_modifier_all[{}]"
    metrics = {name.format(opcode): 10, name.format("EXIT"): 1}
    assert placed(kernel(metrics=metrics), device="h100")["flops"][precision] == 10 * flops


THREADS = 4096 * 256


@pytest.mark.parametrize(
    "device, counts, on_tensor_pipe, fp16",
    [
        ("h100", {"ffma": THREADS, "hfma": THREADS}, THREADS, 0),  # saxpy
        ("b200", {"ffma": THREADS, "hfma": THREADS}, None, 0),
        ("h100", {"hfma": THREADS}, THREADS, None),  # a copy, or one real multiply-add
        ("h100", {"hfma": 100 * THREADS}, 50 * THREADS, 400 * THREADS),
        ("b200", {"hfma": 100 * THREADS}, None, 400 * THREADS),
        ("t4", {"ffma": THREADS, "hfma": THREADS}, None, 4 * THREADS),
    ],
)
def test_constants_loaded_by_hfma_are_not_work(device, counts, on_tensor_pipe, fp16):
    metrics = instructions(**counts)
    if on_tensor_pipe:
        metrics["sm__inst_executed_pipe_tensor.sum"] = on_tensor_pipe / 32
        metrics["sm__inst_executed_pipe_tensor_op_hmma_type_hfma2.sum"] = on_tensor_pipe / 32
    assert placed(kernel(metrics=metrics), device=device)["flops"]["fp16"] == fp16


def test_data_that_stayed_in_cache_is_said_to():
    metrics = {**instructions(fadd=1e6), **dram(640), "lts__lts2xbar_cycles_active.sum": 1e5}
    assert placed(kernel(metrics=metrics), cache="warm")["bytes"]["l2"] == 32e5
    assert "stayed in L2" in kmodel("roofline", "run.occ").stdout


def test_kernels_rank_by_total_time_and_can_be_chosen():
    path = run(kernel("short", durations=[1e-3] * 3), kernel("long", 2e-3), kernel("both", 4e-3))
    assert [row["kernel"] for row in rows("roofline", path)] == ["both", "short", "long"]
    assert [row["kernel"] for row in rows("roofline", path, "--kernel", "regex:^l")] == ["long"]
    assert "absent" in kmodel("roofline", path, "--kernel", "absent", status=2).stderr


def test_another_gpu_is_drawn_beside_the_files_own():
    result = document("roofline", run(kernel()), "--device", "a100", "--device", "t4")
    assert [device["id"] for device in result["devices"]] == ["t4", "a100-sxm4-80gb"]
    assert [entry["device"] for entry in result["kernels"]] == [0]


def test_on_an_unknown_gpu_what_may_be_constants_is_unknown():
    metrics = instructions(ffma=THREADS, hfma=THREADS)
    assert placed(kernel(metrics=metrics), device={})["flops"]["fp16"] is None


def test_two_saved_runs_of_one_program_are_told_apart_by_file():
    paths = [run(kernel(), path=path, name="a.out") for path in ("before.occ", "after.occ")]
    text = kmodel("roofline", *paths).stdout
    assert "before.occ" in text and "after.occ" in text


def test_top_shortens_the_table_and_says_what_is_left_out():
    text = kmodel("roofline", run(kernel("big", 3e-3), kernel("small")), "--top", 1).stdout
    assert "small" not in text and "1 more left out, with 25% of the time" in text
