"""Every output format, with names that try to be something other than text."""

import html.parser
import shutil
import subprocess

import pytest
from harness import SAMPLES, document, kmodel, missing, rows
from runs import kernel, run

NAME = "=a_b^c @&{}%$#~\\input{x} \"q\" 'r' `id` |p| <b>*s*</b> [l](u), é"
COMMANDS = [
    ["occupancy", SAMPLES],
    ["roofline", SAMPLES],
    ["report", SAMPLES, "--explain", "--launches", "--settings"],
    ["validate", SAMPLES],
    ["diff", SAMPLES, SAMPLES],
    ["devices"],
]


def odd(form):
    return kmodel("roofline", run(kernel(NAME)), "--format", form).stdout


def test_json_and_text_keep_a_name():
    assert NAME in odd("text")
    assert document("roofline", "run.occ")["kernels"][0]["name"] == NAME


def test_a_terminal_chart_is_not_drawn_into_json():
    assert kmodel("roofline", SAMPLES, "--plot", "-", "--format", "json", status=2).stdout == ""


def test_control_characters_never_reach_a_terminal():
    text = kmodel("roofline", run(kernel("a\x1b[2Jb\nc\u202ed"))).stdout
    assert "a\ufffd[2Jb\ufffdc\ufffdd" in text
    assert "\x1b" not in kmodel("roofline", "\x1b[2J", status=2).stderr


def test_csv_keeps_a_spreadsheet_from_running_a_name():
    assert rows("roofline", run(kernel(NAME)))[0]["kernel"] == "'" + NAME


def test_html_keeps_a_name_as_text():
    texts = []
    parser = html.parser.HTMLParser()
    parser.handle_data = texts.append
    parser.feed(odd("html"))
    assert NAME in texts


def test_markdown_keeps_a_name_in_its_cell():
    if not shutil.which("cmark-gfm"):
        missing("cmark-gfm")
    page = subprocess.check_output(["cmark-gfm", "-e", "table"], input=odd("markdown"), text=True)
    assert f'<td align="left">{html.escape(NAME).replace("&#x27;", chr(39))}</td>' in page


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_tables_fit_80_columns(command):
    text = kmodel(*command, env={"COLUMNS": "80"}).stdout
    assert all(len(line) <= 80 or line.startswith("  ncu ") for line in text.splitlines())
    assert "\x1b" not in text


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_csv_is_one_table(command):
    table = rows(*command)
    assert table and all(None not in row and None not in row.values() for row in table)
