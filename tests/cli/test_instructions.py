"""The instruction roofline, and the charts of kernels that have no FLOPs."""

from pathlib import Path

import pytest
from figures import picture
from harness import ROOT, corpus, corpus_names, document, kmodel, located, rows
from runs import DRAM_HZ, SM_HZ, dram, instructions, kernel, run
from standin import SAXPY, Run, seconds

TRANSPOSES = sorted((ROOT / "examples/transpose").glob("*.csv"))
SECTORS = "l1tex__t_sectors_pipe_lsu_mem_{}_op_{}.sum"
WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum"

# One millisecond on a T4 at 1 GHz, with a quarter of the threads idle.
SORT = {
    SM_HZ: 1e9,
    DRAM_HZ: 5e9,
    **instructions(),
    **dram(32 * 2e6),
    "smsp__inst_executed.sum": 80e6,
    "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio": 24,
    SECTORS.format("global", "ld"): 6e6,
    SECTORS.format("global", "st"): 2e6,
    SECTORS.format("local", "ld"): 1e6,
    SECTORS.format("local", "st"): 1e6,
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum": 0.6e6,
    "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum": 0.2e6,
    WAVEFRONTS.format("ld"): 4e6,
    WAVEFRONTS.format("st"): 1e6,
    "smsp__inst_executed_op_shared_ld.sum": 2e6,
    "smsp__inst_executed_op_shared_st.sum": 0.5e6,
    "lts__t_sectors_srcunit_tex.sum": 6e6,
    "lts__t_sectors.sum": 12e6,
    "lts__t_sectors.avg.pct_of_peak_sustained_elapsed": 30,
}
GEMM = {**instructions(ffma=10**9), **dram(10**7)}


def near(expected, error=0.005):
    return pytest.approx(expected, rel=error)


def figures(path):
    """Peak, issued and working GIPS; intensities at L1, L2 and DRAM; global and shared walls."""
    row = rows("roofline", "--instructions", path)[0]
    rates = [float(row[f"{kind}_per_second"]) / 1e9 for kind in ("peak", "warp", "thread")]
    places = [row[f"{kind}_intensity"] for kind in ("l1", "l2", "dram", "global", "shared")]
    return rates + [float(place) if place else None for place in places]


def test_the_formulas():
    path = run(kernel("sort", metrics=SORT))
    assert figures(path) == near([4 * 40, 80, 60, 60 / (8 + 2 + 4 * 5), 10, 30, 0.1, 0.5])
    (row,) = rows("roofline", "--instructions", path)
    assert (row["nearest_roof"], float(row["fraction_of_roof"])) == ("issue", near(0.5))
    assert "peak 160 GIPS; L1 160 GTXN/s; L2 40.0 GTXN/s; DRAM 10.0 GTXN/s" in (
        kmodel("roofline", "--instructions", path).stdout
    )


def test_json_has_a_kernels_instructions():
    path = run(kernel("sort", metrics=SORT), kernel("gemm", 1e-4, GEMM))
    sort, gemm = (entry["instructions"] for entry in document("roofline", path)["kernels"])
    assert [sort[f"{k}_per_second"] for k in ("warp", "thread", "peak")] == [80e9, 60e9, 160e9]
    assert sort["intensity"] == {"l1": 2, "l2": 10, "dram": 30}
    assert (sort["global"]["intensity"], sort["shared"]["intensity"]) == (0.1, 0.5)
    assert gemm is None


# Worked out from the reports' counters as Nsight Compute 2026.1 prints them.
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a100sxm-2025.1-full", [471.2, 134.5, 133.5, 3.480, 3.480, 3.565, 0.250, None]),
        (
            "rtx2080ti-2023.1-full-cublas-sgemm",
            [355.2, 68.28, 65.49, 1.078, 7.972, 27.42, 0.255, 0.547],
        ),
        ("transposeCoalesced", [235.1, 16.61, 16.61, 0.080, 1.406, 1.413, 0.250, 0.0603]),
        ("addConstDouble3", [231.7, 7.293, 6.929, 0.132, 0.276, 0.414, 0.0417, None]),
    ],
)
def test_real_reports(name, expected):
    if "-" in name:
        path = corpus(f"ncu-rep/{name}.ncu-rep")
    else:
        (path,) = located("KMODEL_NSIGHT").glob(f"extras/samples/*/{name}.ncu-rep")
    assert figures(path) == near(expected)


@pytest.mark.parametrize("name", corpus_names("ncu-rep/*full*"))
def test_no_kernel_is_above_its_roofs(name):
    table = rows("roofline", "--instructions", corpus(name))
    fractions = [float(row["fraction_of_roof"]) for row in table if row["seconds"]]
    assert fractions and all(0 < fraction <= 1 for fraction in fractions)


def test_a_wide_access_has_its_own_wall():
    (row,) = rows("roofline", "--instructions", *map(corpus, corpus_names("ncu-rep/rtx2080ti-*")))
    assert float(row["shared_ideal"]) == near(0.573)


def test_missing_counters_are_unknown_and_say_how_to_get_them():
    part = {name: value for name, value in SORT.items() if not name.startswith("lts__")}
    path = run(kernel("sort", metrics=part), kernel("gemm", 1e-4, GEMM))
    caveats = {c["code"]: c for c in document("roofline", "--instructions", path)["caveats"]}
    assert caveats["some_transactions"]["kernel_index"] == 0
    assert caveats["no_instructions"]["kernel_index"] == 1
    text = kmodel("roofline", "--instructions", path).stdout
    assert ">=50%" in text and "ncu --set full" in text
    chart = picture("roofline", "--instructions", path)
    assert {"sort", "gemm", "DRAM bandwidth (GB/s)"} <= set(chart.texts)


def test_points_and_walls_are_where_the_axes_say():
    chart = picture("roofline", "--instructions", run(kernel("sort", metrics=SORT)))
    levels, walls = chart.frames
    x, y = chart.scale(levels, False, True), chart.scale(levels, True, True)
    places = {mark.shape: (x(mark.x), y(mark.y)) for mark in chart.kernel_marks(levels)}
    assert places == {"diamond": near((2, 60)), "square": near((10, 60)), "circle": near((30, 60))}
    assert near(80) in [start[1] for start, _ in chart.lines(dashed=True)]
    x = chart.scale(walls, False, True)
    places = {mark.shape: (x(mark.x), y(mark.y)) for mark in chart.kernel_marks(walls)}
    assert places == {"triangle": near((0.1, 0.8)), "wedge": near((0.5, 2.5))}
    assert sorted({x(place) for place in chart.uprights(walls)}) == near([1 / 32, 1 / 4, 1])
    assert {"Peak 160 GIPS", "unit stride", "Shared 40.0 GTXN/s"} <= set(chart.texts)


def test_a_kernel_with_no_flops_is_drawn_by_its_instructions_or_its_bandwidth():
    sort = kernel("sort", metrics=SORT)
    copy = kernel("copy", metrics={**instructions(), **dram(160e6)})
    assert "Warp instructions (GIPS)" in picture("roofline", run(sort)).texts
    assert picture("roofline", run(copy)).bars() == near([320, 160])
    chart = picture("roofline", run(sort, copy, kernel("gemm", metrics=GEMM), kernel("timed")))
    assert {"gemm", "sort", "copy", "Not drawn (FLOPs not counted): timed."} <= set(chart.texts)
    assert len(chart.frames) == 4


def test_a_trace_gets_its_times_under_the_roofs():
    chart = picture("roofline", run(kernel("a", 3e-3), kernel("b")))
    assert {"FP32 8.14 TFLOP/s", "Total time (ms)", "a", "75.0%"} <= set(chart.texts)


def test_a_short_kernel_with_no_flops_gets_only_a_bar():
    chart = picture("roofline", run(kernel("gemm", 0.1, GEMM), kernel("sort", metrics=SORT)))
    assert {"gemm", "sort", "64.0 GB/s, 20.0%"} <= set(chart.texts)
    assert len(chart.frames) == 2


def test_a_change_in_bank_conflicts_is_an_arrow():
    chart = picture("diff", *TRANSPOSES)
    levels = chart.frames[0]
    moved = [chart.values(m.x, m.y)[0] for m in chart.kernel_marks(levels) if m.shape == "diamond"]
    assert moved == near([0.080, 0.703])


def test_the_terminal_has_it_too():
    output = kmodel("roofline", "--instructions", *TRANSPOSES, "--plot=-").stdout
    assert "Peak 235 GIPS" in output and "Loads and stores alone" in output


def test_a_live_run_collects_the_counters():
    """The stand-in's threads each make one instruction and load 12 bytes; 24 in 32 are at work."""
    counted = Run(SAXPY.format(3), options=["--instructions"])["saxpy"]["instructions"]
    assert counted["warp_per_second"] == near(2**26 / 32 / seconds(2**18, 1, 12), 0.02)
    assert counted["peak_per_second"] == near(4 * 132 * 1980e6)
    assert counted["intensity"] == near(dict.fromkeys(("l1", "l2", "dram"), 0.75 / 12))
    assert counted["global"]["intensity"] == 0.25
    assert (counted["nearest_roof"], counted["at_least"]) == ("dram", False)
    assert "Warp instructions (GIPS)" in Path("chart.gp").read_text()
