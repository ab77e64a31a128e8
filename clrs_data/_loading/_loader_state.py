"""The stored form of a `Loader`'s state. docs/reproducibility.md describes it."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np

from clrs_data._loading._turns import Turns
from clrs_data.samplers.engine import Position
from clrs_data.samplers.random import threefry
from clrs_data.samplers.runtime import checks, own_transfers, uses_x64
from clrs_data.samplers.sources import (
    Task,
    as_json,
    has_own_code,
    resolved_options,
    sample_bytes,
    settings_differences,
)

VERSION = 1

_SKETCHED_SAMPLES, _SKETCHED_BYTES = 256, 2**24
_ROUNDING = 1e-5  # By what share of its norm a field may differ on another machine.


def settings(tasks: Sequence[Task], **arguments: Any) -> dict[str, Any]:
    """Everything that determines a loader's data, flat and as JSON would return it."""
    flat = {
        **arguments,
        "x64": uses_x64(),
        "tasks": len(tasks),
    }
    for number, task in enumerate(tasks):
        flat |= {f"tasks[{number}].{name}": value for name, value in resolved_options(task).items()}
    return as_json(flat)


def sketch(task: Task) -> list[list[float]] | None:
    """What a user's code draws: a random projection and the norm of each field of some problems.

    Settings hold only a function's name, which all its closures share.
    """
    if not has_own_code(task):
        return None
    count = min(max(_SKETCHED_BYTES // sample_bytes(task, 0), 1), _SKETCHED_SAMPLES)
    with own_transfers():
        fields = jax.device_get(task.problems(threefry.seed_key(0), count))
    columns = (
        np.nan_to_num(fields[name].ravel().astype(float), posinf=0, neginf=0)
        for name in sorted(fields)
    )
    normal = np.random.RandomState(0).standard_normal  # NumPy never changes this stream.
    return [[float(x @ normal(len(x))), float(np.linalg.norm(x))] for x in columns]


def encode(
    settings: dict[str, Any], sketches: list[Any], step: int, positions: list[Position | None]
) -> dict[str, Any]:
    lanes = [each and jax.tree.map(np.ndarray.tolist, each._asdict()) for each in positions]
    return {
        "version": VERSION,
        "settings": as_json(settings),
        "step": step,
        "lanes": lanes,
        **({"sketches": copy.deepcopy(sketches)} if any(sketches) else {}),
    }


def decode(
    state: Any,
    settings: dict[str, Any],
    sketches: list[Any],
    tasks: Sequence[Task],
    weights: Sequence[float],
) -> tuple[Turns, list[Position | None]]:
    if not isinstance(state, Mapping) or "version" not in state:
        raise ValueError("This is not a Loader's state. Pass the dict that get_state() returned.")
    if state["version"] != VERSION:
        raise ValueError(
            f"The state has version {state['version']!r}, and this clrs-data reads version "
            f"{VERSION}. Upgrade clrs-data."
        )
    try:
        differences = settings_differences(state["settings"], settings) or "; ".join(
            f"tasks[{number}] draws other problems, with a function or class of the same name"
            for number, stored in enumerate(state.get("sketches", ()))
            if stored and not _is_close(stored, sketches[number])
        )
        if not differences:
            step = checks.integer("step", state["step"], 0, len(tasks) * 2**32 - 2)
            turns = Turns.at(weights, step)
            checks.integer("A task's count", max(turns.taken), 0, 2**32 - 1)
            positions: list[Position | None] = []
            for turn, (stored, task) in enumerate(zip(state["lanes"], tasks, strict=True)):
                streaming = settings["chunk_length"] is not None and turns.taken[turn] > 0
                positions.append(
                    _position(stored, task, settings["batch_size"]) if streaming else None
                )
            return turns, positions
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"The state is damaged ({error!r}). Use another checkpoint.") from None
    raise ValueError(
        f"The state comes from other settings: {differences}. "
        "Build the Loader as it was, or start afresh."
    )


def _is_close(stored: Any, current: Any) -> bool:
    if np.shape(stored) != np.shape(current):
        return False
    return bool(
        np.all(np.abs(np.subtract(stored, current)) <= _ROUNDING * np.array(current)[:, 1:])
    )


def _position(stored: Mapping[str, Any], task: Task, lanes: int) -> Position:
    def per_lane(name: str, most: int) -> Any:
        if len(stored[name]) != lanes:
            raise ValueError(f"{name} has {len(stored[name])} lanes, not {lanes}.")
        return np.array([checks.integer(name, each, 0, most) for each in stored[name]], np.int32)

    return Position(per_lane("problem", 2**31 - 1), per_lane("row", task.max_steps - 1))
