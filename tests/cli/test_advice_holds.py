"""Following a piece of occupancy advice gives what it promises, on seeded launches."""

import random
import re

import pytest
from harness import document

DEVICES = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"]


def launch_of(seed):
    pick = random.Random(seed)
    return {
        "--device": pick.choice(DEVICES),
        "--block": pick.choice([32 * pick.randint(1, 32), pick.randint(1, 1200)]),
        "--regs": pick.choice([pick.randint(16, 128), pick.randint(16, 255)]),
        "--smem": pick.choice([0, pick.randint(0, 50_000), pick.randint(0, 240_000)]),
        "--barriers": pick.choice([1, 1, pick.randint(0, 16)]),
    }


def ask(launch, *more):
    words = [word for pair in launch.items() for word in pair]
    return document("occupancy", *words, *more, status=(0, 1))


def occupancy(launch, **changes):
    changed = launch | {f"--{name}": value for name, value in changes.items()}
    return ask(changed)["kernels"][0]["occupancy"]


def number(pattern, text):
    found = re.search(pattern, text)
    return int(found[1]) if found else None


def follow(launch, code, text):
    """Applies the advice and checks its promise."""
    registers, shared = number(r"(\d+) registers", text), number(r"(\d+) bytes", text)
    changes = {
        name: value for name, value in [("regs", registers), ("smem", shared)] if value is not None
    }
    blocks = occupancy(launch)["blocks_per_sm"]
    if code in ("fewer_registers", "less_shared_memory"):
        assert (
            occupancy(launch, **changes)["blocks_per_sm"]
            == number(r"give (\d+) block", text)
            > blocks
        )
    elif code in ("spare_registers", "spare_shared_memory"):
        name, first = (
            "regs" if code == "spare_registers" else "smem",
            number(r": (\d+) would", text),
        )
        assert launch[f"--{name}"] + number(r"^(\d+)", text) == first - 1
        assert occupancy(launch, **{name: first - 1})["blocks_per_sm"] == blocks
        assert (
            occupancy(launch, **{name: first})["blocks_per_sm"]
            == number(r"to (\d+) block", text)
            < blocks
        )
    elif code == "best_blocks":
        *sizes, percent = re.findall(r"[\d.]+", text)
        for size in sizes:
            assert 100 * occupancy(launch, block=size)["theoretical"] == pytest.approx(
                float(percent), abs=0.06
            )
    elif code == "wanted_blocks" and "at most" in text:
        assert occupancy(launch, **changes)["blocks_per_sm"] >= 3
    elif code == "wanted_blocks":
        assert occupancy(launch, regs=1, smem=0)["blocks_per_sm"] < 3
    else:
        pytest.fail(f"no way to follow {code}: {text}")


@pytest.mark.parametrize("seed", range(60))
def test_advice_gives_what_it_promises(seed):
    launch = launch_of(seed)
    result = ask(launch, "--blocks-per-sm", 3)
    assert result["advice"]
    if not result["refusals"]:
        for advice in result["advice"]:
            follow(launch, advice["code"], advice["text"])
        return
    cures = " ".join(advice["text"] for advice in result["advice"])
    shared = number(r"at most (\d+) bytes", cures) or launch["--smem"]
    threads, registers = number(r"(\d+) threads", cures), number(r"(\d+) registers", cures)
    assert occupancy(launch, smem=shared, block=threads or launch["--block"])["blocks_per_sm"]
    if registers:
        assert occupancy(launch, smem=shared, regs=registers)["blocks_per_sm"]
