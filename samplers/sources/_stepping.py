"""A task's problems, run one step at a time by the caller."""

import dataclasses
import functools
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.interpreters import partial_eval
from jax.sharding import NamedSharding
from numpy.typing import ArrayLike

from clrs_data.samplers.adjacency import edges_of
from clrs_data.samplers.algorithms import FixedPoint, Sweep
from clrs_data.samplers.engine import Lanes, SizedProblem, drivers
from clrs_data.samplers.ops import varying_like
from clrs_data.samplers.runtime import program
from clrs_data.samplers.sources import _fields, _refusals, _running, _soundness
from clrs_data.samplers.sources._keyed import (
    BATCH_AXES,
    added_inputs,
    sized_problems,
    void_unsolved,
)
from clrs_data.samplers.sources._setup import ProblemDraw, Setup
from clrs_data.specs import Features, Feedback


class _Runs(NamedTuple):
    """The arrays of a `RunState`, each `[B, ...]`."""

    sized: SizedProblem
    pos: Array | None  # Under `random_pos`.
    states: Any  # The algorithm's own pytree.
    lengths: Array  # The rows so far, the present one included. A void run's passes the bound.


class _Kept(NamedTuple):
    """Whether an intervention left alone what it must, as booleans `[B]`."""

    frame: Array  # The nodes and the edge list.
    unread_fields: dict[str, Array]  # Each field that no step reads.


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class RunState:
    """Where each run of a batch stands, as a pytree in which every leaf is `[B, ...]`.

    `jax.tree.map` may pick lanes from it, or choose lane by lane between two states. The leaves
    themselves are private: `Task.observe` reads them, and `Task.intervene` replaces the problems.
    """

    runs: _Runs
    task: Hashable = dataclasses.field(metadata={"static": True})
    sharding: NamedSharding | None = dataclasses.field(metadata={"static": True})

    @property
    def lanes(self) -> Lanes:
        """The batch's lanes, and the devices that they are split over."""
        return Lanes(len(self.runs.lengths), self.sharding)

    def __repr__(self) -> str:
        return f"RunState({self.task})"


def require_state_of(task: Hashable, state: object) -> None:
    """Refuses anything but a state of this task. Another algorithm's may have the same shapes."""
    if not isinstance(state, RunState):
        raise TypeError(f"state must come from task.start, got {type(state).__name__}.")
    if state.task != task:
        raise ValueError(f"The state is of {state.task}. Use that task, or start this one.")


def start(task: Hashable, setup: Setup, draw: ProblemDraw, lanes: Lanes) -> RunState:
    """The work of `Task.start`."""
    _running.require_room_for_edges(setup, draw, lanes, rows=1)
    runs = _start(draw, setup=setup, lanes=lanes, is_vouched=_refusals.vouch(setup, draw))
    return RunState(runs, task, lanes.sharding)


def step(setup: Setup, state: RunState) -> RunState:
    """The work of `Task.step`. The problems stay out of the program's result, which is a copy."""
    states, lengths = _on_lanes(state.runs, function=_step, setup=setup, lanes=state.lanes)
    return dataclasses.replace(state, runs=state.runs._replace(states=states, lengths=lengths))


def done(setup: Setup, state: RunState) -> Array:
    """The work of `Task.done`."""
    return _on_lanes(state.runs, function=_done, setup=setup, lanes=state.lanes)


def observe(setup: Setup, state: RunState) -> Feedback:
    """The work of `Task.observe`."""
    return _on_lanes(state.runs, function=_observe, setup=setup, lanes=state.lanes, axes=BATCH_AXES)


def intervene(setup: Setup, state: RunState, problems: Mapping[str, ArrayLike]) -> RunState:
    """The work of `Task.intervene`."""
    draw, lanes = _running.read_problems(setup, problems, state.sharding)
    if lanes != state.lanes:
        raise ValueError(
            f"There are {lanes.count} problems for {state.lanes.count} runs. Give one for each."
        )
    is_vouched = _refusals.vouch(setup, draw)
    runs, kept = _intervene(state.runs, draw, setup=setup, lanes=lanes, is_vouched=is_vouched)
    if not _refusals.is_traced(kept):
        _require_kept(setup, _refusals.on_host(kept))
    return dataclasses.replace(state, runs=runs)


def _require_kept(setup: Setup, kept: _Kept) -> None:
    """Refuses an intervention that changed what a run cannot follow."""
    if not kept.frame.all():
        raise ValueError(
            f"Problem {kept.frame.argmin()} has another length or other edges than its run. Keep "
            "the length, and in a sparse task change only weights, to values other than 0."
        )
    for name, is_kept in kept.unread_fields.items():
        if not is_kept.all():
            raise ValueError(
                f"Problem {is_kept.argmin()} has another {name!r} than its run, but {setup.name} "
                f"reads {name!r} only at its start. Keep it, or call start on the new problems."
            )


@program()
def _on_lanes(
    runs: _Runs,
    *,
    function: Callable[[Setup, _Runs], object],
    setup: Setup,
    lanes: Lanes,
    axes: object = 0,
) -> Any:
    """`function(setup, runs)` on each device's lanes. `axes` locates the lanes in its result."""
    return lanes.map(functools.partial(function, setup), (0,), axes)(runs)


@program()
def _start(draw: ProblemDraw, *, setup: Setup, lanes: Lanes, is_vouched: bool) -> _Runs:
    def on_device(draw: ProblemDraw) -> _Runs:
        draw, is_sound = _soundness.screened(setup, draw, is_vouched)
        sized = sized_problems(setup, draw.problem, draw.length)
        lengths = jnp.where(is_sound, jnp.int32(1), _void_length(setup))
        states = jax.vmap(setup.machine.init)(sized)
        return _Runs(sized, draw.pos, *varying_like(sized, (states, lengths)))

    return lanes.map(on_device, (0,), 0)(draw)


def _step(setup: Setup, runs: _Runs) -> tuple[object, Array]:
    states, has_ended = jax.vmap(setup.machine.advance)(runs.sized, runs.states)
    return states, runs.lengths + ~(has_ended | _is_void(setup, runs))


def _done(setup: Setup, runs: _Runs) -> Array:
    def has_ended(sized: SizedProblem, state: object) -> Array:
        return jnp.asarray(setup.machine.sized(sized).done(sized.problem, state))

    return jax.vmap(has_ended)(runs.sized, runs.states) | _is_void(setup, runs)


def _observe(setup: Setup, runs: _Runs) -> Feedback:
    machine = setup.machine
    inputs = jax.vmap(machine.inputs)(runs.sized)
    row = jax.vmap(machine.hints)(runs.sized, runs.states)
    outputs = jax.vmap(machine.outputs)(runs.sized, runs.states)
    features = Features(inputs, jax.tree.map(lambda x: x[None], row), runs.lengths)
    batch = setup.transforms.apply(
        machine.spec, Feedback(features, outputs), added_inputs(setup, runs.sized, runs.pos)
    )
    answered = void_unsolved(batch, _done(setup, runs), drivers.last_row(machine))
    return batch._replace(outputs=answered.outputs)


@program()
def _intervene(
    runs: _Runs, draw: ProblemDraw, *, setup: Setup, lanes: Lanes, is_vouched: bool
) -> tuple[_Runs, _Kept]:
    """The runs with other problems, and whether those problems keep what they must."""
    unread = _unread_fields(setup)

    def on_device(runs: _Runs, draw: ProblemDraw) -> tuple[_Runs, _Kept]:
        draw, is_sound = _soundness.screened(setup, draw, is_vouched)
        sized = sized_problems(setup, draw.problem, draw.length)
        kept = jax.vmap(functools.partial(_what_is_kept, unread))(runs.sized, sized)
        is_allowed = jnp.stack([is_sound, *jax.tree.leaves(kept)]).all(axis=0)
        states = jax.vmap(functools.partial(_caught_up, setup))(sized, runs.states)
        lengths = jnp.where(is_allowed, runs.lengths, _void_length(setup))
        return _Runs(sized, draw.pos, states, lengths), kept

    return lanes.map(on_device, (0, 0), 0)(runs, draw)


def _unread_fields(setup: Setup) -> list[str]:
    """The fields of a problem on which no later row or output depends, given a run's state."""
    machine = setup.machine

    def later_rows(problem: object, n: Array | None, state: object) -> object:
        sized = SizedProblem(machine.indexed(problem), n)
        after = machine.advance(sized, state)
        return after, machine.hints(sized, state), machine.outputs(sized, state)

    problem = setup.drawn_shapes.problem
    sized = setup.sized_shapes
    jaxpr = jax.make_jaxpr(later_rows)(problem, sized.n, jax.eval_shape(machine.init, sized)).jaxpr
    _, is_read = partial_eval.dce_jaxpr(jaxpr, [True] * len(jaxpr.outvars))
    # The problem's arrays are the first of the jaxpr's inputs.
    return [name for place, name in enumerate(_fields.by_name(problem)) if not is_read[place]]


def _what_is_kept(unread: list[str], old: SizedProblem, new: SizedProblem) -> _Kept:
    """Compares one problem with its replacement, in its frame and in the `unread` fields."""
    frame = _have_same_frame(old, new)
    before = _fields.by_name(old.problem)
    after = _fields.by_name(new.problem)
    return _Kept(frame, {name: jnp.array_equal(before[name], after[name]) for name in unread})


def _have_same_frame(old: SizedProblem, new: SizedProblem) -> Array:
    """Whether two problems have the same nodes and edge list, on which a state has its values."""
    is_same = jnp.bool_(True) if old.n is None else old.n == new.n
    old_edges = edges_of(old.problem)
    new_edges = edges_of(new.problem)
    if old_edges is None or new_edges is None:
        return is_same
    if old_edges.senders.shape != new_edges.senders.shape:
        raise ValueError(
            f"The edge lists have {len(new_edges.senders)} entries, and those of the runs "
            f"{len(old_edges.senders)}. Keep the senders and receivers."
        )
    has_same_senders = jnp.array_equal(old_edges.senders, new_edges.senders)
    return is_same & has_same_senders & jnp.array_equal(old_edges.receivers, new_edges.receivers)


def _caught_up(setup: Setup, sized: SizedProblem, state: object) -> object:
    """A state whose next row follows from this problem. A `Sweep` holds that row already."""
    if not isinstance(setup.machine.algorithm, FixedPoint) or not isinstance(state, Sweep):
        return state
    return setup.machine.step(sized, Sweep(state.shown, after=state.shown))


def _void_length(setup: Setup) -> int:
    return drivers.last_row(setup.machine) + 1


def _is_void(setup: Setup, runs: _Runs) -> Array:
    return runs.lengths >= _void_length(setup)
