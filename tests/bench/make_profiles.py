"""Writes large profiles for benchmarks: make_profiles.py trace|long|wide|export COUNT FILE."""

import json
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path

SHAPES = 200
LAUNCHES_PER_STEP = 5000
TRACE_BYTES_PER_LAUNCH = 2240  # about; for choosing a count by size

# Section, label, name, unit and value, as in ncu's default set.
METRICS = [
    ("GPU Speed Of Light Throughput", label, name, unit, value)
    for label, name, unit, value in [
        ("DRAM Frequency", "dram__cycles_elapsed.avg.per_second", "Ghz", "1.59"),
        ("SM Frequency", "gpc__cycles_elapsed.avg.per_second", "Ghz", "1.41"),
        ("Elapsed Cycles", "gpc__cycles_elapsed.max", "cycle", "124,056"),
        ("DRAM Throughput", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", "%", "71.50"),
        ("Duration", "gpu__time_duration.sum", "us", "88.51"),
        ("SOL SM", "sm__throughput.avg.pct_of_peak_sustained_elapsed", "%", "22.40"),
    ]
] + [
    ("Launch Statistics", label, f"launch__{name}", unit, value)
    for label, name, unit, value in [
        ("Registers Per Thread", "registers_per_thread", "register/thread", "40"),
        ("Shared Memory Configuration Size", "shared_mem_config_size", "Kbyte", "65.54"),
        ("Driver Shared Memory Per Block", "shared_mem_per_block_driver", "Kbyte/block", "1.02"),
        ("Dynamic Shared Memory Per Block", "shared_mem_per_block_dynamic", "byte/block", "0"),
        ("Static Shared Memory Per Block", "shared_mem_per_block_static", "Kbyte/block", "4.10"),
        ("Waves Per SM", "waves_per_multiprocessor", "", "12.80"),
    ]
]
LAUNCH_TITLES = ["ID", "Process ID", "Process Name", "Host Name", "Kernel Name"]
LAUNCH_TITLES += ["Context", "Stream", "Block Size", "Grid Size", "Device", "CC"]


def kernel_name(launch: int) -> str:
    functor = f"at::native::Functor{launch % SHAPES}<float>"
    return (
        f"void at::native::elementwise_kernel<4, {functor}, at::Array<char*, 3> >(int, {functor})"
    )


def row(cells: list[str]) -> str:
    return ",".join(f'"{cell}"' for cell in cells)


def launch_cells(launch: int) -> str:
    names = [str(launch), "4321", "python3", "127.0.0.1", kernel_name(launch)]
    return row([*names, "1", "7", "(256, 1, 1)", f"({1024 + launch % SHAPES}, 1, 1)", "0", "8.0"])


def write_long_csv(path: Path, launches: int) -> None:
    """Nsight Compute's details page, with a row for each metric of each launch."""
    tails = [row([section, label, unit, value]) for section, label, _, unit, value in METRICS]
    titles = [*LAUNCH_TITLES, "Section Name", "Metric Name", "Metric Unit", "Metric Value"]
    with path.open("w") as file:
        print(row(titles), file=file)
        for launch in range(launches):
            start = launch_cells(launch)
            file.writelines(f"{start},{tail}\n" for tail in tails)


def write_wide_csv(path: Path, launches: int, other_metrics: int = 200) -> None:
    """Nsight Compute's raw page, with a row for each launch."""
    metrics = [metric[2:] for metric in METRICS]
    metrics += [(f"lts__t_other_{i}.sum", "sector", "35,340") for i in range(other_metrics)]
    names, units, values = (list(column) for column in zip(*metrics, strict=True))
    tail = row(values)
    with path.open("w") as file:
        print(
            row(LAUNCH_TITLES + names), row([""] * len(LAUNCH_TITLES) + units), sep="\n", file=file
        )
        file.writelines(f"{launch_cells(launch)},{tail}\n" for launch in range(launches))


def launch_events(launch: int) -> str:
    """What PyTorch records for one launch: three operators, a call, a kernel and an arrow."""
    time = 1_700_000_000_000_000 + 100 * launch
    host = '"pid": 4321, "tid": 4321'
    operator = f"""  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::add", {host},
    "ts": {time + 1}, "dur": 40,
    "args": {{
      "External id": {launch}, "Sequence number": {launch}, "Fwd thread id": 0,
      "Concrete Inputs": ["", "", "1"], "Input type": ["float", "float", "Scalar"],
      "Input Strides": [[802816, 3136, 56, 1], [802816, 3136, 56, 1], []],
      "Input Dims": [[{1 + launch % 8}, 256, 56, 56], [1, 256, 56, 56], []], "Ev Idx": {launch}
    }}
  }},
"""
    return f"""{3 * operator}  {{
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", {host},
    "ts": {time + 10}, "dur": 8, "args": {{"cbid": 211, "correlation": {launch + 1}}}
  }},
  {{
    "ph": "X", "cat": "kernel", "name": "{kernel_name(launch)}", "pid": 0, "tid": 7,
    "ts": {time + 30}, "dur": {20 + launch % 50}.125,
    "args": {{
      "External id": {launch}, "queued": 0, "device": 0, "context": 1, "stream": 7,
      "correlation": {launch + 1}, "registers per thread": 40, "shared memory": 4096,
      "blocks per SM": 9.481481, "warps per SM": 75.851852,
      "grid": [{1024 + launch % SHAPES}, 1, 1], "block": [256, 1, 1],
      "est. achieved occupancy %": 75
    }}
  }},
  {{"ph": "f", "id": {launch + 1}, "pid": 0, "tid": 7, "ts": {time + 30},
    "cat": "ac2g", "name": "ac2g"}},
"""


def write_trace(path: Path, launches: int) -> None:
    """A PyTorch trace. Each launch takes about TRACE_BYTES_PER_LAUNCH."""
    gpu = {"id": 0, "name": "NVIDIA A100-SXM4-80GB", "computeMajor": 8, "computeMinor": 0}
    steps = [
        {
            "ph": "X",
            "cat": "user_annotation",
            "name": f"ProfilerStep#{step}",
            "pid": 4321,
            "tid": 4321,
        }
        | {"ts": 1_700_000_000_000_000 + 100 * first, "dur": 100 * LAUNCHES_PER_STEP}
        for step, first in enumerate(range(0, launches, LAUNCHES_PER_STEP))
    ]
    with path.open("w") as file:
        file.write(f'{{"deviceProperties": [{json.dumps(gpu)}],\n"traceEvents": [\n')
        file.writelines(launch_events(launch) for launch in range(launches))
        file.write(",\n".join(map(json.dumps, steps)) + "]}\n")


def write_export(path: Path, launches: int) -> None:
    """An SQLite export of Nsight Systems."""
    path.unlink(missing_ok=True)
    database = sqlite3.connect(path)
    database.executescript("""
        CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
        CREATE TABLE TARGET_INFO_GPU (id, name, computeMajor, computeMinor);
        INSERT INTO TARGET_INFO_GPU VALUES (0, 'NVIDIA A100-SXM4-80GB', 8, 0);
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, demangledName, gridX,
            gridY DEFAULT 1, gridZ DEFAULT 1, blockX DEFAULT 256, blockY DEFAULT 1,
            blockZ DEFAULT 1, deviceId DEFAULT 0, registersPerThread DEFAULT 40,
            staticSharedMemory DEFAULT 0, dynamicSharedMemory DEFAULT 0);
    """)
    names = [(i, kernel_name(i)) for i in range(SHAPES)]
    database.executemany("INSERT INTO StringIds VALUES (?, ?)", names)
    database.executemany(
        "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, demangledName, gridX) "
        "VALUES (?, ?, ?, ?)",
        ((10**5 * i, 10**5 * i + 20000 + i % 50, i % SHAPES, 1024) for i in range(launches)),
    )
    database.commit()
    database.close()


WRITERS: dict[str, Callable[[Path, int], None]] = {
    "trace": write_trace,
    "long": write_long_csv,
    "wide": write_wide_csv,
    "export": write_export,
}

if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in WRITERS:
        sys.exit(__doc__)
    WRITERS[sys.argv[1]](Path(sys.argv[3]), int(sys.argv[2]))
