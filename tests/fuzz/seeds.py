"""Writes a small valid file of every kind that kmodel reads: seeds.py FOLDER.

Every fuzzer starts from all of them, and keeps those that reach its code.
"""

import gzip
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS / "cli"), str(TESTS / "bench")]

import compilers  # noqa: E402
import machine_code  # noqa: E402
import make_profiles  # noqa: E402
import reports  # noqa: E402
import test_csv  # noqa: E402
import test_made_reports  # noqa: E402
import test_ncu_text  # noqa: E402
import test_nsys_stats  # noqa: E402
import test_source  # noqa: E402

BUILDS = {
    "k.cubin": "-cubin -lineinfo -arch=sm_90",
    "k.fatbin": "-fatbin -Xfatbin -compress-all -arch=sm_80",
    "k.o": "-dc -Xptxas -v -arch=sm_100a",
    "k.ptx": "-ptx",
}


def texts():
    yield test_csv.long_form()
    yield from (test_ncu_text.page(test_ncu_text.NEW), test_ncu_text.page(test_ncu_text.OLD))
    yield "".join(f"0: {line}\n" for line in test_ncu_text.page().splitlines())
    yield from (test_ncu_text.SUMMARY, test_ncu_text.RAW, test_nsys_stats.TRACE)
    yield from test_nsys_stats.FORMS.values()
    yield compilers.build(BUILDS["k.o"])[1]


def write_lines(folder):
    """A report with counts by address, and its cubin's line table alone."""
    cubin = machine_code.build("-cubin -lineinfo -arch=sm_80 -Xptxas -e,nested")
    counts = {offset: 9 for offset in range(0, 512, 16)}
    names = "inst_executed", "thread_inst_executed_true", test_source.STALLED + "wait"
    launch = test_source.launch("nested", dict.fromkeys(names, counts))
    texts = {str(machine_code.SOURCE): "a\nb\n"}
    module = test_source.module(cubin.read_bytes(), {"nested": test_source.BASE}, texts)
    reports.write(folder / "lines.ncu-rep", [launch], [module])
    (folder / "lines.dwarf").write_bytes(machine_code.section(cubin.read_bytes(), ".debug_line"))
    shutil.copy(cubin, folder / "lines.cubin")


def write_seeds(folder):
    write_lines(folder)
    for number, text in enumerate(texts()):
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")
    for name, flags in BUILDS.items():
        shutil.copy(compilers.build(flags)[0], folder / name)
    for kind, write in make_profiles.WRITERS.items():
        write(folder / kind, 2)
    metrics = {test_made_reports.OPCODES: {"FFMA": 9, "EXIT": 1}, "inst_executed": {16: 4, 32: 4}}
    launch = test_made_reports.launch(metrics=metrics, ranges=("step",), source=0)
    code = reports.source((folder / "k.cubin").read_bytes())
    reports.write(folder / "run.ncu-rep", [launch, launch], [code])
    (folder / "long.gz").write_bytes(gzip.compress((folder / "long").read_bytes(), mtime=0))
    (folder / "k.json").write_text('{"num_warps": 4, "shared": 64, "tmem_size": 32}')
    (folder / "k.ttir").write_text("tt.dot %a, %b : tensor<64x32xf16> * tensor<32x64xf16>")
    with (
        tarfile.open(folder / "k.tar", "w") as tar,
        zipfile.ZipFile(folder / "k.zip", "w") as wheel,
    ):
        for name in ("k.cubin", "k.json", "k.ttir"):
            tar.add(folder / name, name)
            wheel.write(folder / name, name, zipfile.ZIP_DEFLATED)
    for pattern in ("examples/*.*", "tests/fixtures/*.*", "devices/products/a100-sxm4-40gb.ini"):
        for path in TESTS.parent.glob(pattern):
            shutil.copy(path, folder)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
