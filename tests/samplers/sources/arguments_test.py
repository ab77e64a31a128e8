"""A task has one record of its arguments, so equal tasks behave alike."""

import dataclasses
import json
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.algorithms.graphs.bridges import Bridges
from clrs_data.samplers.sources import arguments_of, has_own_code, setup_of
from tests import own_algorithms

FLAGS = ("random_pos", "pred_as_input", "permutations", "reverse_pointers")
KEY = np.array([0, 1], np.uint32)


def band(width):
    def graph(key, n):
        return abs(jnp.arange(n)[:, None] - jnp.arange(n)[None, :]) <= width

    return graph


@dataclasses.dataclass(frozen=True)
class Doubling(cd.distributions.RandomKeys):
    def __post_init__(self):
        self._set("high", 2 * self.high)


@dataclasses.dataclass(frozen=True)
class Tagged(cd.distributions.RandomKeys):
    tag: str = dataclasses.field(default="", compare=False)


class ArgumentsTest(parameterized.TestCase):
    @parameterized.parameters(
        ({"length": {4: 3, 8: 1}},),
        ({"length": (4, 4, 8, 8)},),
        ({"length": 9, "graph": "grid"},),
        ({"length": (5, 9), "graph": "grid", "weight_scale": 2},),
        ({"length": 9, "graph": "grid", "columns": 3},),
        ({"length": 9, "graph": ["grid", {"graph": "regular", "degree": 2, "share": 3}]},),
    )
    def test_the_options_give_the_task(self, arguments):
        ml_collections = pytest.importorskip("ml_collections")
        omegaconf = pytest.importorskip("omegaconf")
        task = cd.make("dijkstra", **arguments)
        for holder in (dict, ml_collections.ConfigDict, omegaconf.OmegaConf.create):
            self.assertEqual(cd.make(task.name, **holder(task.options)), task)

    def test_a_grid_keeps_its_columns_only_if_they_were_given(self):
        usual, given = (cd.make("bfs", 9, graph="grid", **x) for x in ({}, {"columns": 3}))
        self.assertIn("columns=5", repr(usual.replace(length=25)))
        self.assertIn("columns=3", repr(given.replace(length=25)))

    @parameterized.parameters(
        ({}, {"p": 0.5}, {"name": "bridges"}),
        ({}, {"directed": False}, {"name": "dfs"}),
        ({"p": 0.3}, {"p": [0.3], "sparse": False}, {"name": "bridges"}),
        ({"graph": ["erdos_renyi"]}, {"graph": [{"p": 0.5, "share": 1}]}, {"name": "bridges"}),
        ({"graph": ["regular"]}, {"graph": [{"graph": "regular", "degree": 4}]}, {"degree": 2}),
        ({"graph": ["regular"], "degree": 6}, {"graph": [{"graph": "regular", "degree": 6}]},
         {"degree": 2}),
    )  # fmt: skip
    def test_equal_tasks_replace_alike(self, short, long, changes):
        one, other = cd.make("bfs", 8, **short), cd.make("bfs", 8, **long)
        self.assertEqual(one, other)
        expected = cd.make(**{"name": "bfs", "length": 8} | short | changes)
        self.assertEqual((one.replace(**changes), other.replace(**changes)), (expected, expected))

    def test_a_dense_task_comes_back_from_a_sparse_one(self):
        task = cd.make("strongly_connected_components", 8, eps=0.05)
        self.assertEqual(task.replace(sparse=True).replace(sparse=False), task)

    def test_communities_do_not_become_neighbours(self):
        own, ring = cd.make("tarjan_scc", 9), cd.make("tarjan_scc", 9, graph="watts_strogatz")
        self.assertEqual(own.replace(k=2).replace(graph="watts_strogatz"), ring)
        self.assertEqual(ring.replace(k=2).replace(graph="erdos_renyi"), own)

    def test_a_users_options_are_kept(self):
        task = cd.make("minimum", 4, distribution=Tagged, tag="a")
        self.assertEqual(task.replace(length=5).options["tag"], "a")
        doubled = cd.make("minimum", 4, distribution=Doubling, high=3).replace(length=5)
        self.assertEqual(doubled.options["high"], 6)

    def test_a_pickle_holds_the_arguments_that_were_given(self):
        task = cd.make("minimum", (4, 6), distribution=Doubling, high=3)
        self.assertEqual(pickle.loads(pickle.dumps(task)).options["high"], 6)

    def test_a_choice_of_one_value_that_changes_the_draw_is_kept(self):
        plain, listed = (cd.make("tarjan_scc", 8, eps=eps) for eps in (0.01, [0.01]))
        self.assertNotEqual(plain, listed)
        self.assertEqual(listed.to_config()["eps"], [0.01])
        self.assertEqual(listed.replace(sparse=True), plain.replace(sparse=True))

    def test_changing_a_config_or_replacing_leaves_the_task_alone(self):
        task = cd.make("bfs", {8: 1, 9: 2}, graph=[{"graph": "regular", "degree": 2}])
        before = task.to_config()
        task.replace(degree=4)
        arguments = arguments_of(setup_of(task))
        arguments["graph"][0].clear()
        arguments["length"].clear()
        self.assertEqual(task.to_config(), before)

    def test_a_config_builds_no_distribution(self):
        calls = []

        @dataclasses.dataclass(frozen=True)
        class Counted(cd.distributions.RandomGraphs):
            def __post_init__(self):
                calls.append(self.length)
                super().__post_init__()

        own = type(
            "Own", (Bridges,), {"name": "own", "spec": Bridges().spec, "distribution": Counted}
        )
        graph = [{"graph": "regular", "degree": 2, "share": 1 + i} for i in range(400)]
        task = cd.make(own_algorithms.register(self, own), 8, graph=graph)
        calls.clear()
        self.assertEqual(task.to_config()["graph"][1:], graph[1:])
        self.assertEmpty(calls)

    @parameterized.parameters(
        ({}, False),
        ({"graph": ["tree", {"graph": "regular", "degree": 2}], "sparse": True}, False),
        ({"graph": band(1)}, True),
        ({"graph": ["tree", {"graph": band(1), "share": 2}]}, True),
        ({"distribution": cd.distributions.RandomGraphs}, True),
    )
    def test_a_users_code_is_recognised(self, options, expected):
        self.assertEqual(has_own_code(cd.make("dfs", 4, **options)), expected)

    @parameterized.parameters("sparse", "directed", "reverse_pointers", "weight_scale")
    def test_an_option_with_the_name_of_a_keyword_of_make_is_refused(self, name):
        base = (cd.distributions.RandomGraphs,)
        own = dataclasses.make_dataclass("Own", [(name, bool, False)], bases=base, frozen=True)
        with self.assertRaisesRegex(ValueError, f"{name!r}.*Rename"):
            cd.make("bridges", 4, distribution=own)

    @parameterized.product(
        name=[*FLAGS, "sparse", "directed", "ring_order"], value=[{"a": 1}, [False], "no", 2]
    )
    def test_a_flag_is_true_or_false(self, name, value):
        with self.assertRaisesRegex(TypeError, f"{name} must be True or False"):
            cd.make("bfs", 6, graph="watts_strogatz", **{name: value})

    @parameterized.parameters(
        lambda flag: cd.make("bfs", 4).sample(KEY, 1, hints=flag),
        lambda flag: cd.make("bfs", 4).signature(1, chunk_length=2, hints=flag),
        lambda flag: cd.trace("minimum", key=[1], hints=flag),
        lambda flag: cd.trace(cd.make("bfs", 4, sparse=True), A=[[1]], s=0, sparse=flag),
        lambda flag: cd.build_sampler("minimum", 1, 4, track_max_steps=flag),
    )
    def test_so_is_a_flag_of_a_call(self, call):
        self.assertRaisesRegex(TypeError, "True or False", call, {"a": 1})

    def test_a_state_tells_closures_apart(self):
        def loader(width):
            return cd.Loader(cd.make("bfs", 5, graph=band(width)), 2)

        state = json.loads(json.dumps(loader(1).get_state()))
        loader(1).set_state(state)
        with self.assertRaisesRegex(ValueError, r"tasks\[0\] draws other problems"):
            loader(2).set_state(state)
        del state["sketches"]  # As release 0.2.0 wrote it.
        loader(1).set_state(state)


class OrdinaryTest(parameterized.TestCase):
    def test_a_traced_length_is_refused(self):
        self.assertRaisesRegex(TypeError, "mixed lengths", jax.jit(lambda n: cd.make("bfs", n)), 4)

    def test_run_takes_the_numbers_of_its_own_probe(self):
        task = cd.make("bfs", 4)
        problems = task.problems(KEY, 2)
        batch = task.run(problems, hints=False)
        A = batch.probe("A").data
        cd.compare_trees(task.run(problems | {"A": A}, hints=False), batch, rtol=0, atol=0)
        jax.eval_shape(task.run, problems | {"A": A.astype(jnp.int8)})
        for wrong in (0.5, np.nan):
            with self.assertRaisesRegex(ValueError, "A != 0"):
                task.run(problems | {"A": np.full(A.shape, wrong)})

    def test_a_users_distribution_gets_the_recipes_options_that_it_has(self):
        def options(*fields):
            base = (cd.distributions.RandomKeys,)
            kind = dataclasses.make_dataclass("Own", fields, bases=base, frozen=True)
            algorithm = type("Own", (own_algorithms.Countdown,), {"distribution": kind})
            return cd.training_tasks(own_algorithms.register(self, algorithm))[0].options

        self.assertLen(options(("p", tuple, (0.5,)))["p"], 9)
        self.assertEqual(options(("p", float, 0.5))["p"], 0.5)
        found = options(("length_needle", int, 1))
        self.assertEqual((found["length"], found["length_needle"]), (20, -8))

    def test_training_needles_are_as_long_as_fits(self):
        (task,) = cd.training_tasks("kmp_matcher", lengths=(4, 8, 16, 30), mixed=True)
        problems = jax.device_get(task.problems(KEY, 1000))
        needles = problems["length"] - problems["split"]
        found = {n: set(needles[problems["length"] == n]) for n in task.length}
        longest = {4: 1, 8: 3, 16: 7, 30: 8}
        self.assertEqual(found, {n: set(range(1, most + 1)) for n, most in longest.items()})
        for lengths, needle in (((16,), "fit"), ((17,), -8)):
            (task,) = cd.training_tasks("kmp_matcher", lengths=lengths)
            self.assertEqual(task.options["length_needle"], needle)


if __name__ == "__main__":
    absltest.main()
