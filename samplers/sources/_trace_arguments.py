"""The arguments of `trace`: their forms, and their conversion to NumPy."""

import functools
import inspect
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from clrs_data.samplers.distributions import is_unweighted
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.runtime import checks, memory
from clrs_data.samplers.sources import _trace_graphs, _values
from clrs_data.samplers.sources._trace_graphs import CsrArray, is_graph_object
from clrs_data.specs import NODE_AXES, Location, Stage, Type

_FORMS = ("a number", "a list of numbers", "a matrix", "a matrix of one-hot lists")  # By rank.
_NUMBER_KINDS = "biuf"  # NumPy's booleans, integers and floats.


class Argument:
    """One argument of `trace`, in the form that the input probe of its name asks for.

    Attributes:
      name: Its keyword.
      is_input: Whether there is such a probe. If not, the argument is a string of symbols.
      type_: The probe's type.
      node_axes: How many of its axes run over the nodes.
      rank: How many axes one problem's value has.
      is_edges: Whether it is a graph, in which 0 is no edge.
    """

    def __init__(self, algorithm: Algorithm, name: str) -> None:
        kinds = dict(algorithm.spec)
        if algorithm.takes_edge_list or "adj" in kinds:  # Its graph `A` need not be an input.
            kinds.setdefault("A", (Stage.INPUT, Location.EDGE, Type.SCALAR))
        stage, location, type_ = kinds.get(name, (None, Location.NODE, Type.SCALAR))
        self.name = name
        self.is_input = stage == Stage.INPUT
        self.type_ = type_ if self.is_input else Type.SCALAR
        self.node_axes = NODE_AXES[location] if self.is_input and type_ != Type.MASK_ONE else 0
        is_vector = type_ == Type.CATEGORICAL or name in algorithm.vector_inputs
        self.rank = self.node_axes + int(is_vector or not self.is_input)
        self.is_edges = self.node_axes == 2 and type_ in (Type.SCALAR, Type.MASK)
        self._distribution = algorithm.distribution

    def is_batch(self, value: Any) -> bool:
        """Whether a value has more axes than one problem's. Only its first entries are read."""
        depth = 0
        while isinstance(value, list | tuple) and value and depth <= self.rank:
            value = value[0]
            depth += 1
        if is_graph_object(value):
            return depth > 0
        if isinstance(value, str):
            inner_axes = 0 if self.is_input else 1
        elif isinstance(value, list | tuple):
            inner_axes = 1
        else:
            inner_axes = np.ndim(value)
        return depth + inner_axes > self.rank

    def as_array(self, value: object) -> np.ndarray:
        """One problem's value as checked float64 numbers."""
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
        if array.dtype.kind not in _NUMBER_KINDS:
            self._refuse_entries(np.asarray(value, object))
        if self.node_axes == 2:
            self._require_square(array.shape)
        return self._as_float64(value, array, self.name_entry)

    def as_graph(self, value: object, weight_attribute: str | None) -> CsrArray:
        """A SciPy sparse matrix or a NetworkX graph as a checked float64 CSR array."""
        if not self.is_edges:
            raise ValueError(f"{self.name} must be {_FORMS[self.rank]}, but is a graph.")
        if _trace_graphs.is_networkx(value):
            matrix = _trace_graphs.from_networkx(
                self.name,
                value,
                weight_attribute,
                weighted=self.type_ == Type.SCALAR and not is_unweighted(self._distribution),
                capacities=self._distribution.has_capacities,
            )
        else:
            matrix = _trace_graphs.from_scipy(self.name, value)
        self._require_square(matrix.shape)
        if matrix.dtype.kind not in _NUMBER_KINDS or 0 in matrix.shape:
            raise ValueError(
                f"{self.name} is {matrix.dtype}{list(matrix.shape)}. Use real numbers, and at "
                "least one node."
            )
        name_entry = functools.partial(_trace_graphs.stored_entry_name, self.name, matrix)
        self._as_float64(matrix.data, matrix.data, name_entry)
        return matrix.astype(np.float64)

    def typed(self, numbers: np.ndarray, num_nodes: int) -> np.ndarray:
        """Checked numbers in the dtype of their type: nodes as int32, and masks as booleans."""
        if self.type_ not in (Type.MASK_ONE, Type.POINTER, Type.MASK):
            return numbers
        choices = 2 if self.type_ == Type.MASK else num_nodes
        unfit = (numbers % 1 != 0) | (numbers < 0) | (numbers >= choices)
        if unfit.any():
            raise ValueError(
                f"{self.name_entry(unfit)} is {numbers[unfit][0]:g}, which is out of range. "
                f"Use a whole number from 0 to {choices - 1}."
            )
        return numbers.astype(bool if self.type_ == Type.MASK else np.int32)

    def name_entry(self, mask: np.ndarray) -> str:
        """The name of the first entry that `mask` marks, as in "A[1][0]"."""
        return _values.entry_name(self.name, mask)

    def _require_square(self, shape: tuple[int, ...]) -> None:
        if shape[0] != shape[1]:
            raise ValueError(f"{self.name} must be square, but has shape {shape}.")

    def _as_float64(
        self, value: object, array: np.ndarray, name_entry: _values.EntryNamer
    ) -> np.ndarray:
        """The `array` that NumPy made of the user's `value`, if float64 and the probes hold it."""
        numbers = array.astype(np.float64, copy=False)
        _values.require_finite(numbers, name_entry)
        unfit = np.abs(numbers) >= _values.EXACT_INTEGERS
        if unfit.any() and array.dtype.kind == "f":  # One float in a list converts its integers.
            unfit &= np.vectorize(_is_rounded_integer)(np.asarray(value, object))
        if unfit.any():
            raise ValueError(f"{name_entry(unfit)} is not exact in float64. Use smaller integers.")
        if array.itemsize > numbers.itemsize and len(np.unique(array)) > len(np.unique(numbers)):
            raise ValueError(
                f"{self.name} has different values that are equal in float64. Spread them out, or "
                "accept the ties with astype(float)."
            )
        if self.is_edges:
            _values.require_no_lost_edge(array, name_entry)
        return numbers

    def _unmasked(self, value: object, place: tuple[int, ...] = ()) -> object:
        """The value with 0 for each masked edge. NumPy's conversions would drop the masks."""
        if isinstance(value, np.ma.MaskedArray):
            if np.ma.is_masked(value) and not self.is_edges:
                entry = _values.entry_name(self.name, np.ma.getmaskarray(value), place)
                raise ValueError(
                    f"{entry} is masked, which only an edge can be. Give it a value, or leave it "
                    "out."
                )
            return value.filled(0)
        if isinstance(value, list | tuple) and len(place) < self.rank:
            if set(map(type, value)) <= {bool, int, float}:  # Far quicker than a call for each.
                return value
            return [self._unmasked(item, (*place, i)) for i, item in enumerate(value)]
        return value

    def _refuse_entries(self, entries: np.ndarray) -> NoReturn:
        """Raises an error that names the first entry which is no number."""
        unfit = np.vectorize(lambda x: np.asarray(x).dtype.kind not in _NUMBER_KINDS)(entries)
        if not unfit.any():
            raise ValueError(f"{self.name} has no numeric dtype. Convert it with astype(float).")
        raise ValueError(
            f"{self.name_entry(unfit)} is {reprlib.repr(entries[unfit][0])}. Use a float or an "
            "integer below 2**53, without quotes; a missing edge is 0."
        )


def checked_arguments(algorithm: Algorithm, given: Mapping[str, object]) -> list[Argument]:
    """The algorithm's arguments, once the given keywords are known to be just those."""
    names = list(inspect.signature(algorithm.problem).parameters)
    takes = f"{algorithm.name} takes {', '.join(names)}."
    unknown = [name for name in given if name not in names]
    if unknown:
        raise TypeError(f"{checks.unknown('argument', unknown[0], names)} {takes}")
    missing = [name for name in names if name not in given]
    if missing:
        raise TypeError(f"The argument {missing[0]!r} is missing. {takes}")
    return [Argument(algorithm, name) for name in names]


def split_batch(arguments: list[Argument], given: Mapping[str, object]) -> list[dict[str, object]]:
    """The keywords of each problem. An argument that is no batch goes to every problem."""
    values = dict(given)
    batches = {}
    for argument in arguments:
        name = argument.name
        if argument.type_ == Type.MASK_ONE:
            values[name] = _trace_graphs.node_numbers(given[name], given.get("A"))
        if argument.is_batch(values[name]):
            batches[name] = _along_first_axis(values[name])
    sizes = {name: len(batch) for name, batch in batches.items()}
    if len(set(sizes.values())) > 1 or 0 in sizes.values():
        raise ValueError(f"The batch sizes are {sizes}. Make them equal, and at least 1.")
    if not batches:
        return [values]
    rows = zip(*batches.values(), strict=True)
    return [values | dict(zip(batches, row, strict=True)) for row in rows]


def build_problem(
    algorithm: Algorithm,
    arguments: list[Argument],
    sample: Mapping[str, object],
    sparse: bool,
    weight_attribute: str | None,
) -> Any:
    """The algorithm's problem, of NumPy arrays. With `sparse`, its graph is a CSR array."""
    texts = {}
    arrays: dict[Argument, np.ndarray] = {}
    graphs: dict[Argument, CsrArray] = {}
    for argument in arguments:
        value = sample[argument.name]
        if isinstance(value, str) and not argument.is_input:
            texts[argument.name] = value
        elif is_graph_object(value):
            graphs[argument] = argument.as_graph(value, weight_attribute)
        else:
            arrays[argument] = argument.as_array(value)
    _values.require_no_lost_subnormal({each.name: arrays[each] for each in arrays if each.is_input})

    values = arrays | graphs
    n = max((values[each].shape[0] for each in values if each.node_axes), default=0)
    fields = {}
    for argument, numbers in values.items():
        if sparse and argument.is_edges:
            from scipy.sparse import csr_array

            fields[argument.name] = csr_array(numbers)
        elif argument in graphs:
            remedy = "Use sparse=True" if algorithm.takes_edge_list else "Use a smaller graph"
            memory.require(16 * n * n, f"A matrix of {n} nodes", remedy)
            fields[argument.name] = argument.typed(graphs[argument].toarray(), n)
        else:
            fields[argument.name] = argument.typed(numbers, n)

    graph = sample.get("A")
    for argument, numbers in arrays.items():
        if argument.type_ == Type.MASK_ONE and _trace_graphs.is_networkx(graph):
            _trace_graphs.require_one_reading(argument.name, int(numbers), graph)
    return algorithm.problem(**texts, **fields)


def _is_rounded_integer(entry: int | float) -> bool:
    return np.asarray(entry).dtype.kind in "iu" and int(entry) != int(float(entry))


def _along_first_axis(batch: Any) -> Sequence[object] | np.ndarray:
    """The batch in a form that iterates over its problems, as a matrix or a data frame does not."""
    if isinstance(batch, np.ma.MaskedArray):
        return np.ma.masked_array(np.asarray(batch), batch.mask)
    return np.asarray(batch) if hasattr(batch, "__array__") else batch
