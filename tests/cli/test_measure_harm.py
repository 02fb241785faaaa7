"""A measured program ends as it would alone, and the launches that take its time are counted."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import KMODEL, document, kmodel
from pytest import approx
from standin import PROGRAM, SAXPY, SMALL, THREADS, Run, machine, seconds

KEEP = ["--keep", "raw"]
FFMA = "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"


def steps_taken():
    """How each counted launch of a kept run was counted."""
    (log,) = Path("raw").glob("*/*.log")
    words = [line.split("\t")[0] for line in log.read_text().splitlines()]
    return [word for word in words if word in ("replay", "pass")]


def fmas_counted(kernel, blocks):
    return kernel["flops"]["fp32"] / (2 * blocks * THREADS)


# Kernels that wait


@pytest.mark.parametrize("release", ["launch:release:1:1:0:0", "flag"])
def test_a_kernel_that_waits_is_found_out_and_only_timed(release):
    run = Run("stream", *["launch:wait:1:1:0:0", release] * 4, SMALL.format(9))
    assert (run["wait"]["launches"], run.counted("wait")) == (4, 0)
    assert "wait was only timed, since it had not ended by itself" in run.said
    assert run["small"]["flops"]["fp32"] == 2 * 100 * 64 * THREADS


def test_a_kernel_that_was_first_launched_with_its_flag_set_is_found_out_too():
    run = Run("stream", "flag", "launch:wait:1:1:0:0", *["launch:wait:1:1:0:0", "flag"] * 4)
    assert (run["wait"]["launches"], run.counted("wait")) == (5, 0)


def test_a_graph_that_waits_is_only_timed():
    graph = ("capture", "launch:first:1:8:1:1", "launch:wait:1:1:0:0", "end")
    run = Run(*graph, *["graph:1", "flag"] * 4)
    assert (run["first"]["launches"], run.counted("first")) == (4, 0)


def test_a_kernel_that_is_given_the_hosts_memory_is_never_counted():
    run = Run("map:1", SMALL.format(9))
    assert (run["small"]["launches"], run.counted("small")) == (9, 0)
    assert "it is given memory of the host" in run.said
    assert Run("map:1", SMALL.format(9), options=["--schedule", "replay"]).counted("small") == 2


# One pass to a launch


@pytest.mark.parametrize(
    ("first", "settings", "reason"),
    [
        ("stream", {}, "uses streams"),
        ("map:0", {}, "maps memory of the host"),
        ("peer", {}, "another GPU or process may share"),
        ("share", {}, "another GPU or process may share"),
        ("managed:64", {}, "managed memory"),
        ("allocate:8000", {}, "too much memory"),
        ("sync", {"watchdog": 1}, "drives a display"),
    ],
)
def test_nothing_is_replayed_where_that_may_not_be_safe(first, settings, reason):
    run = Run(first, SAXPY.format(20), "launch:once:1:64:1:4", options=KEEP, **settings)
    kernel = run["saxpy"]
    assert set(steps_taken()) == {"pass"}
    assert fmas_counted(kernel, 262144) == 1
    assert kernel["bytes"]["dram"] == 12 * 262144 * THREADS
    assert kernel["seconds"]["total"] == approx(20 * seconds(262144, 1, 12), rel=1e-5)
    assert run["once"]["seconds"]["total"] == approx(seconds(64, 1, 4), abs=1e-9)
    assert not (run["once"]["flops"] or {}).get("fp32")
    assert reason in run.said
    assert "--schedule replay" in run.said


def test_replay_is_for_the_first_launch_and_a_single_pass_sees_the_caches():
    """The stand-in's replay disturbs the cache."""
    assert Run(SMALL.format(3), options=KEEP)["small"]["bytes"]["dram"] == 0
    assert steps_taken() == ["replay", "pass", "pass"]
    assert Run(SMALL.format(3), options=["--schedule", "replay"])["small"]["bytes"]["dram"] > 0


@pytest.mark.parametrize("gpu", ["h100", "gb10"])
def test_tensor_paths_are_counted_only_for_a_kernel_that_uses_them(gpu):
    kernel = Run("stream", "launch:tensor:30:1024:4096:0", gpu=gpu)["tensor"]
    assert kernel["flops"]["tensor_bf16"] == 2 * 4096 * 1024 * THREADS
    Run("stream", SMALL.format(30), options=[*KEEP, "--samples", "1"])
    assert steps_taken() == ["pass", "pass"]


def test_some_tensor_paths_never_pass_for_all():
    kernel = Run("stream", "launch:tensor:5:1024:4096:0")["tensor"]
    assert kernel["flops"].get("tensor_bf16") is None


def test_details_that_the_launches_run_out_for_leave_the_tensor_work():
    steps = ("--measure", PROGRAM, "stream", "launch:tensor:9:1024:4096:0")
    (kernel,) = document("report", "--details", *steps, env=machine())["kernels"]
    assert kernel["flops"]["tensor_bf16"] == 2 * 4096 * 1024 * THREADS


def test_turing_needs_more_groups_and_gets_all_of_its_figures():
    kernel = Run("stream", SAXPY.format(20), gpu="t4")["saxpy"]
    assert fmas_counted(kernel, 262144) == 1
    assert kernel["bytes"]["dram"] == kernel["bytes"]["l1"] == 12 * 262144 * THREADS


def test_a_gpu_without_dram_counters_gives_its_bytes_from_system_memory():
    assert Run(SAXPY.format(5), gpu="gb10")["saxpy"]["bytes"]["dram"] == 12 * 262144 * THREADS


def test_a_long_kernel_is_not_patched_under_a_watchdog():
    run = Run("launch:long:9:262144:100000:0", watchdog=1)
    assert run["long"]["launches"] == 9
    assert "would stop a long kernel" in run.said


def test_nothing_is_patched_when_memory_is_short():
    run = Run(SMALL.format(9), options=["--way", "full"], free_mib=100)
    assert "too little of the GPU's memory was free" in run.said
    assert not (run["small"]["flops"] or {}).get("fp32")


def test_the_groups_of_a_sample_come_from_launches_with_the_same_arguments():
    turns = ["launch:both:1:4096:1000:0", "launch:both:1:4096:9000:0"] * 20
    counted = Run("stream", *turns)["both"]["counted"]
    pairs = {
        (round(sample["seconds"] * 1e7), sample["metrics"][FFMA] / (4096 * THREADS))
        for sample in counted
    }
    assert pairs == {(round(seconds(4096, n, 0) * 1e7), n) for n in (1000, 9000)}


def test_an_argument_that_always_changes_is_joined_only_if_the_time_is_steady():
    steady = Run("stream", *[f"launch:step:1:4096:9000:{n}" for n in range(99)])
    assert fmas_counted(steady["step"], 4096) == 9000
    growing = Run("stream", *[f"launch:step:1:4096:{9000 + 99 * n}:0" for n in range(99)])
    assert not (growing["step"]["flops"] or {}).get("fp32")
    assert "the launches did different work" in growing.said


# The launches that take the time


@pytest.mark.parametrize("first", ["sync", "stream"])
@pytest.mark.parametrize("large", [100000, 9])
def test_many_launches_with_a_late_argument_are_counted(first, large):
    small = [f"launch:gemm:2:4096:{n}:0" for n in (1, 2, 3, 4)]
    counted = Run(first, *small, f"launch:gemm:1000:4096:{large}:0")["gemm"]["counted"]
    assert large * 4096 * THREADS in [sample["metrics"].get(FFMA) for sample in counted]


def test_one_far_larger_launch_is_counted():
    small = [f"launch:gemm:2:4096:{n}:0" for n in range(1, 9)]
    assert fmas_counted(Run(*small, "launch:gemm:1:4096:100000:0")["gemm"], 4096) == 100000


def test_long_launches_whose_arguments_cannot_be_seen_are_counted():
    steps = ("launch:struct:9:4096:10:0", "launch:struct:9:4096:100000:0", "sync")
    assert fmas_counted(Run(*steps, "launch:struct:99:4096:100000:0")["struct"], 4096) == 100000


def test_a_late_shape_is_counted_if_it_is_large_or_frequent():
    early = [f"launch:many:3:{blocks}:1:4" for blocks in range(1, 11)]
    run = Run(*early, "launch:many:1:4096:1:4", "launch:many:99:11:1:4")
    counted = {k["launch"]["grid"][0] for k in run.named("many") if k.get("counted")}
    assert counted == {*range(1, 9), 11, 4096}


def test_an_autotuners_trials_are_left_alone():
    trials = [f"tune:candidate{n}:5:64:100:4" for n in range(3)]
    run = Run("stream", *trials, "launch:candidate1:9:64:100:4")
    assert run.said.count("0 slow trials") == 3
    assert [run.counted(f"candidate{n}") > 0 for n in range(3)] == [False, True, False]
    assert "as an autotuner does" in run.said
    assert Run("stream", "tune:benchmark:50:64:100:4").counted("benchmark") == 2


def test_the_timeline_leaves_out_the_time_that_counting_took():
    """The stand-in's GPU is never idle, and takes a second to count a launch."""
    (gpu,) = document(
        "report", "--measure", PROGRAM, SAXPY.format(9), "copy:4000", SMALL.format(9), env=machine()
    )["timeline"]
    assert gpu["idle_seconds"] == approx(0, abs=1e-6)


# The process


def test_a_program_whose_main_thread_leaves_ends():
    assert Run(SMALL.format(9), "sync", "pthread_exit")["small"]["launches"] == 9


def test_a_fork_waits_for_a_sample_and_for_another_threads_flush():
    run = Run(*[f"forker:kernel{n}:9:{n}:1:4" for n in range(1, 5)], flush_milliseconds=5)
    assert "broken rule" not in run.said
    assert [len(kernel["counted"]) for kernel in run.kernels] == [2] * 4


@pytest.mark.parametrize("whole_group", [False, True])
def test_a_signal_arrives_once(whole_group):
    """Stopped, kmodel cannot pass the signal on so soon that the two would merge."""
    command = [
        KMODEL,
        "report",
        "--measure",
        PROGRAM,
        SMALL.format(1),
        f"signals:{signal.SIGUSR1:d}",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = {**os.environ, **machine()}
    with subprocess.Popen(command, env=env, start_new_session=True, **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGSTOP)
        (os.killpg if whole_group else os.kill)(process.pid, signal.SIGUSR1)
        time.sleep(0.2)
        process.send_signal(signal.SIGCONT)
        time.sleep(1)
        assert process.communicate()[0].startswith("1 signals\n")


def test_a_script_needs_no_interpreter_line():
    Path("bare").write_text('exec "$@"\n')
    Path("bare").chmod(0o755)
    assert Run(SMALL.format(3), before=["./bare"])["small"]["launches"] == 3


def test_the_library_turns_itself_off_when_memory_runs_out():
    machine()
    if b"__asan_init" in PROGRAM.read_bytes():
        pytest.skip("this build hides CUPTI's flag from its sanitizer")
    run = Run(SMALL.format(9), "sync", "full:late:50:64:1:1", SMALL.format(9))
    assert "68 kernels ran" in run.said
    assert "memory ran out, so kmodel stopped measuring" in run.said
    assert run["small"]["launches"] == 9


def test_two_commands_take_turns_at_the_counters():
    def measure(name):
        options = ("--samples", "100", "--schedule", "replay", "--save", f"{name}.occ")
        steps = ("--measure", PROGRAM, SMALL.format(150))
        return document("report", "--raw", *options, *steps, env=machine())["kernels"][0]

    with ThreadPoolExecutor(3) as pool:
        assert [len(kernel["counted"]) for kernel in pool.map(measure, "abc")] == [100] * 3


def test_a_run_is_kept_when_its_output_cannot_be_written():
    with open("/dev/full", "w") as full:
        command = [KMODEL, "report", "--measure", "sh", "-c", f"{PROGRAM} {SMALL.format(9)} >&2"]
        env = {**os.environ, **machine()}
        assert subprocess.run(command, stdout=full, env=env, check=False).returncode != 0
    assert document("report", "sh.occ")["kernels"][0]["launches"] == 9


def test_a_misspelt_expectation_fails_after_the_run_is_shown_and_kept():
    words = ("validate", "--expect", "smal1:flops=1", "--measure", PROGRAM, SMALL.format(9))
    result = kmodel(*words, env=machine(), status=2)
    assert "small" in result.stdout
    assert document("report", "program.occ")["kernels"][0]["launches"] == 9
