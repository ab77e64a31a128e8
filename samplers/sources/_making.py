"""The work of `make`: from its arguments, each of them checked, to a task's setup."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import TypeVar

import jax

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import Options, families, require_no_hazard
from clrs_data.samplers.engine import (
    Algorithm,
    Machine,
    Probes,
    SizedProblem,
    abstract_problem,
    require_edge_list,
)
from clrs_data.samplers.random import Distribution
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import _lengths
from clrs_data.samplers.sources._arguments import FLAGS, Arguments, is_mapping
from clrs_data.samplers.sources._fields import by_name, kind_of
from clrs_data.samplers.sources._setup import Setup
from clrs_data.samplers.transforms import Transforms
from clrs_data.specs import count_node_axes

Result = TypeVar("Result")

COMMON_ARGUMENTS = ("graph", "distribution", *FLAGS)
"""The optional arguments of `make` that do not belong to a distribution."""


def make_setup(algorithm: Algorithm, keywords: Options) -> Setup:
    """The setup for an algorithm and the keywords of `make` other than `name`."""
    options = dict(keywords)
    length = options.pop("length")
    replacement = options.pop("distribution", None)
    builder = builder_of(algorithm, options.pop("graph", families.DEFAULT), replacement)
    flags = {name: checks.flag(name, options.pop(name, False)) for name in FLAGS}
    options = _known_options(algorithm, builder, options)

    weights = _lengths.weights_of(length)
    if weights is None:
        mixture = None
        longest = builder.build(length, options)
    else:
        mixture = _lengths.mixture_of(algorithm, weights, lambda n: builder.build(n, options))
        longest = mixture.parts[-1]

    arguments = Arguments(
        algorithm,
        length=_lengths.length_of(longest, mixture),
        distribution=replacement,
        options=builder.shortest(options, longest),
        flags=tuple(name for name in FLAGS if flags[name]),
    )
    if arguments.has_own_code:  # A user's distribution may store another length than it was given.
        given = checks.plain(length) if weights is None else _lengths.shortest_length(weights)
        arguments = dataclasses.replace(arguments, length=given)

    setup = Setup(
        algorithm=algorithm,
        distribution=longest,
        mixture=mixture,
        transforms=Transforms(**flags, node_mask=mixture is not None),
        replacement=replacement,
        arguments=arguments,
    )
    _require_consistent(setup)
    return setup


def builder_of(algorithm: Algorithm, graph: object, replacement: object) -> families.Builder:
    """The builder of the distribution that the arguments `graph` and `distribution` ask for."""
    kind = algorithm.distribution if replacement is None else replacement
    if not (isinstance(kind, type) and issubclass(kind, Distribution)):
        raise TypeError(
            f"distribution must be a subclass of Distribution, got {kind!r}. Pass the class, and "
            "its options as keywords."
        )
    registry.require_free_options(kind)
    return families.builder_of(algorithm, kind, plain_graph(graph))


def plain_graph(graph: object) -> object:
    """The argument `graph`, with a config library's list of families as a list with dicts in it."""
    if isinstance(graph, Sequence) and not isinstance(graph, str | range):
        return [dict(entry.items()) if is_mapping(entry) else entry for entry in graph]
    return graph


def reorders(algorithm: Algorithm, distribution: Distribution) -> bool:
    """Whether the algorithm has a hint `pred_h` that changes from step to step."""
    if "pred_h" not in algorithm.spec:
        return False
    machine = Machine(algorithm, distribution.num_nodes)

    def changing_hints(sized: SizedProblem) -> Probes:
        indexed = SizedProblem(machine.indexed(sized.problem))
        return machine.compact(indexed, machine.init(indexed))

    return "pred_h" in _shapes_of(changing_hints, abstract_problem(distribution))


def _known_options(algorithm: Algorithm, builder: families.Builder, options: Options) -> Options:
    """The options for the builder. Any task takes `sparse=False`, and others are refused."""
    options = dict(options)
    if "sparse" not in builder.known and checks.flag("sparse", options.pop("sparse", False)):
        require_edge_list(algorithm)
        raise ValueError(f"{algorithm.name} cannot be sparse: its distribution is no RandomGraphs.")
    unknown = [name for name in options if name not in builder.known]
    if unknown:
        known = [*builder.known, *COMMON_ARGUMENTS]
        raise TypeError(checks.unknown(f"{algorithm.name} option", unknown[0], known))
    return options


def _require_consistent(setup: Setup) -> None:
    """Refuses arguments that are each valid, but do not go together."""
    algorithm = setup.algorithm
    for part in setup.parts:
        require_no_hazard(algorithm, part)
    if setup.mixture and setup.is_sparse and not algorithm.takes_padding:
        raise ValueError(
            f"{setup.name} needs takes_padding to be both sparse and of mixed lengths."
        )
    if setup.transforms.reverse_pointers and setup.is_sparse:
        raise ValueError(
            "reverse_pointers cannot be sparse: a pointer need not follow an edge. Drop one of "
            "the two."
        )
    if setup.replacement is not None:
        _require_suitable(algorithm, setup.distribution)
    if setup.transforms.pred_as_input and reorders(algorithm, setup.distribution):
        raise ValueError(
            f"{setup.name}'s pred_h changes from step to step. Use pred_as_input=False."
        )


def _require_suitable(algorithm: Algorithm, distribution: Distribution) -> None:
    """Refuses a user's distribution whose problems are not like the algorithm's own."""
    # Under a family the user's class decides the fields, and a small dense problem shows them.
    while isinstance(distribution, families.TaskGraphs):
        form = distribution.form
        distribution = dataclasses.replace(form, length=min(form.length, 16))
    owner = type(distribution).__name__
    problem = abstract_problem(distribution)
    usual = abstract_problem(algorithm.distribution(max(distribution.length, 16)))
    _require_same_fields(owner, problem, algorithm.name, usual)

    n = distribution.num_nodes
    for probe in _shapes_of(Machine(algorithm, n).inputs, problem):
        node_axes = probe.data.shape[: count_node_axes(probe.location, probe.type_)]
        if any(size != n for size in node_axes):
            raise ValueError(
                f"{owner} gives the input {probe.name!r} the shape {list(probe.data.shape)}, but "
                f"its num_nodes is {n}. Make them agree."
            )


def _require_same_fields(owner: str, problem: object, name: str, usual: object) -> None:
    """Refuses the problem of the distribution `owner`, unless it is like the algorithm `name`'s."""
    fields = by_name(problem)
    needed = by_name(usual)
    if list(fields) != list(needed) or isinstance(problem, tuple) != isinstance(usual, tuple):
        raise TypeError(
            f"{owner} draws a {type(problem).__name__} of {list(fields)}, but {name} needs "
            f"one like {type(usual).__name__}, with the fields {list(needed)} in that order."
        )
    for field, like in needed.items():
        values = fields[field]
        # Numbers will do for booleans, as the edges of a graph.
        is_right_kind = kind_of(like.dtype) in ("booleans", kind_of(values.dtype))
        if not is_right_kind or values.ndim != like.ndim:
            raise TypeError(
                f"{owner} draws {field} as {values.dtype}{list(values.shape)}, but "
                f"{name} needs {kind_of(like.dtype)} with {like.ndim} axes."
            )


def _shapes_of(function: Callable[[SizedProblem], Result], problem: object) -> Result:
    """The shapes and dtypes of a function's result on an unpadded problem."""
    with jax.numpy_dtype_promotion("standard"):
        return jax.eval_shape(function, SizedProblem(problem))
