"""dm-clrs's `Sampler`: our engine, or a Python loop for a user's own draws or algorithm."""

import copy
import dataclasses
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar

import jax
import numpy as np
from numpy.typing import ArrayLike

from clrs_data.compat import algorithms
from clrs_data.compat._converting import Features, Feedback, to_compat_batch
from clrs_data.compat.probing import DataPoint, ProbesDict, split_stages
from clrs_data.compat.specs import Spec
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.random import Distribution, SeededRandom, option_names
from clrs_data.samplers.runtime import checks, exact_arithmetic
from clrs_data.samplers.sources import Sampler as OurSampler, next_on_host, seeded_sampler

Seed: TypeAlias = int | Sequence[int] | np.ndarray | None
Arguments: TypeAlias = Sequence[ArrayLike]
"""One problem, as the arguments of its algorithm's function."""

AlgorithmFunction: TypeAlias = Callable[..., tuple[object, ProbesDict]]
"""A function like those of `algorithms`, which gives its result and then its probes."""

Problem = TypeVar("Problem")
Source = TypeVar("Source", bound=Distribution)

_WARM_UP = 1000  # dm-clrs draws and drops this many problems to choose its first padding.
_SAMPLERS_MODULE = "clrs_data.compat.samplers"


class _Solved(NamedTuple):
    """A batch, in the order in which dm-clrs's `_make_batch` gives its parts."""

    inputs: Sequence[DataPoint]
    outputs: Sequence[DataPoint]
    hints: Sequence[DataPoint]
    lengths: np.ndarray


class Sampler:
    """Batches of one algorithm, which is a function like those of `algorithms`, or a name.

    The other arguments are those of `build_sampler`. A subclass may draw its own problems in
    `_sample_data`, from `_rng`. Those, and a Python algorithm's, are solved one at a time.
    """

    CAN_TRUNCATE_INPUT_DATA: ClassVar[bool] = True
    _DRAWS_FOR: ClassVar[tuple[str, ...]] = ()  # The algorithms whose problems a class draws.

    def __init__(
        self,
        algorithm: AlgorithmFunction | str,
        spec: Spec,
        num_samples: int,
        *args: object,
        seed: Seed = None,
        track_max_steps: bool = True,
        truncate_decimals: int | None = None,
        **kwargs: object,
    ) -> None:
        if isinstance(algorithm, str):
            self._name = algorithm
            self._algorithm: Any = getattr(algorithms, algorithm, algorithm)
        else:
            self._name = getattr(algorithm, "__name__", "")
            self._algorithm = algorithm
        self._spec = spec
        self._num_samples = num_samples
        self._args = args
        self._kwargs = kwargs
        self._track_max_steps = track_max_steps
        self._truncate_decimals = truncate_decimals
        self._seed = np.random.SeedSequence().generate_state(4) if seed is None else seed
        self._engine: OurSampler | None = None  # None while problems are solved one at a time.
        self._served = 0  # The samples that the engine has handed out in batches of a given size.
        self._max_steps = 0

        if self._suits_the_engine():
            self._start_the_engine()
        elif checks.integer("num_samples", num_samples, -(2**63)) >= 0:
            self._inputs, self._outputs, self._hints, self._lengths = self._solve_new(num_samples)
        elif track_max_steps:
            self._max_steps = max(int(self._solve_new(1).lengths[0]) for _ in range(_WARM_UP))

    @property
    def max_steps(self) -> int:
        """The `T` that hints are padded to, or 0 where each batch has its own."""
        return self._engine.max_steps if self._engine else self._max_steps

    def next(self, batch_size: int | None = None) -> Feedback:
        """The next batch. Without a `batch_size`, a pool is returned whole."""
        if "_rng" in vars(self):  # Its user may have drawn from it, or replaced it.
            self._leave_the_engine()
        if self._engine:
            batch = to_compat_batch(self._name, next_on_host(self._engine, batch_size))
            self._served += batch_size or 0
            return batch
        if self._num_samples < 0:
            return self._next_on_the_fly(checks.integer("batch_size", batch_size, 1))
        return self._next_from_pool(batch_size)

    def _next_on_the_fly(self, batch_size: int) -> Feedback:
        inputs, outputs, hints, lengths = self._solve_new(batch_size, min_steps=self._max_steps)
        if self._track_max_steps:
            self._max_steps = max(self._max_steps, int(lengths.max()))
        return Feedback(Features(inputs, hints, lengths), outputs)

    def _next_from_pool(self, batch_size: int | None) -> Feedback:
        if batch_size:
            checks.integer("batch_size", batch_size, 1, self._num_samples)
            picks = self._rng.choice(self._num_samples, (batch_size,))
        else:
            picks = np.arange(self._num_samples)
        features = Features(
            inputs=_subsample_data(self._inputs, picks),
            hints=_subsample_data(self._hints, picks, axis=1),
            lengths=self._lengths[picks],
        )
        return Feedback(features, _subsample_data(self._outputs, picks))

    @functools.cached_property
    def _rng(self) -> np.random.RandomState:
        """The generator, at the place in its stream that dm-clrs's would have reached.

        The engine draws ahead, so that place is found by drawing again what has been used.
        """
        rng = np.random.RandomState(self._seed)
        self._rng = rng  # `_sample_data` reads it below.
        if self._engine and self._num_samples > 0:
            self._skip_problems(self._num_samples)
            rng.choice(self._num_samples, (self._served,))
        elif self._engine:
            warm_up = _WARM_UP if self._track_max_steps else 0
            self._skip_problems(warm_up + self._served)
        return rng

    def _skip_problems(self, count: int) -> None:
        for _ in range(count):
            self._sample_data(*self._args, **self._kwargs)

    def _sample_data(self, *args: Any, **kwargs: Any) -> Arguments:
        """One problem, as the algorithm's arguments."""
        raise NotImplementedError("Define _sample_data in a subclass, or take one from SAMPLERS.")

    def _make_batch(
        self,
        num_samples: int,
        spec: Spec,
        min_length: int,
        algorithm: AlgorithmFunction,
        /,
        *args: object,
        **kwargs: object,
    ) -> tuple[list[DataPoint], list[DataPoint], list[DataPoint], np.ndarray]:
        """The inputs, outputs, hints and lengths of new problems, solved one at a time."""
        runs = []
        for _ in range(checks.integer("num_samples", num_samples, 1)):
            problem = self._trunc_array(self._sample_data(*args, **kwargs))
            _, probes = algorithm(*problem)
            runs.append(split_stages(probes, spec))
        inputs, outputs, hints = zip(*runs, strict=True)
        padded_hints, lengths = _batch_hints(hints, min_length)
        return _batch_io(inputs), _batch_io(outputs), padded_hints, lengths

    def _trunc_array(self, data: Any) -> Arguments:
        """A copy of a problem, with its floats cut to `truncate_decimals`."""
        data = copy.deepcopy(data)
        if not self._truncate_decimals:
            return data
        truncate = SeededRandom(0, self._truncate_decimals).truncate
        for index, value in enumerate(data):
            if isinstance(value, float):
                data[index] = float(truncate(np.asarray(value)))
            elif _is_float_array(value):
                data[index] = truncate(np.asarray(value))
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
        """An Erdős-Rényi graph's matrix. Undirected, an edge needs both of its two draws."""
        edges = self._rng.binomial(1, p, (nb_nodes, nb_nodes))
        if directed and acyclic:
            labels = self._rng.permutation(nb_nodes)
            edges = np.triu(edges, 1)[np.ix_(labels, labels)]
        if not directed:
            edges = edges & edges.T
        if not weighted:
            return edges
        weights = self._rng.uniform(low, high, edges.shape)
        if not directed:
            weights = np.sqrt(weights * weights.T + 1e-3)
        return edges * weights

    def _solve_new(self, count: int, min_steps: int = 0) -> _Solved:
        """A batch of new problems from `_make_batch`, which a subclass may have replaced."""
        parts = self._make_batch(
            count, self._spec, min_steps, self._algorithm, *self._args, **self._kwargs
        )
        return _Solved(*parts)

    def _suits_the_engine(self) -> bool:
        """Whether the draws, the algorithm and the spec are all ours."""
        overridden = self._names_of_subclasses()
        overrides_a_draw = any(name.startswith("_random_") for name in overridden)
        if overrides_a_draw and "_sample_data" not in overridden:
            raise NotImplementedError("Our _sample_data calls no _random_ method. Define yours.")
        if overridden & {"_sample_data", "_make_batch", "_trunc_array"} or "_rng" in vars(self):
            return False
        if self._algorithm is not getattr(algorithms, self._name, self._name):
            return False
        if self._DRAWS_FOR and self._name not in self._DRAWS_FOR:
            return False
        return dict(self._spec) == registry.lookup(self._name).spec

    def _names_of_subclasses(self) -> set[str]:
        """The names that the user's own classes among this object's define."""
        our_modules = (__name__, _SAMPLERS_MODULE)
        classes = [kind for kind in type(self).__mro__ if kind.__module__ not in our_modules]
        return {name for kind in classes for name in vars(kind)}

    def _start_the_engine(self) -> None:
        self._engine = seeded_sampler(
            self._name,
            self._num_samples,
            self._args,
            self._kwargs,
            self._seed,
            self._track_max_steps,
            self._truncate_decimals,
            precise=True,
        )
        # The engine ignores other algorithms' options, and `_sample_data` would refuse them.
        known = option_names(registry.lookup(self._name).distribution)
        self._kwargs = {name: value for name, value in self._kwargs.items() if name in known}

    def _leave_the_engine(self) -> None:
        """Takes over the engine's pool and padding, to go on one problem at a time."""
        if self._engine and self._num_samples > 0:
            pool = to_compat_batch(self._name, next_on_host(self._engine, None))
            self._inputs, self._hints, self._lengths = pool.features
            self._outputs = pool.outputs
        self._max_steps = self.max_steps
        self._engine = None


class _BorrowingRandom(SeededRandom):
    """A source of random numbers that draws from the stream of a user's `RandomState`."""

    def draw(self, distribution: Distribution, rng: np.random.RandomState) -> Any:
        """One problem, not yet truncated. `rng` moves past the numbers that it took."""
        self._state.set_state(rng.get_state())
        with exact_arithmetic():
            draws = jax.tree.map(lambda leaf: np.array([leaf]), distribution.draw(self))
            problem = jax.tree.map(lambda leaf: np.array(leaf[0]), distribution.build(draws, np))
        rng.set_state(self._state.get_state())
        return problem


def sampler_class(
    name: str,
    algorithm_names: Sequence[str],
    to_arguments: Callable[[Problem, Source], Arguments] | None = None,
    *,
    can_truncate: bool = True,
) -> type[Sampler]:
    """One of dm-clrs's subclasses of `Sampler`, whose `_sample_data` draws from our distribution.

    Args:
      name: The name of the class.
      algorithm_names: The algorithms that it draws for, which share a distribution.
      to_arguments: Turns one of our problems, and its distribution, into the arguments of dm-clrs's
        function. By default they are the problem's fields.
      can_truncate: The value of `CAN_TRUNCATE_INPUT_DATA`.
    """
    distribution_class: Any = registry.lookup(algorithm_names[0]).distribution

    def _sample_data(self: Sampler, *args: object, **kwargs: object) -> Arguments:
        distribution = distribution_class(*args, **kwargs)
        problem = _BorrowingRandom(0, self._truncate_decimals).draw(distribution, self._rng)
        arguments = problem if to_arguments is None else to_arguments(problem, distribution)
        return [_as_argument(value) for value in arguments]

    # Programs read this signature to learn which options a sampler takes.
    self_parameter = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    options = inspect.signature(distribution_class).parameters.values()
    _sample_data.__signature__ = inspect.Signature([self_parameter, *options])  # type: ignore[attr-defined]
    members = {
        "__module__": _SAMPLERS_MODULE,
        "CAN_TRUNCATE_INPUT_DATA": can_truncate,
        "_DRAWS_FOR": tuple(algorithm_names),
        "_sample_data": _sample_data,
    }
    return type(name, (Sampler,), members)


def _as_argument(value: ArrayLike) -> ArrayLike:
    """A value as dm-clrs draws it: an array of floats or of int64, or a Python number."""
    array = np.asarray(value)
    if array.dtype.kind != "f":
        array = array.astype(np.int64)
    return array if array.ndim else array.item()


def _is_float_array(data: object) -> bool:
    return isinstance(data, np.ndarray) and data.dtype.kind == "f"


def _batch_io(traj_io: Sequence[Sequence[DataPoint]]) -> list[DataPoint]:
    """Samples' probes `[1, ...]`, as one batch's."""
    return list(jax.tree.map(lambda *parts: np.concatenate(parts), *traj_io))


def _batch_hints(
    traj_hints: Sequence[Sequence[DataPoint]], min_steps: int
) -> tuple[list[DataPoint], np.ndarray]:
    """Samples' hints `[T, 1, ...]` as one batch's, padded with zeros, and the lengths."""
    lengths = np.array([_count_rows(hints) for hints in traj_hints], float)

    def pad_and_stack(*parts: np.ndarray) -> np.ndarray:
        rows = max(int(lengths.max()), min_steps)
        batch = np.zeros((rows, len(parts), *parts[0].shape[2:]))
        for lane, part in enumerate(parts):
            batch[: len(part), lane] = np.squeeze(np.asarray(part), 1)
        return batch

    return list(jax.tree.map(pad_and_stack, *traj_hints)), lengths


def _count_rows(hints: Sequence[DataPoint]) -> int:
    lengths = {len(hint.data) for hint in hints}
    if len(lengths) > 1:
        raise ValueError("A sample's hints differ in length. Push them all together.")
    return max(lengths, default=0)


def _subsample_data(
    trajectory: Sequence[DataPoint], idx: Sequence[int] | np.ndarray, axis: int = 0
) -> list[DataPoint]:
    """Copies of probes that hold only the samples `idx` of their batch axis."""
    return [dataclasses.replace(probe, data=np.take(probe.data, idx, axis)) for probe in trajectory]
