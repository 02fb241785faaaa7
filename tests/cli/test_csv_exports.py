"""Real ncu prints each report as CSV and as text, in which kmodel must read the report's figures.

Each report gets a few combinations of form, units and locale; KMODEL_ALL_EXPORTS=1 tries them all.
"""

import functools
import itertools
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from harness import corpus, corpus_names, document, located, missing

FORMS = {
    "details": "",
    "wide": "--page raw",
    "summary": "--print-summary per-kernel",
    "body": "--print-details all",
    "names": "--print-details all --print-metric-name name",
    "labelled-names": "--print-details all --print-metric-name label-name",
    "instances": "--page raw --print-metric-instances details",
    "raw-summary": "--page raw --print-summary per-gpu",
    "range-summary": "--print-summary per-nvtx",
}
MAIN_FORMS = 3
KINDS = ["csv", "text"]
LOCALES = ["C", "en_US.UTF-8", "de_DE.UTF-8", "fr_FR.UTF-8"]
STYLES = list(itertools.product(["auto", "base"], LOCALES))
REPORTS = [name for name in corpus_names("ncu-rep/*.n*") if "segfaults" not in name]


def combinations():
    everything = os.environ.get("KMODEL_ALL_EXPORTS")
    for (i, report), (j, form) in itertools.product(enumerate(REPORTS), enumerate(FORMS)):
        if form == "range-summary" and "nvtx" not in report:
            continue
        if "summary" in form and re.search("gtx1660super|h800", report):
            continue  # ncu crashes when it summarises a failed launch
        if everything and j < MAIN_FORMS:
            yield from itertools.product([report], [form], KINDS, STYLES)
            continue
        style = STYLES[(i + j + (0 if everything else i // 2)) % len(STYLES)]
        for turn, kind in enumerate(KINDS):
            if everything or (i + j) % 6 == 3 * turn or form == "range-summary":
                yield report, form, kind, style


@pytest.fixture(scope="session")
def locales(tmp_path_factory):
    if not Path("/usr/share/i18n/locales").is_dir():
        missing("the locales package")
    folder = tmp_path_factory.mktemp("locales")
    for name in LOCALES[1:]:
        subprocess.run(["localedef", "-i", name[:5], "-f", "UTF-8", folder / name], check=True)
    return folder


@functools.cache
def truth_of(report):
    return document("roofline", "--raw", corpus(report))


def near(name, ours, truth):
    """Two decimals are within 0.5% of a scaled number, and six of Gbyte or 1/ns within 500."""
    margin = 500 if "per_second" in name or "dram__bytes" in name else 0.0051
    return ours == pytest.approx(truth, rel=0.0051, abs=margin)


def shape(kernel):
    launch = kernel["launch"]
    return tuple(launch["grid"] or ()), tuple(launch["block"] or ())


def base_name(kernel):
    return re.split(r"[<(]", kernel["label"].split(" #")[0])[0]


def totals(kernels):
    """Launches and their time, for each function and shape."""
    sums = defaultdict(lambda: [0, 0])
    for kernel in kernels:
        sums[base_name(kernel), shape(kernel)][0] += kernel["launches"]
        sums[base_name(kernel), shape(kernel)][1] += kernel["seconds"]["total"] or 0
    return sums


def check_launch(ours, truth):
    for key in ["registers", "shared_config"]:
        assert ours["launch"][key] == truth["launch"][key], key
    for key in ["static_shared", "dynamic_shared"]:
        assert ours["launch"][key] == pytest.approx(truth["launch"][key], abs=10), key
    for key in ["blocks_per_sm", "theoretical", "limiters"]:
        assert ours["occupancy"][key] == truth["occupancy"][key], key


def check_work(ours, truth, complete, kind):
    rel = 2e-3 if kind == "csv" else 0.01  # the text gives clocks and times to two decimals
    assert ours["occupancy"]["achieved"] == pytest.approx(truth["occupancy"]["achieved"], abs=1e-4)
    for group, name in itertools.product(["flops", "bytes"], {**truth["flops"], **truth["bytes"]}):
        value, expected = ours[group].get(name), truth[group].get(name)
        if len({name in k["roofline"]["other_traffic"] for k in (ours, truth)}) > 1:
            continue  # two decimals were too few to derive the bytes that the roof describes
        if complete:
            assert value == pytest.approx(expected, rel=rel, abs=10), (group, name)
        elif value and expected is not None:
            at_least = group == "flops" and ours["roofline"]["flops_incomplete"]
            compared = max(value, expected) if at_least else value
            assert compared == pytest.approx(expected, rel=0.02, abs=1e4), (group, name)
    if complete and ours["roofline"]["other_traffic"] == truth["roofline"]["other_traffic"]:
        assert ours["roofline"]["bound"] == truth["roofline"]["bound"]
        expected = truth["roofline"]["fraction_of_roof"]
        assert ours["roofline"]["fraction_of_roof"] == pytest.approx(expected, rel=rel, abs=1e-6)


def check_metrics(ours, truth):
    """Every metric that was given one of NVIDIA's names has the report's value under that name."""
    found = ours.get("typical", {}).get("metrics", {})
    expected = truth.get("typical", {}).get("metrics", {})
    wrong = {
        name: (value, expected[name])
        for name, value in found.items()
        if isinstance(expected.get(name), int | float) and not near(name, value, expected[name])
        if not re.search(r"\[\d+\]$", name)  # each has two decimals of the scale of their sum
        if name != "derived__pct_occupancy_per_shared_mem_size"  # ncu mixes units in its column
    }
    assert not wrong


@pytest.mark.parametrize(("report", "form", "kind", "style"), list(combinations()))
def test_export_reads_as_its_report(report, form, kind, style, locales, tmp_path):
    units, locale = style
    command = [located("KMODEL_NSIGHT") / "ncu", "--import", corpus(report), *FORMS[form].split()]
    command += ["--print-units", units, *["--csv"] * (kind == "csv")]
    with open(tmp_path / "export", "wb") as file:
        environment = {**os.environ, "LOCPATH": str(locales), "LC_ALL": locale}
        crashed = subprocess.run(command, stdout=file, env=environment, check=False).returncode
    truth = truth_of(report)
    assert not crashed
    text = (tmp_path / "export").read_text(encoding="utf-8")
    ours = document("roofline", "--raw", tmp_path / "export")
    timed = re.search(r'[" ]Duration[" ]|gpu__time_duration|sm__cycles_elapsed.avg"', text)
    has_resources = re.search("Static Shared Memory Per Block|shared_mem_per_block_static", text)

    assert len(ours["devices"]) == 1
    wide = form in ["wide", "instances"]
    for key in ["compute_capability", *(["id", "name", "sm_count", "peak_flops"] * wide)]:
        assert ours["devices"][0][key] == truth["devices"][0][key], key
    found, expected = totals(ours["kernels"]), totals(truth["kernels"])
    assert found.keys() == expected.keys()
    for key, (launches, seconds) in expected.items():
        assert found[key][0] == launches
        tolerance = 0.0051 if units == "auto" else 1e-5
        assert found[key][1] == pytest.approx(seconds if timed else 0, rel=tolerance)
    if form != "summary" and form != "raw-summary":
        assert {k["range"] for k in ours["kernels"]} == {k["range"] for k in truth["kernels"]}

    for kernel in ours["kernels"]:
        twins = [
            other
            for other in truth["kernels"]
            if (base_name(other), shape(other)) == (base_name(kernel), shape(kernel))
        ]
        twin = min(
            twins,
            key=lambda k: abs((k["seconds"]["total"] or 0) - (kernel["seconds"]["total"] or 0)),
        )
        if has_resources:
            check_launch(kernel, twin)
        elif kernel["occupancy"]["theoretical"] is not None:
            assert re.search("Theoretical Occupancy|maximum_warps_per_active_cycle_pct", text)
            stated = pytest.approx(twin["occupancy"]["theoretical"], abs=1e-4)
            assert kernel["occupancy"]["theoretical"] == stated
        if "summary" not in form or twin["launches"] == 1:
            check_work(kernel, twin, form == "instances", kind)
        if twin["launches"] == 1:
            check_metrics(kernel, twin)
