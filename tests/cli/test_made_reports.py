"""Nsight Compute reports that the tests write themselves, so that no corpus is needed."""

import gzip
import random
from pathlib import Path

import pytest
from harness import document, kmodel, located, sh
from reports import A100, H100, Launch, report, resources, source, write

TIME = "gpu__time_duration.sum"
FFMA = "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"
OPCODES = "sass__thread_inst_executed_true_per_opcode"


def launch(name="scale", nanoseconds=80_000, metrics=None, **fields):
    return Launch(name, {**A100, **resources(64), TIME: nanoseconds, **(metrics or {})}, **fields)


def kernels(launches, **options):
    return document("roofline", "--raw", write("run.ncu-rep", launches, **options))["kernels"]


def test_nvidias_reader_opens_what_the_tests_write():
    made = launch("scale(float*)", metrics={OPCODES: {"FFMA": 7, "EXIT": 2}}, block=(32, 4, 1))
    write("run.ncu-rep", [made])
    options = ["--page", "raw", "--print-metric-instances", "details"]
    text = sh(located("KMODEL_NSIGHT") / "ncu", "--import", "run.ncu-rep", *options)
    assert "(1080, 1, 1)x(32, 4, 1)" in text
    assert "9 (FFMA: 7; EXIT: 2)" in text


def test_a_launch_has_its_gpu_shape_time_and_work():
    work = {FFMA: 3 * 10**8, "dram__bytes_read.sum": 6e7, "dram__bytes_write.sum": 2e7}
    work |= {FFMA.replace("ffma", op): 0 for op in ("fadd", "fmul")}
    made = launch("scale", metrics=work, mangled="_Z5scalePf", grid=(20, 54, 1), block=(64, 4, 1))
    result = document("roofline", write("run.ncu-rep", [made]))
    (kernel,) = result["kernels"]
    assert result["devices"][0]["name"] == "NVIDIA A100-SXM4-40GB"
    assert kernel["name"] == "scale(float*)"
    assert (kernel["launch"]["grid"], kernel["launch"]["block"]) == ([20, 54, 1], [64, 4, 1])
    assert (kernel["flops"]["fp32"], kernel["bytes"]["dram"]) == (6e8, 8e7)
    assert kernel["occupancy"]["blocks_per_sm"] == 65536 // (64 * 256)
    peak = 5120 / 8 * 2 * 1215e6
    assert kernel["roofline"]["fraction_of_roof"] == pytest.approx(8e7 / 80e-6 / peak, rel=1e-3)


def test_instances_of_opcodes_give_flops():
    (kernel,) = kernels([launch(metrics={OPCODES: {"FFMA": 1000, "FADD": 30, "EXIT": 256}})])
    assert kernel["flops"]["fp32"] == 2030


def test_launches_are_told_apart_by_range_process_and_gpu():
    found = kernels(
        [
            launch(nanoseconds=1000),
            launch(nanoseconds=2000, ranges=("step", "forward")),
            launch(nanoseconds=3000, process=(101, "/bin/worker")),
            launch(nanoseconds=4000, metrics=H100),
            launch(nanoseconds=5000),
        ]
    )
    by_time = {tuple(kernel["durations_ns"]): kernel for kernel in found}
    assert set(by_time) == {(1000, 5000), (2000,), (3000,), (4000,)}
    assert by_time[2000,]["range"] == "step/forward"
    assert by_time[3000,]["process"] == "worker [101]"
    assert by_time[4000,]["device"] != by_time[3000,]["device"]


def test_embedded_code_and_results_for_ranges_are_passed_over():
    code = source(random.Random(1).randbytes(200_000), {"k.cu": "// source"})
    path = write("run.ncu-rep", [launch(source=0), launch(source=0)], [code], range_results=3)
    assert "3 results for whole ranges" in kmodel("roofline", path).stderr
    assert document("roofline", path)["kernels"][0]["launches"] == 2


def test_a_failed_launch_is_counted_and_said():
    path = write("run.ncu-rep", [launch(), Launch("broken", {}, grid=(0, 0, 0))])
    assert "nothing for 1 of its 2 launches" in kmodel("roofline", path).stderr


@pytest.mark.parametrize(("ranges", "words"), [(0, "no kernel launches"), (2, "--replay-mode")])
def test_a_report_without_launches_is_an_error(ranges, words):
    path = write("run.ncu-rep", [], range_results=ranges)
    assert words in kmodel("roofline", path, status=2).stderr


def test_a_packed_or_piped_report_reads_the_same():
    expected = kernels([launch(), launch("other")])
    sh("zstd", "-q", "run.ncu-rep", "-o", "run.ncu-repz")
    assert document("roofline", "--raw", "run.ncu-repz")["kernels"] == expected
    Path("run.gz").write_bytes(gzip.compress(Path("run.ncu-rep").read_bytes()))
    with open("run.gz", "rb") as packed:
        assert document("roofline", "--raw", "-", stdin=packed)["kernels"] == expected


def test_a_report_cut_anywhere_gives_its_whole_launches_or_an_error():
    launches = [launch(nanoseconds=1000 * number) for number in range(1, 5)]
    ends = [len(report(launches[:count])) for count in range(1, 5)]
    content = report(launches)
    for size in random.Random(2).sample(range(4, len(content)), 25):
        Path("cut").write_bytes(content[:size])
        whole = sum(end <= size for end in ends)
        message = kmodel("roofline", "cut", status=0 if whole else 2).stderr
        assert "cut" in message or size in ends
        if whole:
            (kernel,) = document("roofline", "--raw", "cut")["kernels"]
            assert kernel["durations_ns"] == [1000, 2000, 3000][:whole]
