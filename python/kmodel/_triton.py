"""Pruning the configurations of Triton's autotuner. Triton itself is never imported."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, overload

from ._commands import occupancy
from ._device import Device

Tuner = TypeVar("Tuner")


def _spilled_bytes(compiled: Any, device: str | Device | None) -> int | None:
    """None if it cannot launch. A Triton kernel has no use for a stack but to spill."""
    result = occupancy(compiled, device=device)
    if result.blocks_per_sm == 0 or result.document["refusals"]:
        return None
    return int(result.document["kernels"][0]["code"]["stack_bytes"] or 0)


def _compile(
    kernel: Any, config: Any, arguments: Mapping[str, Any], keywords: Mapping[str, Any]
) -> Any:
    """None if it does not compile."""
    keywords = {"grid": (1,), **keywords, **config.all_kwargs()}
    keywords.pop("warmup", None)
    with contextlib.suppress(Exception):
        if config.pre_hook:  # it may set the shapes of tensor descriptors
            config.pre_hook({**arguments, **keywords})
        return kernel.warmup(*arguments.values(), **keywords)
    return None


def pruner(
    kernel: Any, *, device: str | Device | None = None, max_spill_bytes: int = 0
) -> Callable[..., list[Any]]:
    """An `early_config_prune` function for this @triton.jit kernel.

    It compiles each configuration, which Triton then has in its cache, and drops those that cannot
    launch or that spill more than `max_spill_bytes` a thread. If that would leave none, it keeps
    those that spill least.
    """

    def keep(configs: Sequence[Any], arguments: Mapping[str, Any], /, **keywords: Any) -> list[Any]:
        spills = []
        for config in configs:
            compiled = _compile(kernel, config, arguments, keywords)
            spills.append(_spilled_bytes(compiled, device) if compiled else None)
        launching = [spill for spill in spills if spill is not None]
        if not launching:  # Triton's own error will say why
            return list(configs)
        most = max(max_spill_bytes, min(launching))
        return [
            config
            for config, spill in zip(configs, spills, strict=True)
            if spill is not None and spill <= most
        ]

    return keep


@overload
def prune(tuner: Tuner, /, **options: Any) -> Tuner: ...
@overload
def prune(**options: Any) -> Callable[[Tuner], Tuner]: ...
def prune(tuner: Any = None, /, **options: Any) -> Any:
    """A decorator, to stand above @triton.autotune, that adds pruner(kernel, **options) to it."""
    if tuner is None:
        return functools.partial(prune, **options)
    if not hasattr(tuner, "early_config_prune"):
        raise TypeError("@kmodel.prune must stand directly above @triton.autotune")
    first = tuner.early_config_prune or (lambda configs, *_, **__: configs)
    then = pruner(tuner.fn, **options)
    tuner.early_config_prune = lambda configs, arguments, /, **keywords: then(
        first(configs, arguments, **keywords), arguments, **keywords
    )
    return tuner
