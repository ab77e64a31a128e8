"""One call of FIND-MAXIMUM-SUBARRAY, cut into the rows that the benchmark shows."""

import functools
import operator
from typing import NamedTuple, Self

import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.algorithms.divide_and_conquer._subarray import Subarray
from clrs_data.samplers.engine import Probes
from clrs_data.samplers.ops import Bool, Int, Real, first_case, one_of, select

# The rows of one call, in order. The two scans repeat; a call on one key has only RETURN.
ENTER, GOT_LEFT, GOT_RIGHT, START_LEFT, SCAN_LEFT, START_RIGHT, SCAN_RIGHT, RETURN = range(8)

MARGIN = 0.1  # For minus infinity the benchmark uses, and shows, the first key less this.


MEANINGS = {
    "low": "the call's first node",
    "high": "its last node",
    "mid": "its middle",
    "left_low": "the first node of the left half's best",
    "left_high": "its last node",
    "left_sum": "its sum",
    "right_low": "the first node of the right half's best",
    "right_high": "its last node",
    "right_sum": "its sum",
    "cross_low": "the first node of the best across the middle",
    "cross_high": "its last node",
    "cross_sum": "its sum",
    "ret_low": "the first node of what was last returned",
    "ret_high": "its last node",
    "ret_sum": "its sum",
    "i": "the node that the scan to the left has reached",
    "j": "the node that the scan to the right has reached",
    "sum": "the scan's running sum",
    "left_x_sum": "the best sum of the scan to the left",
    "right_x_sum": "the best sum of the scan to the right",
    "phase": "the stage of the call",
}


class Call(NamedTuple):
    """One frame of the recursion: its range of keys, its stage, and its halves' best so far."""

    low: Int
    high: Int
    stage: Int
    left: Subarray
    right: Subarray

    @classmethod
    def enter(cls, low: Int, high: Int) -> Self:
        """A new call on the keys from `low` to `high`."""
        mid = (low + high) >> 1
        left = Subarray(low, mid, 0.0)
        right = Subarray(jnp.minimum(mid + 1, high), high, 0.0)
        return cls(low, high, jnp.where(low == high, RETURN, ENTER), left, right)

    @property
    def mid(self) -> Int:
        return (self.low + self.high) >> 1

    @property
    def after_mid(self) -> Int:
        return jnp.minimum(self.mid + 1, self.high)

    def is_at(self, *stages: int) -> Bool:
        """Whether the call is at any of these stages."""
        return functools.reduce(operator.or_, (self.stage == stage for stage in stages))

    def resume(self, result: Subarray) -> "Call":
        """The call once the half that it was waiting for has returned `result`."""
        got_left = self._replace(stage=GOT_LEFT, left=result)
        return select(self.is_at(ENTER), got_left, self._replace(stage=GOT_RIGHT, right=result))


class Crossing(NamedTuple):
    """FIND-MAX-CROSSING-SUBARRAY, which scans left of the middle and then right of it."""

    i: Int
    j: Int
    sum: Real
    max_left: Int
    left_sum: Real
    max_right: Int
    right_sum: Real

    @classmethod
    def unscanned(cls, key: Array, call: Call) -> Self:
        """A call's crossing before either scan has begun."""
        i = call.mid
        j = call.after_mid
        return cls(i, j, 0.0, i, key[i] - MARGIN, j, key[j] - MARGIN)

    @property
    def best(self) -> Subarray:
        return Subarray(self.max_left, self.max_right, self.left_sum + self.right_sum)

    def add_left(self, key: Array, i: Int) -> "Crossing":
        """The crossing once the scan to the left has taken key `i`."""
        added = self._replace(i=i, sum=self.sum + key[i])
        return select(
            added.sum > self.left_sum, added._replace(max_left=i, left_sum=added.sum), added
        )

    def add_right(self, key: Array, j: Int) -> "Crossing":
        """The crossing once the scan to the right has taken key `j`."""
        added = self._replace(j=j, sum=self.sum + key[j])
        return select(
            added.sum > self.right_sum, added._replace(max_right=j, right_sum=added.sum), added
        )


def scan(key: Array, call: Call, crossing: Crossing) -> tuple[Int, Crossing]:
    """The next stage of a call that has both halves, and its crossing there."""
    further_left = call.is_at(SCAN_LEFT) & (crossing.i > call.low)
    further_right = call.is_at(SCAN_RIGHT) & (crossing.j < call.high)
    left = crossing.add_left(key, crossing.i - further_left)
    right = crossing.add_right(key, crossing.j + further_right)
    return first_case(
        (call.is_at(GOT_RIGHT), (START_LEFT, crossing)),
        (call.is_at(START_LEFT) | further_left, (SCAN_LEFT, left)),
        (call.is_at(SCAN_LEFT), (START_RIGHT, crossing._replace(sum=0.0))),
        (call.is_at(START_RIGHT) | further_right, (SCAN_RIGHT, right)),
        otherwise=(RETURN, crossing),
    )


def call_hints(key: Array, call: Call, crossing: Crossing, result: Subarray) -> Probes:
    """The hints of a call, which would return `result`."""
    leftwards = call.is_at(START_LEFT, SCAN_LEFT)
    rightwards = call.is_at(START_RIGHT, SCAN_RIGHT)
    first = key[call.mid]
    second = key[call.after_mid]
    cross_sum = first_case(
        (call.low == call.high, 0.0),
        (call.is_at(START_RIGHT, SCAN_RIGHT, RETURN), crossing.best.sum),
        (call.is_at(SCAN_LEFT), crossing.left_sum + second - MARGIN),
        otherwise=first + second - 2 * MARGIN,
    )
    return {
        "low": call.low,
        "high": call.high,
        "mid": call.mid,
        **call.left.hints("left"),
        **call.right.hints("right"),
        **crossing.best.hints("cross"),
        **select(call.is_at(RETURN), result, Subarray(call.low, call.high, 0.0)).hints("ret"),
        # During the right scan the benchmark shows the crossing's halves in these two.
        "left_sum": jnp.where(rightwards, crossing.left_sum, call.left.sum),
        "right_sum": jnp.where(rightwards, crossing.right_sum, call.right.sum),
        "cross_sum": cross_sum,
        "i": crossing.i,
        "j": crossing.j,
        "sum": crossing.sum,
        "left_x_sum": crossing.left_sum,
        "right_x_sum": crossing.right_sum,
        "phase": one_of(first_case((leftwards, 1), (rightwards, 2), otherwise=0), 3),
    }
