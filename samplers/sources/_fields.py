"""Problems as users hold them: a dict of arrays `[B, ...]` by name."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import DTypeLike

from clrs_data.samplers.adjacency import Edges, map_edges
from clrs_data.samplers.runtime import checks, own_transfers
from clrs_data.samplers.sources._setup import ProblemDraw
from clrs_data.specs import RECEIVERS, SENDERS, AnyArray

_KINDS = {"floats": jnp.floating, "integers": jnp.integer, "booleans": jnp.bool_}


def name_of(path: jax.tree_util.KeyPath) -> str:
    """The name of the field at this path in a problem. A bare array is called "problem"."""
    return jax.tree_util.keystr(path, simple=True, separator=".") or "problem"


def by_name(problem: object) -> dict[str, Array]:
    """A problem's arrays by name. An edge list's are named as the inputs that they become."""
    fields: dict[str, Array] = {}
    for path, leaf in jax.tree.leaves_with_path(problem, lambda x: isinstance(x, Edges)):
        if isinstance(leaf, Edges):
            fields |= {
                name_of(path): leaf.weights,
                SENDERS: leaf.senders,
                RECEIVERS: leaf.receivers,
            }
        else:
            fields[name_of(path)] = leaf
    return fields


def with_capacity(like: ProblemDraw, senders: AnyArray | None) -> ProblemDraw:
    """One sample's shapes, with as many edges as these senders `[..., E]` have."""
    if senders is None or np.ndim(senders) == 0:
        return like

    def resized(leaf: Array) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(np.shape(senders)[-1:], leaf.dtype)

    return map_edges(lambda edges: jax.tree.map(resized, edges), like)


def to_fields(draw: ProblemDraw) -> dict[str, Array]:
    """The problems' arrays by name, followed by `length` and `pos` where the task has them."""
    fields = by_name(draw.problem)
    for name, values in {"length": draw.length, "pos": draw.pos}.items():
        if values is None:
            continue
        if name in fields:
            raise ValueError(
                f"The task adds {name!r} to a problem's own fields. Rename that field."
            )
        fields[name] = values
    return fields


def from_fields(fields: object, like: ProblemDraw) -> tuple[ProblemDraw, int]:
    """The inverse of `to_fields`, checked against one sample's shapes, and the batch size."""
    names = list(to_fields(like))
    takes = f"The task takes {', '.join(names)}."
    if not isinstance(fields, Mapping):
        raise TypeError(f"problems must be a dict, got {type(fields).__name__}. {takes}")
    unknown = [name for name in fields if name not in names]
    if unknown:
        raise ValueError(f"{checks.unknown('field', unknown[0], names)} {takes}")
    missing = [name for name in names if name not in fields]
    if missing:
        raise ValueError(f"The field {missing[0]!r} is missing. {takes}")

    expected = to_fields(with_capacity(like, fields.get(SENDERS)))
    arrays = {name: _checked_array(name, fields[name], expected[name]) for name in names}
    sizes = {name: len(values) for name, values in arrays.items()}
    if len(set(sizes.values())) > 1:
        raise ValueError(f"The fields' batch sizes are {sizes}. Make them equal.")
    return jax.tree.unflatten(jax.tree.structure(like), arrays.values()), max(sizes.values())


def kind_of(dtype: DTypeLike) -> str:
    """A dtype's kind in a word: "floats", "integers" or "booleans", or else its own name."""
    for name, kind in _KINDS.items():
        if jnp.issubdtype(dtype, kind):
            return name
    return str(dtype)


def _checked_array(name: str, given: object, like: Array) -> AnyArray:
    """A field as an array `[B, ...]`, in which a sample has the shape and the kind of `like`."""
    if np.ma.is_masked(given):
        raise ValueError(f"The field {name!r} has masked entries. Fill them in.")
    values = given if isinstance(given, jax.Array) else np.asarray(given)
    if values.ndim == 0 or values.shape[1:] != like.shape:
        wanted = ", ".join(["B", *map(str, like.shape)])
        raise ValueError(
            f"The field {name!r} has shape {list(values.shape)}, and must have [{wanted}]. "
            "For another size, use task.replace(length=...)."
        )
    if like.dtype == bool and kind_of(values.dtype) in ("floats", "integers"):
        return _as_booleans(name, values)
    if kind_of(values.dtype) != kind_of(like.dtype):
        raise TypeError(
            f"The field {name!r} has dtype {values.dtype}, and must hold {kind_of(like.dtype)}. "
            f"Convert it with astype({like.dtype.name!r})."
        )
    return values


def _as_booleans(name: str, numbers: AnyArray) -> AnyArray:
    """Booleans from 0 and 1, as probes show them. Of traced numbers, all but 0 count as true."""
    with own_transfers():
        booleans = numbers != 0
        are_binary = (booleans.astype(numbers.dtype) == numbers).all()
        if not isinstance(are_binary, jax.core.Tracer) and not are_binary:
            raise ValueError(
                f"The field {name!r} must hold booleans, or 0 and 1, but has other numbers. To "
                f"drop them, pass {name} != 0."
            )
    return booleans
