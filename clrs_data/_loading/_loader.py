"""An endless, resumable iterator over tasks."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import NamedSharding

from clrs_data._loading import _loader_state
from clrs_data._loading._turns import Turns
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Lanes, Position, overrun
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import Lock, bucket, checks, own_transfers, program
from clrs_data.samplers.sources import (
    Task,
    algorithm_of,
    checked_rows,
    consume_stream,
    setup_of,
    stream_at,
)
from clrs_data.specs import Feedback

Steps: TypeAlias = int | str | None

FIT = "fit"
_FEWEST_ROWS = 8


class _Batch(NamedTuple):
    feedback: Feedback
    position: Position | None = None  # After a chunk.
    overran: jax.Array | None = None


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
      recycle: Whether to write each batch into the memory of its task's last. A batch then lasts
        until the next call of `next`, and may raise if it is touched after that.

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
        self._positions: list[Position | None] = [None] * len(self._tasks)  # As delivered.
        self._streams: dict[int, Any] = {}  # As generated. One that is lost is found from there.
        self._recycle, self._spare = recycle, dict[int, Feedback]()
        self._is_proven = [
            registry.is_built_in(algorithm_of(task)) and "distribution" not in task.options
            for task in self._tasks
        ]
        self._ahead: _Batch | None = None
        self._lock = Lock()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Task, Feedback]:
        with self._lock, own_transfers():
            batch = self._ahead = self._ahead or self._generate(self._turns, self._positions)
            turn, turns, positions = self._turns.task, self._turns.after(), [*self._positions]
            positions[turn] = batch.position
            if not self._is_proven[turn]:  # Looking waits for the batch.
                _require_in_bound(self._tasks[turn], batch)
            ahead = self._generate(turns, positions)
            # Only now, so that an interrupted compilation skips no batch.
            self._turns, self._positions, self._ahead = turns, positions, ahead
            if self._recycle:
                self._spare[turn] = batch.feedback
        return self._tasks[turn], batch.feedback

    def get_state(self) -> dict[str, Any]:
        """Where the loader stands, as a small dict that `json` can store.

        With chunks on several processes, all must call this together; all get the same state.
        """
        with self._lock, own_transfers():
            positions = [position and _on_host(position) for position in self._positions]
            return _loader_state.encode(self._settings, self._sketches, self._turns.step, positions)

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Continues, bit for bit, from a `get_state()`, on any number of devices or processes.

        Raises:
          ValueError: Naming the settings that differ, or the damage. The loader is unchanged.
        """
        turns, positions = _loader_state.decode(
            state, self._settings, self._sketches, self._tasks, self._turns.weights
        )
        with self._lock:
            self._turns, self._positions, self._streams, self._ahead = turns, positions, {}, None

    @functools.cached_property
    def _sketches(self) -> list[Any]:
        return [_loader_state.sketch(task) for task in self._tasks]

    def _generate(self, turns: Turns, positions: list[Position | None]) -> _Batch:
        turn, lanes = turns.task, self._lanes
        task, steps, into = self._tasks[turn], self._max_steps[turn], self._spare.pop(turn, None)
        if into and any(leaf.is_deleted() for leaf in jax.tree.leaves(into)):
            into = None  # Its holder has donated it.
        if self._chunk_length is not None:
            stream = self._streams.pop(turn, None) or self._stream_at(turn, positions[turn])
            self._streams[turn], chunk, position, overran = consume_stream(
                into, stream, setup=setup_of(task), lanes=lanes, length=self._chunk_length
            )
            return _Batch(chunk, position, overran)
        key = threefry.seed_key(self._seed, turn, turns.taken[turn])
        sample = functools.partial(task.sample, key, lanes.count, sharding=lanes.sharding)
        if not self._hints:
            return _Batch(sample(hints=False, into=into))
        if steps == FIT:
            longest = int(_largest(sample(hints=False).features.lengths))
            steps = min(bucket(longest, _FEWEST_ROWS), task.max_steps)
            into = into if into and all(len(h.data) == steps for h in into.features.hints) else None
        return _Batch(sample(max_steps=steps, into=into))

    def _stream_at(self, turn: int, position: Position | None) -> Any:
        key, position = threefry.seed_key(self._seed, turn), position and _on_host(position)
        return stream_at(key, position, setup=setup_of(self._tasks[turn]), lanes=self._lanes)

    def _per_task(self, name: str, values: Any) -> list[Any]:
        listed = (
            [] if isinstance(values, Mapping) or not isinstance(values, Iterable) else [*values]
        )
        if len(listed) != len(self._tasks):
            raise ValueError(f"{name} must list a value for each of the {len(self._tasks)} tasks.")
        return [checks.plain(value) for value in listed]


def _require_in_bound(task: Task, batch: _Batch) -> None:
    """Each process looks at its own lanes."""
    if batch.overran is None:
        values, bound = batch.feedback.features.lengths, task.max_steps
    else:
        values, bound = batch.overran, 0
    local = [values] if values.is_fully_addressable else [s.data for s in values.addressable_shards]
    if any(np.asarray(part).max() > bound for part in local):
        raise overrun(setup_of(task).machine)


def _on_host(position: Position) -> Position:
    if not isinstance(position.row, jax.Array) or position.row.is_fully_addressable:
        return jax.device_get(position)
    return multihost_utils.process_allgather(position, tiled=True)


@program()
def _largest(lengths: jax.Array) -> jax.Array:
    return lengths.max()
