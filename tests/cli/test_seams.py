"""Features that were each right alone, used together."""

import subprocess
from pathlib import Path

import pytest
from compilers import nvcc
from harness import document, kmodel, rows
from runs import busy, dram, instructions, kernel, run
from traces import A100, Tensor, Trace


def products():
    trace = Trace().call("aten::mm", Tensor(2048, 2048), Tensor(2048, 2048))
    return trace.call("aten::mm", Tensor(1024, 2048), Tensor(2048, 2048)).save(Path("t.json"))


@pytest.mark.parametrize("command", ["report", "roofline", "predict"])
@pytest.mark.parametrize("old", ["mm", "aten::mm"])
def test_a_renamed_operator_keeps_its_shapes(command, old):
    result = kmodel(command, products(), "--rename", f"{old}=Product")
    assert "Product bf16[2048,2048]" in result.stdout and "Product bf16[1024,2048]" in result.stdout
    assert "nothing is renamed" not in result.stdout + result.stderr


def test_one_row_of_an_operator_is_renamed():
    text = kmodel("roofline", products(), "--rename", "mm bf16[1024,2048] [2048,2048]=Half").stdout
    assert "\nHalf  " in text and "\nmm bf16[2048,2048]" in text


def test_a_heading_names_the_file_if_two_have_that_kernel():
    for name in ("old.occ", "new.occ"):
        Path(run(kernel("k", metrics=dram(1e8) | instructions(ffma=50)))).rename(name)
    text = kmodel("validate", "old.occ", "new.occ", "--rename", "new.occ=Ours").stdout
    assert " in old.occ\n" in text and " in Ours\n" in text


def test_counts_without_a_time_are_shown():
    """A million fused multiply-adds are two million FLOPs."""
    counts = instructions(ffma=1e6)
    path = Trace().add("cuda_profiler_range", "k", 0, 5, **counts).save(Path("t.json"))
    text = kmodel("roofline", path).stdout
    assert "2.00 MFLOP" in text and "No time was recorded" in text


@pytest.mark.parametrize("flags, status", [("-G -c", 0), ("-G -dc", 1), ("-G -rdc true -c", 1)])
def test_a_command_in_the_log_tells_debug_code_from_unlinked_code(flags, status):
    Path("k.cu").write_text(
        "__device__ float twice(float x) { return 2 * x; }\n"
        "__global__ void k(float *a) { a[0] = twice(a[1]); }\n"
    )
    command = f"{nvcc()} -arch=sm_80 {flags} -Xptxas -v k.cu"
    log = subprocess.run(command.split(), capture_output=True, text=True, check=True).stderr
    gate = ["--block", 256, "--min-occupancy", 10]
    result = document("occupancy", "-", *gate, input=f"{command}\n{log}", status=status)
    assert any(v["code"] == "gate_unlinked" for v in result["verdicts"]) == bool(status)


def test_a_metric_is_a_column_of_operators():
    Path("my.ini").write_text("[metric work]\nvalue = flops\n[rule any-work]\nwhen = work > 0")
    table = rows("roofline", products(), "--group", "operator", "--rules", "my.ini")
    assert sorted(float(row["work"]) for row in table) == [2048**3, 2 * 2048**3]
    findings = document("report", "t.json", "--rules", "my.ini")["findings"]
    assert [finding["code"] for finding in findings].count("any-work") == 2


def test_tables_of_operators_are_headed_so():
    several = kmodel("predict", products(), "--device", "h100", "--device", "l4").stdout
    changes = kmodel("diff", "t.json", "t.json", "--group", "operator").stdout
    assert (several.count("\nOperator  "), changes.count("\nOperator  ")) == (2, 1)


def test_each_refusal_of_a_prediction_has_its_own_reason():
    trace = Trace(A100 | {"name": "NVIDIA H100 80GB HBM3", "computeMajor": 9})
    trace.call("aten::mm", Tensor(512, 512), Tensor(512, 512), kernels=["a"])
    trace.call("aten::_scaled_mm", *[Tensor(512, 512, kind="f8")] * 2, kernels=["b"])
    text = kmodel("predict", trace.save(Path("t.json")), "--device", "t4", status=2).stdout
    lacking = {line.split()[0]: line.split()[-1] for line in text.splitlines()}
    assert lacking == {"mm": "BF16.", "scaled_mm": "FP8."}


def test_a_gpu_outside_the_catalogue_is_told_what_it_resembles():
    gpu = A100 | {"name": "Prototype 7", "numSms": 108, "totalGlobalMem": 40 * 2**30}
    path = Trace(gpu).launch("k", 10, 100).save(Path("t.json"))
    text = kmodel("predict", path, "--device", "h100", status=2).stdout
    assert "a100-sxm4-40gb" in text and "80gb" not in text and "--from" in text
    kmodel("predict", path, "--device", "h100", "--from", "a100-sxm4-40gb")


def test_a_source_gpu_that_the_input_contradicts_is_not_dropped_in_silence():
    assert "The run was not on t4" in kmodel("predict", products(), "--from", "t4").stdout


def test_recompiling_a_run_is_refused_before_the_program_starts():
    result = kmodel("occupancy", "--recompile", "--measure", "touch", "ran", status=2)
    assert "without --measure" in result.stderr and not Path("ran").exists()


def test_the_whole_run_is_predicted_only_from_all_of_it():
    shape = {"grid": [4096, 1, 1], "block": [256, 1, 1]}
    trace = Trace().launch("first", 10, 100, **shape).launch("second", 200, 100, **shape)
    path = trace.save(Path("t.json"))

    def whole(*words):
        return document("predict", path, *words)["targets"][0]

    both = whole("--device", "h100")
    assert both["run_seconds"] == pytest.approx(both["seconds"] + 90e-6)
    assert whole("--device", "h100", "--kernel", "first")["run_seconds"] is None
    assert whole(run(kernel("other")), "--device", "h100")["run_seconds"] is None
    one = whole("--kernel", "first", "--block", 128)
    assert one["run_seconds"] == pytest.approx(one["seconds"] + 190e-6)


def test_a_prediction_says_which_run_a_row_is_from():
    first = products().rename("first.json")
    lines = kmodel("predict", first, products(), "--device", "h100").stdout.splitlines()
    assert sum("first.json" in line for line in lines if line.startswith("mm ")) == 2


def test_a_tiny_product_does_not_slow_down_as_the_whole_gpu_does():
    """An L4 has a fifth of an A100's bandwidth, but an SM does 1024 FLOPs a cycle against 2048."""
    path = Trace().call("aten::mm", Tensor(32, 64), Tensor(64, 32), each=6).save(Path("t.json"))
    (row,) = document("predict", path, "--device", "l4")["predictions"]
    assert row["seconds"] < 6e-6 * (2048 * 1410) / (1024 * 2040)


def test_an_unnamed_pipe_may_be_the_fp32_one():
    """A T4 has 40 SMs of 64 FP32 lanes at 1590 MHz, and an H100 has 132 of 128 at 1980 MHz."""
    path = run(kernel("k", 10e-3, busy(sm=97, memory=10)))
    (row,) = document("predict", path, "--device", "h100")["predictions"]
    by_sms = 10e-3 * (40 * 1590) / (132 * 1980)
    assert row["low_seconds"] < 1.1 * by_sms / 2 and by_sms < row["high_seconds"]
