"""An algorithm at one capacity, in the form that the drivers run."""

import copy
import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.adjacency import adjacency_mask, edges_of, indexed, map_edges
from clrs_data.samplers.engine._algorithm import Algorithm
from clrs_data.samplers.engine._declarations import Probes
from clrs_data.samplers.ops import Deferred, fill_past, fractions, one_hot, select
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
    """A problem with its size."""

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
        return sparse_spec(self.algorithm.spec) if self.sparse else self.algorithm.spec

    @property
    def max_steps(self) -> int:
        return self.algorithm.max_steps(self.num_nodes)

    def sized(self, posed: SizedProblem) -> Algorithm:
        """The algorithm, knowing this problem's size."""
        algorithm = copy.copy(self.algorithm)
        n = int(self.num_nodes) if posed.n is None else posed.n
        vars(algorithm).update(n=n, capacity=self.num_nodes)
        return algorithm

    def cleared(self, posed: SizedProblem) -> SizedProblem:
        """The problem, with the padding that the algorithm expects."""
        if posed.n is None or not hasattr(posed.problem, "_asdict"):
            return posed
        fields, algorithm = posed.problem._asdict(), self.algorithm
        for name, count in algorithm.padded_fields.items():
            shape = getattr(fields.get(name), "shape", ())[:count]
            if axes := [axis for axis, size in enumerate(shape) if size == self.num_nodes]:
                fields[name] = fill_past(fields[name], posed.n, algorithm.padding_value, axes)
        return SizedProblem(posed.problem._replace(**fields), posed.n)

    def indexed(self, problem: Any) -> Any:
        """The problem, with the tables that its edge list needs."""
        return map_edges(lambda x: indexed(x, self.num_nodes, self.algorithm.two_way), problem)

    def init(self, posed: SizedProblem) -> Any:
        return jax.tree.map(as_carry, self.sized(posed).init(posed.problem))

    def step(self, posed: SizedProblem, state: Any) -> Any:
        def like(new: Any, old: Array) -> Array:
            return (
                new
                if new is old
                else jnp.broadcast_to(jnp.asarray(new).astype(old.dtype), old.shape)
            )

        return jax.tree.map(like, self.sized(posed).step(posed.problem, state), state)

    def advance(self, posed: SizedProblem, state: Any) -> tuple[Any, Array]:
        """The next state, and whether this one is the last. A last state stays as it is."""
        done = jnp.asarray(self.sized(posed).done(posed.problem, state))
        after = self.step(posed, state)
        return after if self.algorithm.rests else select(done, state, after), done

    def constants(self, posed: SizedProblem) -> Probes:
        node = np.arange(self.num_nodes)
        pos = fractions(self.num_nodes, int(self.num_nodes) if posed.n is None else posed.n)
        in_order = {"pos": pos, "pred_h": np.maximum(node - 1, 0)}
        constants = in_order | self.sized(posed).inputs(posed.problem)
        graph = getattr(posed.problem, "A", constants.get("A"))
        if self.spec.get("adj") == _ADJ and "adj" not in constants and graph is not None:
            constants["adj"] = adjacency_mask(graph)
        if (edges := edges_of(posed.problem)) is not None:
            constants = map_edges(lambda graph: graph.weights, constants)
            constants |= {SENDERS: edges.senders, RECEIVERS: edges.receivers, EDGE_MASK: edges.mask}
        return constants

    def inputs(self, posed: SizedProblem) -> Trajectory:
        return self._probes(posed, Stage.INPUT, self.constants(posed))

    def hints(self, posed: SizedProblem, state: Any) -> Trajectory:
        return self.expanded(posed, self.compact(posed, state))

    def compact(self, posed: SizedProblem, state: Any) -> Probes:
        """The hints that change, as small as the algorithm gives them: an index, not a one-hot."""
        spec = self.spec
        return {
            name: value if isinstance(value, Deferred) else self._narrowed(spec[name][2], value)
            for name, value in self.sized(posed).hints(posed.problem, state).items()
            if name in spec
        }

    def expanded(self, posed: SizedProblem, compact: Probes) -> Trajectory:
        return self._probes(posed, Stage.HINT, self.hint_values(posed, compact))

    def hint_values(self, posed: SizedProblem, hints: Probes) -> Probes:
        """The constant hints, and the given ones with nothing deferred."""
        return self.constants(posed) | {
            name: hint.expand(posed.problem, hint.values, *hint.constants)
            if isinstance(hint, Deferred)
            else hint
            for name, hint in hints.items()
        }

    def outputs(self, posed: SizedProblem, state: Any) -> Trajectory:
        return self._probes(posed, Stage.OUTPUT, self.sized(posed).outputs(posed.problem, state))

    def probe(self, posed: SizedProblem, name: str, value: Any) -> DataPoint:
        stage, location, type_ = self.spec[name]
        precise = self.precise or (self.printed is not None and stage == Stage.INPUT)
        if type_ == Type.MASK_ONE:
            value = one_hot(value, self.num_nodes)
        data = jnp.asarray(value, float if precise and type_ == Type.SCALAR else dtype_of(type_))
        if location == Location.EDGE and (edges := edges_of(posed.problem)) is not None:
            data = jnp.where(edges.mask.reshape(-1, *[1] * (data.ndim - 1)), data, 0)
        elif posed.n is not None:
            data = fill_past(data, posed.n, 0, range(count_node_axes(location, type_)))
        return DataPoint(name, location, type_, data)

    def _narrowed(self, type_: str, value: Any) -> Array:
        """Recording is bound by memory traffic, so it takes the smallest dtype that will do."""
        value = as_carry(value)
        if value.dtype.kind == "f":
            return value if self.precise else value.astype(jnp.float32)
        if value.dtype.kind == "i" and type_ in (Type.POINTER, Type.MASK):
            return value.astype(np.min_scalar_type(-self.num_nodes))
        return value

    def _probes(self, posed: SizedProblem, stage: Stage, values: Probes) -> Trajectory:
        names = names_in(self.spec, stage)
        for name in names:
            if name not in values:
                raise ValueError(
                    f"{self.algorithm.name} gives no value for its {stage} {name!r}. "
                    f"Return it from {stage}s()."
                )
        if self.printed is not None and stage != Stage.OUTPUT:
            names = [name for name in names if name in self.printed]
        return tuple(self.probe(posed, name, values[name]) for name in names)


def as_carry(leaf: Any) -> Array:
    """A strongly typed array. Integers are 32 bits wide even under x64."""
    dtype = jnp.result_type(leaf)
    return jnp.asarray(leaf, jnp.int32 if dtype == jnp.int64 else dtype)
