"""Programs of a batch that is split over a mesh with explicit axes, whether or not that is set."""

import functools
from collections.abc import Callable
from typing import TypeVar, cast

import jax
from jax.sharding import PartitionSpec

from clrs_data.samplers.runtime import own_transfers, program

Function = TypeVar("Function", bound=Callable[..., object])


def on_own_mesh(function: Function) -> Function:
    """Makes a function that is traced by `jit` use its arguments' mesh, if none is set."""

    @functools.wraps(function)
    def on_mesh(*arrays: object, **static: object) -> object:
        meshes = (jax.typeof(leaf).sharding.mesh for leaf in jax.tree.leaves(arrays))
        mesh = next((mesh for mesh in meshes if mesh.explicit_axes), None)
        if mesh is None or not jax.sharding.get_abstract_mesh().empty:
            return function(*arrays, **static)
        with jax.sharding.use_abstract_mesh(mesh):
            return function(*arrays, **static)

    return cast(Function, on_mesh)


def batch_program(function: Function) -> Function:
    """Compiles a function of a user's batch, as `program` does.

    The result takes host arrays even under a transfer guard, and runs on its arguments' mesh.
    """
    # Unused arguments are kept, since the devices may be known only from one that is not read.
    on_mesh = program(keep_unused=True)(on_own_mesh(function))

    @functools.wraps(function)
    def call(*arrays: object, **static: object) -> object:
        with own_transfers():
            return on_mesh(*arrays, **static)

    return cast(Function, call)


def split_as(spec: PartitionSpec, function: Function) -> Function:
    """Lets XLA split a function's work as it likes, and splits every result as `spec` says.

    It is for use inside a `batch_program`, and does nothing on a mesh without explicit axes.
    """
    axes = jax.sharding.get_abstract_mesh().explicit_axes
    return jax.sharding.auto_axes(function, axes=axes, out_sharding=spec) if axes else function
