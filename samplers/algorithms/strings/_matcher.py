"""What the two string matchers share."""

import types
from typing import Protocol, TypeVar

import jax.numpy as jnp
import numpy as np

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms._strings import encode, string_inputs
from clrs_data.samplers.distributions import NeedleInHaystack, TextAndPattern
from clrs_data.samplers.engine import Paddable, PictureRoles, Probes, TextLayout
from clrs_data.samplers.ops import Bool, Int, first_true, indices


def _problem_from(text: str | np.ndarray, pattern: str | np.ndarray) -> TextAndPattern:
    text, pattern = encode(text=text, pattern=pattern)
    symbols = np.concatenate([text, pattern])
    split = np.int32(len(text))
    return TextAndPattern(symbols, split)  # type: ignore[arg-type]


class _HasShift(Protocol):
    @property
    def shift(self) -> Int: ...


MatcherState = TypeVar("MatcherState", bound=_HasShift)


class Matcher(Paddable[TextAndPattern, MatcherState]):
    """A search for the pattern's first occurrence, which must exist, one `shift` at a time."""

    problem = staticmethod(_problem_from)
    distribution = NeedleInHaystack
    preconditions = (_preconditions.pattern_occurs,)
    padded_fields = types.MappingProxyType({"symbols": 1})
    # When the splits were published, `length` was the text alone and the pattern a quarter more.
    split_lengths = types.MappingProxyType({"train": 20, "val": 20, "test": 80})
    text_layout = TextLayout(trace=("s",))
    picture_roles = PictureRoles(shift=("s", "match"))

    def inputs(self, problem: TextAndPattern) -> Probes:
        return string_inputs(*problem, self.n)

    def fields(self, inputs: Probes, like: TextAndPattern) -> Probes:
        split = first_true(inputs["string"] > 0)
        return {"symbols": inputs["key"].argmax(axis=-1), "split": split}

    def outputs(self, problem: TextAndPattern, state: MatcherState) -> Probes:
        return {"match": state.shift}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        """Any occurrence."""
        symbols = inputs["key"]
        split = first_true(inputs["string"])
        node = indices(self.capacity)
        in_text = node - split + answer["match"]
        agrees = (in_text < split) & (symbols[in_text] == symbols)
        return jnp.all(agrees | ~inputs["string"])
