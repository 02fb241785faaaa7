"""`kmodel predict`, on kernels whose time elsewhere follows from a short calculation."""

import random
import re
import subprocess
import sys

import pytest
from figures import picture
from harness import KMODEL, ROOT, SAMPLES, corpus, document, kmodel, rows
from pytest import approx
from runs import DRAM_HZ, SM_HZ, busy, dram, instructions, kernel, run
from traces import Tensor, Trace

A100, H100 = "a100-sxm4-80gb", "h100-sxm5-80gb"

# From the datasheets: SMs x MHz, and DRAM in bytes per second, of which about 90% can be reached.
A100_CYCLES, H100_CYCLES = 108 * 1410, 132 * 1980
A100_DRAM, H100_DRAM = 2039e9, 3352e9
MANY = 108 * 132 * 32  # blocks, which both GPUs share out evenly


def streaming(name="copy", seconds=1e-2, **changes):
    metrics = {**dram(0.89 * A100_DRAM * seconds), **instructions()}
    return kernel(name, seconds, metrics, **{"grid": MANY, **changes})


def computing(name="sum", seconds=1e-2, hz=1410e6, **changes):
    """Every FP32 lane of an A100 is busy in every cycle."""
    metrics = {**dram(0), **instructions(ffma=108 * 64 * hz * seconds), **busy(sm=100), SM_HZ: hz}
    return kernel(name, seconds, metrics, **{"grid": MANY, **changes})


def waiting(name="chase", **changes):
    """Its counters show that no unit is busy."""
    metrics = {**dram(0), **instructions(), **busy(sm=2, memory=2, dram=0, l2=1)}
    return kernel(name, 1.0, metrics, **{"grid": MANY, **changes})


def predict(*arguments, **options):
    return document("predict", *arguments, **options)["predictions"]


def one(entry, *arguments, device=A100, **options):
    (row,) = predict(run(entry, device=device), *arguments, **options)
    return row


def codes(result):
    return {caveat["code"] for caveat in result["caveats"]}


def test_a_stream_follows_the_bandwidth():
    row = one(streaming(), "--device", H100)
    assert row["seconds"] == approx(1e-2 * A100_DRAM / H100_DRAM, rel=0.02)
    assert row["low_seconds"] < row["seconds"] < row["high_seconds"]
    assert (row["kernel"], row["device"], row["launches"]) == ("copy", H100, 1)
    assert (row["bound"], row["basis"], row["caveats"]) == ("dram", "work", [])


def test_in_band_ecc_costs_a_ninth_of_the_bandwidth():
    with_ecc, without = (one(streaming(), "--device", gpu)["seconds"] for gpu in ("a10", "a40"))
    assert with_ecc / without == approx(696 / 600 * 9 / 8, rel=0.01)


def test_arithmetic_follows_the_lanes_and_the_clock():
    row = one(computing(), "--device", H100)
    assert row["seconds"] == approx(1e-2 * A100_CYCLES / H100_CYCLES / 2, rel=0.01)
    assert (row["bound"], row["basis"]) == ("compute", "units")


def test_a_busy_sm_is_not_taken_for_more_than_its_fp64_pipe():
    """The basic sets say how busy the SM is, but not with what."""
    metrics = {**dram(0), **instructions(dadd=0.9 * 2 * 82 * 1695e6), **busy(sm=90)}
    row = one(kernel("k", 1.0, metrics, grid=MANY), "--device", A100, device="rtx-3090")
    assert row["seconds"] == approx(2 * 82 * 1695 / (32 * A100_CYCLES), rel=0.1)
    assert "fp64_rate" in row["caveats"]


def test_a_kernel_of_one_block_gains_nothing_from_more_sms():
    row = one(waiting(grid=1, block=32), "--device", H100, "--clock", "1410")
    assert (row["seconds"], row["bound"]) == (approx(1, rel=0.01), "launch")


@pytest.mark.parametrize("clock", ["705", "705MHz", "0.705 GHz"])
def test_the_sm_clock_slows_arithmetic_but_hardly_a_stream(clock):
    assert one(computing(), "--clock", clock)["seconds"] == approx(2e-2)
    assert one(streaming(), "--clock", 1200)["seconds"] == approx(1e-2, rel=0.01)


def test_the_memory_clock_slows_a_stream_alone():
    assert one(streaming(), "--memory-clock", 796.5)["seconds"] == approx(2e-2, rel=0.01)
    assert one(computing(), "--memory-clock", 796.5)["seconds"] == approx(1e-2)


def test_with_no_target_it_gives_the_time_at_the_boost_clock():
    path = run(computing(hz=705e6), device=A100)
    (row,) = predict(path)
    assert (row["measured_sm_hz"], row["sm_hz"]) == (705e6, 1410e6)
    assert row["seconds"] == approx(5e-3)
    text = kmodel("predict", path, "--device", H100).stdout
    assert "705 MHz (as recorded)" in text and "1980 MHz (its nominal boost clock)" in text
    assert "the kernels would take 5.00 ms" in text


def test_an_assumed_clock_is_called_so():
    assert "assumed_clock" in codes(document("predict", run(kernel()), "--device", H100))


def test_no_change_gives_the_measured_time_and_faster_clocks_never_hurt():
    draw = random.Random(1)
    entries = []
    for number in range(200):
        seconds = 10 ** draw.uniform(-6, -1)
        metrics = {SM_HZ: 1200e6, DRAM_HZ: 1593e6, **dram(draw.random() * A100_DRAM * seconds)}
        metrics |= instructions(**{draw.choice(["dfma", "ffma"]): draw.random() * 4e12 * seconds})
        shape = {"grid": int(10 ** draw.uniform(0, 6)), "block": 32 * draw.randint(1, 32)}
        entries.append(kernel(f"k{number}", seconds, metrics, **shape))
    path = run(*entries, device=A100)
    for row in predict(path, "--clock", 1200):
        assert row["seconds"] == approx(row["measured_seconds"])
    for option in (("--clock", 1400), ("--memory-clock", 1800)):
        for row in predict(path, *option):
            assert 1 - 1e-9 <= row["speed_up"] <= 1400 / 1200 + 1e-9
    for row in predict(path, "--device", "t4", "--device", "b200"):
        assert 0 < row["low_seconds"] <= row["seconds"] <= row["high_seconds"]


def test_less_input_gives_a_wider_interval():
    def width(entry):
        row = one(entry, "--device", "l40s")
        return row["high_seconds"] / row["low_seconds"], row

    (narrow, _), (wide, row) = width(streaming()), width(kernel("k", 1e-2, grid=MANY))
    assert wide > 2 * narrow
    assert (row["basis"], row["bound"], row["caveats"]) == ("time", None, ["time_only"])
    assert row["high_seconds"] > 1e-2 * A100_DRAM / 864e9 * 0.9  # it may be a stream


def test_unknown_registers_do_not_stop_it():
    row = one(streaming(registers=None), "--device", H100)
    assert row["seconds"] == approx(1e-2 * A100_DRAM / H100_DRAM, rel=0.02)
    assert row["caveats"] == ["assumed_resources"]


def test_a_library_product_follows_the_rate_that_products_reach():
    """Its own launch does not matter, since the target has another kernel."""
    entry = kernel("ampere_bf16_s16816gemm_bf16_256x128_tn", 1e-2, shared=160 << 10)
    counts = "gemm:flops=2.7T,bytes=0,precision=tensor_bf16"
    row = one(entry, "--device", H100, "--expect", counts)
    assert row["seconds"] == approx(1e-2 * 271.2 / 794.5, rel=0.01)  # the best measured, in TFLOP/s
    assert row["basis"] == "product"
    assert one(entry, "--device", "l4")["seconds"] > 1e-2
    assert one(entry, "--device", "t4", status=2)["caveats"] == ["no_unit"]
    assert one(kernel("my_sgemm_tiled"), "--device", H100)["basis"] == "time"


def test_a_tiny_product_may_be_no_slower_on_a_smaller_gpu():
    """Its work takes under 0.2 us on either, and the L4 has the higher clock."""
    entry = kernel("ampere_bf16_s16816gemm_bf16_64x64_tn", 8e-6)
    counts = "gemm:flops=1M,bytes=16K,precision=tensor_bf16"
    row = one(entry, "--device", "l4", "--expect", counts)
    assert row["low_seconds"] < 8e-6 < row["high_seconds"]


def test_a_kernel_that_cannot_launch_is_left_out_of_the_total():
    path = run(streaming(), streaming("big", 3e-2, shared=120 << 10), device=A100)
    result = document("predict", path, "--device", "rtx-4090", "--device", "a30")
    assert [(t["device"], t["covered_share"]) for t in result["targets"]] == [
        ("a30", 1),
        ("rtx-4090", approx(0.25)),
    ]
    (declined,) = [row for row in result["predictions"] if row["seconds"] is None]
    assert (declined["kernel"], declined["caveats"]) == ("big", ["cannot_launch"])
    assert "more shared memory than" in kmodel("predict", path, "--device", "rtx-4090").stdout


def test_twice_the_warps_halve_a_wait():
    row = one(waiting(block=32, shared=150 << 10), "--smem", "75K")
    assert row["blocks_per_sm"] == 2
    assert row["seconds"] == approx(0.5, rel=0.06)


def test_more_warps_do_not_help_a_full_unit():
    row = one(computing(registers=128), "--regs", 32)
    assert (row["seconds"], row["caveats"]) == (approx(1e-2, rel=1e-3), ["may_spill"])


def test_another_block_keeps_the_threads():
    row = one(streaming(grid=1000, block=256), "--block", 96)
    assert (row["grid"], row["block"]) == ("2667", "96")
    sweep = document("predict", run(waiting(), device=A100), "--block", "32..96:32")["targets"]
    assert sweep[-1]["name"] == "32 threads"  # an SM holds 32 blocks, so half its warps


def test_another_shape_of_block_is_declined():
    result = kmodel("predict", SAMPLES, "--kernel", "Sobel", "--block", "32x8", status=2)
    assert "two or three dimensions" in result.stdout


def test_targets_are_ranked_in_tables_and_charts():
    arguments = (run(streaming(), device=A100), *(f"--device={d}" for d in ("t4", H100, "a30")))
    targets = document("predict", *arguments)["targets"]
    assert [target["device"] for target in targets] == [H100, "a30", "t4"]
    assert [row["device"] for row in rows("predict", *arguments)] == [H100, "a30", "t4"]
    expected = [1e3 * target["seconds"] for target in targets] + [10]
    assert picture("predict", *arguments).bars() == approx(expected, rel=0.01)


def test_one_target_is_an_arrow_on_the_roofline():
    entry = kernel("k", 1e-2, {**dram(1.8e10), **instructions(ffma=0.9e10)}, grid=MANY)
    chart = picture("predict", run(entry, device=A100), "--device", H100)
    points = sorted({chart.values(mark.x, mark.y)[::-1] for mark in chart.kernel_marks()})
    assert points[0] == approx((1.8, 1), rel=0.03)
    assert points[-1] == approx((1.8 * H100_DRAM / A100_DRAM, 1), rel=0.03)


def test_the_steps_add_up():
    result = document(
        "predict", SAMPLES, "--kernel", "addConstDouble3", "--device", "t4", "--explain"
    )
    steps = {step["part"]: step["predicted"] for step in result["steps"]}
    others = ["DRAM", "L2", "Starting blocks", "Rounds of blocks", "Unexplained wait", "FP64 pipe"]
    body = sum(steps.get(part, 0) ** 4 for part in others) ** 0.25
    assert steps["Launch floor"] + body == approx(result["predictions"][0]["seconds"], rel=0.01)


def test_an_unknown_gpu_must_be_named():
    path = run(streaming(), device={"name": "Lab GPU", "compute_capability": "8.0"})
    assert "--from" in kmodel("predict", path, "--device", H100, status=2).stdout
    (row,) = predict(path, "--device", H100, "--from", A100)
    assert row["seconds"] == approx(1e-2 * A100_DRAM / H100_DRAM, rel=0.02)


def test_files_of_version_1_predict_as_new_ones():
    new = ("_cycles", "_share", "l2_slice_bytes", "l2_bytes_per_cycle", "inband_ecc")
    gpu = document("roofline", "--device", "a10")["devices"][0]
    old = {key: value for key, value in gpu.items() if not key.endswith(new)}
    times = [one(streaming(), "--device", H100, device=device)["seconds"] for device in (gpu, old)]
    assert times[0] == times[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--device", "sm_90"), "has no SM count"),
        (("--clock", "1.4"), "write it as 1410"),
        (("--clock", "fast"), "write it as 1410"),
        (("--block", "32..1024:1", "--regs", "16..64"), "more than 1024 targets"),
    ],
)
def test_bad_targets(arguments, message):
    assert message in kmodel("predict", SAMPLES, *arguments, status=2).stderr


@pytest.mark.parametrize(("seconds", "verdict"), [(6.1e-3, "agrees"), (2e-2, "unexplained")])
def test_validate_holds_a_prediction_against_a_run(seconds, verdict):
    first = run(streaming(), device=A100, path="a.occ")
    second = run(kernel("copy", seconds, grid=MANY), device=H100, path="b.occ")
    checks = document("validate", first, second)["checks"]
    (check,) = [check for check in checks if check["check"] == "predicted time"]
    assert check["predicted"] == approx(1e-2 * A100_DRAM / H100_DRAM, rel=0.02)
    assert (check["measured"], check["verdict"]) == (approx(seconds), verdict)
    assert all(c["check"] != "predicted time" for c in document("validate", first, first)["checks"])


@pytest.mark.parametrize(
    ("question", "median", "ninetieth"),
    [("from FLOPs and bytes", 10, 43), ("Clock: SM", 2, 8), ("GPU: streaming operators", 5, 20)],
)
def test_errors_on_real_pairs(question, median, ninetieth):
    command = [
        sys.executable,
        ROOT / "tests/bench/predictions.py",
        KMODEL,
        corpus("pairs"),
        question,
    ]
    cells = subprocess.check_output(command, text=True).splitlines()[2].split(" | ")
    errors = [float(figure) for figure in cells[2].split(" / ")]
    assert errors[0] <= median and errors[1] <= ninetieth
    assert int(cells[3].strip("%")) >= 72


def test_occupancy_advice_quotes_the_gain_of_a_measured_kernel():
    """A third block shortens a wait by up to a third."""
    path = run(waiting(block=32, shared=75 << 10), device=A100)
    texts = {advice["code"]: advice["text"] for advice in document("occupancy", path)["advice"]}
    (change,) = re.findall(r"change the time by (-\d+)%", texts["less_shared_memory"])
    assert -34 <= int(change) <= -29
    typed = kmodel("occupancy", "--device", A100, "--block", 32, "--regs", 32, "--smem", "75K")
    assert "predicted" not in typed.stdout


def test_short_blocks_leave_their_places_empty():
    """Blocks of one warp that are replaced every 300 cycles are resident for half of the time."""
    rounds = 1000
    entry = kernel(seconds=rounds * 300 / 1410e6, block=32, grid=108 * 32 * rounds)
    (result,) = document("occupancy", run(entry, device=A100))["kernels"]
    assert result["occupancy"]["expected"] == approx(0.5 / 2, rel=0.01)


def traced():
    """On an A100 with 1555 GB/s: a product and a sum that run near their roofs, and a mystery."""
    square, long = Tensor(8192, 8192), Tensor(2**28)
    trace = Trace().call("aten::mm", square, square, kernels=["product"], each=4400)
    trace.call("aten::add", long, long, 1, kernels=["sum"], each=1170)
    return trace.call("mine::op", long, kernels=["ampere_sgemm_128x64_nn", "other"], each=1000)


def test_operators_and_their_kernels_are_predicted_from_shapes():
    arguments = ("-", "--device", H100)
    kernels = {row["kernel"]: row for row in predict(*arguments, input=traced().text())}
    operators = predict(*arguments, "--group", "operator", input=traced().text())
    mm, mine, add = operators
    assert [row["basis"] for row in (mm, add)] == ["product", "work"]
    assert add["seconds"] == approx(1170e-6 * 1555 / 3352, rel=0.03)
    assert mm["seconds"] == approx(4400e-6 * 312 / 989, rel=0.1)
    assert (kernels["product"]["seconds"], kernels["sum"]["seconds"]) == approx(
        (mm["seconds"], add["seconds"])
    )
    both = kernels["ampere_sgemm_128x64_nn"]["seconds"] + kernels["other"]["seconds"]
    assert mine["seconds"] == approx(both)
    assert "Operator" in kmodel("predict", *arguments, input=traced().text()).stdout


@pytest.mark.parametrize("group", ["shape", "operator"])
def test_idle_time_transfers_and_communication_are_not_scaled(group):
    trace = Trace().call("aten::add", Tensor(2**28), Tensor(2**28), 1, each=1170)
    trace.launch("Memcpy HtoD (Pageable -> Device)", 3000, 2000, call="cudaMemcpyAsync", bytes=8)
    trace.launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 5000, 1000)
    result = document("predict", "-", "--device", H100, "--group", group, input=trace.text())
    (target,) = result["targets"]
    assert (target["measured_seconds"], target["covered_share"]) == approx((1170e-6, 1))
    assert target["run_seconds"] == approx(5000e-6 - 1170e-6 + target["seconds"])
