"""The Python package, from the build tree. test_install.py tries its wheel."""

import collections
import doctest
import importlib
import json
import pickle
import random
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import standin
from compilers import nvcc
from harness import BUILD, ROOT, SAMPLES, document, kmodel, sh

pytestmark = pytest.mark.skipif(
    "KMODEL_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text(),
    reason="Python cannot load a sanitized library",
)
FIGURES = ("blocks_per_sm", "warps_per_sm", "theoretical", "limiters", "passed")


@pytest.fixture
def km(monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(Path.cwd()))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(BUILD / "python")
    return importlib.import_module("kmodel")


def test_every_command_has_a_function_with_its_help(km):
    listed = kmodel("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\w+)", listed, re.M):
        assert f"kmodel {name}" in getattr(km, name).__doc__


def test_the_library_and_the_command_give_the_same_occupancy(km):
    seeded = random.Random(1)
    optional = {"tmem": 600, "smem": 240000, "barriers": 16, "carveout": 100}
    for _ in range(150):
        launch = {
            key: seeded.randint(0, most) for key, most in optional.items() if seeded.random() < 0.3
        }
        launch |= {"device": seeded.choice(["t4", "a100", "sm_90", "b200", "5090"])}
        launch |= {"block": seeded.choice([seeded.randint(1, 1100), (16, 8)])}
        regs = seeded.randint(1, 255)
        quick, slow = km.occupancy(**launch, regs=regs), km.occupancy(**launch, regs=str(regs))
        assert [getattr(quick, key) for key in FIGURES] == [
            getattr(slow, key) for key in FIGURES
        ], launch


def test_occupancy_and_roofs_start_no_process(km, monkeypatch):
    monkeypatch.setattr("subprocess.run", None)
    answer = km.occupancy(device="h100", block=256, regs=64)
    assert (answer.blocks_per_sm, answer.limiters) == (65536 // (256 * 64), ["registers"])
    t4 = pickle.loads(pickle.dumps(km.device("t4")))
    peak = 40 * 64 * 2 * 1590e6
    assert (t4.peak_flops(), t4.peak_bandwidth(), t4.ridge()) == (peak, 320e9, peak / 320e9)
    assert (t4.attainable_flops(2), t4.attainable_flops(100)) == (640e9, peak)
    assert t4.peak_flops("bf16") is None


def test_a_device_file_is_read_again_after_an_edit(km):
    Path("kmodel/devices").mkdir(parents=True)
    for sms in (10, 20):
        Path("kmodel/devices/t4-lab.ini").write_text(f"[device]\nbase = t4\nsm_count = {sms}\n")
        for name in ("t4-lab", "kmodel/devices/t4-lab.ini"):
            assert km.device(name).peak_flops() == sms * 128 * 1590e6


def test_keywords_become_options(km):
    sweep = km.occupancy(
        device=["t4", "a100"], block=range(64, 257, 64), regs=40, smem="1K", explain=False
    )
    words = ["--device=t4", "--device=a100", "--block=64..256:64", "--regs=40", "--smem=1K"]
    assert sweep.document == document("occupancy", *words)
    with pytest.raises(km.InputError, match="8 launches"):
        sweep.blocks_per_sm  # noqa: B018
    point = km.roofline(device="t4", point={"copy": {"flops": 0, "bytes": 320e6, "time": "2ms"}})
    assert point.tables["kernels"][0]["roofline.fraction_of_roof"] == pytest.approx(0.5)


def test_a_failed_check_is_a_result_and_bad_input_an_exception(km):
    assert not km.occupancy(device="t4", block=256, regs=128, min_occupancy=90).passed
    for call, message in [
        (lambda: km.report("absent.csv"), "absent.csv: No such file"),
        (lambda: km.report(SAMPLES, grop="base"), "did you mean --group"),
        (lambda: km.occupancy(device="h101", block=32, regs=8), "nearest are"),
        (lambda: km.occupancy(device="h100", block=32, regs=-1), "--regs"),
        (lambda: km.device("t4").ridge("fp33"), "fp32"),
    ]:
        with pytest.raises(km.InputError, match=message):
            call()
    with pytest.raises(TypeError, match="cannot read a int"):
        km.report(3)


def test_the_doctor_answers_on_any_machine(km):
    assert "driver" in [row["check"] for row in km.doctor().tables["checks"]]


def test_tables_are_flat_and_even(km):
    tables = km.report(SAMPLES).tables
    assert [row["occupancy.theoretical"] for row in tables["kernels"]] == [
        kernel["occupancy"]["theoretical"] for kernel in document("report", SAMPLES)["kernels"]
    ]
    for rows in tables.values():
        assert all(row.keys() == rows[0].keys() for row in rows)
        assert not any(isinstance(cell, dict) for row in rows for cell in row.values())


def test_a_result_shows_its_tables_and_chart_and_feeds_a_diff(km):
    shutil.copy(SAMPLES, "-run.occ")
    result = km.roofline("-run.occ", kernel="Sobel")
    shown = result._repr_markdown_()
    assert shown.startswith(
        kmodel("roofline", "./-run.occ", "--kernel=Sobel", "--format=markdown").stdout
    )
    assert "data:image/png;base64,iVBOR" in shown
    assert "|" in km.devices("show", "t4")._repr_markdown_()
    chart = result.chart(title="Two filters", x_range=(0.1, 1000))
    chart.save("roof.pdf")
    assert "Two filters" in chart._repr_svg_() and Path("roof.pdf").read_bytes()[:4] == b"%PDF"
    assert km.diff(result, result).passed
    Path("-run.occ").unlink()
    with pytest.raises(km.InputError, match="changed"):
        result.render()


def test_a_measured_program_runs_once(km, monkeypatch):
    for name, value in standin.machine().items():
        monkeypatch.setenv(name, value)
    program = [
        "sh",
        "-c",
        'echo ran >> runs; exec "$@"',
        "sh",
        standin.PROGRAM,
        standin.SAXPY.format(3),
    ]
    result = km.roofline(measure=program, samples=1)
    assert result.tables["kernels"][0]["launches"] == 3
    assert "saxpy" in str(result) and "saxpy" in result.chart().svg
    assert Path("runs").read_text() == "ran\n"


class OnceOnlyProfiler:
    """As torch.profiler.profile, which hands the export to the profiler of its cycle."""

    def __init__(self, trace):
        traces = [json.dumps(trace)]
        cycle = type(
            "Cycle", (), {"export_chrome_trace": lambda _, to: Path(to).write_text(traces.pop())}
        )
        self.profiler = cycle()

    def export_chrome_trace(self, path):
        self.profiler.export_chrome_trace(path)


def test_a_profiler_can_be_read_twice_and_still_export(km):
    launch = {"ph": "X", "cat": "kernel", "name": "gemm", "ts": 0, "dur": 25, "args": {"device": 0}}
    profiler = OnceOnlyProfiler({"traceEvents": [launch]})
    for _ in range(2):
        assert km.report(profiler).tables["summary"][0]["total_seconds"] == pytest.approx(25e-6)
    profiler.export_chrome_trace("mine.json")
    assert json.loads(Path("mine.json").read_text())["traceEvents"] == [launch]


SOURCE = """extern "C" __global__ void pick(float *x, int n) {
#if SIZE > 1
    float held[SIZE] = {};
    for (int i = 0; i < SIZE; i++) held[(int)x[i]] += n;
    *x = held[n];
#endif
}"""


def test_the_pruner_drops_what_cannot_launch_or_spills(km):
    Path("pick.cu").write_text(SOURCE)
    for size in (1, 64, 128):
        sh(nvcc(), "-cubin", "-arch=sm_86", f"-DSIZE={size}", "pick.cu", "-o", f"{size}.cubin")
    metadata = collections.namedtuple("Metadata", "name num_warps shared")

    def warmup(x, *, grid, size, kib):
        cubin = Path(f"{size}.cubin").read_bytes()
        return SimpleNamespace(asm={"cubin": cubin}, metadata=metadata("pick", 4, kib * 1024))

    def kept(*pairs, **options):
        configs = [
            SimpleNamespace(
                pair=p, pre_hook=None, all_kwargs=lambda p=p: {"size": p[0], "kib": p[1]}
            )
            for p in pairs
        ]
        tuner = SimpleNamespace(fn=SimpleNamespace(warmup=warmup), early_config_prune=None)
        survivors = km.prune(**options)(tuner).early_config_prune(
            configs, {"x": 0}, grid=(1,), warmup=False
        )
        return [config.pair for config in survivors]

    assert kept((1, 99), (1, 100), (64, 1), (7, 1)) == [(1, 99)]  # sm_86 gives a block 99 KiB
    assert kept((1, 1), (64, 1), (128, 1), max_spill_bytes=64 * 4) == [(1, 1), (64, 1)]
    assert kept((128, 1), (64, 1), (1, 100)) == [(64, 1)]
    assert kept((1, 100), (1, 101)) == [(1, 100), (1, 101)]


def test_the_manual_runs(km):
    shutil.copytree(ROOT / "examples", "examples")
    page = (ROOT / "docs/python.md").read_text()
    sessions = "\n".join(re.findall(r"^```pycon\n(.*?)^```", page, re.M | re.S))
    examples = doctest.DocTestParser().get_doctest(sessions, {}, "python.md", None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert tried and not failed


def test_names_are_a_dictionary_and_a_saved_figure_gives_its_caption(km):
    result = km.roofline(SAMPLES, kernel="Sobel", rename={"Sobel<float>": "Ours"})
    assert "Ours" in [row["label"] for row in result.tables["kernels"]]
    assert result.chart(style="ieee").save("roof.pdf").startswith("\\caption{Roofline")
    assert result.chart().save("roof.svg") is None


def test_a_list_of_numbers_is_not_cut_to_its_last(km):
    with pytest.raises(km.InputError, match="give a range"):
        km.occupancy(device="h100", block=[128, 256], regs=64)
