"""Mixes the sizes of an algorithm that knows nothing of padding, by running it at each."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
from jax import Array

from clrs_data.samplers.engine._algorithm import Algorithm, Paddable
from clrs_data.samplers.engine._declarations import Probes
from clrs_data.samplers.engine._machine import Machine, SizedProblem, as_carry
from clrs_data.samplers.engine._sizes import abstract_problem
from clrs_data.samplers.ops import select
from clrs_data.samplers.random import Distribution, pad_to


@dataclasses.dataclass(frozen=True)
class EachSize(Paddable[Any, tuple[Any, ...]]):
    """Its state has one of the inner algorithm's for each size, and shows that of size `n`.

    A `switch` would cost as much: under `vmap` every branch runs.
    """

    inner: Algorithm
    parts: tuple[Distribution, ...]  # Smallest first.

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.inner.name

    @property
    def spec(self) -> Any:
        return self.inner.spec

    def init(self, problem: Any) -> tuple[Any, ...]:
        return tuple(machine.init(posed) for machine, posed in self._each(problem))

    def step(self, problem: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        pairs = zip(self._each(problem), state, strict=True)
        return tuple(machine.advance(posed, own)[0] for (machine, posed), own in pairs)

    def done(self, problem: Any, state: tuple[Any, ...]) -> Array:
        return self._chosen(
            problem,
            state,
            lambda machine, posed, own: machine.sized(posed).done(posed.problem, own),
        )

    def inputs(self, problem: Any) -> Probes:
        def given(machine: Machine, posed: SizedProblem, _: None) -> Probes:
            return machine.sized(posed).inputs(posed.problem)

        return self._probes(problem, (None,) * len(self.parts), given)

    def fields(self, inputs: Probes, like: Any) -> Probes:
        if type(self.inner).fields is not Algorithm.fields:
            raise ValueError(
                f"{self.name} reads its problems back at one size. Unpad the samples, or give it "
                "takes_padding."
            )
        return inputs

    def hints(self, problem: Any, state: tuple[Any, ...]) -> Probes:
        def shown(machine: Machine, posed: SizedProblem, own: Any) -> Probes:
            changing = machine.compact(posed, own)
            values = machine.hint_values(posed, changing)
            return {name: values[name] for name in changing}

        return self._probes(problem, state, shown)

    def outputs(self, problem: Any, state: tuple[Any, ...]) -> Probes:
        return self._probes(
            problem,
            state,
            lambda machine, posed, own: machine.sized(posed).outputs(posed.problem, own),
        )

    def max_steps(self, n: int) -> int:
        return max(self.inner.max_steps(part.num_nodes) for part in self.parts)

    def _each(self, problem: Any) -> list[tuple[Machine, SizedProblem]]:
        def cut(values: Array, like: Any) -> Array:
            return values[tuple(map(slice, like.shape))]

        return [
            (
                Machine(self.inner, part.num_nodes),
                SizedProblem(jax.tree.map(cut, problem, abstract_problem(part))),
            )
            for part in self.parts
        ]

    def _probes(self, problem: Any, states: tuple[Any, ...], read: Callable[..., Probes]) -> Probes:
        def in_spec(*arguments: Any) -> Probes:
            return {name: value for name, value in read(*arguments).items() if name in self.spec}

        return self._chosen(problem, states, in_spec)

    def _chosen(self, problem: Any, states: tuple[Any, ...], read: Callable[..., Any]) -> Any:
        """`read(machine, posed, state)` at size `n`, in the shapes that it has at the largest."""
        pairs = zip(self._each(problem), states, strict=True)
        *smaller, chosen = (jax.tree.map(as_carry, read(*each, state)) for each, state in pairs)
        for part, values in zip(self.parts, smaller, strict=False):
            padded = jax.tree.map(lambda a, b: pad_to(a.astype(b.dtype), b.shape), values, chosen)
            chosen = select(self.n == part.num_nodes, padded, chosen)
        return chosen
