"""Compiling tests/kernels/lines.cu, and reading what nvdisasm says of its instructions."""

import functools
import os
import re
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

from compilers import FOLDER, nvcc
from harness import ROOT, located, sh

SOURCE = ROOT / "tests/kernels/lines.cu"


def line_of(word):
    lines = SOURCE.read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {word}"))


@functools.cache
def build(flags, version=13, name="built"):
    path = Path(tempfile.mkdtemp(dir=FOLDER.name)) / name
    sh(nvcc(version), *flags.split(), SOURCE, "-o", path)
    return path


def section_range(cubin, name):
    """Where a section of a cubin starts and ends."""
    (start,), (count, names) = (
        struct.unpack_from("<Q", cubin, 40),
        struct.unpack_from("<HH", cubin, 60),
    )
    headers = [struct.unpack_from("<I20xQQ", cubin, start + 64 * i) for i in range(count)]
    for label, offset, size in headers:
        if cubin.startswith(name.encode() + b"\0", headers[names][1] + label):
            return offset, offset + size
    raise KeyError(name)


def section(cubin, name):
    return cubin[slice(*section_range(cubin, name))]


def nvdisasm():
    return located("KMODEL_CUOBJDUMP").with_name("nvdisasm")


def path_with(program):
    return {"PATH": f"{Path(program).parent}:{os.environ['PATH']}"}


@dataclass
class Instruction:
    offset: int
    text: str
    frames: list  # (file, line), from the innermost to the outermost

    @property
    def mnemonic(self):
        return re.match(r"(?:@\S+ )?([A-Z0-9_]+)", self.text)[1]


@functools.cache
def disassemble(cubin):
    """Each function's instructions."""
    functions, frames, fresh = {}, [], True
    for line in sh(nvdisasm(), "-c", "-gi", cubin).splitlines():
        if section := re.match(r"\.text\.(\S+):", line):
            listed, frames = functions.setdefault(section[1], []), []
        elif place := re.search(r'//## File "(.*?)", line (\d+)', line):
            frames, fresh = [*([] if fresh else frames), (place[1], int(place[2]))], False
        elif found := re.match(r"\s+/\*([0-9a-f]{4,})\*/\s+(.*?)\s*;", line):
            listed.append(Instruction(int(found[1], 16), found[2], frames))
            fresh = True
    return functions
