"""What a user's algorithm inherits, what is filled in for it, and which names it may not use."""

import dataclasses
import functools
import inspect
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.random import option_names
from tests.own_algorithms import Countdown, register

KEY = np.array([0, 3], np.uint32)
Minimum = type(registry.lookup("minimum"))
Dijkstra = type(registry.lookup("dijkstra"))
ABOUT_THE_RUN = {
    *("takes_padding", "takes_edge_list", "pointers_along_edges"),
    *("rests", "unordered", "augmentation"),
}
ABOUT_THE_ANSWER = {"accepts", "description"}
VOUCHING = ABOUT_THE_RUN | ABOUT_THE_ANSWER


def new_method(self, *arguments):
    raise NotImplementedError


def subclass(*bases, **members):
    return type("Own", bases, members)


def inherited(algorithm):
    """The roles that it has as Dijkstra does. It must have the default of each other one."""
    kept = {role for role in VOUCHING if getattr(algorithm, role) == getattr(Dijkstra, role)}
    for role in VOUCHING - kept:
        assert getattr(algorithm, role) == getattr(cd.Algorithm, role), role
    return kept


class ArgMin(Minimum):
    """Its `outputs` would find the zeros of any padding. It inherits a `done` that reads `n`."""

    name = "arg_min"
    spec = cd.SPECS["minimum"]

    def outputs(self, problem, state):
        return {"min": jnp.argmin(problem.key)}


class InheritanceTest(parameterized.TestCase):
    def test_every_built_in_algorithm_takes_padding(self):
        for family in registry.built_in().values():
            self.assertTrue(all(algorithm.takes_padding for algorithm in family))
            self.assertTrue(all(algorithm.distribution.takes_padding for algorithm in family))

    @parameterized.parameters("init", "step", "done", "outputs", "inputs", "offer")
    def test_replacing_a_method_withdraws_what_vouched_for_it(self, method):
        replacing = subclass(Dijkstra, **{method: new_method})
        mixin = subclass(**{method: new_method})
        declaring = subclass(Dijkstra, takes_padding=True)
        self.assertEmpty(inherited(replacing))
        self.assertEmpty(inherited(subclass(replacing)))
        self.assertEmpty(inherited(subclass(mixin, Dijkstra)))
        self.assertEmpty(inherited(subclass(declaring, replacing)))

    def test_a_distribution_that_replaces_a_helper_of_its_draws_takes_no_padding(self):
        padding = subclass(cd.distributions.RandomKeys, takes_padding=True, noise=new_method)
        self.assertTrue(subclass(padding).takes_padding)
        self.assertFalse(subclass(padding, noise=lambda self: 0).takes_padding)

    @parameterized.product(
        wrap=[classmethod, staticmethod, property, functools.partial, jax.jit],
        base=[Dijkstra, cd.distributions.RandomKeys],
    )
    def test_code_of_any_kind_counts(self, wrap, base):
        padding = subclass(base, takes_padding=True, pick=wrap(new_method))
        self.assertTrue(subclass(padding).takes_padding)
        self.assertFalse(subclass(padding, pick=wrap(lambda self: 0)).takes_padding)

    def test_declarations_are_no_code(self):
        names = ("name", "spec", "problem", "distribution", "split_multiplier", "padded_fields")
        own = subclass(Dijkstra, **dict.fromkeys(names, property(new_method)))
        self.assertEqual(inherited(own), VOUCHING)
        recipe = classmethod(new_method)
        graphs = subclass(cd.distributions.RandomGraphs, directed=True, training_options=recipe)
        self.assertTrue(graphs.takes_padding)

    def test_other_hints_leave_the_answer_as_it_was(self):
        self.assertEqual(inherited(subclass(Dijkstra, hints=new_method)), ABOUT_THE_ANSWER)

    def test_what_takes_no_part_in_a_run_withdraws_nothing(self):
        hidden = subclass(step=new_method)
        own = subclass(Dijkstra, hidden, name="own", max_steps=new_method, helper=new_method)
        self.assertEqual(inherited(own), VOUCHING)

    def test_a_role_can_be_declared_again(self):
        again = {"step": new_method, "takes_padding": True, "accepts": Dijkstra.accepts}
        for own in (subclass(Dijkstra, **again), subclass(subclass(**again), Dijkstra)):
            self.assertEqual(inherited(own), {"takes_padding", "accepts"})
        self.assertEmpty(inherited(subclass(subclass(**again), Dijkstra, done=new_method)))

    def test_an_argmin_does_not_find_the_padding(self):
        name = register(self, ArgMin)
        self.assertEqual(cd.trace(name, key=[3, 1, 2]).probe("min").data.tolist(), [[0, 1, 0]])
        batch = jax.device_get(cd.make(name, (2, 4)).sample(KEY, 8))
        real = batch.probe("node_mask").data > 0
        keys = np.where(real, batch.probe("key").data, np.inf)
        np.testing.assert_array_equal(batch.probe("min").data, np.eye(4)[keys.argmin(axis=1)])
        np.testing.assert_array_equal(batch.features.lengths, real.sum(axis=1))


class Degrees(cd.Algorithm):
    """It says nothing of `adj` but in its spec."""

    name = "degrees"
    problem = cd.distributions.Graph
    distribution = cd.distributions.RandomWeightedGraphs
    takes_edge_list = True
    spec = {  # noqa: RUF012
        "pos": ("input", "node", "scalar"),
        "A": ("input", "edge", "scalar"),
        "adj": ("input", "edge", "mask"),
        "degree": ("output", "node", "scalar"),
    }

    def init(self, problem):
        graph = cd.ops.as_graph(problem.A)
        return graph.total((graph.weights != 0).astype(jnp.float32))

    def step(self, problem, state):
        return state

    def done(self, problem, state):
        return True

    def hints(self, problem, state):
        return {}

    def outputs(self, problem, state):
        return {"degree": state}

    def max_steps(self, n):
        return 1


PATH = [[0, -2, 0], [-2, 0, 0.25], [0, 0.25, 0]]
ROUTES = {
    "trace": lambda name: cd.trace(name, A=PATH),
    "sparse trace": lambda name: cd.to_dense(cd.trace(name, A=PATH, sparse=True)),
    "sampler": lambda name: cd.build_sampler(name, 4, length=5, seed=0)[0].next(),
    "task": lambda name: cd.make(name, 5).sample(KEY, 4),
    "mixed task": lambda name: cd.make(name, (3, 5)).sample(KEY, 4),
    "sparse task": lambda name: cd.to_dense(cd.make(name, 5, sparse=True).sample(KEY, 4)),
}


class AdjacencyTest(parameterized.TestCase):
    @parameterized.product(route=list(ROUTES), takes_padding=[False, True])
    @pytest.mark.slow_except("False")
    def test_adj_is_filled_in(self, route, takes_padding):
        name = register(self, subclass(Degrees, takes_padding=takes_padding))
        inputs = {p.name: np.asarray(p.data) for p in ROUTES[route](name).features.inputs}
        real = inputs.get("node_mask", np.ones_like(inputs["pos"])) > 0
        diagonal = np.eye(real.shape[1], dtype=bool)[None] & real[:, None]
        np.testing.assert_array_equal(inputs["adj"], (inputs["A"] != 0) | diagonal)

    def test_a_views_links_follow_the_graph(self):
        batch = cd.trace(register(self, Degrees), A=[[0, 1, 0], [1, 0, 0], [0, 0, 0]])
        links = cd.supervision.view(batch).links[0]
        self.assertEqual(np.int32(links).tolist(), [[1, 1, 0], [1, 1, 0], [0, 0, 1]])

    def test_a_graph_is_traced_where_only_adj_is_shown(self):
        spec = {name: kind for name, kind in Degrees.spec.items() if name != "A"}
        name = register(self, subclass(Degrees, spec=spec, takes_edge_list=False))
        adj = cd.trace(name, A=[[0, 0], [2, 0]]).probe("adj")
        self.assertEqual(adj.data.tolist(), [[[1, 0], [1, 1]]])

    def test_an_algorithms_own_adj_stays(self):
        def inputs(self, problem):
            return {"A": problem.A, "adj": problem.A > 0}

        traced = cd.trace(register(self, subclass(Degrees, inputs=inputs)), A=PATH)
        self.assertEqual(traced.probe("adj").data.tolist(), [[[0, 0, 0], [0, 0, 1], [0, 1, 0]]])


class CollisionTest(parameterized.TestCase):
    def assert_refused(self, error, message, **members):
        with self.assertRaisesRegex(error, message):
            register(self, subclass(Countdown, **members))
        self.assertNotIn("countdown", cd.algorithm_names())

    def test_every_role_refuses_something_of_another_kind(self):
        core = {"spec", *cd.Algorithm.__abstractmethods__}
        roles = {name for name in dir(cd.Algorithm) if not name.startswith("_")} - core
        for role in sorted(roles):
            self.assert_refused(TypeError, f"countdown's {role} must be", **{role: "my own"})

    @parameterized.parameters("n", "capacity")
    def test_a_size_of_its_own_is_refused(self, size):
        self.assert_refused(TypeError, f"{size!r}. Rename", **{size: 10})

    def test_a_description_has_known_keys(self):
        self.assert_refused(ValueError, "description.*Did you mean 'task'", description={"tsk": ""})

    @parameterized.product(probe=["score", "exact", "valid"], stage=["output", "hint"])
    def test_a_probe_that_a_total_would_hide_is_refused(self, probe, stage):
        spec = Countdown.spec | {probe: (stage, "graph", "mask")}
        self.assert_refused(ValueError, f"{stage} {probe!r}.*Rename", spec=spec)

    def test_an_option_cannot_be_a_keyword_of_make(self):
        keywords = inspect.signature(cd.make).parameters.keys() - {"length", "options"}
        for option in sorted({*keywords, "sparse", "directed", "weight_levels", "weight_scale"}):
            distribution = dataclasses.make_dataclass(
                "Own", [(option, int, 0)], bases=(Countdown.distribution,), frozen=True
            )
            self.assert_refused(ValueError, f"{option!r} is a keyword", distribution=distribution)

    def test_no_built_in_option_is_a_keyword_of_make(self):
        for name in cd.algorithm_names():
            options = option_names(registry.lookup(name).distribution)
            self.assertNoCommonElements(options, registry.MAKE_KEYWORDS)

    def test_a_field_cannot_be_a_keyword_of_trace(self):
        for field in sorted(inspect.signature(cd.trace).parameters.keys() - {"name", "problem"}):
            problem = NamedTuple("Own", [("key", jax.Array), (field, jax.Array)])
            self.assert_refused(ValueError, f"{field!r}.*keyword of trace", problem=problem)


if __name__ == "__main__":
    absltest.main()
