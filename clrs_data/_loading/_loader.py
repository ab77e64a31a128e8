"""An endless, resumable iterator over tasks."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, Self

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import NamedSharding

from clrs_data._loading import _loader_state
from clrs_data.samplers.engine import ChunkState, Lanes, Position
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources import Source, Task, checked_rows
from clrs_data.specs import Feedback


class Loader:
    """Yields `(task, feedback)` without end, taking the tasks in turn.

    Each task is compiled once, and the next batch is generated while the current one is in use.
    Task `j` draws from `jax.random.fold_in(jax.random.key(seed), j)`; its batch `k` folds in `k`.

    Args:
      tasks: One `Task` or several.
      batch_size: `B`, over all devices and processes.
      seed: From 0 to 2**32 - 1.
      chunk_length: If given, chunks `[chunk_length, B, ...]` as from `Task.next_chunk`, each task
        continuing its own stream. Otherwise whole trajectories, as from `Task.sample`.
      sharding: A `NamedSharding` whose one entry splits the batch. Each device generates its own
        shard, and the global batch is the same for any number of devices and processes.
      max_steps: As in `Task.sample`.
      hints: As in `Task.sample`.
    """

    def __init__(
        self,
        tasks: Task | Iterable[Task],
        batch_size: int = 32,
        seed: int = 0,
        chunk_length: int | None = None,
        sharding: NamedSharding | None = None,
        *,
        max_steps: int | None = None,
        hints: bool = True,
    ) -> None:
        self._tasks = (tasks,) if isinstance(tasks, Task) else tuple(tasks)
        if not self._tasks or not all(isinstance(task, Task) for task in self._tasks):
            raise TypeError(f"tasks must be one or more Tasks from make(), got {tasks!r}.")
        self._lanes = Lanes(batch_size, sharding)
        self._seed = checks.seed(seed)
        self._chunked = chunk_length is not None
        self._rows = [
            checked_rows(task, self._lanes, max_steps, hints, chunk_length) for task in self._tasks
        ]
        self._settings = _loader_state.settings(
            self._tasks,
            batch_size=batch_size,
            seed=seed,
            chunk_length=chunk_length,
            max_steps=max_steps,
            hints=hints,
        )
        self._step = 0
        self._streams: list[ChunkState | None] = [None] * len(self._tasks)
        self._ahead: tuple[ChunkState | None, Feedback] | None = None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Task, Feedback]:
        turn, streams = self._step % len(self._tasks), [*self._streams]
        streams[turn], feedback = self._ahead or self._generate(self._step, streams)
        ahead = self._generate(self._step + 1, streams)  # JAX dispatches it and returns at once.
        # Only now, so that an interrupted compilation skips no batch.
        self._step, self._streams, self._ahead = self._step + 1, streams, ahead
        return self._tasks[turn], feedback

    def get_state(self) -> dict[str, Any]:
        """Where the loader stands, as a small dict that `json` can store.

        With chunks on several processes, all must call this together; all get the same state.
        """
        positions = [_on_host(stream.position) if stream else None for stream in self._streams]
        return _loader_state.encode(self._settings, self._step, positions)

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Continues, bit for bit, from a `get_state()`, on any number of devices or processes.

        Raises:
          ValueError: Naming the settings that differ, or the damage. The loader is unchanged.
        """
        step, positions = _loader_state.decode(state, self._settings, self._tasks)
        self._streams = [
            position and self._stream_at(turn, position) for turn, position in enumerate(positions)
        ]
        self._step = step
        self._ahead = None

    def _generate(
        self, step: int, streams: list[ChunkState | None]
    ) -> tuple[ChunkState | None, Feedback]:
        number, turn = divmod(step, len(self._tasks))
        task, rows = self._tasks[turn], self._rows[turn]
        if not self._chunked:
            path = np.array([self._seed, turn, number], np.uint32)
            return None, _batch(task._source, path, self._lanes, rows)
        stream = streams[turn] or self._stream_at(turn, None)
        return task.next_chunk(stream, rows, sharding=self._lanes.sharding)

    def _stream_at(self, turn: int, position: Position | None) -> ChunkState:
        path = np.array([self._seed, turn], np.uint32)
        return _stream_at(self._tasks[turn]._source, path, self._lanes, position)


def _on_host(position: Position) -> Position:
    if position.row.is_fully_addressable:
        return jax.device_get(position)
    return multihost_utils.process_allgather(position, tiled=True)


def _key(path: jax.Array) -> jax.Array:
    """The key of a seed, with the rest of the path folded in."""
    return functools.reduce(threefry.fold_in, path[1:], jax.numpy.pad(path[:1], (1, 0)))


@functools.partial(jax.jit, static_argnames=("source", "lanes", "rows"))
def _batch(source: Source, path: jax.Array, lanes: Lanes, rows: int | None) -> Feedback:
    return source.batch(_key(path), lanes, rows)


@functools.partial(jax.jit, static_argnames=("source", "lanes"))
def _stream_at(
    source: Source, path: jax.Array, lanes: Lanes, position: Position | None
) -> ChunkState:
    return source.stream_at(_key(path), lanes, position)
