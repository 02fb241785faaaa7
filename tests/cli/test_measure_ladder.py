"""The self-check: whatever CUPTI gets wrong, the figures are right or said to be missing."""

import re
from pathlib import Path

import pytest
from harness import BUILD, KMODEL, document, kmodel, rows
from pytest import approx
from standin import CUPTI, PROGRAM, SAXPY, SMALL, THREADS, Run, machine, script, seconds

SAXPY_THREADS = 262144 * THREADS
NO_NCU = ["--ncu", "/nonexistent/ncu"]


def way_of(run):
    return run.document["sources"][0]["settings"]["way"]


def working_ncu():
    """It measures with kmodel, on a GPU that has no faults."""
    return script(
        "ncu",
        f"""[[ $1 == --version ]] && exec echo Version 2025.2
[[ $1 == --list-chips ]] && exec echo gv100
while [[ $1 != --export ]]; do shift; done
unset "${{!STANDIN_@}}"
export XDG_CACHE_HOME=$XDG_CACHE_HOME/inner
exec {KMODEL} report --way full --save "$2.ncu-rep" --measure "${{@:4}}" """,
    )


@pytest.mark.parametrize(
    ("settings", "way", "reason"),
    [
        ({}, "full", "passed the self-check"),
        ({"faults": "wild-name"}, "full", "passed the self-check"),
        ({"faults": "no-restore"}, "no-replay", "12 launches that each add 1 left 16 in memory"),
        ({"faults": "no-resume"}, "no-pause", "launches where there are 18"),
        ({"cupti": 130000}, "no-pause", "can hang when its trace is paused"),
        ({"faults": "patch-abort"}, "no-sass", "crashed (Segmentation fault)"),
        ({"faults": "twice-flops"}, "no-sass", "262144000 FLOPs where there are 131072000"),
        ({"faults": "trace-conflict"}, "no-trace", "counts for 0 kernels where 1 ran"),
        ({"faults": "silent"}, "no-trace", "launches where there are 18"),
        ({"faults": "patch-abort", "cupti": 26}, "minimal", "crashed"),
        ({"faults": "no-restore", "cupti": 26}, "minimal", "left 16 in memory"),
        ({"faults": "twice-bytes"}, "time", "bytes where there are 1073741824"),
        ({"faults": "no-ranges"}, "time", "counts for 0 kernels"),
        ({"faults": "foreign"}, "time", "257 blocks where 256 were launched"),
        ({"faults": "crash"}, "time", "crashed"),
        ({"faults": "hang"}, "time", "had not ended after 2 s"),
        ({"refusal": 999}, "time", "error 999"),
    ],
)
def test_a_fault_leads_to_a_lesser_way_whose_figures_are_right(settings, way, reason):
    env = {"KMODEL_CHECK_SECONDS": "2"} if "hang" in str(settings) else {}
    run = Run(SAXPY.format(100), options=NO_NCU, env=env, **settings)
    kernel = run["saxpy"]
    assert (way_of(run), kernel["launches"]) == (way, 100)
    assert reason in run.said
    assert "100 kernels ran" in run.said
    flops = None if way in ("no-sass", "minimal", "time") else 2 * SAXPY_THREADS
    assert (kernel["flops"] or {}).get("fp32") == flops
    assert (kernel["bytes"] or {}).get("dram") == (None if way == "time" else 12 * SAXPY_THREADS)
    if way == "no-trace":
        assert "97 of the launches got no time" in run.said
    else:
        assert kernel["seconds"]["total"] == approx(100 * seconds(262144, 1, 12), rel=1e-5)


@pytest.mark.parametrize("settings", [{"faults": "no-ranges"}, {"refusal": 999}, {"future": 1}])
def test_ncu_is_checked_and_taken_when_cupti_cannot_count(settings):
    run = Run(SAXPY.format(3), options=["--ncu", working_ncu()], own_memory=True, **settings)
    assert "counting with Nsight Compute (passed the self-check)" in run.said
    assert run["saxpy"]["flops"]["fp32"] == 2 * SAXPY_THREADS


def test_volta_goes_through_an_ncu_that_still_knows_it():
    run = Run(SMALL.format(2), options=["--ncu", working_ncu()], gpu="v100", cupti=24)
    assert "CUPTI counts only on GPUs from Turing on" in run.said
    assert "counting with Nsight Compute" in run.said


def test_cold_caches_prefer_ncu():
    run = Run(SMALL.format(2), options=["--ncu", working_ncu(), "--cache", "cold"])
    assert "counting with Nsight Compute" in run.said


def test_an_ncu_that_fails_the_check_says_why():
    broken = script("ncu", "echo '==ERROR== ERR_NVGPUCTRPERM - no permission'; exit 1")
    run = Run(SMALL.format(2), options=["--ncu", broken], future=1)
    assert way_of(run) == "time"
    assert "ERR_NVGPUCTRPERM - no permission" in run.said


def test_a_graph_that_fails_turns_off_only_the_counting_of_graphs():
    steps = (SMALL.format(3), "capture", "launch:node:1:8:1:1", "end", "graph:9")
    run = Run(*steps, faults="graphs")
    assert (way_of(run), run["node"]["launches"]) == ("full", 9)
    assert (run.counted("small"), run.counted("node")) == (2, 0)
    assert "counting one failed the self-check" in run.said


def test_counting_without_a_trace_misses_no_launch_of_a_graph():
    graph = ("capture", "launch:node:1:8:1:1", "end", "graph:20")
    run = Run(*graph, options=["--way", "no-trace"])
    assert run["node"]["launches"] == 20
    assert "lacks" not in run.said


def test_a_remembered_verdict_starts_no_helper():
    """With no GPU, a helper that was started would say so."""
    env = machine(own_memory=True)
    dry = ("roofline", "--dry-run", "--measure", PROGRAM)
    assert "checking" in kmodel(*dry, env=env).stderr
    (line,) = kmodel(*dry, env={**env, "STANDIN_GPUS": "0"}).stderr.splitlines()
    assert line == "kmodel: counting with CUPTI (passed the self-check)"
    assert "checking" in kmodel("roofline", "--check", *dry[1:], env=env).stderr


def test_another_cupti_or_gpu_is_checked_anew():
    env = machine(own_memory=True)
    own = Path("libcupti.so.13").absolute()
    own.write_bytes(CUPTI.read_bytes())

    def is_checked(**more):
        dry = ("roofline", "--cupti", own, "--dry-run", "--measure", PROGRAM)
        return "checking" in kmodel(*dry, env={**env, **more}).stderr

    assert [is_checked(), is_checked(), is_checked(PATH="/bin")] == [True, False, False]
    assert is_checked(CUDA_VISIBLE_DEVICES="1", STANDIN_GPU="t4")
    own.write_bytes(CUPTI.read_bytes() + b"\0")
    assert is_checked()


def test_the_codes_of_ecc_may_add_to_the_bytes_of_gddr_memory_only():
    assert way_of(Run(SMALL.format(3), options=NO_NCU, gpu="t4", faults="ecc")) == "full"
    assert way_of(Run(SMALL.format(3), options=[*NO_NCU, "--check"], faults="ecc")) == "time"


@pytest.mark.parametrize(
    "busy",
    [{"refusal": 26}, {"mps": 1}, {"free_mib": 100}, {"free_mib": 1200}, {"faults": "foreign"}],
)
def test_busy_counters_are_never_remembered(busy):
    assert way_of(Run(SMALL.format(3), options=NO_NCU, own_memory=True, **busy)) == "time"
    assert way_of(Run(SMALL.format(3), options=NO_NCU, own_memory=True)) == "full"


def test_a_damaged_or_unwritable_memory_only_costs_a_check():
    Run(SMALL.format(3), own_memory=True)
    memos = list(Path(machine(own_memory=True)["XDG_CACHE_HOME"]).glob("kmodel/*"))
    assert len(memos) == 2
    for memo in memos:
        memo.write_bytes(b"trial\tfull\t-7\nstamp\ngpu\t\xff\n")
    for env in ({}, {"XDG_CACHE_HOME": "/proc/absent"}):
        assert Run(SMALL.format(3), own_memory=True, env=env).counted("small") == 2


def test_a_trace_that_stops_in_the_real_run_is_not_shown_as_whole():
    run = Run(SAXPY.format(3), SMALL.format(100), late_faults="no-resume")
    assert "the trace lacks 97 of the 103 launches" in run.said
    shown = kmodel("report", "program.occ").stdout
    assert "at least 6 launches in at least" in shown
    assert not re.search("% of (GPU time|the kernels' time|the run)", shown)
    row = rows("report", "program.occ")[0]
    assert (row["share"], "at_least" in row["standing"]) == ("", True)
    kmodel("occupancy", "program.occ", "--min-occupancy", "1", status=1)
    again = Run(SAXPY.format(3), SMALL.format(100), late_faults="no-resume")
    assert (way_of(again), again["small"]["launches"]) == ("no-pause", 100)


def test_a_crash_in_a_sample_is_named_and_the_next_run_steps_down():
    run = Run(SMALL.format(9), late_faults="crash", status=139)
    assert "while small was being counted, which may be the cause" in run.said
    assert way_of(Run(SMALL.format(9), own_memory=True)) == "no-replay"
    kmodel("doctor", "--check", env=machine(own_memory=True))
    assert way_of(Run(SMALL.format(9), own_memory=True)) == "full"


@pytest.mark.parametrize("fault", ["foreign", "no-ranges"])
def test_counting_stops_after_two_bad_samples_and_no_time_is_lost(fault):
    run = Run(SAXPY.format(50), SMALL.format(50), options=["--keep", "raw"], late_faults=fault)
    (log,) = Path("raw").glob("*/*.log")
    assert log.read_text().count("\nsample") == 2
    assert run.counted("saxpy") == run.counted("small") == 0
    assert run["saxpy"]["seconds"]["total"] == approx(50 * seconds(262144, 1, 12), rel=1e-5)
    assert "counting on GPU 0 was given up" in run.said


def test_an_empty_trace_is_not_called_a_program_without_kernels():
    run = Run(SMALL.format(7), options=["--backend", "time"], late_faults="silent", status=3)
    assert "launched 7 kernels, but CUPTI traced none" in run.said


def test_a_fatal_error_of_cupti_is_quoted():
    assert "error 999: the stand-in gives up" in Run(SMALL.format(7), late_faults="fatal").said


@pytest.mark.usefixtures("toolkit")
def test_a_cupti_that_the_program_brings_is_checked_before_it_counts():
    own = Path("libcupti-1a2b.so.13").absolute()
    own.write_bytes(CUPTI.read_bytes())
    steps = (f"own:{own}", SMALL.format(3))
    first, second = (Run(*steps, own_memory=True) for _ in range(2))
    assert (first["small"]["launches"], first.counted("small")) == (3, 0)
    assert "the next run will try that one" in first.said
    assert "checking" in second.said
    assert second.counted("small") == 2


@pytest.mark.usefixtures("toolkit")
@pytest.mark.parametrize("named", [False, True])
def test_the_cupti_of_a_python_is_foreseen_and_yields_to_a_named_one(named):
    own = Path("venv/lib/python3.12/site-packages/nvidia/cu13/lib/libcupti.so.13").absolute()
    own.parent.mkdir(parents=True)
    own.write_bytes(CUPTI.read_bytes())
    python = script("venv/bin/python", 'exec "$@"')
    options = ["--keep", "raw", *(["--cupti", CUPTI] if named else [])]
    env = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
    run = Run(f"own:{own}", SMALL.format(3), before=[python], options=options, env=env)
    (log,) = Path("raw").glob("*/*.log")
    assert f"\t{CUPTI if named else own}\n" in log.read_text()
    assert run.counted("small") == 2


def test_doctor_shows_each_step_and_leaves_one_small_file():
    env = {**machine(faults="twice-flops"), "SOME_TOKEN": "not-for-files"}
    env["LD_PRELOAD"] = "not-for-files.so"  # which the loader quotes
    ways = document("doctor", "--check", env=env)["ways"]
    assert [(row["way"], row["state"]) for row in ways] == [
        ("full", "wrong"),
        ("no-replay", "wrong"),
        ("no-pause", "wrong"),
        ("no-sass", "passed"),
    ]
    (file,) = Path().iterdir()
    text = file.read_text()
    assert "NVIDIA H100" in text
    assert "262144000 FLOPs where there are 131072000" in text
    assert len(text) < 30_000
    assert not any(word in text for word in ("not-for-files", str(BUILD), str(Path.cwd())))


def test_the_file_names_no_folder_that_a_message_quotes():
    broken = script("ncu", "echo '==ERROR== Could not write /home/not for files/lock'; exit 1")
    kmodel("doctor", "--check", "--ncu", broken, env=machine(own_memory=True, future=1))
    text = Path("kmodel-check.txt").read_text()
    assert "Could not write" in text
    assert "for files" not in text


def test_doctor_leaves_no_file_when_all_is_well():
    assert "passed" in kmodel("doctor", "--check", env=machine()).stdout
    assert not list(Path().iterdir())
