"""What a build says of a kernel beyond its resources: refused, not yet linked, tensor memory."""

import subprocess
from pathlib import Path

import pytest
from compilers import nvcc
from harness import document, kmodel

BINS = """__global__ void bins(int *p) {
    __shared__ int counts[20000];
    counts[p[0]] = 1; __syncthreads(); p[1] = counts[p[2]];
}
__global__ void small(int *p) { *p = 1; }
"""
CALLS = """__device__ __noinline__ float wave(float x) { return sinf(x); }
__global__ void caller(float *p) { *p = wave(*p); }
__global__ void leaf(float *p) { *p = 1; }
"""


def log_of(source, flags):
    Path("k.cu").write_text(source)
    command = [nvcc(), "-Xptxas", "-v", *flags.split(), "k.cu", "-o", "k.out"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stderr


def codes(log):
    kernels = document("occupancy", "-", input=log)["kernels"]
    return {(k["label"], k["code"]["architecture"]): k["code"] for k in kernels}


@pytest.mark.parametrize(("flags", "expected"), [("-c", False), ("-G -c", False), ("-dc", True)])
def test_a_caller_is_provisional_only_in_code_that_is_yet_to_be_linked(flags, expected):
    found = codes(log_of(CALLS, f"{flags} -arch=sm_80"))
    assert found["caller", 80]["provisional"] is expected
    assert not found["leaf", 80]["provisional"]


def test_a_build_that_failed_before_any_figures_gives_the_compilers_reason():
    log = log_of("extern __device__ int f(); __global__ void k(int *p) { *p = f(); }", "-c")
    assert "Unresolved extern" in kmodel("occupancy", "-", input=log, status=2).stderr
