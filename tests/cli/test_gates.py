"""A gate passes only on what is known, and a diff of builds misses no loss."""

import functools
import json
import subprocess
import tempfile
from pathlib import Path

import pytest
from compilers import FOLDER, nvcc
from harness import document, kmodel, rows
from runs import kernel, run

TILED = """
__global__ void NAME(float *x, int n)
{
    __shared__ float tile[FLOATS];
    tile[threadIdx.x] = x[n];
    __syncthreads();
    x[threadIdx.x] = tile[n];
}
"""
EXTERN = TILED.replace("__shared__ float tile[FLOATS]", "extern __shared__ float tile[]")


@functools.cache
def compiled(floats, *architectures, name="blur", source=TILED):
    folder = Path(tempfile.mkdtemp(dir=FOLDER.name))
    (folder / "k.cu").write_text(source)
    codes = [f"-gencode=arch=compute_{a},code=sm_{a}" for a in architectures]
    flags = [f"-DFLOATS={floats}", f"-DNAME={name}", "-fatbin", *codes]
    subprocess.run([nvcc(), *flags, folder / "k.cu", "-o", folder / "k.fatbin"], check=True)
    return folder / "k.fatbin"


def log(path="build.log", **kernels):
    """Each kernel is (registers, shared bytes, spilled bytes), for sm_80."""
    text = ""
    for name, (registers, shared, spilled) in kernels.items():
        symbol = f"_Z{len(name)}{name}Pf"
        text += (
            f"ptxas info    : Compiling entry function '{symbol}' for 'sm_80'\n"
            f"ptxas info    : Function properties for {symbol}\n"
            f"    {spilled} bytes stack frame, {spilled} bytes spill stores, 0 bytes spill loads\n"
            f"ptxas info    : Used {registers} registers, used 1 barriers, {shared} bytes smem\n"
        )
    Path(path).write_text(text)
    return path


def verdicts(*arguments, status):
    return [verdict["code"] for verdict in document(*arguments, status=status)["verdicts"]]


@pytest.mark.parametrize("gate, code", [(90, "gate_needs_registers"), (12.5, "gate_met")])
def test_assumed_registers_pass_only_if_any_would(gate, code):
    """255 registers leave an H100 one block of 8 warps, of 64."""
    words = ["occupancy", "--device", "h100", "--block", 256, "--min-occupancy", gate]
    assert verdicts(*words, status=int(code != "gate_met")) == [code]
    assert verdicts(*words, "--regs", 32, status=0) == ["gate_met"]


def test_an_assumption_shows_in_every_format():
    words = ["occupancy", "--device", "t4", "--device", "a100", "--block", 256]
    for form in ["text", "markdown", "latex", "html"]:
        assert "at most" in kmodel(*words, "--format", form).stdout
    assert "at_most" in rows(*words)[0]["standing"]
    assert (
        document(*words)["kernels"][0]["occupancy"]["standing"]["theoretical"]["side"] == "at_most"
    )


@pytest.mark.parametrize("gate, code", [(60, "gate_needs_block"), (50, "gate_met")])
def test_an_assumed_block_passes_only_if_any_would(gate, code):
    """On sm_80, 32 blocks of one warp are half of an SM, and no size gives less."""
    words = ["occupancy", log(k=(32, 0, 0)), "--min-occupancy", gate]
    assert verdicts(*words, status=int(code != "gate_met")) == [code]


def test_declared_dynamic_shared_memory_must_be_given():
    words = ["occupancy", compiled(0, 80, source=EXTERN), "--block", 256, "--min-occupancy", 50]
    assert "--dynamic-smem" in kmodel(*words, status=1).stderr
    assert verdicts(*words, "--dynamic-smem", "4K", status=0) == ["gate_met"]
    assert verdicts(*words, "--dynamic-smem", "64K", status=1) == ["gate_missed"]
    assert verdicts("occupancy", compiled(256, 80), *words[2:], status=0) == ["gate_met"]


def test_unlinked_code_passes_neither_gate():
    code = {"architecture": 75, "provisional": True}
    path = run(kernel(launches=0, code=code) | {"durations_ns": []})
    assert verdicts("occupancy", path, "--min-occupancy", 10, status=1) == ["gate_unlinked"]
    assert "unlinked" in verdicts("diff", path, path, status=1)


def test_a_cut_input_passes_neither_gate_even_when_saved():
    whole = Path(run(kernel(), path="whole.occ"))
    Path("cut.occ").write_text(json.dumps(json.loads(whole.read_text()) | {"incomplete": True}))
    kmodel("report", "cut.occ", "--save", "again.occ")
    assert verdicts("occupancy", "again.occ", "--min-occupancy", 10, status=1) == [
        "gate_incomplete"
    ]
    assert "not whole" in kmodel("diff", whole, "again.occ", status=2).stderr


@pytest.mark.parametrize("columns, blocks", [(32, 16), (96, 4), (256, 2), (512, 1), (513, 0)])
def test_tensor_memory_comes_in_powers_of_two_from_512_columns(columns, blocks):
    words = ["occupancy", "--device", "b200", "--block", 64, "--regs", 32, "--tmem", columns]
    result = document(*words, status=int(not blocks))
    assert result["kernels"][0]["occupancy"]["blocks_per_sm"] == blocks
    assert result["kernels"][0]["occupancy"]["limiters"] == ["tensor_memory"]
    assert [refusal["code"] for refusal in result["refusals"]] == (
        [] if blocks else ["tensor_memory"]
    )


def test_json_gives_the_reason_for_a_refusal():
    (refusal,) = document("occupancy", "--device", "sm_90", "--block", "1x1x128", status=1)[
        "refusals"
    ]
    assert (refusal["code"], refusal["kernel_index"]) == ("block_too_deep", 0)
    assert "limit is 64" in refusal["text"]


def test_a_stated_occupancy_stands_in_for_missing_resources():
    limits = {"blocks": 16, "registers": 2, "shared_mem": 9, "warps": 4}
    stated = {f"launch__occupancy_limit_{name}": value for name, value in limits.items()}
    entry = kernel(metrics=stated)
    entry["launch"] |= {"registers": None, "static_shared": None}
    occupancy = document("occupancy", run(entry))["kernels"][0]["occupancy"]
    assert (occupancy["blocks_per_sm"], occupancy["theoretical"]) == (2, 2 * 8 / 32)
    assert occupancy["limiters"] == ["registers"]
    what_if = document("occupancy", "run.occ", "--block", 64)["kernels"][0]["occupancy"]
    assert what_if["theoretical"] is None


def test_builds_are_compared_at_every_block_size():
    """Of a T4's 64 KiB, 4 KiB blocks get 16 places and 40 KiB blocks get one."""
    builds = compiled(1024, 75), compiled(10240, 75)
    (change,) = document("diff", *builds, "--device", "t4", status=1)["changes"]
    assert (change["new_threads"], change["base_occupancy"], change["new_occupancy"]) == (
        256,
        1,
        0.25,
    )
    assert "from 32 to 512 threads" in change["verdict"] and change["regression"] is True
    kmodel("diff", *builds, "--device", "t4", "--block", 1024)
    kmodel("diff", *reversed(builds), "--device", "t4")


@pytest.mark.parametrize(
    "options, code", [([], "lost_architecture"), (["--device", "t4"], "cannot_launch")]
)
def test_a_lost_architecture_is_a_regression(options, code):
    both, one = compiled(256, 75, 80), compiled(256, 80)
    assert code in verdicts("diff", both, one, *options, status=1)
    assert code in verdicts("diff", compiled(256, 75), one, *options, status=1)
    kmodel("diff", one, both, *options)


def test_a_removed_kernel_is_no_regression():
    kmodel("diff", log("old.log", a=(32, 0, 0), zz=(32, 0, 0)), log("new.log", a=(32, 0, 0)))


def test_a_comment_says_what_changed_and_what_a_kernel_was():
    old = log("old.log", same=(32, 0, 0), spiller=(255, 0, 0), scan_rows=(32, 0, 0))
    new = log("new.log", same=(32, 0, 0), spiller=(255, 0, 96), scan_rows_v2=(40, 0, 0))
    text = kmodel("diff", old, new, "--block", 256, "--format", "markdown", status=1).stdout
    lines = text.replace("\\", "").replace("&gt;", ">").splitlines()
    assert lines[0] == "## 2 regressions"
    by_name = {line.split()[1]: line for line in lines if line.startswith("| ")}
    assert "0 B -> 96 B" in by_name["spiller"] and "| 255 |" in by_name["spiller"]
    assert "32 -> 40" in by_name["scan_rows_v2"] and "was scan_rows" in by_name["scan_rows_v2"]
    assert "| - |" not in by_name["same"]


def test_a_comment_on_thousands_of_kernels_fits_a_pull_request():
    names = [f"a_kernel_with_a_very_long_name_{'_' * 80}{i}" for i in range(3000)]
    old = log("old.log", **dict.fromkeys(names, (32, 0, 0)))
    new = log("new.log", **dict.fromkeys(names, (255, 4096, 64)))
    text = kmodel("diff", old, new, "--format", "markdown", status=1).stdout
    assert len(text) < 65536 and text.startswith("## 3000 regressions") and "more rows" in text
    assert len(rows("diff", old, new, status=1)) == 3000


def test_many_launches_lead_with_a_summary_and_the_worst():
    path = log(**{f"k{registers}": (registers, 0, 0) for registers in range(30, 130)})
    words = ["occupancy", path, "--block", 512]
    lines = kmodel(*words, status=1).stdout.splitlines()
    assert lines[1].split()[:3] == ["sm_80", "100", "1"]
    assert lines[lines.index("The worst kernels") + 2].startswith("k129")
    assert len(rows(*words, status=1)) == 100
    assert [
        row["registers"] for row in rows(*words, "--sort", "registers", "--top", 2, status=1)
    ] == ["129", "128"]
    failures = rows(*words, "--failures", "--min-occupancy", 50, status=1)
    assert sorted(int(row["registers"]) for row in failures) == list(range(65, 130))
    (summary,) = document(*words, "--min-occupancy", 50, status=1)["gpus"]
    assert (summary["kernels"], summary["cannot_launch"], summary["miss_gate"]) == (100, 1, 65)


def test_short_names_keep_what_tells_kernels_apart():
    shape = "void lib::gemm<lib::Config<lib::{}, {}, lib::RowMajor> >(float*)"
    names = [shape.format(*words) for words in [("half", 64), ("half", 128), ("tf32", 64)]]
    labels = {
        k["name"]: k["label"] for k in document("report", run(*map(kernel, names)))["kernels"]
    }
    assert [labels[name] for name in names] == [
        "gemm<Config> [half, 64]",
        "gemm<Config> [half, 128]",
        "gemm<Config> [tf32]",
    ]


def test_a_kernel_that_spills_is_not_told_to_shed_registers():
    words = ["occupancy", log(heavy=(255, 0, 1200)), "--block", 128]
    result = document(*words)
    assert result["kernels"][0]["occupancy"]["advice"]["registers_for_more"] is None
    assert any(a["code"] == "spills" and "1200 bytes" in a["text"] for a in result["advice"])
    narrow = kmodel("occupancy", log(heavy=(255, 0, 1200), light=(32, 0, 0)), env={"COLUMNS": "70"})
    assert "spills" in next(
        line for line in narrow.stdout.splitlines() if line.startswith("heavy ")
    )


def test_the_cure_for_too_much_shared_memory_is_the_number_to_type():
    """An sm_80 block may have 163 KiB."""
    words = ["occupancy", log(k=(32, 512, 0)), "--block", 256, "--dynamic-smem"]
    most = 163 * 1024 - 512
    assert (
        f"at most {most} dynamic bytes, beside 512 static"
        in kmodel(*words, most + 1, status=1).stdout
    )
    assert "needs the opt-in" in kmodel(*words, most, "--blocks-per-sm", 1).stdout


@pytest.mark.parametrize(
    "typed", ["(16, 16, 1)", "dim3(16,16)", "16 x 16", "[16, 16]", "16×16", "16*16"]
)
def test_a_block_as_people_paste_it(typed):
    result = document("occupancy", "--device", "t4", "--block", typed)
    assert result["kernels"][0]["launch"]["block"] == [16, 16, 1]


def test_the_filter_that_leaves_nothing_is_blamed():
    path = run(kernel("blur", range="step"))
    assert (
        "--range" in kmodel("report", path, "--kernel", "blur", "--range", "nope", status=2).stderr
    )
    assert (
        "--kernel" in kmodel("report", path, "--kernel", "nope", "--range", "step", status=2).stderr
    )


def test_a_loose_name_of_a_gpu_is_explained_once():
    result = kmodel("occupancy", "--device", "h100", "--block", 256, "--regs", 64)
    assert result.stdout.count("taken for h100") == 1 and not result.stderr
    assert "h100-sxm5-80gb" in kmodel("roofline", "--device", "h100", "--format", "csv").stderr


@pytest.mark.parametrize("device", [[], ["--device", "a100"], ["--device", "h100"]])
def test_a_kernel_that_the_compiler_refused_launches_nowhere(device):
    Path("k.cu").write_text(TILED)
    command = [nvcc(), "-DFLOATS=13000", "-arch=sm_80", "-Xptxas=-v", "-cubin", "k.cu"]
    said = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    (refusal,) = document("occupancy", "-", *device, input=said, status=1)["refusals"]
    assert "too much shared data" in refusal["text"]


def test_a_cut_input_that_version_1_saved_passes_neither_gate():
    path = Path(run(kernel()))
    content = json.loads(path.read_text())
    notes = {0: "a.csv rounds shared memory", 1: "a.json is cut; its 1 whole launch is shown"}
    for status, note in notes.items():
        path.write_text(json.dumps({**content, "notes": [note]}))
        kmodel("occupancy", path, "--min-occupancy", 10, status=status)
        kmodel("diff", path, path, status=2 * status)


@pytest.mark.parametrize("fault", ["int x = nowhere;", "#include <nowhere.h>"])
def test_a_file_that_failed_before_ptxas_passes_neither_gate(fault):
    Path("bad.cu").write_text(fault + "\n")
    said = subprocess.run([nvcc(), "-c", "bad.cu"], capture_output=True, text=True, check=False)
    good = Path(log(blur=(32, 0, 0))).read_text() + "a.cu(3): warning #177-D: x is never used\n"
    Path("build.log").write_text(good)
    Path("failed.log").write_text(good + said.stderr)
    gate = ["--block", 256, "--min-occupancy", 50]
    kmodel("occupancy", "build.log", *gate)
    assert "nowhere" in kmodel("occupancy", "failed.log", *gate, status=1).stderr
    kmodel("diff", "build.log", "failed.log", status=2)


def test_ptx_files_are_compiled_to_be_compared_and_stay_marked_when_saved():
    Path("k.cu").write_text(TILED)
    for floats in 256, 11000:
        flags = [f"-DFLOATS={floats}", "-ptx", "-arch=sm_75", "-o", f"{floats}.ptx"]
        subprocess.run([nvcc(), *flags, "k.cu"], check=True)
    first = kmodel("occupancy", "256.ptx", "--save", "base.occ").stdout
    assert "ptxas" in first and kmodel("occupancy", "base.occ").stdout == first
    for base in "256.ptx", "base.occ":
        kmodel("diff", base, "256.ptx")
        assert "100% -> 25%" in kmodel("diff", base, "11000.ptx", status=1).stdout


def test_a_log_cannot_rule_out_tensor_memory():
    text = Path(log(blur=(32, 0, 0))).read_text()
    for code, status in ("sm_90a", 0), ("sm_100", 0), ("sm_120a", 0), ("sm_100a", 1):
        Path("build.log").write_text(text.replace("sm_80", code))
        gate = ["--block", 128, "--min-occupancy", 50]
        kmodel("occupancy", "build.log", *gate, "--save", "saved.occ", status=status)
        assert ("at most 100%" in kmodel("occupancy", "saved.occ").stdout) == status
    kmodel("occupancy", "build.log", *gate, "--tmem", 0)
    kmodel("occupancy", "build.log", "--block", 1024, "--min-occupancy", 50)


def test_code_for_one_architecture_is_not_promised_to_compile_for_another():
    def cure(built, device):
        return kmodel("occupancy", compiled(256, built), "--device", device, status=1).stdout

    assert "code=sm_100a, unless it uses instructions" in cure("90a", "b200")
    assert "code=sm_75, unless" in cure("90a", "t4")
    assert "code=sm_75\n" in cure(80, "t4")
