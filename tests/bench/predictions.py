"""Prints the errors of `kmodel predict` on pairs of real measurements, beside simple rules'.

Usage: predictions.py KMODEL PAIRS [WORD]

PAIRS is the corpus's folder of that name. WORD keeps the questions whose title holds it. An error
is |predicted / true - 1|, and each cell is the median / the 90th percentile, in percent.
"""

import csv
import functools
import itertools
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

BATCH = 200  # of declared counts on one command line
RULES = ["No change", "SMs x clock", "Bandwidth", "Roofline"]
UNITS = {"gpu__time_duration.sum": "ns", "dram__bytes.sum": "byte"}
UNITS |= {f"launch__shared_mem_per_block_{kind}": "byte/block" for kind in ("static", "dynamic")}
STREAMS = {"init": 1, "read": 1, "scale": 2, "triad": 4, "3pt": 2, "5pt": 2}
TIMES = ["ID", "Kernel Name", "Block Size", "Grid Size", "CC", "device__attribute_display_name"]
TIMES += ["gpu__time_duration.sum", "sm__cycles_elapsed.avg.per_second"]


@dataclass
class Run:
    """One measured launch."""

    file: Path
    gpu: str
    row: dict

    def number(self, column):
        return float(self.row.get(column) or 0)

    @property
    def seconds(self):
        return self.number("gpu__time_duration.sum") / 1e9

    @property
    def clocks(self):
        return tuple(
            self.number(f"{unit}__cycles_elapsed.avg.per_second") for unit in ("sm", "dram")
        )

    @property
    def batch(self):
        return int(self.row["ID"]) // BATCH if "paper__bytes.sum" in self.row else 0

    @property
    def block(self):
        return [int(size) for size in self.row["Block Size"].strip("()").split(",")]


def kmodel(*arguments):
    command = [sys.argv[1], *map(str, arguments), "--format", "json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return json.loads(result.stdout or sys.exit(result.stderr))


@functools.cache
def rows_of(file):
    with open(file, newline="") as text:
        return {row["ID"]: row for row in csv.DictReader(text)}


def write(file, rows, columns):
    with open(file, "w", newline="") as text:
        writer = csv.DictWriter(text, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def declared(file, batch):
    """The options that declare the counts in the `paper__` columns of a batch of a file's rows."""
    options = []
    for row in list(rows_of(file).values())[1:]:
        if (size := row.get("paper__bytes.sum")) and int(row["ID"]) // BATCH == batch:
            fp8 = f"{row.get('paper__tensor_fp8_flops.sum')},precision=tensor_fp8"
            flops = row.get("paper__flops.sum") or fp8
            options += ["--expect", f"{row['Kernel Name']}:bytes={size},flops={flops}"]
    return options


@functools.cache
def reported(file, batch):
    twins = [gpu for gpu in ("rtx-3080", "rtx-4070") if gpu in file.name]  # two cards, one name
    report = kmodel("report", file, *declared(file, batch), *(f"--device={gpu}" for gpu in twins))
    return report["devices"][0], {kernel["name"]: kernel for kernel in report["kernels"]}


@functools.cache
def predicted(file, batch, options):
    rows = kmodel("predict", file, *declared(file, batch), *options)["predictions"]
    return {row["kernel"]: row for row in rows}


def options_for(a, b):
    """What asks for `b`, given `a`."""
    if a.gpu == b.gpu and "dvfs" not in str(a.file):
        shared = b.row.get("launch__shared_mem_per_block_dynamic", "0")
        return ("--block", math.prod(b.block), *(("--smem", shared) if shared != "0" else ()))
    options = () if a.gpu == b.gpu else ("--device", b.gpu)
    for option, hz in zip(("--clock", "--memory-clock"), b.clocks, strict=True):
        options += (option, round(hz / 1e6)) if hz else ()
    return options


def simple_rules(a, b):
    kernel = reported(a.file, a.batch)[1][a.row["Kernel Name"]]

    def times(run):
        gpu = reported(run.file, run.batch)[0]
        cycles = gpu["sm_count"] * (run.clocks[0] or gpu["sm_hz"])
        bandwidth = run.clocks[1] * gpu["bus_bits"] / 4 or gpu["peak_bandwidth"]["dram"]
        work = [(kernel["bytes"]["dram"] or 1) / bandwidth]
        for precision, flops in kernel["flops"].items():
            work += [flops / gpu[f"{precision}_flops_per_cycle"] / cycles] if flops else []
        return 1, 1 / cycles, 1 / bandwidth, max(work)

    return [a.seconds * new / old for old, new in zip(times(a), times(b), strict=True)]


def cell(errors):
    deciles = statistics.quantiles(errors, n=10)
    return f"{100 * deciles[4]:.1f} / {100 * deciles[8]:.1f}"


def score(title, pairs):
    errors, inside, declined = [], 0, 0
    for a, b in pairs:
        row = predicted(a.file, a.batch, options_for(a, b))[a.row["Kernel Name"]]
        if row["seconds"] is None:
            declined += 1
            continue
        errors.append([abs(t / b.seconds - 1) for t in (row["seconds"], *simple_rules(a, b))])
        inside += row["low_seconds"] <= b.seconds <= row["high_seconds"]
    model, *rules = map(cell, zip(*errors, strict=True))
    count = f"{len(errors):,}" + (f", and {declined} declined" if declined else "")
    print(
        "|",
        " | ".join([title, count, model, f"{inside / len(errors):.0%}", *rules]),
        "|",
        flush=True,
    )


def read_groups(folder):
    """By data set, the runs of each kernel and input."""
    groups = defaultdict(lambda: defaultdict(list))
    with open(folder / "pairs.tsv", newline="") as text:
        for pair in csv.DictReader(text, delimiter="\t"):
            file = folder / pair["file"]
            groups[pair["dataset"]][pair["key"]].append(
                Run(file, file.stem, rows_of(file)[pair["id"]])
            )
    return groups


def stream_groups(folder, scratch):
    """The occupancy sweep as profiles: 2^28 doubles, with blocks held down by shared memory."""
    groups, files = defaultdict(list), defaultdict(list)
    with open(folder / "occupancy_stream.tsv", newline="") as text:
        sweep = [row for row in csv.DictReader(text, delimiter="\t") if int(row["block"]) % 32 == 0]
    gpus = {
        gpu: kmodel("devices", "show", gpu)["devices"][0] for gpu in {row["gpu"] for row in sweep}
    }
    for (number, row), (name, streams) in itertools.product(enumerate(sweep), STREAMS.items()):
        gpu, block, size = gpus[row["gpu"]], int(row["block"]), streams * 8 * 2**28
        launch = {
            "ID": len(files[row["gpu"]]),
            "Kernel Name": f"{name}_{number}",
            "Block Size": f"({block}, 1, 1)",
            "Grid Size": f"({math.ceil(2**28 / block)}, 1, 1)",
            "CC": gpu["compute_capability"],
            "device__attribute_display_name": gpu["name"],
            "gpu__time_duration.sum": round(size / float(row[f"{name}_gbs"])),
            "dram__bytes.sum": size,
            "launch__shared_mem_per_block_static": 0,
            "launch__shared_mem_per_block_dynamic": gpu["shared_bytes_per_sm"]
            // int(row["blocks_per_sm"])
            - 2048,
            "warps": block // 32 * int(row["blocks_per_sm"]),
        }
        files[row["gpu"]].append(launch)
        groups[row["gpu"], name].append(Run(scratch / f"{row['gpu']}.csv", row["gpu"], launch))
    for gpu, launches in files.items():
        columns = list(launches[0])[:-1]
        write(scratch / f"{gpu}.csv", [UNITS, *launches], columns)
    return groups


def times_only(groups, scratch):
    """The same runs, as if nothing had been counted or declared."""

    def stripped(file):
        return scratch / f"{file.parent.name}-{file.name}"

    for file in {run.file for runs in groups.values() for run in runs}:
        write(stripped(file), rows_of(file).values(), TIMES)
    return {
        key: [Run(stripped(r.file), r.gpu, r.row) for r in runs] for key, runs in groups.items()
    }


def pairs(groups, keep=lambda a, b: True):
    return (
        (a, b) for runs in groups.values() for a, b in itertools.permutations(runs, 2) if keep(a, b)
    )


def by_block(groups, gpu):
    """Runs with one-dimensional blocks that differ only in their size."""
    merged = defaultdict(list)
    for key, runs in groups.items():
        merged[key.split("/")[0]] += [run for run in runs if run.gpu == gpu and run.block[1] == 1]
    return merged


def fastest(groups):
    """Each catalogue GPU's run at its highest clocks."""

    def best(runs):
        ranked = sorted(runs, key=lambda run: run.clocks)
        return {run.gpu: run for run in ranked if run.gpu not in ("gtx-980", "titan-x-pascal")}

    return {key: list(best(runs).values()) for key, runs in groups.items()}


def questions(folder, scratch):
    data = read_groups(folder)
    streams = stream_groups(folder, scratch)

    def clocks(same_memory):
        return pairs(
            data["dvfs"],
            lambda a, b: a.gpu == b.gpu and (a.clocks[1] == b.clocks[1]) == same_memory,
        )

    def h20(a, b):
        return "h20-96gb" in (a.gpu, b.gpu)

    def counted(a, _):
        return a.gpu == "rtx-2080-ti"

    return {
        "GPU: `hecbench`, from FLOPs and bytes": pairs(data["hecbench"]),
        "GPU: `hecbench`, from times alone": pairs(times_only(data["hecbench"], scratch)),
        "GPU: `dvfs`, from unit counters": pairs(fastest(data["dvfs"])),
        "GPU: `ktt-pnpoly`, from unit counters": pairs(data["ktt-pnpoly"], counted),
        "GPU: `ktt-conv`, from unit counters": pairs(data["ktt-conv"], counted),
        "GPU: `warm`, small kernels in a loop": pairs(data["warm"]),
        "GPU: streaming operators": pairs(data["neusight-vec"]),
        "GPU: streaming operators, from times alone": pairs(
            times_only(data["neusight-vec"], scratch)
        ),
        "GPU: FP32 products": pairs(data["neusight-gemm"]),
        "GPU: FP32 products, from times alone": pairs(times_only(data["neusight-gemm"], scratch)),
        "GPU: FP8 products above 50 us, to or from H20": pairs(
            data["fp8"], lambda a, b: h20(a, b) and a.seconds > 50e-6
        ),
        "GPU: FP8 products below 50 us, to or from H20": pairs(
            data["fp8"], lambda a, b: h20(a, b) and a.seconds <= 50e-6
        ),
        "Clock: SM": clocks(True),
        "Clock: memory, or both": clocks(False),
        "Launch: streams, more warps": pairs(streams, lambda a, b: a.row["warps"] < b.row["warps"]),
        "Launch: streams, fewer warps": pairs(
            streams, lambda a, b: a.row["warps"] > b.row["warps"]
        ),
        "Launch: `ktt-pnpoly`, from unit counters": pairs(
            by_block(data["ktt-pnpoly"], "rtx-2080-ti")
        ),
        "Launch: `ktt-pnpoly`, from times alone": pairs(by_block(data["ktt-pnpoly"], "rtx-3090")),
    }


def main():
    print("| Question | Pairs | kmodel | Inside the interval |", " | ".join(RULES), "|")
    print("|---|" + "--:|" * (3 + len(RULES)))
    with tempfile.TemporaryDirectory() as scratch:
        for title, asked in questions(Path(sys.argv[2]), Path(scratch)).items():
            if "".join(sys.argv[3:]) in title:
                score(title, asked)


if __name__ == "__main__":
    main()
