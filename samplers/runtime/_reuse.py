"""Writing a batch into the memory of an earlier one, which saves faulting its pages in."""

from typing import Any

import jax

DONATE_FIRST: dict[str, Any] = {"donate_argnums": 0, "keep_unused": True}
"""Options for a `program` whose first argument is there only to give up its memory."""


def can_hold(into: object, like: object) -> bool:
    """Whether a batch has the structure, shapes and dtypes of another."""

    def layout(tree: object) -> tuple[object, list[object]]:
        leaves, structure = jax.tree.flatten(tree)
        return structure, [(leaf.shape, leaf.dtype) for leaf in leaves]

    return layout(into) == layout(like)


def require_alive(into: object) -> None:
    """Refuses an `into` that is no batch of JAX arrays, or whose memory was already taken."""
    leaves = jax.tree.leaves(into)
    if not leaves or not all(isinstance(leaf, jax.Array) for leaf in leaves):
        raise TypeError("into must be a batch that an earlier call returned.")
    if any(not isinstance(leaf, jax.core.Tracer) and leaf.is_deleted() for leaf in leaves):
        raise ValueError("into has already been recycled. Pass the latest batch.")


def retire(into: object) -> None:
    """Deletes a recycled batch, so that any later use of it raises.

    JAX leaves an array alive if it could not take its memory, as when NumPy has a view of it.
    """
    for leaf in jax.tree.leaves(into):
        leaf.delete()
