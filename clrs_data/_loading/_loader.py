"""An endless, resumable iterator over tasks."""

import functools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import NamedSharding

from clrs_data._loading import _loader_state
from clrs_data._loading._loader_state import Progress
from clrs_data._loading._sketch import Sketch, sketch_of
from clrs_data._loading._turns import Turns
from clrs_data.samplers.engine import Lanes, Position, overrun
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import Lock, bucket, checks, own_transfers, program, programs
from clrs_data.samplers.sources import (
    Task,
    checked_rows,
    consume_stream,
    has_own_code,
    sample,
    setup_of,
    stream_at,
)
from clrs_data.specs import Feedback

Steps: TypeAlias = int | str | None
StreamState: TypeAlias = dict[str, jax.Array]
Value = TypeVar("Value")

FIT = "fit"
_FEWEST_ROWS = 8
_MOST_AT_ONCE = 16  # Tracing takes one core, and cannot keep more compilations supplied.


class _Generated(NamedTuple):
    """A batch or a chunk that has been dispatched, and may not be ready yet."""

    feedback: Feedback
    position: Position | None = None  # Where the stream stands after a chunk.
    overran: jax.Array | None = None  # [B] whether a chunk's lane passed the bound on steps.


class Loader:
    """Yields `(task, feedback)` without end, taking the tasks in turn.

    Each task is compiled once, and as many at a time as there are cores. The next batch is
    generated while the current one is in use. On a GPU `next` may wait for it, since the host tests
    each loop's condition. Threads may share a loader, and each batch goes to one of them.
    Task `j` draws from `jax.random.fold_in(jax.random.key(seed), j)`; its batch `k` folds in `k`.

    With several processes, call `jax.distributed.initialize` first, and build the same loader in
    each.

    Args:
      tasks: One `Task` or several.
      batch_size: `B`, over all devices and processes.
      seed: From 0 to 2**32 - 1.
      chunk_length: If given, chunks `[chunk_length, B, ...]` as from `Task.next_chunk`, each task
        continuing its own stream. Otherwise whole trajectories, as from `Task.sample`.
      sharding: A `NamedSharding` whose one entry splits the batch. Each device generates its own
        shard, and the global batch is the same for any number of devices and processes.
      max_steps: As in `Task.sample`, or "fit" to pad each batch to the smallest of 8, 16, 32, ...
        and the task's bound that holds its longest trajectory. Each of those compiles once, and
        each batch is solved twice. A sequence has one for each task.
      hints: As in `Task.sample`.
      weights: One for each task, which is then taken in that proportion, evenly spread.
      recycle: Whether to write each batch into the memory of its task's last. A batch then lasts
        until the next call of `next`, and may raise if it is touched after that. Reuse compiles a
        second program, and gains little on small batches.

    Examples:
      >>> task, chunk = next(cd.Loader(cd.make("bfs", 4), batch_size=2, chunk_length=3))
      >>> chunk.features.is_first[0].tolist()
      [1, 1]
    """

    def __init__(
        self,
        tasks: Task | Iterable[Task],
        batch_size: int = 32,
        seed: int = 0,
        chunk_length: int | None = None,
        sharding: NamedSharding | None = None,
        *,
        max_steps: Steps | Sequence[Steps] = None,
        hints: bool = True,
        weights: Sequence[float] | None = None,
        recycle: bool = False,
    ) -> None:
        self._tasks = (tasks,) if isinstance(tasks, Task) else tuple(tasks)
        if not self._tasks or not all(isinstance(task, Task) for task in self._tasks):
            raise TypeError(
                f"tasks must be one or more Tasks from make(), got {tasks!r:.80}. Give one flat "
                "list, as in [*training_tasks('bfs'), *training_tasks('dfs')]."
            )
        self._lanes = Lanes(batch_size, sharding)
        self._seed = checks.seed(seed)
        self._chunk_length = checks.plain(chunk_length)
        self._hints = checks.flag("hints", hints)
        self._recycle = checks.flag("recycle", recycle)

        max_steps = checks.plain(max_steps)
        if isinstance(max_steps, str) or not isinstance(max_steps, Iterable):
            self._max_steps = [max_steps] * len(self._tasks)
        else:
            max_steps = self._per_task("max_steps", max_steps)
            self._max_steps = max_steps
        self._require_batches_fit()

        arguments = {
            "batch_size": self._lanes.count,
            "seed": self._seed,
            "chunk_length": self._chunk_length,
            "max_steps": max_steps,
            "hints": self._hints,
        }
        if weights is None:
            weights = [1.0] * len(self._tasks)
        else:
            weights = _checked_weights(self._per_task("weights", weights))
            arguments["weights"] = weights
        self._settings = _loader_state.settings(self._tasks, arguments)

        self._has_own_code = [has_own_code(task) for task in self._tasks]
        # The progress counts what has been returned. The streams are one batch further on.
        self._progress = Progress(Turns.at(weights, 0), [None] * len(self._tasks))
        self._streams: dict[int, StreamState] = {}
        self._ahead: _Generated | None = None
        self._recyclable: dict[int, Feedback] = {}  # Each task's last batch.
        self._compiled: set[int] = set()
        self._lock = Lock()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Task, Feedback]:
        with self._lock, own_transfers(), programs.foreseeing(math.inf):
            if self._ahead is None:
                self._ahead = self._generate(self._progress)
            current = self._ahead
            turn = self._progress.turns.task
            # The check waits for the batch, so built-in code, whose bound is proven, is spared it.
            if self._has_own_code[turn]:
                _require_in_bound(self._tasks[turn], current)

            positions = list(self._progress.positions)
            positions[turn] = current.position
            progress = Progress(self._progress.turns.after(), positions)
            # Generating comes before moving on, so that an interrupted compilation skips no batch.
            self._ahead = self._generate(progress)
            self._progress = progress
            if self._recycle:
                self._recyclable[turn] = current.feedback
        return self._tasks[turn], current.feedback

    def get_state(self) -> dict[str, Any]:
        """Where the loader stands, as a small dict that `json` can store.

        With chunks on several processes, all must call this together; all get the same state.

        The state holds no data, and every later release opens it. Its keys are:

        - `version`: 1.
        - `settings`: The loader's arguments but `sharding` and `recycle`, the x64 flag, and each
          task's name and options.
        - `step`: How many batches have been returned.
        - `lanes`: For each task, None until it has given a chunk. Then `problem` and `row` say how
          many trajectories each lane has finished, and how many rows of the next.
        - `sketches`: Only if a task has a function or a class of your own. A summary of a few of
          its problems tells two functions of one name apart.
        """
        with self._lock, own_transfers():
            positions = [_on_host(position) for position in self._progress.positions]
            progress = self._progress._replace(positions=positions)
            return _loader_state.encode(progress, self._settings, self._sketches)

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Continues, bit for bit, from a `get_state()`, on any number of devices or processes.

        Only the problems in progress are run again, so the cost does not grow with the step. If a
        task has a function or a class of your own, up to 256 of its problems are compared too.

        Raises:
          ValueError: Naming the settings that differ, or the damage. The loader is unchanged.
        """
        weights = self._progress.turns.weights
        progress = _loader_state.decode(state, self._settings, self._sketches, self._tasks, weights)
        with self._lock:
            self._progress = progress
            self._streams = {}
            self._ahead = None

    @functools.cached_property
    def _sketches(self) -> list[Sketch | None]:
        return [sketch_of(task) for task in self._tasks]

    def _per_task(self, name: str, values: Iterable[Value]) -> list[Value]:
        """The values of an argument that must list one for each task."""
        is_listing = isinstance(values, Iterable) and not isinstance(values, Mapping)
        listed = [checks.plain(value) for value in values] if is_listing else []
        if len(listed) != len(self._tasks):
            raise ValueError(f"{name} must list a value for each of the {len(self._tasks)} tasks.")
        return listed

    def _require_batches_fit(self) -> None:
        """Checks each task's `max_steps`, and that its batch is within the memory limit."""
        for task, steps in zip(self._tasks, self._max_steps, strict=True):
            if isinstance(steps, str):
                if steps != FIT:
                    raise ValueError(f"max_steps must be a number, None or {FIT!r}, got {steps!r}.")
                steps = 1  # The rows are not known before a batch is drawn.
            checked_rows(task, self._lanes, steps, self._hints, self._chunk_length)

    def _generate(self, progress: Progress) -> _Generated:
        """Dispatches the batch or the chunk that follows `progress`."""
        turn = progress.turns.task
        if turn not in self._compiled:
            self._compile_upcoming(progress.turns)
        into = self._recyclable.pop(turn, None)
        if into is not None and any(leaf.is_deleted() for leaf in jax.tree.leaves(into)):
            into = None  # The user has donated it to a function of their own.
        if self._chunk_length is None:
            return _Generated(self._generate_batch(turn, progress.turns.taken[turn], into))
        return self._generate_chunk(turn, progress.positions[turn], into)

    def _compile_upcoming(self, turns: Turns) -> None:
        """Compiles the next few tasks side by side, so that a first batch need not wait for all.

        The calling thread traces them, since it has the caller's settings of JAX. No batch is made.
        """
        count = min(os.cpu_count() or 1, _MOST_AT_ONCE)
        upcoming = [turn for turn in turns.upcoming() if turn not in self._compiled][:count]
        with ThreadPoolExecutor(count) as pool:
            compilations = [pool.submit(self._lower(turn).compile) for turn in upcoming]
        for compilation in compilations:
            compilation.result()
        self._compiled.update(upcoming)

    def _lower(self, turn: int) -> jax.stages.Lowered:
        """The program that a task's first turn calls."""
        task = self._tasks[turn]
        setup = setup_of(task)
        if self._chunk_length is not None:
            stream = self._start_stream(turn, self._first_position())
            return consume_stream.lower(
                None, stream, setup=setup, lanes=self._lanes, length=self._chunk_length
            )
        steps = self._max_steps[turn]
        rows = (
            None if isinstance(steps, str) else checked_rows(task, self._lanes, steps, self._hints)
        )
        key = threefry.seed_key(self._seed, turn, 0)
        return sample.lower(None, key, None, setup=setup, lanes=self._lanes, rows=rows)

    def _generate_batch(self, turn: int, number: int, into: Feedback | None) -> Feedback:
        task = self._tasks[turn]
        key = threefry.seed_key(self._seed, turn, number)
        draw = functools.partial(task.sample, key, self._lanes.count, sharding=self._lanes.sharding)
        if not self._hints:
            return draw(hints=False, into=into)
        steps = self._max_steps[turn]
        if isinstance(steps, str):
            longest = int(_largest(draw(hints=False).features.lengths))
            steps = min(bucket(longest, _FEWEST_ROWS), task.max_steps)
            if into is not None and any(len(hint.data) != steps for hint in into.features.hints):
                into = None
        return draw(max_steps=steps, into=into)

    def _generate_chunk(
        self, turn: int, position: Position | None, into: Feedback | None
    ) -> _Generated:
        # The call consumes the stream. If it is interrupted, the position gives the stream again.
        stream = self._streams.pop(turn, None)
        if stream is None:
            stream = self._stream_at(turn, _on_host(position) or self._first_position())
        stream, chunk, position, overran = self._consume(turn, stream, into)
        self._streams[turn] = stream
        return _Generated(chunk, position, overran)

    def _stream_at(self, turn: int, position: Position) -> StreamState:
        """A task's stream at a position on the host, made by the programs of a fresh start.

        Chunks replay the trajectories in progress, and each lane waits so as to end on its row.
        """
        assert self._chunk_length is not None
        chunks = math.ceil(position.row.max() / self._chunk_length)
        stream = self._start_stream(turn, position.rewound(chunks * self._chunk_length))
        for _ in range(chunks):
            # Waiting keeps the dropped chunks from piling up in memory.
            stream = jax.block_until_ready(self._consume(turn, stream, None)[0])
        return stream

    def _first_position(self) -> Position:
        zeros: Any = np.zeros(self._lanes.count, np.int32)
        return Position(problem=zeros, row=zeros)

    def _start_stream(self, turn: int, position: Position) -> StreamState:
        key = threefry.seed_key(self._seed, turn)
        return stream_at(key, position, setup=setup_of(self._tasks[turn]), lanes=self._lanes)

    def _consume(
        self, turn: int, stream: StreamState, into: Feedback | None
    ) -> tuple[StreamState, Feedback, Position, jax.Array]:
        assert self._chunk_length is not None
        setup = setup_of(self._tasks[turn])
        return consume_stream(
            into, stream, setup=setup, lanes=self._lanes, length=self._chunk_length
        )


def _checked_weights(weights: Sequence[float]) -> list[float]:
    checked = [checks.real("Each weight", weight, 0, 1e300) for weight in weights]
    if not any(checked):
        raise ValueError("Every task has weight 0. Give at least one a positive weight.")
    return checked


def _require_in_bound(task: Task, generated: _Generated) -> None:
    """Raises if a trajectory passed the task's bound on steps, in this process's own lanes."""
    if generated.overran is None:
        is_over = _local_maximum(generated.feedback.features.lengths) > task.max_steps
    else:
        is_over = _local_maximum(generated.overran) > 0
    if is_over:
        raise overrun(setup_of(task).machine)


def _local_maximum(values: jax.Array) -> int:
    """The largest of the values that this process holds."""
    return max(int(np.asarray(shard.data).max()) for shard in values.addressable_shards)


def _on_host(position: Position | None) -> Position | None:
    """A position in NumPy, with the lanes of all processes."""
    if position is None:
        return None
    if isinstance(position.row, jax.Array) and not position.row.is_fully_addressable:
        return multihost_utils.process_allgather(position, tiled=True)
    return jax.device_get(position)


@program()
def _largest(lengths: jax.Array) -> jax.Array:
    return lengths.max()
