"""The checks on the host of the problems that a user gives a task. They are those of `trace`."""

import functools
import weakref
from collections.abc import Iterator, Mapping
from typing import TypeVar

import jax
import numpy as np
from jax import Array
from jax.experimental import multihost_utils

from clrs_data.samplers.adjacency import Edges, listed_on_host
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Algorithm, abstract_problem
from clrs_data.samplers.random import Distribution
from clrs_data.samplers.runtime import own_transfers
from clrs_data.samplers.sources import _fields, _values
from clrs_data.samplers.sources._setup import ProblemDraw, Setup
from clrs_data.samplers.sources._trace_arguments import Argument
from clrs_data.samplers.sources._trace_graphs import CsrArray, stored_entry_name
from clrs_data.specs import Feedback

Tree = TypeVar("Tree")

_CAN_OVERFLOW = 1e9  # Below this, sums of products of three numbers stay far inside float32.

# The arrays that `Task.problems` has handed out, for as long as the caller holds them. They are
# told by identity, since no value can tell them: float32 draws tie now and then, and a precondition
# such as "the keys are distinct" must refuse a user's tie but not one of these.
_drawn: weakref.WeakValueDictionary[tuple[object, ...], Array] = weakref.WeakValueDictionary()


def remember_drawn(setup: Setup, fields: Mapping[str, Array]) -> None:
    """Notes that the task drew these problems, traced or not, so that they need no check."""
    _drawn.update(zip(_identities(setup, fields), fields.values(), strict=True))


def vouch(setup: Setup, draw: ProblemDraw) -> bool:
    """Whether the problems are known to be sound: the task drew them, or the host has seen them.

    Raises:
      ValueError: For the first problem that `trace` would refuse, or that the task cannot hold.
    """
    if _was_drawn(setup, draw):
        return True
    if is_traced(draw):
        return False
    for number, refusal in enumerate(refusals(setup, draw)):
        if refusal is not None:
            raise ValueError(f"{setup.name}, problem {number}: {refusal}")
    return True


def refusals(setup: Setup, draw: ProblemDraw) -> Iterator[str | None]:
    """For each problem, why it must be refused, or None if it is sound."""
    draw = on_host(draw)
    parts = {part.length: part for part in setup.parts}
    for number in range(len(jax.tree.leaves(draw)[0])):
        sample = jax.tree.map(lambda leaf, at=number: np.asarray(leaf[at]), draw)
        length = setup.distribution.length if sample.length is None else int(sample.length)
        try:
            if length not in parts:
                raise ValueError(f"The task has no length {length}. Use one of {tuple(parts)}.")
            problem = _checked_problem(setup, parts[length], sample)
            _require_preconditions(setup.algorithm, problem)
        except ValueError as error:
            yield str(error)
        else:
            yield None


def require_no_overflow(setup: Setup, draw: ProblemDraw, batch: Feedback) -> None:
    """Refuses the batch of a user's problems if it is not finite, where the host can see that."""
    if _was_drawn(setup, draw) or is_traced(draw):
        return
    if any((np.abs(leaf) > _CAN_OVERFLOW).any() for leaf in jax.tree.leaves(on_host(draw.problem))):
        _values.require_no_overflow(setup.name, on_host(batch))


def is_traced(tree: object) -> bool:
    """Whether the arrays are traced, or would be: inside `jit` even a constant becomes a tracer."""
    with own_transfers():
        leaves = [jax.device_put(0), *jax.tree.leaves(tree)]
    return any(isinstance(leaf, jax.core.Tracer) for leaf in leaves)


def on_host(tree: Tree) -> Tree:
    """Whole NumPy arrays. Every process gets all the lanes, so that all refuse or none does."""

    def fetch(leaf: Array | np.ndarray) -> np.ndarray:
        if isinstance(leaf, jax.Array) and not leaf.is_fully_addressable:
            return multihost_utils.process_allgather(leaf, tiled=True)
        return np.asarray(leaf)

    with own_transfers():
        return jax.tree.map(fetch, tree)


def _identities(setup: Setup, fields: Mapping[str, Array]) -> list[tuple[object, ...]]:
    """A key for each field that holds the task and all the fields, so that two draws never mix."""
    together = tuple(map(id, fields.values()))
    return [(setup, together, name) for name in fields]


def _was_drawn(setup: Setup, draw: ProblemDraw) -> bool:
    return all(identity in _drawn for identity in _identities(setup, _fields.to_fields(draw)))


def _require_preconditions(algorithm: Algorithm, problem: object) -> None:
    """Runs the preconditions. A user's own can fail on a copy of a draw, and the error says so."""
    try:
        for precondition in algorithm.preconditions:
            precondition(problem)
    except ValueError as error:
        if registry.is_built_in(algorithm):
            raise
        raise ValueError(
            f"{error} If the task drew this problem: float32 draws can tie. Pass the very arrays "
            "that task.problems returned, which are not checked."
        ) from None


def _checked_problem(setup: Setup, part: Distribution, sample: ProblemDraw) -> object:
    """One problem without its padding, in the types that `trace` hands to a precondition."""
    n = part.num_nodes
    if sample.pos is not None:
        pos = np.asarray(sample.pos[:n])
        _values.require_finite(pos, functools.partial(_values.entry_name, "pos"))
    floats = {}

    def check(path: jax.tree_util.KeyPath, like: Array | Edges, values: np.ndarray) -> object:
        argument = Argument(setup.algorithm, _fields.name_of(path))
        if isinstance(values, Edges):
            return _checked_edges(setup, argument.name, values, n)
        assert not isinstance(like, Edges)
        real = np.asarray(values[tuple(map(slice, like.shape))])
        if like.dtype.kind == "f":
            floats[argument.name] = real.astype(np.float64)
        return _checked_field(argument, real, like.dtype, n)

    problem = jax.tree.map_with_path(
        check, abstract_problem(part), sample.problem, is_leaf=lambda x: isinstance(x, Edges)
    )
    _values.require_no_lost_subnormal(floats)
    return problem


def _checked_field(argument: Argument, values: np.ndarray, dtype: np.dtype, n: int) -> np.ndarray:
    """One field of a problem on `n` nodes, which the task will cast to `dtype`."""
    numbers = values.astype(np.float64)
    _values.require_finite(numbers, argument.name_entry)
    if argument.is_edges:
        _values.require_no_lost_edge(numbers, argument.name_entry)
    if dtype.kind in "iu":
        wraps = values.astype(dtype) != values
        if wraps.any():
            raise ValueError(f"{argument.name_entry(wraps)} does not fit {dtype}. Scale it down.")
    if argument.is_input or dtype.kind == "f":
        return argument.typed(numbers, n)
    return values


def _checked_edges(setup: Setup, name: str, edges: Edges, n: int) -> CsrArray:
    """One edge list as a sparse matrix on the `n` real nodes. Edges at the padding are left out."""
    from scipy.sparse import csr_array

    ends = np.stack([edges.senders, edges.receivers]).astype(np.int64)
    weights = np.asarray(edges.weights, np.float64)
    stray = (weights != 0) & ((ends < 0) | (ends >= setup.num_nodes)).any(axis=0)
    if stray.any():
        tail, head = ends[:, stray.argmax()]
        raise ValueError(
            f"The edge from {tail} to {head} is no pair of nodes. Use 0 to {n - 1}, or weight 0."
        )
    is_real = (weights != 0) & (ends < n).all(axis=0)
    tails, heads = ends[:, is_real]
    pairs, counts = np.unique(tails * n + heads, return_counts=True)
    if (counts > 1).any():
        tail, head = divmod(pairs[counts.argmax()], n)
        raise ValueError(f"The edge from {tail} to {head} is given more than once. Keep one.")

    matrix = csr_array((weights[is_real], (tails, heads)), shape=(n, n))
    name_entry = functools.partial(stored_entry_name, name, matrix)
    _values.require_finite(matrix.data, name_entry)
    _values.require_no_lost_edge(matrix.data, name_entry)
    _require_room(matrix, len(weights), setup.algorithm.two_way)
    return matrix


def _require_room(matrix: CsrArray, capacity: int, two_way: bool) -> None:
    """Refuses an edge list too short for the entries that the algorithm adds to it."""
    (complete,) = listed_on_host([matrix], two_way)
    if len(complete.senders) > capacity:
        added = "self loops and reverses" if two_way else "self loops"
        raise ValueError(
            f"With their {added} the edges need {len(complete.senders)} entries, and the list has "
            f"{capacity}. Pad it with edges of weight 0."
        )
