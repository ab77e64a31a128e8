"""From the arguments of `make` to a task's parts, with each checked."""

import collections
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import jax

from clrs_data.samplers.distributions import families
from clrs_data.samplers.engine import Algorithm, Machine, Posed, abstract_problem
from clrs_data.samplers.random import Distribution, Mixture
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources._fields import by_name, kind_of
from clrs_data.specs import NODE_MASK, count_node_axes

MOST_LENGTHS = 4096
MOST_COMPILED_LENGTHS = 64  # Where each length is compiled apart.
OWN_ARGUMENTS = (
    "graph",
    "distribution",
    "random_pos",
    "pred_as_input",
    "permutations",
    "reverse_pointers",
)


def builder(
    algorithm: Algorithm, graph: Any, distribution: Any
) -> tuple[Callable[..., Distribution], list[str]]:
    """What makes the distribution from a length and options, and the names of those."""
    chosen = algorithm.distribution if distribution is None else distribution
    if not (isinstance(chosen, type) and issubclass(chosen, Distribution)):
        raise TypeError(
            f"distribution must be a subclass of Distribution, got {chosen!r}. Pass the class, and "
            "its options as keywords."
        )
    return families.builder(algorithm, chosen, graph)


def mixture_of(
    algorithm: Algorithm, length: Any, build: Callable[[int], Distribution]
) -> Mixture | None:
    """The distribution at each of several lengths, or None if `length` is one."""
    if isinstance(length, str) or not isinstance(length := checks.plain(length), Iterable):
        return None
    listed = list(itertools.islice(length, MOST_LENGTHS + 1))
    if not 1 <= len(listed) <= MOST_LENGTHS:
        raise ValueError(f"length must list from 1 to {MOST_LENGTHS} lengths. Give a range a step.")
    if NODE_MASK in algorithm.spec:
        raise ValueError(f"Mixed lengths add the input {NODE_MASK!r}. Rename {algorithm.name}'s.")
    parts, weights = {}, collections.defaultdict[int, float](float)
    for each in listed:
        part = build(checks.integer("Each length", each, 1))
        weight = length[each] if isinstance(length, Mapping) else 1
        parts[part.length] = part
        weights[part.length] += checks.real(f"The weight of length {each}", weight, 0, 1e300)
    if not any(weights.values()):
        raise ValueError("Every length has weight 0. Give at least one a positive weight.")
    lengths = sorted(parts)
    mixture = Mixture(
        tuple(map(parts.__getitem__, lengths)), tuple(map(weights.__getitem__, lengths))
    )
    if any(a > b for a, b in itertools.pairwise(mixture.sizes)):
        raise ValueError(f"The lengths {lengths} have {mixture.sizes} nodes. Mix ones that grow.")
    if len(parts) > MOST_COMPILED_LENGTHS and not (
        algorithm.takes_padding and mixture.is_one_program
    ):
        raise ValueError(
            f"This task would compile each of its {len(parts)} lengths, and the limit is "
            f"{MOST_COMPILED_LENGTHS}. Use fewer, or give its algorithm and distribution "
            "takes_padding."
        )
    return mixture


def require_suitable(algorithm: Algorithm, distribution: Distribution) -> None:
    """Refuses a user's distribution whose problems are not like the algorithm's own."""
    while isinstance(distribution, families.TaskGraphs):  # What it dresses decides, at any size.
        form = distribution.form
        distribution = dataclasses.replace(form, length=min(form.length, 16))
    owner = type(distribution).__name__
    drawn = abstract_problem(distribution)
    usual = abstract_problem(algorithm.distribution(max(distribution.length, 16)))
    ours, theirs = by_name(usual), by_name(drawn)
    if list(theirs) != list(ours) or isinstance(drawn, tuple) != isinstance(usual, tuple):
        raise TypeError(
            f"{owner} draws a {type(drawn).__name__} of {list(theirs)}, but {algorithm.name} needs "
            f"one like {type(usual).__name__}, with the fields {list(ours)} in that order."
        )
    for name, own in ours.items():
        # Numbers will do for booleans, as the edges of a graph.
        wrong_kind = kind_of(own.dtype) not in ("booleans", kind_of(theirs[name].dtype))
        if wrong_kind or theirs[name].ndim != own.ndim:
            raise TypeError(
                f"{owner} draws {name} as {theirs[name].dtype}{list(theirs[name].shape)}, but "
                f"{algorithm.name} needs {kind_of(own.dtype)} with {own.ndim} axes."
            )
    n = distribution.num_nodes
    for probe in _shapes(Machine(algorithm, n).inputs, Posed(drawn)):
        if set(probe.data.shape[: count_node_axes(probe.location, probe.type_)]) - {n}:
            raise ValueError(
                f"{owner} gives the input {probe.name!r} the shape {list(probe.data.shape)}, but "
                f"its num_nodes is {n}. Make them agree."
            )


def reorders(algorithm: Algorithm, distribution: Distribution) -> bool:
    """Whether `pred_h` is a hint that changes."""
    machine = Machine(algorithm, distribution.num_nodes)

    def hints(drawn: Posed) -> Any:
        posed = Posed(machine.indexed(drawn.problem))
        return machine.compact(posed, machine.init(posed))

    return "pred_h" in algorithm.spec and "pred_h" in _shapes(
        hints, Posed(abstract_problem(distribution))
    )


def is_sparse(distribution: Distribution) -> bool:
    return isinstance(distribution, families.TaskGraphs) and distribution.lists_edges


def _shapes(function: Callable[[Posed], Any], posed: Posed) -> Any:
    with jax.numpy_dtype_promotion("standard"):
        return jax.eval_shape(function, posed)
