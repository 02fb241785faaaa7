"""`kmodel devices query` and `calibrate` over the stand-in, and the machine code of our kernels."""

import collections
import configparser
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, document, kmodel, located, rows
from pytest import approx
from standin import DRAM_PEAK, FP32_PEAK, machine

HELPERS = BUILD / "lib" / "kmodel"


def test_query_writes_a_file_that_loads_as_the_gpu():
    Path("gpu.ini").write_text(kmodel("devices", "query", env=machine(gpu="t4")).stdout)
    (device,) = document("roofline", "--device", "gpu.ini")["devices"]
    assert (device["name"], device["sm_count"]) == ("Tesla T4", 40)
    assert device["peak_flops"]["fp32"] == approx(2 * 40 * 64 * 1590e6)
    assert device["peak_bandwidth"]["dram"] == approx(320e9, 1e-3)


def test_the_gpu_present_is_the_default_device():
    answer = document("occupancy", "--block", 256, "--regs", 32, env=machine(gpu="t4", gpus=2))
    assert [device["id"] for device in answer["devices"]] == ["t4"]


def ceilings(**settings):
    table = rows("devices", "calibrate", "--save", "gpu.ini", env=machine(**settings))
    file = configparser.ConfigParser(inline_comment_prefixes=";", interpolation=None)
    file.read("gpu.ini")
    saved = {file[name]["name"]: file[name] for name in file if name.startswith("ceiling ")}
    return {row["name"]: row for row in table}, saved


def test_ceilings_are_measured_with_intervals_and_without_permission():
    table, saved = ceilings(percent=85, refusal=35)
    peaks = {
        "DRAM read": DRAM_PEAK,
        "DRAM copy": DRAM_PEAK,
        "FP32 FMA": FP32_PEAK,
        "FP64 FMA": FP32_PEAK / 2,
        "FP16 FMA": FP32_PEAK * 2,
    }
    for name, peak in peaks.items():
        low, value, high = (float(table[name][key]) for key in ("low", "value", "high"))
        assert value == approx(0.85 * peak, 0.01)
        assert 0.98 * value < low < value < high < 1.02 * value
        assert float(saved[name]["value"]) == approx(value / 1e9, 1e-4)
        assert not table[name]["remark"]
    assert "needs wgmma" in table["BF16 mma.sync"]["remark"]
    assert "DRAM read" in kmodel("roofline", "--device", "gpu.ini").stdout


def test_kernels_that_were_not_built_for_the_gpu_are_left_out():
    tensor = {
        gpu: [name.split()[0] for name in ceilings(gpu=gpu)[0] if "mma" in name]
        for gpu in ("v100", "t4")
    }
    assert tensor == {"v100": [], "t4": ["FP16", "FP16", "INT8"]}


def test_bandwidth_against_occupancy_and_the_launch_time():
    answer = document("devices", "calibrate", env=machine(gpu="t4"))
    rates = {row["warps_per_sm"]: row["bandwidth"] for row in answer["occupancy_sweep"]}
    assert max(rates) == 32
    for warps, rate in rates.items():
        assert rate == approx(0.9 * 320e9 * min(warps / 16, 1), 0.02)
    assert "empty kernel takes 2.00 us" in kmodel("devices", "calibrate", env=machine()).stdout


def test_a_ceiling_that_cannot_be_right_is_not_saved():
    table, saved = ceilings(percent=110)
    assert "left out" in table["DRAM read"]["remark"]
    assert "DRAM read" not in saved
    assert "above its rated clock" in table["FP32 FMA"]["remark"]
    assert "busy" in ceilings(percent=30)[0]["FP32 FMA"]["remark"]


@pytest.mark.parametrize(
    ("options", "settings", "status", "message"),
    [
        ([], {"gpus": 0}, 3, "finds no GPU"),
        ([], {"free_mib": 500}, 3, "too little GPU memory"),
        (["--gpu", "2"], {"gpus": 2}, 2, "the last GPU of this machine is 1"),
    ],
)
def test_calibration_that_cannot_run_says_why(options, settings, status, message):
    result = kmodel("devices", "calibrate", *options, env=machine(**settings), status=status)
    assert message in result.stderr
    assert not list(Path().iterdir())


def loops(binary, architecture):
    """The opcodes inside the loop of each kernel, from NVIDIA's disassembler."""
    machine()
    tool = located("KMODEL_CUOBJDUMP")
    env = {**os.environ, "PATH": f"{tool.parent}:{os.environ['PATH']}"}
    text = subprocess.check_output(
        [tool, "-sass", "-arch", architecture, binary], text=True, env=env
    )
    found = {}
    for function in text.split("Function : ")[1:]:
        code = re.findall(r"/\*(\w{4})\*/ +(?:@\S+ )?([\w.]+)([^;]*);", function)
        found[name := function.split()[0]] = collections.Counter()
        for at, opcode, operands in code:
            if opcode.startswith("BRA") and (to := int(operands.split()[-1], 16)) < int(at, 16):
                found[name].update(op for a, op, _ in code if to <= int(a, 16) < int(at, 16))
    return found


def count(opcodes, prefix):
    return sum(number for opcode, number in opcodes.items() if opcode.startswith(prefix))


def test_the_compiler_keeps_all_the_work_that_calibration_assumes():
    machine()
    command = [located("KMODEL_CUOBJDUMP"), "--list-elf", HELPERS / "kernels.fatbin"]
    built = set(re.findall(r"sm_\d+", subprocess.check_output(command, text=True)))
    assert {"sm_75", "sm_80", "sm_86", "sm_87", "sm_89", "sm_90"} <= built
    for architecture in built - {"sm_70"}:
        check_calibration_loops(architecture)


def check_calibration_loops(architecture):
    header = (ROOT / "collector/cuda/kernels.h").read_text()
    per_loop = {
        name: int(value) for name, value in re.findall(r"KM_(\w+)_PER_LOOP = (\d+)", header)
    }
    kernels = loops(HELPERS / "kernels.fatbin", architecture)
    for name, opcode in (("fma_fp64", "DFMA"), ("fma_fp32", "FFMA"), ("fma_fp16", "HFMA2")):
        assert count(kernels[name], opcode) == per_loop["FMAS"]
    for name in ("read_past_l1", "read_through_l1"):
        assert count(kernels[name], "LDG.E.128") == per_loop["LOADS"]
    assert count(kernels["copy"], "LDG.E.128") == count(kernels["copy"], "STG.E.128") == 1

    source = (ROOT / "collector/cuda/calibrate.c").read_text()
    rows_ = re.findall(r'\{"(mma_\w+)",[^}]*MMA\((\d+), (\d+), (\d+)\)', source)
    shapes = {name: "".join(shape) for name, *shape in rows_}
    tensor = [name for name in kernels if name.startswith("mma_")]
    assert len(tensor) >= 3
    for name in tensor:
        ((opcode, number),) = [item for item in kernels[name].items() if "MMA." in item[0]]
        assert opcode.split(".")[1].replace("x", "") == shapes[name]
        assert number == per_loop["MMAS"]


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_the_known_answer_kernels_do_what_their_answers_say(architecture):
    kernels = loops(BUILD / "tests/gpu/known", architecture)
    for name, letter in (("known_fp32", "F"), ("known_fp64", "D")):
        assert [count(kernels[name], letter + op) for op in ("ADD", "MUL", "FMA")] == [1, 1, 1]
    assert count(kernels["known_fp16"], "HFMA2") == 2
    assert kernels["known_fp16"]["HFMA2"] > 0  # HFMA2.MMA alone passes for loads of constants
    assert count(kernels["known_mma"], "HMMA.16816.F32") == 1


def compiled(helper, kernel):
    """The machine code of the PTX that a helper holds."""
    machine()
    pattern = rb"\.version[^\0]*" + kernel + rb"[^\0]*"
    Path("held.ptx").write_bytes(re.search(pattern, (HELPERS / helper).read_bytes())[0])
    cache = (BUILD / "CMakeCache.txt").read_text()
    nvcc = Path(re.search(r"CUDAToolkit_NVCC_EXECUTABLE:\w+=(.*)", cache)[1])
    subprocess.run([nvcc.with_name("ptxas"), "-arch=sm_90", "held.ptx", "-o", "cubin"], check=True)
    disassembler = located("KMODEL_CUOBJDUMP").with_name("nvdisasm")
    return subprocess.check_output([disassembler, "cubin"], text=True)


def test_the_cache_sweep_is_valid_ptx_that_only_reads():
    code = compiled("libkmodel-inject.so", b"kmodel_sweep")
    assert (code.count("LDG.E.128"), code.count("STG")) == (1, 0)


def test_the_self_check_has_one_fma_in_its_loop_and_copies_16_bytes():
    code = compiled("kmodel-cuda", b"kmodel_add")
    assert re.findall(r"\bF(?:FMA|ADD|MUL)\b", code) == ["FFMA"]
    assert (code.count("LDG.E.128"), code.count("STG.E.128")) == (1, 1)


def test_gsl_and_nvidias_libraries_never_meet():
    machine()
    for helper in ("kmodel-cuda", "libkmodel-inject.so"):
        assert not re.search(rb"\0(lib)?gsl[_.]", (HELPERS / helper).read_bytes())
    needed = subprocess.check_output(["readelf", "-d", BUILD / "bin/kmodel"], text=True)
    assert "libcu" not in needed
    command = ["nm", "-D", "--defined-only", "-j", HELPERS / "libkmodel-inject.so"]
    exported = subprocess.check_output(command, text=True).split()
    assert [name for name in exported if name[0] != "_"] == [
        "InitializeInjection",
        "InitializeInjectionNvtx2",
    ]
