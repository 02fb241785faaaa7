"""What a few counters do and do not say of a kernel."""

import pytest
from harness import corpus, corpus_names, document, kmodel, rows
from reports import H100, Launch, resources, write
from runs import DRAM_HZ, SM_HZ, busy, dram, instructions, kernel, run

THREADS = 4096 * 256
SHARE = ".pct_of_peak_sustained_elapsed"
FP8 = "sm__ops_path_tensor_src_fp8_dst_fp32_sparsity_off.sum"


def placed(*kernels, **options):
    return document("roofline", run(*kernels, **options))["kernels"][0]


def caveats(path):
    return {caveat["code"]: caveat["text"] for caveat in document("roofline", path)["caveats"]}


def test_fp16_that_may_be_constants_leaves_a_lower_bound():
    metrics = {**instructions(ffma=2 * THREADS, hfma=8 * THREADS), **dram(1e8)}
    standing = placed(kernel(metrics=metrics), device="rtx-5090")["roofline"]["standing"]
    assert standing["flops"]["side"] == standing["intensity"]["side"] == "at_least"
    assert "fp16_constants" in caveats("run.occ")
    checks = document("validate", "run.occ", "--expect", f"k:flops={36 * THREADS}")["checks"]
    assert [check["verdict"] for check in checks if check["code"] == "flops"] == ["not checked"]


def test_the_code_itself_tells_fp16_work_from_constants():
    metrics = instructions(ffma=2 * THREADS, hfma=9 * THREADS)
    metrics |= {"kmodel__hfma2_work": 8 * THREADS, "kmodel__hfma2_constants": THREADS}
    result = placed(kernel(metrics=metrics), device="rtx-5090")
    assert result["flops"]["fp16"] == 32 * THREADS and not result["roofline"]["flops_incomplete"]


def test_a_short_launch_keeps_its_own_clocks_whatever_is_selected():
    path = run(
        kernel("long", 5e-3, {**dram(1e9), SM_HZ: 1.3e9, DRAM_HZ: 5e9}),
        kernel("edge", 14e-6, {**dram(448e3), SM_HZ: 0.55e9, DRAM_HZ: 2e9}),
    )
    for row in rows("roofline", path)[1], rows("roofline", path, "--kernel", "edge")[0]:
        assert float(row["fraction_of_roof"]) == pytest.approx(448e3 / (64 * 2e9 * 14e-6))


def test_a_green_context_is_judged_on_its_own_sms():
    metrics = {**H100, **resources(32), "gpu__time_duration.sum": 1e6, SM_HZ: 1e9}
    metrics |= {**instructions(ffma=0.8 * 24 * 128 * 1e6), **dram(1e6), "launch__sm_count": 24}
    write("green.ncu-rep", [Launch("k", metrics, grid=(192, 1, 1), block=(256, 1, 1))])
    kmodel("report", "green.ncu-rep", "--save", "green.occ")
    for path in "green.ncu-rep", "green.occ":
        result = document("report", path)
        (entry,) = result["kernels"]
        assert entry["occupancy"]["waves"] == 1 and not result["findings"]
        assert entry["roofline"]["fraction_of_roof"] == pytest.approx(0.8)
        assert result["devices"][0]["sm_count"] == 132
        for target, whole in (["--device", "a100"], True), (["--clock", 1200], False):
            (row,) = document("predict", path, *target)["predictions"]
            assert ("whole_gpu" in row["caveats"]) == whole
        (moved,) = document("occupancy", path, "--device", "t4")["kernels"]
        assert moved["occupancy"]["waves"] == pytest.approx(192 / (40 * 4))
        assert "own_sms" in [caveat["code"] for caveat in document("occupancy", path)["caveats"]]


def test_a_gpu_without_dram_counters_takes_l2s_system_sectors():
    fills, writes = "lts__d_sectors_fill_sysmem.sum", "lts__t_sectors_aperture_sysmem_op_write.sum"
    result = placed(kernel(metrics={fills: 3e6, writes: 1e6}), device="gb10")
    assert (result["bytes"]["dram"], result["origin"]["dram"]) == (128e6, "derived")
    assert placed(kernel(metrics={fills: 3e6, writes: 1e6}))["bytes"]["dram"] is None
    advice = caveats(run(kernel(metrics=instructions(ffma=1e6)), device="gb10"))["no_bytes"]
    assert fills in advice and writes in advice and "dram__" not in advice


@pytest.mark.parametrize("device, channels", [("rtx-2080-ti", 12), ("t4", 8)])
def test_a_share_of_dram_is_of_the_channels_that_the_profiler_counts(device, channels):
    result = placed(kernel(metrics={**busy(dram=50), DRAM_HZ: 5e9}), device=device)
    assert result["bytes"]["dram"] == 0.5 * channels * 8 * 5e9 * 1e-3


@pytest.mark.parametrize("rate, at_least", [(600e12, False), (300e12, True)])
def test_fp8_may_be_block_scaled(rate, at_least):
    metrics = {**instructions(), **dram(1e6), FP8: rate * 1e-3, SM_HZ: 2407e6}
    roofline = placed(kernel(metrics=metrics), device="rtx-5090")["roofline"]
    assert roofline["fraction_of_roof"] == pytest.approx(rate / (170 * 2048 * 2407e6))
    assert roofline["at_least"] == at_least
    kmodel("validate", "run.occ")


def test_l2_has_the_roof_of_the_sectors_that_it_serves():
    served = "lts__t_sectors_srcunit_tex"
    metrics = {f"{served}.sum": 1e7, f"{served}.avg{SHARE}": 40}
    result = placed(kernel(metrics={**metrics, f"lts__lts2xbar_cycles_active.avg{SHARE}": 30}))
    assert result["roofline"]["roofs"]["l2"] == pytest.approx(32e7 / 0.4 / 1e-3)
    assert (result["bytes"]["l2"], result["origin"]["l2"]) == (24e7, "derived")


@pytest.mark.parametrize("name", corpus_names("ncu-rep/*-full*"))
def test_every_full_report_has_an_l2_roof(name):
    assert document("roofline", corpus(name))["kernels"][0]["roofline"]["roofs"]["l2"] > 1e11


def test_counted_launches_speak_only_for_their_like():
    small, large = (4e-6, instructions(fadd=1e3)), (1e-3, instructions(fadd=1e9))
    durations = [4e-6] * 8 + [1e-3] * 100
    result = placed(kernel(counted=[small] * 2, durations=durations), timing="trace")
    assert result["roofline"]["spoken_for"] == pytest.approx(32e-6 / sum(durations))
    assert "0.032%" in caveats("run.occ")["coverage"] and "unlike_counted" in caveats("run.occ")
    result = placed(kernel(counted=[small, small, large], durations=durations))
    assert result["flops"]["fp32"] == 1e9 and result["roofline"]["spoken_for"] > 0.999
