"""A scan over a batch's rows that skips those past its longest trajectory."""

import functools
from collections.abc import Callable
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

State = TypeVar("State")
Given = TypeVar("Given")
Result = TypeVar("Result")

# An accelerator waits for the host at each test of a condition, so it tests once for several rows.
_ACCELERATOR_BLOCK = 4


def longest_of(lengths: Array) -> Array:
    """The largest length. Inside `shard_map` it is the largest on any device.

    Devices that stopped at different rows would wait for each other for ever, in the collectives
    of a model or of its gradient.
    """
    longest = lengths.max()
    manual_axes = jax.sharding.get_abstract_mesh().manual_axes
    return lax.pmax(longest, manual_axes) if manual_axes else longest


def scan_live(
    body: Callable[[State, Given], tuple[State, Result]], state: State, rows: Given, is_live: Array
) -> tuple[State, Result]:
    """`lax.scan(body, state, rows)`, which skips most rows on which `is_live` is false.

    On such a row, and on a row of zeros, `body` must keep the state and give zeros, since it may
    still be run there.

    A gradient stores only each row's state, and runs `body` again. Otherwise a skipped row would
    still have to store zeros in the place of all that `body` computes.
    """
    if jax.default_backend() == "cpu":
        return _scan_skipping(body, state, rows, is_live)

    count = len(is_live)
    block = min(_ACCELERATOR_BLOCK, count)

    def in_blocks(values: Array) -> Array:
        filled = jnp.pad(values, [(0, -count % block)] + [(0, 0)] * (values.ndim - 1))
        return filled.reshape(-1, block, *values.shape[1:])

    def in_rows(blocks: Array) -> Array:
        return blocks.reshape(-1, *blocks.shape[2:])[:count]

    scan_block = functools.partial(lax.scan, body)
    blocks = jax.tree.map(in_blocks, rows)
    state, results = _scan_skipping(scan_block, state, blocks, in_blocks(is_live).any(axis=1))
    return state, jax.tree.map(in_rows, results)


def _scan_skipping(
    body: Callable[[State, Given], tuple[State, Result]], state: State, rows: Given, is_live: Array
) -> tuple[State, Result]:
    run = jax.jit(body, inline=True)  # Finding its shapes then costs no second trace.
    # The outer checkpoint keeps what `cond` saves for a gradient from being stacked over the rows.
    # This one makes it save only its arguments, or `skip` would fill all the rest with zeros.
    run_saving_nothing = jax.checkpoint(run, prevent_cse=False)

    def skip(state: State, row: Given) -> tuple[State, Result]:
        _, result = jax.eval_shape(run, state, row)
        return state, jax.tree.map(jnp.zeros_like, result)

    @functools.partial(jax.checkpoint, prevent_cse=False)
    def run_or_skip(state: State, scanned: tuple[Array, Given]) -> tuple[State, Result]:
        is_live, row = scanned
        return lax.cond(is_live, run_saving_nothing, skip, state, row)

    return lax.scan(run_or_skip, state, (is_live, rows))
