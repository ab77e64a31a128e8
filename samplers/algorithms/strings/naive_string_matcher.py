"""The naive string matcher (CLRS 32.1). One step is one comparison."""

from typing import NamedTuple

from jax import Array

from clrs_data.samplers.algorithms._strings import STRING_MEANINGS
from clrs_data.samplers.algorithms.strings._matcher import Matcher
from clrs_data.samplers.distributions import TextAndPattern
from clrs_data.samplers.engine import Description, Probes
from clrs_data.samplers.ops import Bool, Int, select


class State(NamedTuple):
    """The comparison that is about to be made."""

    shift: Int
    matched: Int  # How many symbols agree so far.


class NaiveStringMatcher(Matcher[State]):
    """Compares the pattern with the text at each shift, up to the first mismatch."""

    name = "naive_string_matcher"
    description = Description(
        task="Find the index at which the second string first occurs in the first.",
        step="Two symbols are compared.",
        trace="Try each shift from 0 up. At a shift, compare the second string with the first "
        "from left to right, until two symbols differ. Each comparison is one step, and shows its "
        "own shift. The first step is the first comparison, and the last is the one that "
        "completes the match.",
        probes={
            **STRING_MEANINGS,
            "match": "that index",
            "s": "the shift being tried",
            "i": "the text's symbol being compared",
            "j": "the pattern's",
        },
    )

    def init(self, problem: TextAndPattern) -> State:
        return State(shift=0, matched=0)

    def step(self, problem: TextAndPattern, state: State) -> State:
        further = state._replace(matched=state.matched + 1)
        return select(_agrees(problem, state), further, State(state.shift + 1, matched=0))

    def done(self, problem: TextAndPattern, state: State) -> Bool:
        return _agrees(problem, state) & (problem.split + state.matched == self.n - 1)

    def hints(self, problem: TextAndPattern, state: State) -> Probes:
        shift, matched = state
        return {"s": shift, "i": shift + matched, "j": problem.split + matched}

    def max_steps(self, n: int) -> int:
        # A pattern of m symbols is compared at n - 2m + 1 shifts, most of all near m = n / 4.
        m = (n + 3) // 4
        return m * (n - 2 * m + 1)


def _agrees(problem: TextAndPattern, state: State) -> Array:
    """Whether the next symbol of the pattern equals the text's at this shift."""
    symbols, split = problem
    return symbols[state.shift + state.matched] == symbols[split + state.matched]
