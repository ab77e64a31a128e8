"""What a chunk stream's lanes take from one call of `unroll` to the next."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import NamedSharding

from clrs_data.samplers.runtime import checks, own_transfers
from clrs_data.samplers.sources import Task, require_task
from clrs_data.specs import Stage, names_in
from clrs_data.supervision._task_shapes import shapes_of

_MODES = ("soft", "hard", "none")


class Carry(NamedTuple):
    """What each lane's next step starts from: the model's state, and the hints that it will see."""

    hidden: Any
    hints: dict[str, Array]


def initial_carry(
    hidden: object, task: Task, mode: str = "soft", *, sharding: NamedSharding | None = None
) -> Carry:
    """The carry for a chunk stream's first chunk, in the shapes of all the later ones.

    So a jitted update compiles once, and a checkpoint can be restored into it. Its floats are NaN.
    A new stream reads none of them, and one that is resumed without its own carry gets NaN logits.
    So keep one carry for each task, and save it with the loader's state.

    Args:
      hidden: The model's state, as for `unroll`. Its arrays `[B, ...]` give the number of lanes.
      task: The stream's task.
      mode: As for `unroll`.
      sharding: The stream's, if its lanes are split over devices.
    """
    require_task(task)
    require_mode(mode)
    lanes = {np.shape(leaf)[:1] for leaf in jax.tree.leaves(hidden)}
    if len(lanes) != 1 or lanes == {()}:
        raise ValueError(
            "hidden must have at least one array, and each must start with the batch size. A model "
            "without a state can carry zeros [B]."
        )
    (leading,) = lanes
    shapes = shapes_of(task).logits
    names = () if mode == "none" else names_in(task.spec, Stage.HINT)
    with own_transfers():
        hints = {name: jnp.zeros(leading + shapes[name], jnp.float32) for name in names}
        return jax.tree.map(unknown_like, jax.device_put(Carry(hidden, hints), sharding))


def unknown_like(values: Array) -> Array:
    """NaN in the shape of an array of floats. Any other array stays as it is."""
    if not jnp.issubdtype(values.dtype, jnp.floating):
        return values
    with jax.debug_nans(False):  # These are meant.
        return jnp.full_like(values, jnp.nan, values.dtype)


def require_mode(mode: str) -> None:
    """Refuses anything but a way to feed hints back."""
    if mode not in _MODES:
        raise ValueError(checks.unknown("mode", mode, _MODES))
