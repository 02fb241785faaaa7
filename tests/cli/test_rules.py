"""The user's own metrics, findings and gates."""

import re
from pathlib import Path

import pytest
from harness import ROOT, document, kmodel, rows
from runs import busy, dram, instructions, kernel, run
from standin import SMALL, Run
from traces import Tensor, Trace

BALANCE = """
[rule imbalance]
when = sm_balance < 0.9
gain = 1 - sm_balance
advice = "Give blocks equal work; split long ones."
[metric sm_balance]
value = sm__cycles_active.avg / sm__cycles_active.max
unit = percent
"""


def rules(text, path="my.ini"):
    Path(path).write_text(text)
    return ["--rules", path]


def cycles(mean):
    return {"sm__cycles_active.avg": mean, "sm__cycles_active.max": 1000}


def three_kernels():
    return run(
        kernel("uneven", 3e-3, cycles(250)), kernel("even", 2e-3, cycles(990)), kernel("bare")
    )


def findings(code, *arguments, **options):
    return [f for f in document("report", *arguments, **options)["findings"] if f["code"] == code]


def test_a_rule_is_a_finding_where_it_holds_and_silent_elsewhere():
    (finding,) = findings("imbalance", three_kernels(), *rules(BALANCE))
    assert (finding["kernel"], finding["gain"], finding["figures"]) == (
        "uneven",
        0.75,
        {"sm_balance": 0.25},
    )
    assert finding["saving_seconds"] == pytest.approx(0.75 * 3e-3)
    assert finding["advice"] == "Give blocks equal work; split long ones."


@pytest.mark.parametrize("command", ["report", "roofline"])
def test_a_metric_is_in_every_format(command):
    words = [command, three_kernels(), *rules(BALANCE)]
    assert {row["kernel"]: row["sm_balance"] for row in rows(*words)} == {
        "uneven": "0.25",
        "even": "0.99",
        "bare": "",
    }
    table = document(*words)["summary" if command == "report" else "user_metrics"]
    assert {row["kernel"]: row["sm_balance"] for row in table} == {
        "uneven": 0.25,
        "even": 0.99,
        "bare": None,
    }
    for form in ["text", "markdown", "latex", "html"]:
        text = kmodel(*words, "--format", form).stdout.replace("\\", "")
        assert "balance" in text and "99%" in text


def test_the_users_folder_is_read_and_a_named_file_outranks_it():
    Path("config/kmodel/rules").mkdir(parents=True)
    rules(BALANCE, "config/kmodel/rules/a.ini")
    env = {"XDG_CONFIG_HOME": str(Path("config").resolve())}
    assert len(findings("imbalance", three_kernels(), env=env)) == 1
    assert (
        len(
            findings(
                "imbalance", "run.occ", *rules("[rule imbalance]\nwhen = sm_balance < 1"), env=env
            )
        )
        == 2
    )


@pytest.mark.parametrize(
    "scope, codes",
    [
        ("", ["rule_broken", "rule_undecided"]),
        ("kernel = even", ["rule_broken"]),
        ("kernel = regex:^even", []),
    ],
)
def test_a_gate_passes_only_on_what_is_known(scope, codes):
    gate = rules(BALANCE.replace("gain =", f"fail = yes\n{scope}\ngain ="))
    result = document("report", three_kernels(), *gate, status=int(bool(codes)))
    assert [v["code"] for v in result["verdicts"] if v["code"].startswith("rule")] == codes


def test_a_bound_decides_nothing():
    """Without counts of the other precisions, the FLOPs are only a lower bound."""
    text = "[rule few]\nwhen = flops < 1e12\n[metric twice]\nvalue = 2 * flops"
    some = {"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum": 50}
    path = run(kernel("some", metrics=some), kernel("all", metrics=instructions(ffma=50)))
    assert [finding["kernel"] for finding in findings("few", path, *rules(text))] == ["all"]
    table = {row["kernel"]: row for row in document("report", path, *rules(text))["summary"]}
    assert table["some"]["standing"]["twice"]["side"] == "rough" and table["all"]["twice"] == 200


def test_a_gate_on_a_build():
    gate = rules("[rule lean]\nwhen = registers > 64\nfail = yes")
    words = ["occupancy", "--device", "t4", "--block", 128, *gate]
    kmodel(*words, "--regs", 64)
    assert "registers is 65" in kmodel(*words, "--regs", 65, status=1).stderr
    assert "registers is unknown" in kmodel(*words, status=1).stderr


@pytest.mark.parametrize(
    "text, line, words",
    [
        ("[metric a]\nvalue = 1\n[metric b]\nvalue = flop * 2", 4, "nearest is flops"),
        ("[metric a]\nvalue = (1 +", 2, "not a whole formula"),
        ("[metric a]\nvalue = b\n[metric b]\nvalue = a", 2, "depends on itself"),
        ("[metric a]\nvalue = 1\nunit = furlongs", 3, "furlongs"),
        ("[metric a]\nunit = bytes", 2, "needs a value"),
        ("[metric seconds]\nvalue = 1", 2, "own figures"),
        ("[rule r]\nadvice = x", 2, "needs a condition"),
        ("[rule r]\nwhen = 1\nevidence = {nothing}", 3, "nothing"),
        ("[rule r]\nwhen = 1\nfail = perhaps", 3, "neither"),
        ("[rule r]\nwhen = load_extension('x')", 2, "no function"),
        ("[rule r]\nwhen = (select 1)", 2, "not a whole formula"),
        ("[rule r]\nwhen = 1 < registers < 5", 2, "join them"),
        ("[rule r]\nwhen = 1 < min(registers, 9) * 2 == 5", 2, "join them"),
        ("[rule r]\nwhen = 1 && 2", 2, "and, or, not"),
        ("[rule r]\nwhen = " + "(" * 99 + "1" + ")" * 99, 2, "cannot be read"),
        ("[rules r]\nwhen = 1", 2, "[rule NAME]"),
    ],
)
def test_a_wrong_rule_is_an_error_with_its_line(text, line, words):
    message = kmodel("report", run(kernel()), *rules(text), status=2).stderr
    assert f"my.ini: line {line}" in message and words in message


@pytest.mark.parametrize(
    "formula, value",
    [
        ("(2 > 1) / ((2 > 1) + (3 > 1))", 0.5),
        ("12 / 3 / 2 - -1 / 4", 2.25),
        ("8 * 12.5%", 1),
        ("1 < 2 and 2 < 3 or 5 < 4", 1),
        ("iif(1 < 2, 3 > 4, 5) < 1", 1),
        ("iif(1 > 2, 3, 4)", 4),
        ("iif(dram_bytes > 0, 1, 0)", None),
    ],
)
def test_arithmetic(formula, value):
    table = document("report", run(kernel()), *rules(f"[metric m]\nvalue = {formula}"))["summary"]
    assert table[0]["m"] == value


def test_a_sentence_keeps_its_punctuation():
    text = "[rule r]\nwhen = 1\nadvice = Split it; then pad it.\ntitle = Large ; a comment"
    (finding,) = findings("r", run(kernel()), *rules(text))
    assert (finding["advice"], finding["title"]) == ("Split it; then pad it.", "Large")


def test_a_gate_that_checks_nothing_is_not_silent():
    assert "no settings" in kmodel("report", run(kernel()), *rules(""), status=2).stderr
    gate = rules("[rule r]\nwhen = 1\nkernel = misspelt\nfail = yes")
    assert "checked nothing" in kmodel("report", "run.occ", *gate).stderr


def test_a_rule_that_no_kernel_can_answer_is_put_to_the_operators():
    """In 100 us, 2 * 2048**3 FLOPs are 55% of an A100's 312 TFLOP/s, and half as many are 28%."""
    trace = Trace().call("aten::mm", Tensor(2048, 2048), Tensor(2048, 2048))
    path = trace.call("aten::mm", Tensor(1024, 2048), Tensor(2048, 2048)).save(Path("t.json"))
    slow = "[rule slow]\nwhen = fraction_of_roof < {}%\n"
    (finding,) = findings("slow", path, *rules(slow.format(40)))
    assert finding["figures"]["fraction_of_roof"] == pytest.approx(2048**3 / 100e-6 / 312e12, 0.01)
    kmodel("report", path, *rules(slow.format(20) + "fail = yes"))
    failure = kmodel("report", path, *rules(slow.format(40) + "fail = yes"), status=1).stderr
    assert failure.count("fails the rule") == 1 and "[1024,2048]" in failure
    assert len(findings("timed", path, *rules("[rule timed]\nwhen = seconds > 0"))) == 1


def test_the_manual_names_every_figure_and_shows_the_examples_whole():
    manual = (ROOT / "docs/rules.md").read_text()
    names = re.findall(r'\{"(\w+)", KM_UNIT', (ROOT / "analysis/rules/figures.c").read_text())
    assert names and [name for name in names if f"`{name}`" not in manual] == []
    assert (ROOT / "examples/rules.ini").read_text() in manual
    assert (ROOT / "examples/remote-memory.ini").read_text().split("\n", 2)[2] in manual


@pytest.mark.parametrize("host_bytes, fires", [(12e6, True), (64e3, False)])
@pytest.mark.parametrize("options", [[], ["--rules", ROOT / "examples/remote-memory.ini"]])
def test_host_memory_traffic(host_bytes, fires, options):
    """12 MB in a millisecond is what PCIe gives; a T4's DRAM would move all 16 MB in 50 us."""
    sectors = {"lts__t_sectors_aperture_sysmem_lookup_miss.sum": host_bytes / 32}
    path = run(kernel(metrics=sectors | dram(4e6) | instructions() | busy(sm=2, memory=3)))
    gains = [finding["gain"] for finding in findings("remote_memory", path, *options)]
    assert gains == ([pytest.approx(1 - 16e6 / 320e9 / 1e-3, abs=1e-3)] if fires else [])


def test_a_live_run_collects_what_a_formula_names():
    text = "[metric per_warp]\nvalue = sm__inst_executed.sum / (blocks * threads / 32)\n"
    lacking = "[metric other]\nvalue = sm__no_such_counter.sum"
    (row,) = Run(SMALL.format(9), options=rules(text + lacking)).document["user_metrics"]
    assert (row["per_warp"], row["other"]) == (100, None)
