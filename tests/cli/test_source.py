"""`kmodel source`, against Nsight Compute and nvdisasm, and on reports that the tests write."""

import csv
import gzip
import json
import os
import random
import re
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import SAMPLES, corpus, document, kmodel, located, rows, sh
from machine_code import (
    SOURCE,
    build,
    disassemble,
    line_of,
    nvdisasm,
    path_with,
    section,
    section_range,
)
from packs import unpacked
from reports import A100, Instances, Launch, message, resources, source, write
from standin import machine, script

LINEINFO = "-cubin -lineinfo -arch=sm_80"
BASE = 0x7F0000100000
STALLED = "smsp__pcsamp_warps_issue_stalled_"
NCU_SAMPLES = ["sobelDouble", "sobelFloat", "transposeCoalesced", "transposeNoBankConflicts"]
NCU_SAMPLES += ["addConstDouble", "addConstDouble3"]


def sample(name):
    return next(located("KMODEL_NSIGHT").glob(f"extras/samples/*/{name}.ncu-rep"))


def module(cubin, addresses, files=None):
    functions = [(1, message((1, name), (2, address))) for name, address in addresses.items()]
    return [*source(cubin, files), (9, message(*functions))]


def launch(name, counters, starts=(BASE,), **more):
    """`counters` has each metric's values by offset from BASE."""
    metrics = {**A100, **resources(32), "gpu__time_duration.sum": 8e4, **more.pop("metrics", {})}
    metrics["launch__function_pcs"] = Instances(len(starts), dict(enumerate(starts)))
    for metric, values in counters.items():
        metrics[metric] = {BASE + offset: value for offset, value in values.items()}
    return Launch(name, metrics, source=0, **more)


def profiled(flags=LINEINFO, name="nested", files=None, version=13):
    """A report in which the instruction at offset 16 n ran n + 1 times, and had two samples."""
    cubin = build(flags, version)
    code = disassemble(cubin)[name]
    counters = {
        "inst_executed": {each.offset: each.offset // 16 + 1 for each in code},
        STALLED + "wait": {each.offset: 2 for each in code},
    }
    write("r.ncu-rep", [launch(name, counters)], [module(cubin.read_bytes(), {name: BASE}, files)])
    return code


def lines(*arguments, **options):
    return document("source", *arguments, **options)["lines"]


def codes(*arguments, **options):
    return {caveat["code"] for caveat in document("source", *arguments, **options)["caveats"]}


# Against Nsight Compute


@pytest.mark.parametrize("name", NCU_SAMPLES)
def test_lines_and_instructions_equal_those_of_ncu(name):
    ncu = [located("KMODEL_NSIGHT") / "ncu", "--import", sample(name), "--page", "source"]
    theirs = list(csv.DictReader(sh(*ncu, "--print-source", "cuda,sass", "--csv").splitlines()[2:]))
    columns = {
        "instructions": "Instructions Executed",
        "samples": "# Samples",
        "excess_sectors": "L2 Theoretical Sectors Global Excessive",
        "excess_wavefronts": "L1 Wavefronts Shared Excessive",
    }

    def figures(row):
        return {key: int(row.get(title, 0)) for key, title in columns.items()}

    by_address = {int(r["Address"], 16): figures(r) for r in theirs if r["Address"][:2] == "0x"}
    by_line = {int(row["Line No"]): figures(row) for row in theirs if row["Line No"]}
    ours = document("source", sample(name), "--innermost", "--sass")
    for row in ours["sass"]:
        assert {key: row[key] for key in columns} == by_address[min(by_address) + row["offset"]]
    for key in columns:
        assert sum(row[key] for row in ours["lines"]) == sum(f[key] for f in by_address.values())
    # ncu credits one instruction of Sobel both to the inlined line and to its call, on line 109.
    for row in ours["lines"]:
        assert {key: row[key] for key in columns} == by_line[row["line"]] or row["line"] == 109


def test_inlined_code_lands_on_the_call_and_the_inlined_line_is_named():
    inner = {row["line"]: row["samples"] for row in lines(sample("sobelDouble"), "--innermost")}
    hottest = lines(sample("sobelDouble"))[0]
    inlined = sum(samples for line, samples in inner.items() if line < 86)  # above the kernel
    assert (hottest["line"], hottest["samples"]) == (109, inner[109] + inlined)
    assert "GetPixel" in hottest["text"]
    text = kmodel("source", sample("sobelDouble")).stdout
    assert re.search(r"\n  in 78 .* return pImg", text)
    assert re.search(r"\n123 .*\n  added .* __cuda_sm20_div_f64_slowpath", text)


@pytest.mark.parametrize(
    ("name", "code", "place"),
    [
        ("transposeCoalesced", "bank_conflicts", r"sharedBankConflicts\.cu:95"),
        ("addConstDouble3", "uncoalesced_access", r"Accesses\.cu:(55 and 59|59 and 55)"),
        ("sobelDouble", "fp64", r"instructionMix\.cu:11[01] and "),
    ],
)
def test_a_finding_names_its_line_instead_of_how_to_get_it(name, code, place):
    findings = document("report", sample(name))["findings"]
    assert re.search(place, next(each for each in findings if code in each.values())["place"])
    text = kmodel("report", sample(name)).stdout
    assert re.search(place, text) and "-lineinfo" not in text


@pytest.mark.parametrize(
    "name", ["rtx3070-2020.3-full-integer", "rtx2080ti-2023.1-full-cublas-sgemm"]
)
def test_without_code_offsets_add_up_to_the_profilers_totals(name):
    path = corpus(f"ncu-rep/{name}.ncu-rep")
    totals = {row["metric"]: row["value"] for row in rows("report", path, "--raw", "regex:.")}
    found = lines(path)
    assert {(row["file"], row["line"]) for row in found} == {(None, None)}
    assert sum(row["instructions"] for row in found) == float(totals["inst_executed"])
    stalls = [v for k, v in totals.items() if re.fullmatch(STALLED + r"\w+(?<!_not_issued)", k)]
    assert sum(row["samples"] for row in found) == sum(map(float, stalls))
    assert "no_line_table" in codes(path)


# Against nvdisasm


@pytest.mark.parametrize(
    ("flags", "version"),
    [
        (LINEINFO, 13),
        ("-cubin -lineinfo -arch=sm_120", 13),
        ("-cubin -lineinfo -arch=sm_75", 12),
        ("-cubin -G -arch=sm_90", 13),
    ],
)
def test_every_instruction_has_the_line_and_mnemonic_that_nvdisasm_gives(flags, version):
    code = profiled(flags, version=version)
    for option, frame in ([], -1), (["--innermost"], 0):
        ours = document("source", "r.ncu-rep", "--sass", *option, env={"PATH": "/nonexistent"})
        by_offset = {row["offset"]: row for row in ours["sass"]}
        for each in code:
            row = by_offset[each.offset]
            assert (row["file"], row["line"]) == each.frames[frame], hex(each.offset)
            assert row["text"] in (each.mnemonic, None)
    assert sum(row["text"] is None for row in ours["sass"]) < len(code) / 10
    assert "no_sass" in {caveat["code"] for caveat in ours["caveats"]}


def test_with_nvdisasm_instructions_have_their_operands():
    code = profiled()
    ours = document("source", "r.ncu-rep", "--sass", env=path_with(nvdisasm()))["sass"]
    texts = {row["offset"]: row["text"] for row in ours}
    plain = {each.offset: each.text for each in code if "`" not in each.text}  # with no labels
    assert {offset: texts[offset] for offset in plain} == plain
    shown = kmodel("source", "r.ncu-rep", "--sass", env=path_with(nvdisasm())).stdout
    assert re.search(rf"\n{line_of('inlines')} .*(\n  \+0x.*)* DMUL R\d+, R\d+", shown)


@pytest.mark.parametrize("flags", [LINEINFO, "-c -lineinfo -arch=sm_80"])
def test_a_binary_alone_gives_spills_and_fp64_by_line(flags):
    code = disassemble(build(LINEINFO))
    spills = Counter(
        each.frames[0][1] for each in code["spilling"] if each.mnemonic in ("LDL", "STL")
    )
    found = lines(build(flags), "--innermost")
    assert {r["line"]: r["spills"] for r in found if r["kernel"] == "spilling"} == spills != {}
    array = [row for row in found if row["kernel"] == "indexed"]
    assert {row["spills"] for row in array} == {0} and sum(r["local_accesses"] for r in array) > 1
    wide = [(r["line"], r["fp64_instructions"]) for r in found if r["kernel"] == "nested"]
    assert wide == [(line_of("widened"), sum(each.mnemonic == "DMUL" for each in code["nested"]))]
    first = lines(build(flags))[0]
    assert (first["line"], first["spills"]) == (line_of("spills"), spills.total())
    assert first["samples"] is first["instructions"] is None
    assert "churn<72>" in first["text"]


def test_a_kernel_of_a_debug_build_includes_the_functions_that_it_calls():
    found = lines(build("-cubin -G -arch=sm_90"), "--kernel", "calling")
    wide = [(row["function"], row["line"]) for row in found if row["fp64_instructions"]]
    assert wide == [("distant(float)", line_of("called"))]


def test_spills_are_unknown_where_the_compiler_did_not_mark_them():
    cubin = bytearray(build("-cubin -lineinfo -arch=sm_75", 12).read_bytes())
    struct.pack_into("<I", cubin, 20, 124)
    Path("old.cubin").write_bytes(cubin)
    first = lines("old.cubin", "--kernel", "spilling")[0]
    assert first["spills"] is None and first["local_accesses"] > 0
    assert "unmarked_spills" in codes("old.cubin")


def test_the_users_lambda_is_found_inside_a_librarys_kernel():
    Path("include/thrust").mkdir(parents=True)
    Path("include/thrust/each.h").write_text(
        "template <class F> __global__ void each(F f) { f(threadIdx.x); }\n"
    )
    Path("k.cu").write_text(
        '#include "include/thrust/each.h"\nstruct Scale { float *p;\n'
        "__device__ void operator()(int i) { p[i] *= 0.1; } };\n"
        "template __global__ void each(Scale);\n"
    )
    sh("nvcc", *LINEINFO.split(), "k.cu")
    assert [(Path(row["file"]).name, row["line"]) for row in lines("k.cubin")] == [("k.cu", 3)]


@pytest.mark.parametrize("architecture", [80, 120])
def test_fp16_work_is_told_from_constant_loads_exactly(architecture):
    cubin = build(f"-cubin -lineinfo -arch=sm_{architecture}")
    code = disassemble(cubin)["halves"]
    chance = random.Random(architecture)
    threads = {each.offset: 32 * chance.randrange(1, 10**6) for each in code}
    fused = [each for each in code if each.mnemonic == "HFMA2"]
    work = sum(threads[each.offset] for each in fused if "-RZ, RZ" not in each.text)
    executed = sum(threads[each.offset] for each in fused)
    assert 0 < work < executed
    counted = {"hfma": executed, "hadd": 0, "hmul": 0, "ffma": 9 * executed, "fadd": 0, "fmul": 0}
    metrics = {f"smsp__sass_thread_inst_executed_op_{k}_pred_on.sum": n for k, n in counted.items()}
    one = launch("halves", {"thread_inst_executed_true": threads}, metrics=metrics)
    write("r.ncu-rep", [one], [module(cubin.read_bytes(), {"halves": BASE})])
    kmodel("roofline", "r.ncu-rep", "--save", "r.occ")
    for path in "r.ncu-rep", "r.occ":
        flops = document("roofline", path)["kernels"][0]["flops"]
        assert flops["fp16"] == pytest.approx(4 * work)


# Reports as profilers write them


def test_launches_add_up_over_ranges_and_shapes_whatever_their_metrics():
    first = {"inst_executed": {0: 5, 16: 1}, STALLED + "wait": {16: 3}}
    first[STALLED + "wait_not_issued"] = {16: 2}
    second = {"inst_executed": {16: 10}, STALLED + "barrier": {16: 9}, STALLED + "wait": {16: 4}}
    launches = [launch("k", first), launch("k", first, ranges=("a",))]
    write("r.ncu-rep", [*launches, launch("k", second, grid=(7, 1, 1))])
    found = document("source", "r.ncu-rep")
    keys = "offset", "instructions", "samples", "top_stall", "excess_sectors", "launches"
    assert [tuple(row[key] for key in keys) for row in found["lines"]] == [
        (16, 12, 19, "wait", None, 3),
        (0, 10, 0, None, None, 3),
    ]
    stalls = {row["reason"]: row["samples"] for row in found["line_stalls"]}
    assert stalls == {"wait": 10, "barrier": 9}
    assert "few_samples" in codes("r.ncu-rep")


def test_two_builds_of_one_name_each_keep_their_own_lines():
    cubins = [build(LINEINFO), build("-cubin -lineinfo -arch=sm_120")]
    expected, launches = Counter(), []
    for number, cubin in enumerate(cubins):
        code = disassemble(cubin)["nested"]
        expected += Counter(each.frames[-1][1] for each in code)
        launches.append(launch("nested", {"inst_executed": {each.offset: 1 for each in code}}))
        launches[-1].source = number
    modules = [module(cubin.read_bytes(), {"nested": BASE}) for cubin in cubins]
    for grid in (1080, 1, 1), (7, 1, 1):
        launches[1].grid = grid
        kmodel("source", write("r.ncu-rep", launches, modules), "--save", "r.occ")
        for path in "r.ncu-rep", "r.occ":
            assert {row["line"]: row["instructions"] for row in lines(path)} == expected


def test_a_callee_below_the_kernel_and_samples_outside_both_keep_their_rows():
    cubin = build("-cubin -lineinfo -rdc=true -arch=sm_80")
    callee = "_Z6calleef"
    counters = {STALLED + "wait": {0: 300, -0x8000 + 16: 200, 0x9000000: 100}}
    one = launch("nested", counters, starts=(BASE - 0x8000, BASE))
    later = [(1, 1), *module(None, {callee: BASE - 0x8000})]
    modules = [module(cubin.read_bytes(), {"nested": BASE}), later]
    content = Path(write("r.ncu-rep", [one], modules)).read_bytes()
    # The second entry repeats the first one's reference, as when a function is loaded later.
    Path("r.ncu-rep").write_bytes(content.replace(b"\x08\x02\x08\x01", b"\x08\x01\x08\x01"))
    code = disassemble(cubin)
    assert [
        (r["function"], r["line"], r["samples"]) for r in lines("r.ncu-rep") if r["samples"]
    ] == [
        ("nested", code["nested"][0].frames[-1][1], 300),
        ("callee(float)", code[callee][1].frames[-1][1], 200),
        (None, None, 100),
    ]


def relocated(cubin, addresses):
    """As reports up to 2021.2 hold it: each function's symbol has its load address."""
    content, names = bytearray(cubin), section(cubin, ".strtab")
    for at in range(*section_range(cubin, ".symtab"), 24):
        name = names[struct.unpack_from("<I", cubin, at)[0] :].split(b"\0")[0]
        if name.decode() in addresses:
            struct.pack_into("<Q", content, at + 8, addresses[name.decode()])
    return bytes(content)


def test_old_compressed_and_piped_reports_give_the_same_lines():
    code = profiled()
    expected = rows("source", "r.ncu-rep")
    content = Path("r.ncu-rep").read_bytes()
    counters = {
        "inst_executed": {each.offset: each.offset // 16 + 1 for each in code},
        STALLED + "wait": {each.offset: 2 for each in code},
    }
    cubin = build(LINEINFO).read_bytes()
    for modules in [source(relocated(cubin, {"nested": BASE}))], [source(cubin)]:
        write("r.ncu-rep", [launch("nested", counters)], modules)
        assert rows("source", "r.ncu-rep") == expected
    Path("r.ncu-rep").write_bytes(gzip.compress(content))
    assert rows("source", "r.ncu-rep") == expected


def test_a_report_without_counters_by_instruction_still_shows_its_code():
    cubin = build(LINEINFO).read_bytes()
    write("r.ncu-rep", [launch("spilling", {})], [module(cubin, {"spilling": BASE})])
    assert lines("r.ncu-rep")[0]["line"] == line_of("spills")
    assert "no_line_counts" in codes("r.ncu-rep")
    assert "ncu --set full --import-source yes" in kmodel("source", SAMPLES, status=2).stderr


def test_damaged_line_tables_lose_no_count():
    code = profiled()
    content = Path("r.ncu-rep").read_bytes()
    table = section(build(LINEINFO).read_bytes(), ".debug_line")
    start = content.index(table)
    for seed in range(40):
        chance, damaged = random.Random(seed), bytearray(content)
        for _ in range(6):
            damaged[start + chance.randrange(len(table))] = chance.randrange(256)
        Path("r.ncu-rep").write_bytes(damaged)
        assert sum(row["samples"] for row in lines("r.ncu-rep")) == 2 * len(code)


def test_a_live_run_asks_ncu_for_the_counters_and_shows_its_report():
    code = profiled()
    ncu = script(
        "bin/ncu",
        """[[ $1 == --version ]] && exec echo Version 2026.1
echo "$@" >arguments
while [[ $1 != --export ]]; do shift || exit; done
cp r.ncu-rep "$2.ncu-rep"
""",
    )
    found = lines("--ncu", ncu, "--measure", "true", env=machine())
    assert sum(row["samples"] for row in found) == 2 * len(code)
    assert "--section=SourceCounters --import-source=yes" in Path("arguments").read_text()
    refused = kmodel("source", "--backend", "cupti", "--measure", "true", status=2)
    assert "--backend" in refused.stderr


def test_real_ncu_accepts_the_command_of_a_live_run():
    ncu = located("KMODEL_NSIGHT") / "ncu"
    line = kmodel("source", "--ncu", ncu, "--dry-run", "--measure", "true", env=machine()).stdout
    env = {**os.environ, "HOME": str(Path.cwd())}
    said = subprocess.run(
        ["bash", "-c", line], capture_output=True, text=True, env=env, check=False
    )
    # It gets this far only with options and sections that it knows.
    assert re.search("failed to connect to the CUDA driver|No kernels", said.stderr), said.stderr


# Source text


def text_at(word, *arguments):
    return next(row["text"] for row in lines(*arguments) if row["line"] == line_of(word))


def moved_report(files=None):
    """A report of code that was built in a folder which is no longer there."""
    profiled(files=files)
    folder = str(SOURCE.parent).encode()
    gone = b"/gone/" + b"x" * (len(folder) - len(b"/gone//kernels")) + b"/kernels"
    Path("r.ncu-rep").write_bytes(Path("r.ncu-rep").read_bytes().replace(folder, gone))


def test_embedded_text_stays_text():
    hostile = "\t<script>\x1b[2J=1+1 é\r\n" * 99
    moved_report({f"{SOURCE.parent}/./{SOURCE.name}": "\ufeff" + hostile})
    assert text_at("inlines", "r.ncu-rep") == "<script>\ufffd[2J=1+1 é"
    assert "\x1b" not in kmodel("source", "r.ncu-rep").stdout
    for command in "source", "report":
        page = kmodel(command, "r.ncu-rep", "--format", "html").stdout
        assert "&lt;script&gt;\ufffd" in unpacked(page)


def test_a_folder_is_searched_by_the_longest_end_of_the_path():
    moved_report()
    assert text_at("inlines", "r.ncu-rep") is None and "no_source_text" in codes("r.ncu-rep")
    Path("tree/kernels").mkdir(parents=True)
    Path("tree/lines.cu").write_text("another file\n" * 99)
    assert "changed_source" in codes("r.ncu-rep", "--source-dir", "tree")
    shutil.copy(SOURCE, "tree/kernels")
    assert text_at("inlines", "r.ncu-rep", "--source-dir", "tree").endswith("// inlines")
    assert "changed_source" not in codes("r.ncu-rep", "--source-dir", "tree")
    assert "not a folder" in kmodel("source", "r.ncu-rep", "--source-dir", "no", status=2).stderr


def test_a_file_is_read_from_its_own_path_only_if_it_is_the_one_that_was_compiled():
    shutil.copy(SOURCE, "k.cu")
    sh("nvcc", *LINEINFO.split(), "k.cu")
    assert text_at("spills", "k.cubin").endswith("// spills")
    os.utime("k.cu", (1, 1))
    assert text_at("spills", "k.cubin") is None


def test_a_saved_file_keeps_the_counts_but_not_the_text():
    moved_report({str(SOURCE): "secret\n" * 99})
    direct = document("source", "r.ncu-rep")
    for command in "source", "occupancy":
        kmodel(command, "r.ncu-rep", "--save", "r.occ")
        assert "secret" not in Path("r.occ").read_text()
        saved = document("source", "r.occ")
        assert saved["lines"] == [{**row, "text": None} for row in direct["lines"]]
        assert saved["line_stalls"] == direct["line_stalls"]
    content = json.loads(Path("r.occ").read_text())
    listing = next(record["listing"] for record in content["records"] if "listing" in record)
    listing["instructions"] = listing["instructions"][:-3]
    Path("cut.occ").write_text(json.dumps(content))
    assert "instructions" in kmodel("source", "cut.occ", status=2).stderr


def test_the_page_lists_the_source_in_order_with_its_figures():
    code = profiled(files={str(SOURCE): SOURCE.read_text()})
    page = unpacked(kmodel("report", "r.ncu-rep", "--format", "html").stdout)
    listing = page[page.index("<table class=listing>") :].split("</table>")[0]
    numbers = [int(n) for n in re.findall(r"<tr[^>]*><td class=n>(\d+)", listing)]
    ran = [int(n) for n in re.findall(r"<tr class=ran[^>]*><td class=n>(\d+)", listing)]
    assert numbers == sorted(set(numbers))
    assert ran == sorted({each.frames[-1][1] for each in code})
