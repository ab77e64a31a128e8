"""Tasks: an algorithm with its options, as pure functions of a JAX key."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
from jax import Array
from jax.sharding import NamedSharding

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import graph_families
from clrs_data.samplers.engine import Algorithm, ChunkState, Lanes, Machine, abstract_problem
from clrs_data.samplers.random import Distribution, option_names, threefry
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources._source import Source
from clrs_data.samplers.transforms import TransformedMachine
from clrs_data.specs import Feedback, Signature, Spec, signature_of

_TRANSFORMS = ("random_pos", "pred_as_input", "permutations")


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True, repr=False)
class Task:
    """An algorithm with its size and options. Build one with `make`.

    It is frozen, hashable and picklable, and can be passed to a jitted function as it is. Its
    methods are pure, and work under `jit`, `vmap`, `scan` and `shard_map`.

    Where a method takes `sharding`, that is a `NamedSharding` whose one entry splits the batch.
    Each device then generates its own lanes, and the data is the same as without it.
    """

    _source: Source

    @property
    def name(self) -> str:
        """The algorithm's name."""
        return self._source.machine.algorithm.name

    @property
    def length(self) -> int:
        """The `length` that the task was made with."""
        return self._source.distribution.length

    @property
    def spec(self) -> Spec:
        """The probes, after the task's transforms."""
        return self._source.machine.spec

    @property
    def num_nodes(self) -> int:
        """The `n` in the shapes of the probes."""
        return self._source.machine.num_nodes

    @property
    def max_steps(self) -> int:
        """A proven bound on the length of any trajectory."""
        return self._source.machine.max_steps

    def sample(
        self,
        key: Array,
        batch_size: int,
        *,
        max_steps: int | None = None,
        hints: bool = True,
        sharding: NamedSharding | None = None,
    ) -> Feedback:
        """A batch: inputs and outputs `[B, ...]`, hints `[T, B, ...]`, lengths `[B]`.

        Args:
          key: A JAX key. Sample `i` depends on it and on `i` alone.
          batch_size: `B`.
          max_steps: `T`, by default `self.max_steps`. A longer trajectory loses its last hints but
            keeps its true length and outputs, so `lengths > max_steps` shows the cut.
          hints: If false, `hints` is empty and memory does not depend on the lengths.
          sharding: See the class.
        """
        lanes = Lanes(batch_size, sharding)
        return _sample(self._source, key, lanes, checked_rows(self, lanes, max_steps, hints))

    def init_chunks(
        self, key: Array, batch_size: int, *, sharding: NamedSharding | None = None
    ) -> Any:
        """The start of an endless chunk stream: a pytree of arrays `[B, ...]` for `next_chunk`.

        The stream is `chunkify` of `self.sample(jax.random.fold_in(key, k), batch_size)` for
        k = 0, 1, ..., but its memory does not depend on the lengths of the trajectories.
        """
        lanes = Lanes(batch_size, sharding)
        checked_rows(self, lanes, chunk_length=1)
        return _init_chunks(self._source, key, lanes)

    def next_chunk(
        self, state: Any, chunk_length: int, *, sharding: NamedSharding | None = None
    ) -> tuple[Any, Feedback]:
        """The stream's next state, and a chunk: every probe is `[chunk_length, B, ...]`."""
        if not isinstance(state, ChunkState):
            raise TypeError(f"state must come from init_chunks or next_chunk, got {type(state)}.")
        if state.algorithm != self.name:
            raise ValueError(f"This state is {state.algorithm}'s. Give each task its own state.")
        lanes = Lanes(len(state.lane), sharding)
        return _next_chunk(
            self._source,
            state,
            lanes,
            checked_rows(self, lanes, chunk_length=checks.integer("chunk_length", chunk_length, 1)),
        )

    def signature(
        self,
        batch_size: int,
        *,
        chunk_length: int | None = None,
        max_steps: int | None = None,
        hints: bool = True,
    ) -> Signature:
        """The dtypes and shapes of `sample`, or of `next_chunk` if `chunk_length` is given.

        Nothing is generated, and the memory limit does not apply. The method name is the task's.
        """
        lanes, source = Lanes(batch_size, None), self._source
        rows = _rows(self, max_steps, hints, chunk_length)

        def feedback(key: Array) -> Feedback:
            if chunk_length is None:
                return source.batch(key, lanes, rows)
            return source.chunk(source.stream_at(key, lanes, None), lanes, rows)[1]

        return signature_of(
            jax.eval_shape(feedback, jax.ShapeDtypeStruct((2,), "uint32")), self.name
        )

    def __repr__(self) -> str:
        options = ", ".join(f"{option}={value!r}" for option, value in settings_of(self).items())
        return f"Task({options})"


def make(
    name: str,
    length: int,
    *,
    graph: str | Callable[[Array, int], Any] = "erdos_renyi",
    random_pos: bool = False,
    pred_as_input: bool = False,
    permutations: bool = False,
    **options: Any,
) -> Task:
    """Builds a `Task`, which draws from `build_sampler`'s distribution inside `jit`.

    Args:
      name: The algorithm.
      length: The size of a problem; for most algorithms, its number of nodes.
      graph: For a graph algorithm, the family: "erdos_renyi" (the benchmark's own graphs), or the
        connected "sparse_erdos_renyi" (option `p`), "watts_strogatz" (`k`, `p`), "barabasi_albert"
        (`m`), "delaunay", "tree", "grid" (`columns`) or "path". Or a pure function of a JAX key
        and `n` that returns `[n, n]`, read as undirected and unweighted: any nonzero entry off the
        diagonal is an edge. Weights and directions are drawn as the algorithm needs them.
      random_pos: Replace `pos` by sorted random numbers, as `process_random_pos` does.
      pred_as_input: Make a constant `pred_h` the input `pred`, as `process_pred_as_input` does.
      permutations: Give a sort's output as a cycle `[B, n, n]` and its first node `[B, n]`, as
        `process_permutations` does when enforcing.
      **options: The distribution's own, such as `p`. An unknown one is an error.
    """
    algorithm = registry.lookup(name)
    build: Callable[..., Distribution]
    if isinstance(graph, str) and graph == graph_families.DEFAULT:
        build, known = algorithm.distribution, option_names(algorithm.distribution)
    else:
        build, known = graph_families.builder(name, algorithm.distribution, graph)
    for option in options.keys() - known:
        choices = [*known, "graph", *_TRANSFORMS]
        raise TypeError(checks.unknown(f"{name} option", option, choices))
    distribution = build(length, **options)
    if pred_as_input and reorders(algorithm, distribution):
        raise ValueError(f"{name}'s pred_h changes from step to step. Use pred_as_input=False.")
    machine = TransformedMachine(
        algorithm, distribution.num_nodes, bool(pred_as_input), bool(permutations)
    )
    return Task(Source(machine, distribution, bool(random_pos)))


def reorders(algorithm: Algorithm, distribution: Distribution) -> bool:
    """Whether `pred_h` is a hint that changes."""

    def changing_hints(problem: Any) -> Any:
        with jax.numpy_dtype_promotion("standard"):
            return algorithm.hints(
                problem, Machine(algorithm, distribution.num_nodes).init(problem)
            )

    return "pred_h" in algorithm.spec and "pred_h" in jax.eval_shape(
        changing_hints, abstract_problem(distribution)
    )


def settings_of(task: Task) -> dict[str, Any]:
    """Everything that determines a task's data."""
    source = task._source
    flags = source.random_pos, source.machine.pred_as_input, source.machine.permutations
    if isinstance(source.distribution, graph_families.FamilyGraphs):
        options = source.distribution.options
    else:
        options = {
            option: getattr(source.distribution, option)
            for option in option_names(type(source.distribution))
        }
    return {"name": task.name, **options, **dict(zip(_TRANSFORMS, flags, strict=True))}


def checked_rows(
    task: Task,
    lanes: Lanes,
    max_steps: int | None = None,
    hints: bool = True,
    chunk_length: int | None = None,
) -> Any:
    """The rows of a batch or a chunk, once it is known to fit in memory."""
    rows, source = _rows(task, max_steps, hints, chunk_length), task._source
    if chunk_length is None:
        source.sizes.require(lanes.per_device, rows or 0)
    else:
        source.sizes.require_chunk(lanes.per_device, rows, source.window)
    return rows


def _rows(task: Task, max_steps: int | None, hints: bool, chunk_length: int | None) -> Any:
    if chunk_length is not None:
        if max_steps is not None or not hints:
            raise ValueError("Chunks hold every hint. Drop max_steps and hints, or chunk_length.")
        return checks.integer("chunk_length", chunk_length, 1)
    rows = task.max_steps if max_steps is None else checks.integer("max_steps", max_steps, 1)
    return rows if hints else None


@functools.partial(jax.jit, static_argnames=("source", "lanes", "rows"))
def _sample(source: Source, key: Array, lanes: Lanes, rows: int | None) -> Feedback:
    return source.batch(threefry.from_jax_key(key), lanes, rows)


@functools.partial(jax.jit, static_argnames=("source", "lanes"))
def _init_chunks(source: Source, key: Array, lanes: Lanes) -> ChunkState:
    return source.stream_at(threefry.from_jax_key(key), lanes, None)


_next_chunk = jax.jit(Source.chunk, static_argnames=("self", "lanes", "length"))
