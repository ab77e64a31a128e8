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

Function = TypeVar("Function", bound=Callable[..., object])

MOST = 512  # Programs, each of which also takes about 8 MB.
FEWEST = 16  # So many stay even if the user's own programs have taken the maps.
SHARE_OF_MAPS = 0.8  # Of the kernel's limit on a process's memory maps.
_MAPS = pathlib.Path("/proc/self/maps")
_MAP_LIMIT = pathlib.Path("/proc/sys/vm/max_map_count")


@dataclasses.dataclass
class _Kept:
    """A function that is jitted for one set of static arguments and shapes."""

    jitted: Any
    has_run: bool = False  # Under a caller's `jit` it is only traced.


_kept: collections.OrderedDict[Hashable, _Kept] = collections.OrderedDict()  # The latest last.
_lock = Lock()


def program(**jit_options: object) -> Callable[[Function], Function]:
    """As `jax.jit`, for a function whose keyword arguments are static and all others arrays."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*arrays: object, **static: Hashable) -> object:
            shapes = tuple([getattr(leaf, "shape", ()) for leaf in jax.tree.leaves(arrays)])
            key = function, tuple(static.items()), shapes
            with _lock:
                kept = _kept.get(key)
                if kept is None:
                    kept = _Kept(_jit(function, static, jit_options))
                    _kept[key] = kept
                _kept.move_to_end(key)
            return kept.jitted(*arrays) if kept.has_run else _first_call(kept, arrays)

        return cast(Function, call)

    return decorate


def _jit(
    function: Callable[..., object], static: dict[str, Hashable], options: dict[str, Any]
) -> Any:
    """A new `jit` of the function with its static arguments bound, which shares no cache."""

    def specialized(*arrays: object) -> object:
        with jax.numpy_dtype_promotion("standard"):  # Whatever the caller's setting.
            return function(*arrays, **static)

    specialized.__name__ = function.__name__
    return jax.jit(specialized, **options)


def _first_call(kept: _Kept, arrays: tuple[object, ...]) -> object:
    """Calls a program that may not be compiled yet, and then drops old ones to make room."""
    result = kept.jitted(*arrays)
    kept.has_run = not any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(result))
    with _lock:
        while len(_kept) > MOST or (kept.has_run and len(_kept) > FEWEST and _short_of_maps()):
            for _ in range(max(len(_kept) // 16, 1)):
                _, oldest = _kept.popitem(last=False)
                oldest.jitted.clear_cache()
    return result


def _short_of_maps() -> bool:
    """Whether the process has used more than its share of the memory maps that Linux allows."""
    # /proc is read directly: neither `resource` nor psutil gives this limit, and psutil's list of
    # maps parses every map's statistics, where counting lines is enough.
    if not _MAP_LIMIT.exists():  # Only Linux has the limit.
        return False
    return _MAPS.read_bytes().count(b"\n") > SHARE_OF_MAPS * int(_MAP_LIMIT.read_text())
