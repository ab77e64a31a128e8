"""An algorithm at one size, in the form that the drivers run."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from clrs_data.samplers.engine._algorithm import Algorithm, Probes
from clrs_data.samplers.ops import Deferred, one_hot, select
from clrs_data.specs import DataPoint, Stage, Trajectory, Type, dtype_of, names_in


@dataclasses.dataclass(frozen=True)
class Machine:
    """Settles an algorithm's dtypes and turns its values into probes, one problem at a time."""

    algorithm: Algorithm
    num_nodes: int

    @property
    def max_steps(self) -> int:
        return self.algorithm.max_steps(self.num_nodes)

    def init(self, problem: Any) -> Any:
        return jax.tree.map(_as_carry, self.algorithm.init(problem))

    def advance(self, problem: Any, state: Any) -> tuple[Any, Array]:
        """The next state, and whether this one is the last. A last state stays as it is."""
        done = jnp.asarray(self.algorithm.done(problem, state))
        stepped = select(done, state, self.algorithm.step(problem, state))
        return jax.tree.map(lambda new, old: new.astype(old.dtype), stepped, state), done

    def constants(self, problem: Any) -> Probes:
        nodes = np.arange(self.num_nodes)
        in_order = {"pos": nodes / self.num_nodes, "pred_h": np.maximum(nodes - 1, 0)}
        return in_order | self.algorithm.inputs(problem)

    def inputs(self, problem: Any) -> Trajectory:
        return self._probes(Stage.INPUT, self.constants(problem))

    def hints(self, problem: Any, state: Any) -> Trajectory:
        return self.expanded(problem, self.compact(problem, state))

    def compact(self, problem: Any, state: Any) -> Probes:
        """The hints that change, as small as the algorithm gives them: an index, not a one-hot."""
        spec = self.algorithm.spec
        return {
            name: value if isinstance(value, Deferred) else self._narrowed(spec[name][2], value)
            for name, value in self.algorithm.hints(problem, state).items()
            if name in spec
        }

    def expanded(self, problem: Any, compact: Probes) -> Trajectory:
        return self._probes(Stage.HINT, self.hint_values(problem, compact))

    def hint_values(self, problem: Any, hints: Probes) -> Probes:
        """The constant hints, and the given ones with nothing deferred."""
        return self.constants(problem) | {
            name: hint.expand(problem, hint.values, *hint.constants)
            if isinstance(hint, Deferred)
            else hint
            for name, hint in hints.items()
        }

    def outputs(self, problem: Any, state: Any) -> Trajectory:
        return self._probes(Stage.OUTPUT, self.algorithm.outputs(problem, state))

    def _narrowed(self, type_: str, value: Any) -> Array:
        """Recording is bound by memory traffic, so it takes the smallest dtype that will do."""
        value = _as_carry(value)
        if value.dtype.kind == "f":
            return value.astype(jnp.float32)
        if value.dtype.kind == "i" and type_ in (Type.POINTER, Type.MASK):
            return value.astype(np.min_scalar_type(-self.num_nodes))
        return value

    def _probes(self, stage: Stage, values: Probes) -> Trajectory:
        spec = self.algorithm.spec
        probes = []
        for name in names_in(spec, stage):
            if name not in values:
                raise ValueError(
                    f"{self.algorithm.name} gives no value for its {stage} {name!r}. "
                    f"Return it from {stage}s(), or take it out of the spec."
                )
            _, location, type_ = spec[name]
            value = values[name]
            if type_ == Type.MASK_ONE:
                value = one_hot(value, self.num_nodes)
            probes.append(DataPoint(name, location, type_, jnp.asarray(value, dtype_of(type_))))
        return tuple(probes)


def _as_carry(leaf: Any) -> Array:
    """A strongly typed array. Integers are 32 bits wide even under x64."""
    dtype = jnp.result_type(leaf)
    return jnp.asarray(leaf, jnp.int32 if dtype == jnp.int64 else dtype)
