"""Nsight Compute's plain text, in old and new layouts and as people paste it."""

import re
from pathlib import Path

import pytest
from harness import corpus, document, kmodel
from test_csv import long_form

SPEED = [("DRAM Throughput", "%", "75.25"), ("Duration", "usecond", "120.50")]
LAUNCH = [
    ("Block Size", "", "128"),
    ("Function Cache Configuration", "", "CachePreferNone"),
    ("Grid Size", "", "2,048"),
    ("Registers Per Thread", "register/thread", "96"),
    ("Dynamic Shared Memory Per Block", "byte/block", "0"),
    ("Static Shared Memory Per Block", "byte/block", "512"),
]
SECTIONS = {"GPU Speed Of Light Throughput": SPEED, "Launch Statistics": LAUNCH}
NEW = "blur<3>(float *, int) (2048, 1, 1)x(128, 1, 1), Context 1, Stream 7, Device 0, CC 8.6"
OLD = "blur<3>(float *, int), 2021-Mar-04 10:11:12, Context 1, Stream 7"
ADVICE = "    OPT   Shorten the Duration 5\n          Registers Per Thread could fall to about 32\n"


def table(rows, titled):
    titles = ("Metric Name", "Metric Unit", "Metric Value")
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]
    widths = widths if titled else [70, 15, 30]
    rule = tuple("-" * width for width in widths)
    lines = [rule, *([titles, rule] if titled else []), *rows, rule]
    return "".join(
        f"    {name:{widths[0]}} {unit:>{widths[1]}} {value:>{widths[2]}}\n"
        for name, unit, value in lines
    )


def page(heading=NEW, process="[41] app@127.0.0.1\n"):
    tables = [
        f"    Section: {name}\n{table(SECTIONS[name], heading != OLD)}\n" for name in SECTIONS
    ]
    return f"{process}  {heading}\n{tables[0]}{ADVICE}\n{tables[1]}"


def kernels(text):
    return document("roofline", "--device", "rtx-3090", "-", input=text)["kernels"]


def check(kernel, name="blur<3>(float *, int)"):
    assert kernel["name"] == name
    assert kernel["seconds"]["mean"] == pytest.approx(120.5e-6)
    assert (kernel["launch"]["grid"], kernel["launch"]["block"]) == ([2048, 1, 1], [128, 1, 1])
    assert kernel["launch"]["static_shared"] == 512
    assert kernel["occupancy"]["blocks_per_sm"] == 65536 // (96 * 128)
    assert kernel["roofline"]["utilisation"] == pytest.approx(0.7525)


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def grep(pattern):
    return lambda text: "".join(re.findall(f"^.*(?:{pattern}).*\n", text, re.M))


SPOILT = {
    "whole": str,
    "amid output": lambda text: f"$ nvcc -o app app.cu; ncu ./app\n1: Duration 9\n{text}Done 7\n$ ",
    "after much output": lambda text: "==PROF== Connected\n" + "step done\n" * 20000 + text,
    "in markdown": lambda text: f"# Results\n\n```\n{text}```\n\n| a | b |\n|---|---|\n",
    "unindented": each_line(str.strip),
    "spaces collapsed": each_line(lambda line: " ".join(line.split())),
    "tabs": each_line(lambda line: re.sub("  +", "\t", line)),
    "double spaced": each_line(lambda line: line + "\n"),
    "padded": each_line(lambda line: line.ljust(130)),
    "from a web page": lambda text: re.sub(" (?= )|(?<= ) ", "\xa0", text),
    "annotated": lambda text: text.replace("120.50", "120.50   <-- was 300"),
    "windows": each_line(lambda line: line + "\r"),
    "grep": grep("Context|Throughput  |Duration  |Size|Per Thread  |Per Block"),
    "german": lambda text: re.sub(r"(?<=\d)[.,](?=\d\d+$)", swap_mark, text, flags=re.M),
    "no last newline": str.rstrip,
}


def swap_mark(match):
    return {".": ",", ",": "."}[match[0]]


@pytest.mark.parametrize("heading", [NEW, OLD], ids=["new", "old"])
@pytest.mark.parametrize("way", SPOILT)
def test_a_page_as_people_keep_it(way, heading):
    text = SPOILT[way](page(heading))
    (kernel,) = kernels(text)
    check(kernel)
    assert kernel["process"] == (None if way == "grep" else "app [41]")
    assert "cut" not in kmodel("roofline", "-", input=text).stderr


def test_a_table_far_into_a_file_with_no_sign_before_it():
    Path("job.out").write_text("epoch done, loss 0.5\n" * 20000 + page())
    assert document("roofline", "job.out")["kernels"][0]["launches"] == 1


def test_tables_without_their_headings_are_still_launches():
    tables = page().split("\n", 2)[2]
    (kernel,) = kernels(tables + tables)
    check(kernel, "(unnamed)")
    assert kernel["launches"] == 2


SUMMARY = """[9] app@127.0.0.1
  blur(float *), Block Size 128, Grid Size 64, Device 0, 5 invocations
    Section: GPU Speed Of Light
    Metric Name            Metric Unit Minimum  Maximum  Average
    ---------------------- ----------- -------- -------- ---------
    gpu__time_duration.sum msecond     1.500000 2.500000 2.000000
"""
RAW = """  blur(float *) (64, 1, 1)x(128, 1, 1), Context 1, Stream 7, Device 0, CC 8.0
  Metric Name                    Metric Unit Metric Value
  ------------------------------ ----------- ------------
  device__attribute_display_name                   NVIDIA
                                                      A30
  dram__bytes.sum                      Mbyte         2.50
  sass__thread_inst_executed_tru               105 (FFMA:
  e_per_opcode                                  50; FMUL:
                                                5; EXIT:
                                                      50)
"""


def test_the_raw_page_wraps_long_names_and_values():
    result = document("roofline", "-", input=RAW)
    assert result["devices"][0]["name"] == "NVIDIA A30"
    assert result["kernels"][0]["bytes"]["dram"] == 2.5e6
    assert result["kernels"][0]["flops"]["fp32"] == 2 * 50 + 5


def test_an_old_summary():
    (kernel,) = kernels(SUMMARY)
    assert (kernel["name"], kernel["launches"]) == ("blur(float *)", 5)
    assert (kernel["launch"]["grid"], kernel["launch"]["block"]) == ([64, 1, 1], [128, 1, 1])
    seconds = [kernel["seconds"][key] for key in ("total", "min", "max")]
    assert seconds == pytest.approx([0.01, 0.0015, 0.0025])


def test_ranges_that_were_started_come_before_those_pushed():
    ranges = """
    NVTX Start/End Ranges:
      <default domain>
        <44,epoch>

    NVTX Push/Pop Stack for Thread 7:
      mine
        <0,step, 1>
          ASCII: step, 1"""
    found = kernels(page(NEW + ranges) + page(process=""))
    assert {kernel["range"] for kernel in found} == {"epoch/step, 1", None}


def test_a_value_that_is_cut_short_is_not_read():
    text = page()
    text = text[: text.index("120.50") + 2]
    assert kernels(text)[0]["seconds"]["total"] is None
    assert "is cut" in kmodel("roofline", "-", input=text).stderr


@pytest.mark.parametrize("label", ["{}: ", " {}: ", "[{}] ", "[1,{}]<stdout>:"])
@pytest.mark.parametrize("text", [page(), long_form()], ids=["text", "csv"])
def test_the_lines_of_ranks_are_sorted_out(text, label):
    slower = text.replace("120.50", "241.00").replace("31,872", "63,744")
    pairs = zip(text.splitlines(), slower.splitlines(), strict=True)
    mixed = "".join(f"{label.format(1)}{b}\n{label.format(0)}{a}\n" for a, b in pairs)
    found = {k["rank"]: k["seconds"]["total"] for k in kernels("Job started\n" + mixed)}
    alone = kernels(text)[0]["seconds"]["total"]
    assert found == pytest.approx({0: alone, 1: 2 * alone})


@pytest.mark.parametrize("output", ["done", "1,2,3,", 'said "hi"', "==PROF== Profiling: 0%"])
def test_a_header_that_follows_output_with_no_line_ending(output):
    assert kernels(output + long_form()) == kernels(long_form())


def test_a_real_page_of_a_failed_launch():
    result = kmodel("roofline", corpus("ncu-text/details-text-cc89-na.txt"))
    assert "render" in result.stdout
    assert "recorded nothing for 1 of its 1 launches" in result.stderr
