"""The tables of `nsys stats`, and reports that nsys must export first."""

import os
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from harness import KMODEL, corpus, document, kmodel, located, sh

CSV = """Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name
80.0,8000000,40,200000.0,199000.0,190000,260000,900.0,"stencil(float *, int)"
20.0,2000000,500,4000.0,4000.0,3500,4500,30.0,halo
"""
TEXT = """Result 1.5 after 20 steps
CUDA API Statistics:

 Time(%)  Total Time (ns)  Num Calls  Average  Minimum  Maximum     Name
 -------  ---------------  ---------  -------  -------  -------  ----------
   100.0           90,000          9  10000.0    1,000   20,000  cudaMalloc

CUDA Kernel Statistics:

 Time(%)  Total Time (ns)  Instances   Average   Minimum  Maximum          Name
 -------  ---------------  ---------  ---------  -------  -------  ---------------------
    80.0        8,000,000         40  200,000.0  190,000  260,000  stencil(float *, int)
    20.0        2,000,000        500    4,000.0    3,500    4,500  halo

CUDA Memory Operation Statistics (by time):

 Time(%)  Total Time (ns)  Operations   Average   Minimum  Maximum      Operation
 -------  ---------------  ----------  ---------  -------  -------  ------------------
   100.0          600,000           2  300,000.0  290,000  310,000  [CUDA memcpy HtoD]

CUDA Memory Operation Statistics (by size in KiB):

  Total   Operations  Average  Minimum  Maximum      Operation
 -------  ----------  -------  -------  -------  ------------------
 512.000           2  256.000  256.000  256.000  [CUDA memcpy HtoD]

NVTX Push-Pop Range Statistics:

 Time(%)  Total Time (ns)  Instances  Average  Minimum  Maximum  Range
 -------  ---------------  ---------  -------  -------  -------  -----
   100.0            7,000          1   7000.0    7,000    7,000  solve
"""
TRACE = """\
Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,StcSMem (MB),DymSMem (MB),\
Bytes (MB),Throughput (MB/s),SrcMemKd,DstMemKd,Device,Ctx,Strm,Name
1000,2000,1,,,,,,,,,,0.000,128.000,Pageable,Device,Tesla T4 (0),1,7,[CUDA memcpy Host-to-Device]
5000,3000,2,80,1,1,256,1,1,96,0.000,0.004,,,,,Tesla T4 (0),1,7,stencil
9000,2000,3,80,1,1,64,1,1,32,0.000,0.033,,,,,Tesla T4 (0),1,7,tiles
"""
GERMAN = TEXT.translate(str.maketrans(".,", ",.")).replace("*.", "*,")
FORMS = {
    "csv": CSV,
    "semicolons": CSV.replace(",", ";").replace(".", ",").replace("*;", "*,"),
    "text": TEXT,
    "german": GERMAN,
    "collapsed": "".join(" ".join(line.split()) + "\n" for line in TEXT.splitlines()),
    "shifted": TEXT.replace(
        "    20.0        2,000,000        500   ", "    20.0  2,000,000 500                "
    ),
    "oldest": TEXT.replace(" (ns)", "     ").replace("Operation\n", "Name\n"),
}


def result(text, **options):
    return document("report", "-", input=text, **options)


def times(found):
    return {
        k["name"]: (k["launches"], round(k["seconds"]["total"] * 1e9)) for k in found["kernels"]
    }


def transfers(found):
    return {way: (t["count"], t["bytes"], t["seconds"]) for way, t in found["transfers"].items()}


@pytest.mark.parametrize("form", FORMS)
def test_a_summary_of_kernels(form):
    found = result(FORMS[form])
    assert times(found) == {"stencil(float *, int)": (40, 8000000), "halo": (500, 2000000)}
    seconds = found["kernels"][0]["seconds"]
    assert [seconds["min"], seconds["max"]] == pytest.approx([190e-6, 260e-6])
    assert not found["notes"]
    if "memcpy" in FORMS[form]:
        assert transfers(found) == {"host_to_device": (2, 512 * 1024, pytest.approx(600e-6))}


def test_a_trace_gives_the_occupancy_that_rounding_leaves_certain():
    found = result(TRACE)
    assert transfers(found) == {"host_to_device": (1, 256, pytest.approx(2e-6))}
    blocks = {k["name"]: k["occupancy"]["blocks_per_sm"] for k in found["kernels"]}
    assert blocks == {"stencil": 65536 // (96 * 256), "tiles": None}  # two fit up to 32,768 bytes


def test_each_rank_has_its_own_table():
    text = "".join(f"{rank}: {line}\n" for line in TEXT.splitlines() for rank in (1, 0))
    found = {(k["rank"], k["process"], k["launches"]) for k in result(text)["kernels"]}
    assert found == {(rank, None, launches) for rank in (0, 1) for launches in (40, 500)}


def test_two_runs_in_one_file_stay_apart():
    assert [k["launches"] for k in result(CSV + CSV)["kernels"]] == [40, 40, 500, 500]


def test_names_that_were_cut_to_the_same_text_stay_apart():
    text = TEXT.replace("stencil(float *, int)", "void k<in…").replace("halo", "void k<in…")
    assert [k["launches"] for k in result(text)["kernels"]] == [40, 500]


@pytest.mark.parametrize(
    ("end", "words"), [("20.0,", "add up to 100%"), (",4500", "line 3 is cut")]
)
def test_a_table_that_is_cut_says_so(end, words):
    assert words in kmodel("report", "-", input=CSV[: CSV.index(end)]).stderr


def test_a_file_with_no_table_of_kernels_says_which_to_print():
    text = TEXT[: TEXT.index("CUDA Kernel")]
    assert "cuda_gpu_trace" in kmodel("report", "-", input=text, status=2).stderr


# Real nsys


@pytest.fixture
def nsys():
    return located("KMODEL_NSIGHT") / "host/target-linux-x64/nsys"


@pytest.fixture
def export():
    return shutil.copyfile(corpus("nsys/t4-power-iteration.sqlite"), "run.sqlite")


def query(path, text):
    with sqlite3.connect(path) as database:
        return database.execute(text).fetchall()


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-r cuda_gpu_kern_sum,cuda_gpu_mem_size_sum,cuda_gpu_mem_time_sum -f csv --timeunit us",
        "-r cuda_gpu_kern_gb_sum,cuda_gpu_sum -f table",
        "-r cuda_api_gpu_sum -f tsv",
        "-r cuda_kern_exec_sum,cuda_gpu_mem_time_sum --timeunit ms",
        "-r cuda_gpu_kern_sum,cuda_gpu_trace,cuda_gpu_mem_time_sum",
        "-r cuda_gpu_trace -f csv",
    ],
)
def test_statistics_agree_with_their_export(options, nsys, export):
    found = result(sh(nsys, "stats", *options.split(), export))
    kernels = "SELECT count(*), sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL"
    copies = "SELECT count(*), sum(bytes), sum(end - start) / 1e9 FROM CUPTI_ACTIVITY_KIND_MEMCPY"
    expected = sorted(query(export, kernels + " GROUP BY demangledName"))
    sums = {}
    for kernel in found["kernels"]:
        launches, total = sums.get(kernel["name"], (0, 0))
        sums[kernel["name"]] = launches + kernel["launches"], total + kernel["seconds"]["total"]
    for (launches, total), (count, nanoseconds) in zip(
        sorted(sums.values()), expected, strict=True
    ):
        rounding = 50 * count if "ms" in options else 100
        assert (launches, total * 1e9) == (count, pytest.approx(nanoseconds, abs=rounding))
    count, size, seconds = query(export, copies)[0]
    sized = not options or "size" in options or "trace" in options
    size = pytest.approx(size, abs=500) if sized else None
    assert transfers(found) == {"device_to_host": (count, size, pytest.approx(seconds, rel=1e-3))}
    assert not [note for note in found["notes"] if "lacks" in note or "damaged" in note]


def test_a_trace_gives_the_occupancy_of_its_export(nsys, export):
    def launches(path):
        kernels = document("occupancy", path)["kernels"]
        return sorted(
            (k["launch"]["grid"], k["launch"]["block"], k["occupancy"]["blocks_per_sm"])
            for k in kernels
        )

    Path("trace.csv").write_text(sh(nsys, "stats", "-r", "cuda_gpu_trace", "-f", "csv", export))
    assert set(map(str, launches("trace.csv"))) == set(map(str, launches(export)))


def test_times_and_sizes_of_transfers_may_be_files_of_their_own(nsys, export):
    reports = "cuda_gpu_kern_sum,cuda_gpu_mem_size_sum,cuda_gpu_mem_time_sum"
    sh(nsys, "stats", "-r", reports, "-f", "csv", "-o", "run", export)
    together = result(sh(nsys, "stats", "-r", reports, export))
    assert transfers(document("report", *Path().glob("run_*.csv"))) == transfers(together)


def test_a_real_summary():
    path = corpus("nsys/l20-vllm-cuda_gpu_kern_sum.csv")
    cells = [line.split(",") for line in path.read_text().splitlines()[1:]]
    expected = sorted((int(row[2]), int(row[1])) for row in cells)
    assert sorted(times(document("report", path)).values()) == expected


# Reports

REPORT = b"NVIDIA Tegra Profiler Report 1.\n"


@pytest.fixture
def folders():
    for name in ("data", "scratch", "bin"):
        Path(name).mkdir()
    Path("data/run.nsys-rep").write_bytes(REPORT)
    yield {"TMPDIR": os.path.abspath("scratch"), "PATH": os.path.abspath("bin")}
    assert (os.listdir("data"), os.listdir("scratch")) == (["run.nsys-rep"], [])


def stand_in(script):
    Path("bin/nsys").write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
    Path("bin/nsys").chmod(0o755)


@pytest.mark.parametrize("path", ["data/run.nsys-rep", "-"])
def test_a_report_is_read_through_its_export(path, folders, export):
    stand_in(f'cmp "$6" data/run.nsys-rep && cp {export} "$5" && touch "$6.converted"')
    found = document("report", path, env=folders, input=REPORT.decode())
    assert times(found) == times(document("report", export))


def test_real_nsys_exports_a_report_or_says_why_not(folders, nsys):
    folders["PATH"] = f"{nsys.parent}:{os.environ['PATH']}"
    assert "cannot export" in kmodel("report", "data/run.nsys-rep", env=folders, status=2).stderr
    sh(nsys, "profile", "-tosrt", "-snone", "--cpuctxsw=none", "-ftrue", "-odata/run", "true")
    assert "no kernel" in kmodel("report", "data/run.nsys-rep", env=folders, status=2).stderr


def test_without_nsys_the_way_to_export_is_given(folders):
    message = kmodel("report", "data/run.nsys-rep", env=folders, status=2).stderr
    assert "nsys export --type sqlite" in message


def test_an_interrupted_export_leaves_nothing(folders):
    stand_in('touch "$5" started; exec sleep 60')
    command = [KMODEL, "report", "data/run.nsys-rep"]
    with subprocess.Popen(command, env=folders, start_new_session=True) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGTERM)
    assert process.returncode == -signal.SIGTERM
