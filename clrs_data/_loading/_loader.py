"""An endless, resumable iterator over tasks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import NamedSharding

from clrs_data._loading import _loader_state
from clrs_data._loading._turns import Turns
from clrs_data.samplers.engine import Lanes, Position, overrun
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import Lock, checks, own_transfers, program
from clrs_data.samplers.sources import Task, checked_rows, overran, parts_of, position_of, stream_at
from clrs_data.specs import Feedback

Steps: TypeAlias = int | str | None

FIT = "fit"
_FEWEST_ROWS = 8


class _Batch(NamedTuple):
    feedback: Feedback
    stream: Any  # The state after a chunk.


class Loader:
    """Yields `(task, feedback)` without end, taking the tasks in turn.

    Each task is compiled once, and the next batch is generated while the current one is in use.
    Threads may share a loader, and each batch goes to one of them.
    Task `j` draws from `jax.random.fold_in(jax.random.key(seed), j)`; its batch `k` folds in `k`.

    Args:
      tasks: One `Task` or several.
      batch_size: `B`, over all devices and processes.
      seed: From 0 to 2**32 - 1.
      chunk_length: If given, chunks `[chunk_length, B, ...]` as from `Task.next_chunk`, each task
        continuing its own stream. Otherwise whole trajectories, as from `Task.sample`.
      sharding: A `NamedSharding` whose one entry splits the batch. Each device generates its own
        shard, and the global batch is the same for any number of devices and processes.
      max_steps: As in `Task.sample`, or "fit" to pad each batch to the smallest of 8, 16, 32, ...
        and the task's bound that holds its longest trajectory. A sequence has one for each task.
      hints: As in `Task.sample`.
      weights: One for each task, which is then taken in that proportion, evenly spread.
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
    ) -> None:
        self._tasks = (tasks,) if isinstance(tasks, Task) else tuple(tasks)
        if not self._tasks or not all(isinstance(task, Task) for task in self._tasks):
            raise TypeError(f"tasks must be one or more Tasks from make(), got {tasks!r}.")
        self._lanes = Lanes(batch_size, sharding)
        self._seed = checks.seed(seed)
        self._chunk_length, self._hints = checks.plain(chunk_length), hints
        per_task = isinstance(max_steps, Iterable) and not isinstance(
            checks.plain(max_steps), str | int
        )
        self._max_steps = (
            self._per_task("max_steps", max_steps)
            if per_task
            else [checks.plain(max_steps)] * len(self._tasks)
        )
        for task, steps in zip(self._tasks, self._max_steps, strict=True):
            if isinstance(steps, str) and steps != FIT:
                raise ValueError(f"max_steps must be a number, None or {FIT!r}, got {steps!r}.")
            checked_rows(task, self._lanes, 1 if steps == FIT else steps, hints, self._chunk_length)
        if weights is not None:
            weights = [
                checks.real("Each weight", w, 0, 1e300) for w in self._per_task("weights", weights)
            ]
            if not any(weights):
                raise ValueError("Every task has weight 0. Give at least one a positive weight.")
        self._settings = _loader_state.settings(
            self._tasks,
            batch_size=self._lanes.count,
            seed=self._seed,
            chunk_length=self._chunk_length,
            max_steps=self._max_steps if per_task else self._max_steps[0],
            hints=hints,
            **({} if weights is None else {"weights": weights}),
        )
        self._turns = Turns.at(weights or [1.0] * len(self._tasks), 0)
        self._streams: list[Any] = [None] * len(self._tasks)
        self._ahead: _Batch | None = None
        self._lock = Lock()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Task, Feedback]:
        with self._lock, own_transfers():
            turn, turns, streams = self._turns.task, self._turns.after(), [*self._streams]
            feedback, streams[turn] = batch = self._ahead or self._generate(self._turns, streams)
            ahead = self._generate(turns, streams)
            _require_in_bound(self._tasks[turn], batch)
            # Only now, so that an interrupted compilation skips no batch.
            self._turns, self._streams, self._ahead = turns, streams, ahead
        return self._tasks[turn], feedback

    def get_state(self) -> dict[str, Any]:
        """Where the loader stands, as a small dict that `json` can store.

        With chunks on several processes, all must call this together; all get the same state.
        """
        with self._lock, own_transfers():
            positions = [
                stream and _on_host(position_of(task.name, stream))
                for task, stream in zip(self._tasks, self._streams, strict=True)
            ]
            return _loader_state.encode(self._settings, self._turns.step, positions)

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Continues, bit for bit, from a `get_state()`, on any number of devices or processes.

        Raises:
          ValueError: Naming the settings that differ, or the damage. The loader is unchanged.
        """
        turns, positions = _loader_state.decode(
            state, self._settings, self._tasks, self._turns.weights
        )
        with self._lock, own_transfers():
            streams = [at and self._stream_at(turn, at) for turn, at in enumerate(positions)]
            self._turns, self._streams, self._ahead = turns, streams, None

    def _generate(self, turns: Turns, streams: list[Any]) -> _Batch:
        turn, (count, sharding) = turns.task, (self._lanes.count, self._lanes.sharding)
        task, steps = self._tasks[turn], self._max_steps[turn]
        if self._chunk_length is not None:
            stream = streams[turn] or self._stream_at(turn, None)
            stream, chunk = task.next_chunk(stream, self._chunk_length, sharding=sharding)
            return _Batch(chunk, stream)
        key = threefry.seed_key(self._seed, turn, turns.taken[turn])
        if steps == FIT and self._hints:
            longest = int(
                _largest(task.sample(key, count, hints=False, sharding=sharding).features.lengths)
            )
            steps = min(max(1 << (longest - 1).bit_length(), _FEWEST_ROWS), task.max_steps)
        rows = steps if self._hints else None
        return _Batch(
            task.sample(key, count, max_steps=rows, hints=self._hints, sharding=sharding), None
        )

    def _stream_at(self, turn: int, position: Position | None) -> Any:
        key = threefry.seed_key(self._seed, turn)
        return stream_at(key, position, task=self._tasks[turn], lanes=self._lanes)

    def _per_task(self, name: str, values: Any) -> list[Any]:
        listed = (
            [] if isinstance(values, Mapping) or not isinstance(values, Iterable) else [*values]
        )
        if len(listed) != len(self._tasks):
            raise ValueError(f"{name} must list a value for each of the {len(self._tasks)} tasks.")
        return [checks.plain(value) for value in listed]


def _require_in_bound(task: Task, batch: _Batch) -> None:
    """Each process looks at its own lanes."""
    if batch.stream is None:
        values, bound = batch.feedback.features.lengths, task.max_steps
    else:
        values, bound = overran(task.name, batch.stream), 0
    if any(np.asarray(shard.data).max() > bound for shard in values.addressable_shards):
        raise overrun(parts_of(task)[0])


def _on_host(position: Position) -> Position:
    if position.row.is_fully_addressable:
        return jax.device_get(position)
    return multihost_utils.process_allgather(position, tiled=True)


@program()
def _largest(lengths: jax.Array) -> jax.Array:
    return lengths.max()
