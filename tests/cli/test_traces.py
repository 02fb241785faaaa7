"""PyTorch traces, against sums made here."""

import gzip
import json
import math
from collections import Counter

import pytest
from harness import corpus, corpus_names, document, kmodel, rows

A100 = {
    "id": 0,
    "name": "NVIDIA A100-SXM4-80GB",
    "computeMajor": 8,
    "computeMinor": 0,
    "numSms": 108,
}
T4 = {"id": 1, "name": "Tesla T4", "computeMajor": 7, "computeMinor": 5, "numSms": 40}

# Warps, blocks, shared memory, its unit and its reserved part, from the programming guide.
LIMITS = {7: (64, 32, 96 << 10, 256, 0), 8: (64, 32, 164 << 10, 128, 1024)}


def event(category, name, start=0, duration=10, thread=1, **args):
    fields = {"ph": "X", "cat": category, "name": name, "pid": 9, "tid": thread}
    return {**fields, "ts": start, "dur": duration, "args": args}


def kernel(name="k", correlation=1, device=0, shared=0):
    args = {
        "registers per thread": 32,
        "shared memory": shared,
        "grid": [8, 2, 1],
        "block": [128, 1, 1],
    }
    return event("kernel", name, 1000, 2.5, 7, correlation=correlation, device=device, **args)


def trace(*events, **more):
    return json.dumps({"deviceProperties": [A100, T4], "traceEvents": events, **more})


def read(text):
    return document("roofline", "-", input=text)


def blocks_per_sm(major, threads, registers, shared):
    warps, blocks, memory, unit, reserved = LIMITS[major]
    block_warps = math.ceil(threads / 32)
    by_registers = 16384 // (math.ceil(registers / 8) * 256) * 4 // block_warps
    by_memory = memory // max(1, math.ceil((shared + reserved) / unit) * unit)
    return min(blocks, warps // block_warps, by_registers, by_memory)


def of_category(events, *categories):
    return [e for e in events if e.get("cat", "").lower() in categories]


@pytest.mark.parametrize("name", corpus_names("kineto/*"))
def test_real_traces(name):
    whole = json.loads(gzip.decompress(corpus(name).read_bytes()))
    events, gpu = whole["traceEvents"], whole["deviceProperties"][0]
    found = document("roofline", corpus(name))
    assert [device["name"] for device in found["devices"]] == [gpu["name"]]
    assert found["sources"][0]["timing"] == "trace"

    calls = {e["args"]["correlation"]: e for e in of_category(events, "runtime", "cuda_runtime")}
    marked = [e for e in of_category(events, "operator", "cpu_op") if "#" in e["name"]]
    notes = sorted(
        marked + of_category(events, "user_annotation"), key=lambda e: (e["ts"], -e["dur"])
    )
    launches, seconds = Counter(), Counter()
    for e in of_category(events, "kernel"):
        args, call = e["args"], calls[e["args"]["correlation"]]
        around = [
            n for n in notes if n["tid"] == call["tid"] and 0 <= call["ts"] - n["ts"] < n["dur"]
        ]
        resources = args["registers per thread"], args["shared memory"]
        blocks = blocks_per_sm(gpu["computeMajor"], math.prod(args["block"]), *resources)
        path = "/".join(n["name"] for n in around) or None
        key = (e["name"], path, *args["grid"], *args["block"], *resources, blocks)
        launches[key] += 1
        seconds[key] += e["dur"] / 1e6
    for k in found["kernels"]:
        launch = k["launch"]
        resources = launch["registers"], launch["static_shared"] + launch["dynamic_shared"]
        key = (k["mangled"] or k["name"], k["range"], *launch["grid"], *launch["block"], *resources)
        key += (k["occupancy"]["blocks_per_sm"],)
        assert k["launches"] == launches.pop(key)
        assert k["seconds"]["total"] == pytest.approx(seconds[key])
        assert k["rank"] == whole.get("distributedInfo", {}).get("rank")
    assert not launches

    for direction, kind in [("host_to_device", "memcpy"), ("memset", "memset")]:
        moves = of_category(events, kind, f"gpu_{kind}")
        total = {
            "bytes": sum(e["args"]["bytes"] for e in moves),
            "seconds": sum(e["dur"] for e in moves) / 1e6,
        }
        assert found["transfers"][direction] == pytest.approx({"count": len(moves), **total})


def test_occupancy_above_48_kib():
    (found,) = read(trace(kernel(shared=65536)))["kernels"]
    assert found["occupancy"]["blocks_per_sm"] == (164 << 10) // (65536 + 1024)


def test_annotations_are_those_around_the_launching_call():
    events = [
        kernel("inside", 1),
        kernel("after", 2),
        kernel("other thread", 3),
        event("cuda_runtime", "cudaLaunchKernel", 25, correlation=1),
        event("cuda_driver", "cuLaunchKernel", 60, correlation=2),
        event("cuda_runtime", "cudaLaunchKernel", 25, thread=2, correlation=3),
        event("user_annotation", "inner", 20, 20),
        event("user_annotation", "outer", 20, 80),
    ]
    ranges = {k["name"]: k["range"] for k in read(trace(*events))["kernels"]}
    assert ranges == {"inside": "outer/inner", "after": "outer", "other thread": None}


def test_each_kernel_gets_its_own_gpu_whatever_the_order_of_keys():
    whole = {"traceEvents": [kernel("a"), kernel("b", device=1)], "deviceProperties": [T4, A100]}
    found = read(json.dumps({**whole, "distributedInfo": {"rank": 3}}, indent=1))
    gpus = {k["name"]: (found["devices"][k["device"]]["name"], k["rank"]) for k in found["kernels"]}
    assert gpus == {"a": (A100["name"], 3), "b": (T4["name"], 3)}


def test_an_amd_gpu_is_not_taken_for_an_nvidia_one():
    amd = {
        "id": 0,
        "name": "AMD Instinct MI250X",
        "computeMajor": 9,
        "computeMinor": 0,
        "warpSize": 64,
    }
    (found,) = read(trace(kernel(), deviceProperties=[amd]))["kernels"]
    assert (found["seconds"]["total"], found["occupancy"]["theoretical"]) == (2.5e-6, None)


@pytest.mark.parametrize(
    ("name", "direction"),
    [
        ("DtoH", "device_to_host"),
        ("DtoD", "device_to_device"),
        ("HtoA", "host_to_device"),
        ("PtoP", "peer_to_peer"),
    ],
)
def test_directions(name, direction):
    copy = event("gpu_memcpy", f"Memcpy {name} (Device -> Pinned)", bytes=4096)
    assert read(trace(kernel(), copy))["transfers"] == {
        direction: {"count": 1, "bytes": 4096, "seconds": 1e-5}
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encodings(encoding, tmp_path):
    (tmp_path / "trace").write_text(trace(kernel("größe")), encoding=encoding)
    assert document("roofline", tmp_path / "trace")["kernels"][0]["name"] == "größe"


def test_a_bare_list_of_events():
    assert read(json.dumps([kernel(), kernel()]))["kernels"][0]["seconds"]["total"] == 5e-6


def test_a_cut_trace_gives_its_whole_launches():
    found = read(trace(kernel(), kernel(), kernel())[:-30])
    assert found["kernels"][0]["launches"] == 2
    assert "is cut" in found["notes"][0]


def test_kinds_and_gpus_mix(tmp_path):
    (tmp_path / "trace").write_text(trace(kernel()))
    files = [corpus("nsys/t4-power-iteration.sqlite"), corpus("ncu-text/gui-transposed-h800.csv")]
    found = document("roofline", tmp_path / "trace", *files)
    assert [device["compute_capability"] for device in found["devices"]] == ["8.0", "7.5", "9.0"]


OPEN = [event("user_annotation", "open", duration=99)] * 1025
REFUSED = {
    "no CUDA kernels": trace(event("cpu_op", "aten::add")),
    "byte 24: its JSON is broken": '{"traceEvents": [{"a": 1]]}',
    "limit of 64": '{"traceEvents": ' + "[" * 100,
    "limit of 16 MiB": trace(kernel("x" * (17 << 20))),
    "limit of 1024": trace(kernel(), event("cuda_runtime", "cudaLaunchKernel"), *OPEN),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_traces_are_refused_by_cause(cause):
    assert cause in kmodel("roofline", "-", input=REFUSED[cause], status=2).stderr


def test_counters_of_the_range_profiler_have_no_time():
    counts = {"ffma": 1000, "fadd": 30, "fmul": 7}
    names = {f"smsp__sass_thread_inst_executed_op_{k}_pred_on.sum": n for k, n in counts.items()}
    counted = event("cuda_profiler_range", "k", duration=121431, device=0, **names)
    (row,) = rows("roofline", "-", input=trace(counted))
    assert (float(row["flops"]), row["total_seconds"]) == (2 * 1000 + 30 + 7, "")
