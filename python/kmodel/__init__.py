"""Occupancy and roofline models of CUDA kernels, checked against counters.

There is a function for each command of `kmodel`. Files and objects are its arguments, and the
command's options are its keywords:

    kmodel.occupancy(device="h100", block=256, regs=64).blocks_per_sm
    kmodel.report("trace.json.gz", group="operator").tables["operators"]
"""

from ._commands import Command, Occupancy, occupancy
from ._device import Device, device
from ._errors import Error, InputError, UnavailableError
from ._native import VERSION as __version__
from ._process import PROGRAM
from ._result import Chart, Result
from ._triton import prune, pruner

roofline = Command("roofline")
report = Command("report")
predict = Command("predict")
source = Command("source")
validate = Command("validate")
diff = Command("diff")
devices = Command("devices")
doctor = Command("doctor")

__all__ = [
    "PROGRAM",
    "Chart",
    "Device",
    "Error",
    "InputError",
    "Occupancy",
    "Result",
    "UnavailableError",
    "__version__",
    "device",
    "devices",
    "diff",
    "doctor",
    "occupancy",
    "predict",
    "prune",
    "pruner",
    "report",
    "roofline",
    "source",
    "validate",
]

for _public in (Chart, Device, Error, InputError, Occupancy, Result, UnavailableError):
    _public.__module__ = __name__  # as tracebacks should name it
