"""Search in one step, with a processor for each key (Engelmayer et al., 2023).

The target is one more node, after the keys. The answer is the place that it would be inserted at.
"""

from types import ModuleType

import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.algorithms import _preconditions
from clrs_data.samplers.distributions import Search, SortedKeys
from clrs_data.samplers.engine import Description, Paddable, PictureRoles, Probes
from clrs_data.samplers.ops import Bool, fractions, indices, put
from clrs_data.samplers.random import with_real_nodes
from clrs_data.specs import notation as kinds


class KeysAndTarget(SortedKeys):
    """Sorted keys, followed by one more node that holds the target."""

    takes_padding = True

    @property
    def num_nodes(self) -> int:
        return self.length + 1

    def build(self, draws: Array, xp: ModuleType) -> Search:
        count = self.real_nodes - 1
        key, target = SortedKeys.build(with_real_nodes(self, count), draws, xp)
        key = xp.pad(key, ((0, 0), (0, 1)))
        is_key = xp.arange(self.num_nodes)[None] < count
        return Search(xp.where(is_key, key, target[:, None]), target)


def _problem_from(key: Array, target: Array) -> Search:
    return Search(np.append(key, target), target)  # type: ignore[arg-type]


class ParallelSearch(Paddable[Search, Array]):
    """Counts the keys that are at most the target. Its state is the mask of those keys."""

    name = "parallel_search"
    problem = staticmethod(_problem_from)
    preconditions = (_preconditions.sorted_keys_before_the_last,)
    distribution = KeysAndTarget
    picture_roles = PictureRoles(cursors=("return",))
    spec = kinds.spec(
        inputs=kinds.KEYS | {"target": kinds.GRAPH_SCALAR},
        outputs={"return": kinds.GRAPH_POINTER},
        hints={"leq_target": kinds.NODE_MASK},
    )
    description = Description(
        task="Count the sorted keys that are at most the target.",
        step="There is one row, in which every key is compared.",
        probes={
            "key": "the keys, and then the target again, which does not count",
            "pos": "each node's index, divided by the number of keys",
            "target": "the value sought",
            "return": "that count",
            "leq_target": "the keys that are at most the target",
        },
    )

    def init(self, problem: Search) -> Array:
        return (problem.key <= problem.target) & (indices(len(problem.key)) < self.n - 1)

    def step(self, problem: Search, state: Array) -> Array:
        return state

    def done(self, problem: Search, state: Array) -> Bool:
        return True

    def inputs(self, problem: Search) -> Probes:
        return {
            "pos": fractions(len(problem.key), self.n - 1),
            "key": put(problem.key, self.n - 1, problem.target),
            "target": problem.target,
        }

    def hints(self, problem: Search, state: Array) -> Probes:
        return {"leq_target": state}

    def outputs(self, problem: Search, state: Array) -> Probes:
        return {"return": jnp.sum(state)}

    def max_steps(self, n: int) -> int:
        return 1
