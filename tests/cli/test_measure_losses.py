"""A live run is never lost: not to a signal, a late error, a neighbour or a full disk."""

import os
import pty
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import KMODEL, document, kmodel
from standin import PROGRAM, SMALL, Run, machine, need_nvtx, script

WAITING = (PROGRAM, SMALL.format(50), "sync", "echo:ready")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def start(*program, save=(), **options):
    """Starts a run, by default one that launches 50 kernels and then waits for its input."""
    command = [KMODEL, "roofline", *save, "--measure", *(program or WAITING)]
    return subprocess.Popen(command, env={**os.environ, **machine()}, **options)


def start_on_terminal():
    """Returns once the 50 launches show as progress, with the program asleep."""
    terminal, other_end = pty.openpty()

    def take_terminal():
        os.setsid()
        os.close(os.open(os.ttyname(other_end), os.O_RDWR))
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    process = start(*WAITING[:-1], "nap:240000", preexec_fn=take_terminal, **streams)
    os.close(other_end)
    read_until(terminal, b"50 launches, 3 counted")
    return terminal, process


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        seen += os.read(terminal, 4096)


def saved_launches(path="program.occ"):
    return document("report", path)["kernels"][0]["launches"]


def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_results():
    terminal, process = start_on_terminal()
    os.write(terminal, b"\x03")
    read_until(terminal, b"small")
    assert process.wait() == -signal.SIGINT  # which makes a shell leave its loop
    assert saved_launches() == 50


def test_a_terminal_that_closes_stops_the_program():
    terminal, process = start_on_terminal()
    os.close(terminal)
    process.wait(timeout=120)
    assert saved_launches() == 50


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGALRM, signal.SIGUSR1])
def test_a_scheduler_that_stops_kmodel_stops_the_program(number):
    with start(**PIPES) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(number)
        process.stdout.read()
    assert process.returncode == 128 + number
    assert saved_launches() == 50


def test_a_signal_after_the_program_waits_for_the_save():
    os.mkfifo("pipe.occ")  # the save cannot start until this is read
    with start(save=("--save", "pipe.occ"), **PIPES) as process:
        assert process.stdout.readline() == b"ready\n"
        process.stdin.close()
        while list(Path().glob("kmodel-*")):  # the logs go once they are read
            time.sleep(0.01)
        process.terminate()
        subprocess.run(["cp", "pipe.occ", "program.occ"], check=True, timeout=120)
    assert process.returncode == -signal.SIGTERM
    assert saved_launches() == 50


def test_a_reader_of_the_messages_may_leave():
    with start(*WAITING, "_exit:0", stderr=subprocess.PIPE, **PIPES) as process:
        assert process.stdout.readline() == b"ready\n"
        process.stderr.close()
        process.stdin.close()
        process.stdout.read()
    assert saved_launches() == 50


def test_a_program_may_exit_in_the_middle_of_nvtx():
    need_nvtx()
    run = Run(
        SMALL.format(3),
        "sync",
        "push:work",
        "launch:late:1:1:1:1",
        "interrupt",
        options=["--backend", "time"],
    )
    assert run["small"]["launches"] == 3


@pytest.mark.parametrize(
    "words",
    [
        "roofline --kernel misspelt",
        "roofline --range absent --save run.occ",
        "report --process absent",
        "report --device t4",
        "occupancy --block 32..1024 --regs 1..255:1 --smem 0..16K:1K --device t4 --device a100",
    ],
)
def test_an_error_after_the_run_keeps_it(words):
    result = kmodel(*words.split(), "--measure", PROGRAM, SMALL.format(9), env=machine(), status=2)
    assert "the run is kept in program.occ" in result.stderr
    assert saved_launches() == 9


@pytest.mark.parametrize("words", ["report --raw=regex:(", "occupancy --smem 1K --dynamic-smem 1K"])
def test_a_faulty_option_is_refused_before_the_run(words):
    result = kmodel(*words.split(), "--measure", PROGRAM, SMALL.format(9), env=machine(), status=2)
    assert len(result.stderr.splitlines()) == 1 and not Path("program.occ").exists()


def test_a_run_that_cannot_be_saved_as_asked_is_kept_nearby():
    os.mkdir("out")
    tidy = script("program", 'rmdir out; exec "$@"')
    Run(SMALL.format(9), before=[tidy], options=["--save", "out/run.occ"], status=2)
    assert saved_launches() == 9


def test_a_want_of_descriptors_loses_no_launch():
    run = Run(SMALL.format(9), "starve", SMALL.format(20))
    assert run["small"]["launches"] == 29
    assert "missing" not in run.said


def test_a_log_with_no_room_is_named_and_the_program_goes_on():
    limited = script("limited", 'ulimit -f "$1"; exec "${@:2}"')
    run = Run(SMALL.format(9), "sync", SMALL.format(50000), before=[limited, "100"])
    assert "50009 kernels ran" in run.said
    assert "no room for its log" in run.said
    assert "no room for its log" in Run(SMALL.format(9), before=[limited, "0"], status=2).said


@pytest.mark.parametrize("named", [False, True])
def test_runs_that_end_together_each_keep_their_files(named):
    counts = range(1, 13)
    all_here = f"set -- here.*; (($# == {len(counts)} || SECONDS > 60))"
    meet = script("meet", f'"$@"; touch here.$$; until {all_here}; do sleep 0.01; done')

    def measure(count):
        save = ("--save", f"{count}.occ") if named else ()
        steps = ("--measure", meet, PROGRAM, SMALL.format(count))
        return kmodel("roofline", "--backend", "time", *save, *steps, env=machine()).stderr

    with ThreadPoolExecutor(len(counts)) as pool:
        said = list(pool.map(measure, counts))
    for count, text in zip(counts, said, strict=True):
        saved = f"{count}.occ" if named else re.search(r"saved (\S+)", text)[1]
        assert saved_launches(saved) == count
    drawn = [re.search(r"drew (\S+)", text)[1] for text in said]
    assert sorted(drawn) == sorted(path.name for path in Path().glob("*.svg"))


def test_a_run_that_could_not_be_kept_is_not_started(tmp_path):
    steps = ("--measure", PROGRAM, SMALL.format(1))
    closed = {"env": machine(), "cwd": "/proc"}  # not even root can write there
    result = kmodel("roofline", *steps, status=2, **closed)
    assert "--save" in result.stderr
    assert result.stdout == ""
    kmodel("roofline", "--save", tmp_path / "run.occ", *steps, **closed)
    assert "small" in kmodel("roofline", "run.occ").stdout
