from pathlib import Path

import pytest
from harness import SAMPLES, corpus, corpus_names, document, kmodel, tsv
from runs import ACHIEVED, DRAM_HZ, SM_HZ, busy, dram, instructions, kernel, run

CLOCKS = {SM_HZ: 1590e6, DRAM_HZ: 5001e6}
STALL = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"


def checks(*arguments, status=0):
    found = document("validate", *arguments, status=status)["checks"]
    return {check["check"]: check for check in reversed(found)}


def contradictions(*arguments):
    found = document("validate", *arguments, status=1)["checks"]
    return {check["check"] for check in found if check["verdict"] == "contradiction"}


@pytest.mark.parametrize("name", corpus_names("ncu-rep/*-*"))
def test_every_real_report_passes_with_every_limit_equal(name):
    found = document("validate", corpus(name))["checks"]
    assert [check for check in found if check["check"].startswith("limit by")] == []
    assert any(c["check"] == "blocks per SM" and c["verdict"] == "agrees" for c in found)


def test_expected_occupancy_is_far_nearer_than_theoretical():
    launches = [row for row in tsv(corpus("ncu-rep/expected.tsv")) if row["achieved_pct"]]
    errors, theoretical_errors = [], []
    for name in {row["file"] for row in launches}:
        for entry in document("occupancy", "--raw", corpus(f"ncu-rep/{name}"))["kernels"]:
            occupancy = entry["occupancy"]
            for sample in entry.get("counted", []) if occupancy["achieved"] else []:
                metrics = sample["metrics"]
                achieved = (
                    metrics.get(ACHIEVED) or metrics["sm__active_warps_avg_per_active_cycle_pct"]
                )
                errors.append(abs(100 * occupancy["expected"] - achieved))
                theoretical_errors.append(abs(100 * occupancy["theoretical"] - achieved))
    assert len(errors) >= len(launches)
    assert sum(errors) / len(errors) < 5 < 25 < sum(theoretical_errors) / len(errors)


def test_a_wrong_device_is_caught():
    assert contradictions(SAMPLES, "--device", "rtx-a5000") == {"device"}
    kmodel("validate", SAMPLES, "--device", "rtx-a4500")


def test_a_product_of_the_same_build_but_another_name_is_caught():
    report = corpus("ncu-rep/a100sxm-2025.1-full.ncu-rep")
    assert contradictions(report, "--device", "a100-pcie-40gb") == {"device"}


@pytest.mark.parametrize(
    "lines, caught",
    [
        ("[flops_per_cycle]\nfp32 = 128", "FP32 peak"),
        ("[flops_per_cycle]\nfp64 = 128", "FP64 peak"),
        ("[memory]\nbandwidth_gbs = 300", "DRAM peak"),
    ],
)
def test_a_wrong_peak_is_caught(lines, caught):
    Path("wrong.ini").write_text(f"[device]\nbase = rtx-a4500\n{lines}\n")
    assert caught in contradictions(SAMPLES, "--device", "wrong.ini")


def test_other_blocks_per_sm_are_caught():
    limits = {"warps": 4, "blocks": 16, "registers": 2, "shared_mem": 16}
    metrics = {f"launch__occupancy_limit_{name}": value for name, value in limits.items()}
    found = checks(run(kernel(metrics=metrics)), status=1)
    assert (found["blocks per SM"]["predicted"], found["blocks per SM"]["measured"]) == (4, 2)
    assert found["limit by registers"]["predicted"] == 8


@pytest.mark.parametrize(
    "excess, seconds, status", [(1.04, 1e-3, 0), (1.06, 1e-3, 1), (2, 1e-5, 0)]
)
def test_beating_the_least_time_fails_past_five_percent(excess, seconds, status):
    metrics = {**dram(excess * 64 * 5001e6 * seconds), **CLOCKS}
    kmodel("validate", run(kernel(seconds=seconds, metrics=metrics)), status=status)


@pytest.mark.parametrize(
    "counts, cause",
    [
        ("flops=10M,time=1us", "so short"),
        ("flops=9G,time=1ms", "clock"),
        ("flops=120G,time=1ms,precision=tensor_fp16", "sparse"),
        ("flops=80G,time=1ms", "device"),
    ],
)
def test_a_point_above_a_roof_gets_its_cause(counts, cause):
    status = 0 if "1us" in counts else 1
    found = checks("--device", "t4", "--point", f"k:{counts}", status=status)
    assert cause in found["least time"]["reason"]


@pytest.mark.parametrize(
    "declared, verdict", [(2.03e6, "agrees"), (2.05e6, "contradiction"), (1.5e6, "explained")]
)
def test_counted_flops_may_not_fall_short_of_the_declared_count(declared, verdict):
    path = run(kernel(metrics=instructions(ffma=1e6)))
    found = checks(path, "--expect", f"k:flops={declared}", status=int(verdict == "contradiction"))
    assert found["FLOPs"]["verdict"] == verdict


def test_a_naive_matmul_shows_both_intensities_and_why():
    point = "naive:flops=268435456,bytes=4.74M,time=1.18ms"
    found = checks(
        "--device", "t4", "--point", point, "--expect", "naive:flops=268435456,bytes=1Gi"
    )
    assert found["intensity"]["predicted"] == 0.25
    assert found["intensity"]["measured"] == pytest.approx(268435456 / 4.74e6)
    assert "re-reads" in found["DRAM bytes"]["reason"]


def test_writes_still_in_l2_are_named():
    # 2^20 double3 values are read and written once.
    declared = f"addConstDouble3:flops={3 * 2**20},bytes={2 * 24 * 2**20 * 1.01}"
    found = checks(SAMPLES, "--kernel", "Double3", "--expect", declared)
    assert found["FLOPs"]["verdict"] == "agrees"
    assert "still in L2" in found["DRAM bytes"]["reason"]


def test_a_declared_count_is_not_checked_against_itself():
    found = checks(run(kernel()), "--expect", "k:flops=1M,bytes=1M")
    assert found["FLOPs"]["verdict"] == found["DRAM bytes"]["verdict"] == "not checked"


def test_with_nothing_to_check_it_exits_2():
    assert "nothing could be checked" in kmodel("validate", run(kernel()), status=2).stderr


def test_a_small_grid_has_its_share_of_the_roof():
    path = run(kernel(grid=8, metrics={**instructions(ffma=1e6), **CLOCKS}))
    assert checks(path)["launch ceiling"]["predicted"] == pytest.approx(8 * 128 * 1590e6)


def test_a_calibration_gives_the_bandwidth_at_this_occupancy():
    curve = "[calibration]\nwarps = 4 8 16 32\ndram_gbs = 60 120 240 270\n"
    Path("mine.ini").write_text(f"[device]\nbase = t4\n{curve}")
    path = run(kernel(metrics={**dram(1e8), ACHIEVED: 100 * 6 / 32}))
    assert checks(path, "--device", "mine.ini")["DRAM at this occupancy"]["predicted"] == 90e9


@pytest.mark.parametrize(
    "grid, units, issuing, stall, answer",
    [
        (4096, 85, 0.1, "long_scoreboard", "no"),
        (60, 20, 0.1, "long_scoreboard", "no"),
        (4096, 20, 0.1, "long_scoreboard", "likely"),
        (4096, 20, 0.1, "mio_throttle", "unlikely"),
        (4096, 70, 0.7, "wait", "unlikely"),
        (4096, 20, None, None, "unknown"),
    ],
)
def test_would_more_occupancy_help(grid, units, issuing, stall, answer):
    metrics = {**dram(1e6), **busy(sm=units, memory=10)}
    if stall:
        metrics |= {"smsp__issue_active.avg.per_cycle_active": issuing, STALL.format(stall): 9}
    path = run(kernel(grid=grid, registers=128, metrics=metrics))
    assert checks(path)["more occupancy?"]["reason"].startswith(answer + ":")


def test_more_warps_are_given_the_gain_that_is_predicted():
    metrics = {**dram(1e6), **busy(sm=20, memory=10), STALL.format("long_scoreboard"): 9}
    metrics["smsp__issue_active.avg.per_cycle_active"] = 0.1
    path = run(kernel(registers=128, metrics=metrics))
    (leaner,) = document("predict", path, "--regs", 80)["predictions"]  # 3 blocks, not 2
    saved = 1 - leaner["seconds"] / 1e-3
    (row,) = document("report", path)["summary"]
    assert row["more_occupancy_helps"] == "likely"
    assert row["more_occupancy_saves"] == pytest.approx(saved) and saved > 0.05
    assert f"save about {saved:.0%}" in kmodel("report", path).stdout
    reason = checks(path)["more occupancy?"]["reason"]
    assert f"75% occupancy is predicted to save {saved:.0%}" in reason
    full = run(kernel(registers=32, metrics=metrics))
    assert checks(full)["more occupancy?"]["reason"].startswith("no: the launch allows every warp")


def test_a_count_in_another_precision_is_a_contradiction():
    path = run(kernel(metrics=instructions(ffma=1e6)))
    assert contradictions(path, "--expect", "k:flops=2M,precision=fp64") == {"FLOPs"}


def test_a_gap_past_any_cause_is_not_called_explained():
    path = run(kernel(metrics={**instructions(ffma=1e9), **dram(1e8)}))
    found = checks(path, "--expect", "k:flops=1M,bytes=1k")
    assert found["FLOPs"]["verdict"] == found["DRAM bytes"]["verdict"] == "unexplained"
    unsynchronised = checks("--device", "t4", "--point", "k:bytes=192G,time=15us")["least time"]
    assert unsynchronised["verdict"] == "unexplained" and "Synchronize" in unsynchronised["reason"]


def test_declared_counts_go_to_one_launch_shape():
    path = run(kernel(grid=1), kernel(grid=4096))
    entries = document("roofline", path, "--expect", "k:flops=1M")["kernels"]
    assert {e["launch"]["grid"][0]: e["flops"]["fp32"] for e in entries} == {1: None, 4096: 1e6}


@pytest.mark.parametrize("size, time", [("16Mi", "8.182us"), ("64Mi", "30us")])
def test_data_that_fits_in_l2_may_beat_the_dram_roof(size, time):
    point = f"w:flops=0,bytes={size},time={time}"
    found = checks("--device", "rtx-5090", "--point", point)["least time"]
    assert found["verdict"] == "explained" and "fits in L2" in found["reason"]


def test_neither_l2_nor_the_clock_excuses_what_they_cannot():
    found = checks("--device", "t4", "--point", "k:bytes=360M,time=1ms", status=1)
    assert "clock" not in found["least time"]["reason"]
    point = "k:flops=30G,bytes=90M,time=40us"
    found = checks("--device", "rtx-5090", "--point", point, status=1)
    assert "FP32" in found["least time"]["reason"]


@pytest.mark.parametrize("time, verdict", [("19us", "explained"), ("3us", "unexplained")])
def test_a_short_time_excuses_microseconds_and_no_large_factor(time, verdict):
    point = f"k:flops=0,bytes=8M,time={time}"  # 25 us of DRAM, and twice the L2
    assert checks("--device", "t4", "--point", point)["least time"]["verdict"] == verdict


@pytest.mark.parametrize("seconds, words", [(6e-6, "filling and emptying"), (1e-3, "imbalance")])
def test_a_short_launch_is_not_blamed_for_imbalance(seconds, words):
    path = run(kernel(seconds=seconds, grid=160, metrics={**dram(1e3), ACHIEVED: 10}))
    assert words in checks(path)["occupancy"]["reason"]


def test_a_small_product_is_padded_to_a_whole_tile():
    point = f"g:flops={2 * 64 * 64 * 8},bytes=384,time=14.8us"
    found = checks("--device", "a100", "--point", point, "--expect", f"g:flops={2 * 8**3}")
    assert found["FLOPs"]["verdict"] == "explained" and "padding" in found["FLOPs"]["reason"]
