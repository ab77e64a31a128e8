"""Seeded samplers, and the transforms of their batches."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, TypeAlias

import numpy as np

from clrs_data.compat import algorithms
from clrs_data.compat._converting import (
    Features,
    FeaturesChunked,
    Feedback,
    their_batch,
    their_probe,
)
from clrs_data.compat.probing import DataPoint
from clrs_data.compat.specs import SPECS, Spec, plain
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.sources import next_on_host, seeded_sampler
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


class Sampler:
    """Batches of one algorithm, which is a function of `algorithms` or a registered name.

    The other arguments are those of `build_sampler`.
    """

    CAN_TRUNCATE_INPUT_DATA: ClassVar[bool] = True

    def __init__(
        self,
        algorithm: Callable[..., Any] | str,
        spec: Spec,
        num_samples: int,
        *args: Any,
        seed: Any = None,
        track_max_steps: bool = True,
        truncate_decimals: int | None = None,
        **kwargs: Any,
    ) -> None:
        self._name = algorithm if isinstance(algorithm, str) else getattr(algorithm, "__name__", "")
        is_ours = isinstance(algorithm, str) or algorithm is getattr(algorithms, self._name, None)
        if (
            not is_ours
            or hasattr(self, "_sample_data")
            or dict(spec) != registry.lookup(self._name).spec
        ):
            raise NotImplementedError(
                "A Sampler runs its own algorithms, specs and draws, and not Python ones. Register "
                "yours with clrs_data.register, or record it with probing."
            )
        options = seed, track_max_steps, truncate_decimals
        self._sampler = seeded_sampler(
            self._name, num_samples, args, kwargs, *options, precise=True
        )

    @property
    def max_steps(self) -> int:
        """The `T` that hints are padded to, or 0 where each batch has its own."""
        return self._sampler.max_steps

    def next(self, batch_size: int | None = None) -> Feedback:
        """The next batch. Without a `batch_size`, a pool is returned whole."""
        return their_batch(self._name, next_on_host(self._sampler, batch_size))


class _WholeNumberSampler(Sampler):
    CAN_TRUNCATE_INPUT_DATA = False


_WHOLE_NUMBERS = (
    "articulation_points",
    "bfs",
    "bipartite_matching",
    "bridges",
    "dfs",
    "kmp_matcher",
    "lcs_length",
    "naive_string_matcher",
    "strongly_connected_components",
    "topological_sort",
)
SAMPLERS = {name: _WholeNumberSampler if name in _WHOLE_NUMBERS else Sampler for name in SPECS}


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
