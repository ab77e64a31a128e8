"""From the arguments of `make` to a distribution of graphs."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from clrs_data.samplers.distributions._options import LARGEST
from clrs_data.samplers.distributions.families import independent, lattices, networks, spatial
from clrs_data.samplers.distributions.families._dressing import (
    FamilyGraphs,
    ListedGraphs,
    ScaledGraphs,
    weight_options,
)
from clrs_data.samplers.distributions.families._parameters import Uniform, choices, reals
from clrs_data.samplers.distributions.families._topology import Topology
from clrs_data.samplers.distributions.families.composite import Blend, FromFunction
from clrs_data.samplers.distributions.graphs import (
    RandomGraphs,
    WeightedGraphs,
    require_real_roots,
)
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


class OwnFamily(Distribution):
    """Graphs that are no `RandomGraphs`, but that other families can replace all the same."""

    family: ClassVar[type[Topology]]  # The same graphs, drawn edge by edge.
    form: ClassVar[type[RandomGraphs]]  # What the graphs of any family are given.


class _Part(NamedTuple):
    """A family as it was asked for."""

    graph: Any
    kind: type[Topology]
    own: dict[str, Any]
    share: float = 1.0

    @property
    def known(self) -> list[str]:
        return [name for name in option_names(self.kind) if name not in ("length", "graph")]


def builder(
    algorithm: Algorithm, distribution: type[Distribution], graph: Any
) -> tuple[Callable[..., Distribution], list[str]]:
    """What makes the distribution from a length and options, and the names of those."""
    is_default = isinstance(graph, str) and graph == DEFAULT
    if issubclass(distribution, RandomGraphs | OwnFamily):
        build = _Builder(algorithm, distribution, graph, is_default)
        return build, build.known
    if is_default:
        return distribution, option_names(distribution)
    raise ValueError(
        f"{algorithm.name} takes no graph family: its problems are {distribution.__name__}, not "
        "general graphs. Leave `graph` out."
    )


class _Builder:
    def __init__(self, algorithm: Algorithm, plain: Any, graph: Any, is_default: bool) -> None:
        self._algorithm, self._plain, self._is_default = algorithm, plain, is_default
        self._form = plain.form if issubclass(plain, OwnFamily) else plain
        self._own = plain.family if issubclass(plain, OwnFamily) else independent.ErdosRenyi
        self._is_blend = isinstance(graph, list | tuple) and bool(graph)
        entries = choices("graph", graph) if self._is_blend else [graph]
        self._parts = [self._part(entry) for entry in entries]
        of_families = [name for part in self._parts for name in part.known]
        self._of_form = weight_options(self._form, Blend if self._is_blend else self._parts[0].kind)
        for option in set(of_families) & set(self._of_form):
            raise ValueError(
                f"{algorithm.name} and {graph} both have an option {option!r}. "
                f"Rename {algorithm.name}'s."
            )
        shifts = ["sparse", "directed"]
        shifts += ["weight_levels", "weight_scale"] * issubclass(self._form, WeightedGraphs)
        self._shifts = [name for name in shifts if name not in option_names(plain)]
        self.known = [*dict.fromkeys(["length", *of_families, *self._of_form, *self._shifts])]

    def __call__(self, length: int, **options: Any) -> Distribution:
        shifts = {name: checks.plain(options.pop(name)) for name in self._shifts if name in options}
        scale = shifts.pop("weight_scale", None)
        graphs = self._graphs(length, options, **shifts)
        if scale is None:
            return graphs
        return ScaledGraphs(
            graphs.length, graphs, checks.real("weight_scale", scale, 1 / LARGEST, LARGEST)
        )

    def _graphs(
        self,
        length: int,
        options: dict[str, Any],
        sparse: Any = False,
        directed: Any = None,
        weight_levels: Any = None,
    ) -> Distribution:
        for name, value in {"sparse": sparse, "directed": directed}.items():
            if value not in (None, True, False):
                raise TypeError(f"{name} must be True or False, got {value!r}.")
        redirected = directed is not None and directed != self._form.directed
        shifted = sparse or redirected or weight_levels is not None
        if self._is_default and not (shifted or self._varies(options)):
            return self._plain(length, **options)
        form = self._form(length, **{k: options[k] for k in self._of_form if k in options})
        graph, topology = self._topology(form.length, options)
        if topology.draws_matrix and not shifted:
            return FamilyGraphs(form.length, graph, topology, form)
        directed = bool(form.directed if directed is None else directed)
        self._require_listable(form, bool(sparse), directed)
        topology.require_listable()
        levels: Any = None
        if weight_levels is not None:
            if isinstance(weight_levels, Uniform | int | float) or {"low", "high"} & options.keys():
                raise ValueError(
                    "weight_levels lists the weights, such as (1, 2, 3). Give it without low or "
                    "high."
                )
            levels = reals("weight_levels", weight_levels, 1 / LARGEST, LARGEST)
        two_way = self._algorithm.two_way
        return ListedGraphs(
            form.length, graph, topology, form, directed, levels, bool(sparse), two_way
        )

    def _varies(self, options: dict[str, Any]) -> bool:
        """Whether an option has a choice or a range that the benchmark's own draw cannot take."""
        return any(
            isinstance(options[name], Uniform)
            or (
                isinstance(options[name], Sequence)
                and not isinstance(getattr(self._own, name), tuple)
            )
            for name in options.keys() & self._parts[0].known
        )

    def _topology(self, n: int, options: dict[str, Any]) -> tuple[Any, Topology]:
        def one(part: _Part) -> Topology:
            if part.kind is FromFunction:
                return FromFunction(n, part.graph)
            usual = {k: getattr(self._plain, k) for k in part.known if part.kind is self._own}
            return part.kind(
                n, **usual | {k: options[k] for k in part.known if k in options} | part.own
            )

        topologies = tuple(map(one, self._parts))
        if not self._is_blend:
            return self._parts[0].graph, topologies[0]
        shares = tuple(part.share for part in self._parts)
        if not any(shares):
            raise ValueError("Every family has share 0. Give at least one a positive share.")
        graph = [
            {"graph": part.graph, **topology.options, "share": part.share}
            for part, topology in zip(self._parts, topologies, strict=True)
        ]
        return graph, Blend(n, topologies, shares)

    def _part(self, entry: Any) -> _Part:
        if not (self._is_blend and isinstance(entry, Mapping)):
            return _Part(entry, self._kind(entry), {})
        own = dict(entry)
        graph, share = (
            own.pop("graph", DEFAULT),
            checks.real("share", own.pop("share", 1), 0, 1e300),
        )
        part = _Part(graph, self._kind(graph), own, share)
        for option in own.keys() - part.known:
            raise TypeError(
                checks.unknown(f"{graph} option", option, [*part.known, "graph", "share"])
            )
        return part

    def _kind(self, graph: Any) -> type[Topology]:
        if callable(graph) and isinstance(graph, Hashable):
            return FromFunction
        if not isinstance(graph, str):
            raise TypeError(
                "graph must be a family's name, a hashable function of a key and a size, or a list "
                f"of those, got {type(graph).__name__}. To run an algorithm on one given graph, "
                "use trace()."
            )
        kinds = {DEFAULT: self._own, **FAMILIES}
        if graph not in kinds:
            raise ValueError(checks.unknown("graph family", graph, kinds))
        return kinds[graph]

    def _require_listable(self, form: RandomGraphs, sparse: bool, directed: bool) -> None:
        algorithm = self._algorithm
        if sparse:
            require_edge_list(algorithm)
        if any(
            getattr(type(form), name) is not getattr(RandomGraphs, name)
            for name in ("draw", "build")
        ):
            raise ValueError(
                f"{type(form).__name__} has its own draw or build, which work on matrices, and "
                "these options draw lists of edges. Leave them out, or change the graphs between "
                "task.problems and task.run."
            )
        if directed != form.directed and (form.acyclic or algorithm.undirected_only):
            needs = "a DAG" if form.acyclic else "an undirected graph"
            raise ValueError(f"{algorithm.name} needs {needs}. Leave out directed={directed}.")
        if isinstance(form, WeightedGraphs) and not directed:
            require_real_roots(form.low, form.high)
