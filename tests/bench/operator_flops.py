"""Compares the FLOPs of operators with torch.utils.flop_counter. Needs PyTorch, and no GPU.

    operator_flops.py KMODEL

Models run forward and backward under PyTorch's profiler, which records real names and arguments. A
kernel is then put under each operator that would launch one on a GPU.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

aten = torch.ops.aten
LAUNCHING = {"mm", "addmm", "bmm", "baddbmm", "_scaled_mm", "convolution", "convolution_backward"}
LAUNCHING |= {
    f"_{a}_attention_{b}" for a in ["flash", "efficient"] for b in ["forward", "backward"]
}
LAUNCHING |= {"_scaled_dot_product_cudnn_attention", "cudnn_convolution"}


def trained(model: nn.Module, *shape: int) -> Callable[[], object]:
    def step() -> None:
        with nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH):
            model(torch.randn(*shape)).sum().backward()

    return step


def meta(*shape: int, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
    return torch.empty(*shape, device="meta", dtype=dtype)


def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, name: str) -> None:
    """The operators that launch have the sequence before the heads, which flop_counter mistakes.

    So it counts their callers, which have the heads first.
    """
    if not torch.autograd._profiler_enabled():
        out = aten._scaled_dot_product_efficient_attention(q, k, v, None, True)
        aten._scaled_dot_product_efficient_attention_backward(
            out[0], q, k, v, None, *out, 0.0, [True, True, True, False]
        )
        return
    q, k, v = (tensor.transpose(1, 2) for tensor in (q, k, v))
    sizes = None, None, q.size(1), k.size(1)
    if name == "flash":
        out, sums, *state, _ = aten._flash_attention_forward(q, k, v, *sizes, 0.0, False, False)
        aten._flash_attention_backward(out, q, k, v, out, sums, *sizes, 0.0, False, *state)
    else:
        out, sums, *state, _, _ = aten._efficient_attention_forward(q, k, v, None, *sizes, 0.0, 0)
        aten._efficient_attention_backward(
            out, q, k, v, None, out, *sizes, sums, 0.0, *state, 0, False
        )


def attending(name: str, size: int) -> Callable[[], object]:
    return lambda: attention(meta(2, 8, 384, 64), meta(2, 8, 640, 64), meta(2, 8, 640, size), name)


def cudnn() -> None:
    q, k = meta(2, 8, 384, 64), meta(2, 8, 640, 64)
    aten._scaled_dot_product_cudnn_attention(q, k, k, None, True)


def fp8() -> None:
    a, b = meta(64, 128, dtype=torch.float8_e4m3fn), meta(256, 128, dtype=torch.float8_e4m3fn)
    scale = meta(1, 1, dtype=torch.float32)
    aten._scaled_mm(a, b.t(), scale, scale, out_dtype=torch.bfloat16)


CASES: dict[str, Callable[[], object]] = {
    "transformer": trained(nn.TransformerEncoderLayer(64, 4, 96, batch_first=True), 3, 50, 64),
    "strided and dilated": trained(
        nn.Sequential(nn.Conv2d(3, 16, 7, 2, 3), nn.Conv2d(16, 8, (3, 5), (1, 2), 2, 2)),
        2,
        3,
        61,
        47,
    ),
    "1-D": trained(nn.Sequential(nn.Conv1d(4, 8, 3), nn.Conv1d(8, 6, 5, 2)), 2, 4, 99),
    "3-D": trained(nn.Sequential(nn.Conv3d(2, 4, 3), nn.Conv3d(4, 6, 3, 2, 1)), 2, 2, 9, 10, 11),
    "transposed": trained(
        nn.Sequential(nn.Conv2d(3, 8, 1), nn.ConvTranspose2d(8, 6, 3, 2, 1, 1)), 2, 3, 9, 9
    ),
    "grouped, forward": lambda: nn.Conv2d(8, 16, 3, groups=4)(torch.randn(2, 8, 9, 9)),
    "grouped": trained(nn.Sequential(nn.Conv2d(3, 8, 1), nn.Conv2d(8, 8, 3, groups=8)), 2, 3, 9, 9),
    "flash attention": attending("flash", 64),
    "efficient attention": attending("efficient", 32),
    "cuDNN attention": cudnn,
    "FP8": fp8,
}


def with_kernels(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The outermost operators that launch, each with a kernel."""
    kept: list[dict[str, Any]] = []
    end = 0.0
    for op in sorted((e for e in events if e.get("cat") == "cpu_op"), key=lambda e: e["ts"]):
        if op["name"].removeprefix("aten::") in LAUNCHING and op["ts"] >= end:
            end = op["ts"] + op["dur"]
            launch = op | {"dur": 0.001, "args": {"correlation": len(kept), "device": 0}}
            kept += [op, launch | {"cat": "cuda_runtime", "name": "cudaLaunchKernel"}]
            kept.append(launch | {"cat": "kernel", "name": "kernel"})
    return kept


def our_flops(kmodel: str, case: Callable[[], object]) -> float:
    with torch.profiler.profile(record_shapes=True) as profile:
        case()
    with tempfile.TemporaryDirectory() as folder:
        profile.export_chrome_trace(f"{folder}/trace.json")
        events = json.loads(Path(folder, "trace.json").read_text())["traceEvents"]
    trace = json.dumps({"traceEvents": with_kernels(events)})
    report = subprocess.check_output(
        [kmodel, "report", "-", "--format=json"], input=trace, text=True
    )
    return float(sum(row["calls"] * row["flops"] for row in json.loads(report)["operators"]))


def main(kmodel: str) -> None:
    print("| Case | kmodel | flop_counter | Ratio |\n|---|---|---|---|")
    for name, case in CASES.items():
        with FlopCounterMode(display=False) as counter:
            case()
        ours, theirs = our_flops(kmodel, case), counter.get_total_flops()
        print(f"| {name} | {ours:.0f} | {theirs} | {ours / theirs:.4f} |")


if __name__ == "__main__":
    main(sys.argv[1])
