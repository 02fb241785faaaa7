import pytest
from harness import corpus, document, kmodel, tsv


def test_launches_that_others_got_wrong():
    cases = tsv(corpus("../cases/occupancy.tsv"))
    assert cases
    for case in cases:
        blocks = int(case["blocks_per_sm"])
        options = ["--device", case["device"], *case["options"].split()]
        result = document("occupancy", *options, status=0 if blocks else 1)["kernels"][0]
        assert result["occupancy"]["blocks_per_sm"] == blocks, case
        assert result["occupancy"]["clusters"] == (int(case["clusters"] or 0) or None), case


def test_one_launch_names_its_limiter_and_its_neighbours():
    text = kmodel("occupancy", "--device", "h100", "--block", 256, "--regs", 64).stdout
    assert "50% occupancy, 4 blocks and 32 of 64 warps per SM, limited by registers" in text
    assert "48 registers" in text and "5 blocks (62.5%)" in text
    assert "65 would drop to 3 blocks (37.5%)" in text


@pytest.mark.parametrize(
    "options, words",
    [
        ("8.9 --block 512 --regs 162", ["too many resources", "384 threads", "128 registers"]),
        ("8.6 --block 256 --regs 32 --smem 101377", ["invalid argument", "1 byte more", "101376"]),
        ("8.0 --block 33x33 --regs 32", ["invalid configuration", "65 over", "at most 1024"]),
        ("8.0 --block 1x1x128 --regs 32", ["invalid configuration", "64"]),
    ],
)
def test_a_failing_launch_gets_its_error_and_the_nearest_legal_one(options, words):
    text = kmodel("occupancy", "--device", *options.split(), status=1).stdout
    assert "cannot launch" in text
    for word in words:
        assert word in text


def test_the_opt_in_is_named_only_above_48_kib():
    launch = ["occupancy", "--device", "8.9", "--block", 256, "--regs", 32, "--smem"]
    assert "opt-in" in kmodel(*launch, 49153).stdout
    assert "opt-in" not in kmodel(*launch, "48K").stdout


def test_over_the_default_devices_a_launch_fails_only_if_it_fits_none():
    kernels = document("occupancy", "--block", 256, "--regs", 32, "--smem", "200K")["kernels"]
    assert {kernel["occupancy"]["blocks_per_sm"] for kernel in kernels} == {0, 1}
    kmodel("occupancy", "--block", 256, "--regs", 32, "--smem", "300K", status=1)


def test_explain_shows_the_allocation():
    text = kmodel("occupancy", "--device", "8.0", "--block", 224, "--regs", 92, "--explain").stdout
    assert "3072" in text  # 92 x 32 = 2944, in units of 256


@pytest.mark.parametrize(
    "options, words",
    [
        ("--block 0", ["--block", "1 to"]),
        ("--block 256 --regs 300", ["--regs", "1 to 255"]),
        ("--block 256 --regs 1,5", ["--regs", "1,5"]),
        ("--block 1,024", ["--block", "without commas"]),
        ("--block 256 --smem 49.152", ["--smem", "whole number"]),
        ("--block 256 --device a101", ["a101", "a100"]),
        ("--block 256 --device 4091", ["rtx-4090"]),
        ("--block 256 --registers 32", ["--regs"]),
        ("--block 256 --min-occupancy 0.5", ["write 50"]),
        ("--block 256 --gpu t4", ["--device"]),
        ("--block", ["--block needs a value"]),
        ("--block 256 --format yaml", ["yaml", "markdown"]),
        ("missing.ncu-rep", ["missing.ncu-rep", "No such file"]),
    ],
)
def test_bad_usage_gets_one_line_with_the_cure(options, words):
    result = kmodel("occupancy", *options.split(), status=2)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    for word in words:
        assert word in result.stderr


def test_saved_code_does_not_pass_a_gate_on_a_gpu_that_cannot_load_it():
    entry = "ptxas info    : Compiling entry function '{}' for '{}'\n"
    used = "ptxas info    : Used 32 registers\n"
    log = entry.format("a", "sm_80") + used + entry.format("b", "sm_86") + used
    kmodel("occupancy", "-", "--block", 256, "--save", "saved.occ", input=log)
    gate = ["saved.occ", "--min-occupancy", 50, "--device"]
    assert len(document("occupancy", *gate, "rtx-3090")["kernels"]) == 2
    entries = document("occupancy", *gate, "t4", status=1)["kernels"]
    assert [entry["occupancy"]["theoretical"] for entry in entries] == [None, None]


def test_a_grid_must_be_whole_clusters_in_each_dimension():
    launch = ["occupancy", "--device", "h100", "--block", 128, "--regs", 32, "--cluster", "2x2"]
    kmodel(*launch, "--grid", "4x2")
    kmodel(*launch, "--grid", 8, status=1)
