"""Finds the first difference between two trees of data, or two streams of them."""

import dataclasses
import itertools
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from clrs_data._loading import known_size
from clrs_data.specs import Type

_T = TypeVar("_T")

_RTOL, _ATOL = 1e-6, 1e-7  # A few roundings to float32, whose spacing near 1 is 1.2e-7.
_BLOCK = 1 << 15  # Elements compared at a time, so that temporaries stay in the cache.
_CONTINUOUS_TYPES = (Type.SCALAR, Type.SOFT_POINTER)
_PROBE_LABELS = ("name", "location", "type_")
_ENDED: Any = object()


def compare_trees(
    a: Any, b: Any, *, rtol: float = _RTOL, atol: float = _ATOL, check_dtypes: bool = True
) -> None:
    """Raises a ValueError with the path, index and values of the first difference, if any.

    Walks lists, tuples, dicts, named tuples, dataclasses and `DataPoint`s down to arrays and
    scalars. A list equals a tuple and a NumPy array a JAX one. Records match by their fields and
    not their class, so a `Feedback` can be compared with dm-clrs's.

    Args:
        a: One tree.
        b: The other.
        rtol: Floats agree if `|a - b| <= atol + rtol * |b|`, or both are NaN. The comparison is
            exact where either side is not a float, and for masks, pointers and categoricals.
        atol: See `rtol`. The defaults allow for rounding to float32.
        check_dtypes: Whether dtypes must agree as well as values.
    """
    _Comparison(rtol, atol, check_dtypes).trees(a, b, path="")


def compare(
    a: Iterable[_T],
    b: Iterable[Any],
    *,
    rtol: float = _RTOL,
    atol: float = _ATOL,
    check_dtypes: bool = True,
) -> Iterator[_T]:
    """Yields each item of `a` once it agrees with its partner in `b`, as in `compare_trees`.

    Items are compared only as the result is iterated. A stream that ends before the other is a
    ValueError, raised by this call itself if both know their size.
    """
    comparison = _Comparison(rtol, atol, check_dtypes)
    size_a, size_b = known_size(a), known_size(b)
    if None not in (size_a, size_b) and size_a != size_b:
        raise ValueError(f"The streams differ in size: {size_a} != {size_b} items.")
    return comparison.streams(a, b)


@dataclasses.dataclass(frozen=True)
class _Comparison:
    rtol: float
    atol: float
    check_dtypes: bool

    def __post_init__(self) -> None:
        if not (self.rtol >= 0 and self.atol >= 0):
            raise ValueError(f"rtol and atol must be at least 0, got {self.rtol} and {self.atol}.")

    def streams(self, a: Iterable[_T], b: Iterable[Any]) -> Iterator[_T]:
        for count, (x, y) in enumerate(itertools.zip_longest(a, b, fillvalue=_ENDED)):
            if x is _ENDED or y is _ENDED:
                short = "first" if x is _ENDED else "second"
                raise ValueError(f"The {short} stream ends after {count} items; the other goes on.")
            self.trees(x, y, path=f"item[{count}]")
            yield x

    def trees(self, a: Any, b: Any, path: str) -> None:
        kind = _kind(a)
        _require_equal(path, "type", kind, _kind(b))
        if kind == "array":
            self.arrays(_to_numpy(a), _to_numpy(b), path)
        elif kind == "DataPoint":
            for label in _PROBE_LABELS:
                _require_equal(path, label, str(getattr(a, label)), str(getattr(b, label)))
            exact = dataclasses.replace(self, rtol=0, atol=0)
            comparison = self if a.type_ in _CONTINUOUS_TYPES else exact
            comparison.trees(a.data, b.data, f"{path}({a.name})")
        elif kind == "dict":
            if a.keys() != b.keys():
                only_a, only_b = [k for k in a if k not in b], [k for k in b if k not in a]
                _fail(path, f"keys {only_a} only in the first, {only_b} only in the second")
            for key in a:
                self.trees(a[key], b[key], f"{path}[{key!r}]")
        elif kind == "sequence":
            _require_equal(path, "length", len(a), len(b))
            for index, (x, y) in enumerate(zip(a, b, strict=True)):
                self.trees(x, y, f"{path}[{index}]")
        elif fields := _fields(a):
            for field in fields:
                self.trees(getattr(a, field), getattr(b, field), f"{path}.{field}")
        elif a != b:
            _fail(path, f"{reprlib.repr(a)} != {reprlib.repr(b)}")

    def arrays(self, a: np.ndarray, b: np.ndarray, path: str) -> None:
        _require_equal(path, "shape", a.shape, b.shape)
        if self.check_dtypes:
            _require_equal(path, "dtype", a.dtype, b.dtype)
        flat_a, flat_b = a.reshape(-1), b.reshape(-1)
        for start in range(0, a.size, _BLOCK):
            agree = self.elements(flat_a[start : start + _BLOCK], flat_b[start : start + _BLOCK])
            if not agree.all():
                first = start + int(agree.argmin())
                index = [int(i) for i in np.unravel_index(first, a.shape)]
                where = f"index {index}: " if index else ""
                x, y = flat_a.item(first), flat_b.item(first)
                _fail(path, f"{where}{reprlib.repr(x)} != {reprlib.repr(y)}")

    def elements(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", over="ignore"):
            equal = a == b
            for integers, floats in ((a, b), (b, a)):
                if integers.dtype.kind in "iu" and floats.dtype.kind == "f":
                    # `==` goes through float64, which cannot tell large integers apart.
                    return equal & (floats.astype(integers.dtype) == integers)
            if equal.all() or not (_is_inexact(a) and _is_inexact(b)):
                return equal
            wide = np.result_type(a, b, np.float64)
            return np.isclose(a.astype(wide), b.astype(wide), self.rtol, self.atol, equal_nan=True)


def _kind(value: Any) -> str:
    """What two values must have in common before their contents are compared."""
    if all(hasattr(value, name) for name in (*_PROBE_LABELS, "data")):
        return "DataPoint"
    if fields := _fields(value):
        return f"record({', '.join(fields)})"
    if isinstance(value, Mapping):
        return "dict"
    if isinstance(value, list | tuple):
        return "sequence"
    for text_type in (bytes, str):
        if isinstance(value, text_type):
            return text_type.__name__
    if isinstance(value, int | float | complex) or hasattr(value, "__array__"):
        return "array"
    return type(value).__name__


def _fields(value: Any) -> tuple[str, ...]:
    if dataclasses.is_dataclass(value):
        return tuple(field.name for field in dataclasses.fields(value))
    return getattr(value, "_fields", ())


def _to_numpy(value: Any) -> np.ndarray:
    is_key = isinstance(value, jax.Array) and jnp.issubdtype(value.dtype, jax.dtypes.prng_key)
    return np.asarray(jax.random.key_data(value) if is_key else value)


def _is_inexact(array: np.ndarray) -> bool:
    return jnp.issubdtype(array.dtype, jnp.inexact)  # Unlike NumPy's, this knows bfloat16.


def _require_equal(path: str, what: str, a: Any, b: Any) -> None:
    if a != b:
        _fail(path, f"{what} {a} != {b}")


def _fail(path: str, difference: str) -> NoReturn:
    raise ValueError(f"Difference at {path.removeprefix('.') or 'the root'}: {difference}")
