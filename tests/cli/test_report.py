import statistics

import pytest
from harness import SAMPLES, corpus, document, kmodel, located, rows
from runs import busy, kernel, run


@pytest.mark.parametrize(
    "slow, mended, finding",
    [
        ("addConstDouble3", "addConstDouble", "uncoalesced_access"),
        ("transposeCoalesced", "transposeNoBankConflicts", "bank_conflicts"),
        ("sobelDouble", "sobelFloat", "fp64"),
    ],
)
def test_nsights_samples_get_their_finding_and_lose_it_when_mended(slow, mended, finding):
    folder = located("KMODEL_NSIGHT") / "extras/samples"
    before, after = (
        document("report", next(folder.glob(f"*/{name}.ncu-rep"))) for name in (slow, mended)
    )
    assert before["findings"][0]["finding"] == finding
    assert before["findings"][0]["place"] and "ncu --set full" in before["findings"][0]["next_step"]
    assert finding not in [found["finding"] for found in after["findings"]]
    gain = 1 - after["summary"][0]["total_seconds"] / before["summary"][0]["total_seconds"]
    assert gain <= before["findings"][0]["gain"] <= gain + 0.15


def test_the_summary_has_the_statistics_of_the_launches():
    durations = [3e-4, 1e-4, 9e-4, 2e-4]
    row = rows("report", run(kernel("a", durations=durations), kernel("b", 5e-4)))[0]
    expected = {
        "launches": 4,
        "total_seconds": sum(durations),
        "share": 0.75,
        "min_seconds": 1e-4,
        "mean_seconds": statistics.mean(durations),
        "median_seconds": statistics.median(durations),
        "max_seconds": 9e-4,
        "deviation_seconds": statistics.stdev(durations),
    }
    assert {key: float(row[key]) for key in expected} == pytest.approx(expected)
    listed = rows("report", "run.occ", "--launches", "--kernel", "a")
    assert [float(launch["seconds"]) for launch in listed] == durations


def test_kernels_rank_by_the_time_that_could_be_saved():
    near_peak = kernel("near_peak", 10e-3, busy(sm=95, memory=10))
    idle = kernel("idle", 2e-3, busy(sm=10, memory=20))
    summary = rows("report", run(near_peak, idle))
    assert [(row["kernel"], float(row["most_saving_seconds"])) for row in summary] == [
        ("idle", pytest.approx(1.6e-3)),
        ("near_peak", pytest.approx(0.5e-3)),
    ]


@pytest.mark.parametrize("grouping, count", [("entry", 4), ("shape", 3), ("name", 2), ("base", 1)])
def test_grouping_keeps_every_launch(grouping, count):
    path = run(
        kernel("void f<1>()", range="a"),
        kernel("void f<1>()", range="b"),
        kernel("void f<1>()", grid=7),
        kernel("void f<2>()"),
    )
    summary = rows("report", path, "--group", grouping)
    assert len(summary) == count and sum(int(row["launches"]) for row in summary) == 4


def test_ranks_merge_and_show_their_spread():
    paths = [
        run(kernel(seconds=(1 + rank) * 1e-3, rank=rank, process=f"p{rank}"), path=f"{rank}.occ")
        for rank in range(3)
    ]
    (row,) = rows("report", *paths)
    assert (row["ranks"], row["rank_min_seconds"], row["rank_max_seconds"]) == (
        "3",
        "0.001",
        "0.003",
    )
    assert rows("report", *paths, "--process", "1")[0]["total_seconds"] == "0.002"


def test_filters_pick_ranges_and_devices():
    t4 = run(kernel("a", range="step/forward"), kernel("b", range="step/backward"))
    a100 = run(kernel("c"), device="a100", path="a100.occ")
    assert [row["kernel"] for row in rows("report", t4, a100, "--range", "forward")] == ["a"]
    assert [row["kernel"] for row in rows("report", t4, a100, "--device", "a100")] == ["c"]
    kmodel("report", t4, "--device", "h100", status=2)


def test_details_follow_from_the_kernels_source():
    # 8192 x 8192 floats; each warp's column read hits one bank 32 times.
    details = rows("report", SAMPLES, "--kernel", "transposeCoalesced", "--explain")
    values = {row["figure"]: float(row["value"]) for row in details}
    assert values["Global loads"] == values["Global stores"] == 4 * 8192**2
    assert values["Sectors per load"] == 4
    assert values["Bank conflicts"] == 31 * 8192**2 / 32
    assert all(row["meaning"] for row in details)


def test_raw_lists_metrics_with_their_instances():
    report = corpus("ncu-rep/t4-2025.1-full-wmma-fp16.ncu-rep")
    listed = rows(
        "report", report, "--kernel", "wmma", "--raw", "regex:^sass__inst.*per_opcode(\\[|$)"
    )
    total, *instances = (float(row["value"]) for row in listed)
    assert len(instances) > 5 and sum(instances) == total
    assert "Nsight Compute" in kmodel("report", report, "--settings").stdout


def test_the_first_screen_has_the_answer_and_counts_the_rest():
    path = run(*[kernel(f"k{i}_", (1 + i) * 1e-3, grid=8) for i in range(30)])
    text = kmodel("report", path).stdout
    assert text.index(" is in k29_") < text.index("1. k29_") < text.index("\nk29_ ")
    assert f"20 more left out, with {100 * 210 / 465:.1f}% of the time" in text
    assert len(text.splitlines()) < 40 and "\nk0_ " in kmodel("report", path, "--top", "all").stdout
    assert len(rows("report", path)) == len(document("report", path)["summary"]) == 30


def test_headroom_from_one_pipe_is_an_upper_bound_in_every_format():
    path = run(kernel(metrics={"sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed": 30}))
    (row,) = document("report", path)["summary"]
    assert row["bound"] is None and row["standing"]["most_saving_seconds"]["side"] == "at_most"
    assert "most_saving_seconds:stated:at_most" in rows("report", path)[0]["standing"].split()
    for name, bound in [("text", "<=700 us"), ("latex", r"$\leq$700"), ("html", "&lt;=700 us")]:
        assert bound in kmodel("report", path, "--format", name).stdout


@pytest.mark.parametrize(
    "counter, unit",
    [("pipe_alu_cycles_active", "alu"), ("inst_executed_pipe_xu", "special_functions")],
)
def test_the_pipe_behind_compute_is_named(counter, unit):
    metrics = {f"sm__{counter}.avg.pct_of_peak_sustained_elapsed": 80, **busy(sm=80, memory=10)}
    (row,) = rows("report", run(kernel(metrics=metrics)))
    assert (row["bound"], row["busiest"]) == ("compute", unit)


def test_details_read_the_same_aliases_as_the_summary():
    metrics = {"dram__sectors_read.sum": 1000, "dram__sectors_write.sum": 10}
    result = document("report", run(kernel(metrics=metrics)), "--details")
    values = {row["figure"]: row["value"] for row in result["details"]}
    assert values["DRAM read"] + values["DRAM written"] == result["kernels"][0]["bytes"]["dram"]
    assert values["DRAM read"] == 32000


def test_a_file_of_version_1_has_its_pipes_from_the_typical_launch():
    result = document("report", SAMPLES, "--kernel", "Sobel<double>")
    assert result["summary"][0]["busiest"] == result["findings"][0]["code"] == "fp64"


def test_a_share_of_some_kernels_is_not_called_a_share_of_all():
    path = run(kernel("large", seconds=1), kernel("small", seconds=1e-3))
    assert "99.9% of the kernels' time is in large" in kmodel("report", path).stdout
    picked = kmodel("report", path, "--kernel", "small").stdout
    assert "100% of the selected kernels' time" in picked and "of the kernels' time" not in picked
