"""The Knuth-Morris-Pratt matcher (CLRS 32.4).

Both phases read one symbol after another, falling back along the prefix function until the symbol
extends a prefix. A prefix is named by its last position in the pattern, and the empty one by -1.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms._strings import STRING_MEANINGS
from clrs_data.samplers.algorithms.strings._matcher import Matcher
from clrs_data.samplers.distributions import TextAndPattern
from clrs_data.samplers.engine import Description, Probes
from clrs_data.samplers.ops import Bool, Int, first_case, indices, put


class State(NamedTuple):
    """The prefix function so far, and the place of each phase."""

    matching: Bool  # False while the prefix function is computed.
    fallback: Array  # [n] the prefix function, on the pattern's nodes
    computed: Int  # How many of its entries are final.
    k: Int  # The prefix carried by the first phase.
    q: Int  # The position just worked on; in the second phase, the prefix carried.
    i: Int  # The position in the text.
    shift: Int


class KmpMatcher(Matcher[State]):
    """Computes the pattern's prefix function, and then reads the text without stepping back."""

    name = "kmp_matcher"
    description = Description(
        task="Find the index at which the second string first occurs in the first.",
        step="One symbol is taken, or the match falls back to a shorter one.",
        trace="The second string is the pattern, of m symbols, and the first is the text. The "
        "first step shows 0. Then the prefix function is built: each symbol of the pattern after "
        "its first has a step for each fall back to a shorter border, and one more when its "
        "border is settled. One further step starts the matching, with nothing matched and with "
        "the text's index i at 0. All of those show 0. Then text[i] is compared with the next "
        "symbol of the pattern, again and again. If that completes the match, the run ends with "
        "no further step. Otherwise, if they agree or nothing is matched, i grows by 1, and if "
        "not, the matched prefix falls back to its longest border and i stays. Either way that is "
        "one step, which shows max(0, i - m + 1) with the new i.",
        probes={
            **STRING_MEANINGS,
            "match": "that index",
            "pi": "for each prefix of the pattern, the end of its longest border",
            "is_reset": "the prefixes that have no border",
            "k": "the end of the border being extended",
            "k_reset": "whether that border is empty",
            "q": "the end of the prefix being built or matched",
            "q_reset": "whether that prefix is empty",
            "s": "the shift at which a match would end at i",
            "i": "the text's symbol being compared",
            "phase": "1 while matching, after the table is built",
        },
    )

    def init(self, problem: TextAndPattern) -> State:
        fallback = put(indices(len(problem.symbols)) - problem.split, problem.split, -1)
        q = jnp.minimum(1, self.n - problem.split - 1)
        return State(False, fallback, computed=1, k=-1, q=q, i=0, shift=0)

    def step(self, problem: TextAndPattern, state: State) -> State:
        size = self.n - problem.split
        node = problem.split + state.computed
        k, consumed = _read(problem, state.fallback, state.k, problem.symbols[node])
        computing = state._replace(
            fallback=put(state.fallback, node, k, when=consumed),
            computed=state.computed + consumed,
            k=k,
            q=state.computed,
        )
        q, consumed = _read(problem, state.fallback, state.q, problem.symbols[state.i])
        i = state.i + consumed
        # The benchmark shows the shift at which the pattern would end at i, whatever has matched.
        matching = state._replace(q=q, i=i, shift=jnp.maximum(i - size + 1, 0))
        starting = state._replace(matching=True, q=-1)
        return first_case(
            (state.matching, matching), (state.computed < size, computing), otherwise=starting
        )

    def done(self, problem: TextAndPattern, state: State) -> Bool:
        # The comparison that completes the match has no row of its own.
        one_to_go = state.q == self.n - problem.split - 2
        last_agrees = problem.symbols[state.i] == problem.symbols[self.n - 1]
        return state.matching & one_to_go & last_agrees

    def hints(self, problem: TextAndPattern, state: State) -> Probes:
        node = indices(len(problem.symbols))
        in_pattern = node >= problem.split

        def shown(prefix: Int) -> Array:
            """The benchmark shows -1 as the pattern's first node, with a flag."""
            return problem.split + jnp.maximum(prefix, 0)

        return {
            "pi": jnp.where(in_pattern, shown(state.fallback), node),
            "is_reset": in_pattern & (state.fallback < 0),
            "k": shown(state.k),
            "k_reset": state.k < 0,
            "q": shown(state.q),
            "q_reset": jnp.where(state.matching, state.q < 0, True),
            "s": state.shift,
            "i": state.i,
            "phase": state.matching,
        }

    def max_steps(self, n: int) -> int:
        # Each symbol has a row, and pays for at most one later fallback; the first two do not.
        return 2 * n - 2


def _read(
    problem: TextAndPattern, fallback: Array, prefix: Int, symbol: Array
) -> tuple[Array, Array]:
    """The prefix after one comparison, and whether the symbol is used up."""
    extends = problem.symbols[problem.split + prefix + 1] == symbol
    consumed = extends | (prefix < 0)
    return jnp.where(consumed, prefix + extends, fallback[problem.split + prefix]), consumed
