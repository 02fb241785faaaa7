"""--measure with CUPTI, over the stand-in: what is counted, and what is reported."""

import json
from pathlib import Path

from harness import document, kmodel
from pytest import approx
from standin import (
    DRAM_PEAK,
    PROGRAM,
    SAXPY,
    SMALL,
    THREADS,
    Run,
    machine,
    need_nvtx,
    seconds,
)


def test_a_run_ends_in_a_table_and_files_that_replace_nothing():
    for _ in range(2):
        result = kmodel("roofline", "--measure", PROGRAM, SAXPY.format(10), env=machine())
    assert "counting with CUPTI" in result.stderr
    assert "10 kernels ran" in result.stdout
    assert "saxpy" in result.stdout
    left = sorted(path.name for path in Path().iterdir())
    assert left == ["program-2.occ", "program-2.svg", "program.occ", "program.svg"]
    assert "saxpy" in kmodel("roofline", "program.occ").stdout


def test_every_launch_is_timed_and_two_are_counted():
    run = Run(SAXPY.format(100))
    kernel = run["saxpy"]
    threads = 262144 * THREADS
    time = seconds(262144, 1, 12)
    assert run.document["devices"][0]["id"] == "h100-sxm5-80gb"
    assert kernel["launches"] == 100
    assert kernel["seconds"]["total"] == approx(100 * time, rel=1e-5)
    assert kernel["flops"]["fp32"] == 2 * threads
    assert kernel["bytes"]["dram"] == kernel["bytes"]["l2"] == kernel["bytes"]["l1"] == 12 * threads
    assert kernel["roofline"]["bound"] == "dram"
    assert kernel["roofline"]["fraction_of_roof"] == approx(12 * threads / DRAM_PEAK / time, 1e-4)
    assert kernel["occupancy"]["achieved"] == approx(0.45)
    assert [sample.get("warm_up", False) for sample in kernel["counted"]] == [True, False]


def test_a_kernel_that_runs_once_has_its_counts_and_resources():
    kernel = Run("launch:heavy:1:1024:8:0")["heavy"]
    assert kernel["flops"]["fp32"] == 2 * 8 * 1024 * THREADS
    assert (kernel["launch"]["registers"], kernel["launch"]["static_shared"]) == (64, 4096)
    assert kernel["occupancy"]["blocks_per_sm"] == 65536 // (64 * THREADS)


def test_the_program_keeps_its_input_output_and_status():
    arguments = ("roofline", "--measure", PROGRAM, SMALL.format(3), "echo:ready", "exit:7")
    result = kmodel(*arguments, env=machine(), input="typed\n", status=7)
    assert result.stdout.startswith("ready\ntyped\n")
    assert "exited with status 7" in result.stdout + result.stderr
    assert Path("program.occ").exists()


def test_only_the_first_shapes_of_a_function_are_counted():
    steps = [f"launch:many:3:{blocks}:1:4" for blocks in range(1, 13)]
    run = Run(*steps)
    counted = {k["launch"]["grid"][0] for k in run.named("many") if k.get("counted")}
    assert counted == set(range(1, 9))
    assert sum(kernel["launches"] for kernel in run.kernels) == 36
    assert "--shapes" in run.said
    assert Run(*steps, options=["--shapes", "12"]).counted("many") == 24


def test_samples_and_skip_choose_the_launches():
    steps = [f"launch:grows:1:64:{fmas}:0" for fmas in range(1, 7)]
    kernel = Run(*steps, options=["--skip", "3", "--samples", "1"])["grows"]
    assert kernel["launches"] == 6
    assert kernel["flops"]["fp32"] == 2 * 4 * 64 * THREADS
    assert Run(SMALL.format(20), options=["--samples", "5"]).counted("small") == 5


def test_a_kernel_that_skip_leaves_without_counts_is_explained():
    assert "(--skip)" in Run(SMALL.format(3), options=["--skip", "3"]).said
    assert "(--skip)" not in Run(SMALL.format(4), options=["--skip", "3"]).said


def test_kernel_patterns_spare_the_others_from_replay():
    Run(SAXPY.format(3), SMALL.format(3), options=["--kernel", "saxpy(int", "--keep", "raw"])
    (log,) = Path("raw").glob("*/*.log")
    replayed = [
        line for line in log.read_text().splitlines() if line.startswith(("replay\t", "pass\t"))
    ]
    assert [line.split()[1] for line in replayed] == ["_Z5saxpyifPKfPf"] * 3
    assert len(list(log.parent.glob("*.counterdata"))) == 3


def test_one_shape_with_different_work_is_reported_as_mixed():
    run = Run("launch:gemm:20:132:1000:0", "launch:gemm:20:132:9000:0")
    assert run["gemm"]["roofline"]["mixed"]
    assert run.counted("gemm") == 3


def test_a_changing_argument_gets_only_a_few_samples():
    assert Run(*[f"launch:step:1:64:{n}:0" for n in range(1, 40)]).counted("step") <= 8


def test_any_metric_can_be_added():
    run = Run(SMALL.format(2), options=["--metric", "sm__inst_executed.sum"])
    assert run["small"]["typical"]["metrics"]["sm__inst_executed.sum"] == 64 * 8 * 100


def test_details_keep_the_metrics_after_those_that_the_chip_lacks():
    arguments = ("report", "--details", "--metric", "sm__inst_executed.sum", "--save", "run.occ")
    result = kmodel(*arguments, "--measure", PROGRAM, SMALL.format(3), env=machine())
    assert "counting with CUPTI" in result.stderr
    assert "sm__inst_executed.sum" in Path("run.occ").read_text()


def test_a_metric_that_the_chip_lacks_is_refused_before_the_run():
    run = Run(SMALL.format(2), options=["--metric", "sm__inst_executed"], status=2)
    assert "sm__inst_executed cannot be counted on this GH100" in run.said
    assert "kernels ran" not in run.said


def test_cold_caches_bring_the_bytes_from_dram():
    assert Run(SMALL.format(3))["small"]["bytes"]["dram"] == 0
    run = Run(SMALL.format(3), options=["--cache", "cold", "--backend", "cupti"])
    assert [kernel["launches"] for kernel in run.kernels] == [3]
    assert run["small"]["bytes"]["dram"] == 64 * THREADS * 4
    assert run["small"]["flops"]["fp32"] == 2 * 100 * 64 * THREADS


def test_transfers_are_summed_by_direction():
    run = Run("copy:4000000", SMALL.format(3), "copy:2000000")
    moved = {name: (t["count"], t["bytes"]) for name, t in run.document["transfers"].items()}
    assert moved == {
        "host_to_device": (2, 6e6),
        "device_to_host": (2, 3e6),
        "memset": (2, 1.5e6),
    }


def test_start_and_stop_bound_the_run():
    steps = ["launch:before:3:1:1:1", "start", SMALL.format(4), "stop", SMALL.format(9), "copy:64"]
    run = Run(*steps, options=["--start-stop"])
    assert [(kernel["name"], kernel["launches"]) for kernel in run.kernels] == [("small", 4)]
    assert not run.document.get("transfers")
    assert Run(*steps)["small"]["launches"] == 13


def test_a_range_bounds_the_counting():
    need_nvtx()
    steps = (SMALL.format(5), "push:warm", SMALL.format(5), "pop", "push:steady", SMALL.format(7))
    run = Run(*steps, options=["--range", "regex:^st"])
    assert (run["small"]["launches"], run.counted("small")) == (7, 2)


def test_nvtx_ranges_are_recorded():
    need_nvtx()
    launch = "launch:{}:3:1:1:1".format
    run = Run(
        *("push:step", "push:a\tb", launch("inner"), "pop", launch("outer"), "domain:lib"),
        *("pop", launch("library"), "open:epoch", "threads:worker:2:1:1:1"),
    )
    ranges = {kernel["name"]: kernel["range"] for kernel in run.kernels}
    assert ranges == {"inner": "step/a b", "outer": "step", "library": "lib", "worker": "epoch"}


def test_the_source_says_how_it_was_measured_and_holds_no_environment():
    run = Run(SMALL.format(3), env={"SOME_TOKEN": "not-for-files"})
    (source,) = run.document["sources"]
    assert (source["cache"], source["timing"]) == ("warm", "trace")
    assert source["settings"]["backend"] == "CUPTI"
    assert source["settings"]["driver"] == "CUDA 13.0"
    assert source["settings"]["command"] == f"{PROGRAM} {SMALL.format(3)}"
    assert "not-for-files" not in json.dumps(run.document)


def test_a_million_launches_add_little_memory():
    def peak(launches):
        steps = (SMALL.format(launches), "memory")
        options = ("--backend", "time", "--save", "run.occ", "--plot", "chart.gp")
        env = {**machine(), "ASAN_OPTIONS": "quarantine_size_mb=8"}
        result = kmodel("roofline", *options, "--measure", PROGRAM, "push:all", *steps, env=env)
        return int(result.stdout.split()[1]) * 1024

    need_nvtx()
    one = peak(1)
    assert peak(1_000_000) - one < 64 << 20
    assert document("report", "run.occ")["kernels"][0]["launches"] == 1_000_000
