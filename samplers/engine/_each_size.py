"""Mixes the sizes of an algorithm that knows nothing of padding, by running it at each."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import jax
from jax import Array

from clrs_data.samplers.engine._algorithm import Algorithm, Paddable
from clrs_data.samplers.engine._declarations import Probes
from clrs_data.samplers.engine._machine import Machine, SizedProblem, as_carry
from clrs_data.samplers.engine._sizes import abstract_problem
from clrs_data.samplers.ops import Bool, Tree, select
from clrs_data.samplers.random import Distribution, pad_to
from clrs_data.specs import Spec

_States: TypeAlias = tuple[object, ...]  # One of the inner algorithm's for each size.


class _Size(NamedTuple):
    """The inner algorithm at one size, with the problem cut to that size."""

    machine: Machine
    instance: SizedProblem

    def advance(self, state: object) -> object:
        state, _ = self.machine.advance(self.instance, state)
        return state

    def done(self, state: object) -> Bool:
        return self.machine.sized(self.instance).done(self.instance.problem, state)

    def inputs(self) -> Probes:
        return self._in_spec(self.machine.sized(self.instance).inputs(self.instance.problem))

    def hints(self, state: object) -> Probes:
        """The hints that change, with none deferred."""
        changing = self.machine.compact(self.instance, state)
        values = self.machine.hint_values(self.instance, changing)
        return {name: values[name] for name in changing}

    def outputs(self, state: object) -> Probes:
        algorithm = self.machine.sized(self.instance)
        return self._in_spec(algorithm.outputs(self.instance.problem, state))

    def _in_spec(self, values: Probes) -> Probes:
        return {name: value for name, value in values.items() if name in self.machine.spec}


@dataclasses.dataclass(frozen=True)
class EachSize(Paddable[object, _States]):
    """An algorithm that takes padding, made of one that does not.

    It steps the inner algorithm at every size, and shows the probes of size `n`. A `switch` on
    the size would cost as much, since under `vmap` every branch runs.
    """

    inner: Algorithm
    parts: tuple[Distribution, ...]  # Smallest first.

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.inner.name

    @property
    def spec(self) -> Spec:
        return self.inner.spec

    def init(self, problem: object) -> _States:
        return tuple(size.machine.init(size.instance) for size in self._sizes(problem))

    def step(self, problem: object, state: _States) -> _States:
        return tuple(map(_Size.advance, self._sizes(problem), state))

    def done(self, problem: object, state: _States) -> Bool:
        return self._at_size_n(list(map(_Size.done, self._sizes(problem), state)))

    def inputs(self, problem: object) -> Probes:
        return self._at_size_n([size.inputs() for size in self._sizes(problem)])

    def fields(self, inputs: Probes, like: object) -> Probes:
        if type(self.inner).fields is not Algorithm.fields:
            raise ValueError(
                f"{self.name} reads its problems back at one size. Unpad the samples, or give it "
                "takes_padding."
            )
        return inputs

    def hints(self, problem: object, state: _States) -> Probes:
        return self._at_size_n(list(map(_Size.hints, self._sizes(problem), state)))

    def outputs(self, problem: object, state: _States) -> Probes:
        return self._at_size_n(list(map(_Size.outputs, self._sizes(problem), state)))

    def max_steps(self, n: int) -> int:
        return max(self.inner.max_steps(part.num_nodes) for part in self.parts)

    def _sizes(self, problem: object) -> list[_Size]:
        def cut(values: Array, like: jax.ShapeDtypeStruct) -> Array:
            return values[tuple(map(slice, like.shape))]

        sizes = []
        for part in self.parts:
            unpadded = jax.tree.map(cut, problem, abstract_problem(part))
            sizes.append(_Size(Machine(self.inner, part.num_nodes), SizedProblem(unpadded)))
        return sizes

    def _at_size_n(self, by_size: Sequence[Tree]) -> Tree:
        """Of one value for each size, that of size `n`, in the shapes of the largest."""
        *smaller, chosen = (jax.tree.map(as_carry, values) for values in by_size)
        for part, values in zip(self.parts, smaller, strict=False):
            padded = jax.tree.map(lambda a, b: pad_to(a.astype(b.dtype), b.shape), values, chosen)
            chosen = select(self.n == part.num_nodes, padded, chosen)
        return chosen
