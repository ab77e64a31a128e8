"""The stored form of a `Loader`'s state. `Loader.get_state` describes it."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from clrs_data._loading._sketch import Sketch, sketches_agree
from clrs_data._loading._turns import Turns
from clrs_data.samplers.engine import Position
from clrs_data.samplers.runtime import checks, uses_x64
from clrs_data.samplers.sources import Task, as_json, resolved_options, settings_differences

VERSION = 1


class Progress(NamedTuple):
    """How far a loader has come."""

    turns: Turns
    positions: list[Position | None]  # Of each task's chunk stream. None before its first chunk.


def settings(tasks: Sequence[Task], arguments: Mapping[str, object]) -> dict[str, object]:
    """Everything that determines a loader's data, flat and as JSON would return it."""
    flat = {**arguments, "x64": uses_x64(), "tasks": len(tasks)}
    for number, task in enumerate(tasks):
        for name, value in resolved_options(task).items():
            flat[f"tasks[{number}].{name}"] = value
    return as_json(flat)


def encode(
    progress: Progress, settings: Mapping[str, object], sketches: Sequence[Sketch | None]
) -> dict[str, object]:
    """The state as a dict that `json` can store. The positions must be on the host."""
    state = {
        "version": VERSION,
        "settings": as_json(settings),
        "step": progress.turns.step,
        "lanes": [_encode_position(position) for position in progress.positions],
    }
    if any(sketches):
        state["sketches"] = copy.deepcopy(sketches)
    return state


def decode(
    state: Mapping[str, Any],
    settings: Mapping[str, object],
    sketches: Sequence[Sketch | None],
    tasks: Sequence[Task],
    weights: Sequence[float],
) -> Progress:
    """The progress in a stored state, which must come from a loader like the one described."""
    if not isinstance(state, Mapping) or "version" not in state:
        raise ValueError("This is not a Loader's state. Pass the dict that get_state() returned.")
    if state["version"] != VERSION:
        raise ValueError(
            f"The state has version {state['version']!r}, and this clrs-data reads version "
            f"{VERSION}. Upgrade clrs-data."
        )
    try:
        differences = settings_differences(state["settings"], settings)
        if not differences:
            differences = _sketch_differences(state.get("sketches", ()), sketches)
        if not differences:
            return _decode_progress(state, tasks, weights)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"The state is damaged ({error!r}). Use another checkpoint.") from None
    raise ValueError(
        f"The state comes from other settings: {differences}. "
        "Build the Loader as it was, or start afresh."
    )


def _sketch_differences(stored: Sequence[Sketch | None], current: Sequence[Sketch | None]) -> str:
    """Names each task whose user's code draws other problems. Empty if none does."""
    return "; ".join(
        f"tasks[{number}] draws other problems, with a function or class of the same name"
        for number, sketch in enumerate(stored)
        if sketch and not sketches_agree(sketch, current[number])
    )


def _decode_progress(
    state: Mapping[str, Any], tasks: Sequence[Task], weights: Sequence[float]
) -> Progress:
    step = checks.integer("step", state["step"], 0, len(tasks) * 2**32 - 2)
    turns = Turns.at(weights, step)
    checks.integer("A task's count", max(turns.taken), 0, 2**32 - 1)

    is_chunked = state["settings"].get("chunk_length") is not None
    positions: list[Position | None] = []
    for stored, task, taken in zip(state["lanes"], tasks, turns.taken, strict=True):
        if is_chunked and taken > 0:
            positions.append(_decode_position(stored, task, int(state["settings"]["batch_size"])))
        else:
            positions.append(None)
    return Progress(turns, positions)


def _encode_position(position: Position | None) -> dict[str, list[int]] | None:
    if position is None:
        return None
    return {"problem": position.problem.tolist(), "row": position.row.tolist()}


def _decode_position(stored: Mapping[str, Sequence[int]], task: Task, lanes: int) -> Position:
    most = {"problem": 2**31 - 1, "row": task.max_steps - 1}
    fields: dict[str, Any] = {}  # NumPy's arrays, so that the stream may be on any devices.
    for name in Position._fields:
        if len(stored[name]) != lanes:
            raise ValueError(f"{name} has {len(stored[name])} lanes, not {lanes}.")
        values = [checks.integer(name, value, 0, most[name]) for value in stored[name]]
        fields[name] = np.array(values, np.int32)
    return Position(**fields)
