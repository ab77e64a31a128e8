"""Two strings side by side on the nodes, as the matchers and lcs_length show them."""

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
    """The inputs for two strings that are joined in `symbols`. The second starts at `split`."""
    node = indices(len(symbols))
    second = node >= split
    start = jnp.where(second, split, 0)
    size = jnp.where(second, n - split, split)
    return {
        "string": second,
        "pos": (node - start).astype(float) / size,
        "key": one_hot(symbols, ALPHABET_SIZE),
        "pred_h": jnp.maximum(node - 1, start),
    }


def encode(**strings: str | np.ndarray) -> list[np.ndarray]:
    """A user's strings as arrays of symbols. Letters are numbered in sorted order, across all."""
    texts = {name: string for name, string in strings.items() if isinstance(string, str)}
    if len(texts) == len(strings):
        return [_checked_symbols(*each) for each in _numbered_letters(texts).items()]
    if texts:
        raise ValueError(f"Only {min(texts)} is text. Give both as text, or both as symbols.")
    return [_checked_symbols(name, np.asarray(string)) for name, string in strings.items()]


def _numbered_letters(texts: dict[str, str]) -> dict[str, np.ndarray]:
    letters = sorted(set("".join(texts.values())))
    if len(letters) > ALPHABET_SIZE:
        raise ValueError(
            f"The strings use {len(letters)} different letters, but the benchmark's `key` has "
            f"{ALPHABET_SIZE} classes. Use at most {ALPHABET_SIZE}."
        )
    return {name: np.array([letters.index(c) for c in text]) for name, text in texts.items()}


def _checked_symbols(name: str, symbols: np.ndarray) -> np.ndarray:
    if len(symbols) == 0:
        raise ValueError(f"{name} is empty. Give at least one symbol.")
    if not np.isin(symbols, range(ALPHABET_SIZE)).all():
        raise ValueError(f"{name} has a symbol out of range. Use 0 to {ALPHABET_SIZE - 1}.")
    return symbols.astype(np.int32)
