"""Characters as tokens. The numbers never change, since trained models depend on them."""

from collections.abc import Sequence

import jax
import numpy as np

from clrs_data.samplers.runtime import checks
from clrs_data.specs import AnyArray

PAD = 0
START = 1
END = 2
VOCABULARY = ("<pad>", "<start>", "<end>", "\n", *map(chr, range(32, 127)))
"""Each token's text: three marks, the line break, and printable ASCII."""

_IDS = {text: number for number, text in enumerate(VOCABULARY)}


def encode(text: str, *, end: bool = True) -> np.ndarray:
    """A text as int32 tokens, from `START` to `END`. Leave the `end` off a prompt.

    A token's id is its place in `VOCABULARY`, and never changes. `PAD`, `START` and `END` are 0, 1
    and 2, the line break is 3, and printable ASCII follows.
    """
    ids = [START, *ids_of(text)]
    if checks.flag("end", end):
        ids.append(END)
    return np.array(ids, np.int32)


def decode(ids: AnyArray | Sequence[int]) -> str:
    """The text of one row of tokens up to its first `END`, without `START` and `PAD`.

    Examples:
      >>> cd.clrs_text.decode(cd.clrs_text.encode("[1 2]"))
      '[1 2]'
    """
    ids = np.asarray(jax.device_get(ids))
    if ids.ndim != 1 or (ids.size and ids.dtype.kind not in "iu"):
        raise TypeError(f"ids must be one row of integers, got {ids.dtype}{list(ids.shape)}.")
    ids = ids[np.cumsum(ids == END) == 0]
    unknown = ids[(ids < 0) | (ids >= len(VOCABULARY))]
    if unknown.size:
        raise ValueError(f"{unknown[0]} is no token. They run from 0 to {len(VOCABULARY) - 1}.")
    return "".join(VOCABULARY[number] for number in ids[ids > END].tolist())


def ids_of(text: str) -> list[int]:
    """The token of each character of a text."""
    unknown = set(text) - _IDS.keys()
    if unknown:
        raise ValueError(
            f"{min(unknown)!r} is no token. They are printable ASCII and the line break."
        )
    return [_IDS[character] for character in text]
