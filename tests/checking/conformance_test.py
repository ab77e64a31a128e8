import itertools
from typing import Any, NamedTuple
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import parameterized

import clrs_data as cd
from clrs_data import distributions
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.algorithms.graphs.dijkstra import Dijkstra
from clrs_data.samplers.engine import drivers
from clrs_data.specs._probe_rules import probe_fault
from clrs_data.testing import check_algorithm


class State(NamedTuple):
    i: Any
    total: Any


class Sum(cd.Algorithm):
    """Adds up keys until one is above a half. Each test breaks one part of it."""

    name = "sum"
    problem = distributions.Keys
    distribution = distributions.RandomKeys
    spec = {  # noqa: RUF012
        "key": ("input", "node", "scalar"),
        "at": ("hint", "node", "mask_one"),
        "seen": ("hint", "node", "mask"),
        "total": ("output", "graph", "scalar"),
    }

    def init(self, problem):
        return State(0, problem.key[0])

    def step(self, problem, state):
        return State(state.i + 1, state.total + problem.key[state.i + 1])

    def done(self, problem, state):
        return (state.i == len(problem.key) - 1) | (problem.key[state.i] > 0.5)

    def hints(self, problem, state):
        return {"at": state.i, "seen": jnp.arange(len(problem.key)) <= state.i}

    def outputs(self, problem, state):
        return {"total": state.total}

    def max_steps(self, n):
        return n


class PaddedSum(Sum):
    takes_padding = True

    def done(self, problem, state):
        return (state.i == self.n - 1) | (problem.key[state.i] > 0.5)


def with_hint(name, value):
    return {"hints": lambda self, p, state: Sum.hints(self, p, state) | {name: value(state)}}


def with_total(value):
    return {"outputs": lambda self, problem, state: {"total": value(state.total)}}


def drawing(draw):
    members = {"draw": lambda self, random: distributions.Keys(draw(random))}
    return {"distribution": type("Broken", (cd.Distribution,), members)}


@jax.custom_batching.custom_vmap
def doubled_when_batched(x):
    return x


doubled_when_batched.def_vmap(lambda size, batched, x: (2 * x, batched[0]))
COUNTER = itertools.count()


def noisy(x):
    return jax.pure_callback(lambda _: np.float32(next(COUNTER)), x, x, vmap_method="sequential")


def small_keys(problem):
    if problem.key.max() > 0.5:
        raise ValueError("A key is too large.")


BROKEN = {
    "missing_probe": ({"outputs": lambda *_: {}}, "no value for its output 'total'"),
    "shape": (with_hint("seen", lambda s: jnp.ones(5)), r"hint 'seen' at step 0 has shape \[5\]"),
    "mask": (with_hint("seen", lambda s: jnp.ones(4) + s.i), "hint 'seen' at step 1 is 2.0 at"),
    "mask_one": (with_hint("at", lambda s: s.i * 4), "'at' at step 1 is 4, which is not a node"),
    "input": ({"inputs": lambda _, p: {"key": p.key / 0}}, "input 'key' is inf at"),
    "output": (with_total(lambda total: total * jnp.nan), "output 'total' is nan"),
    "bound": ({"max_steps": lambda _, n: 1}, r"not done after max_steps\(4\) = 1"),
    "endless": ({"done": lambda *_: False}, r"not done after max_steps\(4\) = 4"),
    "rounded_state": ({"init": lambda *_: State(0, 0)}, r"state.total is int\d+\[\] after init"),
    "vmap": (with_total(doubled_when_batched), "'total' differs between vmap and a single run"),
    "vmap_length": (
        {"done": lambda _, p, state: doubled_when_batched(state.i + 0 * p.key[0]) >= 2},
        "has 2 rows under vmap but 3 alone",
    ),
    "impure": (with_total(lambda t: noisy(t.astype("float32"))), "'total' differs between two"),
    "float64": (
        with_total(lambda total: jax.lax.add(total, np.float32(1))),
        "fails in float64",
    ),
    "precondition": ({"preconditions": (small_keys,)}, "precondition.*A key is too large"),
    "numpy_only": (drawing(lambda r: np.sort(r.uniform((4,)))), "fails on JAX's random"),
    "jax_only": (drawing(lambda r: r.uniform((4,)).at[0].set(0)), "fails on NumPy's random"),
    "own_randomness": (drawing(lambda r: r.uniform((4,)) + next(COUNTER)), "not repeatable"),
    "two_shapes": (drawing(lambda r: r.uniform((4 + (r.xp is np),))), "with JAX but"),
}
BROKEN_BY_PADDING = {
    "length": ({"done": Sum.done}, "has 6 rows when padded but 4 at its own size"),
    "value": (
        {"outputs": lambda _, p, state: {"total": state.total / len(p.key)}},
        "output 'total' changes when the problem is padded",
    ),
    "python": (
        {"init": lambda self, p: State(0, p.key[: self.n][0])},
        "fails when its size is traced",
    ),
    "bound": ({"max_steps": lambda _, n: 12 - n}, "max_steps falls to 6"),
}


class BuiltInTest(parameterized.TestCase):
    @parameterized.parameters(cd.algorithm_names())
    @pytest.mark.slow
    def test_conforms(self, name):
        check_algorithm(name, lengths=(7,))


class OwnAlgorithmTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(registry._algorithms))

    def test_a_sound_one_passes(self):
        cd.register(Sum)
        check_algorithm("sum", lengths=(1, 4), high=0.6)

    @parameterized.named_parameters((name, *case) for name, case in BROKEN.items())
    def test_a_broken_one_fails(self, members, message):
        cd.register(type("Broken", (Sum,), members))
        with self.assertRaisesRegex(AssertionError, f"^sum, length 4: .*{message}"):
            check_algorithm("sum", lengths=(4,))

    def test_hints_past_the_end_fail(self):
        cd.register(Sum)

        def leaky(*arguments, record=drivers.record):
            (inputs, hints, lengths), outputs = record(*arguments)
            hints = jax.tree.map(lambda x: x.at[3].add(1.0 * (lengths < 4)[:, None]), hints)
            return cd.Feedback(cd.Features(inputs, hints, lengths), outputs)

        with (
            mock.patch.object(drivers, "record", leaky),
            self.assertRaisesRegex(AssertionError, "'at' at step 3 is not zero"),
        ):
            check_algorithm("sum", lengths=(4,))

    def test_one_that_takes_padding_passes(self):
        cd.register(PaddedSum)
        check_algorithm("sum", lengths=(1, 4), high=0.4)

    @parameterized.named_parameters((name, *case) for name, case in BROKEN_BY_PADDING.items())
    def test_the_padding_rule(self, members, message):
        cd.register(type("Broken", (PaddedSum,), members | {"takes_padding": True}))
        with self.assertRaisesRegex(AssertionError, f"^sum, length 4: .*{message}"):
            check_algorithm("sum", lengths=(4,), high=0.4)

    @pytest.mark.slow
    def test_a_public_graph_distribution_brings_the_families(self):
        class RootedDags(distributions.RandomWeightedGraphs):
            directed = acyclic = rooted = True

        members = {"name": "own", "spec": cd.SPECS["dijkstra"], "distribution": RootedDags}
        cd.register(type("Own", (Dijkstra,), members | {"preconditions": ()}))
        check_algorithm("own", lengths=(5,), graph="path", low=0.5)

    @parameterized.parameters(({"lengths": ()},), ({"lengths": 4},), ({"batch_size": 0},))
    def test_a_check_of_nothing_is_refused(self, arguments):
        with self.assertRaisesRegex(ValueError, "at least"):
            check_algorithm("bfs", **arguments)


class ProbeRulesTest(parameterized.TestCase):
    @parameterized.parameters(
        ("node", "pointer", [0, 2, 2], [0, 3, 2]),
        ("node", "pointer", [0.0, 2.0, 2.0], [0, 1.5, 2]),
        ("graph", "pointer", 0, -1),
        ("node", "mask_one", 2, [0, 0, 1]),
        ("node", "mask", [0, 1, -1], [0, 0.5, 1]),
        ("graph", "scalar", 1e38, 1e39),
        ("edge", "scalar", np.eye(3), np.ones(3)),
        ("graph", "categorical", [0, 1], [1, 1]),
        ("graph", "categorical", [-1, 0], [0, 0]),
        ("graph", "categorical", [1, 0], [0.5, 0]),
        ("node", "categorical", np.eye(3), [0, 1, 2]),
        ("node", "should_be_permutation", [2, 1, 1], [1, 1, 1]),
        ("node", "should_be_permutation", [0, 0, 1], [1, 2, 0]),
        ("node", "permutation_pointer", np.eye(3), np.ones((3, 3))),
    )
    def test_tells_valid_from_invalid(self, location, type_, valid, invalid):
        self.assertIsNone(probe_fault(np.asarray(valid), location, type_, 3))
        self.assertIsNotNone(probe_fault(np.asarray(invalid), location, type_, 3))
