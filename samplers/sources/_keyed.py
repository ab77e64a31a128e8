"""A task's compiled programs: problems, whole batches and chunk streams, from a key."""

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from clrs_data.samplers.adjacency import edges_of, is_listed, listed, map_edges
from clrs_data.samplers.engine import (
    ChunkState,
    Lanes,
    Posed,
    Position,
    Stream,
    abstract_problem,
    drivers,
)
from clrs_data.samplers.ops import indices
from clrs_data.samplers.random import draw_keyed, draw_with, threefry
from clrs_data.samplers.runtime import DONATE_FIRST, can_hold, program
from clrs_data.samplers.sources import _stream_state
from clrs_data.samplers.transforms import random_pos
from clrs_data.specs import NODE_MASK, Features, Feedback

if TYPE_CHECKING:
    from clrs_data.samplers.sources._task import Task

_POS_STREAM, _LENGTH_STREAM = 2**32 - 1, 2**32 - 2  # Keys of their own leave the problems alone.
_BATCH_AXES = Feedback(Features(inputs=0, hints=1, lengths=0), outputs=0)  # type: ignore[arg-type]


class Drawn(NamedTuple):
    """All that is random about samples `[B, ...]`."""

    problem: Any
    length: Array | None  # In a mixed task.
    pos: Array | None  # Under `random_pos`.


@program()
def problems(key: Array, length: Array | None, *, task: "Task", lanes: Lanes) -> Drawn:
    def local(key: Array, length: Array | None) -> Drawn:
        return _draw(task, _keys(key, lanes.local()), length)

    return lanes.map(local, (None, 0), 0)(threefry.from_jax_key(key), _per_lane(length, lanes))


@program()
def run(drawn: Drawn, *, task: "Task", lanes: Lanes, rows: int | None) -> Feedback:
    def local(drawn: Drawn) -> Feedback:
        drawn, sound = _in_order(task, drawn) if task._machine.sparse else (drawn, True)
        if task._mixture:  # It will run at another length.
            sound &= jnp.isin(drawn.length, jnp.array(task._mixture.lengths))  # type: ignore[arg-type]
        features, outputs = _run(task, drawn, rows)
        lengths = jnp.where(sound, features.lengths, drivers.last_row(task._machine) + 1)
        return Feedback(features._replace(lengths=lengths), outputs)

    cast = jax.tree.map(lambda given, like: jnp.asarray(given, like.dtype), drawn, shapes(task))
    return lanes.map(local, (0,), _BATCH_AXES)(cast)


@program(**DONATE_FIRST)
def sample(
    into: Feedback | None,
    key: Array,
    length: Array | None,
    *,
    task: "Task",
    lanes: Lanes,
    rows: int | None,
) -> Feedback:
    def local(key: Array, length: Array | None) -> Feedback:
        return _run(task, _draw(task, _keys(key, lanes.local()), length), rows)

    mapped = lanes.map(local, (None, 0), _BATCH_AXES)
    batch = mapped(threefry.from_jax_key(key), _per_lane(length, lanes))
    if into is not None and not can_hold(into, batch):
        raise ValueError("into has other shapes. Pass a batch of this task, with these arguments.")
    return batch


@program()
def numbered_samples(key: Array, numbers: Array, *, task: "Task", rows: int | None) -> Feedback:
    return _run(task, _draw(task, _keys(threefry.from_jax_key(key), numbers), None), rows)


@program()
def new_pos(key: Array, pos: Array, real: Array | None) -> Array:
    """Random positions for a batch whose own are `pos`, `[B, n]`."""
    return _random_pos(_keys(threefry.from_jax_key(key), indices(len(pos))), pos, real)


@program()
def stream_at(
    key: Array, position: Position | None, *, task: "Task", lanes: Lanes
) -> dict[str, Array]:
    """A chunk stream's state: at its start, or at a position `[B]`."""

    def local(key: Array, position: Position | None) -> ChunkState:
        stream, numbers = _stream(task), lanes.local()
        if position is None:
            return stream.start(key, numbers)
        return stream.seek(key, numbers, jax.tree.map(lambda x: x[numbers], position))

    state = lanes.map(local, (None, None), 0)(threefry.from_jax_key(key), position)
    return _stream_state.flat(task.name, state)


def _next_chunk(
    state: dict[str, Array], *, task: "Task", lanes: Lanes, length: int
) -> tuple[dict[str, Array], Feedback]:
    stream = _stream(task)

    def local(state: ChunkState) -> tuple[ChunkState, Feedback]:
        state, chunk = stream.chunk(state, length)
        return state, task._transforms.apply(task._machine.spec, chunk, {})

    like = jax.eval_shape(lambda: stream.start(jnp.zeros(2, jnp.uint32), indices(lanes.per_device)))
    after, chunk = lanes.map(local, (0,), (0, 1))(_stream_state.nested(task.name, state, like))
    return _stream_state.flat(task.name, after), chunk


next_chunk = program()(_next_chunk)


@program(donate_argnums=(0, 1), keep_unused=True)
def consume_stream(
    into: Feedback | None, state: dict[str, Array], *, task: "Task", lanes: Lanes, length: int
) -> tuple[dict[str, Array], Feedback, Position, Array]:
    """As `next_chunk`, in the memory of the old state. The position and `overran` outlive it."""
    after, chunk = _next_chunk(state, task=task, lanes=lanes, length=length)
    return after, chunk, *_stream_state.progress(task.name, after)


def shapes(task: "Task") -> Drawn:
    """The shapes and dtypes of one sample's draws."""
    length = jax.ShapeDtypeStruct((), jnp.int32) if task._mixture else None
    pos = jax.ShapeDtypeStruct((task.num_nodes,), jnp.float32)
    return Drawn(abstract_problem(task._distribution), length, pos if _has_pos(task) else None)  # type: ignore[arg-type]


def _has_pos(task: "Task") -> bool:
    return task._transforms.random_pos and "pos" in task._algorithm.spec


def _keys(key: Array, numbers: Array) -> Array:
    return jax.vmap(threefry.fold_in, (None, 0))(key, numbers)


def _per_lane(length: Array | None, lanes: Lanes) -> Array | None:
    return None if length is None else jnp.broadcast_to(length, (lanes.count,))


def _draw(task: "Task", keys: Array, length: Array | None) -> Drawn:
    machine, mixture = task._machine, task._mixture
    if mixture is None:
        problem = draw_keyed(task._distribution, keys)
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
            Posed(jax.vmap(draw)(keys, part), sizes(task, length))
        ).problem
    if not _has_pos(task):
        return Drawn(problem, length, None)
    posed = _posed(task, problem, length)
    plain = jax.vmap(lambda one: machine.probe(one, "pos", machine.constants(one)["pos"]))(posed)
    return Drawn(problem, length, _random_pos(keys, plain.data, _real(task, posed)))


def sizes(task: "Task", length: Any) -> Array | None:
    if task._mixture is None:
        return None
    return jnp.array(task._mixture.sizes, jnp.int32)[jax.vmap(task._mixture.part_of)(length)]


def _posed(task: "Task", problem: Any, length: Array | None) -> Posed:
    machine = task._machine
    problem = jax.vmap(machine.indexed)(problem) if machine.sparse else problem
    return jax.vmap(machine.cleared)(Posed(problem, sizes(task, length)))


def _in_order(task: "Task", drawn: Drawn) -> tuple[Drawn, Any]:
    """Users' edges as the engine needs them, and whether each sample's all found a place."""
    edges: Any = edges_of(drawn.problem)
    (count, capacity), n = edges.senders.shape, task.num_nodes
    reals: Any = jnp.full(count, n) if task._mixture is None else sizes(task, drawn.length)
    two_way = task._algorithm.two_way

    def sort() -> tuple[Any, Array]:
        return jax.vmap(lambda one, real: listed(one, n, real, capacity, two_way))(edges, reals)

    if two_way:  # Looking for the reverses takes as long.
        ordered, sound = sort()
    else:
        ready = jax.vmap(is_listed)(edges, reals)
        ordered, sound = lax.cond(ready.all(), lambda: (edges, ready), sort)
    return drawn._replace(problem=map_edges(lambda _: ordered, drawn.problem)), sound


def _real(task: "Task", posed: Posed) -> Array | None:
    return None if posed.n is None else indices(task.num_nodes)[None, :] < posed.n[:, None]


def _random_pos(keys: Array, pos: Array, real: Array | None) -> Array:
    def uniform(key: Array) -> Array:
        key = threefry.fold_in(key, _POS_STREAM)
        return draw_with(lambda random: random.uniform(pos.shape[1:]), key)

    return random_pos(pos, jax.vmap(uniform)(keys), real, jnp).astype(jnp.float32)


def _run(task: "Task", drawn: Drawn, rows: int | None) -> Feedback:
    machine, spec = task._machine, task._machine.spec
    posed = _posed(task, drawn.problem, drawn.length)
    real, inputs = _real(task, posed), {}
    if drawn.pos is not None:
        inputs["pos"] = drawn.pos if real is None else jnp.where(real, drawn.pos, 0)
    if task._transforms.moves_pred(spec):
        pred = jax.vmap(lambda one: machine.probe(one, "pred_h", machine.constants(one)["pred_h"]))
        inputs["pred"] = pred(posed).data
    if real is not None:
        inputs[NODE_MASK] = real.astype(jnp.float32)
    return task._transforms.apply(spec, drivers.record(machine, posed, rows), inputs)


def _stream(task: "Task") -> Stream:
    return Stream(task._machine, functools.partial(_solve, task=task), task._ring_depth)


@program()  # A stream traces it several times.
def _solve(keys: Array, *, task: "Task") -> tuple[Posed, Feedback]:
    drawn = _draw(task, keys, None)
    return _posed(task, drawn.problem, drawn.length), _run(task, drawn, None)
