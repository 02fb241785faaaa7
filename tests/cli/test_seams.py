"""Features that were each right alone, used together."""

import subprocess
from pathlib import Path

import pytest
from compilers import nvcc
from harness import document, kmodel
from runs import dram, instructions, kernel, run
from traces import Tensor, Trace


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
    assert "2.00 MFLOP" in kmodel("roofline", path).stdout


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
