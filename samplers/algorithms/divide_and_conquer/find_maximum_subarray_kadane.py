"""Kadane's maximum subarray (CLRS exercise 4.1-5)."""

from typing import NamedTuple

from clrs_data.samplers.algorithms.divide_and_conquer._subarray import ENDS, Subarray, is_largest
from clrs_data.samplers.distributions import Keys, SignedKeys
from clrs_data.samplers.engine import Description, Paddable, Probes, TextLayout
from clrs_data.samplers.ops import Bool, select


class State(NamedTuple):
    """The best subarrays among the keys seen so far."""

    current: Subarray  # The best that ends at the latest key.
    best: Subarray


class Kadane(Paddable[Keys, State]):
    """The best subarray that ends at a key is that key alone, or extends the one before."""

    name = "find_maximum_subarray_kadane"
    problem = Keys
    distribution = SignedKeys
    text_layout = TextLayout(trace=("best_low", "best_high"), ends_on_trace=True, step="({})")
    description = Description(
        task="Find the run of consecutive keys, not empty, with the largest sum.",
        step="One key extends the current run, or starts a new one.",
        trace="In the first step, the current run and the best run are key 0 alone. Each later "
        "key has one step. It extends the current run if that run's sum is at least 0, and "
        "otherwise starts a new one. The current run then becomes the best only if its sum is "
        "strictly greater.",
        probes={
            **ENDS,
            "best_low": "the first node of the best run so far",
            "best_high": "its last node",
            "best_sum": "its sum",
            "i": "the first node of the current run",
            "j": "its last node",
            "sum": "its sum",
        },
    )

    def init(self, problem: Keys) -> State:
        first = Subarray(0, 0, problem.key[0])
        return State(current=first, best=first)

    def step(self, problem: Keys, state: State) -> State:
        j = state.current.high + 1
        alone = Subarray(j, j, problem.key[j])
        extended = Subarray(state.current.low, j, state.current.sum + alone.sum)
        # Not `current.sum >= 0`, which rounds differently from the benchmark.
        current = select(extended.sum >= alone.sum, extended, alone)
        return State(current, best=select(current.sum > state.best.sum, current, state.best))

    def done(self, problem: Keys, state: State) -> Bool:
        return state.current.high == self.n - 1

    def hints(self, problem: Keys, state: State) -> Probes:
        i, j, total = state.current
        return state.best.hints("best") | {"i": i, "j": j, "sum": total}

    def outputs(self, problem: Keys, state: State) -> Probes:
        return state.best.outputs()

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        return is_largest(inputs["key"], answer, truth)

    def max_steps(self, n: int) -> int:
        return n
