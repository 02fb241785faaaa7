"""The manual stays true: its commands run and print what it shows, and its links lead somewhere."""

import os
import re
import shutil
import subprocess

import pytest
from compilers import nvcc
from harness import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands_of(page):
    """Each command of a console block, with the lines shown under it."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        yield from re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if any(commands_of(p))], ids=lambda p: p.name)
def test_commands_run_and_print_what_is_shown(page):
    shutil.copytree(ROOT / "examples", "examples")
    if re.search(r"a\.out|nvcc", " ".join(command for command, _ in commands_of(page))):
        subprocess.run([nvcc(), "examples/kernels.cu"], check=True)
    env = {**os.environ, "PATH": f"{BUILD}/bin:{os.environ['PATH']}", "COLUMNS": "100"}
    env["XDG_CONFIG_HOME"] = "/nonexistent"
    for command, shown in commands_of(page):
        result = subprocess.run(["bash", "-c", command], env=env, text=True, capture_output=True)
        printed = " ".join((result.stderr + result.stdout).split())
        statuses = (0, 1, 2) if shown.startswith("kmodel: ") else (0, 1)
        assert result.returncode in statuses, f"{command}\n{printed}"
        for line in shown.splitlines():
            for part in line.split("..."):
                assert " ".join(part.split()) in printed, f"{command}\n{result.stdout}"


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("unrolled, status", [(8, 0), (2, 1)])
def test_the_steps_of_the_ci_job_run(unrolled, status):
    """The base multiplies tiles of that size, and larger ones take more registers."""
    source = (ROOT / "examples/kernels.cu").read_text()
    assert "matmul<8>" in source
    for side, text in [
        ("old", source.replace("matmul<8>", f"matmul<{unrolled}>")),
        ("new", source),
    ]:
        os.mkdir(side)
        with open(f"{side}/kernels.cu", "w") as file:
            file.write(text)
    job = (ROOT / "docs/ci.md").read_text()
    steps = dict(re.findall(r"- name: (\w+)\n(?: +if:.*\n)? +run: \|\n((?: {10}.*\n)+)", job))
    env = {**os.environ, "PATH": f"{BUILD}/bin:{os.path.dirname(nvcc())}:{os.environ['PATH']}"}
    statuses = [
        subprocess.run(["bash", "-ec", steps[name]], env=env).returncode
        for name in ["Build", "Compare", "Gate"]
    ]
    assert statuses == [0, status, 0]
    with open("comment.md") as comment:
        assert comment.readline() == ["## No regressions\n", "## 1 regression\n"][status]
