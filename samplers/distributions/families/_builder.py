"""From the options of `make` to a distribution, and to those options' shortest form."""

import dataclasses
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import jax
import numpy as np

from clrs_data.samplers.distributions._options import LARGEST, Options, lists_values
from clrs_data.samplers.distributions.families import independent, lattices, networks, spatial
from clrs_data.samplers.distributions.families._parameters import (
    Uniform,
    choices,
    reals,
    values_of,
)
from clrs_data.samplers.distributions.families._task_graphs import (
    FamilyGraphs,
    ListedGraphs,
    ScaledGraphs,
    form_option_names,
    options_of,
)
from clrs_data.samplers.distributions.families._topology import Topology
from clrs_data.samplers.distributions.families.composite import Blend, FromFunction
from clrs_data.samplers.distributions.graphs import RandomGraphs, WeightedGraphs
from clrs_data.samplers.engine import Algorithm, require_edge_list
from clrs_data.samplers.random import Distribution, option_names
from clrs_data.samplers.runtime import checks

DEFAULT = "erdos_renyi"  # What `make` calls a distribution's own family, whichever that is.

FAMILIES: dict[str, type[Topology]] = {
    "sparse_erdos_renyi": independent.SparseErdosRenyi,
    "block_model": independent.BlockModel,
    "watts_strogatz": networks.WattsStrogatz,
    "barabasi_albert": networks.BarabasiAlbert,
    "regular": networks.Regular,
    "delaunay": spatial.Delaunay,
    "geometric": spatial.Geometric,
    "tree": lattices.Tree,
    "grid": lattices.Grid,
    "path": lattices.Path,
}

# Shifts are the options that change the graphs of any family. The last two need weights.
_EDGE_SHIFTS = ("sparse", "directed")
_SHIFTS = (*_EDGE_SHIFTS, "weight_levels", "weight_scale")


class OwnFamily(Distribution):
    """Graphs that are no `RandomGraphs`, but that other families can replace all the same."""

    family: ClassVar[type[Topology]]  # The same graphs, drawn edge by edge.
    form: ClassVar[type[RandomGraphs]]  # The directions and weights of any family's graphs.


def builder_of(algorithm: Algorithm, kind: type[Distribution], graph: object) -> "Builder":
    """The builder for a class of distributions and the argument `graph` of `make`."""
    if issubclass(kind, RandomGraphs | OwnFamily):
        return _GraphBuilder(algorithm, kind, graph)
    if not _is_default(graph):
        raise ValueError(
            f"{algorithm.name} takes no graph family: its problems are {kind.__name__}, not "
            "general graphs. Leave `graph` out."
        )
    return Builder(kind)


class Builder:
    """What makes a distribution from a length and options.

    Attributes:
      known: The names of the options that it takes, `length` included.
    """

    def __init__(self, kind: type[Distribution]) -> None:
        self._kind = kind
        self.known = option_names(kind)

    def build(self, length: int, options: Options) -> Distribution:
        """The distribution at this length."""
        return self._kind(length, **options)

    def shortest(self, options: Options, built: Distribution) -> Options:
        """The one short form of all the options that give `built`, as these did.

        It has no option at its default, and a bare value in place of a choice of one.
        """
        return _shortest(self._kind, options, options_of(built))


class _Family(NamedTuple):
    """A family as `make` was asked for it: the argument `graph`, or one entry of its list."""

    graph: Any  # A family's name, or the user's function.
    kind: type[Topology]
    own_options: Options  # These outrank the options that `make` gives to every family.
    share: float = 1.0

    @property
    def known(self) -> list[str]:
        """The names of the family's options."""
        return [name for name in option_names(self.kind) if name not in ("length", "graph")]


class _GraphBuilder(Builder):
    """The builder of a distribution of graphs, which also takes families and shifts.

    A family decides which nodes are joined. The *form*, a `RandomGraphs`, adds the directions, the
    weights and the source.
    """

    def __init__(
        self, algorithm: Algorithm, kind: type[RandomGraphs | OwnFamily], graph: object
    ) -> None:
        self._algorithm = algorithm
        self._kind = kind
        self._form = kind.form if issubclass(kind, OwnFamily) else kind
        self._own_family = kind.family if issubclass(kind, OwnFamily) else independent.ErdosRenyi
        self._is_default = _is_default(graph)
        self._is_blend = isinstance(graph, list | tuple) and len(graph) > 0

        entries = choices("graph", graph) if self._is_blend else (graph,)
        self._families = [self._family(entry) for entry in entries]
        topology = Blend if self._is_blend else self._families[0].kind
        self._form_options = form_option_names(self._form, topology)
        family_options = [name for family in self._families for name in family.known]
        shifts = _SHIFTS if issubclass(self._form, WeightedGraphs) else _EDGE_SHIFTS

        shared = sorted(set(family_options) & set(self._form_options))
        if shared:
            raise ValueError(
                f"{algorithm.name} and {graph} both have an option {shared[0]!r}. "
                f"Rename {algorithm.name}'s."
            )
        self.known = list(dict.fromkeys(["length", *family_options, *self._form_options, *shifts]))

    def build(self, length: int, options: Options) -> Distribution:
        if self._suits_the_benchmark(options):
            own = {name: value for name, value in options.items() if name not in _SHIFTS}
            graphs = self._kind(length, **own)
        else:
            graphs = self._family_graphs(length, options)
        if options.get("weight_scale") is None:
            return graphs
        scale = checks.real("weight_scale", options["weight_scale"], 1 / LARGEST, LARGEST)
        return ScaledGraphs(graphs.length, graphs, scale)

    def shortest(self, options: Options, built: Distribution) -> Options:
        stored = options_of(built)
        shifts = {name: stored[name] for name in _SHIFTS if name in stored}
        if self._suits_the_benchmark(options):
            return _shortest(self._kind, options, stored) | shifts

        form_options = {name: options[name] for name in self._form_options if name in options}
        short = self._shortest_graph(stored) | _shortest(self._form, form_options, stored) | shifts
        if self._suits_the_benchmark(short):
            # A choice of one value, such as eps=(0.1,), was the only reason to draw edge by edge.
            short |= {name: stored[name] for name in self._varying(options)}
        return {name: short[name] for name in stored if name in short}

    def _suits_the_benchmark(self, options: Options) -> bool:
        """Whether the algorithm's own distribution can draw the graphs, as dm-clrs does."""
        return self._is_default and not self._is_shifted(options) and not self._varying(options)

    def _is_shifted(self, options: Options) -> bool:
        """Whether a shift asks for graphs that are drawn edge by edge."""
        is_sparse = checks.flag("sparse", options.get("sparse"))
        is_redirected = self._is_directed(options) != self._form.directed
        return is_sparse or is_redirected or options.get("weight_levels") is not None

    def _is_directed(self, options: Options) -> bool:
        if options.get("directed") is None:
            return bool(self._form.directed)
        return checks.flag("directed", options["directed"])

    def _varying(self, options: Options) -> list[str]:
        """The options that hold a range, or a choice where the benchmark's draw takes one value."""
        names = []
        for name in self._families[0].known:
            value = options.get(name)
            takes_choice = isinstance(getattr(self._own_family, name), tuple)
            if isinstance(value, Uniform) or (isinstance(value, Sequence) and not takes_choice):
                names.append(name)
        return names

    def _family_graphs(self, length: int, options: Options) -> FamilyGraphs:
        form_options = {name: options[name] for name in self._form_options if name in options}
        form = self._form(length, **form_options)
        graph, topology = self._graph_and_topology(form.length, options)
        if not self._is_shifted(options) and topology.draws_matrix:
            return FamilyGraphs(form.length, graph, topology, form)
        directed = self._is_directed(options)
        sparse = checks.flag("sparse", options.get("sparse"))
        self._require_listable(sparse, directed)
        topology.require_listable()
        return ListedGraphs(
            form.length,
            graph,
            topology,
            form,
            directed=directed,
            levels=_weight_levels(options),
            sparse=sparse,
            two_way=self._algorithm.two_way,
        )

    def _graph_and_topology(self, n: int, options: Options) -> tuple[object, Topology]:
        """The argument `graph`, with every option of a blend's families, and its topology."""
        topologies = tuple(self._topology(family, n, options) for family in self._families)
        if not self._is_blend:
            return self._families[0].graph, topologies[0]
        shares = tuple(family.share for family in self._families)
        if not any(shares):
            raise ValueError("Every family has share 0. Give at least one a positive share.")
        entries = [
            {"graph": family.graph, **topology.options, "share": family.share}
            for family, topology in zip(self._families, topologies, strict=True)
        ]
        return entries, Blend(n, topologies, shares)

    def _topology(self, family: _Family, n: int, options: Options) -> Topology:
        if family.kind is FromFunction:
            return FromFunction(n, family.graph)
        shared = {name: options[name] for name in family.known if name in options}
        return family.kind(n, **self._family_defaults(family) | shared | family.own_options)

    def _family_defaults(self, family: _Family) -> Options:
        """A family's defaults. The algorithm's own family has those of its distribution."""
        owner = self._kind if family.kind is self._own_family else family.kind
        return {name: getattr(owner, name) for name in family.known}

    def _shortest_graph(self, stored: Options) -> Options:
        """The shortest form of `graph` and of the families' options, from all of them."""
        if not self._is_blend:
            return self._shortest_family(self._families[0], stored)
        entries = []
        for family, entry in zip(self._families, stored["graph"], strict=True):
            short = self._shortest_family(family, entry)
            entries.append(short if short.keys() - {"graph"} else family.graph)
        return {"graph": entries}

    def _shortest_family(self, family: _Family, stored: Options) -> Options:
        short: Options = {} if _is_default(family.graph) else {"graph": family.graph}
        for name, default in self._family_defaults(family).items():
            if name in stored and _bare(stored[name]) != _bare(default):
                short[name] = _bare(stored[name])
        if family.share != 1:
            short["share"] = family.share
        return short

    def _family(self, entry: object) -> _Family:
        """The family that `graph`, or an entry of its list, asks for."""
        if not (self._is_blend and isinstance(entry, Mapping)):
            return _Family(entry, self._topology_class(entry), {})
        own_options = dict(entry)
        graph = own_options.pop("graph", DEFAULT)
        share = checks.real("share", own_options.pop("share", 1), 0, 1e300)
        family = _Family(graph, self._topology_class(graph), own_options, share)
        unknown = [name for name in own_options if name not in family.known]
        if unknown:
            known = [*family.known, "graph", "share"]
            raise TypeError(checks.unknown(f"{graph} option", unknown[0], known))
        return family

    def _topology_class(self, graph: object) -> type[Topology]:
        if callable(graph) and isinstance(graph, Hashable):
            return FromFunction
        if not isinstance(graph, str):
            raise TypeError(
                "graph must be a family's name, a hashable function of a key and a size, or a list "
                f"of those, got {type(graph).__name__}. To run an algorithm on one given graph, "
                "use trace()."
            )
        classes = {DEFAULT: self._own_family, **FAMILIES}
        if graph not in classes:
            raise ValueError(checks.unknown("graph family", graph, classes))
        return classes[graph]

    def _require_listable(self, sparse: bool, directed: bool) -> None:
        """Refuses an algorithm or a form whose graphs cannot be drawn edge by edge as asked."""
        form = self._form
        if sparse:
            require_edge_list(self._algorithm)
        if form.draw is not RandomGraphs.draw or form.build is not RandomGraphs.build:
            raise ValueError(
                f"{form.__name__} has its own draw or build, which work on matrices, and "
                "these options draw lists of edges. Leave them out, or change the graphs between "
                "task.problems and task.run."
            )
        if form.acyclic and directed != form.directed:
            raise ValueError(f"{self._algorithm.name} needs a DAG. Leave out directed={directed}.")


def _is_default(graph: object) -> bool:
    return isinstance(graph, str) and graph == DEFAULT


def _weight_levels(options: Options) -> tuple[float, ...] | None:
    """The option `weight_levels`, checked."""
    levels = checks.plain(options.get("weight_levels"))
    if levels is None:
        return None
    if isinstance(levels, Uniform | int | float) or "low" in options or "high" in options:
        raise ValueError(
            "weight_levels lists the weights, such as (1, 2, 3). Give it without low or high."
        )
    return values_of(reals("weight_levels", levels, 1 / LARGEST, LARGEST))


def _shortest(kind: type[Distribution], given: Options, stored: Options) -> Options:
    """The given options of a class that are not at its defaults, in the form that it stored.

    A user's `__post_init__` may store another value than it was given. The given one is then kept,
    since only that makes the distribution again.
    """
    short = {}
    for field in dataclasses.fields(kind):
        if field.name not in given or field.name not in stored:
            continue
        value = stored[field.name]
        if not _holds_the_same(given[field.name], value):
            value = given[field.name]
        default = field.default
        if field.default_factory is not dataclasses.MISSING:
            default = field.default_factory()
        if field.name in kind._choice_options:
            value = _bare(value)
            default = _bare(default)
        if _nested_tuples(value) != _nested_tuples(default):
            short[field.name] = value
    return short


def _holds_the_same(given: object, stored: object) -> bool:
    """Whether a stored option differs from the given one only in its container."""
    if given is stored or isinstance(given, Iterator):  # An iterator has been used up.
        return True
    values = _nested_tuples(given)
    return _nested_tuples(stored) in (values, (values,))


def _nested_tuples(value: object) -> object:
    """A value with each list, range or array as a tuple, so that `==` compares what they hold."""
    if isinstance(value, np.ndarray | np.generic | jax.Array):
        value = value.tolist()
    if lists_values(value) and not isinstance(value, Mapping):
        return tuple(map(_nested_tuples, value))
    return value


def _bare(value: object) -> object:
    """A choice of one real number as that number, which a family reads in the same way."""
    if isinstance(value, tuple) and len(value) == 1 and isinstance(value[0], float):
        return value[0]
    return value
