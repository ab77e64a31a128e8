"""Programs of a batch that is split over a mesh with explicit axes, whether or not that is set."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import jax
from jax.sharding import PartitionSpec

from clrs_data.samplers.runtime import own_transfers, program

Function = TypeVar("Function", bound=Callable[..., Any])


def on_own_mesh(function: Function) -> Function:
    """Under `jit`, it runs on the mesh of its arguments if the caller has set none."""

    @functools.wraps(function)
    def on_mesh(*arrays: Any, **static: Any) -> Any:
        meshes = (jax.typeof(leaf).sharding.mesh for leaf in jax.tree.leaves(arrays))
        mesh = next((mesh for mesh in meshes if mesh.explicit_axes), None)
        if mesh is None or not jax.sharding.get_abstract_mesh().empty:
            return function(*arrays, **static)
        with jax.sharding.use_abstract_mesh(mesh):
            return function(*arrays, **static)

    return cast(Function, on_mesh)


def batch_program(function: Function) -> Function:
    """As `program`. It takes host arrays under a transfer guard, and finds its arguments' mesh."""
    # The devices may be known only from an array that is not read.
    on_mesh = program(keep_unused=True)(on_own_mesh(function))

    @functools.wraps(function)
    def call(*arrays: Any, **static: Any) -> Any:
        with own_transfers():
            return on_mesh(*arrays, **static)

    return cast(Function, call)


def split_as(spec: PartitionSpec, function: Function) -> Function:
    """Inside a `batch_program`: XLA splits the work as it likes, and every result as `spec`."""
    axes = jax.sharding.get_abstract_mesh().explicit_axes
    return jax.sharding.auto_axes(function, axes=axes, out_sharding=spec) if axes else function


def lanes_of(feedback: Any, timed: bool = False) -> PartitionSpec:
    """How the axes before a sample's are split. With `timed`, rows of hints come first."""
    return PartitionSpec(*[None] * timed, *jax.typeof(feedback.features[-1]).sharding.spec)
