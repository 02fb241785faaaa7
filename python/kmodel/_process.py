"""Running the command, with keywords for its options."""

import numbers
import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ._errors import Error, InputError, UnavailableError

PROGRAM = Path(__file__).absolute().parent / "bin" / "kmodel"

Options = Mapping[str, Any]


def _values(name: str, value: Any) -> Iterator[str]:
    """One for each time that the option is to be given."""
    if isinstance(value, range) and value:
        yield f"{min(value)}..{max(value)}:{abs(value.step)}"
    elif isinstance(value, tuple) and all(isinstance(part, numbers.Real) for part in value):
        yield (".." if name.endswith("range") else "x").join(map(str, value))
    elif isinstance(value, Mapping):
        for subject, given in value.items():
            if isinstance(given, Mapping):
                yield f"{subject}:" + ",".join(f"{key}={count}" for key, count in given.items())
            else:
                yield f"{subject}={given}"
    elif isinstance(value, Iterable) and not isinstance(value, str):
        value = list(value)
        if len(value) > 1 and all(isinstance(each, numbers.Real) for each in value):
            raise InputError(  # the command would keep only the last
                f"{name} cannot be a list of numbers; give a range for a sweep, as in "
                "range(128, 513, 128), or a tuple for dimensions, as in (16, 16)"
            )
        for each in value:
            yield from _values(name, each)
    else:
        yield os.path.expanduser(value) if isinstance(value, os.PathLike) else str(value)


def _words(options: Options) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is True:
            yield flag
        elif value is not None and value is not False and name != "measure":
            yield from (f"{flag}={text}" for text in _values(name, value))
    if program := options.get("measure"):
        yield "--measure"
        if isinstance(program, str):
            program = shlex.split(program)
        yield from map(str, [program] if isinstance(program, os.PathLike) else program)


def run(
    words: Sequence[str], options: Options, folder: str | None = None
) -> subprocess.CompletedProcess[str]:
    """Raises unless the command answers, with every check passed or not."""
    done = subprocess.run(
        [PROGRAM, *words, *_words(options)],
        cwd=folder,
        stdin=None if options.get("measure") else subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    # What `doctor` finds missing is its answer.
    if done.returncode in (0, 1) or (done.returncode == 3 and done.stdout and not done.stderr):
        return done
    message = re.sub(r"^kmodel: ", "", done.stderr.strip(), flags=re.M)
    kind = {2: InputError, 3: UnavailableError}.get(done.returncode, Error)
    raise kind(message or f"kmodel ended with status {done.returncode}")


def help_of(command: str) -> str:
    return run([command, "--help"], {}).stdout


def keywords_under(heading: str, command: str) -> list[str]:
    """The options that the command's help lists under that heading."""
    section = help_of(command).partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    return [name.replace("-", "_") for name in re.findall(r"^  --([\w-]+)", section, re.M)]
