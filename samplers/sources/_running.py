"""`Task.run`: a user's problems, checked and then solved."""

from collections.abc import Mapping

import jax
from jax.sharding import NamedSharding
from numpy.typing import ArrayLike

from clrs_data.samplers.engine import Lanes, most_work_of
from clrs_data.samplers.runtime import memory, program
from clrs_data.samplers.sources import _fields, _keyed, _refusals, _soundness
from clrs_data.samplers.sources._setup import ProblemDraw, Setup
from clrs_data.specs import SENDERS, Feedback


def read_problems(
    setup: Setup, problems: Mapping[str, ArrayLike], sharding: NamedSharding | None
) -> tuple[ProblemDraw, Lanes]:
    """A user's problems, with their names, shapes and dtypes checked, and their lanes."""
    draw, batch_size = _fields.from_fields(problems, setup.drawn_shapes)
    if sharding is None and any(jax.typeof(jax.tree.leaves(draw)[0]).sharding.spec):
        raise ValueError("The problems are split over devices. Pass their sharding= too.")
    return draw, Lanes(batch_size, sharding)


def require_room_for_edges(setup: Setup, draw: ProblemDraw, lanes: Lanes, rows: int | None) -> None:
    """Refuses edge lists that pass the memory limit. A user's may be longer than the task's own."""
    if not setup.is_sparse:
        return
    (own_edges,) = _fields.to_fields(setup.drawn_shapes)[SENDERS].shape
    growth = max(_fields.to_fields(draw)[SENDERS].shape[1] / own_edges, 1)
    needed = int(growth * setup.sizes.of_batch(lanes.per_device, rows or 0))
    memory.require(needed, "Running these edges", "Use a smaller batch, or fewer rows")


def run(setup: Setup, draw: ProblemDraw, lanes: Lanes, rows: int | None) -> Feedback:
    """Solves the problems. A bad one is refused if the host can see it, and otherwise is void."""
    require_room_for_edges(setup, draw, lanes, rows)
    is_vouched = _refusals.vouch(setup, draw)
    batch = _run(draw, setup=setup, lanes=lanes, rows=rows, is_vouched=is_vouched)
    _refusals.require_no_overflow(setup, draw, batch)
    return batch


def _work(*arrays: object, setup: Setup, lanes: Lanes, rows: int | None, is_vouched: bool) -> int:
    return most_work_of(setup.sizes, lanes.count, setup.machine.max_steps, rows)


@program(_work)
def _run(
    draw: ProblemDraw, *, setup: Setup, lanes: Lanes, rows: int | None, is_vouched: bool
) -> Feedback:
    def on_device(draw: ProblemDraw) -> Feedback:
        draw, is_sound = _soundness.screened(setup, draw, is_vouched)
        return _keyed.solve_problems(setup, draw, rows, is_sound)

    return lanes.map(on_device, (0,), _keyed.BATCH_AXES)(draw)
