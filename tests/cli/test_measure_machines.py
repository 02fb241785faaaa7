"""Every machine gets an answer: the choice of back end, ncu, and `kmodel doctor`."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, corpus, kmodel, located, rows
from standin import CUPTI, PROGRAM, SAXPY, SMALL, THREADS, Run, machine, script, seconds

REPORT = "ncu-rep/rtx2080ti-2023.1-full-cublas-sgemm.ncu-rep"


def fake_ncu(chips="gv100", exports=True):
    """Notes its arguments, and exports a real report."""
    copy = f'cp {corpus(REPORT)} "${{2//%%/%}}.ncu-rep"' if exports else "exit 1"
    return script(
        "bin/ncu",
        f"""[[ $1 == --list-chips ]] && exec echo {chips}
[[ $1 == --version ]] && exec echo Version 2025.2
printf '%s\\n' "$@" >arguments
while [[ $1 != --export ]]; do shift; done
{copy}""",
    )


def test_no_driver_is_said_before_the_program_starts():
    if Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has a driver")
    result = kmodel("roofline", "--measure", "touch", "started", status=3)
    assert "no NVIDIA driver" in result.stderr
    assert not list(Path().iterdir())


def test_no_gpu_is_told_from_no_driver():
    assert "finds no GPU" in Run(gpus=0, status=3).said


def test_a_driver_too_old_is_not_a_missing_gpu():
    said = Run(options=["--cupti", CUPTI], driver=12020, status=3).said
    assert "driver is too old" in said
    assert "no GPU" not in said


@pytest.mark.usefixtures("toolkit")
def test_the_newest_cupti_that_the_driver_supports_is_used():
    newer = Path("newer/libcupti.so.99").absolute()
    newer.parent.mkdir()
    source = "int cuptiGetVersion(unsigned *v) { *v = 990000; return 0; }"
    helper = BUILD / "lib" / "kmodel" / "kmodel-cuda"
    names = set(re.findall(rb"\0(cupti[A-Z]\w+)", helper.read_bytes())) - {b"cuptiGetVersion"}
    stubs = "".join(f"int {name.decode()}(void) {{ return 15; }}" for name in names)
    compiler = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", newer]
    subprocess.run(compiler, input=source + stubs, text=True, check=True)
    env = machine()
    env["LD_LIBRARY_PATH"] = f"{newer.parent}:{env['LD_LIBRARY_PATH']}"
    assert str(CUPTI) in checks(env=env)["CUPTI"]["found"]
    assert str(CUPTI) in checks(env={**env, "STANDIN_DRIVER": "99000"})["CUPTI"]["found"]
    refused = checks("--cupti", newer, "--backend", "cupti", env=env, status=3)
    assert "driver is too old" in refused["CUPTI"]["found"]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"refusal": 35}, "ERR_NVGPUCTRPERM"),
        ({"refusal": 26}, "dcgmi"),
        ({"mps": 1}, "MPS"),
        ({"vgpu": 1}, "enable_profiling"),
    ],
)
def test_forbidden_counters_leave_time_and_occupancy(settings, reason):
    run = Run(SAXPY.format(5), options=["--expect", "saxpy:flops=128Mi,bytes=768Mi"], **settings)
    assert "timing only" in run.said
    assert reason in run.said
    kernel = run["saxpy"]
    assert kernel["occupancy"]["blocks_per_sm"] == 2048 // THREADS
    assert kernel["roofline"]["intensity"] == pytest.approx(1 / 6)
    assert kernel["roofline"]["seconds"] == pytest.approx(seconds(262144, 1, 12), 1e-5)
    assert reason in Run(options=["--backend", "cupti"], status=3, **settings).said


def test_ncu_gets_voltas_metrics_and_its_report_is_read():
    run = Run(options=["--backend", "ncu", "--ncu", fake_ncu()], gpu="v100", cupti=24)
    assert run.document["sources"][0]["settings"]["backend"] == "Nsight Compute"
    assert run.document["sources"][0]["cache"] == "warm"
    assert run.kernels[0]["flops"]["fp32"] > 0
    assert "sm__ops_path_tensor_src_fp16_dst_fp32.sum," in Path("arguments").read_text()


def test_an_ncu_that_is_too_new_or_too_old_is_not_used():
    run = Run(SMALL.format(2), options=["--ncu", fake_ncu("tu104")], gpu="v100", cupti=24)
    assert "timing only" in run.said
    assert "2025.2 or older" in run.said
    old = script("old", "echo Version 2022.3.0.0")
    assert "2022.4" in Run(options=["--backend", "ncu", "--ncu", old], status=3).said


def test_cold_caches_and_extra_words_reach_ncu():
    Run(options=["--backend", "ncu", "--ncu", fake_ncu(), "--cache", "cold"])
    assert "--cache-control\nall\n" in Path("arguments").read_text()
    options = ["--backend", "ncu", "--ncu", fake_ncu(), "--ncu-arg=--section", "--ncu-arg", "A b"]
    Run("sync", options=[*options, "--keep", "100%h"])
    words = Path("arguments").read_text().splitlines()
    assert words[-4:] == ["--section", "A b", str(PROGRAM), "sync"]
    assert words[words.index("--clock-control") + 1] == "none"
    assert len(list(Path("100%h").glob("*/report.ncu-rep"))) == 1


def test_an_ncu_that_measures_nothing_is_reported():
    options = ["--backend", "ncu", "--ncu", fake_ncu(exports=False)]
    assert "ncu measured no kernel" in Run(options=options, status=1).said


def ncu_words(*options, program=("true",), **settings):
    ncu = located("KMODEL_NSIGHT") / "ncu"
    arguments = ("roofline", "--backend", "ncu", "--ncu", ncu, "--dry-run", *options)
    line = kmodel(*arguments, "--measure", *program, env=machine(**settings)).stdout
    assert not list(Path().iterdir())
    echoed = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {line}"], text=True)
    return echoed.split("\0")[:-1]


def test_a_dry_run_prints_words_that_a_shell_reads_back():
    program = ["true", "it's", "$(touch x)", "", "two\nlines\x1b[2J", "\\"]
    assert ncu_words(program=program, gpus=0)[-len(program) :] == program


def test_real_ncu_accepts_the_command():
    if Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has a driver")
    options = ("--kernel", "ns::f<1>(", "--kernel", "regex:a:b|c", "--start-stop", "--skip", "9")
    for words in (ncu_words(), ncu_words(*options, "--cache", "cold", "--no-replay", "spin")):
        env = {**os.environ, "HOME": str(Path.cwd() / "home")}
        result = subprocess.run(words, capture_output=True, text=True, env=env, check=False)
        shutil.rmtree("home", ignore_errors=True)
        # It gets this far only with options that it accepts.
        assert "failed to connect to the CUDA driver" in result.stderr, shlex.join(words)


def test_the_kernel_filter_means_to_ncu_what_it_means_to_kmodel():
    words = ncu_words("--kernel", "ns::f<1>(", "--kernel", "regex:^g.$", "--no-replay", "spin")
    _, _, _, expression, invocations = words[words.index("--kernel-id") + 1].split(":")
    names = ["void ns::f<1>(int)", "g1", "ag1", "ns::f<2>(int)", "ns::f<1>(nccl)", "ns::f<1>(spin)"]
    assert [name for name in names if re.search(expression, name)] == names[:2]
    assert invocations == "1|2"


def test_template_arguments_match_as_ncu_spells_them():
    words = ncu_words("--kernel", "f<256, -4ul, true>")
    expression = words[words.index("--kernel-id") + 1].split(":")[3]
    names = ["f<(int)256, (unsigned long)-4, (bool)1>", "f<256, -4ul, true>", "f<256, -4, (bool)0>"]
    assert [name for name in names if re.search(expression, name)] == names[:2]


@pytest.mark.parametrize(("gpu", "chip"), [("t4", "tu104"), ("h100", "gh100")])
def test_real_ncu_knows_every_metric(gpu, chip):
    words = ncu_words(gpu=gpu)
    known = set()
    for collection in ("profiling", "launch"):
        query = ["--query-metrics-collection", collection, "--chips", chip]
        env = {**os.environ, "HOME": str(Path.cwd())}
        listing = subprocess.check_output([words[0], *query], text=True, env=env)
        known |= set(re.findall(r"^\w+", listing, re.MULTILINE))
    asked = {name.split(".")[0] for name in words[words.index("--metrics") + 1].split(",")}
    assert len(asked) > 30
    assert asked - known == set()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--measure", "./absent"], "cannot run ./absent: No such file"),
        (["--measure", "here"], "write ./here"),
        (["--cupti", "absent", "--measure", "true"], "--cupti: absent: No such file"),
        (["--no-replay", "regex:(", "--measure", "true"], "--no-replay:"),
        (["--way", "best", "--measure", "true"], "not one of full,"),
        (["--ncu-arg", "x", "--measure", "true"], "add --backend ncu"),
        (["--backend", "time", "--cache", "cold", "--measure", "true"], "needs counters"),
    ],
)
def test_bad_options_get_one_line(arguments, message):
    script("here", "")
    (line,) = kmodel("roofline", *arguments, status=2).stderr.splitlines()
    assert message in line


def checks(*options, **settings):
    return {row["check"]: row for row in rows("doctor", *options, **settings)}


def test_doctor_on_a_machine_that_has_everything():
    found = checks("--ncu", fake_ncu(), env=machine())
    assert list(found) == ["driver", "GPU", "CUPTI", "counters", "ncu", "gnuplot"]
    assert {row["state"] for row in found.values()} == {"ok"}
    assert "NVIDIA H100 80GB HBM3" in found["GPU"]["found"]


def test_doctor_says_what_is_lost_and_who_can_mend_it():
    env = {**machine(refusal=35), "PATH": "/nonexistent"}
    found = checks("--ncu", "/nonexistent/ncu", env=env)
    assert [name for name in found if found[name]["state"] != "ok"] == [
        "counters",
        "ncu",
        "gnuplot",
    ]
    assert "NVreg_RestrictProfilingToAdminUsers=0" in found["counters"]["found"]
    assert found["counters"]["who"] == "you or an administrator"
    assert "charts" in found["gnuplot"]["lost"]
    assert "would be timing only" in kmodel("doctor", env=env).stdout
    assert checks(env=machine(gpus=0), status=3)["GPU"]["state"] == "missing"


def test_cupti_counts_from_a_folder_that_the_loader_does_not_know():
    """As in a Python package or the GPU kit. Without its cache the loader knows no toolkit."""
    # The leak checker cannot tell the loader's own blocks when the loader is the program.
    env = {**os.environ, **machine(), "ASAN_OPTIONS": "detect_leaks=0"}
    helper = BUILD / "lib" / "kmodel" / "kmodel-cuda"
    headers = subprocess.check_output(["readelf", "-l", helper], text=True)
    loader = re.search(r"interpreter: (.*)]", headers)[1]
    plan = f"cupti\t{CUPTI}\n" + "".join(
        f"metric\t0\t9999\t1\t0\t{name}.sum\n" for name in ("dram__bytes", "no__such")
    )
    command = [loader, "--inhibit-cache", helper, "metrics", "GH100", "90"]
    said = subprocess.check_output(command, input=plan, env=env, text=True)
    assert said == "unknown\tno__such.sum\n"
