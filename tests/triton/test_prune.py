"""Pruning with real Triton, which compiles without a GPU. docs/python.md says how to run this."""

from types import SimpleNamespace

import kmodel
import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

TILINGS = [
    triton.Config({"TILE_M": m, "TILE_N": n, "TILE_K": k}, num_warps=warps, num_stages=stages)
    for m, n, k, warps, stages in [
        (64, 64, 32, 4, 3),
        (128, 128, 64, 8, 3),
        (128, 256, 32, 4, 2),
        (128, 128, 128, 8, 5),
    ]
]


@triton.jit
def product(a, b, c, size, TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr):
    rows = tl.program_id(0) * TILE_M + tl.arange(0, TILE_M)[:, None]
    columns = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)[None, :]
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for start in range(0, size, TILE_K):
        depth = start + tl.arange(0, TILE_K)
        left = tl.load(a + rows * size + depth[None, :])
        total = tl.dot(left, tl.load(b + depth[:, None] * size + columns), total)
    tl.store(c + rows * size + columns, total.to(tl.float16))


@pytest.mark.parametrize("architecture, most_shared", [(86, 99), (90, 227), (100, 227)])
def test_what_is_kept_fits_and_has_no_local_memory(architecture, most_shared):
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: architecture,
            get_current_stream=lambda device: 0,
            get_current_target=lambda: GPUTarget("cuda", architecture, 32),
        )
    )
    arguments = (*[triton.MockTensor(tl.float16)] * 3, 4096)
    tuner = triton.autotune(TILINGS, key=["size"])(product)
    compiled = tuner.warmup(*arguments, grid=(1,))
    # Triton's own disassembler shows a spill as a store to local memory.
    sound = [
        k
        for k in compiled
        if k.metadata.shared <= most_shared * 1024 and "STL" not in k.asm["sass"]
    ]
    assert 0 < len(sound) < len(compiled)
    assert kmodel.prune(tuner).warmup(*arguments, grid=(1,)) == sound
