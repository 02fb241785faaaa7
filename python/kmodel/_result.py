"""A command's answer: its JSON as tables, and its other formats and charts on demand."""

import base64
import contextlib
import functools
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from . import _process
from ._errors import Error, InputError
from ._inputs import Files, Input

Row = dict[str, Any]


def _flatten(row: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _table(records: list[Row]) -> list[Row]:
    """Gives every row the same columns. A group of columns that is null is None in each."""
    rows = [dict(_flatten(record)) for record in records]
    columns = dict.fromkeys(key for row in rows for key in row)
    groups = {key[:at] for key in columns for at, sign in enumerate(key) if sign == "."}
    return [{key: row.get(key) for key in columns if key not in groups} for row in rows]


class Call:
    """One run of a command, and what it takes to show the same answer in another form."""

    def __init__(self, command: str, inputs: tuple[Input, ...], options: _process.Options) -> None:
        if "format" in options:
            raise InputError('a result has every format; ask for one with .render("markdown")')
        self.command, self.files, self.folder = command, Files(inputs), os.getcwd()
        self.options = {name: value for name, value in options.items() if value is not None}
        if self.options.get("measure"):
            self.options.setdefault("save", self.files.new_folder() / "run.occ")
        self.done = _process.run([command, *self.files.paths], {"format": "json", **self.options})
        saved = self.options.pop("save", None)
        if self.options.pop("measure", None):  # the program runs once
            self.files.paths.append(os.fspath(saved))
            for name in _process.keywords_under("Measuring", command):
                self.options.pop(name, None)
        self.options.pop("plot", None)
        self.stamps = self._stamps()

    def _stamps(self) -> list[int]:
        paths = (Path(self.folder, path) for path in self.files.paths)
        return [path.stat().st_mtime_ns if path.is_file() else 0 for path in paths]

    def again(self, **options: Any) -> str:
        if self.command == "devices" and self.files.paths == ["calibrate"]:
            raise InputError("a calibration runs once; its figures are in .document and its file")
        if self._stamps() != self.stamps:
            raise InputError("the files of this result have changed since; ask for it again")
        words = [self.command, *self.files.paths]
        return _process.run(words, {**self.options, **options}, self.folder).stdout

    def draw(self, suffix: str, **options: Any) -> tuple[str, bytes]:
        """The command's output, and its chart."""
        path = self.files.new_folder() / f"chart.{suffix}"
        output = self.again(plot=path, **options)
        if not path.exists():
            raise InputError(f"this result of {self.command} has nothing to draw")
        return output, path.read_bytes()


class Chart:
    """A chart, which a notebook shows."""

    def __init__(self, call: Call, options: _process.Options) -> None:
        self._call, self._options = call, options
        self.svg = call.draw("svg", **options)[1].decode()

    def save(self, path: str | os.PathLike[str]) -> str | None:
        """Draws it in the format that the name ends in. In a paper's style, returns its caption."""
        path = Path(path).expanduser().absolute()
        output = self._call.again(plot=path, **self._options)
        return output.partition(f"Caption for {path}:\n")[2].strip() or None

    def _repr_svg_(self) -> str:
        return self.svg


class Result:
    """What a command answered. Printing it gives the command's own text."""

    def __init__(self, call: Call) -> None:
        self._made = call

    @property
    def _call(self) -> Call:
        return self._made

    @property
    def passed(self) -> bool:
        """False if a check failed: cannot launch, gate missed, contradiction or regression."""
        return self._call.done.returncode == 0

    @property
    def messages(self) -> str:
        """What the command, and any program that it measured, wrote to standard error."""
        return self._call.done.stderr

    @functools.cached_property
    def document(self) -> Row:
        """The command's JSON. Units are seconds, bytes and FLOPs, and unknown is None."""
        try:
            return dict(json.loads(self._call.done.stdout))
        except ValueError:
            raise Error(self.messages.strip() or self._call.done.stdout) from None

    @functools.cached_property
    def tables(self) -> dict[str, list[Row]]:
        """Each list of records in the document, as flat rows: "occupancy.blocks_per_sm"."""
        return {
            key: _table(value)
            for key, value in self.document.items()
            if isinstance(value, list) and all(isinstance(record, dict) for record in value)
        }

    def render(self, format: str = "text", **options: Any) -> str:
        """The answer as text, csv, markdown, latex or html."""
        return self._call.again(format=format, **options)

    def chart(self, **options: Any) -> Chart:
        """The command's chart. The keywords are its options, such as style="ieee"."""
        return Chart(self._call, options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Keeps the result in a file that every command opens."""
        self._call.again(save=Path(path).expanduser().absolute())

    def __str__(self) -> str:
        return self.render().rstrip("\n")

    def __repr__(self) -> str:
        sizes = ", ".join(f"{key}: {len(rows)}" for key, rows in self.tables.items() if rows)
        return f"<kmodel.Result of {self._call.command}; {sizes}>"

    def _repr_markdown_(self) -> str | None:
        """Tables and a chart; tables alone if there is no chart; else the plain repr."""
        with contextlib.suppress(Error):
            text, picture = self._call.draw("png", format="markdown")
            source = f"data:image/png;base64,{base64.b64encode(picture).decode()}"
            return f'{text}\n\n<img alt="Chart" width="720" src="{source}">'
        with contextlib.suppress(Error):
            return self.render("markdown")
        return None
