"""Writing small Nsight Compute reports, so that tests need no real ones.

    write("run.ncu-rep", [Launch("k", {**A100, **resources(32), "gpu__time_duration.sum": 8e4})])

A metric's value is a number or a text, in base units and nanoseconds. For one with instances, give
a dict by name or address, a list, or `Instances`. NVIDIA's own reader opens these files too.
"""

import itertools
import struct
from dataclasses import dataclass, field
from pathlib import Path


def varint(number):
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes([*out, number])


def message(*fields):
    """Protobuf from (number, value) pairs. A value is an int, a float, a text, bytes or None."""
    out = b""
    for number, value in fields:
        if isinstance(value, int):
            out += varint(number << 3) + varint(value)
        elif isinstance(value, float):
            out += varint(number << 3 | 1) + struct.pack("<d", value)
        elif value is not None:
            content = value.encode() if isinstance(value, str) else value
            out += varint(number << 3 | 2) + varint(len(content)) + content
    return out


def sized(content):
    return struct.pack("<I", len(content)) + content


@dataclass
class Instances:
    """A metric whose value is not the sum of its instances."""

    value: object
    instances: dict


@dataclass
class Launch:
    name: str
    metrics: dict
    grid: tuple = (1080, 1, 1)
    block: tuple = (256, 1, 1)
    mangled: str | None = None
    ranges: tuple = ()  # pushed NVTX ranges, outermost first
    source: int | None = None  # an index into the report's sources
    process: tuple = (100, "/home/user/app")
    more: list = field(default_factory=list)  # further (number, value) fields of the result


def gpu(name, capability, sms, megahertz, memory_megahertz, bus_bits, l2_mib):
    attributes = {
        "display_name": name,
        "compute_capability_major": capability // 10,
        "compute_capability_minor": capability % 10,
        "multiprocessor_count": sms,
        "clock_rate": 1000 * megahertz,
        "memory_clock_rate": 1000 * memory_megahertz,
        "global_memory_bus_width": bus_bits,
        "l2_cache_size": l2_mib << 20,
    }
    return {f"device__attribute_{key}": value for key, value in attributes.items()}


A100 = gpu("NVIDIA A100-SXM4-40GB", 80, 108, 1410, 1215, 5120, 40)
H100 = gpu("NVIDIA H100 80GB HBM3", 90, 132, 1980, 2619, 5120, 50)


def resources(registers, static=0, dynamic=0):
    return {
        "launch__registers_per_thread": registers,
        "launch__shared_mem_per_block_static": static,
        "launch__shared_mem_per_block_dynamic": dynamic,
    }


def source(cubin, files=None):
    """A module's code, and the texts of the files that `--import-source yes` would embed."""
    texts = [(1, message((1, name), (2, text))) for name, text in (files or {}).items()]
    return [(4, cubin), (8, message(*texts) if texts else None)]


def value_of(value):
    return message(({str: 1, float: 3, int: 5}[type(value)], value))


def metric(number, value):
    if isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        value = Instances(sum(value.values()), value)
    if not isinstance(value, Instances):
        value = Instances(value, {})
    instances = [
        (3, message((1, value_of(key)), (2, value_of(each))))
        for key, each in value.instances.items()
    ]
    return message((1, number), (2, value_of(value.value)), *instances)


def result(number, launch, names):
    thread = 7
    stack = [(3, message((1, name))) for name in launch.ranges]
    nvtx = message(
        (1, message((1, 0), (2, "<default domain>"))),
        (2, message((1, thread), (2, message((1, 0), *stack)))),
    )
    return message(
        *[(1, thread), (2, number), (3, 0), (4, number)],
        *[(5, launch.mangled or launch.name), (6, launch.name.split("(")[0]), (7, launch.name)],
        *[(8, 3), (9, message((1, 0), (2, 0), (3, 0)))],
        (10, message(*enumerate(launch.grid, 1))),
        (11, message(*enumerate(launch.block, 1))),
        *[(13, metric(names[name], value)) for name, value in launch.metrics.items()],
        (15, message((1, None if launch.source is None else launch.source + 1))),
        (21, nvtx if launch.ranges else None),
        *launch.more,
    )


def block(header, sources=(), results=(), ranges=()):
    payload = b"".join(map(sized, [*sources, *results, *ranges]))
    counts = [(1, len(sources)), (2, len(results)), (5, len(payload)), (7, len(ranges))]
    return sized(message(*counts, *header)) + payload


def report(launches, sources=(), command="ncu -o run ./app", range_results=0):
    """The bytes of a report. As in a real one, each launch has a block that adds its new names."""
    session = message((8, message((1, "Nsight Compute"), (2, "2026.1.0"))), (11, command))
    blocks = [b"NVR\0", sized(message((1, 7))), block([(3, session)])]
    modules = [message((1, number), *fields) for number, fields in enumerate(sources, 1)]
    names, numbers = {}, itertools.count()
    for number, launch in enumerate(launches):
        new = {name: next(numbers) for name in launch.metrics if name not in names}
        names |= new
        process = message((1, launch.process[0]), (2, "127.0.0.1"), (3, launch.process[1]))
        header = [(4, message(*[(1, name) for name in new])), (6, process)]
        blocks.append(block(header, () if number else modules, [result(number, launch, names)]))
    if range_results:
        blocks.append(block([], ranges=[message((1, 7), (2, 0))] * range_results))
    return b"".join(blocks)


def write(path, *arguments, **options):
    Path(path).write_bytes(report(*arguments, **options))
    return path
