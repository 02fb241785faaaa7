"""Running kmodel over the stand-in GPU of tests/standin, an H100 unless told otherwise."""

import hashlib
import json
from pathlib import Path

import pytest
from harness import BUILD, kmodel, missing

FOLDER = BUILD / "tests" / "standin"
PROGRAM = FOLDER / "program"
CUPTI = FOLDER / "libcupti.so.standin"

THREADS = 256
DRAM_PEAK = 2 * 2619e6 * 5120 / 8
FP32_PEAK = 2 * 132 * 128 * 1980e6

# 2**26 threads, each with one FMA and 12 bytes, and one kernel that stays in the cache.
SAXPY = "launch:_Z5saxpyifPKfPf:{}:262144:1:12"
SMALL = "launch:small:{}:64:100:4"


def machine(own_memory=False, **settings):
    """The environment for a stand-in machine, as in machine(gpu="t4", refusal=35).

    Tests of one machine share what kmodel remembers of it, unless a run may change that.
    """
    if not PROGRAM.exists():
        missing("the CUDA toolkit")
    named = {f"STANDIN_{name.upper()}": str(value) for name, value in settings.items()}
    shared = not own_memory and not any("faults" in name for name in settings)
    digest = hashlib.sha256(repr(sorted(named.items())).encode()).hexdigest()[:12]
    cache = Path.cwd().parent / (f"cache-{digest}" if shared else f"cache-{Path.cwd().name}")
    places = {"LD_LIBRARY_PATH": FOLDER, "TMPDIR": Path.cwd(), "XDG_CACHE_HOME": cache}
    return {**{name: str(path) for name, path in places.items()}, **named}


def need_nvtx():
    machine()
    if b"InitializeInjectionNvtx2" not in PROGRAM.read_bytes():
        pytest.skip("this toolkit has no NVTX headers")


def seconds(blocks, fmas, bytes_):
    """What the stand-in makes a launch take."""
    return 2e-6 + blocks * THREADS * max(2 * fmas / FP32_PEAK, bytes_ / DRAM_PEAK) / 0.8


class Run:
    """One measured run: its document, its kernels by name, and all that it said."""

    def __init__(self, *steps, options=(), before=(), status=0, env=None, **settings):
        self.result = kmodel(
            *("roofline", "--format", "json", "--raw", "--plot", "chart.gp", *options),
            *("--measure", *before, PROGRAM, *steps),
            env={**machine(**settings), **(env or {})},
            status=status,
        )
        self.document = json.loads(self.result.stdout) if self.result.stdout else None
        self.kernels = self.document["kernels"] if self.document else []
        self.said = self.result.stderr + " ".join((self.document or {}).get("notes", []))

    def named(self, name):
        return [kernel for kernel in self.kernels if kernel["name"].split("(")[0] == name]

    def __getitem__(self, name):
        (kernel,) = self.named(name)
        return kernel

    def counted(self, name):
        return sum(len(kernel.get("counted", [])) for kernel in self.named(name))


def script(path, text):
    """Writes an executable shell script, and returns its absolute path."""
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)
    return path
