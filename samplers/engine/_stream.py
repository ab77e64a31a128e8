"""The driver that makes chunks: each lane starts its next problem as soon as one ends.

A chunk shows a problem's outputs from its first row, so problems are solved before they are
streamed. Each lane holds a window of solved problems, and all windows move on together when one
runs out. No trajectory is ever held.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.engine import drivers
from clrs_data.samplers.engine._machine import Machine
from clrs_data.samplers.ops import indices, select, varying_like
from clrs_data.samplers.random import threefry
from clrs_data.specs import FeaturesChunked, Feedback, Trajectory


class Solved(NamedTuple):
    problem: Any
    first_state: Any
    inputs: Trajectory
    outputs: Trajectory


class Position(NamedTuple):
    """Where each lane stands. With the keys, this determines everything else."""

    problem: Array  # [B] how many it has finished
    row: Array  # [B] how many rows of the next it has shown


@jax.tree_util.register_static
class Label(str):
    """A string that is part of a pytree's structure."""


class ChunkState(NamedTuple):
    algorithm: Label  # Two algorithms' states can have the same shapes.
    key: Array  # [B, 2] the stream's, repeated so that every leaf is split by lane
    lane: Array  # [B]
    position: Position
    state: Any  # [B, ...] the next row, unless that is a problem's first
    window: Solved  # [B, window, ...]
    slot: Array  # [B] the current problem's place in the window


class Stream(NamedTuple):
    machine: Machine
    pose: Callable[[Array], tuple[Any, Trajectory]]  # Keys `[N, 2]` to problems and inputs.
    window: int

    def start(self, key: Array, lanes: Array) -> ChunkState:
        """A state with empty windows, which the first chunk fills."""
        zeros = jnp.zeros_like(lanes)
        keys = jnp.broadcast_to(key, (len(lanes), 2))
        shapes = jax.eval_shape(self._solve_windows, keys, lanes, zeros)
        window = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), shapes)
        state = _pick(window.first_state, zeros)
        name, position = Label(self.machine.algorithm.name), Position(zeros, zeros)
        return varying_like(
            key, ChunkState(name, keys, lanes, position, state, window, zeros + self.window)
        )

    def seek(self, key: Array, lanes: Array, position: Position) -> ChunkState:
        """The state at a position, found by running only the problems in progress."""
        moved = self._refilled(self.start(key, lanes)._replace(position=position))
        problems, first_states, _, _ = _pick(moved.window, moved.slot)

        def replay(row: Array, states: Any) -> Any:
            advanced, _ = jax.vmap(self.machine.advance)(problems, states)
            return jax.vmap(select)(row < position.row, advanced, states)

        return moved._replace(
            state=lax.fori_loop(jnp.int32(0), position.row.max(), replay, first_states)
        )

    def chunk(self, stream: ChunkState, length: int) -> tuple[ChunkState, Feedback]:
        def ran_out(stream: ChunkState) -> Array:
            return jnp.any(stream.slot == self.window)

        def next_row(stream: ChunkState, _: None) -> tuple[ChunkState, Feedback]:
            # It runs at most once. A `cond` would run on every row under the caller's `vmap`.
            return self._show(lax.while_loop(ran_out, self._refilled, stream))

        return lax.scan(next_row, stream, length=length)

    def _show(self, stream: ChunkState) -> tuple[ChunkState, Feedback]:
        problems, first_states, inputs, outputs = _pick(stream.window, stream.slot)
        finished, row = stream.position
        states = jax.vmap(select)(row == 0, first_states, stream.state)
        hints = jax.vmap(self.machine.hints)(problems, states)
        states, done = jax.vmap(self.machine.advance)(problems, states)
        is_first, is_last = (row == 0).astype(jnp.int32), done.astype(jnp.int32)
        position = Position(finished + is_last, jnp.where(done, 0, row + 1))
        stream = stream._replace(position=position, state=states, slot=stream.slot + is_last)
        return stream, Feedback(FeaturesChunked(inputs, hints, is_first, is_last), outputs)

    def _refilled(self, stream: ChunkState) -> ChunkState:
        # Always true. Unless the work seems to depend on `slot`, XLA hoists it and always does it.
        first = jnp.where(stream.slot >= 0, stream.position.problem, 0)
        window = self._solve_windows(stream.key, stream.lane, first)
        return stream._replace(
            window=varying_like(stream.key, window), slot=jnp.zeros_like(stream.slot)
        )

    def _solve_windows(self, keys: Array, lanes: Array, first: Array) -> Solved:
        def window_keys(key: Array, lane: Array, first: Array) -> Array:
            numbers = first + indices(self.window)
            return jax.vmap(lambda k: threefry.fold_in(threefry.fold_in(key, k), lane))(numbers)

        problems, inputs = self.pose(jax.vmap(window_keys)(keys, lanes, first).reshape(-1, 2))
        outputs = drivers.solve(self.machine, problems).outputs
        solved = Solved(problems, jax.vmap(self.machine.init)(problems), inputs, outputs)
        return jax.tree.map(
            lambda leaf: leaf.reshape(len(lanes), self.window, *leaf.shape[1:]), solved
        )


def _pick(window: Any, slot: Array) -> Any:
    return jax.tree.map(lambda leaf: jax.vmap(lambda row, at: row[at])(leaf, slot), window)
