"""An algorithm at one capacity, in the form that the drivers run."""

import copy
import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from clrs_data.samplers.adjacency import adjacency_mask, edges_of, indexed, map_edges
from clrs_data.samplers.engine._algorithm import Algorithm
from clrs_data.samplers.engine._declarations import Probes
from clrs_data.samplers.ops import Deferred, Int, Tree, fill_past, fractions, one_hot, select
from clrs_data.specs import (
    EDGE_MASK,
    RECEIVERS,
    SENDERS,
    DataPoint,
    Location,
    Spec,
    Stage,
    Trajectory,
    Type,
    count_node_axes,
    dtype_of,
    names_in,
    sparse_spec,
)

_ADJ = (Stage.INPUT, Location.EDGE, Type.MASK)


class SizedProblem(NamedTuple):
    """A problem, with how many of its nodes are real. The engine calls it an instance."""

    problem: Any
    n: Any = None  # [] how many nodes are real; None if all are, which then costs nothing


@dataclasses.dataclass(frozen=True)
class Machine:
    """Settles an algorithm's dtypes and turns its values into probes, one problem at a time.

    Every probe is zero on the padding and on spare edges, whatever the algorithm leaves there.
    """

    algorithm: Algorithm
    num_nodes: int
    sparse: bool = dataclasses.field(default=False, kw_only=True)
    precise: bool = dataclasses.field(default=False, kw_only=True)  # Scalars are not float32.
    # For text: the only inputs and hints to give. Scalar inputs then keep all their digits.
    printed: frozenset[str] | None = dataclasses.field(default=None, kw_only=True)

    @property
    def spec(self) -> Spec:
        """The algorithm's probes, and for a sparse machine those of its edge list."""
        return sparse_spec(self.algorithm.spec) if self.sparse else self.algorithm.spec

    @property
    def max_steps(self) -> int:
        """The algorithm's bound on the rows, at this capacity."""
        return self.algorithm.max_steps(self.num_nodes)

    def sized(self, instance: SizedProblem) -> Algorithm:
        """A copy of the algorithm whose `n` and `capacity` are this problem's."""
        algorithm = copy.copy(self.algorithm)
        vars(algorithm).update(n=self._real_nodes(instance), capacity=self.num_nodes)
        return algorithm

    def cleared(self, instance: SizedProblem) -> SizedProblem:
        """The problem with the algorithm's `padding_value` on its padding."""
        if instance.n is None or not hasattr(instance.problem, "_asdict"):
            return instance
        fields = instance.problem._asdict()
        algorithm = self.algorithm
        for name, count in algorithm.padded_fields.items():
            shape = getattr(fields.get(name), "shape", ())[:count]
            axes = [axis for axis, size in enumerate(shape) if size == self.num_nodes]
            if axes:
                fields[name] = fill_past(fields[name], instance.n, algorithm.padding_value, axes)
        return SizedProblem(instance.problem._replace(**fields), instance.n)

    def indexed(self, problem: Tree) -> Tree:
        """The problem, with the tables that its edge list needs."""
        return map_edges(lambda x: indexed(x, self.num_nodes, self.algorithm.two_way), problem)

    def init(self, instance: SizedProblem) -> object:
        """The first state, with every leaf a strongly typed array."""
        return jax.tree.map(as_carry, self.sized(instance).init(instance.problem))

    def step(self, instance: SizedProblem, state: object) -> object:
        """The next state, in the shapes and dtypes of this one."""

        def like(new: ArrayLike, old: Array) -> Array:
            if new is old:  # `select` skips a leaf that is the same object on both sides.
                return old
            return jnp.broadcast_to(jnp.asarray(new).astype(old.dtype), old.shape)

        return jax.tree.map(like, self.sized(instance).step(instance.problem, state), state)

    def advance(self, instance: SizedProblem, state: object) -> tuple[object, Array]:
        """The next state, and whether this one is the last. A last state stays as it is."""
        done = jnp.asarray(self.sized(instance).done(instance.problem, state))
        after = self.step(instance, state)
        if not self.algorithm.rests:
            after = select(done, state, after)
        return after, done

    def constants(self, instance: SizedProblem) -> Probes:
        """The values that no step changes: the algorithm's `inputs`, and those filled in for it."""
        in_order = {
            "pos": fractions(self.num_nodes, self._real_nodes(instance)),
            "pred_h": np.maximum(np.arange(self.num_nodes) - 1, 0),
        }
        constants: Probes = in_order | self.sized(instance).inputs(instance.problem)
        if "adj" not in constants and self.spec.get("adj") == _ADJ:
            graph = getattr(instance.problem, "A", constants.get("A"))
            if graph is not None:
                constants["adj"] = adjacency_mask(graph)
        edges = edges_of(instance.problem)
        if edges is not None:
            constants = map_edges(lambda graph: graph.weights, constants)
            constants |= {SENDERS: edges.senders, RECEIVERS: edges.receivers, EDGE_MASK: edges.mask}
        return constants

    def inputs(self, instance: SizedProblem) -> Trajectory:
        """The input probes."""
        return self._probes(instance, Stage.INPUT, self.constants(instance))

    def hints(self, instance: SizedProblem, state: object) -> Trajectory:
        """The hint probes of one row."""
        return self.expanded(instance, self.compact(instance, state))

    def compact(self, instance: SizedProblem, state: object) -> Probes:
        """The hints that change, as small as the algorithm gives them: an index, not a one-hot."""
        spec = self.spec
        return {
            name: value if isinstance(value, Deferred) else self._narrow(spec[name][2], value)
            for name, value in self.sized(instance).hints(instance.problem, state).items()
            if name in spec
        }

    def expanded(self, instance: SizedProblem, compact: Probes) -> Trajectory:
        """The hint probes of a row that `compact` gave."""
        return self._probes(instance, Stage.HINT, self.hint_values(instance, compact))

    def hint_values(self, instance: SizedProblem, hints: Probes) -> Probes:
        """The constant hints and the given ones, with each `Deferred` one expanded."""
        values = self.constants(instance)
        for name, hint in hints.items():
            if isinstance(hint, Deferred):
                values[name] = hint.expand(instance.problem, hint.values, *hint.constants)
            else:
                values[name] = hint
        return values

    def outputs(self, instance: SizedProblem, state: object) -> Trajectory:
        """The output probes, read off a last state."""
        return self._probes(
            instance, Stage.OUTPUT, self.sized(instance).outputs(instance.problem, state)
        )

    def probe(self, instance: SizedProblem, name: str, value: ArrayLike) -> DataPoint:
        """A value as the probe of this name: in its dtype, one-hot if need be, zero on padding."""
        stage, location, type_ = self.spec[name]
        precise = self.precise or (self.printed is not None and stage == Stage.INPUT)
        if type_ == Type.MASK_ONE:
            value = one_hot(jnp.asarray(value), self.num_nodes)
        data = jnp.asarray(value, float if precise and type_ == Type.SCALAR else dtype_of(type_))
        edges = edges_of(instance.problem)
        if location == Location.EDGE and edges is not None:
            data = jnp.where(edges.mask.reshape(-1, *[1] * (data.ndim - 1)), data, 0)
        elif instance.n is not None:
            data = fill_past(data, instance.n, 0, range(count_node_axes(location, type_)))
        return DataPoint(name, location, type_, data)

    def _real_nodes(self, instance: SizedProblem) -> Int:
        return int(self.num_nodes) if instance.n is None else instance.n

    def _narrow(self, type_: str, value: ArrayLike) -> Array:
        """A hint in the smallest dtype that holds it. Recording is bound by memory traffic."""
        value = as_carry(value)
        if value.dtype.kind == "f":
            return value if self.precise else value.astype(jnp.float32)
        if value.dtype.kind == "i" and type_ in (Type.POINTER, Type.MASK):
            return value.astype(np.min_scalar_type(-self.num_nodes))
        return value

    def _probes(self, instance: SizedProblem, stage: Stage, values: Probes) -> Trajectory:
        """The probes of one stage, in the order of the spec."""
        names = names_in(self.spec, stage)
        missing = [name for name in names if name not in values]
        if missing:
            raise ValueError(
                f"{self.algorithm.name} gives no value for its {stage} {missing[0]!r}. "
                f"Return it from {stage}s()."
            )
        if self.printed is not None and stage != Stage.OUTPUT:
            names = [name for name in names if name in self.printed]
        return tuple(self.probe(instance, name, values[name]) for name in names)


def as_carry(leaf: ArrayLike) -> Array:
    """A value as a strongly typed array, for a loop to carry. Integers are int32 even in x64."""
    dtype = jnp.result_type(leaf)
    return jnp.asarray(leaf, jnp.int32 if dtype == jnp.int64 else dtype)
