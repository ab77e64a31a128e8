"""A task's compiled programs: problems, whole batches and chunk streams, from a key."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.adjacency import edges_of, is_listed, listed, map_edges
from clrs_data.samplers.engine import (
    ChunkState,
    Lanes,
    Position,
    SizedProblem,
    Stream,
    drivers,
)
from clrs_data.samplers.ops import indices
from clrs_data.samplers.random import draw_keyed, draw_with, threefry
from clrs_data.samplers.runtime import DONATE_FIRST, can_hold, program
from clrs_data.samplers.sources import _stream_state
from clrs_data.samplers.sources._setup import ProblemDraw, Setup
from clrs_data.samplers.transforms import random_pos
from clrs_data.specs import NODE_MASK, Features, Feedback

# Keys of their own leave the problems alone.
_POS_STREAM = 2**32 - 1
_LENGTH_STREAM = 2**32 - 2
REDRAW_STREAM = 2**32 - 3
BATCH_AXES = Feedback(Features(inputs=0, hints=1, lengths=0), outputs=0)  # type: ignore[arg-type]


@program()
def problems(key: Array, length: Array | None, *, setup: Setup, lanes: Lanes) -> ProblemDraw:
    def local(key: Array, length: Array | None) -> ProblemDraw:
        return draw_problems(setup, sample_keys(key, lanes.local()), length)

    return lanes.map(local, (None, 0), 0)(threefry.from_jax_key(key), _per_lane(length, lanes))


@program()
def run(drawn: ProblemDraw, *, setup: Setup, lanes: Lanes, rows: int | None) -> Feedback:
    def local(drawn: ProblemDraw) -> Feedback:
        drawn, sound = _in_order(setup, drawn) if setup.machine.sparse else (drawn, True)
        if setup.mixture:  # It will run at another length.
            sound &= jnp.isin(drawn.length, jnp.array(setup.mixture.lengths))  # type: ignore[arg-type]
        features, outputs = solve_problems(setup, drawn, rows)
        lengths = jnp.where(sound, features.lengths, drivers.last_row(setup.machine) + 1)
        return Feedback(features._replace(lengths=lengths), outputs)

    cast = jax.tree.map(
        lambda given, like: jnp.asarray(given, like.dtype), drawn, setup.drawn_shapes
    )
    return lanes.map(local, (0,), BATCH_AXES)(cast)


@program(**DONATE_FIRST)
def sample(
    into: Feedback | None,
    key: Array,
    length: Array | None,
    *,
    setup: Setup,
    lanes: Lanes,
    rows: int | None,
) -> Feedback:
    def local(key: Array, length: Array | None) -> Feedback:
        return solve_problems(
            setup, draw_problems(setup, sample_keys(key, lanes.local()), length), rows
        )

    mapped = lanes.map(local, (None, 0), BATCH_AXES)
    batch = mapped(threefry.from_jax_key(key), _per_lane(length, lanes))
    if into is not None and not can_hold(into, batch):
        raise ValueError("into has other shapes. Pass a batch of this task, with these arguments.")
    return batch


@program()
def numbered_samples(key: Array, numbers: Array, *, setup: Setup, rows: int | None) -> Feedback:
    return solve_problems(
        setup, draw_problems(setup, sample_keys(threefry.from_jax_key(key), numbers), None), rows
    )


@program()
def new_pos(key: Array, pos: Array, real: Array | None) -> Array:
    """Random positions for a batch whose own are `pos`, `[B, n]`."""
    return _random_pos(sample_keys(threefry.from_jax_key(key), indices(len(pos))), pos, real)


@program()
def stream_at(
    key: Array, position: Position | None, *, setup: Setup, lanes: Lanes
) -> dict[str, Array]:
    """A chunk stream's state: at its start, or at a position `[B]`."""

    def local(key: Array, position: Position | None) -> ChunkState:
        stream, numbers = _stream(setup), lanes.local()
        if position is None:
            return stream.start(key, numbers)
        return stream.seek(key, numbers, jax.tree.map(lambda x: x[numbers], position))

    state = lanes.map(local, (None, None), 0)(threefry.from_jax_key(key), position)
    return _stream_state.flat(setup.name, state)


def _next_chunk(
    state: dict[str, Array], *, setup: Setup, lanes: Lanes, length: int
) -> tuple[dict[str, Array], Feedback]:
    stream = _stream(setup)

    def local(state: ChunkState) -> tuple[ChunkState, Feedback]:
        state, chunk = stream.chunk(state, length)
        return state, setup.transforms.apply(setup.machine.spec, chunk, {})

    like = jax.eval_shape(lambda: stream.start(jnp.zeros(2, jnp.uint32), indices(lanes.per_device)))
    after, chunk = lanes.map(local, (0,), (0, 1))(_stream_state.nested(setup.name, state, like))
    return _stream_state.flat(setup.name, after), chunk


next_chunk = program()(_next_chunk)


@program(donate_argnums=(0, 1), keep_unused=True)
def consume_stream(
    into: Feedback | None, state: dict[str, Array], *, setup: Setup, lanes: Lanes, length: int
) -> tuple[dict[str, Array], Feedback, Position, Array]:
    """As `next_chunk`, in the memory of the old state. The position and `overran` outlive it."""
    after, chunk = _next_chunk(state, setup=setup, lanes=lanes, length=length)
    return after, chunk, *_stream_state.progress(setup.name, after)


def sample_keys(key: Array, numbers: Array) -> Array:
    return jax.vmap(threefry.fold_in, (None, 0))(key, numbers)


def _per_lane(length: Array | None, lanes: Lanes) -> Array | None:
    return None if length is None else jnp.broadcast_to(length, (lanes.count,))


def draw_problems(setup: Setup, keys: Array, length: Array | None) -> ProblemDraw:
    machine, mixture = setup.machine, setup.mixture
    if mixture is None:
        problem = draw_keyed(setup.distribution, keys)
    else:
        if length is None:
            part = jax.vmap(lambda key: mixture.pick(threefry.fold_in(key, _LENGTH_STREAM)[0]))(
                keys
            )
        else:
            part = jax.vmap(mixture.part_of)(length)
        draw = functools.partial(mixture.draw, padding=machine.algorithm.padding_value)
        length = jnp.array(mixture.lengths, jnp.int32)[part]
        problem = jax.vmap(machine.cleared)(
            SizedProblem(jax.vmap(draw)(keys, part), setup.real_nodes(length))
        ).problem
    if not setup.draws_pos:
        return ProblemDraw(problem, length, None)
    posed = sized_problems(setup, problem, length)
    plain = jax.vmap(lambda one: machine.probe(one, "pos", machine.constants(one)["pos"]))(posed)
    return ProblemDraw(problem, length, _random_pos(keys, plain.data, _real(setup, posed)))


def sized_problems(setup: Setup, problem: Any, length: Array | None) -> SizedProblem:
    machine = setup.machine
    problem = jax.vmap(machine.indexed)(problem) if machine.sparse else problem
    return jax.vmap(machine.cleared)(SizedProblem(problem, setup.real_nodes(length)))


def _in_order(setup: Setup, drawn: ProblemDraw) -> tuple[ProblemDraw, Any]:
    """Users' edges as the engine needs them, and whether each sample's all found a place."""
    edges: Any = edges_of(drawn.problem)
    (count, capacity), n = edges.senders.shape, setup.num_nodes
    reals: Any = jnp.full(count, n) if setup.mixture is None else setup.real_nodes(drawn.length)
    two_way = setup.algorithm.two_way

    def sort() -> tuple[Any, Array]:
        return jax.vmap(lambda one, real: listed(one, n, real, capacity, two_way))(edges, reals)

    if two_way:  # Looking for the reverses takes as long.
        ordered, sound = sort()
    else:
        ready = jax.vmap(is_listed)(edges, reals)
        ordered, sound = lax.cond(ready.all(), lambda: (edges, ready), sort)
    return drawn._replace(problem=map_edges(lambda _: ordered, drawn.problem)), sound


def _real(setup: Setup, posed: SizedProblem) -> Array | None:
    return None if posed.n is None else indices(setup.num_nodes)[None, :] < posed.n[:, None]


def _random_pos(keys: Array, pos: Array, real: Array | None) -> Array:
    def uniform(key: Array) -> Array:
        key = threefry.fold_in(key, _POS_STREAM)
        return draw_with(lambda random: random.uniform(pos.shape[1:]), key)

    return random_pos(pos, jax.vmap(uniform)(keys), real, jnp).astype(jnp.float32)


def solve_problems(setup: Setup, drawn: ProblemDraw, rows: int | None) -> Feedback:
    machine, spec = setup.machine, setup.machine.spec
    posed = sized_problems(setup, drawn.problem, drawn.length)
    real, inputs = _real(setup, posed), {}
    if drawn.pos is not None:
        inputs["pos"] = drawn.pos if real is None else jnp.where(real, drawn.pos, 0)
    if setup.transforms.moves_pred(spec):
        pred = jax.vmap(lambda one: machine.probe(one, "pred_h", machine.constants(one)["pred_h"]))
        inputs["pred"] = pred(posed).data
    if real is not None:
        inputs[NODE_MASK] = real.astype(jnp.float32)
    return setup.transforms.apply(spec, drivers.record(machine, posed, rows), inputs)


def _stream(setup: Setup) -> Stream:
    return Stream(setup.machine, functools.partial(_solve, setup=setup), setup.ring_depth)


@program()  # A stream traces it several times.
def _solve(keys: Array, *, setup: Setup) -> tuple[SizedProblem, Feedback]:
    drawn = draw_problems(setup, keys, None)
    return sized_problems(setup, drawn.problem, drawn.length), solve_problems(setup, drawn, None)
