"""What users hold, as files that the command can read."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from ._errors import InputError


@runtime_checkable
class Profiler(Protocol):
    """A torch.profiler.profile that has stopped."""

    def export_chrome_trace(self, path: str, /) -> Any: ...


@runtime_checkable
class TritonKernel(Protocol):
    """What triton.compile(), a launch or a warm-up returns."""

    @property
    def asm(self) -> Mapping[str, Any]: ...

    @property
    def metadata(self) -> Any: ...


@runtime_checkable
class Saveable(Protocol):
    """An earlier kmodel.Result."""

    def save(self, path: str | os.PathLike[str], /) -> None: ...


Single = str | os.PathLike[str] | Profiler | TritonKernel | Saveable
Input = Single | Iterable[Single]


def _export(profiler: Profiler, folder: Path) -> Path:
    """PyTorch exports a trace only once. So a copy is kept, and serves every later export."""
    path = folder / "trace.json"
    try:
        profiler.export_chrome_trace(str(path))
    except (RuntimeError, AssertionError, AttributeError) as error:
        raise InputError(
            f"the profiler gave no trace ({error!r}); pass it after its `with` block has ended, "
            "or if you have exported its trace, pass that file"
        ) from error
    cycle: Any = getattr(profiler, "profiler", profiler)
    if "export_chrome_trace" not in vars(cycle):
        kept = tempfile.TemporaryDirectory(prefix="kmodel-")
        os.link(path, Path(kept.name, path.name))
        cycle.export_chrome_trace = lambda to, *_, **__: shutil.copyfile(
            Path(kept.name, "trace.json"), to
        )
    return path


def _unpack(kernel: TritonKernel, folder: Path) -> Path:
    """Lays the kernel out as Triton's cache does."""
    if "cubin" not in kernel.asm:
        raise InputError("this Triton kernel has no cubin; compile it for an NVIDIA GPU")
    metadata = kernel.metadata._asdict()
    name = Path(metadata["name"]).name[:200]
    for stage, code in kernel.asm.items():
        (folder / f"{name}.{stage}").write_bytes(code.encode() if isinstance(code, str) else code)
    (folder / f"{name}.json").write_text(json.dumps(metadata, default=vars))
    return folder / f"{name}.cubin"


class Files:
    """The inputs of one command. Objects are written to a folder that lasts as long as this."""

    def __init__(self, inputs: Iterable[Input]) -> None:
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self.paths: list[str] = []
        self._add(inputs)

    def new_folder(self) -> Path:
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="kmodel-")
        return Path(tempfile.mkdtemp(dir=self._scratch.name))

    def _add(self, held: Input | Iterable[Input]) -> None:
        if isinstance(held, str | os.PathLike):
            path = os.path.expanduser(held)
            self.paths.append(f"./{path}" if path.startswith("-") else path)
        elif isinstance(held, Profiler):
            self._add(_export(held, self.new_folder()))
        elif isinstance(held, TritonKernel):
            self._add(_unpack(held, self.new_folder()))
        elif isinstance(held, Saveable):
            self._add(self.new_folder() / f"run-{len(self.paths) + 1}.occ")
            held.save(self.paths[-1])
        elif isinstance(held, Iterable) and not isinstance(held, bytes):
            for each in held:
                self._add(each)
        else:
            raise TypeError(
                f"kmodel cannot read a {type(held).__name__}; give a path, a result, a "
                "torch.profiler.profile, or the compiled kernel that a Triton launch returns"
            )
