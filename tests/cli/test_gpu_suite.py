"""The logic of tests/gpu/run, with the stand-in in place of the GPU, its kernels and ncu."""

import os
import subprocess
import tarfile
from pathlib import Path

from harness import BUILD, KMODEL, ROOT
from standin import PROGRAM, THREADS, machine, script

STEPS = 1024 * THREADS * 4096


def run_suite(*steps, flops=2 * STEPS, ncu_blocks=262144, budget=540):
    """This ncu measures with kmodel. `ncu_blocks` is the size of the copy that it sees."""
    env = {**os.environ, **machine(), "PYTHON": "false", "BUDGET": str(budget)}
    script(
        "kit/known",
        f"""case $1 in
answers)
    printf '%s\\n' 'known_fp32 fp32 {flops} 0' '* dram {262144 * THREADS * 32} 0.02' >"$2"
    exec {PROGRAM} copy:64 launch:known_fp32:3:1024:4096:0 \\
        launch:known_copy:3:${{BLOCKS:-262144}}:0:32 ;;
cost) exec {PROGRAM} "launch:workload:$(($2 > 10000 ? 10000 : $2)):1024:1:8" ;;
features) exec {PROGRAM} threads:worker:3:8:1:4 cluster:paired:16:8:1:4 sync ${{2:+_exit:0}} ;;
harm) exec {PROGRAM} stream hold:host flag launch:harmless:9:8:1:4 ;;
esac""",
    )
    env["NCU"] = script(
        "ncu",
        f"""while (($#)) && [[ $1 != */known ]]; do
    [[ $1 == --export ]] && report=$2.ncu-rep
    shift
done
(($#)) || exec echo Version 1
[[ $report ]] || exec "$@"
BLOCKS={ncu_blocks} exec {KMODEL} roofline --save "$report" --plot chart.gp --measure "$@" """,
    )
    for name, target in (("bin", "bin"), ("lib", "lib"), ("judge", "tests/gpu/judge")):
        Path("kit", name).symlink_to(BUILD / target)
    command = [ROOT / "tests/gpu/run", "kit", "out", *steps]
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    failed = [line for line in result.stdout.splitlines() if line.startswith("FAIL")]
    assert result.returncode == bool(failed), result.stdout + result.stderr
    return result.stdout, failed


def test_every_step_runs_and_leaves_its_recordings():
    output, failed = run_suite()
    # What measuring costs over the stand-in means nothing.
    assert [line for line in failed if ", at most " not in line] == []
    assert output.count(", at most ") == 6
    assert "note launches: 10000 launches" in output
    assert "skip torch" in output
    with tarfile.open("out/recordings.tar.gz") as archive:
        names = archive.getnames()
    for ending in ("/summary.txt", "/warm.occ", ".counterdata", ".availability", ".ncu-rep"):
        assert any(name.endswith(ending) for name in names), ending


def test_a_wrong_count_fails():
    _, failed = run_suite("answers", flops=2 * STEPS + 1)
    assert len(failed) == 2
    assert all("known_fp32 fp32" in line for line in failed)


def test_a_disagreement_with_ncu_fails():
    _, failed = run_suite("ncu", ncu_blocks=200000)
    assert any("warm-against-ncu" in line and "known_copy" in line for line in failed)


def test_a_spent_budget_still_leaves_the_recordings():
    _, failed = run_suite("answers", "cost", budget=0)
    assert [line.split()[1] for line in failed] == ["answers", "cost"]
    assert Path("out/recordings.tar.gz").exists()
