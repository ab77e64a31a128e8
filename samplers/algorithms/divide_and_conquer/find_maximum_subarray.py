"""The maximum subarray by divide and conquer (CLRS 4.1), on an explicit stack of calls."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms.divide_and_conquer._calls import (
    ENTER,
    GOT_LEFT,
    MEANINGS,
    RETURN,
    SCAN_RIGHT,
    Call,
    Crossing,
    call_hints,
    scan,
)
from clrs_data.samplers.algorithms.divide_and_conquer._subarray import ENDS, Subarray, is_largest
from clrs_data.samplers.distributions import Keys, SignedKeys
from clrs_data.samplers.engine import Description, Paddable, PictureRoles, Probes
from clrs_data.samplers.ops import Bool, Int, first_case, put, select


class State(NamedTuple):
    """The call that is running, and the stack of calls that wait for it."""

    call: Call
    crossing: Crossing
    callers: Call  # [deepest] the stack
    depth: Int

    @property
    def caller(self) -> Call:
        return jax.tree.map(lambda stack: stack[self.depth - 1], self.callers)

    def result(self, key: Array) -> Subarray:
        """What the call returns: the best of its left half, its right half and what crosses."""
        call = self.call
        crossing = self.crossing.best
        half = select(call.left.sum >= call.right.sum, call.left, call.right)
        best = select(half.sum >= crossing.sum, half, crossing)
        return select(call.low == call.high, Subarray(call.low, call.high, key[call.low]), best)


class FindMaximumSubarray(Paddable[Keys, State]):
    """The best subarray is the best of the left half's, the right half's and one that crosses."""

    name = "find_maximum_subarray"
    problem = Keys
    distribution = SignedKeys
    picture_roles = PictureRoles(cursors=("low", "mid", "high"), notes=("phase", "ret_sum"))
    description = Description(
        task="Find the run of consecutive keys, not empty, with the largest sum.",
        step="A call begins or returns, or the scan across its middle takes one key.",
        probes=ENDS | MEANINGS,
    )

    def init(self, problem: Keys) -> State:
        call = Call.enter(0, self.n - 1)
        deepest = len(problem.key).bit_length()
        callers = jax.tree.map(lambda field: jnp.full(deepest, field), call)
        return State(call, Crossing.unscanned(problem.key, call), callers, depth=0)

    def step(self, problem: Keys, state: State) -> State:
        key = problem.key
        call, crossing, callers, depth = state
        calling = call.is_at(ENTER, GOT_LEFT)
        returning = call.is_at(RETURN)
        half = select(call.is_at(ENTER), (call.low, call.mid), (call.mid + 1, call.high))
        stage, scanned = scan(key, call, crossing)
        following = first_case(
            (calling, Call.enter(*half)),  # The left half, and then the right.
            (returning, state.caller.resume(state.result(key))),
            otherwise=call._replace(stage=stage),  # Between them, the scan across the middle.
        )
        crossing = select(calling | returning, Crossing.unscanned(key, following), scanned)
        callers = jax.tree.map(lambda stack, top: put(stack, depth, top), callers, call)
        return State(following, crossing, callers, depth + calling - returning)

    def done(self, problem: Keys, state: State) -> Bool:
        # The benchmark has no row for the outermost return.
        at_end = state.call.is_at(SCAN_RIGHT, RETURN) & (state.crossing.j == state.call.high)
        return at_end & (state.depth == 0)

    def hints(self, problem: Keys, state: State) -> Probes:
        return call_hints(problem.key, state.call, state.crossing, state.result(problem.key))

    def outputs(self, problem: Keys, state: State) -> Probes:
        return state.result(problem.key).outputs()

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        return is_largest(inputs["key"], answer, truth)

    def max_steps(self, n: int) -> int:
        # n leaves; and n - 1 calls with six rows each, plus one per key that they scan.
        levels = (n - 1).bit_length()
        return max(1, 8 * n - 7 + n * levels - 2**levels)
