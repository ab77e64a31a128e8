"""The driver that makes chunks: each lane starts its next problem as soon as one ends.

A chunk shows a problem's outputs from its first row, so problems are solved before they are
streamed. Each lane keeps a ring of solved problems. Their lengths tell in advance which problem
each row shows, so a block of rows needs one test of whether to solve more. No trajectory is held.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.engine._declarations import Probes
from clrs_data.samplers.engine._machine import Machine, SizedProblem
from clrs_data.samplers.engine.drivers import last_row
from clrs_data.samplers.ops import indices, select, varying_like
from clrs_data.samplers.random import threefry
from clrs_data.specs import FeaturesChunked, Feedback, Trajectory


class Solved(NamedTuple):
    posed: SizedProblem
    first_state: Any
    inputs: Trajectory
    outputs: Trajectory
    length: Array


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
    ring: Solved  # [B, depth, ...] problem k is at k % depth
    solved: Array  # [B] how many problems it has solved


class Stream(NamedTuple):
    machine: Machine
    solve: Callable[[Array], tuple[SizedProblem, Feedback]]  # From keys `[N, 2]`, with no hints.
    depth: int

    def start(self, key: Array, lanes: Array) -> ChunkState:
        """A state with empty rings, which the first chunk fills."""
        zeros = jnp.zeros_like(lanes)
        shapes = jax.eval_shape(self._solved, jnp.zeros((self._at_once(lanes), 2), jnp.uint32))
        ring = jax.tree.map(
            lambda x: jnp.zeros((len(lanes), self.depth, *x.shape[1:]), x.dtype), shapes
        )
        keys, state = jnp.broadcast_to(key, (len(lanes), 2)), self._pick(ring.first_state, zeros)
        start = ChunkState(keys, lanes, Position(zeros, zeros), zeros > 0, state, ring, zeros)
        return varying_like(key, start)

    def seek(self, key: Array, lanes: Array, position: Position) -> ChunkState:
        """The state at a position, found by running only the problems in progress."""
        empty = self.start(key, lanes)._replace(position=position, solved=position.problem)
        stream = self._topped_up(empty)
        posed, first_states = self._pick(stream.ring[:2], position.problem)

        def replay(row: Array, states: Any) -> Any:
            stepped = jax.vmap(self.machine.step)(posed, states)
            return jax.vmap(select)(row < position.row, stepped, states)

        return stream._replace(
            state=lax.fori_loop(jnp.int32(0), position.row.max(), replay, first_states)
        )

    def chunk(self, stream: ChunkState, length: int) -> tuple[ChunkState, Feedback]:
        # Every problem has a row, so a full ring lasts for a block.
        rows = max(rows for rows in range(1, self.depth + 1) if length % rows == 0)

        def runs_short(stream: ChunkState) -> Array:
            return jnp.any(self._ends(stream)[:, -1] < rows)

        def block(stream: ChunkState, _: None = None) -> tuple[ChunkState, Feedback]:
            # A `cond` would run on every block under the caller's `vmap`.
            return self._show(lax.while_loop(runs_short, self._topped_up, stream), rows)

        if rows == length:
            return block(stream)
        stream, blocks = lax.scan(block, stream, length=length // rows)
        return stream, jax.tree.map(lambda x: x.reshape(length, *x.shape[2:]), blocks)

    def _show(self, stream: ChunkState, rows: int) -> tuple[ChunkState, Feedback]:
        ring, ends, row = stream.ring, self._ends(stream)[None], indices(rows + 1)[:, None, None]
        # Where each lane stands before each row and after the last, `[rows + 1, B]`.
        finished = (ends <= row) & self._is_solved(stream)[None]
        start = jnp.max(jnp.where(finished, ends, -stream.position.row[None, :, None]), axis=-1)
        number = stream.position.problem[None] + finished.sum(axis=-1, dtype=jnp.int32)
        path = Position(number, row[..., 0] - start)
        shown = jax.tree.map(lambda x: x[:-1], path)

        def step(states: Any, at: Position) -> tuple[Any, Probes]:
            posed, first_states = self._pick(ring[:2], at.problem)
            states = jax.vmap(select)(at.row == 0, first_states, states)
            return jax.vmap(self.machine.step)(posed, states), jax.vmap(self.machine.compact)(
                posed, states
            )

        with jax.named_scope("rows"):
            states, recorded = lax.scan(step, stream.state, shown)
        posed, _, inputs, outputs, _ = jax.vmap(self._pick, (None, 0))(ring, shown.problem)
        hints = jax.vmap(jax.vmap(self.machine.expanded))(posed, recorded)
        # One that passes the bound is dropped with no `is_last`, since its outputs are wrong.
        overruns = shown.row >= last_row(self.machine)
        markers = (
            mask.astype(jnp.int32) for mask in (shown.row == 0, (path.row[1:] == 0) & ~overruns)
        )
        stream = stream._replace(
            position=jax.tree.map(lambda x: x[-1], path),
            overran=stream.overran | overruns.any(axis=0),
            state=states,
        )
        return stream, Feedback(FeaturesChunked(inputs, hints, *markers), outputs)

    def _topped_up(self, stream: ChunkState) -> ChunkState:
        """Solves a batch of problems, shared out so that the emptiest rings come first."""
        lanes, count = len(stream.lane), self._at_once(stream.lane)
        free = ~self._is_solved(stream).T.ravel()  # [depth * B], nearest first
        rank = jnp.cumsum(free, dtype=jnp.int32)
        ahead, lane = jnp.divmod(
            jnp.searchsorted(rank, indices(count) + 1, method="compare_all"), lanes
        )

        def key_of(lane: Array, ahead: Array) -> Array:
            number = stream.position.problem[lane] + ahead
            return threefry.fold_in(threefry.fold_in(stream.key[lane], number), stream.lane[lane])

        new = self._solved(jax.vmap(key_of)(lane, ahead))
        source = jnp.where(free & (rank <= count), rank - 1, -1).reshape(self.depth, lanes).T
        in_ring = (indices(self.depth)[None, :] - stream.position.problem[:, None]) % self.depth
        source = jnp.take_along_axis(source, in_ring, axis=1)
        taken = jax.tree.map(
            lambda x: x.at[source].get(mode="clip", wrap_negative_indices=False), new
        )
        ring = jax.vmap(jax.vmap(select))(source >= 0, taken, stream.ring)
        solved = stream.solved + jnp.sum(source >= 0, axis=1, dtype=jnp.int32)
        return stream._replace(ring=varying_like(stream.key, ring), solved=solved)

    def _solved(self, keys: Array) -> Solved:
        posed, ((inputs, _, lengths), outputs) = self.solve(keys)
        return Solved(posed, jax.vmap(self.machine.init)(posed), inputs, outputs, lengths)

    def _at_once(self, lanes: Array) -> int:
        return len(lanes) * (self.depth // 2)

    def _ahead(self, stream: ChunkState) -> Array:
        """The numbers of each lane's next problems, `[B, depth]`."""
        return stream.position.problem[:, None] + indices(self.depth)[None, :]

    def _is_solved(self, stream: ChunkState) -> Array:
        return self._ahead(stream) < stream.solved[:, None]

    def _ends(self, stream: ChunkState) -> Array:
        """After how many more rows each of those ends. One that is not solved has none."""
        lengths = jnp.take_along_axis(stream.ring.length, self._ahead(stream) % self.depth, axis=1)
        left = jnp.where(self._is_solved(stream), lengths, 0)
        left = left.at[:, 0].subtract(stream.position.row)
        return jnp.cumsum(jnp.minimum(left, 2**26), axis=1)  # Far ends must not overflow.

    def _pick(self, ring: Any, number: Array) -> Any:
        """Each lane's problem of this number, `[B]`."""
        return jax.tree.map(
            lambda leaf: jax.vmap(lambda own, at: own[at])(leaf, number % self.depth), ring
        )
