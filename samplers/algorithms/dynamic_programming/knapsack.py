"""The 0/1 knapsack (CLRS exercise 16.2-2): fill a table, then read the items back from it.

One step fills one item's row, or decides one item. Node i is item i, and as a column the room i.
"""

import dataclasses
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.algorithms._selections import as_heavy
from clrs_data.samplers.engine import (
    Description,
    Paddable,
    PictureRoles,
    Probes,
    TextLayout,
)
from clrs_data.samplers.ops import Bool, Int, indices, put, select
from clrs_data.samplers.random import Distribution, Random
from clrs_data.samplers.runtime import checks, memory
from clrs_data.specs import notation as kinds


class Items(NamedTuple):
    """The items to choose from, and the most that the chosen ones may weigh."""

    weight: Array  # [n] whole numbers
    value: Array  # [n]
    capacity: Array  # [] below n


@dataclasses.dataclass(frozen=True)
class RandomItems(Distribution):
    """Weights are 1 to `max_weight`, by default n / 2, and the capacity is n / 2 to n - 1."""

    max_weight: int | None = None

    takes_padding = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_weight is not None:
            checks.integer("max_weight", self.max_weight, 1, 2**24)

    def draw(self, random: Random) -> Items:
        n = self.real_nodes
        shape = (self.length,)
        weight = 1 + random.integers(self.max_weight or (n + 1) // 2, shape)
        return Items(weight, random.uniform(shape), n // 2 + random.integers((n + 1) // 2))


class State(NamedTuple):
    """The table as far as it is filled, and the items as far as they are read back."""

    row: Int
    best: Array  # [n, n] the most that items up to i are worth in room j
    takes: Array  # [n, n] whether that needs item i
    selected: Array  # [n]
    room: Int


def _problem_from(weight: np.ndarray, value: np.ndarray, capacity: np.ndarray) -> Items:
    """A user's items, with worthless ones added until each room up to the capacity has a node."""
    if len(weight) != len(value):
        raise ValueError(f"There are {len(weight)} weights and {len(value)} values. Give one each.")
    if (np.append(weight, capacity) % 1).any() or min(*weight, *value, capacity) < 0:
        raise ValueError("Use whole weights and capacity, and nothing negative. Scale them first.")
    memory.require(16 * int(capacity) ** 2, "The table", "Divide the weights and the capacity")
    added = (0, max(int(capacity) + 1 - len(weight), 0))
    return Items(np.pad(weight, added), np.pad(value, added), capacity)  # type: ignore[arg-type]


class Knapsack(Paddable[Items, State]):
    """best[i, j] = max(best[i - 1, j], best[i - 1, j - weight[i]] + value[i])."""

    name = "knapsack"
    problem = staticmethod(_problem_from)
    preconditions = (_preconditions.items_fit_the_table,)
    distribution = RandomItems
    text_layout = TextLayout(integers=("weight", "capacity"))
    picture_roles = PictureRoles(height="value", label="weight", cursors=("i",))
    spec = kinds.spec(
        inputs=kinds.each(kinds.NODE_SCALAR, "pos", "weight", "value")
        | {"capacity": kinds.GRAPH_SCALAR},
        outputs={"selected": kinds.NODE_MASK},
        hints={
            **kinds.ORDER,
            "selected_h": kinds.NODE_MASK,
            "best": kinds.EDGE_SCALAR,
            "takes": kinds.EDGE_MASK,
            **kinds.each(kinds.ONE_NODE, "i", "room"),
            "phase": kinds.GRAPH_MASK,
        },
    )
    description = Description(
        task="Choose items within the capacity that have the largest total value.",
        step="One item's row of the table is filled, or one item is read back.",
        probes={
            "weight": "the items' weights",
            "value": "their values",
            "capacity": "the most that they may weigh together",
            "selected": "1 on the chosen items, and 0 on the others",
            "best": "at [i][j], the most that items up to i are worth within weight j",
            "takes": "whether that needs item i",
            "i": "the item just dealt with",
            "room": "the weight that is left",
            "phase": "1 while reading back",
        },
    )

    def init(self, problem: Items) -> State:
        n = len(problem.value)
        table = jnp.zeros((n, n), problem.value.dtype)
        return State(0, table, table > 0, jnp.zeros(n, bool), problem.capacity.astype(jnp.int32))

    def step(self, problem: Items, state: State) -> State:
        row = state.row + 1
        node = indices(len(problem.value))
        i = self._item(row)
        weight = jnp.minimum(problem.weight[i], len(node)).astype(jnp.int32)
        without = jnp.where(i > 0, state.best[i - 1], 0)
        with_it = without[jnp.maximum(node - weight, 0)] + problem.value[i]
        takes = (weight <= node) & (node <= problem.capacity) & (with_it > without)
        best = jnp.where(takes, with_it, without)
        is_row_i = node[:, None] == i
        filling = state._replace(
            row=row,
            best=jnp.where(is_row_i, best[None], state.best),
            takes=jnp.where(is_row_i, takes[None], state.takes),
        )

        taken = state.takes[i, state.room]
        selected = put(state.selected, i, taken)
        room = state.room - taken * weight
        reading_back = state._replace(row=row, selected=selected, room=room)
        return select(row <= self.n, filling, reading_back)

    def done(self, problem: Items, state: State) -> Bool:
        return state.row == 2 * self.n

    def hints(self, problem: Items, state: State) -> Probes:
        return {
            "selected_h": state.selected,
            "best": state.best,
            "takes": state.takes,
            "i": self._item(state.row),
            "room": state.room,
            "phase": state.row > self.n,
        }

    def outputs(self, problem: Items, state: State) -> Probes:
        return {"selected": state.selected}

    def accepts(self, inputs: Probes, answer: Probes, truth: Probes) -> Bool:
        fits = jnp.sum(inputs["weight"], where=answer["selected"]) <= inputs["capacity"]
        return fits & as_heavy(inputs["value"], answer["selected"], truth["selected"])

    def max_steps(self, n: int) -> int:
        return 2 * n + 1

    def _item(self, row: Int) -> Array:
        """The item of a row. Rows go forwards to fill the table, and then backwards."""
        return jnp.maximum(jnp.where(row <= self.n, row - 1, 2 * self.n - row), 0)
