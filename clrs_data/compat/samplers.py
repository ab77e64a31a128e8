"""Seeded samplers, and the transforms of their batches."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from clrs_data.compat._converting import Features, FeaturesChunked, Feedback, to_compat_probe
from clrs_data.compat._sampler import (
    Arguments,
    Sampler,
    Seed,
    _batch_hints as _batch_hints,
    _batch_io as _batch_io,
    _is_float_array as _is_float_array,
    _subsample_data as _subsample_data,
    sampler_class,
)
from clrs_data.compat.probing import DataPoint
from clrs_data.compat.specs import SPECS, Spec, plain_spec
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import Deadlines, FlowNetworks, Graph, Search, TextAndPattern
from clrs_data.samplers.random import Distribution
from clrs_data.samplers.transforms import (
    process_permutations as our_process_permutations,
    process_pred_as_input as our_process_pred_as_input,
    random_pos,
)
from clrs_data.specs import CLRS30, DataPoint as OurDataPoint, as_feedback

__all__ = [
    "CLRS30",
    "SAMPLERS",
    "Features",
    "FeaturesChunked",
    "Feedback",
    "Sampler",
    "Trajectory",
    "build_sampler",
    "process_permutations",
    "process_pred_as_input",
    "process_random_pos",
]

Trajectory: TypeAlias = list[DataPoint]


# Each of these turns one of our problems into the arguments of dm-clrs's function.


def _search_arguments(problem: Search, distribution: Distribution) -> Arguments:
    return problem.target, problem.key


def _scheduling_arguments(problem: Deadlines, distribution: Distribution) -> Arguments:
    return problem.d.astype(int), problem.w


def _float_graph_arguments(problem: Graph, distribution: Distribution) -> Arguments:
    return (problem.A.astype(float),)


def _network_arguments(problem: Graph, distribution: FlowNetworks) -> Arguments:
    right = distribution.length // 2 if distribution.length_2 is None else distribution.length_2
    left = len(problem.A) - 2 - right
    source = 0
    sink = len(problem.A) - 1
    return problem.A.astype(float), left, right, source, sink


def _matcher_arguments(problem: TextAndPattern, distribution: Distribution) -> Arguments:
    return np.split(problem.symbols, [problem.split])


SortingSampler = sampler_class(
    "SortingSampler",
    [
        "insertion_sort",
        "bubble_sort",
        "heapsort",
        "quicksort",
        "quickselect",
        "minimum",
        "matrix_chain_order",
    ],
)
SearchSampler = sampler_class("SearchSampler", ["binary_search"], _search_arguments)
MaxSubarraySampler = sampler_class(
    "MaxSubarraySampler", ["find_maximum_subarray", "find_maximum_subarray_kadane"]
)
LCSSampler = sampler_class("LCSSampler", ["lcs_length"], can_truncate=False)
OptimalBSTSampler = sampler_class("OptimalBSTSampler", ["optimal_bst"])
ActivitySampler = sampler_class("ActivitySampler", ["activity_selector"])
TaskSampler = sampler_class("TaskSampler", ["task_scheduling"], _scheduling_arguments)
DfsSampler = sampler_class("DfsSampler", ["dfs"], can_truncate=False)
BfsSampler = sampler_class("BfsSampler", ["bfs"], can_truncate=False)
TopoSampler = sampler_class("TopoSampler", ["topological_sort"], can_truncate=False)
ArticulationSampler = sampler_class(
    "ArticulationSampler", ["articulation_points", "bridges"], can_truncate=False
)
MSTSampler = sampler_class("MSTSampler", ["mst_kruskal"])
BellmanFordSampler = sampler_class("BellmanFordSampler", ["bellman_ford", "dijkstra", "mst_prim"])
DAGPathSampler = sampler_class("DAGPathSampler", ["dag_shortest_paths"])
FloydWarshallSampler = sampler_class("FloydWarshallSampler", ["floyd_warshall"])
SccSampler = sampler_class(
    "SccSampler", ["strongly_connected_components"], _float_graph_arguments, can_truncate=False
)
BipartiteSampler = sampler_class(
    "BipartiteSampler", ["bipartite_matching"], _network_arguments, can_truncate=False
)
MatcherSampler = sampler_class(
    "MatcherSampler",
    ["naive_string_matcher", "kmp_matcher"],
    _matcher_arguments,
    can_truncate=False,
)
SegmentsSampler = sampler_class("SegmentsSampler", ["segments_intersect"])
ConvexHullSampler = sampler_class("ConvexHullSampler", ["graham_scan", "jarvis_march"])

_BY_ALGORITHM = {name: kind for kind in Sampler.__subclasses__() for name in kind._DRAWS_FOR}
SAMPLERS = {name: _BY_ALGORITHM[name] for name in SPECS}


def build_sampler(
    name: str,
    num_samples: int,
    *args: object,
    seed: Seed = None,
    track_max_steps: bool = True,
    truncate_decimals: int | None = None,
    **kwargs: object,
) -> tuple[Sampler, Spec]:
    """A seeded sampler of an algorithm and its spec, as in `clrs_data.build_sampler`."""
    spec = plain_spec(registry.lookup(name).spec)
    sampler = SAMPLERS.get(name, Sampler)(
        name,
        spec,
        num_samples,
        *args,
        seed=seed,
        track_max_steps=track_max_steps,
        truncate_decimals=truncate_decimals,
        **kwargs,
    )
    return sampler, spec


def process_permutations(
    spec: Spec, sample_iterator: Iterable[Feedback], enforce_permutations: bool
) -> tuple[Spec, Iterator[Feedback]]:
    """Gives permutations a type that models know, as in `clrs_data.process_permutations`."""
    new_spec, _ = our_process_permutations(spec, [], enforce_permutations)

    def transform(batch: Feedback) -> Feedback:
        _, (changed,) = our_process_permutations(spec, [as_feedback(batch)], enforce_permutations)
        inputs = _reuse_probes(batch.features.inputs, changed.features.inputs)
        hints = _reuse_probes(batch.features.hints, changed.features.hints)
        features = batch.features._replace(inputs=tuple(inputs), hints=tuple(hints))
        return Feedback(features, _reuse_probes(batch.outputs, changed.outputs))

    return plain_spec(new_spec), map(transform, sample_iterator)


def process_pred_as_input(
    spec: Spec, sample_iterator: Iterable[Feedback]
) -> tuple[Spec, Iterator[Feedback]]:
    """Turns a constant `pred_h` into an input, as in `clrs_data.process_pred_as_input`."""
    new_spec, _ = our_process_pred_as_input(spec, [])

    def transform(batch: Feedback) -> Feedback:
        _, (changed,) = our_process_pred_as_input(spec, [as_feedback(batch)])
        features = batch.features
        inputs = _reuse_probes(features.inputs, changed.features.inputs, np.float64)
        if len(inputs) == len(features.inputs):  # There was no `pred_h`.
            features = features._replace(inputs=type(features.inputs)(inputs))
        else:
            hints = tuple(hint for hint in features.hints if hint.name != "pred_h")
            features = features._replace(inputs=tuple(inputs), hints=hints)
        return Feedback(features, batch.outputs)

    return plain_spec(new_spec), map(transform, sample_iterator)


def process_random_pos(
    sample_iterator: Iterable[Feedback], rng: np.random.RandomState
) -> Iterator[Feedback]:
    """Replaces `pos` by sorted random numbers, as in `clrs_data.process_random_pos`."""

    def randomize(probe: DataPoint) -> DataPoint:
        if probe.name != "pos":
            return probe
        uniform = rng.uniform(size=probe.data.shape)
        return dataclasses.replace(probe, data=random_pos(probe.data, uniform, None, np))

    def transform(batch: Feedback) -> Feedback:
        inputs = [randomize(probe) for probe in batch.features.inputs]
        return batch._replace(features=batch.features._replace(inputs=inputs))

    return map(transform, sample_iterator)


def _reuse_probes(
    given: Iterable[DataPoint], changed: Iterable[OurDataPoint], dtype: DTypeLike | None = None
) -> list[DataPoint]:
    """A transform's probes as dm-clrs's. One that it left alone is the given object itself."""
    originals = {(p.name, p.type_): p for p in given if isinstance(p, DataPoint)}
    return [originals.get((p.name, p.type_)) or to_compat_probe(p, dtype) for p in changed]
