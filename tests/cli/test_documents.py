"""The .occ format, and saving."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import jsonschema
import pytest
from harness import KMODEL, ROOT, SAMPLES, document, kmodel
from runs import dram, kernel, run

SCHEMA = json.loads((ROOT / "docs/occ.schema.json").read_text())


@pytest.mark.parametrize(
    "arguments",
    [
        ["roofline", "--raw", SAMPLES],
        ["report", SAMPLES],
        ["validate", SAMPLES],
        ["diff", SAMPLES, SAMPLES],
        ["occupancy", "--block", "256", "--regs", "64", "--grid", "100"],
        ["roofline", "--device", "t4", "--point", "k:flops=1G,bytes=1M,time=1ms"],
        ["roofline", "--raw", ROOT / "tests/fixtures/version-1.occ"],
        ["devices"],
    ],
)
def test_documents_follow_the_schema(arguments):
    jsonschema.validate(document(*arguments), SCHEMA)


def test_version_1_opens_whole():
    """The fixture stands for files that users have, and must never change."""
    path = ROOT / "tests/fixtures/version-1.occ"
    stored = json.loads(path.read_text())
    opened = document("report", "--raw", path)

    def assert_kept(before, after):
        if isinstance(before, dict):
            for key in before.keys() - {"version"}:
                assert_kept(before[key], after[key])
        elif isinstance(before, list):
            assert len(before) == len(after)
            for pair in zip(before, after, strict=True):
                assert_kept(*pair)
        else:
            assert before == after

    assert_kept(stored, opened)
    saxpy = opened["kernels"][0]
    assert saxpy["flops"]["fp32"] == 2 * 2**24 and saxpy["bytes"]["dram"] == 12 * 2**24
    assert saxpy["roofline"]["fraction_of_roof"] == pytest.approx(12 * 2**24 / (64 * 5e9) / 8e-4)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: json.dumps(json.loads(text), indent=4, sort_keys=True).encode(),
        lambda text: json.dumps({"later": [{"key": 1}], **json.loads(text)}).encode(),
    ],
    ids=["powershell", "windows", "sorted", "unknown-key"],
)
@pytest.mark.parametrize("version", [1, 2])
def test_a_file_as_tools_save_it_reads_the_same(save, version):
    options = ["--format", "json", "--raw"] if version == 1 else ["--save", "-"]
    text = kmodel("roofline", SAMPLES, *options).stdout
    assert json.loads(text)["version"] == version
    Path("again.occ").write_bytes(save(text))
    assert document("roofline", "again.occ")["kernels"] == document("roofline", SAMPLES)["kernels"]


@pytest.mark.parametrize(
    "before, after, words",
    [
        ('"version": 1', '"version": 3', ["version 3", "upgrade"]),
        ('"registers": 32', '"registers": "32"', ["kernels[0]", '"registers"']),
        ('"device": 0', '"device": 1', ["kernels[0]", '"device"']),
        ('"durations_ns"', '"other"', ["not the facts"]),
        ("]}", "]", ["line 1"]),
    ],
)
def test_a_faulty_file_is_refused_with_the_place(before, after, words):
    path = Path(run(kernel(metrics=dram(1))))
    path.write_text(path.read_text().replace(before, after))
    message = kmodel("roofline", path, status=2).stderr
    for word in ["run.occ", *words]:
        assert word in message


def test_a_million_launches_take_under_10_mb():
    durations = [(800_000 + i % 977) / 1e9 for i in range(1_000_000)]
    kmodel("roofline", run(kernel(durations=durations)), "--save", "saved.occ")
    assert Path("saved.occ").stat().st_size < 10e6
    seconds = document("roofline", "saved.occ")["kernels"][0]["seconds"]
    assert seconds["total"] == pytest.approx(sum(durations))


def test_a_full_disk_harms_no_older_file():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("old.occ").write_text("precious")
    result = kmodel("roofline", SAMPLES, "--save", "old.occ", status=3, preexec_fn=limit_files)
    assert "old.occ" in result.stderr and "Sobel" in result.stdout
    assert os.listdir() == ["old.occ"] and Path("old.occ").read_text() == "precious"


def test_an_interrupt_leaves_a_whole_file():
    path = run(kernel(durations=[1e-3] * 1_000_000))
    Path("old.occ").write_text("precious")
    command = [KMODEL, "roofline", path, "--save", "old.occ"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as saving:
        while saving.poll() is None and len(os.listdir()) == 2:
            pass
        saving.send_signal(signal.SIGINT)
    assert sorted(os.listdir()) == ["old.occ", "run.occ"]
    assert document("report", "old.occ")["kernels"][0]["launches"] == 1_000_000


def test_output_that_cannot_be_written_fails():
    with open("/dev/full", "w") as full:
        result = subprocess.run([KMODEL, "devices"], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 3 and b"cannot write" in result.stderr


def test_saving_never_replaces_an_input_of_another_kind():
    Path("lab.ini").write_text("[device]\nbase = t4\n")
    message = kmodel("roofline", SAMPLES, "--save", "lab.ini", status=2).stderr
    assert "lab.ini" in message and "base" in Path("lab.ini").read_text()


def test_saving_over_the_input_never_drops_its_launches():
    path = Path(run(kernel("a"), kernel("b")))
    before = path.read_text()
    kmodel("roofline", path, "--kernel", "a", "--save", path, status=2)
    kmodel("occupancy", path, "--block", 64, "--save", path, status=2)
    assert path.read_text() == before
