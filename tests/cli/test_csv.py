"""Nsight Compute's CSV: real files against sums made here, and the ways in which people save it."""

import csv
import gzip
import io
import re
from collections import defaultdict

import pytest
from harness import corpus, document, kmodel

LAUNCH = {
    "ID": "0",
    "Process ID": "77",
    "Process Name": "app",
    "Kernel Name": "scale(int, float *)",
    "Block Size": "(128, 1, 1)",
    "Grid Size": "(4096, 2, 1)",
    "Device": "0",
    "CC": "8.0",
}
TITLES = [*LAUNCH, "Section Name", "Metric Name", "Metric Unit", "Metric Value"]
TIME = "gpu__time_duration.sum"
BASIC = [(TIME, "ns", "31,872"), ("dram__bytes.sum", "Mbyte", "12.50")]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"quoting": csv.QUOTE_ALL, "lineterminator": "\n", **dialect}).writerows(
        rows
    )
    return text.getvalue()


def long_rows(metrics, **changes):
    return [[*{**LAUNCH, **changes}.values(), "Metrics", *metric] for metric in metrics]


def long_form(metrics=BASIC, **changes):
    return table([TITLES, *long_rows(metrics, **changes)])


def kernels(text, *arguments):
    return document("roofline", "--raw", *arguments, "-", input=text)["kernels"]


def refusal(text):
    return kmodel("roofline", "-", input=text, status=2).stderr


# Real files


def number(text):
    return float(text.replace(",", ""))


def real_rows(name):
    text = corpus(f"ncu-text/{name}").read_text(encoding="utf-8-sig")
    return list(
        csv.DictReader(io.StringIO(text[re.search('^"(Process )?ID"', text, re.M).start() :]))
    )


def sums(found):
    """Launches, seconds, DRAM bytes and FP32 FLOPs over all kernels."""
    return [
        sum(k["launches"] for k in found),
        sum(k["seconds"]["total"] or 0 for k in found),
        sum(k["launches"] * (k["bytes"]["dram"] or 0) for k in found),
        sum(k["launches"] * (k["flops"]["fp32"] or 0) for k in found),
    ]


def real(name, *arguments):
    return document("roofline", *arguments, corpus(f"ncu-text/{name}"))


@pytest.mark.parametrize(
    "name", ["long-a10g-flop-dram-metrics.csv", "long-old-15col-nersc-metrics-pytorch.csv"]
)
def test_metrics_chosen_by_hand(name):
    launches = defaultdict(dict)
    for row in real_rows(name):
        if "__" in row["Metric Name"]:
            launches[row["ID"]][row["Metric Name"]] = number(row["Metric Value"])
    cycles, operation = "sm__cycles_elapsed.avg", "sm__sass_thread_inst_executed_op_{}_pred_on.sum"
    expected = [len(launches), 0, 0, 0]
    for m in launches.values():
        expected[1] += m[TIME] / 1e9 if TIME in m else m[cycles] / m[f"{cycles}.per_second"]
        expected[2] += m["dram__bytes.sum"]
        expected[3] += sum(m[operation.format(op)] for op in ["fadd", "fmul", "ffma", "ffma"])
    assert sums(real(name)["kernels"]) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("device", [[], ["--device", "a100-sxm4-40gb"]])
def test_occupancy_is_as_stated_and_as_computed_for_a_device(device):
    name = "long-old-15col-nersc-metrics-pytorch.csv"
    rows = [r for r in real_rows(name) if r["Metric Name"] == "Theoretical Occupancy"]
    ours = real(name, *device)["kernels"]
    found = sorted(100 * k["occupancy"]["theoretical"] for k in ours for _ in range(k["launches"]))
    assert found == pytest.approx(sorted(number(r["Metric Value"]) for r in rows), abs=0.006)


@pytest.mark.parametrize("name", ["raw-wide-h100sxm-full.csv", "raw-wide-l20-2025.3-unitrow.csv"])
def test_real_wide_files(name):
    units, *rows = real_rows(name)
    scales = {"us": 1e-6, "byte": 1, "Kbyte": 1e3, "Mbyte": 1e6}
    parts = ["dram__bytes_read.sum", "dram__bytes_write.sum"]
    parts = parts if parts[0] in units else ["dram__bytes.sum"]
    seconds, *moved = (sum(number(r[m]) * scales[units[m]] for r in rows) for m in [TIME, *parts])
    found = real(name)
    assert sums(found["kernels"])[:3] == pytest.approx([len(rows), seconds, sum(moved)])
    assert found["devices"][0]["name"] == rows[0]["device__attribute_display_name"]
    theirs = {number(row["sm__maximum_warps_per_active_cycle_pct"]) / 100 for row in rows}
    assert {k["occupancy"]["theoretical"] for k in found["kernels"]} == theirs


@pytest.mark.parametrize("name", ["gui-transposed-h800.csv", "gui-transposed-rtx4050laptop.csv"])
def test_real_gui_files(name):
    with open(corpus(f"ncu-text/{name}"), encoding="utf-8-sig") as file:
        cells = {row[0]: row[1] for row in csv.reader(file)}
    scales = {"us": 1e-6, "ms": 1e-3, "byte": 1, "Mbyte": 1e6, "Gbyte": 1e9, "%": 0.01}

    def value(metric):
        title = next(title for title in cells if title.startswith(f"{metric} ["))
        return number(cells[title]) * scales[title[len(metric) + 2 : -1]]

    found = real(name)
    (kernel,) = found["kernels"]
    moved = value("dram__bytes_read.sum") + value("dram__bytes_write.sum")
    assert sums([kernel])[:3] == pytest.approx([1, value(TIME), moved])
    assert kernel["occupancy"]["theoretical"] == value("sm__maximum_warps_per_active_cycle_pct")
    assert kernel["launch"]["grid"] == [int(size) for size in cells["Grid Size"].split(",")]
    assert found["devices"][0]["name"] == cells["Device Name"]


def test_real_summary():
    name = "summary-long-cc80-minmaxavg.csv"
    rows = [row for row in real_rows(name) if row["Metric Name"].startswith("dram__sectors")]
    moved = sum(32 * number(row["Average"]) * int(row["Invocations"]) for row in rows)
    assert sums(real(name)["kernels"]) == pytest.approx([200, 0, moved, 0])


@pytest.mark.parametrize(
    "name",
    [
        "long-20col-cc120-na.csv",
        "long-20col-cc75-rules.csv",
        "long-21col-cc120-roofline-body.csv",
        "long-old-12col-program-output.csv",
        "long-old-roofline-rule-only.csv",
    ],
)
def test_real_details_pages(name):
    rows = real_rows(name)
    scales = {"ns": 1e-9, "us": 1e-6, "%": 0.01}
    cells = {row["Metric Name"]: row for row in rows}

    def value(*names):
        row = next((cells[name] for name in names if name in cells), None)
        return row and pytest.approx(number(row["Metric Value"]) * scales[row["Metric Unit"]])

    found = real(name)
    (kernel,) = found["kernels"]
    assert found["devices"][0].get("compute_capability") == rows[0].get("CC")
    assert kernel["seconds"]["total"] == value("Duration", TIME)
    assert kernel["occupancy"]["achieved"] == value("Achieved Occupancy")
    if "Static Shared Memory Per Block" in cells:
        assert kernel["occupancy"]["theoretical"] == value("Theoretical Occupancy")


# Numbers


@pytest.mark.parametrize(
    ("unit", "text", "seconds"),
    [
        ("ns", "455,368,831", 0.455368831),
        ("ns", "21,30,000", 0.00213),
        ("nsecond", "23 982 976", 0.023982976),
        ("nsecond", "23\u202f982\u202f976", 0.023982976),
        ("ns", "23\u2019982", 23.982e-6),
        ("ns", "31.872", 31.872e-6),
        ("ns", "31,872", 31.872e-6),
        ("us", "1,24", 1.24e-6),
        ("usecond", "1.031,50", 1.0315e-3),
        ("ms", "0,125", 125e-6),
        ("ms", "10.720000", 0.01072),
        ("second", "1,5E-03", 0.0015),
        ("us", "(!) n/a", None),
        ("", "no data", None),
        ("ms", "0.00", None),
    ],
)
def test_numbers_that_speak_for_themselves(unit, text, seconds):
    (kernel,) = kernels(long_form([(TIME, unit, text)]))
    assert kernel["seconds"]["total"] == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("witness", "seconds"),
    [("7.25", 1.234e-6), ("1,000,000", 1.234e-6), ("7,25", 1234e-6), ("1.000.000", 1234e-6)],
)
def test_a_later_launch_settles_a_number(witness, seconds):
    first = long_rows([(TIME, "us", "1.234")])
    later = long_rows([("l1tex__t_requests.sum", "request", witness)], ID="1", CC="7.0")
    found = document("roofline", "-", input=table([TITLES, *first, *later]))["kernels"]
    assert found[0]["seconds"]["total"] == pytest.approx(seconds)


@pytest.mark.parametrize("others", [[], ["0.250000"], ["7.25", "7,25"]])
def test_a_number_that_reads_two_ways_is_refused(others):
    witnesses = [
        (name, "byte", text)
        for name, text in zip(["lts__t_bytes.sum", "dram__bytes.sum"], others, strict=False)
    ]
    assert f'line 2: {TIME} is "1.234"' in refusal(long_form([(TIME, "us", "1.234"), *witnesses]))


@pytest.mark.parametrize(
    ("metric", "cause"),
    [
        ((TIME, "us", "25. Jul"), "not a number"),
        ((TIME, "us", "1,2,3"), "not a number"),
        ((TIME, "us", "#####"), "not a number"),
        ((TIME, "fortnight", "3"), "unit"),
        ((TIME, "", "3"), "unit"),
        (("dram__bytes.sum", "KiB", "3"), "unit"),
        (("sm__throughput.avg.pct_of_peak_sustained_elapsed", "%", "88.512.000"), "spreadsheet"),
    ],
)
def test_bad_values_are_named(metric, cause):
    message = refusal(long_form([metric]))
    assert all(part in message for part in ["line 2", metric[0], cause])


@pytest.mark.parametrize("metric", [(TIME, "ms", "0.01"), ("dram__bytes.sum", "Gbyte", "0.00")])
def test_few_digits_get_a_note(metric):
    assert "under two digits" in kmodel("roofline", "-", input=long_form([metric])).stderr


def test_a_capability_that_became_a_date_gets_a_note():
    assert '"08. Jun" is not' in kmodel("roofline", "-", input=long_form(CC="08. Jun")).stderr


# Shared memory


def resources(static, limit=None, more=(), **changes):
    metrics = [
        ("Registers Per Thread", "register/thread", "32"),
        ("Shared Memory Configuration Size", "Kbyte", "102.40"),
        ("Driver Shared Memory Per Block", "Kbyte/block", "1.02"),
        ("Dynamic Shared Memory Per Block", "byte/block", "0"),
        ("Static Shared Memory Per Block", "Kbyte/block", static),
        *([("Block Limit Shared Mem", "block", limit)] if limit else []),
        *more,
    ]
    return kernels(long_form(metrics, **changes))[0]


@pytest.mark.parametrize(("limit", "blocks"), [("4", 4), ("3", 3), (None, None)])
def test_rounded_shared_memory_never_gives_a_wrong_occupancy(limit, blocks):
    """Four blocks of 24576 + 1024 bytes fill 100 KiB exactly, and 24.58 Kbyte may be more."""
    kernel = resources("24.58", limit)
    assert kernel["launch"]["shared_config"] == 102400
    assert kernel["occupancy"]["blocks_per_sm"] == blocks


def test_the_allocation_settles_rounded_shared_memory():
    allocated = [("launch__shared_mem_per_block_allocated", "Kbyte/block", "25.60")]
    kernel = resources("24.58", more=allocated)
    assert (kernel["launch"]["static_shared"], kernel["occupancy"]["blocks_per_sm"]) == (24576, 4)


def test_rounding_that_changes_nothing_leaves_the_occupancy():
    assert resources("20.48")["occupancy"]["blocks_per_sm"] == 102400 // (20480 + 1024)


@pytest.mark.parametrize(
    ("cc", "blocks", "allowed"), [("9.0", 32, 4), ("9.0", 32, 9), ("12.0", 24, 3)]
)
def test_the_barrier_limit_stands_in_for_the_barriers(cc, blocks, allowed):
    limits = [("Block Limit Barriers", "block", allowed), ("Block Limit SM", "block", blocks)]
    occupancy = resources("1.00", more=limits, CC=cc)["occupancy"]
    assert (occupancy["blocks_per_sm"], occupancy["limiters"]) == (allowed, ["barriers"])


# Files as they are saved

ROWS = [TITLES, *long_rows(BASIC)]
GERMAN = [
    [cell.translate(str.maketrans(",.", ".,")) if cell[0].isdigit() else cell for cell in row]
    for row in ROWS
]
SAVED = {
    "program output": b'==PROF== Connected\n"unclosed, \xff\0\nID,3\n' + long_form().encode(),
    "long program output": b"==PROF== Connected\n" + b"step\n" * 50000 + long_form().encode(),
    "messages after": long_form().encode() + b"==PROF== Disconnected\n",
    "PowerShell": long_form().replace("\n", "\r\n").encode("utf-16"),
    "marked": long_form().encode("utf-8-sig"),
    "carriage returns": long_form().replace("\n", "\r").encode(),
    "no last newline": long_form().strip().encode(),
    "tabs": table(ROWS, delimiter="\t", quoting=csv.QUOTE_MINIMAL).encode(),
    "German sheet": table(GERMAN, delimiter=";", quoting=csv.QUOTE_MINIMAL).encode(),
    "empty rows": table([[], *(r for row in ROWS for r in ([*row, ""], [""] * 13))]).encode(),
    "columns moved": table([row[::-1] for row in ROWS]).encode(),
    "gzip": gzip.compress(long_form().encode()),
    "wide": table(
        [
            [*LAUNCH, TIME, BASIC[1][0]],
            [*[""] * 8, "ns", "Mbyte"],
            [*LAUNCH.values(), "31,872", "12.50"],
        ]
    ).encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_saved_files_read_like_a_clean_one(way, tmp_path):
    (tmp_path / "saved").write_bytes(SAVED[way])
    found = document("roofline", tmp_path / "saved")
    (kernel,) = found["kernels"]
    assert sums([kernel]) == pytest.approx([1, 31872e-9, 12.5e6, 0])
    assert (kernel["name"], kernel["process"]) == ("scale(int, float *)", "app [77]")
    assert (kernel["launch"]["grid"], kernel["launch"]["block"]) == ([4096, 2, 1], [128, 1, 1])
    assert (found["devices"][0]["compute_capability"], found["notes"]) == ("8.0", [])


@pytest.mark.parametrize("recase", [str.lower, str.upper])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_header_may_change_case(recase, encoding, tmp_path):
    names, units, values = zip(*BASIC, strict=True)
    wide = [[""] * len(LAUNCH) + list(units), [*LAUNCH.values(), *values]]
    for titles, rows in (TITLES, long_rows(BASIC)), ([*LAUNCH, *names], wide):
        (tmp_path / "saved").write_text(table([map(recase, titles), *rows]), encoding)
        found = document("roofline", tmp_path / "saved")["kernels"]
        assert sums(found) == pytest.approx([1, 31872e-9, 12.5e6, 0])


def test_joined_files_may_differ_in_locale():
    assert sums(kernels(long_form() + table(GERMAN))) == pytest.approx([2, 2 * 31872e-9, 25e6, 0])


def test_the_gui_may_give_several_launches():
    rows = [["ID", 0, 1], ["Function Name", "a", "b"], [f"{TIME} [us]", "5.25 {1}", "2.50"]]
    assert [(k["name"], k["seconds"]["total"]) for k in kernels(table(rows))] == [
        ("a", 5.25e-6),
        ("b", 2.5e-6),
    ]


def test_gpus_of_one_process_stay_apart():
    found = kernels(table([*ROWS, *long_rows(BASIC, ID="1", Device="1")]))
    assert [k["process"] for k in found] == ["app [77]", "app [77] GPU 1"]


def test_range_names_may_hold_colons():
    fields = "PL_Type:PL_Value:CLR_Type:Color:Msg_Type:Msg"
    titles = [f"thread Domain:Push/Pop_Range:{fields}", f"Id:Domain:Start/Stop_Range:{fields}"]
    pushed = '77  "lib:aten::add:none:none:RGB:0xff:ASCII:aten::add" '
    pushed += ' "lib:x:none:none:none:none:none:none" '
    started = ' "1:<default domain>:epoch:1:none:none:none:none:none:none" '
    rows = [TITLES + titles, *(row + [pushed, started] for row in ROWS[1:])]
    assert kernels(table(rows))[0]["range"] == "epoch:1/aten::add/x"


def test_remnants_of_unnamed_namespaces_are_dropped():
    printed = "void unnamed>::copy<unnamed>::Opaque<2>, a::<unnamed>::B>(int)"
    (kernel,) = kernels(long_form(**{"Kernel Name": printed}))
    assert kernel["name"] == "void copy<Opaque<2>, a::<unnamed>::B>(int)"


def test_a_summary_gives_times_but_no_mean_of_registers():
    titles = [
        *list(LAUNCH)[1:],
        "Invocations",
        "Metric Name",
        "Metric Unit",
        "Minimum",
        "Maximum",
        "Average",
    ]
    start = [*list(LAUNCH.values())[1:], "1,000"]
    rows = [
        [TIME, "us", "10.00", "90.00", "20.00"],
        ["launch__registers_per_thread", "", 32, 64, 48],
    ]
    found = document("roofline", "-", input=table([titles, *(start + row for row in rows)]))
    (kernel,) = found["kernels"]
    times = [kernel["seconds"][key] for key in ["min", "max", "total"]]
    assert times == pytest.approx([10e-6, 90e-6, 1000 * 20e-6])
    assert (kernel["launches"], kernel["launch"]["registers"]) == (1000, None)
    assert "very different lengths" in found["notes"][0]


def test_a_cut_value_is_not_read():
    found = document("roofline", "-", input=long_form()[: -len('.50"\n')])
    assert found["kernels"][0]["bytes"]["dram"] is None
    assert "is cut" in found["notes"][0]


REFUSED = {
    "lie apart": table([TITLES, ROWS[1], *long_rows(BASIC, ID="1"), ROWS[2]]),
    "more cells than the header": long_form().replace('"31,872"', "31,872"),
    'no "Metric Unit"': table([row[:-2] + row[-1:] for row in ROWS]),
    "row of units": table([[*LAUNCH, TIME], [*LAUNCH.values(), "5"]]),
    "no kernel launches": table([TITLES]),
    "limit of 16 MiB": long_form() + '"' + "x\n" * (9 << 20),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_broken_tables_are_refused_by_cause(cause):
    assert cause in refusal(REFUSED[cause])


@pytest.mark.parametrize("padding", [0, 100_000])
def test_a_wrong_checksum_refuses_the_whole_file(padding, tmp_path):
    packed = gzip.compress((long_form() + "\n" * padding).encode(), compresslevel=0)
    (tmp_path / "good.gz").write_bytes(packed + bytes(512))
    (tmp_path / "bad.gz").write_bytes(packed.replace(b"31,872", b"91,872"))
    assert not kmodel("roofline", "good.gz").stderr
    assert "damaged" in kmodel("roofline", "bad.gz", status=2).stderr


def test_only_a_cut_row_makes_the_file_incomplete():
    def is_incomplete(text):
        return bool(document("roofline", "-", input=text).get("incomplete"))

    assert not is_incomplete(long_form() + "Job 12 ended, exit code 0\n$ ")
    assert not is_incomplete(long_form().rstrip())
    assert is_incomplete(long_form()[:-3])
    assert is_incomplete(long_form().removesuffix(',"12.50"\n'))


def test_active_time_stands_in_for_a_duration():
    (kernel,) = kernels(long_form([("gpu__time_active.avg", "usecond", "64.25")]))
    assert kernel["seconds"]["total"] == pytest.approx(64.25e-6)


def test_the_occupancy_section_alone_gives_what_it_states():
    limits = {"SM": "32", "Registers": "5", "Shared Mem": "9", "Warps": "16"}
    metrics = [(f"Block Limit {name}", "block", blocks) for name, blocks in limits.items()]
    metrics += [("Theoretical Occupancy", "%", "31.25")]
    occupancy = kernels(long_form(metrics))[0]["occupancy"]
    assert (occupancy["blocks_per_sm"], occupancy["theoretical"]) == (5, 0.3125)
    assert occupancy["limiters"] == ["registers"]
