"""dm-clrs's `Sampler`: our engine, or a Python loop for a user's own draws or algorithm."""

import copy
import dataclasses
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import jax
import numpy as np

from clrs_data.compat import algorithms
from clrs_data.compat._converting import Features, Feedback, their_batch
from clrs_data.compat.probing import DataPoint, split_stages
from clrs_data.compat.specs import Spec
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.random import Distribution, SeededRandom, option_names
from clrs_data.samplers.runtime import checks, exact_arithmetic
from clrs_data.samplers.sources import next_on_host, seeded_sampler

_WARM_UP = 1000  # dm-clrs draws and drops this many problems to choose its first padding.


class Sampler:
    """Batches of one algorithm, which is a function like those of `algorithms`, or a name.

    The other arguments are those of `build_sampler`. A subclass may draw its own problems in
    `_sample_data`, from `_rng`. Those, and a Python algorithm's, are solved one at a time.
    """

    CAN_TRUNCATE_INPUT_DATA: ClassVar[bool] = True
    _DRAWS_FOR: ClassVar[tuple[str, ...]] = ()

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
        name: str = algorithm if isinstance(algorithm, str) else getattr(algorithm, "__name__", "")
        self._name, self._spec, self._num_samples = name, spec, num_samples
        self._algorithm: Any = getattr(algorithms, name, name) if name is algorithm else algorithm
        self._args, self._kwargs = args, kwargs
        self._track_max_steps, self._truncate_decimals = track_max_steps, truncate_decimals
        self._seed = np.random.SeedSequence().generate_state(4) if seed is None else seed
        self._engine, self._served, self._max_steps = None, 0, 0
        if self._suits_the_engine():
            options = self._seed, track_max_steps, truncate_decimals
            self._engine = seeded_sampler(name, num_samples, args, kwargs, *options, precise=True)
            known = option_names(registry.lookup(name).distribution)
            self._kwargs = {option: x for option, x in kwargs.items() if option in known}
        elif checks.integer("num_samples", num_samples, -(2**63)) >= 0:
            self._inputs, self._outputs, self._hints, self._lengths = self._fresh(num_samples)
        elif track_max_steps:
            self._max_steps = max(int(self._fresh(1)[3][0]) for _ in range(_WARM_UP))

    @property
    def max_steps(self) -> int:
        """The `T` that hints are padded to, or 0 where each batch has its own."""
        return self._engine.max_steps if self._engine else self._max_steps

    def next(self, batch_size: int | None = None) -> Feedback:
        """The next batch. Without a `batch_size`, a pool is returned whole."""
        if "_rng" in vars(self):  # Its user may have drawn from it, or replaced it.
            self._leave_the_engine()
        if self._engine:
            batch = their_batch(self._name, next_on_host(self._engine, batch_size))
            self._served += batch_size or 0
            return batch
        if self._num_samples < 0:
            count = checks.integer("batch_size", batch_size, 1)
            inputs, outputs, hints, lengths = self._fresh(count, self._max_steps)
            if self._track_max_steps:
                self._max_steps = max(self._max_steps, int(lengths.max()))
            return Feedback(Features(inputs, hints, lengths), outputs)
        picks = np.arange(self._num_samples)
        if batch_size:
            checks.integer("batch_size", batch_size, 1, self._num_samples)
            picks = self._rng.choice(self._num_samples, (batch_size,))
        inputs, outputs = (_subsample_data(x, picks) for x in (self._inputs, self._outputs))
        hints = _subsample_data(self._hints, picks, axis=1)
        return Feedback(Features(inputs, hints, self._lengths[picks]), outputs)

    @functools.cached_property
    def _rng(self) -> np.random.RandomState:
        """The engine draws ahead, so dm-clrs's place in the stream is found by drawing again."""
        self._rng = rng = np.random.RandomState(self._seed)
        if self._engine:
            is_pool = self._num_samples > 0
            on_the_fly = _WARM_UP * self._track_max_steps + self._served
            for _ in range(self._num_samples if is_pool else on_the_fly):
                self._sample_data(*self._args, **self._kwargs)
            rng.choice(self._num_samples if is_pool else 1, (self._served * is_pool,))
        return rng

    def _sample_data(self, *args: Any, **kwargs: Any) -> list[Any]:
        """One problem, as the algorithm's arguments."""
        raise NotImplementedError("Define _sample_data in a subclass, or take one from SAMPLERS.")

    def _make_batch(
        self,
        num_samples: int,
        spec: Spec,
        min_length: int,
        algorithm: Callable[..., Any],
        /,
        *args: Any,
        **kwargs: Any,
    ) -> tuple[list[DataPoint], list[DataPoint], list[DataPoint], np.ndarray]:
        count = checks.integer("num_samples", num_samples, 1)
        problems = (self._trunc_array(self._sample_data(*args, **kwargs)) for _ in range(count))
        runs = (split_stages(algorithm(*problem)[1], spec) for problem in problems)
        inputs, outputs, hints = zip(*runs, strict=True)
        return _batch_io(inputs), _batch_io(outputs), *_batch_hints(hints, min_length)

    def _trunc_array(self, data: Any) -> Any:
        data = copy.deepcopy(data)
        for index, value in enumerate(data) if self._truncate_decimals else ():
            if isinstance(value, float) or _is_float_array(value):
                cut = SeededRandom(0, self._truncate_decimals).truncate(np.asarray(value))
                data[index] = float(cut) if isinstance(value, float) else cut
        return data

    def _random_sequence(self, length: int, low: float = 0.0, high: float = 1.0) -> np.ndarray:
        return self._rng.uniform(low, high, length)

    def _random_string(self, length: int, chars: int = 4) -> np.ndarray:
        return self._rng.randint(chars, size=length)

    def _random_er_graph(
        self,
        nb_nodes: int,
        p: float = 0.5,
        directed: bool = False,
        acyclic: bool = False,
        weighted: bool = False,
        low: float = 0.0,
        high: float = 1.0,
    ) -> np.ndarray:
        edges = self._rng.binomial(1, p, (nb_nodes, nb_nodes))
        if directed and acyclic:
            labels = self._rng.permutation(nb_nodes)
            edges = np.triu(edges, 1)[np.ix_(labels, labels)]
        edges = edges if directed else edges & edges.T
        if not weighted:
            return edges
        weights = self._rng.uniform(low, high, edges.shape)
        return edges * (weights if directed else np.sqrt(weights * weights.T + 1e-3))

    def _fresh(self, count: int, least: int = 0) -> tuple[Any, ...]:
        run = self._spec, least, self._algorithm
        return self._make_batch(count, *run, *self._args, **self._kwargs)

    def _suits_the_engine(self) -> bool:
        classes = (each for each in type(self).__mro__ if each.__module__ not in _OUR_MODULES)
        own = {name for each in classes for name in vars(each)}
        if "_sample_data" not in own and any(name.startswith("_random_") for name in own):
            raise NotImplementedError("Our _sample_data calls no _random_ method. Define yours.")
        return (
            not own & {"_sample_data", "_make_batch", "_trunc_array"}
            and "_rng" not in vars(self)
            and self._algorithm is getattr(algorithms, self._name, self._name)
            and self._name in (self._DRAWS_FOR or (self._name,))
            and dict(self._spec) == registry.lookup(self._name).spec
        )

    def _leave_the_engine(self) -> None:
        if self._engine and self._num_samples > 0:
            pool = their_batch(self._name, next_on_host(self._engine, None))
            (self._inputs, self._hints, self._lengths), self._outputs = pool
        self._max_steps, self._engine = self.max_steps, None


_OUR_MODULES = __name__, "clrs_data.compat.samplers"


class _Lent(SeededRandom):
    def draw(self, distribution: Distribution, rng: np.random.RandomState) -> Any:
        """One problem from this generator's stream, not yet truncated."""
        self._state.set_state(rng.get_state())
        with exact_arithmetic():
            draws = jax.tree.map(lambda leaf: np.array([leaf]), distribution.draw(self))
            problem = jax.tree.map(lambda leaf: np.array(leaf[0]), distribution.build(draws, np))
        rng.set_state(self._state.get_state())
        return problem


def sampler_class(
    name: str, draws_for: str, arguments: Callable[[Any, Any], Sequence[Any]], whole: bool = False
) -> type[Sampler]:
    """`arguments` turns one of our problems, and its distribution, into an algorithm's."""
    names = tuple(draws_for.split())
    kind = registry.lookup(names[0]).distribution

    def _sample_data(self: Sampler, *args: Any, **kwargs: Any) -> list[Any]:
        distribution = kind(*args, **kwargs)
        problem = _Lent(0, self._truncate_decimals).draw(distribution, self._rng)
        arrays = map(np.asarray, arguments(problem, distribution))
        values = (x if x.dtype.kind == "f" else x.astype(np.int64) for x in arrays)
        return [x if x.ndim else x.item() for x in values]

    # Programs read it to learn which options a sampler takes.
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    signature = inspect.Signature([own, *inspect.signature(kind).parameters.values()])
    _sample_data.__signature__ = signature  # type: ignore[attr-defined]
    members = {"_sample_data": _sample_data, "_DRAWS_FOR": names, "__module__": _OUR_MODULES[1]}
    return type(name, (Sampler,), members | {"CAN_TRUNCATE_INPUT_DATA": not whole})


def _is_float_array(data: Any) -> bool:
    return isinstance(data, np.ndarray) and data.dtype.kind == "f"


def _batch_io(traj_io: Sequence[Sequence[DataPoint]]) -> list[DataPoint]:
    """Samples' probes `[1, ...]`, as one batch's."""
    return list(jax.tree.map(lambda *parts: np.concatenate(parts), *traj_io))


def _batch_hints(
    traj_hints: Sequence[Sequence[DataPoint]], min_steps: int
) -> tuple[list[DataPoint], np.ndarray]:
    """Samples' hints `[T, 1, ...]` as one batch's, padded with zeros, and the lengths."""
    lengths = [{len(hint.data) for hint in hints} or {0} for hints in traj_hints]
    if any(len(own) > 1 for own in lengths):
        raise ValueError("A sample's hints differ in length. Push them all together.")
    steps = np.array([own.pop() for own in lengths], float)

    def padded(*parts: Any) -> np.ndarray:
        batch = np.zeros((max(int(steps.max()), min_steps), len(parts), *parts[0].shape[2:]))
        for number, part in enumerate(parts):
            batch[: len(part), number] = np.squeeze(np.asarray(part), 1)
        return batch

    return list(jax.tree.map(padded, *traj_hints)), steps


def _subsample_data(trajectory: Sequence[DataPoint], idx: Any, axis: int = 0) -> list[DataPoint]:
    return [dataclasses.replace(x, data=np.take(x.data, idx, axis)) for x in trajectory]
