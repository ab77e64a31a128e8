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
from clrs_data.samplers.engine._machine import Machine, Posed
from clrs_data.samplers.ops import indices, select, varying_like
from clrs_data.samplers.random import threefry
from clrs_data.specs import FeaturesChunked, Feedback, Trajectory


class Solved(NamedTuple):
    posed: Posed
    first_state: Any
    inputs: Trajectory
    outputs: Trajectory


class Position(NamedTuple):
    """Where each lane stands. With the keys, this determines everything else."""

    problem: Array  # [B] how many it has finished
    row: Array  # [B] how many rows of the next it has shown


class ChunkState(NamedTuple):
    key: Array  # [B, 2] the stream's, repeated so that every leaf is split by lane
    lane: Array  # [B]
    position: Position
    overran: Array  # [B] whether a trajectory has passed the bound
    state: Any  # [B, ...] the next row, unless that is a problem's first
    window: Solved  # [B, window, ...]
    slot: Array  # [B] the current problem's place in the window


class Stream(NamedTuple):
    machine: Machine
    solve: Callable[[Array], tuple[Posed, Feedback]]  # From keys `[N, 2]`, with no hints.
    window: int

    def start(self, key: Array, lanes: Array) -> ChunkState:
        """A state with empty windows, which the first chunk fills."""
        zeros = jnp.zeros_like(lanes)
        keys = jnp.broadcast_to(key, (len(lanes), 2))
        shapes = jax.eval_shape(self._solve_windows, keys, lanes, zeros)
        window = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), shapes)
        state, position = _pick(window.first_state, zeros), Position(zeros, zeros)
        return varying_like(
            key, ChunkState(keys, lanes, position, zeros > 0, state, window, zeros + self.window)
        )

    def seek(self, key: Array, lanes: Array, position: Position) -> ChunkState:
        """The state at a position, found by running only the problems in progress."""
        before = position._replace(row=jnp.zeros_like(position.row))
        moved = self._refilled(self.start(key, lanes)._replace(position=before))
        posed, first_states, _, _ = _pick(moved.window, moved.slot)

        def replay(row: Array, states: Any) -> Any:
            advanced, _ = jax.vmap(self.machine.advance)(posed, states)
            return jax.vmap(select)(row < position.row, advanced, states)

        states = lax.fori_loop(jnp.int32(0), position.row.max(), replay, first_states)
        return moved._replace(position=position, state=states)

    def chunk(self, stream: ChunkState, length: int) -> tuple[ChunkState, Feedback]:
        def ran_out(stream: ChunkState) -> Array:
            return jnp.any(stream.slot == self.window)

        def next_row(stream: ChunkState, _: None) -> tuple[ChunkState, Feedback]:
            # It runs at most once. A `cond` would run on every row under the caller's `vmap`.
            return self._show(lax.while_loop(ran_out, self._refilled, stream))

        return lax.scan(next_row, stream, length=length)

    def _show(self, stream: ChunkState) -> tuple[ChunkState, Feedback]:
        posed, first_states, inputs, outputs = _pick(stream.window, stream.slot)
        finished, row = stream.position
        states = jax.vmap(select)(row == 0, first_states, stream.state)
        hints = jax.vmap(self.machine.hints)(posed, states)
        states, done = jax.vmap(self.machine.advance)(posed, states)
        # One that passes the bound is dropped with no `is_last`, since its outputs are wrong.
        overruns = row == drivers.last_row(self.machine)
        is_first, is_last = (row == 0).astype(jnp.int32), (done & ~overruns).astype(jnp.int32)
        ends = done | overruns
        stream = stream._replace(
            position=Position(finished + ends, jnp.where(ends, 0, row + 1)),
            overran=stream.overran | overruns,
            state=states,
            slot=stream.slot + ends,
        )
        return stream, Feedback(FeaturesChunked(inputs, hints, is_first, is_last), outputs)

    def _refilled(self, stream: ChunkState) -> ChunkState:
        # Always true. Unless the work seems to depend on `slot`, XLA hoists it and always does it.
        first = jnp.where(stream.slot >= 0, stream.position.problem, 0)
        window = self._solve_windows(stream.key, stream.lane, first)
        # A problem in progress stays, since it may have been drawn with other options.
        stays = (stream.position.row > 0)[:, None] & (indices(self.window) == 0)[None, :]
        current = _pick(stream.window, stream.slot)
        window = jax.vmap(jax.vmap(select, (0, None, 0)))(stays, current, window)
        return stream._replace(
            window=varying_like(stream.key, window), slot=jnp.zeros_like(stream.slot)
        )

    def _solve_windows(self, keys: Array, lanes: Array, first: Array) -> Solved:
        def window_keys(key: Array, lane: Array, first: Array) -> Array:
            numbers = first + indices(self.window)
            return jax.vmap(lambda k: threefry.fold_in(threefry.fold_in(key, k), lane))(numbers)

        posed, (features, outputs) = self.solve(
            jax.vmap(window_keys)(keys, lanes, first).reshape(-1, 2)
        )
        solved = Solved(posed, jax.vmap(self.machine.init)(posed), features.inputs, outputs)
        return jax.tree.map(
            lambda leaf: leaf.reshape(len(lanes), self.window, *leaf.shape[1:]), solved
        )


def _pick(window: Any, slot: Array) -> Any:
    return jax.tree.map(lambda leaf: jax.vmap(lambda row, at: row[at])(leaf, slot), window)
