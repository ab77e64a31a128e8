"""The compiled programs that the library keeps: when each is compiled, and the bound on them.

A compilation is paid for with work. A program that declares its work starts on a stand-in, which
is ready sooner, runs more slowly and gives the same bits. It is compiled well once the stand-in has
lost as much time as that takes. Work is counted from sizes and calls, never by a clock.

On the CPU a program holds a hundred or more memory maps, and a process that runs out of those
dies. So each program has a `jit` of its own, which can be dropped without touching any other.
"""

import collections
import contextlib
import contextvars
import dataclasses
import functools
import pathlib
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, Generic, ParamSpec, TypeVar

import jax

from clrs_data.samplers.runtime._device import own_transfers
from clrs_data.samplers.runtime._process import Lock
from clrs_data.samplers.runtime._rounding import rounds_one_way

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

COMPILATION_BYTES = 2**30
"""Work is counted in bytes written. A compilation takes about as long as writing this many."""
CALL_BYTES = 2**20
"""The Python around one call takes about as long as writing this many bytes."""
_LOST_ON_STAND_IN = 2  # For each byte of work, a stand-in loses the time of so many.

_QUICKLY: dict[str, object] = {"xla_backend_optimization_level": 0}
if jax.__version_info__ < (0, 11):  # Later releases lack these emitters, which compile sooner.
    _QUICKLY |= {"xla_cpu_use_fusion_emitters": False, "xla_cpu_parallel_codegen_split_count": 1}

MOST = 512  # Programs, each of which also takes about 8 MB.
FEWEST = 16  # So many stay even if the user's own programs have taken the maps.
SHARE_OF_MAPS = 0.8  # Of the kernel's limit on a process's memory maps.
_MAPS = pathlib.Path("/proc/self/maps")
_MAP_LIMIT = pathlib.Path("/proc/sys/vm/max_map_count")


@dataclasses.dataclass
class _Kept:
    """A function that is jitted for one set of static arguments and shapes."""

    well: Any
    quick: Any  # The same function, so JAX traces it once for both.
    has_run_well: bool = False  # Under a caller's `jit` it is only traced.
    has_run_quick: bool = False
    work: float = 0  # What the calls on stand-ins have cost.


_kept: collections.OrderedDict[Hashable, _Kept] = collections.OrderedDict()  # The latest last.
_lock = Lock()
_verdicts: weakref.WeakKeyDictionary[object, bool] = weakref.WeakKeyDictionary()  # By jaxpr.
_foreseen = contextvars.ContextVar("foreseen", default=0.0)


class Program(Generic[Arguments, Result]):
    """A jitted function whose keyword arguments are static. See `program`."""

    def __init__(
        self,
        function: Callable[Arguments, Result],
        work: Callable[..., float] | None,
        in_parts: Callable[..., bool] | None,
        jit_options: Mapping[str, Any],
    ) -> None:
        functools.update_wrapper(self, function)
        self._function: Callable[..., Result] = function
        self._work = work
        self._in_parts = in_parts
        self._jit_options = jit_options

    def __call__(self, *arrays: Arguments.args, **static: Arguments.kwargs) -> Result:
        kept = self._keep(arrays, static)
        if kept.has_run_well:
            return kept.well(*arrays)
        if self._work is not None and _can_stand_in(arrays):
            kept.work += self._work(*arrays, **static)
            if not _has_earned(kept.work):
                if _has_one_result(kept, arrays):
                    return _call_quick(kept, arrays)
                if self._in_parts is not None and self._in_parts(**static):
                    return self._function(*arrays, **static)
        return _call_well(kept, arrays)

    def lower(self, *arrays: Arguments.args, **static: Arguments.kwargs) -> jax.stages.Lowered:
        """The program for these arguments. Its `compile` saves a later call from compiling well."""
        return self._keep(arrays, static).well.lower(*arrays)

    def _keep(self, arrays: tuple[object, ...], static: Mapping[str, object]) -> _Kept:
        """The record for these arguments, which becomes the latest."""
        shapes = tuple([getattr(leaf, "shape", ()) for leaf in jax.tree.leaves(arrays)])
        key = self._function, tuple(static.items()), shapes
        with _lock:
            kept = _kept.get(key)
            if kept is None:
                kept = self._jit(static)
                _kept[key] = kept
            _kept.move_to_end(key)
        return kept

    def _jit(self, static: Mapping[str, object]) -> _Kept:
        """New `jit`s of the function with its static arguments bound, with a cache of their own."""

        def specialized(*arrays: object) -> Result:
            with jax.numpy_dtype_promotion("standard"):  # Whatever the caller's setting.
                return self._function(*arrays, **static)

        specialized.__name__ = self._function.__name__
        jit = functools.partial(jax.jit, specialized, **self._jit_options)
        return _Kept(well=jit(), quick=jit(compiler_options=_QUICKLY))


def program(
    work: Callable[..., float] | None = None,
    in_parts: Callable[..., bool] | None = None,
    **jit_options: Any,
) -> Callable[[Callable[Arguments, Result]], Program[Arguments, Result]]:
    """As `jax.jit`, for a function whose keyword arguments are static and all others arrays.

    Args:
      work: The most bytes of work in a call, from the call's arguments. With it, the first calls
        run on a quick compilation, if `rounds_one_way` shows that this changes no bit.
      in_parts: Whether, from the static arguments, the programs that the function calls give its
        bits when they run one by one. They then stand in where a quick compilation cannot.
      **jit_options: For `jax.jit`.
    """
    return lambda function: Program(function, work, in_parts, jit_options)


@contextlib.contextmanager
def foreseeing(work: float) -> Iterator[None]:
    """Says that so much work is coming. If that would earn a compilation, no stand-in is used."""
    entered = _foreseen.set(work)
    try:
        yield
    finally:
        _foreseen.reset(entered)


def _has_earned(work: float) -> bool:
    """Whether so much work on a stand-in loses as much time as a compilation takes."""
    return _LOST_ON_STAND_IN * work >= COMPILATION_BYTES


def _can_stand_in(arrays: tuple[object, ...]) -> bool:
    """Whether a stand-in could pay off, and can be used: on the CPU, outside any transformation."""
    settings: Any = jax.config
    # JAX's persistent cache lets all later processes load what this one compiles well.
    is_saved = settings.jax_enable_compilation_cache and settings.jax_compilation_cache_dir
    if is_saved or _has_earned(_foreseen.get()):
        return False
    with own_transfers():
        # A new array shows the default device, and inside the caller's `jit` it is a tracer.
        leaves = [jax.device_put(0), *jax.tree.leaves(arrays)]
    if any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
        return False
    placed: list[Any] = [leaf.sharding for leaf in leaves if isinstance(leaf, jax.Array)]
    return all(device.platform == "cpu" for each in placed for device in each.device_set)


def _has_one_result(kept: _Kept, arrays: tuple[object, ...]) -> bool:
    """Whether both compilations give the same bits. It follows the trace, as dtypes change that."""
    jaxpr = kept.well.trace(*arrays).jaxpr
    if jaxpr not in _verdicts:
        _verdicts[jaxpr] = rounds_one_way(jaxpr.jaxpr)
    return _verdicts[jaxpr]


def _call_quick(kept: _Kept, arrays: tuple[object, ...]) -> Any:
    result = kept.quick(*arrays)
    if not kept.has_run_quick:
        kept.has_run_quick = True
        _make_room(has_compiled=True)
    return result


def _call_well(kept: _Kept, arrays: tuple[object, ...]) -> Any:
    result = kept.well(*arrays)
    is_traced = any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(result))
    kept.has_run_well = not is_traced
    _make_room(has_compiled=not is_traced)
    return result


def _make_room(has_compiled: bool) -> None:
    """Drops the programs that have been unused for longest, while there are too many."""
    with _lock:
        while len(_kept) > MOST or (has_compiled and len(_kept) > FEWEST and _short_of_maps()):
            for _ in range(max(len(_kept) // 16, 1)):
                _, oldest = _kept.popitem(last=False)
                oldest.well.clear_cache()
                oldest.quick.clear_cache()


def _short_of_maps() -> bool:
    """Whether the process has used more than its share of the memory maps that Linux allows."""
    # /proc is read directly: neither `resource` nor psutil gives this limit, and psutil's list of
    # maps parses every map's statistics, where counting lines is enough.
    if not _MAP_LIMIT.exists():  # Only Linux has the limit.
        return False
    return _MAPS.read_bytes().count(b"\n") > SHARE_OF_MAPS * int(_MAP_LIMIT.read_text())
