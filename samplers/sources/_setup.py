"""What a task is made of, in the form that its programs take."""

import dataclasses
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from clrs_data.samplers.distributions import families
from clrs_data.samplers.engine import (
    Algorithm,
    EachSize,
    Machine,
    SizedProblem,
    Sizes,
    abstract_problem,
    sizes_of,
)
from clrs_data.samplers.random import Distribution, Mixture
from clrs_data.samplers.transforms import Transforms
from clrs_data.specs import Spec

_RING_BYTES = 2**17  # Per lane. Deep rings pay on small problems, whose lengths vary most.


class ProblemDraw(NamedTuple):
    """All that is random about samples `[B, ...]`."""

    problem: Any
    length: Array | None  # In a mixed task.
    pos: Array | None  # Under `random_pos`.


@dataclasses.dataclass(frozen=True)
class Setup:
    """The one record of a task. Its options, its config and its equality all follow from this."""

    algorithm: Algorithm
    distribution: Distribution  # The longest, where lengths are mixed.
    mixture: Mixture | None
    transforms: Transforms
    replacement: type[Distribution] | None  # The argument `distribution`.
    # For a user's distribution, whose stored options may not make it again.
    given: dict[str, Any] = dataclasses.field(default_factory=dict, compare=False)

    @property
    def name(self) -> str:
        return self.algorithm.name

    @property
    def num_nodes(self) -> int:
        return self.distribution.num_nodes

    @property
    def spec(self) -> Spec:
        return self.transforms.spec(self.machine.spec)

    @property
    def parts(self) -> tuple[Distribution, ...]:
        """The distribution at each length."""
        return self.mixture.parts if self.mixture else (self.distribution,)

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.distribution, families.TaskGraphs) and self.distribution.lists_edges

    @property
    def draws_pos(self) -> bool:
        return self.transforms.random_pos and "pos" in self.algorithm.spec

    @functools.cached_property
    def machine(self) -> Machine:
        if self.mixture and not self.algorithm.takes_padding:
            return Machine(EachSize(self.algorithm, self.parts), self.num_nodes)
        return Machine(self.algorithm, self.num_nodes, sparse=self.is_sparse)

    @property
    def drawn_shapes(self) -> ProblemDraw:
        """The shapes and dtypes of one sample's draws."""
        problem = abstract_problem(self.distribution, self.remedy("Use a smaller length"))
        length: Any = jax.ShapeDtypeStruct((), jnp.int32) if self.mixture else None
        pos: Any = jax.ShapeDtypeStruct((self.num_nodes,), jnp.float32) if self.draws_pos else None
        return ProblemDraw(problem, length, pos)

    @property
    def posed_shapes(self) -> SizedProblem:
        problem, length, _ = self.drawn_shapes
        if self.is_sparse:
            problem = jax.eval_shape(self.machine.indexed, problem)
        return SizedProblem(problem, length)

    @functools.cached_property
    def sizes(self) -> Sizes:
        sizes = sizes_of(self.machine, self.posed_shapes)
        added = self.transforms.added_bytes(self.algorithm.spec, self.num_nodes)
        return sizes._replace(
            inputs_and_outputs=sizes.inputs_and_outputs + added[0], row=sizes.row + added[1]
        )

    @property
    def ring_depth(self) -> int:
        return 1 << min(max((_RING_BYTES // self.sizes.of_batch(1, 0)).bit_length() - 1, 1), 4)

    def real_nodes(self, length: Any) -> Array | None:
        """The sizes `[B]` of problems of these lengths, or None if all have `num_nodes`."""
        if self.mixture is None:
            return None
        return jnp.array(self.mixture.sizes, jnp.int32)[jax.vmap(self.mixture.part_of)(length)]

    def remedy(self, advice: str) -> str:
        return advice + ", or sparse=True" * (self.algorithm.takes_edge_list and not self.is_sparse)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what is cached: a hash holds for one process."""
        return Setup, tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    @functools.cached_property
    def _hash(self) -> int:
        """Every call hashes it, and a mixed task has a distribution for each length."""
        return hash(self.__reduce__()[1][:-1])
