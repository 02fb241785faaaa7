"""A function for each command. Only the command itself knows its options."""

import functools
import math
import os
from typing import Any

from . import _device, _native, _process
from ._errors import InputError
from ._inputs import Input
from ._result import Call, Result

Answer = tuple[int, int, float, int]


class Command:
    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *inputs: Input, **options: Any) -> Result:
        return Result(Call(self.__name__, inputs, options))

    def __repr__(self) -> str:
        return f"<kmodel.{self.__name__}(*inputs, **options)>"

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        return _process.help_of(self.__name__)


class Occupancy(Result):
    """A result that gives the figures of its one launch as attributes."""

    def __init__(
        self, inputs: tuple[Input, ...], options: _process.Options, quick: Answer | None
    ) -> None:
        self._inputs, self._options, self._quick = inputs, options, quick
        if not quick:
            self._call  # noqa: B018

    @functools.cached_property
    def _call(self) -> Call:
        return Call("occupancy", self._inputs, self._options)

    def _figure(self, key: str) -> Any:
        kernels = self.document["kernels"]
        if len(kernels) != 1:
            raise InputError(
                f'this result has {len(kernels)} launches; read them from .tables["kernels"], '
                "or choose one with kernel= and device="
            )
        return (kernels[0].get("occupancy") or {}).get(key)

    @property
    def blocks_per_sm(self) -> int | None:
        """0 if the block cannot launch, and None if the input does not tell."""
        return self._quick[0] if self._quick else self._figure("blocks_per_sm")

    @property
    def warps_per_sm(self) -> int | None:
        return self._quick[1] if self._quick else self._figure("warps_per_sm")

    @property
    def theoretical(self) -> float | None:
        """The share of the SM's warps, from 0 to 1."""
        return self._quick[2] if self._quick else self._figure("theoretical")

    @property
    def limiters(self) -> list[str]:
        """The resources that allow no further block, such as "registers"."""
        if not self._quick:
            return self._figure("limiters") or []
        return [name for bit, name in enumerate(_native.RESOURCES) if self._quick[3] >> bit & 1]

    @property
    def passed(self) -> bool:
        return self._quick[0] > 0 if self._quick else super().passed

    def __repr__(self) -> str:
        if not self._quick:
            return super().__repr__()
        return f"<kmodel.Occupancy: blocks_per_sm={self.blocks_per_sm}, limiters={self.limiters}>"


def _quickly(
    device: object = None,
    block: Any = None,
    regs: object = None,
    smem: object = 0,
    barriers: object = 1,
    tmem: object = 0,
    carveout: object = None,
    **others: object,
) -> Answer | None:
    if others or not isinstance(device, str | _device.Device | os.PathLike):
        return None
    if isinstance(block, tuple) and len(block) == 2 and block[0] > 0:
        block = math.prod(block)
    launch = (_device.device(device)._handle, block, regs, smem, barriers, tmem)
    return _native.occupancy(*launch) if carveout is None else _native.occupancy(*launch, carveout)


def occupancy(*inputs: Input, **options: Any) -> Occupancy:
    """Will this launch, how full is the GPU, and what limits it?

    A launch that is given by one device and by whole numbers for block and regs, and optionally
    smem, barriers, tmem and carveout, takes microseconds. Anything else runs `kmodel occupancy`,
    whose options are the keywords.
    """
    return Occupancy(inputs, options, None if inputs else _quickly(**options))
