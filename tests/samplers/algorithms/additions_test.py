"""The algorithms that dm-clrs lacks."""

import itertools
import json
import math

import jax
import networkx as nx
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.algorithms import registry
from clrs_data.testing import check_algorithm
from tests import shared_data, temporary
from tests.solvers import subsets

PUBLISHED = ["fast_mis", "eccentricity", "parallel_search", "odd_even_transp_sort", "parallel_scc"]
ADDED = [*PUBLISHED, "edmonds_karp", "knapsack", "tarjan_scc", "optimal_task_scheduling"]
KEY = np.array([0, 1], np.uint32)


def values(batch):
    features, outputs = jax.device_get(batch)
    return {p.name: p.data for p in (*features.inputs, *features.hints, *outputs)}


class RecordedTest(parameterized.TestCase):
    @parameterized.parameters(PUBLISHED)
    def test_every_probe(self, name):
        path = shared_data.path("algorithms", "recorded_trajectories.json")
        recorded = json.loads(path.read_text())[name]
        spec = {probe: tuple(kind) for probe, kind in recorded["spec"].items()}
        self.assertEqual(registry.lookup(name).spec, spec)
        for case in recorded["cases"]:
            ours = values(cd.trace(name, **case["arguments"]))
            for stage in ("input", "hint", "output"):
                for probe, expected in case[stage].items():
                    got = ours[probe][:, 0] if stage == "hint" else ours[probe][0]
                    np.testing.assert_array_equal(
                        got, np.array(expected, got.dtype), probe, strict=True
                    )


class SolverTest(parameterized.TestCase):
    @parameterized.parameters("parallel_scc", "tarjan_scc")
    @pytest.mark.slow
    def test_components(self, name):
        graphs = np.random.default_rng(0).random((100, 8, 8)) < 0.2
        for A, ours in zip(graphs, values(cd.trace(name, A=graphs))["scc_id"], strict=True):
            groups = nx.utils.groups(dict(enumerate(ours)))
            self.assertCountEqual(groups.values(), nx.strongly_connected_components(nx.DiGraph(A)))
            self.assertTrue(all(node in group for node, group in groups.items()))

    def test_a_flow_that_needs_an_edge_undone(self):
        graph = nx.DiGraph([(0, 1), (1, 2), (2, 7), (1, 3), (3, 4), (4, 7), (0, 5), (5, 6), (6, 2)])
        ours = values(cd.trace("edmonds_karp", A=graph, s=0, t=7))
        self.assertEqual(ours["f"][0, 0].sum(), 2)
        self.assertEqual([on for on, _ in itertools.groupby(ours["f_h"][:, 0, 1, 2])], [0, 1, 0])

    def test_a_knapsack_with_more_room_than_items(self):
        ours = values(cd.trace("knapsack", weight=[1, 2, 3], value=[6, 10, 12], capacity=5))
        self.assertEqual(ours["selected"].tolist(), [[0, 1, 1, 0, 0, 0]])
        self.assertEqual(ours["best"][-1, 0, 2].tolist(), [0, 6, 10, 16, 18, 22])


class BoundTest(parameterized.TestCase):
    @parameterized.parameters(("edmonds_karp", {"s": 0, "t": 3}), ("parallel_scc", {}))
    @pytest.mark.slow
    def test_it_holds_on_every_digraph_of_four_nodes(self, name, ends):
        A = np.zeros((4096, 4, 4))
        A[:, ~np.eye(4, dtype=bool)] = subsets(12) * np.random.default_rng(0).integers(
            1, 4, (4096, 12)
        )
        task = cd.make(name, 4)
        fields = {"A": A.astype(task.problems(KEY, 1)["A"].dtype)} | {
            k: np.full(4096, x) for k, x in ends.items()
        }
        self.assertBetween(
            task.run(fields, hints=False).features.lengths.max(),
            task.max_steps / 2,
            task.max_steps,
        )

    def test_the_flows_bound_is_its_sum(self):
        for n in range(2, 40):
            terms = ((1 + 2 * k + k * k / 4) * (n - k) for k in range(n - 1))
            self.assertEqual(
                registry.lookup("edmonds_karp").max_steps(n), math.floor(sum(terms)) + n
            )


class EverywhereTest(parameterized.TestCase):
    @parameterized.parameters(ADDED)
    @pytest.mark.slow
    def test_conforms(self, name):
        check_algorithm(name, lengths=(5,))

    @parameterized.parameters(
        ("fast_mis", {"A": [[0]], "randomness": [[0.1, 0.2]]}, "column twice"),
        ("edmonds_karp", {"A": [[0]], "s": 0, "t": 0}, "other than the source"),
        ("knapsack", {"weight": [0.5], "value": [1], "capacity": 1}, "whole weights"),
        ("knapsack", {"weight": [1], "value": [1], "capacity": 10**9}, "memory limit"),
        ("parallel_search", {"key": [2, 1], "target": 0}, "sorted"),
    )
    def test_refusals(self, name, problem, message):
        with self.assertRaisesRegex(ValueError, message):
            cd.trace(name, **problem)


@pytest.mark.slow
class SlowEverywhereTest(parameterized.TestCase):
    @parameterized.parameters(ADDED)
    def test_chunks_folders_text_and_pictures(self, name):
        (task,) = cd.training_tasks(name, lengths=(4, 6), mixed=True)
        task = task.replace(sparse=registry.lookup(name).takes_edge_list)
        key = jax.random.key(0)
        _, chunk = task.next_chunk(task.init_chunks(key, 2), 16)
        batches = (task.sample(jax.random.fold_in(key, k), 2) for k in range(16))
        cd.compare_trees(chunk, next(cd.chunkify(batches, 16)))
        folder = temporary.folder(self)
        cd.save_dataset(folder, name, "val", length=6, num_samples=1)
        stored = next(iter(cd.create_dataset(folder, name, "val", 1)[0]))
        seeded = cd.build_sampler(name, 1, 6, seed=2)[0].next()
        cd.compare_trees(values(stored), values(seeded))
        (record,) = cd.clrs_text.clrs_generator({name: [6]}, 1, True, 2, None)
        self.assertStartsWith(record["question"], f"{name}:\n")
        cd.plot(name, stored, steps=2).savefig(folder / "steps.png")


if __name__ == "__main__":
    absltest.main()
