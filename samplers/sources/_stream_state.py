"""A chunk stream's state as users hold it: a flat dict of arrays, which any library can store."""

from collections.abc import Mapping
from typing import Any

import jax
from jax import Array

from clrs_data.samplers.engine import ChunkState, Position


def flat(name: str, state: ChunkState) -> dict[str, Array]:
    """The keys begin with the algorithm's name, since two can have states of the same shapes."""
    return {
        f"{name}.{jax.tree_util.keystr(path, simple=True, separator='.')}": leaf
        for path, leaf in jax.tree.leaves_with_path(state)
    }


def nested(name: str, state: Mapping[str, Array], like: ChunkState) -> ChunkState:
    """The inverse of `flat`, for a state that has the layout of `like` in each lane."""

    def layout(arrays: Mapping[str, Any], key: str) -> str:
        return f"{arrays[key].dtype}{list(arrays[key].shape[1:])}" if key in arrays else "absent"

    expected = flat(name, like)
    for key in {**expected, **state}:
        if layout(state, key) != layout(expected, key):
            raise ValueError(
                f"This state is for another length, other transforms or another x64 setting: its "
                f"{key} is {layout(state, key)}, not {layout(expected, key)}. Start a new stream "
                "with init_chunks."
            )
    return jax.tree.unflatten(jax.tree.structure(like), [state[key] for key in expected])


def count_lanes(name: str, state: Any) -> int:
    keys = map(str, state if isinstance(state, Mapping) else ())
    if isinstance(state, Mapping) and f"{name}.lane" in state:
        return len(state[f"{name}.lane"])
    for owner in (key.removesuffix(".lane") for key in keys if key.endswith(".lane")):
        raise ValueError(f"This state is {owner}'s. Give each task its own state.")
    raise TypeError(f"state must come from init_chunks or next_chunk, got {type(state)}.")


def progress(name: str, state: Mapping[str, Array]) -> tuple[Position, Array]:
    """Where the lanes stand, and in which a trajectory has passed the bound."""
    position = Position(state[f"{name}.position.problem"], state[f"{name}.position.row"])
    return position, state[f"{name}.overran"]
