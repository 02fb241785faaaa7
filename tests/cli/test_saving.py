"""What --save writes opens again as it was shown, and replaces nothing that is needed."""

import gzip
import json
import random
import statistics
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, SAMPLES, corpus, corpus_names, document, kmodel, sh
from runs import dram, kernel, run

VERSION_1 = ROOT / "tests/fixtures/version-1.occ"
VERSION_2 = ROOT / "tests/fixtures/version-2.occ"


def records(path, kind):
    return [
        record[kind] for record in json.loads(Path(path).read_text())["records"] if kind in record
    ]


def test_version_1_migrates_whole():
    kmodel("report", VERSION_1, "--save", "new.occ")
    assert document("report", "--raw", "new.occ") == document("report", "--raw", VERSION_1)


def test_version_2_opens_whole():
    """The fixture stands for files that users have, and must never change."""
    assert document("report", "--raw", VERSION_2) == document("report", "--raw", VERSION_1)


@pytest.mark.parametrize("name", corpus_names("ncu-rep/a100*.ncu-rep") + corpus_names("newer/*"))
def test_a_report_keeps_every_metric_and_instance(name):
    kmodel("roofline", corpus(name), "--save", "run.occ")
    listed = [
        kmodel("report", path, "--format", "csv", "--raw").stdout
        for path in (corpus(name), "run.occ")
    ]
    assert listed[0] == listed[1]
    assert document("report", "run.occ") == document("report", corpus(name))


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7, 100, 20_001])
def test_every_duration_is_kept(count):
    times = [random.Random(i).randint(1000, 9000) / 1e9 for i in range(count)]
    kmodel("report", run(kernel(durations=times)), "--save", "saved.occ")
    seconds = document("report", "saved.occ")["kernels"][0]["seconds"]
    assert seconds["median"] == pytest.approx(statistics.median(times))
    assert seconds["deviation"] == (pytest.approx(statistics.stdev(times)) if count > 1 else None)
    assert (seconds["min"], seconds["max"]) == pytest.approx((min(times), max(times)))


def test_a_name_is_stored_once():
    name = "a_long_name<" + "int, " * 50 + "int>"
    many = [kernel(name, metrics=dram(size)) | {"range": f"step {size}"} for size in range(1, 30)]
    kmodel("report", run(*many), "--save", "saved.occ")
    text = Path("saved.occ").read_text()
    assert len(records("saved.occ", "kernel")) == 29
    assert text.count(name) == 1 and text.count(next(iter(dram(1))) + '"') == 1


def test_a_filter_is_kept_and_hides_no_fact_for_good():
    kmodel("roofline", run(kernel("a"), kernel("b")), "--kernel", "a", "--save", "a.occ")
    assert [k["name"] for k in document("report", "a.occ")["kernels"]] == ["a"]
    assert [k["name"] for k in document("report", "a.occ", "--kernel", "b")["kernels"]] == ["b"]
    kmodel("roofline", "a.occ", "--kernel", "b", "--save", "b.occ")
    assert [k["name"] for k in document("report", "a.occ", "b.occ")["kernels"]] == ["a", "b"]


@pytest.mark.parametrize(
    "options",
    [
        ["--device", "t4", "--block", "256..1024:256", "--regs", "128"],
        ["--block", "256", "--smem", "100K"],
        ["--device", "a100-sxm4-80gb", "--block", "16x16", "--grid", "1000"],
    ],
    ids=["sweep", "default devices", "assumed registers"],
)
def test_a_calculation_reopens_with_its_status_chart_and_caveats(options):
    first = kmodel("occupancy", *options, "--save", "calc.occ", "--plot", "first.svg")
    again = kmodel("occupancy", "calc.occ", "--plot", "again.svg")
    assert again.stdout == first.stdout
    assert Path("again.svg").read_text() == Path("first.svg").read_text()


def test_a_what_if_keeps_the_run():
    kmodel("occupancy", SAMPLES, "--block", 64, "--save", "what-if.occ")
    assert {k["launch"]["block"][0] for k in document("occupancy", "what-if.occ")["kernels"]} == {
        64
    }
    assert document("report", "what-if.occ")["kernels"] == document("report", SAMPLES)["kernels"]


def test_declared_counts_are_kept():
    kmodel("roofline", run(kernel("a")), "--expect", "a:flops=2G,bytes=1M", "--save", "a.occ")
    assert document("roofline", "a.occ")["kernels"][0]["flops"]["fp32"] == 2e9


def test_a_packed_name_gives_a_packed_file():
    for name in ["a.occ", "a.occ.gz", "a.occ.zst", "a.occ.gz"]:
        kmodel("report", SAMPLES, "--save", name)
    assert gzip.decompress(Path("a.occ.gz").read_bytes()) == Path("a.occ").read_bytes()
    assert sh("zstd", "-dc", "a.occ.zst") == Path("a.occ").read_text()


@pytest.mark.parametrize("name, status", [("a", 1), ("another", 2)])
def test_a_failed_diff_keeps_its_baseline(name, status):
    Path(run(kernel("a", 1e-3), kernel("b"))).rename("base.occ")
    before = Path("base.occ").read_text()
    new = run(kernel(name, 2e-3), kernel("c"))
    assert "is kept" in kmodel("diff", "base.occ", new, "--save", "base.occ", status=status).stderr
    assert Path("base.occ").read_text() == before


def test_a_diff_that_passes_moves_its_baseline():
    Path(run(kernel("a", 2e-3))).rename("base.occ")
    kmodel("diff", "base.occ", run(kernel("a", 1e-3)), "--save", "base.occ")
    assert document("report", "base.occ")["kernels"][0]["seconds"]["total"] == 1e-3


def test_standard_input_is_an_input_too():
    path = Path(run(kernel("a"), kernel("b")))
    before = path.read_text()
    with path.open() as file:
        kmodel("report", "-", "--kernel", "a", "--save", path, status=2, stdin=file)
    assert path.read_text() == before


@pytest.mark.parametrize("option, word", [("--save", "--format"), ("-o", "no option -o")])
def test_a_page_is_not_asked_for_by_its_name(option, word):
    assert word in kmodel("report", SAMPLES, option, "run.html", status=2).stderr
    assert not Path("run.html").exists()


def test_a_chart_cannot_take_the_name_of_the_saved_file():
    result = kmodel(
        "roofline",
        SAMPLES,
        "--save",
        "x.svg",
        "--plot",
        "./x.svg",
        status=2,
        stdin=subprocess.DEVNULL,
    )
    assert "both name" in result.stderr and not Path("x.svg").exists()


@pytest.mark.parametrize(
    "before, after, word",
    [
        ('{"kernel":{"name":0', '{"kernel":{"name":99999', '"name"'),
        ('"layout":0', '"layout":77', '"layout"'),
        ('"ns":"', '"ns":"x', '"ns"'),
        ('"values":"', '"values":"1 ', '"values"'),
        ("]}\n", "", "copy the file again"),
    ],
)
def test_a_faulty_record_is_refused_with_its_line(before, after, word):
    text = kmodel("report", SAMPLES, "--save", "-").stdout
    assert before in text
    Path("bad.occ").write_text(text.replace(before, after))
    message = kmodel("report", "bad.occ", status=2).stderr
    assert "bad.occ: line " in message and word in message
