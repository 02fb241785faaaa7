VERSION: str
RESOURCES: tuple[str, ...]
PRECISIONS: tuple[str, ...]
LEVELS: tuple[str, ...]
BUILTIN: tuple[str, ...]

def load(name: bytes, /) -> tuple[object, str, str]:
    """A handle, the id and the name."""

def occupancy(
    device: object,
    threads: object,
    registers: object,
    shared_bytes: object,
    barriers: object,
    tmem_columns: object,
    carveout_percent: object = ...,
    /,
) -> tuple[int, int, float, int] | None:
    """Blocks and warps per SM, their share, and a bit for each limiter."""

def roof(
    device: object, precision: int, level: int, intensity: float, /
) -> tuple[float, float, float, float]:
    """Peak FLOP/s, peak bytes/s, the ridge, and the attainable FLOP/s."""

def find_precision(name: str, /) -> int: ...
