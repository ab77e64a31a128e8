"""The maximum subarray by divide and conquer (CLRS 4.1), on an explicit stack of calls."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms.divide_and_conquer._subarray import Subarray
from clrs_data.samplers.distributions import Keys, SignedKeys
from clrs_data.samplers.engine import Algorithm, Probes
from clrs_data.samplers.ops import Bool, Int, Real, one_of, put, select

# The rows of one call, in order. The two scans repeat; a call on one key has only RETURN.
ENTER, GOT_LEFT, GOT_RIGHT, START_LEFT, SCAN_LEFT, START_RIGHT, SCAN_RIGHT, RETURN = range(8)

MARGIN = 0.1  # For minus infinity the benchmark uses, and shows, the first key less this.


class Call(NamedTuple):
    low: Int
    high: Int
    stage: Int
    left: Subarray
    right: Subarray

    @property
    def mid(self) -> Int:
        return (self.low + self.high) >> 1

    @property
    def after_mid(self) -> Int:
        return jnp.minimum(self.mid + 1, self.high)


class Crossing(NamedTuple):
    """FIND-MAX-CROSSING-SUBARRAY, which scans left of the middle and then right of it."""

    i: Int
    j: Int
    sum: Real
    max_left: Int
    left_sum: Real
    max_right: Int
    right_sum: Real

    @property
    def best(self) -> Subarray:
        return Subarray(self.max_left, self.max_right, self.left_sum + self.right_sum)


class State(NamedTuple):
    call: Call
    crossing: Crossing
    callers: Call  # [deepest] the stack
    depth: Int


class FindMaximumSubarray(Algorithm[Keys, State]):
    name = "find_maximum_subarray"
    problem = Keys
    distribution = SignedKeys

    def init(self, problem: Keys) -> State:
        n = len(problem.key)
        call = _enter(0, n - 1)
        callers = jax.tree.map(lambda field: jnp.full(n.bit_length(), field), call)
        return State(call, _unscanned(problem.key, call), callers, depth=0)

    def step(self, problem: Keys, state: State) -> State:
        call, crossing, callers, depth = state
        calling, returning = call.stage <= GOT_LEFT, call.stage == RETURN
        first_half = call.stage == ENTER
        callee = _enter(*select(first_half, (call.low, call.mid), (call.mid + 1, call.high)))
        caller = jax.tree.map(lambda stack: stack[depth - 1], callers)
        caller = _resume(caller, _result(problem.key, state))
        stage, scanned = _scan(problem.key, call, crossing)
        moved_to = select(calling, callee, select(returning, caller, call._replace(stage=stage)))
        return State(
            call=moved_to,
            crossing=select(calling | returning, _unscanned(problem.key, moved_to), scanned),
            callers=jax.tree.map(lambda stack, top: put(stack, depth, top), callers, call),
            depth=depth + calling - returning,
        )

    def done(self, problem: Keys, state: State) -> Bool:
        # The benchmark has no row for the outermost return.
        at_end = (state.call.stage >= SCAN_RIGHT) & (state.crossing.j == state.call.high)
        return at_end & (state.depth == 0)

    def hints(self, problem: Keys, state: State) -> Probes:
        call, crossing, stage = state.call, state.crossing, state.call.stage
        phase = jnp.where(stage == RETURN, 0, jnp.maximum(stage - GOT_LEFT, 0) >> 1)
        first, second = problem.key[call.mid], problem.key[call.after_mid]
        cross_sum = jnp.where(
            stage == SCAN_LEFT, crossing.left_sum + second - MARGIN, crossing.best.sum
        )
        cross_sum = jnp.where(stage < SCAN_LEFT, first + second - 2 * MARGIN, cross_sum)
        result = _result(problem.key, state)
        return {
            "low": call.low,
            "high": call.high,
            "mid": call.mid,
            **call.left.hints("left"),
            **call.right.hints("right"),
            **crossing.best.hints("cross"),
            **select(stage == RETURN, result, Subarray(call.low, call.high, 0.0)).hints("ret"),
            # During the right scan the benchmark shows the crossing's halves in these two.
            "left_sum": jnp.where(phase == 2, crossing.left_sum, call.left.sum),
            "right_sum": jnp.where(phase == 2, crossing.right_sum, call.right.sum),
            "cross_sum": jnp.where(call.low == call.high, 0, cross_sum),
            "i": crossing.i,
            "j": crossing.j,
            "sum": crossing.sum,
            "left_x_sum": crossing.left_sum,
            "right_x_sum": crossing.right_sum,
            "phase": one_of(phase, 3),
        }

    def outputs(self, problem: Keys, state: State) -> Probes:
        return _result(problem.key, state).outputs()

    def max_steps(self, n: int) -> int:
        # n leaves; and n - 1 calls with six rows each, plus one per key that they scan.
        levels = (n - 1).bit_length()
        return max(1, 8 * n - 7 + n * levels - 2**levels)


def _enter(low: Int, high: Int) -> Call:
    call = Call(low, high, jnp.where(low == high, RETURN, ENTER), *[Subarray(low, high, 0.0)] * 2)
    return call._replace(
        left=call.left._replace(high=call.mid), right=call.right._replace(low=call.after_mid)
    )


def _resume(caller: Call, result: Subarray) -> Call:
    got_left = caller._replace(stage=GOT_LEFT, left=result)
    return select(caller.stage == ENTER, got_left, caller._replace(stage=GOT_RIGHT, right=result))


def _unscanned(key: Array, call: Call) -> Crossing:
    i, j = call.mid, call.after_mid
    return Crossing(i, j, 0.0, i, key[i] - MARGIN, j, key[j] - MARGIN)


def _scan(key: Array, call: Call, crossing: Crossing) -> tuple[Int, Crossing]:
    """The next stage of a call that has both halves, and its crossing there."""
    further_left = (call.stage == SCAN_LEFT) & (crossing.i > call.low)
    further_right = (call.stage == SCAN_RIGHT) & (crossing.j < call.high)
    stage = jnp.where(further_left | further_right, call.stage, call.stage + 1)
    i, j = crossing.i - further_left, crossing.j + further_right
    leftwards, rightwards = stage == SCAN_LEFT, stage == SCAN_RIGHT
    total = jnp.where(
        leftwards | rightwards, crossing.sum + key[jnp.where(leftwards, i, j)], crossing.sum
    )
    crossing = crossing._replace(i=i, j=j, sum=jnp.where(stage == START_RIGHT, 0, total))
    better_left = crossing._replace(max_left=i, left_sum=total)
    better_right = crossing._replace(max_right=j, right_sum=total)
    crossing = select(rightwards & (total > crossing.right_sum), better_right, crossing)
    return stage, select(leftwards & (total > crossing.left_sum), better_left, crossing)


def _result(key: Array, state: State) -> Subarray:
    """What the current call returns. Ties go to the left half, then to the right."""
    call, crossing = state.call, state.crossing.best
    half = select(call.left.sum >= call.right.sum, call.left, call.right)
    best = select(half.sum >= crossing.sum, half, crossing)
    return select(call.low == call.high, Subarray(call.low, call.high, key[call.low]), best)
