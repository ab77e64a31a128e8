"""A chunk stream's state as users hold it: a flat dict of arrays, which any library can store."""

from collections.abc import Mapping

import jax
from jax import Array

from clrs_data.samplers.engine import ChunkState, Position


def flatten(name: str, state: ChunkState) -> dict[str, Array]:
    """The state's arrays by their paths, such as "bfs.position.row".

    The paths begin with the algorithm's name, since two can have states of the same shapes.
    """
    return {
        f"{name}.{jax.tree_util.keystr(path, simple=True, separator='.')}": leaf
        for path, leaf in jax.tree.leaves_with_path(state)
    }


def unflatten(name: str, state: Mapping[str, Array], like: ChunkState) -> ChunkState:
    """The inverse of `flatten`, for a state that has the shapes of `like` in each lane."""
    expected = flatten(name, like)
    for key in {**expected, **state}:
        found = _describe_lane(state.get(key))
        wanted = _describe_lane(expected.get(key))
        if found != wanted:
            raise ValueError(
                f"This state is for another length, other transforms or another x64 setting: its "
                f"{key} is {found}, not {wanted}. Start a new stream with init_chunks."
            )
    return jax.tree.unflatten(jax.tree.structure(like), [state[key] for key in expected])


def count_lanes(name: str, state: object) -> int:
    """The number of lanes in a flat state, once it is known to be this algorithm's."""
    if isinstance(state, Mapping):
        if f"{name}.lane" in state:
            return len(state[f"{name}.lane"])
        owners = [key.removesuffix(".lane") for key in map(str, state) if key.endswith(".lane")]
        if owners:
            raise ValueError(f"This state is {owners[0]}'s. Give each task its own state.")
    raise TypeError(f"state must come from init_chunks or next_chunk, got {type(state)}.")


def progress(name: str, state: Mapping[str, Array]) -> tuple[Position, Array]:
    """Where the lanes stand, and in which of them a trajectory has passed the bound."""
    position = Position(state[f"{name}.position.problem"], state[f"{name}.position.row"])
    return position, state[f"{name}.overran"]


def _describe_lane(array: Array | None) -> str:
    """The dtype and shape of one lane of an array `[B, ...]`, as in "int32[4]"."""
    return "absent" if array is None else f"{array.dtype}{list(array.shape[1:])}"
