"""Mixed sizes: a padded sample, cut at its size, is the unpadded run of the same problem."""

import dataclasses
import itertools
import json

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from scipy import stats

import clrs_data as cd
from clrs_data.samplers.distributions.families import FAMILIES
from tests import compilations, own_algorithms, probes

BATCH = 16
DISTRIBUTIONS = [
    ("binary_search", {}),
    ("optimal_bst", {}),
    ("task_scheduling", {}),
    ("activity_selector", {}),
    ("lcs_length", {}),
    ("lcs_length", {"length_2": 3}),
    ("kmp_matcher", {}),
    ("kmp_matcher", {"length_needle": -2}),
    ("dag_shortest_paths", {}),
    ("strongly_connected_components", {"p": (0.2, 0.9), "eps": 0.1}),
    ("bipartite_matching", {}),
    ("bipartite_matching", {"length_2": 2}),
    ("graham_scan", {"collineararity_eps": 0.02}),
    *(("bfs", {"graph": family}) for family in FAMILIES),
    ("dfs", {"graph": "watts_strogatz", "p": 0.7}),
    ("topological_sort", {"graph": "tree"}),
]


def key():
    return jax.random.key(2)


def same(a, b):
    cd.compare_trees(a, b, rtol=0, atol=0)


def sizes(feedback):
    return np.asarray(feedback.probe("node_mask").data).sum(axis=-1)


def cut(problems, fixed):
    like = jax.eval_shape(lambda: fixed.problems(key(), len(problems["length"])))
    return {name: np.asarray(problems[name])[*map(slice, x.shape)] for name, x in like.items()}


def check_rule(task, lengths):
    """Padding the unpadded run gives the sample: so it is equal, and zero on the padding."""
    for length in lengths:
        fixed, problems = (
            task.replace(length=length),
            task.problems(key(), BATCH, length=length),
        )
        plain = fixed.run(cut(problems, fixed), max_steps=task.max_steps)
        same(task.sample(key(), BATCH, length=length), cd.pad(plain, task.num_nodes))


class RuleTest(parameterized.TestCase):
    @parameterized.parameters("heapsort", "quickselect", "lcs_length")
    @pytest.mark.slow
    def test_the_recipe(self, name):
        (task,) = cd.training_tasks(name, lengths=(3, 7), mixed=True)
        check_rule(task, [3])

    @parameterized.parameters(
        "bellman_ford", "dijkstra", "floyd_warshall", "mst_kruskal", "mst_prim"
    )
    @pytest.mark.slow
    @pytest.mark.optimized  # Else only some programs fuse the weights' multiply and add.
    def test_undirected_weights_keep_their_bits(self, name):
        check_rule(cd.make(name, (1, 5, 7), p=(0.2, 0.5, 0.9)), [5])

    def test_an_algorithm_that_knows_nothing_of_padding(self):
        flags = {"random_pos": True, "pred_as_input": True, "permutations": True}
        task = cd.make(own_algorithms.register(self), (1, 2, 5), high=0.5, **flags)
        check_rule(task, [1, 2])
        same(
            task.problems_of(task.sample(key(), BATCH, length=2)),
            task.problems(key(), BATCH, length=2),
        )

    def test_whatever_the_padding_holds_is_ignored(self):
        task = cd.make("bellman_ford", (3, 6), random_pos=True)
        problems = jax.device_get(task.problems(key(), BATCH, length=3))
        spoilt = {name: problems[name].copy() for name in ("A", "pos")}
        spoilt["A"][:, 3:], spoilt["A"][:, :, 3:], spoilt["pos"][:, 3:] = -1, np.nan, 7
        same(task.run(problems | spoilt), task.run(problems))
        lacking = problems | {"length": np.full(BATCH, 4)}
        self.assertRaisesRegex(ValueError, "has no length 4", task.run, lacking)
        unknown = jax.jit(task.run)(lacking)
        np.testing.assert_array_equal(unknown.probe("pi").data, -1)
        self.assertEqual(set(unknown.features.lengths.tolist()), {task.max_steps + 1})


def check_distribution(name, options, length):
    """Each input's sum over each node, and each length, by a two-sample test."""
    mixed, fixed = cd.make(name, (5, 6, 7, 10), **options), cd.make(name, length, **options)
    padded = mixed.sample(key(), 2000, hints=False, length=length)
    plain = cd.pad(fixed.sample(jax.random.key(3), 2000, hints=False), mixed.num_nodes)

    def columns(batch):
        for probe in batch.features.inputs:
            data = np.asarray(probe.data, float).reshape(2000, *probe.data.shape[1:2], -1)
            yield from data.sum(axis=-1).reshape(2000, -1).T
            yield from (data**2).sum(axis=1).reshape(2000, -1).T
        yield np.asarray(batch.features.lengths)

    pairs = zip(columns(padded), columns(plain), strict=True)
    found = [stats.ks_2samp(a.round(4), b.round(4), method="asymp").pvalue for a, b in pairs]
    assert min(found) > 1e-5


class DistributionTest(parameterized.TestCase):
    @pytest.mark.slow
    def test_communities(self):
        check_distribution("strongly_connected_components", {}, 7)

    @parameterized.parameters(sorted(set(FAMILIES) - {"block_model", "geometric", "regular"}))
    @pytest.mark.slow
    def test_a_familys_graphs_are_connected_at_every_size(self, family):
        task = cd.make(
            "bfs",
            range({"watts_strogatz": 4, "barabasi_albert": 3}.get(family, 1), 9),
            graph=family,
        )
        problems = jax.device_get(task.problems(key(), 64))
        for edges, source, n in zip(*map(problems.get, ("A", "s", "length")), strict=True):
            self.assertTrue(nx.is_connected(nx.from_numpy_array(edges[:n, :n])))
            self.assertEqual(edges.sum(), edges[:n, :n].sum() - edges.trace())
            self.assertLess(source, n)

    def test_lengths_follow_their_weights(self):
        task = cd.make("minimum", {9: 3, 2: 1, 5: 0})
        self.assertEqual((task.length, task.num_nodes), ((2, 5, 9), 9))
        lengths = np.asarray(task.problems(key(), 4000)["length"])
        self.assertEqual(set(lengths), {2, 9})
        self.assertAlmostEqual(np.mean(lengths == 9), 0.75, delta=0.025)

    def test_a_subclass_that_draws_in_its_own_way_is_drawn_at_each_length(self):
        class Shares(cd.distributions.RandomKeys):
            def build(self, draws, xp):
                return super().build(draws / draws.sum(axis=1, keepdims=True), xp)

        @dataclasses.dataclass(frozen=True)
        class UpToLength(cd.distributions.RandomKeys):
            def __post_init__(self):
                object.__setattr__(self, "low", float(self.length))
                object.__setattr__(self, "high", float(self.length))

        shares, constant = (
            cd.make("minimum", (2, 5), distribution=each).problems(key(), BATCH)
            for each in (Shares, UpToLength)
        )
        np.testing.assert_allclose(shares["key"].sum(axis=1), 1, rtol=1e-6)
        np.testing.assert_array_equal(constant["key"][:, 0], constant["length"])

    def test_a_users_graph_function_is_called_at_each_length(self):
        task = cd.make("bfs", (3, 5), graph=lambda key, n: jnp.roll(jnp.eye(n), 1, axis=0))
        problems = task.problems(key(), BATCH)
        np.testing.assert_array_equal(problems["A"].sum(axis=(1, 2)), 2 * problems["length"])


@pytest.mark.slow
class EveryDistributionTest(parameterized.TestCase):
    @parameterized.parameters(DISTRIBUTIONS)
    def test_each_size_has_the_fixed_tasks(self, name, options):
        for length in (5, 7):
            check_distribution(name, options, length)


class TogetherTest(parameterized.TestCase):
    TASK = cd.make("insertion_sort", (2, 3, 6), random_pos=True, permutations=True)

    def test_a_curriculum_is_traced_and_compiled_once(self):
        traces = []

        @jax.jit
        def step(key, length):
            traces.append(length)
            return self.TASK.sample(key, BATCH, length=length)

        arguments = [(key(), np.int32(length)) for length in range(8)]
        with compilations.counted() as compiled:
            found = [set(sizes(step(*each))) for each in arguments]
        self.assertEqual((len(traces), len(compiled)), (1, 1))
        self.assertEqual(found, [{n} for n in (2, 2, 2, 3, 3, 3, 6, 6)])

    def test_a_sample_keeps_its_problem_when_given_its_own_length(self):
        batch = self.TASK.sample(key(), BATCH)
        same(self.TASK.sample(key(), BATCH, length=sizes(batch).astype(int)), batch)
        self.TASK.signature(BATCH).check(batch)
        self.assertEqual(list(self.TASK.spec)[-1], batch.features.inputs[-1].name)

    @pytest.mark.slow
    def test_a_lane_changes_its_size_from_trajectory_to_trajectory(self):
        state = self.TASK.init_chunks(key(), BATCH)
        batches = (self.TASK.sample(jax.random.fold_in(key(), k), BATCH) for k in itertools.count())
        for expected in itertools.islice(cd.chunkify(batches, 30), 4):
            state, chunk = self.TASK.next_chunk(state, 30)
            same(chunk, expected)
        self.assertEqual(set(sizes(chunk)[:, 0]), {2, 3, 6})

    @parameterized.parameters({"chunk_length": 30}, {"max_steps": "fit"})
    @pytest.mark.slow
    def test_a_loader_resumes_on_other_devices(self, **options):
        sharding = jax.NamedSharding(jax.make_mesh((4,), ("data",)), jax.P("data"))
        first, second = (
            cd.Loader(self.TASK, BATCH, sharding=each, **options) for each in (None, sharding)
        )
        next(first)
        second.set_state(json.loads(json.dumps(first.get_state())))
        same(next(second)[1], next(first)[1])
        with self.assertRaisesRegex(ValueError, r"length was \[2, 3, 6\]"):
            cd.Loader(self.TASK.replace(length=(2, 6)), BATCH, **options).set_state(
                first.get_state()
            )

    def test_a_source(self):
        source = cd.TaskSource(self.TASK, BATCH, seed=2)
        same(source.to_feedback(source.batch(range(BATCH))), self.TASK.sample(key(), BATCH))

    def test_the_iterators_leave_the_padding_zero(self):
        plain = self.TASK.replace(permutations=False)
        _, (batch,) = cd.process_permutations(plain.spec, [plain.sample(key(), BATCH)], True)
        same(batch, self.TASK.sample(key(), BATCH))
        (batch,) = cd.process_random_pos(
            [self.TASK.replace(random_pos=False).sample(key(), BATCH)], np.random
        )
        arrays = probes.arrays(batch)
        np.testing.assert_array_equal(arrays["pos"] > 0, arrays["node_mask"])

    def test_pictures_and_text_show_the_real_nodes(self):
        batch = self.TASK.replace(permutations=False).sample(key(), BATCH)
        index = int(sizes(batch).argmin())
        self.assertLen(cd.plot("insertion_sort", batch, index=index).axes[0].patches, 2)
        question, _ = cd.clrs_text.format_clrs_example("insertion_sort", batch, index=index)
        self.assertRegex(question, r"key: \[\S+ \S+\]\n")

    @parameterized.parameters(
        (lambda: cd.make("kmp_matcher", (2, 9)), "length must be at least 3"),
        (lambda: cd.make("strongly_connected_components", range(3, 9)), "length=3 is too small"),
        (lambda: cd.make("bfs", (3, 9), graph="watts_strogatz"), "length=3 is too small"),
        (lambda: cd.make("kmp_matcher", (16, 20), length_needle=-8), "cannot fit"),
        (lambda: cd.make("bfs", ()), "from 1 to 4096 lengths"),
        (lambda: cd.make("bfs", range(1, 10**12)), "from 1 to 4096 lengths"),
        (lambda: cd.make("bfs", (4, 4.5)), "Each length must be a Python or NumPy integer"),
        (lambda: cd.make("bfs", {4: 0}), "Every length has weight 0"),
        (lambda: cd.make("bfs", {4: -1}), "The weight of length 4"),
        (lambda: cd.make("bfs", range(1, 66), graph=lambda key, n: jnp.eye(n)), "limit is 64"),
        (lambda: cd.make("bfs", 4).sample(key(), 2, length=4), "needs a task of mixed lengths"),
        (lambda: cd.make("bfs", (4, 6)).sample(key(), 2, length=5), "no length 5"),
        (lambda: cd.make("bfs", (4, 6)).sample(key(), 2, length=[4] * 3), r"shape \[\] or \[2\]"),
        (lambda: cd.make("bfs", (4, 6)).problems(key(), 2, length=4.0), "must be integers"),
    )
    def test_refusals(self, job, message):
        with self.assertRaisesRegex((TypeError, ValueError), message):
            job()


if __name__ == "__main__":
    absltest.main()
