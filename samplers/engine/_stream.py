"""The driver that makes chunks: each lane starts its next problem as soon as one ends.

A chunk shows a problem's outputs from its first row, so problems are solved before they are
streamed. Each lane keeps a ring of solved problems. Their lengths tell in advance which problem
each row shows, so a block of rows needs one test of whether to solve more. No trajectory is held.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.engine._declarations import Probes
from clrs_data.samplers.engine._machine import Machine, SizedProblem
from clrs_data.samplers.engine.drivers import last_row
from clrs_data.samplers.ops import Tree, indices, select, varying_like
from clrs_data.samplers.random import threefry
from clrs_data.specs import FeaturesChunked, Feedback, Trajectory


class Solved(NamedTuple):
    """A problem that has been run once, with what every row of it in a chunk needs."""

    posed: SizedProblem
    first_state: object
    inputs: Trajectory
    outputs: Trajectory
    length: Array


class Position(NamedTuple):
    """Where each lane stands. With the keys, this determines everything else."""

    problem: Array  # [B] how many it has finished
    row: Array  # [B] how many rows of the next it has shown

    def rewound(self, rows: int) -> "Position":
        """Where lanes must start, so that they stand here after so many rows. See `start_at`."""
        return self._replace(row=self.row - rows)


class ChunkState(NamedTuple):
    """What one chunk hands to the next. Users' checkpoints hold it under these field names."""

    key: Array  # [B, 2] the stream's, repeated so that every leaf is split by lane
    lane: Array  # [B]
    position: Position
    overran: Array  # [B] whether a trajectory has passed the bound
    state: object  # [B, ...] the next row, unless that is a problem's first
    ring: Solved  # [B, depth, ...] problem k is at k % depth
    solved: Array  # [B] how many problems it has solved


class Stream(NamedTuple):
    """An endless stream of chunks.

    Attributes:
      machine: The algorithm that the lanes run.
      solve: Draws problems from keys `[N, 2]`, and solves them with no hints.
      depth: How many solved problems each lane's ring has room for.
    """

    machine: Machine
    solve: Callable[[Array], tuple[SizedProblem, Feedback]]
    depth: int

    def start(self, key: Array, lanes: Array) -> ChunkState:
        """A state with empty rings, which the first chunk fills."""
        zeros = jnp.zeros_like(lanes)
        keys = jnp.zeros((self._solved_at_once(lanes), 2), jnp.uint32)
        shapes = jax.eval_shape(self._solve_batch, keys)
        ring = jax.tree.map(
            lambda x: jnp.zeros((len(lanes), self.depth, *x.shape[1:]), x.dtype), shapes
        )
        start = ChunkState(
            key=jnp.broadcast_to(key, (len(lanes), 2)),
            lane=lanes,
            position=Position(problem=zeros, row=zeros),
            overran=zeros > 0,
            state=self._pick(ring.first_state, zeros),
            ring=ring,
            solved=zeros,
        )
        return varying_like(key, start)

    def start_at(self, key: Array, lanes: Array, position: Position) -> ChunkState:
        """As `start`, with each lane before a later problem. No row may be above 0.

        A lane at row `-k` waits: the next `k` rows that it shows belong to no trajectory.
        """
        return self.start(key, lanes)._replace(position=position, solved=position.problem)

    def chunk(self, stream: ChunkState, length: int) -> tuple[ChunkState, Feedback]:
        """The stream's next `length` rows, made in blocks, and its state after them."""
        # Every problem has a row, so a full ring lasts for a block.
        rows = max(rows for rows in range(1, self.depth + 1) if length % rows == 0)

        def runs_short(stream: ChunkState) -> Array:
            return jnp.any(self._ends(stream)[:, -1] < rows)

        def block(stream: ChunkState, _: None = None) -> tuple[ChunkState, Feedback]:
            # A `cond` would run on every block under the caller's `vmap`.
            return self._show(lax.while_loop(runs_short, self._top_up, stream), rows)

        if rows == length:
            return block(stream)
        stream, blocks = lax.scan(block, stream, length=length // rows)
        return stream, jax.tree.map(lambda x: x.reshape(length, *x.shape[2:]), blocks)

    def _show(self, stream: ChunkState, rows: int) -> tuple[ChunkState, Feedback]:
        """The next rows, whose problems must all be in the rings."""
        ring = stream.ring
        path = self._path(stream, rows)
        positions = jax.tree.map(lambda x: x[:-1], path)

        def step(states: object, at: Position) -> tuple[object, Probes]:
            instances, first_states = self._pick((ring.posed, ring.first_state), at.problem)
            states = jax.vmap(select)(at.row <= 0, first_states, states)
            after = jax.vmap(self.machine.step)(instances, states)
            return after, jax.vmap(self.machine.compact)(instances, states)

        with jax.named_scope("rows"):
            states, recorded = lax.scan(step, stream.state, positions)
        shown = jax.vmap(self._pick, (None, 0))(ring, positions.problem)
        hints = jax.vmap(jax.vmap(self.machine.expanded))(shown.posed, recorded)
        # One that passes the bound is dropped with no `is_last`, since its outputs are wrong.
        overruns = positions.row >= last_row(self.machine)
        is_first = (positions.row == 0).astype(jnp.int32)
        is_last = ((path.row[1:] == 0) & ~overruns).astype(jnp.int32)
        stream = stream._replace(
            position=jax.tree.map(lambda x: x[-1], path),
            overran=stream.overran | overruns.any(axis=0),
            state=states,
        )
        features = FeaturesChunked(shown.inputs, hints, is_first, is_last)
        return stream, Feedback(features, shown.outputs)

    def _path(self, stream: ChunkState, rows: int) -> Position:
        """Where each lane stands before each of the next rows and after them, `[rows + 1, B]`."""
        ends = self._ends(stream)[None]
        row = indices(rows + 1)[:, None, None]
        finished = (ends <= row) & self._is_solved(stream)[None]
        # The row at which the problem that is then running began.
        start = jnp.max(jnp.where(finished, ends, -stream.position.row[None, :, None]), axis=-1)
        number = stream.position.problem[None] + finished.sum(axis=-1, dtype=jnp.int32)
        return Position(problem=number, row=row[..., 0] - start)

    def _top_up(self, stream: ChunkState) -> ChunkState:
        """Solves a batch of problems, shared out so that the emptiest rings come first."""
        lanes = len(stream.lane)
        count = self._solved_at_once(stream.lane)
        free = ~self._is_solved(stream).T.ravel()  # [depth * B], nearest first
        rank = jnp.cumsum(free, dtype=jnp.int32)
        first_free = jnp.searchsorted(rank, indices(count) + 1, method="compare_all")
        ahead, lane = jnp.divmod(first_free, lanes)

        def key_of(lane: Array, ahead: Array) -> Array:
            number = stream.position.problem[lane] + ahead
            return threefry.fold_in(threefry.fold_in(stream.key[lane], number), stream.lane[lane])

        new = self._solve_batch(jax.vmap(key_of)(lane, ahead))
        # For each place in each ring, the new problem that goes there, or -1.
        source = jnp.where(free & (rank <= count), rank - 1, -1).reshape(self.depth, lanes).T
        in_ring = (indices(self.depth)[None, :] - stream.position.problem[:, None]) % self.depth
        source = jnp.take_along_axis(source, in_ring, axis=1)
        taken = jax.tree.map(
            lambda x: x.at[source].get(mode="clip", wrap_negative_indices=False), new
        )
        ring = jax.vmap(jax.vmap(select))(source >= 0, taken, stream.ring)
        solved = stream.solved + jnp.sum(source >= 0, axis=1, dtype=jnp.int32)
        return stream._replace(ring=varying_like(stream.key, ring), solved=solved)

    def _solve_batch(self, keys: Array) -> Solved:
        instances, ((inputs, _, lengths), outputs) = self.solve(keys)
        first_states = jax.vmap(self.machine.init)(instances)
        return Solved(instances, first_states, inputs, outputs, lengths)

    def _solved_at_once(self, lanes: Array) -> int:
        """How many problems one top-up solves: half of what the rings hold."""
        return len(lanes) * (self.depth // 2)

    def _ahead(self, stream: ChunkState) -> Array:
        """The numbers of each lane's next problems, `[B, depth]`."""
        return stream.position.problem[:, None] + indices(self.depth)[None, :]

    def _is_solved(self, stream: ChunkState) -> Array:
        """Which of each lane's next problems are in its ring, `[B, depth]`."""
        return self._ahead(stream) < stream.solved[:, None]

    def _ends(self, stream: ChunkState) -> Array:
        """After how many more rows each lane's next problems end. An unsolved one adds no rows."""
        lengths = jnp.take_along_axis(stream.ring.length, self._ahead(stream) % self.depth, axis=1)
        left = lengths.at[:, 0].subtract(stream.position.row)
        left = jnp.where(self._is_solved(stream), left, 0)
        return jnp.cumsum(jnp.minimum(left, 2**26), axis=1)  # Far ends must not overflow.

    def _pick(self, ring: Tree, number: Array) -> Tree:
        """From arrays `[B, depth, ...]`, each lane's entry for the problem `number`, `[B]`."""
        at = number % self.depth
        return jax.tree.map(lambda leaf: jax.vmap(lambda own, i: own[i])(leaf, at), ring)
