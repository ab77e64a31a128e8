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
from clrs_data.samplers.sources._arguments import Arguments
from clrs_data.samplers.transforms import Transforms
from clrs_data.specs import Spec

_RING_BYTES = 2**17  # Per lane. Deep rings pay on small problems, whose lengths vary most.
_RING_DEPTHS = (2, 4, 8, 16)


class ProblemDraw(NamedTuple):
    """All that is random about samples `[B, ...]`."""

    problem: Any  # The algorithm's own pytree.
    length: Array | None  # In a mixed task.
    pos: Array | None  # Under `random_pos`.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Setup:
    """The parts that a task's arguments give. Tasks are equal where these parts are."""

    algorithm: Algorithm
    distribution: Distribution  # The longest, where lengths are mixed.
    mixture: Mixture | None
    transforms: Transforms
    replacement: type[Distribution] | None  # The argument `distribution`.
    arguments: Arguments = dataclasses.field(compare=False)

    @property
    def name(self) -> str:
        return self.algorithm.name

    @property
    def num_nodes(self) -> int:
        return self.distribution.num_nodes

    @property
    def spec(self) -> Spec:
        """The probes, after the transforms."""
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
        """Whether each sample has a random `pos` of its own."""
        return self.transforms.random_pos and "pos" in self.algorithm.spec

    @functools.cached_property
    def machine(self) -> Machine:
        """The algorithm as the drivers run it."""
        if self.mixture and not self.algorithm.takes_padding:
            return Machine(EachSize(self.algorithm, self.parts), self.num_nodes)
        return Machine(self.algorithm, self.num_nodes, sparse=self.is_sparse)

    @property
    def drawn_shapes(self) -> ProblemDraw:
        """The shapes and dtypes of one sample's draws, as `ShapeDtypeStruct`s."""
        problem = abstract_problem(self.distribution, self.remedy("Use a smaller length"))
        length = jax.ShapeDtypeStruct((), jnp.int32) if self.mixture else None
        pos = jax.ShapeDtypeStruct((self.num_nodes,), jnp.float32) if self.draws_pos else None
        return ProblemDraw(problem, length, pos)  # type: ignore[arg-type]

    @property
    def sized_shapes(self) -> SizedProblem:
        """The shapes and dtypes of one problem as the machine takes it."""
        problem, length, _ = self.drawn_shapes
        if self.is_sparse:
            problem = jax.eval_shape(self.machine.indexed, problem)
        return SizedProblem(problem, length)

    @functools.cached_property
    def sizes(self) -> Sizes:
        """The bytes of one sample, with what the transforms add."""
        sizes = sizes_of(self.machine, self.sized_shapes)
        to_ends, to_row = self.transforms.added_bytes(self.algorithm.spec, self.num_nodes)
        return sizes._replace(
            inputs_and_outputs=sizes.inputs_and_outputs + to_ends, row=sizes.row + to_row
        )

    @property
    def ring_depth(self) -> int:
        """How many solved problems a lane of a chunk stream holds: the most that fit its bytes."""
        fitting = _RING_BYTES // self.sizes.of_batch(1, 0)
        return max((depth for depth in _RING_DEPTHS if depth <= fitting), default=min(_RING_DEPTHS))

    def real_nodes(self, length: Array | None) -> Array | None:
        """The sizes `[B]` of problems of these lengths, or None if all have `num_nodes`."""
        if self.mixture is None or length is None:
            return None
        part = jax.vmap(self.mixture.part_of)(length)
        return jnp.array(self.mixture.sizes, jnp.int32)[part]

    def remedy(self, advice: str) -> str:
        """Advice for a request past the memory limit, with `sparse=True` added where it helps."""
        if self.algorithm.takes_edge_list and not self.is_sparse:
            return f"{advice}, or sparse=True"
        return advice

    def __hash__(self) -> int:
        return self._hash

    @functools.cached_property
    def _hash(self) -> int:
        """The hash, kept because every call needs it and a mixture may have thousands of parts."""
        return hash((self.algorithm, self.distribution, self.mixture, self.transforms))
