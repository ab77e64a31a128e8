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
from clrs_data.specs import DataPoint, Type

_T = TypeVar("_T")

# These allow for a few roundings to float32, whose spacing near 1 is 1.2e-7.
_RTOL = 1e-6
_ATOL = 1e-7
_BLOCK = 1 << 15  # Elements compared at a time, so that temporaries stay in the cache.
_CONTINUOUS_TYPES = (Type.SCALAR, Type.SOFT_POINTER)
_PROBE_LABELS = ("name", "location", "type_")


class _Ended:
    """What stands in for the items of a stream that has ended."""


def compare_trees(
    a: object, b: object, *, rtol: float = _RTOL, atol: float = _ATOL, check_dtypes: bool = True
) -> None:
    """Raises a ValueError with the path, index and values of the first difference, if any.

    Walks lists, tuples, dicts, named tuples, dataclasses and `DataPoint`s down to arrays and
    scalars. A list equals a tuple and a NumPy array a JAX one. Records match by their fields and
    not their class, so a `Feedback` can be compared with dm-clrs's. Lengths, keys and shapes must
    agree, and so must the order, names, locations and types of probes.

    Args:
        a: One tree.
        b: The other.
        rtol: Floats agree if `|a - b| <= atol + rtol * |b|`, or both are NaN. The comparison is
            exact where either side is not a float, and for masks, pointers and categoricals.
        atol: See `rtol`. The defaults allow for rounding to float32.
        check_dtypes: Whether dtypes must agree as well as values.
    """
    _Comparison(rtol, atol, check_dtypes).check_trees(a, b, path="")


def compare(
    a: Iterable[_T],
    b: Iterable[object],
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
    size_a = known_size(a)
    size_b = known_size(b)
    if size_a is not None and size_b is not None and size_a != size_b:
        raise ValueError(f"The streams differ in size: {size_a} != {size_b} items.")
    return comparison.check_streams(a, b)


@dataclasses.dataclass(frozen=True)
class _Comparison:
    """The rules of a comparison. Its methods raise at the first difference, which `path` names."""

    rtol: float
    atol: float
    check_dtypes: bool

    def __post_init__(self) -> None:
        if not (self.rtol >= 0 and self.atol >= 0):
            raise ValueError(f"rtol and atol must be at least 0, got {self.rtol} and {self.atol}.")

    def check_streams(self, a: Iterable[_T], b: Iterable[object]) -> Iterator[_T]:
        """Yields each item of `a` once it has been checked against `b`'s."""
        for count, (x, y) in enumerate(itertools.zip_longest(a, b, fillvalue=_Ended())):
            if isinstance(x, _Ended) or isinstance(y, _Ended):
                short = "first" if isinstance(x, _Ended) else "second"
                raise ValueError(f"The {short} stream ends after {count} items; the other goes on.")
            self.check_trees(x, y, path=f"item[{count}]")
            yield x

    def check_trees(self, a: Any, b: Any, path: str) -> None:
        """Checks that two values are of one kind, and then compares them as that kind."""
        kind = _kind(a)
        _require_equal(path, "type", kind, _kind(b))
        if kind == "array":
            self._check_arrays(_to_numpy(a), _to_numpy(b), path)
        elif kind == "DataPoint":
            self._check_probes(a, b, path)
        elif kind == "dict":
            self._check_mappings(a, b, path)
        elif kind == "sequence":
            _require_equal(path, "length", len(a), len(b))
            for index, (x, y) in enumerate(zip(a, b, strict=True)):
                self.check_trees(x, y, f"{path}[{index}]")
        elif _field_names(a):
            for name in _field_names(a):
                self.check_trees(getattr(a, name), getattr(b, name), f"{path}.{name}")
        elif a != b:
            _fail(path, f"{reprlib.repr(a)} != {reprlib.repr(b)}")

    def _check_probes(self, a: DataPoint, b: DataPoint, path: str) -> None:
        for label in _PROBE_LABELS:
            _require_equal(path, label, str(getattr(a, label)), str(getattr(b, label)))
        exact = dataclasses.replace(self, rtol=0, atol=0)
        comparison = self if a.type_ in _CONTINUOUS_TYPES else exact
        comparison.check_trees(a.data, b.data, f"{path}({a.name})")

    def _check_mappings(
        self, a: Mapping[object, object], b: Mapping[object, object], path: str
    ) -> None:
        if a.keys() != b.keys():
            only_a = [key for key in a if key not in b]
            only_b = [key for key in b if key not in a]
            _fail(path, f"keys {only_a} only in the first, {only_b} only in the second")
        for key in a:
            self.check_trees(a[key], b[key], f"{path}[{key!r}]")

    def _check_arrays(self, a: np.ndarray, b: np.ndarray, path: str) -> None:
        _require_equal(path, "shape", a.shape, b.shape)
        if self.check_dtypes:
            _require_equal(path, "dtype", a.dtype, b.dtype)
        flat_a = a.reshape(-1)
        flat_b = b.reshape(-1)
        for start in range(0, a.size, _BLOCK):
            block = slice(start, start + _BLOCK)
            agree = self._elements_agree(flat_a[block], flat_b[block])
            if not agree.all():
                first = start + int(agree.argmin())
                index = [int(i) for i in np.unravel_index(first, a.shape)]
                values = f"{reprlib.repr(flat_a.item(first))} != {reprlib.repr(flat_b.item(first))}"
                _fail(path, f"index {index}: {values}" if index else values)

    def _elements_agree(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Booleans that are true where two flat arrays are equal, or as floats are close."""
        with np.errstate(invalid="ignore", over="ignore"):
            equal = a == b
            # `==` compares an integer to a float in float64, which cannot tell large ones apart.
            if a.dtype.kind in "iu" and b.dtype.kind == "f":
                return equal & (a == b.astype(a.dtype))
            if a.dtype.kind == "f" and b.dtype.kind in "iu":
                return equal & (a.astype(b.dtype) == b)
            if equal.all() or not (_is_inexact(a) and _is_inexact(b)):
                return equal
            wide = np.result_type(a, b, np.float64)
            return np.isclose(a.astype(wide), b.astype(wide), self.rtol, self.atol, equal_nan=True)


def _kind(value: object) -> str:
    """What two values must have in common before their contents are compared."""
    if all(hasattr(value, name) for name in (*_PROBE_LABELS, "data")):
        return "DataPoint"
    field_names = _field_names(value)
    if field_names:
        return f"record({', '.join(field_names)})"
    if isinstance(value, Mapping):
        return "dict"
    if isinstance(value, list | tuple):
        return "sequence"
    if isinstance(value, bytes):
        return "bytes"
    if isinstance(value, str):
        return "str"
    if isinstance(value, int | float | complex) or hasattr(value, "__array__"):
        return "array"
    return type(value).__name__


def _field_names(value: object) -> tuple[str, ...]:
    """The fields of a dataclass or a named tuple. Any other value has none."""
    if dataclasses.is_dataclass(value):
        return tuple(field.name for field in dataclasses.fields(value))
    return getattr(value, "_fields", ())


def _to_numpy(value: object) -> np.ndarray:
    """An array or a number in NumPy. A JAX key becomes its raw words."""
    if isinstance(value, jax.Array) and jnp.issubdtype(value.dtype, jax.dtypes.prng_key):
        return np.asarray(jax.random.key_data(value))
    return np.asarray(value)


def _is_inexact(array: np.ndarray) -> bool:
    return jnp.issubdtype(array.dtype, jnp.inexact)  # Unlike NumPy's, this knows bfloat16.


def _require_equal(path: str, what: str, a: object, b: object) -> None:
    if a != b:
        _fail(path, f"{what} {a} != {b}")


def _fail(path: str, difference: str) -> NoReturn:
    raise ValueError(f"Difference at {path.removeprefix('.') or 'the root'}: {difference}")
