"""Finding the build, the corpus and the oracles, and running kmodel."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KMODEL_BUILD", ROOT / "build"))
KMODEL = BUILD / "bin" / "kmodel"
SAMPLES = ROOT / "examples/samples.occ"


def missing(what):
    """Skips the test, or fails it where KMODEL_REQUIRE says that nothing may be missing."""
    if os.environ.get("KMODEL_REQUIRE"):
        pytest.fail(f"{what} is required")
    pytest.skip(f"needs {what}")


def located(variable):
    """The path in an environment variable; docs/testing.md lists them."""
    if not os.environ.get(variable):
        missing(variable)
    return Path(os.environ[variable])


def corpus(name=""):
    return located("KMODEL_CORPUS") / name


def corpus_names(pattern):
    """Names to parametrise over. Without the corpus, one name that makes the test skip."""
    folder = os.environ.get("KMODEL_CORPUS")
    if not folder:
        return [pattern]
    return sorted(str(path.relative_to(folder)) for path in Path(folder).glob(pattern))


def tsv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def sh(*command, **options):
    """Runs a program that must succeed, and returns its output."""
    result = subprocess.run(command, encoding="utf-8", capture_output=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def kmodel(*arguments, status=0, env=None, **options):
    """Runs kmodel, apart from the user's own devices, and checks its exit status."""
    environment = {
        **os.environ,
        "XDG_CONFIG_HOME": "/nonexistent",
        "COLUMNS": "200",
        "ASAN_OPTIONS": "exitcode=99",
        "UBSAN_OPTIONS": "exitcode=99",
        **(env or {}),
    }
    options = {"encoding": "utf-8", "timeout": 300, **options}
    command = [KMODEL, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, env=environment, check=False, **options)
    wanted = status if isinstance(status, tuple) else (status,)
    assert result.returncode in wanted, f"{result.stdout}\n{result.stderr}"
    return result


def document(command, *arguments, **options):
    return json.loads(kmodel(command, "--format", "json", *arguments, **options).stdout)


def rows(command, *arguments, **options):
    text = kmodel(command, "--format", "csv", *arguments, **options).stdout
    return list(csv.DictReader(text.splitlines()))
