"""Problems as users hold them: a dict of arrays `[B, ...]` by name."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from clrs_data.samplers.adjacency import Edges, map_edges
from clrs_data.samplers.runtime import checks, own_transfers
from clrs_data.samplers.sources._setup import ProblemDraw
from clrs_data.specs import RECEIVERS, SENDERS

_KINDS = {"floats": jnp.floating, "integers": jnp.integer, "booleans": jnp.bool_}


def by_name(problem: Any) -> dict[str, Any]:
    """An edge list's arrays are named as the inputs that they become."""
    fields: dict[str, Any] = {}
    for path, leaf in jax.tree.leaves_with_path(problem, lambda x: isinstance(x, Edges)):
        name = jax.tree_util.keystr(path, simple=True, separator=".") or "problem"
        if isinstance(leaf, Edges):
            fields |= {name: leaf.weights, SENDERS: leaf.senders, RECEIVERS: leaf.receivers}
        else:
            fields[name] = leaf
    return fields


def with_capacity(like: ProblemDraw, senders: Any) -> ProblemDraw:
    """One sample's shapes, with as many edges as these senders `[..., E]` have."""

    def resized(leaf: Any) -> Any:
        return jax.ShapeDtypeStruct(np.shape(senders)[-1:] or leaf.shape, leaf.dtype)

    return map_edges(lambda edges: jax.tree.map(resized, edges), like)


def to_fields(drawn: ProblemDraw) -> dict[str, Any]:
    fields = by_name(drawn.problem)
    extras = {"length": drawn.length, "pos": drawn.pos}
    extras = {name: values for name, values in extras.items() if values is not None}
    for name in fields.keys() & extras:
        raise ValueError(f"The task adds {name!r} to a problem's own fields. Rename that field.")
    return fields | extras


def from_fields(fields: Any, like: ProblemDraw) -> tuple[ProblemDraw, int]:
    """Checks the fields against one sample's shapes and dtypes. Also gives the batch size."""
    expected = to_fields(like)
    takes = f"The task takes {', '.join(expected)}."
    if not isinstance(fields, Mapping):
        raise TypeError(f"problems must be a dict, got {type(fields).__name__}. {takes}")
    for name in fields.keys() - expected.keys():
        raise ValueError(f"{checks.unknown('field', name, expected)} {takes}")
    for name in expected.keys() - fields.keys():
        raise ValueError(f"The field {name!r} is missing. {takes}")
    expected = to_fields(with_capacity(like, fields.get(SENDERS)))
    arrays = {name: _checked(name, fields[name], one) for name, one in expected.items()}
    sizes = {name: len(values) for name, values in arrays.items()}
    if len(set(sizes.values())) > 1:
        raise ValueError(f"The fields' batch sizes are {sizes}. Make them equal.")
    return jax.tree.unflatten(jax.tree.structure(like), arrays.values()), max(sizes.values())


def kind_of(dtype: Any) -> str:
    return next((name for name, kind in _KINDS.items() if jnp.issubdtype(dtype, kind)), str(dtype))


def _checked(name: str, values: Any, like: Any) -> Any:
    if np.ma.is_masked(values):
        raise ValueError(f"The field {name!r} has masked entries. Fill them in.")
    values = values if isinstance(values, jax.Array) else np.asarray(values)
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


def _as_booleans(name: str, numbers: Any) -> Any:
    """Probes show booleans as 0 and 1. Traced numbers cannot be looked at: all but 0 are true."""
    with own_transfers():
        booleans = numbers != 0
        same = (booleans.astype(numbers.dtype) == numbers).all()
        if not isinstance(same, jax.core.Tracer) and not same:
            raise ValueError(
                f"The field {name!r} must hold booleans, or 0 and 1, but has other numbers. To "
                f"drop them, pass {name} != 0."
            )
    return booleans
