import jax
import networkx as nx
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import augment
from clrs_data.samplers.algorithms import registry
from tests.checking.models_test import Tensor
from tests.scoring import brute_force as brute

KEY = np.array([0, 4], np.uint32)
BUILT_IN = [each for members in registry.built_in().values() for each in members]
UNORDERED = [each.name for each in BUILT_IN if each.unordered]
CAUSAL = [each.name for each in BUILT_IN if each.augmentation.grow]
DEPTH_FIRST = (
    "articulation_points",
    "bridges",
    "strongly_connected_components",
    "topological_sort",
)


def outputs(batch):
    return {probe.name: probe.data for probe in batch.outputs}


class ReversalTest(parameterized.TestCase):
    task = cd.make("dfs", (3, 4), reverse_pointers=True)

    def test_it_marks_who_points_to_each_node(self):
        batch = jax.device_get(self.task.sample(KEY, 4))
        self.assertEqual(
            [p.name for p in batch.features.hints[-2:]], ["pi_h_reversed", "s_prev_reversed"]
        )
        self.assertEqual(self.task.spec["pi_h_reversed"], ("hint", "edge", "mask"))
        expected = np.zeros((12, 4, 4, 4))
        shown = batch.features.live_rows[..., None] & (batch.probe("node_mask").data > 0)
        for row, lane, node in np.argwhere(shown):
            expected[row, lane, batch.probe("pi_h").data[row, lane, node], node] = 1
        np.testing.assert_array_equal(batch.probe("pi_h_reversed").data, expected)

    @pytest.mark.slow
    def test_chunks_and_transform(self):
        key, plain = jax.random.key(0), self.task.replace(reverse_pointers=False)
        batches = [self.task.sample(jax.random.fold_in(key, k), 4) for k in range(2)]
        chunks = list(cd.chunkify(batches, 16))
        cd.compare_trees(self.task.next_chunk(self.task.init_chunks(key, 4), 16)[1], chunks[0])
        others = [plain.sample(jax.random.fold_in(key, k), 4) for k in range(2)]
        cd.compare_trees([self.task.transform(x) for x in (*others, *batches)], batches * 2)
        cd.compare_trees([self.task.transform(x) for x in cd.chunkify(others, 16)], chunks)

    def test_options(self):
        self.assertEqual(cd.make("dfs", **self.task.options), self.task)
        self.assertNotIn(
            "pred_h_reversed", cd.make("minimum", 3, pred_as_input=True, reverse_pointers=True).spec
        )
        with self.assertRaisesRegex(ValueError, "reverse_pointers cannot be sparse"):
            self.task.replace(sparse=True)


class Checks(parameterized.TestCase):
    def check_relabelling(self, name, **options):
        task = cd.make(name, (4, 6), **options)
        problems = task.problems(KEY, 16)
        renumbered, order = augment.relabel(task, problems, KEY)
        self.assertGreater(len(np.unique(order, axis=0)), 8)
        batch, restored = task.run(problems), augment.restore(task.run(renumbered), order)
        for probe in batch.features.inputs:
            if probe.name != "pos":
                np.testing.assert_array_equal(restored.probe(probe.name).data, probe.data)
        self.assertTrue(cd.is_valid(task, batch, outputs(restored)).all())
        for hint in restored.features.hints:
            self.assertFalse(np.asarray(hint.data)[~np.asarray(restored.features.live_rows)].any())
        for answer in zip(
            *(found := augment.solutions(task, problems, KEY, 3)).values(), strict=True
        ):
            self.assertTrue(cd.is_valid(task, batch, dict(zip(found, answer, strict=True))).all())

    def check_causal(self, name, **options):
        task = cd.make(name, (4, 6), random_pos=True, **options)
        problems = task.problems(KEY, 64)
        larger, rows = augment.causal(task, problems, KEY, extra=3)
        wider = task.replace(length=np.add(task.length, 3))
        old, new = jax.device_get((cd.to_dense(task.run(problems)), cd.to_dense(wider.run(larger))))
        self.assertLessEqual(new.features.lengths.max(), wider.max_steps)
        joined = []
        for lane, n in enumerate(problems["length"].tolist()):
            shortest = min(old.features.lengths[lane], new.features.lengths[lane])
            same = np.ones(shortest, bool)
            for hint in map(old.probe, augment.contrasted_hints(task)):
                at = slice(shortest), lane, *[slice(n)] * (1 + (hint.location == "edge"))
                same &= (
                    (hint.data[at] == new.probe(hint.name).data[at]).reshape(shortest, -1).all(1)
                )
            self.assertEqual(rows[lane], np.append(same, False).argmin())
            self.assertTrue((np.diff(new.probe("pos").data[lane, : n + 3]) >= 0).all())
            field = "A" if "A" in problems else "key"
            values = new.probe(field).data[lane][(slice(n + 3),) * (1 + (field == "A"))]
            np.testing.assert_array_equal(
                values[(slice(n),) * values.ndim],
                old.probe(field).data[lane][(slice(n),) * values.ndim],
            )
            joined.append(
                values[:, n:].any() if field == "A" else values[n:].min() < values[:n].max()
            )
            grown = {field: values.astype(float)} | {
                k: np.asarray(larger[k][lane]) for k in larger.keys() & {"s", "target"}
            }
            for precondition in registry.lookup(name).preconditions:
                precondition(registry.lookup(name).problem(**grown))
        self.assertEqual(any(joined), name != "binary_search")
        again, by_paper = augment.causal(task, problems, KEY, extra=3, rule="paper")
        cd.compare_trees(again, larger, rtol=0, atol=0)
        expected = np.minimum(old.features.lengths, new.features.lengths)
        if name in DEPTH_FIRST:
            for lane, n in enumerate(problems["length"].tolist()):
                node = new.probe("A").data[lane, :n, n].argmax()
                expected[lane] = old.probe("s_last").data[:, lane, node].argmax() + 1
            self.assertTrue((expected <= rows).all())
        np.testing.assert_array_equal(by_paper, expected)
        return np.asarray(rows), old, new


class RelabelTest(Checks):
    def test_a_name_is_no_task(self):
        key = jax.random.key(0)
        self.assertRaisesRegex(TypeError, "must be a Task", cd.augment.relabel, "bfs", {}, key)
        self.assertRaisesRegex(TypeError, "must be a Task", cd.augment.solutions, "bfs", {}, key, 2)

    def test_the_answers_are_valid(self):
        self.check_relabelling("bfs")

    @parameterized.parameters(
        ("mst_kruskal", {"sparse": True, "weight_levels": (1, 2), "p": 0.8}),
        ("heapsort", {"permutations": True}),
    )
    @pytest.mark.slow
    def test_with_other_options(self, name, options):
        self.check_relabelling(name, **options)

    def test_solutions_cover_every_tied_parent(self):
        self.check_coverage("bfs", nx.complete_multipartite_graph(1, 2, 2), brute.bfs)

    @parameterized.parameters(
        ("bellman_ford", nx.complete_bipartite_graph(3, 2), brute.shortest_paths),
        ("dfs", nx.DiGraph([(0, 1), (0, 2), (1, 2), (2, 3), (3, 1), (4, 0)]), brute.dfs),
        ("topological_sort", nx.DiGraph([(0, 1), (2, 1), (3, 4)]), brute.topological_sort),
        ("mst_kruskal", nx.complete_graph(4), brute.mst_kruskal),
    )
    @pytest.mark.slow
    def test_solutions_cover_every_tie_breaking(self, name, graph, solve):
        self.check_coverage(name, graph, solve)

    def check_coverage(self, name, graph, solve):
        A = nx.to_numpy_array(graph, sorted(graph))
        A[:1, 3:] *= name != "bfs"
        task = cd.make(name, len(A))
        like = task.problems(KEY, 1)
        problem = {"A": A} | ({"s": 0} if "s" in like else {})
        found = augment.solutions(
            task, {k: np.array([x], like[k].dtype) for k, x in problem.items()}, KEY, 600
        )
        flat = [np.asarray(found[k]) for k in task.spec if k in found]
        flat = [x.argmax(-1) if x.dtype.kind == "f" and x.ndim == 3 else x for x in flat]
        answers = set(map(tuple, np.hstack([x.reshape(600, -1) for x in flat])))
        self.assertEqual(answers, solve(**problem))
        self.assertGreater(len(answers), 3)

    def test_parent_frequencies(self):
        parents = np.array([[[0, 0, 0]], [[0, 0, 1]], [[0, 0, 1]], [[0, 0, 1]]])
        self.assertEqual(augment.parent_frequencies(parents)[0, 2].tolist(), [0.25, 0.75, 0])
        self.assertFalse(augment.parent_frequencies(parents, np.array([[1, 1, 0]]))[0, 2].any())

    def test_parent_frequencies_of_tensors(self):
        parents = Tensor(np.array([[[0, 0]], [[1, 0]]]))
        shares = augment.parent_frequencies(parents, Tensor(np.array([[1, 0]])))
        self.assertEqual(shares.tolist(), [[[0.5, 0.5], [0, 0]]])

    def test_a_problem_of_a_length_that_the_task_lacks_has_void_solutions(self):
        task = cd.make("bfs", (4, 6))
        lengths = np.array([5, *[6] * 15], np.int32)
        problems = task.problems(KEY, 16) | {"length": lengths}
        parents = np.asarray(augment.solutions(task, problems, KEY, 3)["pi"])
        self.assertTrue((parents[:, 0, :4] == -1).all())
        self.assertTrue((parents[:, 1:] >= 0).all())

    def test_a_void_parent_has_no_frequency(self):
        shares = augment.parent_frequencies(np.array([[[0, 0, -1]], [[0, -1, -1]]]), np.eye(1, 3))
        self.assertEqual(shares.tolist(), [[[1, 0, 0], [0, 0, 0], [0, 0, 0]]])
        shares = augment.parent_frequencies(np.array([[[0, 0]], [[0, -1]]]))
        np.testing.assert_array_equal(shares, [[[1, 0], [np.nan, np.nan]]])

    def test_an_ordered_problem_is_refused(self):
        task = cd.make("binary_search", 3)
        with self.assertRaisesRegex(ValueError, "binary_search cannot be relabelled"):
            augment.solutions(task, task.problems(KEY, 1), KEY, 2)


class CausalTest(Checks):
    def test_a_name_in_place_of_a_task_is_refused(self):
        with self.assertRaisesRegex(TypeError, r"must be a Task from make\(\), got 'bfs'"):
            augment.causal("bfs", {}, jax.random.key(0), 1)

    @parameterized.parameters(("dijkstra", {"sparse": True}), ("insertion_sort", {}))
    @pytest.mark.slow
    def test_some_hold_for_the_whole_run(self, name, options):
        rows, old, _ = self.check_causal(name, **options)
        np.testing.assert_array_equal(rows, old.features.lengths)

    def test_a_search_holds_until_it_enters_the_new_nodes(self):
        rows, old, _ = self.check_causal("topological_sort")
        self.assertGreater(len(set(rows)), 8)
        self.assertTrue(rows.min() >= 2 and (rows < old.features.lengths).any())

    def test_a_task_that_lacks_a_larger_length_gives_no_answer(self):
        task = cd.make("topological_sort", (4, 6), random_pos=True)
        larger, _ = augment.causal(task, task.problems(KEY, 64), KEY, extra=3)
        lacking = task.replace(length=(4, 6, 9))
        with self.assertRaisesRegex(ValueError, "no length 7"):
            lacking.run(larger)
        batch = jax.jit(lambda problems: lacking.run(problems, hints=False))(larger)
        is_void = np.asarray(batch.probe("topo").data[:, 0]) < 0
        np.testing.assert_array_equal(is_void, larger["length"] == 7)

    def test_by_the_papers_rule_a_sort_is_contrasted_to_its_end(self):
        task = cd.make("bubble_sort", 4)
        problems = task.problems(KEY, 8)
        self.assertEqual(augment.causal(task, problems, KEY, rule="paper")[1].tolist(), [7] * 8)
        with self.assertRaisesRegex(ValueError, "Did you mean 'paper'"):
            augment.causal(task, problems, KEY, rule="papers")

    def test_edges_among_the_new_nodes_count_towards_the_memory_limit(self):
        task = cd.make("bfs", 1000, graph="path", sparse=True)
        problems = task.problems(KEY, 1)
        self.addCleanup(cd.set_memory_limit, cd.set_memory_limit(2**23))
        with self.assertRaisesRegex(ValueError, "Adding 1000 nodes"):
            cd.augment.causal(task, problems, KEY, 1000)

    @pytest.mark.slow
    def test_problems_may_be_split_over_explicit_axes(self):
        mesh = jax.make_mesh((2,), ("data",), axis_types=(jax.sharding.AxisType.Explicit,))
        task, split = cd.make("bfs", (3, 5)), jax.NamedSharding(mesh, jax.P("data"))

        def results(sharding):
            problems = task.problems(KEY, 4, sharding=sharding)
            renumbered, order = augment.relabel(task, problems, KEY)
            restored = augment.restore(task.run(renumbered, sharding=sharding), order)
            larger = augment.causal(task, problems, KEY)
            return restored, larger, augment.solutions(task, problems, KEY, 3)

        cd.compare_trees(*jax.device_get((found := results(split), results(None))))
        self.assertEqual(found[2]["pi"].addressable_shards[0].data.shape, (3, 2, 5))
        with self.assertRaisesRegex(ValueError, "Pass their sharding"):
            task.run(task.problems(KEY, 4, sharding=split))

    def test_an_input_is_no_contrasted_hint(self):
        task = cd.make("minimum", 3)
        self.assertEqual(augment.contrasted_hints(task), ("pred_h",))
        self.assertEmpty(augment.contrasted_hints(task.replace(pred_as_input=True)))

    def test_the_table_is_the_papers(self):
        self.assertLen(CAUSAL, 17)
        task = cd.make("dfs", 3)
        with self.assertRaisesRegex(ValueError, "no augmentation for dfs"):
            augment.causal(task, task.problems(KEY, 1), KEY)


@pytest.mark.slow
class EveryAlgorithmTest(Checks):
    @parameterized.parameters(UNORDERED)
    def test_relabelling(self, name):
        self.check_relabelling(name)

    @parameterized.parameters(CAUSAL)
    def test_causal(self, name):
        self.check_causal(name)


if __name__ == "__main__":
    absltest.main()
