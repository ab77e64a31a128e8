"""A task's compiled programs: problems, whole batches and chunk streams, from a key."""

import dataclasses
import functools
import math

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.distributions import RandomGraphs, families
from clrs_data.samplers.engine import (
    ChunkState,
    Lanes,
    Position,
    SizedProblem,
    Stream,
    drivers,
    most_work_of,
)
from clrs_data.samplers.ops import Bool, indices
from clrs_data.samplers.random import Mixture, draw_keyed, draw_with, threefry
from clrs_data.samplers.runtime import DONATE_FIRST, can_hold, program
from clrs_data.samplers.sources import _stream_state
from clrs_data.samplers.sources._setup import ProblemDraw, Setup
from clrs_data.samplers.transforms import random_pos
from clrs_data.specs import NODE_MASK, AnyArray, DataPoint, Features, Feedback

# These are folded into a sample's key, so that drawing its pos or length leaves its problem alone.
_POS_STREAM = 2**32 - 1
_LENGTH_STREAM = 2**32 - 2
REDRAW_STREAM = 2**32 - 3

_STEPS_PER_DRAW = 32  # Hashing a problem's random words takes about as long as so many steps.

BATCH_AXES = Feedback(Features(inputs=0, hints=1, lengths=0), outputs=0)  # type: ignore[arg-type]
"""Where each part of a batch has its lanes, as `vmap` takes it."""


def _work_of_drawing(*arrays: object, setup: Setup, lanes: Lanes) -> int:
    return most_work_of(setup.sizes, lanes.count, _STEPS_PER_DRAW, None)


def _work_of_solving(*arrays: object, setup: Setup, lanes: Lanes, rows: int | None) -> int:
    return most_work_of(setup.sizes, lanes.count, setup.machine.max_steps, rows)


def _work_of_sampling(
    into: Feedback | None, *arrays: object, setup: Setup, lanes: Lanes, rows: int | None
) -> float:
    if into is not None:  # Whoever reuses memory is drawing many batches.
        return math.inf
    return most_work_of(setup.sizes, lanes.count, _STEPS_PER_DRAW + setup.machine.max_steps, rows)


def _solves_as_drawn(*, setup: Setup, **_: object) -> bool:
    """Whether drawing and solving give the same bits as two programs and as one.

    In one program, XLA could fuse a draw's last product into the algorithm's first sum. A built-in
    graph algorithm adds weights only inside its loop, which reads them from memory.
    """
    is_graph = isinstance(setup.distribution, RandomGraphs | families.TaskGraphs)
    return is_graph and not setup.arguments.has_own_code


@program(_work_of_drawing)
def problems(key: Array, length: Array | None, *, setup: Setup, lanes: Lanes) -> ProblemDraw:
    """The program of `Task.problems`."""

    def on_device(key: Array, length: Array | None) -> ProblemDraw:
        return draw_problems(setup, sample_keys(key, lanes.local()), length)

    mapped = lanes.map(on_device, (None, 0), 0)
    return mapped(threefry.from_jax_key(key), _per_lane(length, lanes))


@program(_work_of_solving)
def _solve_drawn(draw: ProblemDraw, *, setup: Setup, lanes: Lanes, rows: int | None) -> Feedback:
    """The batch of what `problems` gave."""
    return lanes.map(functools.partial(solve_problems, setup, rows=rows), (0,), BATCH_AXES)(draw)


@program(_work_of_sampling, _solves_as_drawn, **DONATE_FIRST)
def sample(
    into: Feedback | None,
    key: Array,
    length: Array | None,
    *,
    setup: Setup,
    lanes: Lanes,
    rows: int | None,
) -> Feedback:
    """The program of `Task.sample`."""
    draw = problems(key, length, setup=setup, lanes=lanes)
    batch = _solve_drawn(draw, setup=setup, lanes=lanes, rows=rows)
    if into is not None and not can_hold(into, batch):
        raise ValueError("into has other shapes. Pass a batch of this task, with these arguments.")
    return batch


@program()
def numbered_samples(key: Array, numbers: Array, *, setup: Setup, rows: int | None) -> Feedback:
    """The samples that have these `numbers` `[B]` in any large enough batch of this key."""
    keys = sample_keys(threefry.from_jax_key(key), numbers)
    return solve_problems(setup, draw_problems(setup, keys, None), rows)


@program()
def new_pos(key: Array, pos: AnyArray, real: AnyArray | None) -> Array:
    """Random positions for a batch whose own are `pos`, `[B, n]`."""
    keys = sample_keys(threefry.from_jax_key(key), indices(len(pos)))
    return _random_pos(keys, pos, real)


@program()
def stream_at(
    key: Array, position: Position | None, *, setup: Setup, lanes: Lanes
) -> dict[str, Array]:
    """A chunk stream's state at its start, or at a position `[B]` that `Stream.start_at` takes."""

    def on_device(key: Array, position: Position | None) -> ChunkState:
        numbers = lanes.local()
        if position is None:
            return _stream(setup).start(key, numbers)
        return _stream(setup).start_at(key, numbers, jax.tree.map(lambda x: x[numbers], position))

    state = lanes.map(on_device, (None, None), 0)(threefry.from_jax_key(key), position)
    return _stream_state.flatten(setup.name, state)


def _next_chunk(
    state: dict[str, Array], *, setup: Setup, lanes: Lanes, length: int
) -> tuple[dict[str, Array], Feedback]:
    """A stream's next state, and its next chunk of `length` rows."""
    stream = _stream(setup)

    def on_device(state: ChunkState) -> tuple[ChunkState, Feedback]:
        state, chunk = stream.chunk(state, length)
        return state, setup.transforms.apply(setup.machine.spec, chunk, {})

    like = jax.eval_shape(lambda: stream.start(jnp.zeros(2, jnp.uint32), indices(lanes.per_device)))
    before = _stream_state.unflatten(setup.name, state, like)
    after, chunk = lanes.map(on_device, (0,), (0, 1))(before)
    return _stream_state.flatten(setup.name, after), chunk


next_chunk = program()(_next_chunk)


@program(donate_argnums=(0, 1), keep_unused=True)
def consume_stream(
    into: Feedback | None, state: dict[str, Array], *, setup: Setup, lanes: Lanes, length: int
) -> tuple[dict[str, Array], Feedback, Position, Array]:
    """As `next_chunk`, in the memory of the old state and of `into`.

    It also gives the new state's `progress` in arrays of their own, which outlive that state.
    """
    after, chunk = _next_chunk(state, setup=setup, lanes=lanes, length=length)
    position, overran = _stream_state.progress(setup.name, after)
    return after, chunk, position, overran


def sample_keys(key: Array, numbers: Array) -> Array:
    """The keys `[B, 2]` of the samples with these numbers."""
    return jax.vmap(threefry.fold_in, (None, 0))(key, numbers)


def draw_problems(setup: Setup, keys: Array, length: Array | None) -> ProblemDraw:
    """One problem for each key. A mixed task picks each one's length, unless `length` gives it."""
    if setup.mixture is None:
        problem = draw_keyed(setup.distribution, keys)
    else:
        problem, length = _draw_mixed(setup, setup.mixture, keys, length)
    if not setup.draws_pos:
        return ProblemDraw(problem, length, None)
    sized = sized_problems(setup, problem, length)
    pos = _random_pos(keys, _constant_probe(setup, sized, "pos"), _node_mask(setup, sized))
    return ProblemDraw(problem, length, pos)


def sized_problems(setup: Setup, problem: object, length: Array | None) -> SizedProblem:
    """Problems `[B, ...]` as the machine takes them: with their sizes, tables and clean padding."""
    machine = setup.machine
    if machine.sparse:
        problem = jax.vmap(machine.indexed)(problem)
    return jax.vmap(machine.cleared)(SizedProblem(problem, setup.real_nodes(length)))


def solve_problems(
    setup: Setup, draw: ProblemDraw, rows: int | None, is_sound: Bool = True
) -> Feedback:
    """The batch of these problems, with `rows` rows of hints and the task's transforms.

    A sample that was stopped at the bound, or that `is_sound` `[B]` does not mark, is made void.
    """
    spec = setup.machine.spec
    sized = sized_problems(setup, draw.problem, draw.length)
    inputs = added_inputs(setup, sized, draw.pos)
    batch = setup.transforms.apply(spec, drivers.record(setup.machine, sized, rows), inputs)
    return void_unsolved(batch, is_sound, drivers.last_row(setup.machine))


def added_inputs(setup: Setup, sized: SizedProblem, pos: Array | None) -> dict[str, Array]:
    """The inputs that a task's transforms add or replace."""
    real = _node_mask(setup, sized)
    inputs = {}
    if pos is not None:
        inputs["pos"] = pos if real is None else jnp.where(real, pos, 0)
    if setup.transforms.moves_pred(setup.machine.spec):
        inputs["pred"] = _constant_probe(setup, sized, "pred_h")
    if real is not None:
        inputs[NODE_MASK] = real.astype(jnp.float32)
    return inputs


def void_unsolved(batch: Feedback, is_sound: Bool, bound: int) -> Feedback:
    """The batch, in which a sample that is unsound or passed the bound has no answer.

    Its length is `bound + 1`. Its outputs are NaN where they are floats and -1 where they are
    pointers, so that no loss or score can take them for the truth.
    """
    lengths = jnp.where(is_sound, batch.features.lengths, bound + 1)
    is_void = lengths > bound

    def voided(probe: DataPoint) -> DataPoint:
        blank = jnp.nan if jnp.issubdtype(probe.data.dtype, jnp.floating) else -1
        mask = jnp.expand_dims(is_void, tuple(range(1, probe.data.ndim)))
        return dataclasses.replace(probe, data=jnp.where(mask, blank, probe.data))

    return Feedback(batch.features._replace(lengths=lengths), tuple(map(voided, batch.outputs)))


def _per_lane(length: Array | None, lanes: Lanes) -> Array | None:
    return None if length is None else jnp.broadcast_to(length, (lanes.count,))


def _draw_mixed(
    setup: Setup, mixture: Mixture, keys: Array, length: Array | None
) -> tuple[object, Array]:
    """Padded problems `[B, ...]`, and their lengths `[B]`."""

    def pick_part(key: Array) -> Array:
        return mixture.pick(threefry.fold_in(key, _LENGTH_STREAM)[0])

    part = jax.vmap(pick_part)(keys) if length is None else jax.vmap(mixture.part_of)(length)
    length = jnp.array(mixture.lengths, jnp.int32)[part]
    draw = functools.partial(mixture.draw, padding=setup.machine.algorithm.padding_value)
    sized = SizedProblem(jax.vmap(draw)(keys, part), setup.real_nodes(length))
    return jax.vmap(setup.machine.cleared)(sized).problem, length


def _node_mask(setup: Setup, sized: SizedProblem) -> Array | None:
    """Booleans `[B, n]` that are false on the padding, or None if there is none."""
    return None if sized.n is None else indices(setup.num_nodes)[None, :] < sized.n[:, None]


def _constant_probe(setup: Setup, sized: SizedProblem, name: str) -> Array:
    """The values `[B, ...]` of an input, or of a hint that never changes."""
    machine = setup.machine

    def of_one(sized: SizedProblem) -> DataPoint:
        return machine.probe(sized, name, machine.constants(sized)[name])

    return jnp.asarray(jax.vmap(of_one)(sized).data)


def _random_pos(keys: Array, pos: AnyArray, real: AnyArray | None) -> Array:
    """Sorted random numbers `[B, n]` in place of the evenly spaced `pos`."""

    def uniform(key: Array) -> Array:
        key = threefry.fold_in(key, _POS_STREAM)
        return draw_with(lambda random: random.uniform(pos.shape[1:]), key)

    return random_pos(pos, jax.vmap(uniform)(keys), real, jnp).astype(jnp.float32)


def _stream(setup: Setup) -> Stream:
    return Stream(setup.machine, functools.partial(_solve, setup=setup), setup.ring_depth)


@program()  # A stream calls it in several places, and a program is traced only once.
def _solve(keys: Array, *, setup: Setup) -> tuple[SizedProblem, Feedback]:
    """The problems of these keys, and their batch without hints."""
    draw = draw_problems(setup, keys, None)
    return sized_problems(setup, draw.problem, draw.length), solve_problems(setup, draw, None)
