"""`kmodel occupancy --recompile` and bare PTX, against ptxas and nvcc themselves."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from compilers import nvcc, ptxas_figures
from harness import document, kmodel, rows
from machine_code import build, path_with

OBJECT = "-c -arch=sm_80"
ROOMY = ["--kernel", "roomy", "--block", "256"]


def ptx():
    return build("-ptx -arch=sm_80", name="k.ptx")


def ptxas(*options, architecture=80):
    """(registers, spill bytes) by kernel."""
    command = ["ptxas", f"-arch=sm_{architecture}", "-v", "-o", "out.cubin", ptx(), *options]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {found[0]: (found[2], found[6]) for found in ptxas_figures(log)}


def recompiled(*arguments, **options):
    return document("occupancy", "--recompile", *arguments, **options)


def blocks_of_256(registers):
    """On sm_80, whose 65536 registers go to warps in units of 256."""
    return min(8, 65536 // (-(-registers // 8) * 8 * 256))


@pytest.mark.parametrize("path", [ptx, lambda: build(OBJECT)], ids=["ptx", "object"])
def test_each_cap_that_gains_a_block_gives_what_ptxas_gives(path):
    plain, *capped = recompiled(path(), *ROOMY)["recompiled"]
    assert (plain["cap"], plain["registers"], plain["spill_bytes"]) == (None, *ptxas()["roomy"])
    steps = [cap for cap in range(255, 31, -1) if blocks_of_256(cap) > blocks_of_256(cap + 1)]
    assert [row["cap"] for row in capped] == [cap for cap in steps if cap < plain["registers"]]
    for row in capped:
        made = ptxas("-e", "roomy", f"-maxrregcount={row['cap']}", "--override-directive-values")
        assert row["compiles"] is True
        assert (row["registers"], row["spill_bytes"]) == made["roomy"]
        assert row["blocks_per_sm"] == blocks_of_256(row["registers"])
        assert row["free"] is (row["spill_bytes"] == 0)
    assert {row["free"] for row in capped} == {True, False}


def test_following_the_advice_gives_what_it_promises():
    answer = recompiled(build(OBJECT), *ROOMY)
    best = [row for row in answer["recompiled"] if row["free"]][-1]
    advice = [each["text"] for each in answer["advice"] if each["code"] == "free_cap"]
    assert f"replace its __launch_bounds__ with __maxnreg__({best['cap']})" in advice[0]
    (after,) = rows("occupancy", build(f"{OBJECT} -DCAP=__maxnreg__({best['cap']})"), *ROOMY)
    assert (int(after["blocks_per_sm"]), after["stack_bytes"]) == (best["blocks_per_sm"], "0")


def test_where_every_cap_spills_none_is_called_free():
    answer = recompiled(build(OBJECT), "--kernel", "spilling", "--block", "1024")
    assert [(row["cap"], row["free"]) for row in answer["recompiled"]] == [
        (None, False),
        (32, False),
    ]
    assert answer["advice"][-1]["code"] == "costly_cap"


def test_the_builds_own_options_are_reused_but_none_that_names_a_file():
    content = build(
        "-c -arch=sm_80 -DCAP= -Xptxas -O1,-maxrregcount=56,--warn-on-spills"
    ).read_bytes()
    Path("k.o").write_bytes(content.replace(b"--warn-on-spills", b"-optf kept -o ab"))
    assert Path("k.o").read_bytes() != content
    answer = recompiled("k.o", *ROOMY)
    assert answer["recompiled"][0]["registers"] == answer["kernels"][0]["launch"]["registers"] <= 56
    assert answer["recompiled"][-1]["registers"] == 32
    assert [path.name for path in Path().iterdir()] == ["k.o"]


def test_a_bare_ptx_file_gets_its_real_resources_for_each_gpu():
    table = rows("occupancy", ptx(), "--device", "sm_86", "--device", "sm_90", "--block", "256")
    for architecture in 86, 90:
        assert ptxas(architecture=architecture) == {
            row["mangled"]: (int(row["registers"]), int(row["spill_bytes"]))
            for row in table
            if row["device"] == f"sm_{architecture}"
        }


def test_a_kernel_that_is_ptx_only_is_compiled_when_asked():
    arguments = [build(OBJECT), "--device", "sm_120", *ROOMY]
    assert rows("occupancy", *arguments)[0]["registers"] == ""
    assert "--recompile" in kmodel("occupancy", *arguments).stdout
    answer = recompiled(*arguments)
    assert answer["kernels"][0]["launch"]["registers"] == ptxas(architecture=120)["roomy"][0]


def test_a_triton_cache_is_compiled_with_its_own_launch():
    Path("cache/key").mkdir(parents=True)
    shutil.copy(ptx(), "cache/key/roomy.ptx")
    ptxas("-e", "roomy")
    shutil.move("out.cubin", "cache/key/roomy.cubin")
    Path("cache/key/roomy.json").write_text(json.dumps({"num_warps": 8, "shared": 36 << 10}))
    for path in "cache", "cache/key/roomy.ptx":
        answer = recompiled(path, "--kernel", "roomy")
        assert answer["recompiled"][-1]["blocks_per_sm"] == 164 // (36 + 1)
        assert "maxnreg=" in answer["advice"][-1]["text"]


def test_a_cap_that_ptxas_refuses_does_not_spoil_the_other_kernels():
    Path("ptxas").write_text(
        '#!/bin/sh\ncase "$*" in *spilling*maxrregcount=32*)\n'
        'echo "ptxas fatal   : Insufficient registers (32)" >&2; exit 255;; esac\n'
        f'exec {shutil.which("ptxas")} "$@"\n'
    )
    Path("ptxas").chmod(0o755)
    table = recompiled(build(OBJECT), "--block", "256", env=path_with(Path("ptxas").resolve()))
    lowest = {row["kernel"]: row for row in table["recompiled"] if row["cap"] == 32}
    assert (lowest["roomy"]["compiles"], lowest["roomy"]["registers"]) == (True, 32)
    refused = lowest["spilling"]
    assert (refused["compiles"], refused["registers"], refused["blocks_per_sm"]) == (
        False,
        None,
        None,
    )
    assert refused["error"] == "Insufficient registers (32)"


def test_ptx_that_is_too_new_is_told_once_and_blames_no_cap():
    for name, text in ("new", ".version 99.9"), ("old", r"\g<0>"):
        Path(f"{name}.ptx").write_text(re.sub(r"\.version \S+", text, ptx().read_text()))
        shutil.copy(build("-cubin -lineinfo -arch=sm_80"), f"{name}.cubin")
    assert "99.9" in kmodel("occupancy", "new.cubin", "--recompile", status=2).stderr
    answer = recompiled("new.cubin", "old.cubin", "--block", "256")
    assert {row["cap"] for row in answer["recompiled"] if not row["compiles"]} == {None}
    assert [each["code"] for each in answer["caveats"]].count("ptx_refused") == 1


def test_what_is_missing_is_named():
    nvcc()
    bare = {"env": {"PATH": "/nonexistent"}}
    assert "ptxas" in kmodel("occupancy", ptx(), "--recompile", status=3, **bare).stderr
    assert rows("occupancy", ptx(), **bare)[0]["architecture"] == "compute_80"
    cubin = build("-cubin -lineinfo -arch=sm_80")
    assert "needs PTX" in kmodel("occupancy", cubin, "--recompile", status=2).stderr
    assert "--regs" in kmodel("occupancy", ptx(), "--recompile", "--regs", "32", status=2).stderr
    Path("bad.ptx").write_text(ptx().read_text().replace("fma.rn.f32", "fmx.rn.f32"))
    assert "fmx" in kmodel("occupancy", "bad.ptx").stderr
    kmodel("occupancy", "bad.ptx", "--block", "256", "--min-occupancy", "1", status=1)


def test_without_a_block_the_caps_are_those_of_a_usual_one():
    lines = ptx().read_text().splitlines()
    Path("free.ptx").write_text("\n".join(line for line in lines if not line.startswith(".m")))
    unknown = recompiled("free.ptx", "--kernel", "roomy")
    assert any(row["cap"] for row in unknown["recompiled"])
    assert unknown["recompiled"] == recompiled("free.ptx", *ROOMY)["recompiled"]
    assert "usual_block" in [caveat["code"] for caveat in unknown["caveats"]]
