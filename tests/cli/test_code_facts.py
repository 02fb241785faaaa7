"""What a build says of a kernel beyond its resources: refused, not yet linked, tensor memory."""

import json
import subprocess
from pathlib import Path

import pytest
from compilers import nvcc
from harness import document, kmodel, sh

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


def test_only_the_architecture_that_the_compiler_refused_is_marked():
    targets = "-gencode arch=compute_90a,code=sm_90a -gencode arch=compute_80,code=sm_80"
    log = log_of(BINS, f"-c {targets}")
    kernels = document("occupancy", "-", "--min-occupancy", 1, input=log, status=1)["kernels"]
    refused = [k for k in kernels if k["code"]["refusal"]]
    assert [(k["label"], k["code"]["architecture"]) for k in refused] == [("bins", 80)]
    assert f"too much shared data ({hex(80000)} bytes" in refused[0]["code"]["refusal"]


def tile(*allocations):
    """A kernel in PTX that allocates tensor memory, and its cubin."""
    lines = [f"tcgen05.alloc.cta_group::1.sync.aligned.b32 [%a], {n};" for n in allocations]
    Path("tile.ptx").write_text(f""".version 8.7
.target sm_100a
.address_size 64
.visible .entry tile() .reqntid 128
{{
.reg .b64 %a;
.reg .b32 %n;
.shared .align 4 .b32 slot;
cvta.shared.u64 %a, slot;
{{
mov.u32 %n, %nctaid.x;
}}
{"".join(lines)}
}}
.visible .entry plain() {{ ret; }}
""")
    sh(nvcc(), "-cubin", "-arch=sm_100a", "tile.ptx")


@pytest.mark.parametrize(
    ("allocations", "columns"),
    [([32], 32), ([256], 256), (["%n"], None), ([64, 32], None), ([32, 512], 512)],
)
def test_tensor_memory_is_known_where_the_code_fixes_it(allocations, columns):
    tile(*allocations)
    for path in ("tile.cubin", "tile.ptx"):
        found = {k["label"]: k["launch"] for k in document("occupancy", path)["kernels"]}
        keys = ("tmem_columns", "tmem_unknown", "virtual_resources")
        assert [found["tile"][key] for key in keys] == [columns, not columns, 128]
        assert not any(found["plain"][key] for key in keys)


DOT = "%d = tt.dot %a, %b, %c : tensor<128x32xf16> * tensor<32x64xf16> -> tensor<128x64xf32>"
RANGE = "%r = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32>\n"


@pytest.mark.parametrize(
    ("metadata", "ir", "variant"),
    [
        ({"num_stages": 3, "num_ctas": 1}, RANGE + DOT, "4 warps, 3 stages, tile 128x64x32"),
        ({"num_stages": 1, "maxnreg": 80}, RANGE, "4 warps, 1 stage, 80 registers, tile 1024"),
        ({"maxnreg": None}, "", "4 warps"),
    ],
)
def test_tritons_files_give_tensor_memory_and_name_the_variant(metadata, ir, variant):
    tile("%n")
    common = {"num_warps": 4, "shared": 0, "tmem_size": 96}
    Path("tile.json").write_text(json.dumps(common | metadata))
    Path("tile.ttir").write_text(ir)
    (kernel,) = document("occupancy", "tile.cubin", "--kernel", "tile")["kernels"]
    assert (kernel["code"]["triton"], kernel["code"]["variant"]) == (True, variant)
    assert kernel["launch"]["tmem_columns"] == 96
