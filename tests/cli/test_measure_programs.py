"""--measure on programs as they really are: graphs, threads, children, crashes and jobs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import KMODEL, document, kmodel, missing
from standin import CUPTI, PROGRAM, SAXPY, SMALL, THREADS, Run, machine, need_nvtx, script

GRAPH = ("capture", "launch:first:1:64:3:0", "cluster:second:1:64:5:0", "end")


def test_cooperative_and_cluster_launches_are_counted():
    run = Run("cooperative:together:4:132:2:0", "cluster:paired:4:264:2:0")
    assert run.counted("together") == run.counted("paired") == 2
    assert run["paired"]["launch"]["cluster"] == [2, 1, 1]
    assert run["paired"]["typical"]["metrics"]["launch__cluster_max_active"] == 132 * 8 // 2
    assert (
        run["paired"]["typical"]["metrics"]["launch__occupancy_max_active_blocks"]
        == 2048 // THREADS
    )


def test_the_kernels_of_a_graph_get_their_own_counts():
    run = Run(*GRAPH, "graph:10")
    assert run["first"]["launches"] == run["second"]["launches"] == 10
    assert run["first"]["flops"]["fp32"] == 2 * 3 * 64 * THREADS
    assert run["second"]["flops"]["fp32"] == 2 * 5 * 64 * THREADS
    assert "20 kernels ran" in run.said


def test_a_graph_of_kernels_that_were_counted_before_is_not_replayed():
    run = Run("launch:first:3:64:3:0", "cluster:second:3:64:5:0", *GRAPH, "graph:10")
    assert (run["first"]["launches"], run.counted("first"), run.counted("second")) == (13, 2, 2)


@pytest.mark.parametrize(
    ("steps", "settings"),
    [
        (GRAPH, {"late_faults": "branches"}),
        ((*GRAPH, "capture", "launch:first:2:64:9:0", "update"), {}),
        (("capture", "launch:first:1:8:1:1", "launch:ncclKernel:1:8:1:1", "end"), {}),
    ],
)
def test_a_graph_that_cannot_be_paired_or_replayed_is_only_timed(steps, settings):
    run = Run(*steps, "graph:5", **settings)
    assert sum(kernel["launches"] for kernel in run.kernels) == 10
    assert run.counted("first") == 0
    assert "graph was only timed" in run.said


def test_a_graph_with_clusters_is_only_timed_on_an_old_driver():
    run = Run(*GRAPH, "graph:10", options=["--way", "no-pause"], driver=12080, cupti=26)
    assert (run["second"]["launches"], run.counted("second")) == (10, 0)


def test_threads_keep_out_of_each_others_samples():
    run = Run(*[f"threads:kernel{n}:500:{n}:1:4" for n in range(1, 9)])
    assert [kernel["launches"] for kernel in run.kernels] == [2000] * 8
    assert [len(kernel["counted"]) for kernel in run.kernels] == [2] * 8
    assert "16000 kernels ran" in run.said


def test_another_threads_copies_keep_out_of_a_replay():
    run = Run(*[f"loader:kernel{n}:3:{n}:1:4" for n in range(1, 5)])
    assert [len(kernel["counted"]) for kernel in run.kernels] == [2] * 4


@pytest.mark.parametrize("waiter", ["hold:value", "hold:host", "launch:block_stream_wait:1:1:0:0"])
def test_nothing_is_counted_while_a_stream_waits_for_the_host(waiter):
    run = Run(waiter, "launch:release:1:1:0:0", SMALL.format(3))
    assert (run["release"]["launches"], run.counted("release"), run.counted("small")) == (1, 0, 2)


def test_each_gpu_is_counted_apart():
    run = Run(SMALL.format(3), "gpu:1", SMALL.format(5), "reset", gpus=2)
    by_gpu = {k["process"][-5:]: (k["launches"], len(k["counted"])) for k in run.kernels}
    assert by_gpu == {"GPU 0": (3, 2), "GPU 1": (5, 2)}


def test_collectives_are_timed_and_never_replayed():
    run = Run("launch:_Z23ncclDevKernel_AllReducev:5:8:1:4", SMALL.format(3))
    assert run["ncclDevKernel_AllReduce"]["launches"] == 5
    assert (run.counted("ncclDevKernel_AllReduce"), run.counted("small")) == (0, 2)


def test_nothing_is_counted_while_a_named_kernel_waits():
    steps = ("launch:wait:1:1:0:0", "launch:release:1:1:0:0", SMALL.format(3))
    run = Run(*steps, options=["--no-replay", "regex:^wait$"])
    assert [run.counted(name) for name in ("wait", "release", "small")] == [0, 0, 2]
    assert run["release"]["launches"] == 1


def test_a_launch_that_fails_fails_as_it_would_have():
    run = Run("try:small:1:0:1:1", SMALL.format(3))
    assert "error 1\n" in run.said
    assert (run["small"]["launches"], run.counted("small")) == (3, 2)


def test_a_forked_child_adds_nothing_twice():
    run = Run(SMALL.format(9), "fork:0", SMALL.format(1))
    assert run["small"]["launches"] == 10
    assert "abruptly" not in run.said


@pytest.mark.parametrize("first", [("push:work", "sync"), ("sync", "push:work")])
def test_a_fork_waits_for_a_flush_in_the_background(first):
    """The flush names the launch's range, so it needs NVTX's lock, whichever of the two began."""
    need_nvtx()
    steps = (*first, SMALL.format(1), "nap:150", "fork:0")
    run = Run(*steps, options=["--backend", "time"], flush_milliseconds=200)
    assert "during a flush" not in run.said
    assert run["small"]["launches"] == 1


def test_children_are_kept_apart():
    both = script("both", '"$@" & "$@"; wait')
    run = Run("fork:1", SMALL.format(5), before=[both])
    assert [(kernel["launches"], len(kernel["counted"])) for kernel in run.kernels] == [(5, 2)] * 4
    assert len({kernel["process"] for kernel in run.kernels}) == 4


def test_processes_take_turns_at_the_counters():
    three = script("three", '"$@" & "$@" & "$@"; wait')
    run = Run(
        SMALL.format(300), before=[three], options=["--samples", "200", "--schedule", "replay"]
    )
    assert run.counted("small") == 600


def test_closed_files_and_a_decimal_comma_do_no_harm(tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de"], check=False)
    if not (tmp_path / "de").exists():
        missing("the locales package")
    german = script("german", f'LOCPATH={tmp_path} LC_ALL=de exec "$@" 2>/dev/null')
    run = Run("sync", "settle", "launch:odd:3:1:1:1", before=[german], gpu="t4")
    assert (
        run["odd"]["typical"]["metrics"]["l1tex__lsu_writeback_active_mem_lg.sum"] == THREADS / 128
    )


@pytest.mark.parametrize(
    ("ending", "status"), [("_exit:0", 0), ("raise:11", 139), ("raise:9", 137)]
)
def test_what_was_measured_survives_an_abrupt_end(ending, status):
    run = Run(SMALL.format(50), "sync", ending, status=status)
    assert run.counted("small") == 2
    assert run["small"]["launches"] == 50
    assert "ended abruptly" in run.said


def test_a_launch_that_had_not_ended_has_no_time():
    run = Run("launch:unfinished:1:1:1:1", options=["--backend", "time"])
    assert run["unfinished"]["launches"] == 1
    assert "1 of the launches got no time" in run.said


@pytest.mark.parametrize(
    ("steps", "options", "status", "message"),
    [
        ([], [], 2, "never started CUDA"),
        (["sync"], [], 2, "started CUDA but launched no kernel"),
        (["sync", "raise:11"], [], 139, "(Segmentation fault) before any kernel"),
        ([SMALL.format(2)], ["--start-stop"], 2, "after a call to cudaProfilerStart()"),
        ([f"own:{CUPTI}:1", "sync"], [], 3, "another profiler is attached"),
    ],
)
def test_a_run_without_kernels_says_why(steps, options, status, message):
    assert message in Run(*steps, options=options, status=status).said
    assert not list(Path().iterdir())


def test_running_out_of_memory_under_replay_is_named():
    run = Run(SMALL.format(3), SAXPY.format(3), replay_mib=100, status=1)
    assert "memory ran out under replay" in run.said
    assert run.counted("small") == 2
    assert "memory ran out under replay" in Run(SAXPY.format(3), replay_mib=100, status=1).said


def test_counters_that_fail_midway_leave_the_times():
    run = Run(SMALL.format(10), late_faults="busy")
    assert run["small"]["seconds"]["total"] > 0
    assert (run["small"]["launches"], run.counted("small")) == (10, 0)
    assert "dcgmi profile --pause" in run.said


@pytest.mark.usefixtures("toolkit")
def test_a_program_with_a_sanitizer_is_timed_and_not_ended():
    if b"__asan_init" in PROGRAM.read_bytes():
        pytest.skip("this build hides CUPTI's flag from its sanitizer")
    library = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    sanitized = script("sanitized", f'ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD={library} exec "$@"')
    run = Run(SMALL.format(3), before=[sanitized])
    assert (run["small"]["launches"], run.counted("small")) == (3, 0)
    assert "without -fsanitize" in run.said


def test_managed_memory_is_flagged():
    assert "managed memory" in Run("managed:4096", SMALL.format(2)).said


@pytest.fixture
def mpirun():
    """Rank r of this job launches 10 (r + 1) kernels."""
    if not shutil.which("mpirun"):
        missing("Open MPI")
    script("rank", f'exec {PROGRAM} "launch:solve:$((10 + 10 * OMPI_COMM_WORLD_RANK)):64:1:4"')
    local = ["--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo"]
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", *local, "-n", "3"]


def by_rank(kernels):
    return {kernel["rank"]: kernel["launches"] for kernel in kernels}


def test_a_job_is_measured_from_outside_the_launcher(mpirun):
    run = Run(before=[*mpirun, "./rank"])
    assert by_rank(run.kernels) == {0: 10, 1: 20, 2: 30}
    assert run.counted("solve") == 0
    assert "timing only" in run.said
    assert not list(Path().glob(".kmodel*"))


def test_a_job_is_counted_on_request(mpirun):
    assert Run(before=[*mpirun, "./rank"], options=["--backend", "cupti"]).counted("solve") == 6


def test_a_launcher_inside_a_script_is_noticed(mpirun):
    run = Run(before=[script("job", '"$@"'), *mpirun, "./rank"])
    assert run.counted("solve") == 0
    assert "ranks of a job were only timed" in run.said


def test_ranks_inside_the_launcher_save_apart_and_merge(mpirun):
    command = [*mpirun, KMODEL, "roofline", "--measure", "./rank"]
    subprocess.run(command, env={**os.environ, **machine()}, check=True, capture_output=True)
    files = sorted(Path().glob("*.occ"))
    assert [file.name for file in files] == [f"rank.rank{rank}.occ" for rank in range(3)]
    assert by_rank(document("roofline", *files)["kernels"]) == {0: 10, 1: 20, 2: 30}


@pytest.mark.parametrize("command", ["roofline", "report", "validate", "occupancy"])
def test_ranks_that_are_given_one_name_save_apart(mpirun, command):
    Path("v1.0").mkdir()
    named = ("--save", "v1.0/run.occ", "--plot", "chart.gp")
    own_gpu = script("own-gpu", 'TMPDIR=$(mktemp -d) exec "$@"')
    job = [*mpirun, own_gpu, KMODEL, command, *named, "--backend", "cupti", "--measure", "./rank"]
    subprocess.run(job, env={**os.environ, **machine()}, check=True, capture_output=True)
    files = [f"v1.0/run.rank{rank}.occ" for rank in range(3)]
    assert by_rank(document("roofline", *files)["kernels"]) == {0: 10, 1: 20, 2: 30}
    assert sorted(map(str, Path().glob("*.gp"))) == [f"chart.rank{rank}.gp" for rank in range(3)]


@pytest.mark.parametrize("save", ["/dev/null", "/dev/stdout", "own.rank5.occ"])
def test_a_rank_keeps_names_that_cannot_clash(save):
    named = ("--save", save, "--plot", "-")
    rank = {**machine(), "RANK": "5", "WORLD_SIZE": "8"}
    result = kmodel("roofline", *named, "--measure", PROGRAM, SAXPY.format(1), env=rank)
    assert "as rank" not in result.stderr
    assert set(os.listdir()) <= {save}


def test_ranks_that_did_not_report_are_missed():
    launcher = script("srun", 'SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=8 exec "$@"')
    run = Run(SMALL.format(3), before=[launcher])
    assert by_rank(run.kernels) == {2: 3}
    assert "only 1 of 8 ranks reported" in run.said


def test_a_launcher_may_start_from_a_machine_with_no_gpu():
    launcher = script("srun", 'STANDIN_GPUS=1 exec "$@"')
    assert Run(SMALL.format(3), before=[launcher], gpus=0)["small"]["launches"] == 3


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        (
            {"RANK": "5", "WORLD_SIZE": "8", "SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"},
            ".rank5",
        ),
        ({"SLURM_PROCID": "0", "SLURM_NTASKS": "8"}, ""),
    ],
)
def test_the_innermost_launcher_names_the_file(variables, name):
    kmodel("roofline", "--measure", PROGRAM, SMALL.format(1), env={**machine(), **variables})
    assert Path(f"program{name}.occ").exists()
