"""Two strings side by side on the nodes, as the matchers and lcs_length show them."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.distributions import ALPHABET_SIZE
from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Int, indices, one_hot

STRING_MEANINGS = {
    "string": "0 on the first string's symbols and 1 on the second's",
    "key": "the symbols of both strings, one after the other",
    "pos": "each symbol's index in its string, divided by that string's length",
    "pred_h": "the symbol before each in its string",
}


def string_inputs(symbols: Array, split: Int, n: Int) -> Probes:
    node = indices(len(symbols))
    second = node >= split
    start, size = jnp.where(second, split, 0), jnp.where(second, n - split, split)
    return {
        "string": second,
        "pos": (node - start).astype(float) / size,
        "key": one_hot(symbols, ALPHABET_SIZE),
        "pred_h": jnp.maximum(node - 1, start),
    }


def encode(**strings: Any) -> list[Any]:
    """A user's strings as symbols. Letters are numbered in sorted order, across all of them."""
    if all(isinstance(string, str) for string in strings.values()):
        letters = sorted(set("".join(strings.values())))
        if len(letters) > ALPHABET_SIZE:
            raise ValueError(
                f"The strings use {len(letters)} different letters, but the benchmark's `key` has "
                f"{ALPHABET_SIZE} classes. Use at most {ALPHABET_SIZE}."
            )
        strings = {name: [letters.index(c) for c in string] for name, string in strings.items()}
    for name, string in strings.items():
        if isinstance(string, str):
            raise ValueError(f"Only {name} is text. Give both as text, or both as symbols.")
        if len(string) == 0:
            raise ValueError(f"{name} is empty. Give at least one symbol.")
        if not np.isin(string, range(ALPHABET_SIZE)).all():
            raise ValueError(f"{name} has a symbol out of range. Use 0 to {ALPHABET_SIZE - 1}.")
    return [np.asarray(string, np.int32) for string in strings.values()]
