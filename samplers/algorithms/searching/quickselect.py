"""Quickselect (CLRS 9.2) for the upper median, with the last key as the pivot."""

import jax.numpy as jnp

from clrs_data.samplers.algorithms._arrangement import (
    PARTITION_MEANINGS,
    PARTITION_RULE,
    Arrangement,
    Partition,
)
from clrs_data.samplers.distributions import Keys, UniformKeys
from clrs_data.samplers.engine import Description, Paddable, PictureRoles, Probes, TextLayout
from clrs_data.samplers.ops import Bool, select


class Quickselect(Paddable[Keys, Partition]):
    """Partitions the side that holds slot n // 2, until a pivot lands in that slot."""

    name = "quickselect"
    problem = Keys
    distribution = UniformKeys
    unordered = True
    text_layout = TextLayout(trace=("pivot",), ends_on_trace=True)
    picture_roles = PictureRoles(cursors=("p", "r", "j", "pivot"), notes=())
    description = Description(
        task="Find the median key: of an even number, the upper one.",
        step="One key is compared with the pivot, or the pivot moves to its place.",
        trace=f"{PARTITION_RULE} Partition the whole array. Stop once a pivot lands in slot n // "
        "2, and otherwise partition the side of it that holds that slot, even if that side has "
        "one key. The first step is the first comparison. Each step shows the pivot of its own "
        "partition.",
        probes={
            **PARTITION_MEANINGS,
            "median": "its index in the array as given",
            "i_rank": "the slot of i, divided by n",
            "target": "the rank sought within the part, divided by n",
            "pivot": "the pivot's index in the array as given",
        },
    )

    def init(self, problem: Keys) -> Partition:
        array = Arrangement.identity(len(problem.key))
        # The benchmark has no row for the untouched array.
        return Partition.of(array, 0, self.n - 1).advance(problem.key)

    def step(self, problem: Keys, state: Partition) -> Partition:
        below = Partition.of(state.array, state.p, state.boundary - 1)
        above = Partition.of(state.array, state.boundary + 1, state.r)
        side = select(self.n // 2 < state.boundary, below, above)
        return select(state.finished, side, state).advance(problem.key)

    def done(self, problem: Keys, state: Partition) -> Bool:
        return state.finished & (state.boundary == self.n // 2)

    def hints(self, problem: Keys, state: Partition) -> Probes:
        # XLA turns a division by a fixed n into this product. A traced n must round the same way.
        share = 1 / jnp.asarray(self.n, float)
        # The benchmark counts `i_rank` from slot 0, but from slot p on a partition's last row.
        rank = state.boundary - jnp.where(state.finished, state.p, 0)
        return state.hints() | {
            "i_rank": rank.astype(float) * share,
            "target": jnp.asarray(self.n // 2 - state.p, float) * share,
            "pivot": state.array.node[jnp.where(state.finished, state.boundary, state.r)],
        }

    def outputs(self, problem: Keys, state: Partition) -> Probes:
        return {"median": state.array.node[state.boundary]}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        return inputs["key"][answer["median"]] == inputs["key"][truth["median"]]

    def max_steps(self, n: int) -> int:
        # At worst, one partition at every size from n down to 1.
        return n * (n + 1) // 2
