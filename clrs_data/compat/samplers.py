"""Seeded samplers, and the transforms of their batches."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from clrs_data.compat._converting import Features, FeaturesChunked, Feedback, their_probe
from clrs_data.compat._sampler import (
    Sampler,
    _batch_hints as _batch_hints,
    _batch_io as _batch_io,
    _is_float_array as _is_float_array,
    _subsample_data as _subsample_data,
    sampler_class,
)
from clrs_data.compat.probing import DataPoint
from clrs_data.compat.specs import SPECS, Spec, plain
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.transforms import (
    process_permutations as our_process_permutations,
    process_pred_as_input as our_process_pred_as_input,
    random_pos,
)
from clrs_data.specs import CLRS30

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


def _fields(problem: Any, distribution: Any) -> Sequence[Any]:
    return problem


def _floats(problem: Any, distribution: Any) -> Sequence[Any]:
    return [problem.A.astype(float)]


def _target_first(problem: Any, distribution: Any) -> Sequence[Any]:
    return problem.target, problem.key


def _deadlines(problem: Any, distribution: Any) -> Sequence[Any]:
    return problem.d.astype(int), problem.w


def _text_and_pattern(problem: Any, distribution: Any) -> Sequence[Any]:
    return np.split(problem.symbols, [problem.split])


def _network(problem: Any, distribution: Any) -> Sequence[Any]:
    sink, right = len(problem.A) - 1, distribution.length_2
    right = distribution.length // 2 if right is None else right
    return problem.A.astype(float), sink - 1 - right, right, 0, sink


SortingSampler = sampler_class(
    "SortingSampler",
    "insertion_sort bubble_sort heapsort quicksort quickselect minimum matrix_chain_order",
    _fields,
)
SearchSampler = sampler_class("SearchSampler", "binary_search", _target_first)
MaxSubarraySampler = sampler_class(
    "MaxSubarraySampler", "find_maximum_subarray find_maximum_subarray_kadane", _fields
)
LCSSampler = sampler_class("LCSSampler", "lcs_length", _fields, whole=True)
OptimalBSTSampler = sampler_class("OptimalBSTSampler", "optimal_bst", _fields)
ActivitySampler = sampler_class("ActivitySampler", "activity_selector", _fields)
TaskSampler = sampler_class("TaskSampler", "task_scheduling", _deadlines)
DfsSampler = sampler_class("DfsSampler", "dfs", _fields, whole=True)
BfsSampler = sampler_class("BfsSampler", "bfs", _fields, whole=True)
TopoSampler = sampler_class("TopoSampler", "topological_sort", _fields, whole=True)
ArticulationSampler = sampler_class(
    "ArticulationSampler", "articulation_points bridges", _fields, whole=True
)
MSTSampler = sampler_class("MSTSampler", "mst_kruskal", _fields)
BellmanFordSampler = sampler_class("BellmanFordSampler", "bellman_ford dijkstra mst_prim", _fields)
DAGPathSampler = sampler_class("DAGPathSampler", "dag_shortest_paths", _fields)
FloydWarshallSampler = sampler_class("FloydWarshallSampler", "floyd_warshall", _fields)
SccSampler = sampler_class("SccSampler", "strongly_connected_components", _floats, whole=True)
BipartiteSampler = sampler_class("BipartiteSampler", "bipartite_matching", _network, whole=True)
MatcherSampler = sampler_class(
    "MatcherSampler", "naive_string_matcher kmp_matcher", _text_and_pattern, whole=True
)
SegmentsSampler = sampler_class("SegmentsSampler", "segments_intersect", _fields)
ConvexHullSampler = sampler_class("ConvexHullSampler", "graham_scan jarvis_march", _fields)

_BY_ALGORITHM = {name: each for each in Sampler.__subclasses__() for name in each._DRAWS_FOR}
SAMPLERS = {name: _BY_ALGORITHM[name] for name in SPECS}


def build_sampler(
    name: str,
    num_samples: int,
    *args: Any,
    seed: Any = None,
    track_max_steps: bool = True,
    truncate_decimals: int | None = None,
    **kwargs: Any,
) -> tuple[Sampler, Spec]:
    """As `clrs_data.build_sampler`."""
    spec = plain(registry.lookup(name).spec)
    kwargs |= {
        "seed": seed,
        "track_max_steps": track_max_steps,
        "truncate_decimals": truncate_decimals,
    }
    return SAMPLERS.get(name, Sampler)(name, spec, num_samples, *args, **kwargs), spec


def process_permutations(
    spec: Spec, sample_iterator: Iterable[Feedback], enforce_permutations: bool
) -> tuple[Spec, Iterator[Feedback]]:
    """As `clrs_data.process_permutations`."""
    given: Any = sample_iterator
    spec, batches = our_process_permutations(spec, given, enforce_permutations)

    def converted(batch: Any) -> Feedback:
        inputs, hints, outputs = (
            [_kept(p) for p in x] for x in (*batch.features[:2], batch.outputs)
        )
        return Feedback(batch.features._replace(inputs=tuple(inputs), hints=tuple(hints)), outputs)

    return plain(spec), map(converted, batches)


def process_pred_as_input(
    spec: Spec, sample_iterator: Iterable[Feedback]
) -> tuple[Spec, Iterator[Feedback]]:
    """As `clrs_data.process_pred_as_input`."""
    given: Any = sample_iterator
    spec, batches = our_process_pred_as_input(spec, given)

    def converted(batch: Any) -> Feedback:
        inputs = batch.features.inputs
        inputs = type(inputs)(_kept(probe, np.float64) for probe in inputs)
        return Feedback(batch.features._replace(inputs=inputs), batch.outputs)

    return plain(spec), map(converted, batches)


def process_random_pos(sample_iterator: Iterable[Feedback], rng: Any) -> Iterator[Feedback]:
    """As `clrs_data.process_random_pos`."""

    def shuffled(pos: DataPoint) -> DataPoint:
        uniform = rng.uniform(size=pos.data.shape)
        return dataclasses.replace(pos, data=random_pos(pos.data, uniform, None, np))

    def converted(batch: Feedback) -> Feedback:
        inputs = [shuffled(p) if p.name == "pos" else p for p in batch.features.inputs]
        return batch._replace(features=batch.features._replace(inputs=inputs))

    return map(converted, sample_iterator)


def _kept(probe: Any, dtype: Any = None) -> DataPoint:
    return probe if isinstance(probe, DataPoint) else their_probe(probe, dtype)
