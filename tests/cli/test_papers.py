"""Figures and tables for publication: captions, names, series, shared panels and LaTeX."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from figures import Picture, pdf_words, picture
from harness import ROOT, SAMPLES, document, kmodel, missing, sh
from runs import SM_HZ, dram, instructions, kernel, run

TRANSPOSES = sorted((ROOT / "examples/transpose").glob("*.csv"))
NAME = "=a_b^c @&{}%$#~\\input{x} \"q\" 'r' `id` |p| <b>*s*</b> [l](u), é--\u4e2d"


def near(expected, error=0.005):
    return pytest.approx(expected, rel=error)


def work(gigaflops, megabytes):
    return {**instructions(ffma=gigaflops * 10**9 // 2), **dram(megabytes * 10**6)}


def places(chart):
    return {mark.shape: chart.values(mark.x, mark.y) for mark in chart.kernel_marks()}


def typeset(body, options="", width="345pt"):
    """The text of the page, after LaTeX has found that everything fits it."""
    if not shutil.which("pdflatex"):
        missing("pdflatex")
    preamble = f"\\documentclass[{options}]{{article}}\\textwidth={width}\\begin{{document}}\n"
    Path("paper.tex").write_text(f"{preamble}{body}\\end{{document}}\n")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    assert result.returncode == 0, result.stdout[-2000:]
    assert re.findall(r"Overfull.*", result.stdout) == []
    assert "Type 3" not in sh("pdffonts", "paper.pdf")
    return sh("pdftotext", "-layout", "paper.pdf", "-")


# Captions and markers


def test_in_a_papers_style_the_notes_become_a_caption():
    path = run(kernel("gemm", metrics=work(1, 10)), kernel("my_50%", 1e-4))
    note = "Not drawn (FLOPs not counted): my_50%."
    assert note in picture("roofline", path).texts
    output = kmodel("roofline", path, "--style=ieee", "--plot=a.svg", "--plot=a.pdf").stdout
    assert "Not drawn" not in Picture("a.svg").prose
    assert re.search(
        rf"Caption for a.svg:\nRoofline of the Tesla T4 .* {re.escape(note)}\n", output
    )
    (caption,) = re.findall(r"Caption for a.pdf:\n(.*)", output)
    text = typeset(f"\\begin{{figure}}{caption}\\end{{figure}}")
    assert "Figure 1: Roofline of the Tesla T4" in text and "50%." in text


def test_a_caption_stays_out_of_other_formats():
    result = kmodel("report", SAMPLES, "--format=csv", "--style=acm", "--plot=a.pdf")
    assert "\\caption{Total time" in result.stderr and "aption" not in result.stdout


@pytest.mark.parametrize(
    ("options", "sizes"),
    [(["--style=ieee"], 1), (["--style=ieee", "--markers=time"], 2), (["--markers=equal"], 1)],
)
def test_markers_are_equal_in_a_paper_unless_asked_otherwise(options, sizes):
    path = run(kernel("a", 4e-3, work(1, 10)), kernel("b", 2e-3, work(1, 100)))
    marks = picture("roofline", path, *options).kernel_marks()
    assert len({mark.radius for mark in marks}) == sizes


# Names


def test_kernels_and_runs_are_renamed_in_tables_and_charts():
    names = "void ns::gemm<float>(float*)", "gemm_tiled(int)"
    for path in "old.occ", "new.occ":
        run(*(kernel(name, metrics=work(1, 10 + len(name))) for name in names), path=path)
    renames = (
        "--rename=gemm=Naive",
        "--rename=tiled=Ours",
        "--rename=old.occ=Base",
        "--rename=new=Tuned",
    )
    result = kmodel("roofline", "old.occ", "new.occ", *renames, "--plot=a.svg")
    table = {tuple(line.split()[:2]) for line in result.stdout.splitlines()}
    assert {(k, r) for k in ("Naive", "Ours") for r in ("Base", "Tuned")} <= table
    assert {"Naive, Base", "Ours, Tuned"} <= set(Picture("a.svg").texts)
    assert not result.stderr
    assert {"Base", "Tuned", "Ours"} <= set(picture("diff", "old.occ", "new.occ", *renames).texts)
    entries = document("report", "old.occ", *renames[:2])["kernels"]
    assert {(entry["name"], entry["label"]) for entry in entries} == {
        (names[0], "Naive"),
        (names[1], "Ours"),
    }


def test_a_renamed_template_keeps_its_name_when_its_instances_are_merged():
    path = run(kernel("gemm<1>"), kernel("gemm<2>"))
    assert "Product" in kmodel("report", path, "--group=base", "--rename=gemm=Product").stdout


def test_a_rename_that_cannot_work_says_so():
    assert 'called "nope"' in kmodel("roofline", SAMPLES, "--rename=nope=x").stderr
    assert "OLD=NEW" in kmodel("roofline", SAMPLES, "--rename=nope", status=2).stderr


# Series and shared panels

VERSIONS = {"circle": (1, 0.1), "square": (10, 0.5), "diamond": (50, 2)}


def assert_joined(chart, steps):
    """An arrow leaves each place for the next."""
    for start, end in zip(steps, steps[1:], strict=False):
        assert any(a == near(start) and b == near(end, 0.25) for a, b in chart.lines(dashed=False))


def test_files_are_a_series_in_the_order_given():
    for name, (intensity, rate) in zip("cab", VERSIONS.values(), strict=True):
        steady = kernel("scale", 1e-3, work(1, 200 + intensity))
        moving = kernel("gemm", 1e-2 / rate, work(10, 10**4 // intensity))
        run(steady, moving, path=f"{name}.occ")
    chart = picture("roofline", "c.occ", "a.occ", "b.occ", "--series")
    assert_joined(chart, list(VERSIONS.values()))
    assert [mark.shape for mark in chart.kernel_marks()] == [*VERSIONS] * 2
    assert {"gemm", "scale"} <= set(chart.texts)
    assert [text for text in chart.texts if text in "abc"][-3:] == ["c", "a", "b"]


def test_the_kernels_of_one_file_are_a_series_in_the_order_that_they_ran():
    steps = [*VERSIONS.values()]
    steps = [steps[1], steps[0], steps[2]]
    path = run(*(kernel(f"v{x}", 1e-2 / y, work(10, 10**4 // x)) for x, y in steps))
    chart = picture("roofline", path, "--series")
    assert places(chart) == dict(zip(VERSIONS, map(near, steps), strict=True))
    many = run(*(kernel(f"v{i}") for i in range(25)))
    assert "at most 24" in kmodel("roofline", many, "--series", "--plot=a.svg", status=2).stderr


def test_a_diff_gives_the_clock_of_its_solid_roofs():
    for path, hz in ("old.occ", 1.5e9), ("new.occ", 1e9):
        run(kernel("k", metrics={**work(1, 10), SM_HZ: hz}), path=path)
    chart = picture("diff", "old.occ", "new.occ")
    assert "1000 MHz; FP32; DRAM bytes" in chart.texts and "earlier roof" in chart.texts
    for dashed, peak in (False, 5.12), (True, 7.68):
        assert [y for (_, y), (_, y2) in chart.lines(dashed) if y == y2] == [near(peak)]


def test_two_gpus_share_a_roofline_and_a_point_names_its_own():
    points = [
        "--point=a:flops=1G,bytes=1G,time=10ms,device=t4",
        "--point=b:flops=10G,bytes=1G,time=1ms,device=a100-sxm4-80gb",
    ]
    content = document("roofline", *points)
    gpus = [content["devices"][entry["device"]]["id"] for entry in content["kernels"]]
    assert gpus == ["t4", "a100-sxm4-80gb"]
    chart = picture("roofline", *points, "--overlay")
    assert len(chart.frames) == 1
    assert places(chart) == {"circle": near((1, 0.1)), "square": near((10, 10))}
    for dashed, peak in (False, 8.14), (True, 19.5):
        assert [y for (_, y), (_, y2) in chart.lines(dashed) if y == y2] == [near(peak)]
    assert {"Tesla T4", "NVIDIA A100-SXM4-80GB"} <= set(chart.texts)
    assert "t5" in kmodel("roofline", "--point=a:flops=1,device=t5", status=2).stderr


def test_two_gpus_share_occupancy_curves():
    launch = "--device=t4", "--device=h100", "--block=256"
    chart = picture("occupancy", *launch, "--regs=64", "--overlay")
    first = chart.frames[0]
    heights = [chart.scale(first, True, False)(mark.y) for mark in chart.kernel_marks(first)]
    assert len(chart.frames) == 3 and heights == near([100, 50])
    sweep = picture("occupancy", *launch, "--regs=32..128")
    assert len(sweep.frames) == 1 and "Tesla T4" in sweep.texts


def test_a_figure_keeps_its_width_whatever_it_holds():
    kmodel("roofline", *TRANSPOSES, "--series", "--style=acm", "--plot=a.pdf")
    page, words = pdf_words("a.pdf")
    assert page.right == 240 and all(page.holds(word) for word in words)


# LaTeX


def all_tables(*options):
    long = "void cutlass::Kernel<cutlass_80_tensorop_s16816gemm_f16_256x128_32x3_nn_align{}>(int)"
    for path, slower in ("old.occ", 1), ("new.occ", 0.5):
        entries = [
            kernel(long.format(i), slower * 1e-3, work(1, 10), grid=i + 1) for i in range(70)
        ]
        run(*entries, kernel(NAME, 1, work(1, 10), registers=int(64 * slower)), path=path)
    commands = [
        ["occupancy", SAMPLES],
        ["occupancy", "--block=256", "--regs=64"],
        ["occupancy", "--device=h100", "--block=256", "--regs=64", "--explain"],
        ["roofline", SAMPLES, "--device=h100"],
        ["roofline"],
        ["roofline", "new.occ"],
        ["roofline", "--instructions", *TRANSPOSES],
        ["report", SAMPLES, "--explain", "--launches", "--settings"],
        ["report", SAMPLES, "--kernel=Sobel<float>", "--details", "--raw"],
        ["report", "new.occ"],
        ["validate", SAMPLES],
        ["diff", "old.occ", "new.occ"],
        ["predict", SAMPLES, "--device=h100", "--explain"],
        ["predict", SAMPLES, "--kernel=Sobel<float>"],
    ]
    return "".join(kmodel(*c, "--format=latex", *options).stdout for c in commands)


def test_every_table_fits_the_page_of_an_article():
    others = kmodel("devices", "--format=latex").stdout
    text = typeset(all_tables() + others + kmodel("devices", "show", "t4", "--format=latex").stdout)
    assert "\\input{x}" in text and "U+4E2D" in text


@pytest.mark.parametrize(("style", "width"), [("acm", "240pt"), ("ieee-wide", "515pt")])
def test_every_table_fits_the_width_of_its_style(style, width):
    assert "Sobel" in typeset(all_tables(f"--style={style}"), width=width)


def test_signs_are_real_and_names_keep_their_own():
    lower_bound = {"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum": 10**6, **dram(10**6)}
    entries = kernel("a->b_2x2", 2e-5, lower_bound), kernel("other", 1e-5, lower_bound)
    entries[0]["launch"]["block"] = [16, 16, 1]
    text = typeset(
        kmodel("roofline", run(*entries), "--format=latex", "--style=ieee-wide").stdout,
        width="515pt",
    )
    assert all(part in text for part in ("\u2265", "16\u00d716", "20.0 \u00b5s", "a->b", "2x2"))
    assert ">=" not in text
    run(kernel("k", 2e-3, registers=64), path="old.occ")
    run(kernel("k", 1e-3, registers=32), path="new.occ")
    text = typeset(kmodel("diff", "old.occ", "new.occ", "--format=latex").stdout)
    assert "\u2192" in text and "\u221250%" in text and "->" not in text
