"""The arguments of `trace`: their forms, and their conversion to NumPy."""

import functools
import inspect
import reprlib
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.runtime import checks, memory
from clrs_data.samplers.sources._trace_graphs import as_csr, entry_of, is_graph_object, numbered
from clrs_data.specs import NODE_AXES, Location, Stage, Type

_FORMS = ("a number", "a list of numbers", "a matrix", "a matrix of one-hot lists")
_FLOAT32_MAX = float(np.finfo(np.float32).max)
# XLA takes anything smaller than these, a subnormal number, for 0.
_FLOAT32_LEAST = float(np.finfo(np.float32).smallest_normal)
_FLOAT64_LEAST = float(np.finfo(np.float64).smallest_normal)
_EXACT_INTEGERS = 2**53


class Argument:
    """One argument of `trace`. One that is no input probe is a string of symbols."""

    def __init__(self, algorithm: Algorithm, name: str) -> None:
        kinds: dict[str, Any] = dict(algorithm.spec)
        if algorithm.takes_edge_list:  # Its graph need not be shown as it is given.
            kinds.setdefault("A", (Stage.INPUT, Location.EDGE, Type.SCALAR))
        stage, location, type_ = kinds.get(name, (None, Location.NODE, Type.SCALAR))
        self.name, self.distribution = name, algorithm.distribution
        self.is_string = stage != Stage.INPUT
        self.type_ = Type.SCALAR if self.is_string else type_
        self.node_axes = 0 if self.is_string or type_ == Type.MASK_ONE else NODE_AXES[location]
        self.rank = self.node_axes + (
            self.is_string or type_ == Type.CATEGORICAL or name in algorithm.vector_inputs
        )
        self.is_edges = self.node_axes == 2 and type_ in (Type.SCALAR, Type.MASK)

    def is_batch(self, value: Any) -> bool:
        depth = 0
        while isinstance(value, list | tuple) and value and depth <= self.rank:
            value, depth = value[0], depth + 1
        if isinstance(value, str):
            return depth + self.is_string > self.rank
        if is_graph_object(value):
            return depth > 0
        return depth + (1 if isinstance(value, list | tuple) else np.ndim(value)) > self.rank

    def numbers(self, value: Any) -> Any:
        """One problem's value as float64, or as it is if it is text. A graph object becomes CSR."""
        if self.is_string and isinstance(value, str):
            return value
        if is_graph_object(value):
            return self._graph(value)
        value = self._unmasked(value)
        try:
            array = np.asarray(value)
        except ValueError:
            raise ValueError(
                f"{self.name} has rows of different lengths. Make them equal."
            ) from None
        if array.size == 0:
            raise ValueError(f"{self.name} is empty. Give at least one value.")
        if array.ndim != self.rank:
            raise ValueError(
                f"{self.name} must be {_FORMS[self.rank]}, or a batch of such, but has shape "
                f"{array.shape} and dtype {array.dtype}."
            )
        if array.dtype.kind not in "biuf":
            self._refuse_entries(np.asarray(value, object))
        if self.node_axes == 2:
            self._require_square(array)
        return self._checked(value, array, self.entry)

    def _graph(self, value: Any) -> Any:
        if not self.is_edges:
            raise ValueError(f"{self.name} must be {_FORMS[self.rank]}, but is a graph.")
        self._require_square(matrix := as_csr(self.name, value, self.distribution))
        if matrix.dtype.kind not in "biuf" or not matrix.shape[0]:
            raise ValueError(
                f"{self.name} is {matrix.dtype}{list(matrix.shape)}. Use real numbers, and at "
                "least one node."
            )
        self._checked(matrix.data, matrix.data, functools.partial(entry_of, self.name, matrix))
        return matrix.astype(np.float64)

    def _require_square(self, array: Any) -> None:
        if array.shape[0] != array.shape[1]:
            raise ValueError(f"{self.name} must be square, but has shape {array.shape}.")

    def _checked(self, value: Any, array: np.ndarray, entry: Callable[[np.ndarray], str]) -> Any:
        numbers = array.astype(np.float64, copy=False)
        if (unfit := ~(np.abs(numbers) <= _FLOAT32_MAX)).any():
            raise ValueError(
                f"{entry(unfit)} is {numbers[unfit][0]}. Use finite values that fit float32, "
                "with no NaN; a missing edge is 0."
            )
        self._require_exact(value, array, numbers, entry)
        if self.is_edges and (unfit := (array != 0) & (np.abs(numbers) < _FLOAT32_LEAST)).any():
            raise ValueError(
                f"{entry(unfit)} is {array[unfit][0]!s}, which is 0 in a float32 probe, and "
                "so no edge. Scale the weights up, or set it to 0."
            )
        return numbers

    def typed(self, numbers: Any, num_nodes: int) -> Any:
        """Nodes as int32 and masks as booleans."""
        if self.type_ not in (Type.MASK_ONE, Type.POINTER, Type.MASK):
            return numbers
        choices = 2 if self.type_ == Type.MASK else num_nodes
        if (unfit := (numbers % 1 != 0) | (numbers < 0) | (numbers >= choices)).any():
            raise ValueError(
                f"{self.entry(unfit)} is {numbers[unfit][0]:g}, which is out of range. "
                f"Use a whole number from 0 to {choices - 1}."
            )
        return numbers.astype(bool if self.type_ == Type.MASK else np.int32)

    def _unmasked(self, value: Any, place: tuple[int, ...] = ()) -> Any:
        """The value with 0 for each masked edge. NumPy's conversions would drop the masks."""
        if isinstance(value, np.ma.MaskedArray):
            if np.ma.is_masked(value) and not self.is_edges:
                raise ValueError(
                    f"{self.entry(np.ma.getmaskarray(value), place)} is masked, which only an "
                    "edge can be. Give it a value, or leave it out."
                )
            return value.filled(0)
        if isinstance(value, list | tuple) and len(place) < self.rank:
            if set(map(type, value)) <= {bool, int, float}:  # Far quicker than a call for each.
                return value
            return [self._unmasked(item, (*place, i)) for i, item in enumerate(value)]
        return value

    def _require_exact(
        self, value: Any, array: np.ndarray, numbers: np.ndarray, entry: Callable[[np.ndarray], str]
    ) -> None:
        """Refuses integers that float64 rounds, and wider floats that it cannot tell apart."""
        unfit = np.abs(numbers) >= _EXACT_INTEGERS
        if unfit.any() and array.dtype.kind == "f":  # One float in a list converts its integers.
            unfit &= np.vectorize(_is_rounded_integer)(np.asarray(value, object))
        if unfit.any():
            raise ValueError(f"{entry(unfit)} is not exact in float64. Use smaller integers.")
        if array.itemsize > numbers.itemsize and len(np.unique(array)) > len(np.unique(numbers)):
            raise ValueError(
                f"{self.name} has different values that are equal in float64. Spread them out, or "
                "accept the ties with astype(float)."
            )

    def _refuse_entries(self, entries: np.ndarray) -> NoReturn:
        unfit = np.vectorize(lambda entry: np.asarray(entry).dtype.kind not in "biuf")(entries)
        if not unfit.any():
            raise ValueError(f"{self.name} has no numeric dtype. Convert it with astype(float).")
        raise ValueError(
            f"{self.entry(unfit)} is {reprlib.repr(entries[unfit][0])}. Use a float or an "
            "integer below 2**53, without quotes; a missing edge is 0."
        )

    def entry(self, mask: np.ndarray, place: tuple[int, ...] = ()) -> str:
        return self.name + "".join(f"[{index}]" for index in (*place, *np.argwhere(mask)[0]))


def _is_rounded_integer(entry: Any) -> bool:
    return np.asarray(entry).dtype.kind in "iu" and int(entry) != int(float(entry))


def arguments_of(algorithm: Algorithm, given: dict[str, Any]) -> list[Argument]:
    names = list(inspect.signature(algorithm.problem).parameters)
    takes = f"{algorithm.name} takes {', '.join(names)}."
    for name in given.keys() - names:
        raise TypeError(f"{checks.unknown('argument', name, names)} {takes}")
    for name in set(names) - given.keys():
        raise TypeError(f"The argument {name!r} is missing. {takes}")
    return [Argument(algorithm, name) for name in names]


def unbatched(arguments: list[Argument], given: dict[str, Any]) -> list[dict[str, Any]]:
    nodes = [each.name for each in arguments if each.type_ == Type.MASK_ONE]
    given = given | {name: numbered(given[name], given.get("A")) for name in nodes}
    batches = {
        each.name: _items(given[each.name]) for each in arguments if each.is_batch(given[each.name])
    }
    sizes = {name: len(batch) for name, batch in batches.items()}
    if len(set(sizes.values())) > 1 or 0 in sizes.values():
        raise ValueError(f"The batch sizes are {sizes}. Make them equal, and at least 1.")
    return [
        given | dict(zip(batches, each, strict=True))
        for each in zip(*batches.values(), strict=True)
    ] or [given]


def _items(batch: Any) -> Any:
    """Something that iterates along the batch axis, as a matrix or a data frame does not."""
    if isinstance(batch, list | tuple):
        return batch
    if isinstance(batch, np.ma.MaskedArray):
        return np.ma.masked_array(np.asarray(batch), batch.mask)
    return np.asarray(batch) if hasattr(batch, "__array__") else batch


def posed(
    algorithm: Algorithm, arguments: list[Argument], sample: dict[str, Any], sparse: bool
) -> Any:
    """One problem of NumPy arrays. With `sparse`, its graph is one of SciPy's CSR arrays."""
    values = {each: each.numbers(sample[each.name]) for each in arguments}
    _require_no_lost_subnormal({each: x for each, x in values.items() if not is_graph_object(x)})
    n = max((values[each].shape[0] for each in arguments if each.node_axes), default=0)

    def field(argument: Argument, value: Any) -> Any:
        if sparse and argument.is_edges:
            from scipy.sparse import csr_array

            return csr_array(value)
        if is_graph_object(value):
            remedy = "Use sparse=True" if algorithm.takes_edge_list else "Use a smaller graph"
            memory.require(16 * n * n, f"A matrix of {n} nodes", remedy)
            value = value.toarray()
        return argument.typed(value, n)

    return algorithm.problem(**{each.name: field(each, value) for each, value in values.items()})


def _require_no_lost_subnormal(values: dict[Argument, Any]) -> None:
    """Taking a subnormal number for 0 is mere rounding, unless another value is about as small."""
    sizes = {each: np.abs(value) for each, value in values.items() if not each.is_string}
    if sum(np.sum(size < _FLOAT64_LEAST * _EXACT_INTEGERS) for size in sizes.values()) < 2:
        return
    for each, size in sizes.items():
        if (unfit := (size > 0) & (size < _FLOAT64_LEAST)).any():
            raise ValueError(
                f"{each.entry(unfit)} is {values[each][unfit][0]}, a subnormal number, which JAX "
                "takes for 0. Scale the values up, or set it to 0."
            )
