"""The compiled programs that the library keeps, and the bound on them.

On the CPU a program holds a hundred or more memory maps, and a process that runs out of those
dies. So each program has a `jit` of its own, which can be dropped without touching any other.
"""

import collections
import dataclasses
import functools
import pathlib
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import jax

from clrs_data.samplers.runtime._process import Lock

Function = TypeVar("Function", bound=Callable[..., Any])

MOST = 512  # They also take about 8 MB each.
FEWEST = 16  # These stay even if the user's own programs have taken the maps.
SHARE_OF_MAPS = 0.8
_MAPS, _MAP_LIMIT = pathlib.Path("/proc/self/maps"), pathlib.Path("/proc/sys/vm/max_map_count")


@dataclasses.dataclass
class _Kept:
    jitted: Any
    has_run: bool = False  # Under a caller's `jit` it is only traced.


_kept: collections.OrderedDict[Hashable, _Kept] = collections.OrderedDict()  # The latest last.
_lock = Lock()


def program(**jit_options: Any) -> Callable[[Function], Function]:
    """As `jax.jit`, for a function whose keyword arguments are static and all others arrays."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*arrays: Any, **static: Hashable) -> Any:
            shapes = tuple([getattr(leaf, "shape", ()) for leaf in jax.tree.leaves(arrays)])
            key = function, tuple(static.items()), shapes
            with _lock:
                if (kept := _kept.get(key)) is None:
                    kept = _kept[key] = _Kept(_jit(function, static, jit_options))
                _kept.move_to_end(key)
            return kept.jitted(*arrays) if kept.has_run else _first_call(kept, arrays)

        return cast(Function, call)

    return decorate


def _jit(function: Callable[..., Any], static: dict[str, Any], options: dict[str, Any]) -> Any:
    def specialized(*arrays: Any) -> Any:
        with jax.numpy_dtype_promotion("standard"):  # Whatever the caller's setting.
            return function(*arrays, **static)

    specialized.__name__ = function.__name__
    return jax.jit(specialized, **options)


def _first_call(kept: _Kept, arrays: tuple[Any, ...]) -> Any:
    result = kept.jitted(*arrays)
    kept.has_run = not any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(result))
    with _lock:
        while len(_kept) > MOST or (kept.has_run and len(_kept) > FEWEST and _short_of_maps()):
            for _ in range(max(len(_kept) // 16, 1)):
                _kept.popitem(last=False)[1].jitted.clear_cache()
    return result


def _short_of_maps() -> bool:
    if not _MAP_LIMIT.exists():  # Only Linux has the limit.
        return False
    return _MAPS.read_bytes().count(b"\n") > SHARE_OF_MAPS * int(_MAP_LIMIT.read_text())
