"""Nsight Compute reports, against what NVIDIA's own decoder reads in them."""

import math
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from harness import corpus, corpus_names, document, kmodel, tsv

REPORTS = corpus_names("ncu-rep/*-*")
SHAPE = ("grid", "block", "registers", "static_shared", "dynamic_shared")


def expected_kernels(name):
    """The launches that the profiler completed, by function and shape."""
    kernels = defaultdict(list)
    for row in tsv(corpus("ncu-rep/expected.tsv")):
        if row["file"] == Path(name).name and row["registers"]:
            kernels[(row["kernel"], *(int(row[key]) for key in SHAPE))].append(row)
    return kernels


def entries_of(result, function, shape):
    def shape_of(launch):
        sizes = [math.prod(launch[key] or [0]) for key in SHAPE[:2]]
        return (*sizes, *(launch[key] for key in SHAPE[2:]))

    return [
        kernel
        for kernel in result["kernels"]
        if shape_of(kernel["launch"]) == tuple(shape)
        and (kernel["label"].split("<")[0] == function or len(function) == 60)
        and function in kernel["name"]
    ]


def mean_of(kernels, value):
    return sum(value(k) * k["launches"] for k in kernels) / sum(k["launches"] for k in kernels)


@pytest.mark.parametrize("name", REPORTS)
def test_every_figure_matches_the_profilers(name):
    result = document("roofline", "--raw", corpus(name))
    expected = expected_kernels(name)
    assert expected or "segfaults" in name
    for (function, *shape), rows in expected.items():
        kernels = entries_of(result, function, shape)
        assert result["devices"][0]["name"] == rows[0]["gpu"]
        assert result["devices"][0]["compute_capability"] == rows[0]["cc"]
        durations = sorted(ns / 1e9 for kernel in kernels for ns in kernel["durations_ns"])
        assert durations == pytest.approx(sorted(float(row["seconds"]) for row in rows), rel=1e-3)
        figures = {
            "dram_bytes": lambda k: k["bytes"]["dram"],
            "fp64_flops": lambda k: k["flops"]["fp64"],
            "fp32_flops": lambda k: k["flops"]["fp32"],
            "theoretical_pct": lambda k: 100 * k["occupancy"]["theoretical"],
        }
        for column, value in figures.items():
            if rows[0][column]:
                mean = sum(float(row[column]) for row in rows) / len(rows)
                assert mean_of(kernels, value) == pytest.approx(mean, rel=1e-3), column
        limits = ("limit_blocks", "limit_registers", "limit_shared", "limit_warps")
        blocks = {min(int(row[limit]) for limit in limits) for row in rows}
        assert {kernel["occupancy"]["blocks_per_sm"] for kernel in kernels} == blocks
        if rows[0]["achieved_pct"] and len(kernels) == 1:
            weighted = sum(float(r["achieved_pct"]) * float(r["seconds"]) for r in rows)
            achieved = 100 * kernels[0]["occupancy"]["achieved"]
            assert achieved == pytest.approx(weighted / sum(durations), rel=1e-3)


@pytest.mark.parametrize("name", REPORTS)
def test_a_saved_file_gives_the_same_answers(name):
    kmodel("roofline", corpus(name), "--save", "run.occ")
    for command in ("roofline", "occupancy", "report", "validate"):
        assert document(command, "run.occ") == document(command, corpus(name))


def only(name, label):
    kernels = document("roofline", corpus(f"ncu-rep/{name}.ncu-rep"))["kernels"]
    return next(kernel for kernel in kernels if kernel["label"].startswith(label))


def test_tensor_flops_come_from_counters_or_from_opcodes():
    wmma = only("t4-2025.1-full-wmma-fp16", "wmma")
    assert wmma["flops"]["tensor_fp16"] == 2 * 4096**3
    # CUTLASS's GEMM does what the reference kernel beside it does in FP32.
    cutlass = only("a100-2024.1-full-cutlass-tensor-nvtx", "Kernel")
    reference = only("a100-2024.1-full-cutlass-tensor-nvtx", "Reference")
    assert cutlass["flops"]["tensor_int8"] == reference["flops"]["fp32"]
    assert cutlass["origin"]["tensor_int8"] == "derived"
    assert cutlass["range"] == "NCUTEST"


def test_loading_constants_is_neither_fp16_nor_tensor_work():
    silu = only("a100sxm-2025.1-full", "silu")
    assert [name for name, flops in silu["flops"].items() if flops] == ["fp32"]
    assert silu["roofline"]["bound"] == "dram" and not silu["roofline"]["at_least"]


def test_a_busy_tensor_pipe_with_no_count_is_unknown_work():
    gemm = only("h100sxm-2025.4-cublas-tensor-fp16", "Kernel2")
    assert set(gemm["flops"].values()) == {None}
    assert gemm["roofline"]["at_least"] and gemm["roofline"]["intensity"] is None


def test_the_default_metric_set_gives_a_dram_verdict():
    daxpy = only("rtx3070-2022.3-nvtx", "daxpy")
    assert daxpy["origin"]["dram"] == "derived" and daxpy["roofline"]["bound"] == "dram"
    assert daxpy["bytes"]["dram"] == pytest.approx(3 * 8 * 16384 * 256, rel=0.02)


def test_a_short_launch_has_the_profilers_share_of_dram():
    halo = only("v100-2022.2-full-fp64-openacc", "set_halo_values_x_419")
    report = corpus("ncu-rep/v100-2022.2-full-fp64-openacc.ncu-rep")
    stated = document("report", report, "--kernel", "x_419", "--raw", "gpu__dram_throughput.avg")
    share = halo["bytes"]["dram"] / halo["roofline"]["seconds"] / halo["roofline"]["roofs"]["dram"]
    assert 100 * share == pytest.approx(stated["metrics"][0]["value"], rel=0.01)


def test_a_compressed_report_reads_the_same():
    report = corpus("ncu-rep/rtx4090-2023.1-full.ncu-rep")
    subprocess.run(["zstd", "-q", report, "-o", "run.ncu-repz"], check=True)
    assert (
        document("roofline", "run.ncu-repz")["kernels"] == document("roofline", report)["kernels"]
    )


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_cut_report_gives_its_whole_launches(share):
    report = corpus("ncu-rep/a10-2023.2-basic-105kernels.ncu-rep")
    whole = document("roofline", "--raw", report)["kernels"][0]["durations_ns"]
    content = report.read_bytes()
    Path("cut.ncu-rep").write_bytes(content[: int(share * len(content))])
    result = document("roofline", "--raw", "cut.ncu-rep")
    durations = result["kernels"][0]["durations_ns"]
    assert durations == whole[: len(durations)]
    assert len(durations) == pytest.approx(share * len(whole), abs=4)
    assert "cut" in kmodel("roofline", "cut.ncu-rep").stderr


def test_a_report_cut_before_any_launch_is_an_error():
    Path("cut").write_bytes(corpus("ncu-rep/a100sxm-2025.1-full.ncu-rep").read_bytes()[:5000])
    assert "before its first launch" in kmodel("roofline", "cut", status=2).stderr


def test_no_unit_of_the_details_is_busier_than_the_busiest():
    report = corpus("ncu-rep/t4-2025.1-full-wmma-fp16.ncu-rep")
    result = document("report", report, "--kernel", "wmma", "--details")
    shares = {row["figure"]: row["value"] for row in result["details"]}
    summary = result["summary"][0]
    assert (summary["busiest"], summary["utilisation"]) == ("l1", shares["L1"])
    assert summary["bound"] == "dram" and shares["DRAM"] > 0.8
