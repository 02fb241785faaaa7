"""Every rule fires on a launch that has its fault, and is quiet on one without."""

import re
import shlex

import pytest
from harness import corpus, document, kmodel, located, sh
from reports import A100, Launch, resources, write
from runs import ACHIEVED, SM_HZ, busy, dram, instructions, kernel, run

ELAPSED = ".avg.pct_of_peak_sustained_elapsed"
STALL = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"
ISSUING = "smsp__issue_active.avg.per_cycle_active"
TMA = "l1tex__m_xbar2l1tex_read_sectors_mem_global_op_tma_ld.sum"
WAITING = {**busy(sm=10, memory=20), STALL.format("long_scoreboard"): 9, ISSUING: 0.1}
L1_BOUND = busy(sm=10, memory=90, dram=5, l2=10)


def sectors(**counts):
    """Of `global_ld`, `local_st` and so on."""
    name = "l1tex__t_sectors_pipe_lsu_mem_{}_op_{}.sum"
    kinds = ["global_ld", "global_st", "local_ld", "local_st"]
    return {name.format(*kind.split("_")): counts.get(kind, 0) for kind in kinds}


def needed(share):
    name = "memory_l2_theoretical_sectors_global"
    return {name: 1e6, name + "_ideal": share * 1e6}


def pipe(name, percent):
    return {f"sm__pipe_{name}_cycles_active{ELAPSED}": percent}


def conflicts(count):
    return {
        SM_HZ: 1e9,
        "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum": 3e7,
        "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum": count,
    }


def threads(count):
    issue = {f"sm__issue_active{ELAPSED}": 80, **busy(sm=80, memory=10)}
    return {**issue, "smsp__thread_inst_executed_per_inst_executed.ratio": count}


def active(mean, most):
    return {SM_HZ: 1e9, "sm__cycles_active.avg": mean, "sm__cycles_active.max": most, **WAITING}


def product(from_dram):
    return {**L1_BOUND, **instructions(ffma=1e8), **sectors(global_ld=2.5e7), **dram(from_dram)}


def arithmetic(**counts):
    return {**busy(sm=90, memory=10), **pipe("fma", 90), **instructions(**counts)}


RULES = {
    "uncoalesced_access": [{"metrics": L1_BOUND | needed(share)} for share in (0.25, 0.9)],
    "little_reuse": [{"metrics": product(size)} for size in (1e7, 2.5e8)],
    "bank_conflicts": [{"metrics": L1_BOUND | conflicts(count)} for count in (2e7, 2e6)],
    "local_memory": [
        {"metrics": L1_BOUND | sectors(global_ld=1e6, local_ld=count)} for count in (1e6, 1e5)
    ],
    "fp64": [{"metrics": busy(sm=90, memory=10) | pipe("fp64", share)} for share in (90, 20)],
    "divergence": [{"metrics": threads(count)} for count in (12, 30)],
    "unfused": [{"metrics": arithmetic(fadd=1e6, fmul=count)} for count in (1e6, 0)],
    "small_grid": [{"grid": grid} for grid in (8, 160)],
    "tail": [{"grid": grid} for grid in (161, 320)],
    "idle_sms": [{"metrics": active(mean, 1e6)} for mean in (4e5, 9.5e5)],
    "achieved_occupancy": [{"metrics": WAITING | {ACHIEVED: share}} for share in (30, 90)],
    "low_occupancy": [{"metrics": WAITING, "registers": count} for count in (128, 32)],
    "stalls": [{"metrics": WAITING | busy(sm=share)} for share in (10, 70)],
    "short_launches": [{"durations": [3e-6] * count} for count in (10, 9)],
    "not_counted": [{}, {"metrics": busy(sm=90, memory=10)}],
}
RULES["little_reuse"][1]["shared"] = 4096


def findings(*kernels, options=(), **source):
    return document("report", run(*kernels, **source), *options)["findings"]


def only(code, *kernels, **options):
    (found,) = [f for f in findings(*kernels, **options) if f["code"] == code]
    return found


@pytest.mark.parametrize("code", RULES)
def test_a_rule_fires_on_its_fault_and_not_without(code):
    faulty, sound = RULES[code]
    found = only(code, kernel(**faulty))
    assert found["kernel_index"] == 0 and found["figures"]
    text = " ".join(kmodel("report", "run.occ").stdout.split())
    assert all(found[key][1:] in text for key in ("title", "evidence", "advice"))
    if code != "not_counted":
        assert 0.05 <= found["gain"] < 1 and found["standing"]["gain"]["side"] == "at_most"
    assert code not in [found["code"] for found in findings(kernel(**sound))]


def test_data_that_is_read_once_has_no_reuse_to_gain():
    assert "little_reuse" not in [f["code"] for f in findings(kernel(metrics=product(8e8)))]


def test_tma_traffic_counts_in_every_share():
    metrics = L1_BOUND | needed(0.25) | sectors(global_ld=1e6, local_ld=1e6)
    codes = {found["code"] for found in findings(kernel(metrics=metrics), device="h100")}
    assert codes == {"local_memory", "uncoalesced_access"}
    path = run(kernel(metrics=metrics | {TMA: 48e6}), device="h100")
    result = document("report", path, "--details")
    shares = {row["figure"]: row["value"] for row in result["details"]}
    assert (shares["Local share"], shares["Wasted share"]) == pytest.approx((0.02, 0.015))
    assert not result["findings"]


def test_waste_that_l1_absorbs_does_not_relieve_dram():
    metrics = busy(sm=10, memory=85, dram=85, l2=20) | needed(0.5) | sectors(global_ld=1e7)
    metrics |= dram(2.7e8) | {"l1tex__m_l1tex2xbar_write_bytes.sum": 0}
    gains = [
        only("uncoalesced_access", kernel(metrics=metrics | {name: size}))["gain"]
        for name, size in [("l1tex__m_xbar2l1tex_read_bytes.sum", s) for s in (1.6e8, 3.2e8)]
    ]
    assert gains[0] == pytest.approx(0.15) and gains[1] > 0.4


def test_both_limiters_are_named_and_following_the_advice_gives_its_occupancy():
    found = only("low_occupancy", kernel(metrics=WAITING, registers=160, shared=40000))
    assert "registers and shared memory" in found["evidence"]
    registers, shared = re.findall(r"(\d+) (?:registers|bytes)", found["advice"])
    launch = ["--device", "t4", "--block", 256, "--regs", registers, "--smem", shared]
    after = document("occupancy", *launch)["kernels"][0]["occupancy"]["theoretical"]
    assert after == found["figures"]["occupancy_after"] == 0.5


def test_idle_sms_are_told_from_uneven_ones_and_go_before_stalls():
    (uneven,) = findings(kernel(metrics=active(3e5, 1e6)))
    (idle,) = findings(kernel(metrics=active(3e5, 3.1e5)))
    assert "unevenly" in uneven["title"] and "No SM had work" in idle["advice"]
    assert idle["gain"] == pytest.approx(0.7, abs=0.01)
    assert idle["figures"]["elapsed_cycles"] == 1e6


def test_sms_that_a_small_grid_leaves_idle_are_not_blamed_twice():
    found = findings(kernel(metrics=active(2.5e5, 1e6), grid=10))
    assert "idle_sms" not in [finding["code"] for finding in found]


def test_stock_advice_is_given_only_where_it_applies():
    assert "of 32" not in only("divergence", kernel(metrics=threads(12), block=128))["advice"]
    assert "of 32" in only("divergence", kernel(metrics=threads(12), block=12))["advice"]
    spills = RULES["local_memory"][0]
    assert "more registers" not in only("local_memory", kernel(**spills, registers=255))["advice"]
    assert "library" in only("small_grid", kernel("cudnn::bn_fw_tr<float>", grid=8))["advice"]


def test_findings_rank_by_the_whole_run_and_small_ones_are_dropped():
    kernels = [
        kernel("long", 100e-3, grid=30),
        kernel("worse", 10e-3, grid=1),
        kernel("tiny", 1e-3, grid=1),
    ]
    found = findings(*kernels)
    assert [(f["kernel"], f["saving_seconds"]) for f in found] == [
        ("long", pytest.approx(100e-3 * 10 / 40)),
        ("worse", pytest.approx(10e-3 * 39 / 40)),
    ]
    (picked,) = findings(*kernels, options=["--kernel", "tiny"])
    assert picked["share_of_run"] == pytest.approx(39 / 40 / 111)


def test_counted_launches_promise_nothing_of_others():
    counted = [(1e-3, L1_BOUND | needed(0.25))]
    alike = kernel(counted=counted, durations=[1e-3] * 100)
    unlike = kernel(counted=counted, durations=[1e-3] + [1.0] * 99)
    assert only("uncoalesced_access", alike)["saving_seconds"] > 0.05
    assert "uncoalesced_access" not in [found["code"] for found in findings(unlike)]


def profiled(path, finding):
    """The grids of a report that the finding's command selects, as ncu itself reads it."""
    words = shlex.split(finding["next_step"])
    chosen = words[words.index("--kernel-name-base") : words.index("-o")]
    text = sh(located("KMODEL_NSIGHT") / "ncu", "--import", path, *chosen)
    return re.findall(r"\((\d+), 1, 1\)x", text)


def test_the_printed_command_selects_its_own_instantiation():
    metrics = {**A100, **resources(32), "gpu__time_duration.sum": 1e6}
    launches = [
        Launch(
            f"void f<(int)256, (int){size}, (bool){flag}>()",
            metrics,
            grid=(grid, 1, 1),
            mangled=f"_Z1fILi256ELi{size}ELb{flag}EEvv",
        )
        for grid, size, flag in [(864, 40, 1), (1080, 4, 0), (1296, 4, 1)]
    ]
    write("r.ncu-rep", launches)
    by_symbol = document("report", "r.ncu-rep")["findings"]
    by_name = findings(*[kernel(found["kernel"]) for found in by_symbol])
    grids = {"40, true": "864", " 4, false": "1080", " 4, true": "1296"}
    assert len(by_symbol) == len(by_name) == 3
    for found in by_symbol + by_name:
        (grid,) = [grid for part, grid in grids.items() if part in found["kernel"]]
        assert profiled("r.ncu-rep", found) == [grid]


def test_the_printed_command_reaches_every_launch_shape():
    found = findings(kernel(grid=4096), kernel(grid=8192))
    assert all("--filter-mode per-launch-config" in finding["next_step"] for finding in found)


@pytest.mark.parametrize(
    "name, first",
    [
        ("ncu-rep/t4-2025.1-full-wmma-fp16.ncu-rep", ["little_reuse", "uncoalesced_access"]),
        ("ncu-rep/h100sxm-2025.4-cublas-tensor-fp16.ncu-rep", ["idle_sms"]),
        ("newer/h100-wgmma-tma.ncu-rep", ["low_occupancy"]),
    ],
)
def test_real_reports_get_their_largest_cause(name, first):
    assert [found["code"] for found in document("report", corpus(name))["findings"]] == first


def test_a_trace_is_about_its_largest_kernel():
    found = document("report", corpus("nsys/t4-power-iteration.sqlite"))["findings"]
    assert ["gemv2T" in f["kernel"] for f in found if f["kernel"]] == [True]
