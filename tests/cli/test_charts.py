"""What charts show, read back from their files."""

import math
import random
import re
import subprocess
from pathlib import Path

import pytest
from figures import Picture, gnuplot_environment, pdf_words, picture
from harness import KMODEL, ROOT, corpus, corpus_names, document, kmodel, rows, sh
from runs import dram, instructions, kernel, run

GEMM = "gemm:flops=268435456,bytes=4.74M,time=1.18ms"
T4 = ["--device", "t4", "--point", GEMM]
T4_FP32, T4_DRAM = 40 * 64 * 2 * 1590e6 / 1e12, 0.32  # from the datasheet, in TFLOP/s and TB/s


def near(expected, error=0.005):
    return pytest.approx(expected, rel=error)


def roofs(chart, dashed=False):
    """The heights of the flat lines and the bandwidths of the slopes."""
    lines = list(chart.lines(dashed))
    flats = {y for (_, y), (_, y2) in lines if y == y2}
    slopes = [y / x for (x, y), (x2, y2) in lines if y / x == near(y2 / x2)]
    return sorted(flats), sorted(slopes)


def places(chart, shape="circle", frame=None):
    marks = [mark for mark in chart.kernel_marks(frame) if mark.shape == shape]
    return [chart.values(mark.x, mark.y, frame) for mark in marks]


def test_a_point_and_its_roofs_are_where_the_axes_say():
    chart = picture("roofline", *T4)
    assert places(chart) == [near((268435456 / 4.74e6, 268435456 / 1.18e-3 / 1e12))]
    assert roofs(chart) == ([near(T4_FP32)], [near(T4_DRAM)])
    for text in "Tesla T4", "FP32 8.14 TFLOP/s", "DRAM 320 GB/s", "25.4 FLOP/B", "gemm":
        assert text in chart.texts
    assert "1590 MHz; FP32; DRAM bytes; counts declared" in chart.prose
    assert "Performance (TFLOP/s)" in chart.texts


def test_the_published_hierarchical_roofline():
    rates = [2085.76, 3593.59, 4381.74, 4625.54, 4599.76, 4692.21]
    intensities = {
        "circle": [2.585, 4.739, 6.893, 9.047, 11.086, 13.212],
        "square": [2.250, 3.344, 3.245, 3.766, 4.356, 5.182],
        "diamond": [0.865, 1.557, 2.222, 2.864, 3.446, 4.035],
    }
    points = [
        f"--point=run {i}:flops={rate}G,bytes={rate / hbm}G,l2={rate / l2}G,l1={rate / l1}G,"
        "time=1s,precision=fp64"
        for i, (rate, hbm, l2, l1) in enumerate(zip(rates, *intensities.values(), strict=True))
    ]
    device = ROOT / "docs/images/v100-measured.ini"
    chart = picture("roofline", "--device", device, *points)
    for shape, column in intensities.items():
        expected = [near((x, y / 1000)) for x, y in zip(column, rates, strict=True)]
        assert sorted(places(chart, shape)) == sorted(expected, key=lambda e: e.expected)
    flats, slopes = roofs(chart)
    assert all(near(flat) in flats for flat in (3.53579, 7.06886))
    assert all(near(slope) in slopes for slope in (0.828758, 2.99677, 14.336))
    assert roofs(chart, dashed=True)[0] == [near(80 * 32 * 2 * 1530e6 / 1e12)]
    assert "No FMA 3.54 TFLOP/s" in chart.texts
    assert roofs(picture("roofline", "--device", device, *points, "--no-datasheet"), True)[0] == []


def test_a_measured_kernel_sits_under_the_roofs_of_its_own_clock():
    report = corpus("ncu-rep/t4-2025.1-full-wmma-fp16.ncu-rep")
    hz = document("roofline", report)["kernels"][0]["roofline"]["sm_hz"]
    chart = picture("roofline", report)
    assert roofs(chart)[0] == [near(40 * 1024 * hz / 1e12)]
    assert roofs(chart, dashed=True)[0] == [near(40 * 1024 * 1590e6 / 1e12)]
    assert "datasheet" in chart.texts
    assert {"no FLOPs", "init_matrix_half", "DRAM bandwidth (GB/s)"} <= set(chart.texts)


@pytest.mark.parametrize("name", corpus_names("ncu-rep/*-rep*"))
def test_every_kernel_of_a_report_is_drawn_in_its_place_or_named(name):
    kernels = document("roofline", corpus(name))["kernels"]
    chart = picture("roofline", corpus(name), "--top", 200, "--levels", "dram")
    unit = 1e12 if "Performance (T" in chart.prose else 1e9
    drawn = places(chart)
    for entry in kernels:
        roofline = entry["roofline"] or {}
        if roofline.get("intensity"):
            flops = sum(count or 0 for count in entry["flops"].values())
            assert near((roofline["intensity"], flops / roofline["seconds"] / unit)) in drawn
        elif entry["bytes"] and entry["bytes"]["dram"] is not None:
            assert entry["label"][:12] in chart.prose
        else:
            assert "Not drawn" in chart.prose or "their times follow" in chart.prose


def test_a_kernel_of_unknown_flops_is_drawn_by_its_bandwidth():
    report = corpus("ncu-rep/v100-old-basic-jacobi.ncu-rep")
    (entry,) = document("roofline", report)["kernels"]
    bandwidth = entry["bytes"]["dram"] / entry["roofline"]["seconds"] / 1e9
    chart = picture("roofline", report)
    assert chart.bars() == near([entry["roofline"]["roofs"]["dram"] / 1e9, bandwidth])
    assert "FLOPs not counted; bytes derived" in chart.texts


def test_a_chart_of_a_report_with_gaps_says_so():
    report = corpus("ncu-rep/h800-2023.3-full-pytorch.ncu-rep")
    assert all("not whole" in picture(command, report).prose for command in ("roofline", "report"))
    assert "%" not in Picture("chart.svg").prose and "at least" in Picture("chart.svg").prose


def test_a_lower_bound_is_hollow():
    chart = picture("roofline", corpus("ncu-rep/l20-2025.3-triton-attention-flopsums.ncu-rep"))
    (mark,) = chart.kernel_marks()
    assert any(m.colour == (255, 255, 255) and m.radius < mark.radius for m in chart.marks())
    assert "lower bound" in chart.texts
    assert "lower bound" not in picture("roofline", *T4).texts


def test_area_follows_time():
    points = [f"--point=k{t}:flops={t}G,bytes={t * t}M,time={t}ms" for t in (4, 2, 1)]
    chart = picture("roofline", "--device", "t4", *points)
    areas = [mark.radius**2 for mark in chart.kernel_marks()]
    assert [area / areas[2] for area in areas] == near([4, 2, 1], 0.02)


def test_declared_counts_get_a_second_marker():
    chart = picture("roofline", *T4, "--expect", "gemm:flops=268435456,bytes=1Gi")
    assert places(chart, "triangle") == [near((0.25, 268435456 / 1.18e-3 / 1e12))]


def test_a_small_grid_gets_its_own_ceiling():
    report = corpus("ncu-rep/gtx1650-2021.3-full-41kernels.ncu-rep")
    chart = picture("roofline", report, "--launch-ceiling")
    assert near(roofs(chart)[0][-1] / 14, 0.03) in roofs(chart, dashed=True)[0]  # 1 block, 14 SMs
    assert "7.1% of SMs" in chart.texts


def test_gpus_stand_side_by_side_on_the_same_axes():
    chart = picture("roofline", *T4, "--device", "a100")
    left, right = chart.frames
    assert (left.top, left.bottom) == (right.top, right.bottom)
    assert chart.values(left.right, 0, left)[0] == near(
        chart.scale(right, False, True)(right.right)
    )
    assert {"FP32 8.14 TFLOP/s", "FP32 19.5 TFLOP/s"} <= set(chart.texts)


def test_ranges_precisions_title_and_shading():
    options = "--x-range=0.5..2000", "--y-range=50G..100T", "--precisions=fp64,tensor_fp16"
    chart = picture("roofline", *T4, *options, "--title", "My title", "--shade")
    (frame,) = chart.frames
    assert chart.values(frame.left, frame.bottom) == near((0.5, 0.05))
    assert chart.values(frame.right, frame.top) == near((2000, 100))
    assert roofs(chart)[0] == near([T4_FP32 / 32, T4_FP32 * 8])
    assert {"My title", "memory bound", "compute bound"} <= set(chart.texts)
    assert "(outside the axes): gemm" in picture("roofline", *T4, "--x-range=1..10").prose


def test_top_says_what_it_leaves_out():
    points = [f"--point=k{t}:flops={t}G,bytes={t * t}M,time={t}ms" for t in (1, 2, 3, 4)]
    chart = picture("roofline", "--device", "t4", *points, "--top", 2)
    assert len(chart.kernel_marks()) == 2
    assert {"k4", "k3", "Left out: 2 shorter kernels, 30% of the time."} <= set(chart.texts)


def test_greyscale_has_no_colour():
    kmodel("roofline", *T4, "--shade", "--greyscale", "--plot", "a.pdf")
    kmodel("occupancy", "--device=t4", "--block=64", "--regs=99", "--greyscale", "--plot=b.pdf")
    for name in "a.pdf", "b.pdf":
        image = subprocess.run(["pdftoppm", "-r", "40", name], capture_output=True, check=True)
        pixels = image.stdout.split(b"\n", 3)[3]
        assert pixels[0::3] == pixels[1::3] == pixels[2::3]


def test_occupancy_curves_mark_the_launch():
    chart = picture("occupancy", "--device", "h100", "--block", 256, "--regs", 64, "--smem", "16K")
    assert "50% occupancy, limited by registers" in chart.texts
    first = chart.frames[0]
    for frame, setting in zip(chart.frames, (256, 64, 16), strict=True):
        (mark,) = chart.kernel_marks(frame)
        assert chart.scale(frame, False, False)(mark.x) == near(setting)
        assert chart.scale(first, True, False)(mark.y) == near(50)
    assert "cannot launch" not in chart.texts
    failing = picture("occupancy", "--device", "t4", "--block", 512, "--regs", 162, status=1)
    assert {"cannot launch, for lack of registers", "cannot launch"} <= set(failing.texts)


def test_an_occupancy_that_rests_on_an_assumption_is_marked_as_a_bound():
    assert "\u2264100%" in picture("occupancy", "--block=256").texts
    assert "\u2264100% occupancy" in picture("occupancy", "--device=t4", "--block=256").prose


def test_a_heat_map_shows_each_occupancy():
    chart = picture("occupancy", "--device=t4", "--block=512..1024:512", "--regs=64..128:64")
    (frame,) = (frame for frame in chart.frames if frame.bottom - frame.top > 100)
    cells = []
    for group, text in chart.labels:
        x, y = map(float, group.get("transform").split("(")[1].split(")")[0].split(","))
        if frame.left < x < frame.right and frame.top < y < frame.bottom:
            cells.append((*chart.values(x, y, frame, log=False), int(text)))
    # 65,536 registers hold 1,024 threads of 64, which is all that a T4 takes, or 512 of 128.
    assert cells == [near(cell, 0.03) for cell in [(512, 64, 100), (1024, 64, 100), (512, 128, 50)]]
    assert "cannot launch" in chart.prose


def test_a_sweep_over_one_setting_is_a_curve():
    chart = picture("occupancy", "--device=t4", "--block=1024", "--regs=32..96:8")
    assert {"Registers per thread", "1024 threads, 0 B shared", "cannot launch"} <= set(chart.texts)


def test_an_arrow_leads_from_one_run_to_the_next():
    kmodel("roofline", "--device=t4", "--point=k:flops=1G,bytes=1G,time=10ms", "--save=old.occ")
    kmodel("roofline", "--device=t4", "--point=k:flops=1G,bytes=50M,time=1ms", "--save=new.occ")
    chart = picture("diff", "old.occ", "new.occ")
    before, after = chart.kernel_marks()
    assert places(chart) == [near((1, 0.1)), near((20, 1))]
    assert sum(before.colour) > sum(after.colour)
    ((_, head),) = (line for line in chart.lines(dashed=False) if line[0] == near((1, 0.1)))
    assert head == near((20, 1), 0.2)


def test_bars_are_as_long_as_the_times_and_ranked_by_them():
    points = [f"--point=k{t}:flops=1G,bytes=1M,time={t}ms" for t in (2, 8, 1, 4, 5)]
    chart = picture("report", "--device=t4", *points, "--top=3")
    assert [text for text in chart.texts if text[0] == "k"] == ["k8", "k5", "k4"]
    assert {"2 more", "40.0%", "15.0%", "Total time (ms)"} <= set(chart.texts)
    assert chart.bars() == near([8, 5, 4, 3])


def test_the_other_kernels_do_not_flatten_the_longest():
    points = [f"--point=k{t}:flops=1G,bytes=1M,time={t}ms" for t in range(41, 101)]
    chart = picture("report", "--device=t4", *points, "--top=2")
    *longest, rest = chart.bars()
    assert longest == near([100, 99]) and 100 < rest < 135
    assert {"58 more", f"{100 * sum(range(41, 99)) / sum(range(41, 101)):.1f}%"} <= set(chart.texts)


def test_shares_are_of_each_gpus_own_run():
    times = {"t4": (30, 10), "a100": (1, 4)}
    points = [
        f"--point={gpu}_{t}:flops=1G,bytes=1G,time={t}ms,device={gpu}"
        for gpu in times
        for t in times[gpu]
    ]
    chart = picture("report", *points)
    assert [text for text in chart.texts if text[-1] == "%"] == ["75.0%", "25.0%", "80.0%", "20.0%"]
    assert {"40.0 ms in kernels", "5.00 ms in kernels"} <= set(chart.texts)
    chart = picture("roofline", *points)
    slow, fast = ([m.radius**2 for m in chart.kernel_marks(frame)] for frame in chart.frames)
    assert slow[0] / fast[0] == near(75 / 80, 0.02)


def test_integer_work_is_in_operations():
    point = "--point=q:flops=1T,bytes=1G,time=10ms,precision=tensor_int8"
    chart = picture("roofline", "--device=t4", point)
    assert {"Performance (TOP/s)", "Tensor INT8 130 TOP/s", "407 OP/B"} <= set(chart.texts)
    assert "FLOP" not in chart.prose
    assert "Performance (TFLOP/s or TOP/s)" in picture("roofline", *T4, point).texts


def test_a_figure_that_is_less_certain_than_the_others_says_so():
    counted = run(kernel("counted", metrics={**instructions(ffma=10**9), **dram(10**6)}))
    assert {"counted", "gemm (declared)"} <= set(picture("roofline", counted, *T4).texts)


def test_a_table_shows_a_thousand_kernels_and_a_chart_what_it_can():
    work = [{**instructions(ffma=10**6 * i), **dram(10**6)} for i in range(1, 1201)]
    many = run(*(kernel(f"k{i}", (i + 1) * 1e-6, metrics) for i, metrics in enumerate(work)))
    assert len(rows("roofline", many, "--top=1000", "--plot=a.svg")) == 1000
    assert len(Picture("a.svg").kernel_marks()) == 1000
    assert "1000 more" in picture("report", many, "--top=1000").texts


def test_a_crowd_of_changes_is_data_and_not_a_command_for_each():
    """gnuplot takes quadratic time over commands."""
    for name, size in ("old.occ", 10**6), ("new.occ", 10**7):
        work = [{**instructions(ffma=10**6 * i), **dram(size)} for i in range(1, 301)]
        run(*(kernel(f"k{i}", metrics=metrics) for i, metrics in enumerate(work)), path=name)
    chart = picture("diff", "old.occ", "new.occ", "--plot=a.gp")
    assert len(chart.kernel_marks()) == 600
    assert Path("a.gp").read_text().count("\nset ") < 200


def test_bars_show_theoretical_and_achieved_occupancy():
    report = corpus("ncu-rep/rtx2060super-2024.3-basic.ncu-rep")
    kernels = document("occupancy", report)["kernels"]
    expected = [100 * k["occupancy"][key] for key in ("theoretical", "achieved") for k in kernels]
    assert picture("occupancy", report).bars() == near(expected)


def test_the_terminal_chart_fits_and_names_its_kernels():
    output = kmodel("roofline", *T4, "--plot", "-", env={"COLUMNS": "72"}).stdout
    chart = output[output.index("Performance (") :]
    assert max(map(len, chart.splitlines())) <= 72
    assert chart.count("●") == 1
    assert all(text in chart for text in ("gemm", "FP32 8.14 TFLOP/s", "DRAM 320 GB/s"))


# Files

WIDTHS = {"ieee": 3.5, "ieee-wide": 7.16, "acm": 3.34, "acm-wide": 7.01, "screen": 8, "slide": 12}
TYPE = {"screen": 10, "slide": 16}


@pytest.mark.parametrize("version", [5, 6])
@pytest.mark.parametrize("style", WIDTHS)
def test_page_and_type_have_their_true_size(style, version):
    files = [f"--plot=a.{extension}" for extension in ("pdf", "svg", "png", "eps")]
    kmodel("roofline", *T4, "--style", style, *files, env=gnuplot_environment(version))
    page, words = pdf_words("a.pdf")
    assert 0 <= WIDTHS[style] * 72 - page.right < 1
    (word,) = (word for word in words if word.text == "gemm")
    assert word.right - word.left == near((556 + 556 + 833 + 833) / 1000 * TYPE.get(style, 8))

    fonts = [line.split() for line in sh("pdffonts", "a.pdf").splitlines()[2:]]
    assert fonts and all(font[-5] == "yes" and font[1:3] != ["Type", "3"] for font in fonts)
    assert Picture("a.svg").root.get("width") == f"{page.right:g}pt"
    eps = Path("a.eps").read_text(encoding="latin-1")
    assert f"%%BoundingBox: 0 0 {page.right:g} " in eps and "%%BeginResource: font" in eps
    png = Path("a.png").read_bytes()
    per_metre = int.from_bytes(png[png.index(b"pHYs") + 4 :][:4], "big")
    assert int.from_bytes(png[16:20], "big") / per_metre / 0.0254 * 72 == near(page.right)
    assert style in TYPE or round(per_metre * 0.0254) >= 300


@pytest.mark.parametrize("version", [5, 6])
def test_a_script_redraws_the_same_chart(version):
    environment = gnuplot_environment(version)
    kmodel("roofline", *T4, "--plot", "direct.pdf", "--plot", "|touch ran.gp", env=environment)
    subprocess.run(["gnuplot", "./|touch ran.gp"], check=True, env=environment or None)
    assert pdf_words("./|touch ran.pdf") == pdf_words("direct.pdf")
    assert not Path("ran.pdf").exists()
    assert 'set label "FP32 8.14 TFLOP/s"' in Path("|touch ran.gp").read_text()


@pytest.mark.parametrize("version", [5, 6])
def test_names_stay_text(version):
    generator = random.Random(version)
    pieces = [*"`'\"\\_^@&{}%$<>#;|~!?*019aU+é", "&#x41;", "\\U+0041", "\\n", "`touch ran`"]
    fixed = ["`touch ran`", "';system('touch ran');'", '";system("touch ran");"', "END", "a\\"]
    fixed += ["a[b[c]]>d"]
    names = fixed + ["k" + "".join(generator.choices(pieces, k=6)) for _ in range(60)]
    names = [name.replace("(", "[").replace("<", "{") for name in names]  # these would be cut off
    points = [f"--point={n}:flops={i + 1}G,bytes=1G,time={i + 1}ms" for i, n in enumerate(names)]
    title = "<b>&#x41; \\U+0041 `touch ran` k<1 $x_1^2"
    options = "--top=100", "--title", title, "--plot=a.pdf", "--plot=a.gp"
    environment = gnuplot_environment(version)
    chart = picture("report", "--device", "t4", *points, *options, env=environment)
    assert title in chart.texts
    assert set(names) <= set(chart.texts)
    text = sh("pdftotext", "-raw", "a.pdf", "-").replace("\u2060", "")
    assert all(name in text for name in [*names, title])
    kmodel("roofline", "--device", "t4", *points, "--plot=b.gp", "--plot=-", env=environment)
    subprocess.run(["gnuplot", "a.gp", "b.gp"], check=True, env=environment or None)
    assert not Path("ran").exists()


@pytest.mark.parametrize("version", [5, 6])
def test_what_xml_forbids_still_gives_a_sound_svg(version):
    point = "--point=x]]>y:flops=1G,bytes=1G,time=10ms"
    chart = picture("roofline", *T4, point, "--title=a\uffffb", env=gnuplot_environment(version))
    assert {"x]]>y", "a\ufffdb"} <= set(chart.texts)


def test_control_characters_and_bad_bytes_are_visibly_replaced():
    title = b"one\nsystem 'touch ran'\n\x1b[2J\xff".decode(errors="surrogateescape")
    chart = picture("roofline", *T4, "--title", title)
    assert "one\ufffdsystem 'touch ran'\ufffd\ufffd[2J\ufffd" in chart.texts
    assert not Path("ran").exists()


def test_without_gnuplot_the_numbers_and_the_script_still_come():
    files = "--save=a.occ", "--plot=a.gp", "--plot=a.svg"
    result = kmodel("roofline", *T4, *files, status=3, env={"PATH": "/nonexistent"})
    assert "gemm" in result.stdout
    assert "apt install gnuplot-nox" in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["a.gp", "a.occ"]


@pytest.mark.parametrize(
    "behaviour",
    ["echo 'unknown terminal' >&2; exit 1", "exit 0", "printf '%%PDF-1.5 %0500d' 0", "kill -9 $$"],
)
def test_a_failing_gnuplot_leaves_the_older_file(behaviour):
    Path("gnuplot").write_text(f"#!/bin/sh\n{behaviour}\n")
    Path("gnuplot").chmod(0o755)
    Path("a.pdf").write_text("older")
    result = kmodel("roofline", *T4, "--plot=a.pdf", status=3, env={"PATH": str(Path.cwd())})
    assert "pdfcairo" in result.stderr and result.stderr.count("\n") == 1
    assert Path("a.pdf").read_text() == "older"


@pytest.mark.parametrize(
    ("option", "cure"),
    [
        ("--plot=a.jpg", ".svg, .pdf"),
        ("--plot=missing/a.svg", "another name"),
        ("--style=nature", "ieee-wide"),
        ("--levels=dram,l3", "dram, l2, l1"),
        ("--precisions=fp12", "tensor_fp16"),
        ("--x-range=5", "0.1..1000"),
        ("--x-range=0..10", "log axis"),
        ("--x-range=10..1", "twice"),
        ("--y-range=1..20", "10G..20T"),
        ("--top=0", "use 1 to"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(option, cure):
    result = kmodel("roofline", *T4, option, status=2)
    assert cure in result.stderr and not result.stdout


@pytest.mark.parametrize("exponent", [-40, -12, 0, 15, 40, 250])
def test_absurd_figures_still_give_a_whole_chart(exponent):
    point = f"--point=odd:flops=1e{exponent},bytes=1,time=1s"
    chart = picture("roofline", *T4, point, "--style=acm", "--plot=-")
    assert "odd" in chart.prose
    assert all(math.isfinite(mark.x + mark.y) for mark in chart.marks())


def test_the_script_draws_every_image_of_the_manual():
    sh(ROOT / "scripts/draw-images", KMODEL, ".")
    pages = " ".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    shown = set(re.findall(r"images/([\w-]+\.svg)", pages))
    assert {path.name for path in Path().iterdir()} == shown
    assert all(Picture(name).frames for name in shown)
