"""From the arguments of `make` to a task's setup, with each checked, and back."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import families
from clrs_data.samplers.engine import (
    Algorithm,
    Machine,
    SizedProblem,
    abstract_problem,
    require_edge_list,
)
from clrs_data.samplers.random import Distribution, Mixture
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources._fields import by_name, kind_of
from clrs_data.samplers.sources._setup import Setup
from clrs_data.samplers.transforms import Transforms
from clrs_data.specs import NODE_MASK, count_node_axes

MOST_LENGTHS = 4096
MOST_COMPILED_LENGTHS = 64  # Where each length is compiled apart.
_FLAGS = ("random_pos", "pred_as_input", "permutations", "reverse_pointers")
_OWN_ARGUMENTS = ("graph", "distribution", *_FLAGS)


def setup(
    algorithm: Algorithm,
    /,
    length: Any,
    graph: Any = families.DEFAULT,
    distribution: Any = None,
    **options: Any,
) -> Setup:
    """The work of `make`."""
    name = algorithm.name
    build, known = _builder(algorithm, _listed(graph), distribution)
    flags = {each: checks.flag(each, options.pop(each, False)) for each in _FLAGS}
    if flags["reverse_pointers"] and "reverse_pointers" in known:  # A distribution's own wins.
        options["reverse_pointers"], flags["reverse_pointers"] = True, False
    if "sparse" not in known and checks.flag("sparse", options.pop("sparse", False)):
        require_edge_list(algorithm)
        raise ValueError(f"{name} cannot be sparse: its distribution is no RandomGraphs.")
    for option in options.keys() - known:
        raise TypeError(checks.unknown(f"{name} option", option, [*known, *_OWN_ARGUMENTS]))
    length = _lengths(length)
    mixture = _mixture_of(algorithm, length, functools.partial(build, **options))
    longest = mixture.parts[-1] if mixture else build(length, **options)
    transforms = Transforms(**flags, node_mask=bool(mixture))
    made = Setup(algorithm, longest, mixture, transforms, distribution)
    if distribution is not None or not registry.is_built_in(algorithm):
        family = {} if graph == families.DEFAULT else {"graph": _listed(graph)}
        made = dataclasses.replace(made, given={"length": length} | family | options)
    if mixture and made.is_sparse and not algorithm.takes_padding:
        raise ValueError(f"{name} needs takes_padding to be both sparse and of mixed lengths.")
    if transforms.reverse_pointers and made.is_sparse:
        raise ValueError(
            "reverse_pointers cannot be sparse: a pointer need not follow an edge. Drop one of "
            "the two."
        )
    if distribution is not None:
        _require_suitable(algorithm, longest)
    if transforms.pred_as_input and reorders(algorithm, longest):
        raise ValueError(f"{name}'s pred_h changes from step to step. Use pred_as_input=False.")
    return made


def options_of(made: Setup, resolved: bool = False) -> dict[str, Any]:
    """The inverse of `setup`. With `resolved`, defaults show what they come to at this length."""
    first, *others = (families.options_of(part, resolved) for part in made.parts)
    # A default that depends on the length has no one value.
    options = {"length": _length_of(made)} | {
        name: value
        for name, value in first.items()
        if name != "length" and all(other[name] == value for other in others)
    }
    if made.replacement is not None:
        options["distribution"] = made.replacement
    if made.transforms.reverse_pointers:
        options["reverse_pointers"] = True
    return options | {name: getattr(made.transforms, name) for name in _FLAGS[:-1]}


def arguments_of(made: Setup) -> dict[str, Any]:
    """The options in their shortest form: with none at its default, and no choice of one value."""
    options = options_of(made)
    fixed = {name: options.pop(name) for name in ("length", "distribution") if name in options}
    flags = {name: True for name in _FLAGS if getattr(made.transforms, name)}
    options = {name: options[name] for name in options if name not in (*_FLAGS[:-1], *flags)}

    def gives_the_same(options: dict[str, Any]) -> bool:
        try:
            rest = dict(options)
            build, _ = _builder(
                made.algorithm, rest.pop("graph", families.DEFAULT), made.replacement
            )
            ends = {part.length: part for part in (made.parts[0], made.parts[-1])}
            return all(_is_same(build(n, **rest), part) for n, part in ends.items())
        except (TypeError, ValueError):
            return False

    if not gives_the_same(options):  # A user's `__post_init__` has changed what it was given.
        return fixed | made.given | flags
    options = _shortened(options, gives_the_same)
    if isinstance(blend := options.get("graph"), list):
        for place, entry in enumerate(blend):
            short = _shortened(
                entry,
                lambda one, i=place: gives_the_same(  # type: ignore[misc]
                    options | {"graph": [*blend[:i], one, *blend[i + 1 :]]}
                ),
            )
            blend[place] = short if short.keys() - {"graph"} else entry["graph"]
    return fixed | options | flags


def replaced(made: Setup, changes: dict[str, Any]) -> dict[str, Any]:
    """The arguments with these changes, less those that the changes outdate."""
    kept = {"graph": families.DEFAULT, "distribution": None} | arguments_of(made)
    if isinstance(kept["graph"], list):  # A family's own value would hide a change for all.
        hidden = changes.keys() - {"graph"}
        kept["graph"] = [
            {name: each[name] for name in each if name not in hidden}
            if isinstance(each, dict)
            else each
            for each in kept["graph"]
        ]
    chosen = kept | changes
    graph = _listed(chosen["graph"])
    if (graph, chosen["distribution"]) != (kept["graph"], kept["distribution"]):
        algorithm = registry.lookup(changes["name"]) if "name" in changes else made.algorithm
        stay = {*_builder(algorithm, graph, chosen["distribution"])[1], *_OWN_ARGUMENTS}
        if graph != kept["graph"]:
            stay.discard("p")  # It means something else in each family.
            if families.DEFAULT in (graph, kept["graph"]):
                stay.discard("k")  # Communities there, and neighbours in a ring.
        kept = {name: value for name, value in kept.items() if name in stay}
    return {"name": made.name} | kept | changes


def is_mapping(value: Any) -> bool:
    """A `ConfigDict` is no `Mapping`. A pandas `Series` has items too, but lists its values."""
    return hasattr(value, "items") and not hasattr(value, "__array__")


def _listed(value: Any) -> Any:
    """A config library's list of families as a list, with dicts in it."""
    if isinstance(value, Sequence) and not isinstance(value, str | range):
        return [dict(each.items()) if is_mapping(each) else each for each in value]
    return value


def _length_of(made: Setup) -> Any:
    if made.mixture is None:
        return made.distribution.length
    lengths, weights = made.mixture.lengths, made.mixture.weights
    return dict(zip(lengths, weights, strict=True)) if len(set(weights)) > 1 else lengths


def _is_same(one: Distribution, other: Distribution) -> bool:
    """A user's distribution may leave an option out of its `==`."""
    return one == other and families.options_of(one) == families.options_of(other)


def _shortened(options: dict[str, Any], will_do: Callable[[Any], bool]) -> dict[str, Any]:
    for name, value in list(options.items()):
        forms = [{other: options[other] for other in options if other != name}]
        if isinstance(value, tuple) and len(value) == 1:
            forms.append(options | {name: value[0]})
        options = next(filter(will_do, forms), options)
    return options


def _builder(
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


def _lengths(length: Any) -> Any:
    """Weights as a dict, and other lengths as a tuple, which stops once it is too long."""
    if isinstance(length, jax.core.Tracer):
        raise TypeError(
            "A task's length cannot be traced. Make one of mixed lengths, and pass length= to its "
            "sample."
        )
    if is_mapping(length):
        return dict(length.items())
    if isinstance(length := checks.plain(length), Iterable) and not isinstance(length, str):
        return tuple(itertools.islice(length, MOST_LENGTHS + 1))
    return length


def _mixture_of(
    algorithm: Algorithm, length: Any, build: Callable[[int], Distribution]
) -> Mixture | None:
    """The distribution at each of several lengths, or None if `length` is one."""
    if not isinstance(length, dict | tuple):
        return None
    if not 1 <= len(length) <= MOST_LENGTHS:
        raise ValueError(f"length must list from 1 to {MOST_LENGTHS} lengths. Give a range a step.")
    if NODE_MASK in algorithm.spec:
        raise ValueError(f"Mixed lengths add the input {NODE_MASK!r}. Rename {algorithm.name}'s.")
    parts, weights = {}, collections.defaultdict[int, float](float)
    for each in length:
        part = build(checks.integer("Each length", each, 1))
        weight = length[each] if isinstance(length, dict) else 1
        parts[part.length] = part
        weights[part.length] += checks.real(f"The weight of length {each}", weight, 0, 1e300)
    if not any(weights.values()):
        raise ValueError("Every length has weight 0. Give at least one a positive weight.")
    lengths = sorted(parts)
    is_even = len(set(weights.values())) == 1
    mixture = Mixture(
        tuple(parts[each] for each in lengths),
        tuple(1.0 if is_even else weights[each] for each in lengths),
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


def _require_suitable(algorithm: Algorithm, distribution: Distribution) -> None:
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
    for probe in _shapes(Machine(algorithm, n).inputs, SizedProblem(drawn)):
        if set(probe.data.shape[: count_node_axes(probe.location, probe.type_)]) - {n}:
            raise ValueError(
                f"{owner} gives the input {probe.name!r} the shape {list(probe.data.shape)}, but "
                f"its num_nodes is {n}. Make them agree."
            )


def reorders(algorithm: Algorithm, distribution: Distribution) -> bool:
    """Whether `pred_h` is a hint that changes."""
    machine = Machine(algorithm, distribution.num_nodes)

    def hints(drawn: SizedProblem) -> Any:
        posed = SizedProblem(machine.indexed(drawn.problem))
        return machine.compact(posed, machine.init(posed))

    return "pred_h" in algorithm.spec and "pred_h" in _shapes(
        hints, SizedProblem(abstract_problem(distribution))
    )


def _shapes(function: Callable[[SizedProblem], Any], posed: SizedProblem) -> Any:
    with jax.numpy_dtype_promotion("standard"):
        return jax.eval_shape(function, posed)
