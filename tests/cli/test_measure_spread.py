"""A sample that is spread over several launches joins only those that did the same work."""

import pytest
from standin import THREADS, Run, seconds

BLOCKS = 4096
FFMA = "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"


def in_turns(name, *fmas, times=20):
    return [f"launch:{name}:1:{BLOCKS}:{each}:0" for each in fmas] * times


def joined(kernel):
    """Of each sample with FLOPs, its time in tenths of a microsecond and its FMAs for a thread."""
    return {
        (round(sample["seconds"] * 1e7), sample["metrics"][FFMA] / (BLOCKS * THREADS))
        for sample in kernel["counted"]
        if FFMA in sample["metrics"]
    }


def truth(*fmas):
    return {(round(seconds(BLOCKS, each, 0) * 1e7), each) for each in fmas}


@pytest.mark.parametrize("fmas", [(1000, 4000), (3072, 4096), (100, 9000, 1000)])
def test_sizes_inside_a_struct_tell_launches_apart(fmas):
    assert joined(Run("stream", *in_turns("struct", *fmas))["struct"]) == truth(*fmas)


def test_a_struct_that_always_changes_loses_no_counts_if_the_work_is_the_same():
    steps = [f"launch:struct:1:{BLOCKS}:100:{padding % 3}" for padding in range(4)]
    assert {fmas for _, fmas in joined(Run("stream", *steps)["struct"])} == {100}


def test_flops_that_depend_on_the_data_are_not_given_the_time_of_another_launch():
    run = Run("stream", *in_turns("data", 1000, 4000))
    assert not joined(run["data"])
    assert "the launches did different work" in run.said


def test_one_slow_launch_costs_no_counts():
    steps = (*in_turns("data", 90000, times=1), *in_turns("data", 1000, times=3))
    assert joined(Run("stream", *steps)["data"]) == truth(1000)


def test_a_kernel_that_was_counted_alone_is_watched_once_it_has_company():
    """Its first launch finds the flag set."""
    alone = ("flag", "launch:wait:1:1:0:0")
    run = Run(*alone, "stream", *["launch:wait:1:1:0:0", "launch:release:1:1:0:0"] * 3)
    assert run["wait"]["launches"] == 4
    assert "wait was only timed" in run.said
