"""A details page gives wasted sectors, bank conflicts, stalls and pipes only in ncu's sentences."""

import textwrap

import pytest
from harness import document, located, sh
from test_csv import TITLES, long_rows
from test_csv import table as csv_table
from test_ncu_text import NEW, table

SECTION = "GPU Speed Of Light Throughput"
SECTORS = "It has a total of 3000 excessive sectors (75% of the total 4000 sectors)."
PASSES = "It has a total of 900 excessive wavefronts (90% of the total 1000 wavefronts)."
STALL = (
    "On average, each warp of this kernel spends 12.5 cycles being stalled waiting for sibling "
    "warps at a CTA barrier."
)


def speeds(l1, mark):
    shares = {"Compute (SM)": 10, "Memory": l1, "L1/TEX Cache": l1, "L2 Cache": 10, "DRAM": 10}
    rows = [(f"{unit} Throughput", "%", f"{share}{mark}00") for unit, share in shares.items()]
    return [*rows, ("Duration", "usecond", f"120{mark}50")]


def as_text(rows, remark):
    lines = textwrap.wrap(remark, 40, initial_indent="    OPT   ", subsequent_indent=" " * 10)
    return f"  {NEW}\n    Section: {SECTION}\n{table(rows, True)}\n" + "\n".join(lines) + "\n"


def as_csv(rows, remark):
    cells = [[*row[:-4], SECTION, *row[-3:], ""] for row in long_rows(rows)]
    return csv_table([[*TITLES, "Rule Description"], *cells, [*cells[0][:-4], "", "", "", remark]])


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("form", [as_text, as_csv])
@pytest.mark.parametrize(
    "remark, l1, code, figure, value",
    [
        (SECTORS, 80, "uncoalesced_access", "sectors_per_needed", 4),
        (PASSES, 80, "bank_conflicts", "share_of_passes", 0.9),
        (STALL, 20, "stalls", "share_of_warp_time", 1),
    ],
)
def test_a_sentence_gives_its_finding(form, mark, remark, l1, code, figure, value):
    def found(text):
        findings = document("report", "-", input=form(speeds(l1, mark), text))["findings"]
        return [finding for finding in findings if finding["code"] == code]

    (finding,) = found(remark)
    assert finding["figures"][figure] == pytest.approx(value)
    assert not found("It has nothing to improve.")


@pytest.mark.parametrize("options", [[], ["--csv"]], ids=["text", "csv"])
@pytest.mark.parametrize("name", ["sobelDouble", "transposeCoalesced", "addConstDouble3"])
def test_the_details_page_has_the_first_finding_of_its_report(name, options):
    nsight = located("KMODEL_NSIGHT")
    (report,) = nsight.glob(f"extras/samples/*/{name}.ncu-rep")
    page = sh(nsight / "ncu", "--import", report, "--page", "details", *options)
    ours = document("report", "-", input=page)["findings"][0]
    whole = document("report", report)["findings"][0]
    assert (ours["code"], ours["gain"]) == (whole["code"], pytest.approx(whole["gain"], abs=0.02))
