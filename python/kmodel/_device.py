"""Devices and their roofs, from libkmodel."""

import math
import os
import re

from . import _native
from ._errors import InputError, UnavailableError


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value


class Device:
    """A GPU, by any name or file that the command takes. A figure that is unknown is None."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        self._spelling = os.path.abspath(name) if isinstance(name, os.PathLike) else name
        try:
            self._handle, self.id, self.name = _native.load(os.fsencode(self._spelling))
        except ValueError as error:
            raise InputError(str(error)) from None
        except OSError as error:
            raise UnavailableError(str(error)) from None

    def __str__(self) -> str:
        return self._spelling

    def __repr__(self) -> str:
        return f"kmodel.Device({self._spelling!r})"

    def __reduce__(self) -> tuple[type["Device"], tuple[str]]:
        return Device, (self._spelling,)

    def _roof(self, precision: str, level: str, intensity: float = 0) -> tuple[float, ...]:
        index = _native.find_precision(precision)
        if index < 0:
            raise InputError(
                f'no precision is called "{precision}"; use one of {", ".join(_native.PRECISIONS)}'
            )
        if level.lower() not in _native.LEVELS:
            raise InputError(
                f'no level is called "{level}"; use one of {", ".join(_native.LEVELS)}'
            )
        return _native.roof(self._handle, index, _native.LEVELS.index(level.lower()), intensity)

    def peak_flops(self, precision: str = "fp32") -> float | None:
        """The dense peak, in FLOP/s."""
        return _known(self._roof(precision, "dram")[0])

    def peak_bandwidth(self, level: str = "dram") -> float | None:
        """The peak, in bytes/s."""
        return _known(self._roof("fp32", level)[1])

    def ridge(self, precision: str = "fp32", level: str = "dram") -> float | None:
        """The intensity, in FLOP/byte, from which compute and no longer memory is the limit."""
        return _known(self._roof(precision, level)[2])

    def attainable_flops(
        self, intensity: float, precision: str = "fp32", level: str = "dram"
    ) -> float | None:
        """The FLOP/s that work of this intensity, in FLOP/byte, can reach."""
        return _known(self._roof(precision, level, intensity)[3])


_builtin: dict[object, Device] = {}


def device(name: str | os.PathLike[str] | Device) -> Device:
    """The device of that name. A built-in one or its MIG slice is loaded once."""
    if isinstance(name, Device):
        return name
    found = _builtin.get(name)
    if found is None:
        found = Device(name)
        is_file = "/" in str(found) or str(found).endswith(".ini")
        if not is_file and re.sub(r"-[\dc.]+g\.\d+gb$", "", found.id) in _native.BUILTIN:
            _builtin[name] = found
    return found
