"""No label touches another, a marker or the frame, by the PDF's own text boxes."""

import itertools
import random

import pytest
from figures import Box, Picture, gnuplot_environment, pdf_words
from harness import ROOT, SAMPLES, corpus, corpus_names, kmodel

NAMES = [
    "void at::native::vectorized_elementwise_kernel<4, at::native::AddFunctor<float>, {}>(int)",
    "cutlass::Kernel<cutlass_80_tensorop_s16816gemm_f16_256x128_32x3_nn_align{}>",
    "reduce<{}>",
    "WWWW_MMMM<@{}>",
]


def check(command, *arguments, version=5):
    environment = gnuplot_environment(version)
    kmodel(command, *arguments, "--plot=a.pdf", "--plot=a.svg", env=environment)
    page, words = pdf_words("a.pdf")
    picture = Picture("a.svg")
    assert words
    for word in words:
        assert page.holds(word), word
    for a, b in itertools.combinations(words, 2):
        assert not a.touches(b, 0.01), (a, b)
    for frame in picture.frames:
        marks = [Box(x - r, y - r, x + r, y + r) for _, x, y, r, _ in picture.kernel_marks(frame)]
        for word in words:
            assert frame.holds(word) or not frame.touches(word), word
            assert not any(word.touches(mark) for mark in marks), word
    return picture


def crowd(count, spread):
    generator = random.Random(count)
    for i in range(count):
        intensity = 10 ** generator.gauss(0.5, spread)
        rate = min(19e12, 2e12 * intensity) * generator.uniform(1 - min(spread, 0.98), 1)
        seconds = 1e-3 * generator.paretovariate(1)
        flops = rate * seconds
        name = generator.choice(NAMES).format(i)
        yield f"--point={name}:flops={flops},bytes={flops / intensity},time={seconds}s"


@pytest.mark.parametrize("version", [5, 6])
@pytest.mark.parametrize("spread", [0.05, 1])
@pytest.mark.parametrize("count", [1, 2, 3, 5, 8, 12, 30, 80, 200])
def test_a_crowd_at_column_width(count, spread, version):
    arguments = "--device=a100-sxm4-80gb", "--style=acm", *crowd(count, spread)
    picture = check("roofline", *arguments, version=version)
    assert len(picture.kernel_marks()) == count
    assert "FP32 19.5 TFLOP/s" in picture.texts and "DRAM 2039 GB/s" in picture.texts
    if count > 10:
        assert f"{count - 8} more kernels" in picture.prose


@pytest.mark.parametrize("version", [5, 6])
def test_two_hundred_kernels_all_asked_for(version):
    arguments = "--device=a100-sxm4-80gb", "--style=ieee", "--top=200", *crowd(200, 1)
    picture = check("roofline", *arguments, version=version)
    keyed = sum(text.endswith("%") for text in picture.texts)
    assert keyed > 50
    assert keyed == 200 or f"{200 - keyed} more kernel" in picture.prose


@pytest.mark.parametrize("style", ["screen", "slide", "ieee", "ieee-wide", "acm", "acm-wide"])
def test_every_kind_of_chart_in_every_style(style):
    options = f"--style={style}", "--title", "A title that is long enough to need two lines " * 2
    check("roofline", *options)
    check("roofline", *options, "--device=h100", "--precisions=all", "--shade")
    check("roofline", *options, "--device=a100", "--device=t4", *crowd(20, 1))
    transposes = sorted((ROOT / "examples/transpose").glob("*.csv"))
    check("roofline", *options, "--instructions", *transposes)
    check("roofline", *options, "--series", *transposes)
    check("roofline", *options, "--device=a100", "--series", *crowd(6, 1))
    check("roofline", *options, "--device=a100", "--device=t4", "--overlay", *crowd(5, 1))
    check("occupancy", *options, "--block=256", "--regs=64", "--overlay")
    check("report", *options, "--device=a100", *crowd(40, 1))
    check("occupancy", *options, "--device=h100", "--block=1024", "--regs=32", "--smem=20000")
    check("occupancy", *options, "--block=256", "--regs=64")
    check("occupancy", *options, "--device=l4", "--block=128..1024:128", "--smem=0..96K:8K")


@pytest.mark.parametrize("name", corpus_names("ncu-rep/*-rep*"))
def test_reports(name):
    check("roofline", corpus(name), "--style=ieee")
    check("roofline", corpus(name), "--style=acm", "--levels=all", "--launch-ceiling", version=6)
    check("roofline", corpus(name), "--style=ieee-wide", "--instructions")
    check("occupancy", corpus(name), "--style=acm")


def test_a_datasheet_value_never_stands_in_for_that_of_the_measured_roof():
    reports = corpus_names("ncu-rep/a100-2024*") + corpus_names("ncu-rep/t4-*")
    arguments = "roofline", SAMPLES, *map(corpus, reports), "--style=ieee-wide"
    texts = check(*arguments).texts
    caption = kmodel(*arguments, "--plot=a.svg").stdout
    assert "Tensor FP16 24.0 TFLOP/s" in " ".join(texts) + caption
    assert "Tensor FP16 65.1 TFLOP/s" not in texts or "Tensor FP16 24.0 TFLOP/s" in texts
