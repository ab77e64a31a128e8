import importlib
from unittest import mock

import jax
import networkx as nx
import numpy as np
import pytest
from absl.testing import parameterized
from jax.sharding import NamedSharding, PartitionSpec

import clrs_data as cd
from clrs_data._storage import save_dataset
from clrs_data.dataset import create_dataset
from clrs_data.samplers.algorithms import registry
from clrs_data.testing import check_algorithm
from tests import temporary

NAME = "farthest_nodes"


class FarthestNodesTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(registry._algorithms))
        cd.register(importlib.import_module("examples.farthest_nodes").FarthestNodes)

    def assert_solved(self, inputs, outputs):
        """Takes probes `[B, ...]`."""
        values = {probe.name: np.asarray(probe.data) for probe in (*inputs, *outputs)}
        for b, matrix in enumerate(values["A"]):
            graph = nx.from_numpy_array(matrix)
            expected = nx.eccentricity(graph)
            self.assertEqual(values["distance"][b].tolist(), list(expected.values()))
            self.assertEqual(values["center"][b].argmax(), min(nx.center(graph)))
            for node, farthest in enumerate(values["farthest"][b]):
                self.assertEqual(nx.shortest_path_length(graph, node, farthest), expected[node])

    def test_it_may_take_the_name_of_an_algorithm_outside_specs(self):
        @cd.register
        class Own(type(registry.lookup(NAME))):
            name = "eccentricity"
            description = {"task": "Measure it."}  # noqa: RUF012

        features, outputs = cd.make("eccentricity", 9).sample(jax.random.key(0), 16)
        self.assert_solved(features.inputs, outputs)
        self.assertStartsWith(cd.clrs_text.instruction("eccentricity"), "Measure it.")
        with self.assertRaisesRegex(ValueError, "registered its own eccentricity"):
            cd.salsa_task("eccentricity", "val")

    def test_conforms(self):
        check_algorithm(NAME, lengths=(6,), p=0.0)

    def test_sampler(self):
        sampler, spec = cd.build_sampler(NAME, 16, length=9, seed=0)
        features, outputs = sampler.next()
        self.assert_solved(features.inputs, outputs)
        np.testing.assert_array_equal(features.lengths, outputs[0].data.max(axis=1) + 1)
        self.assertEqual(spec, cd.make(NAME, 9).spec)

    def test_task(self):
        features, outputs = cd.make(NAME, 9).sample(jax.random.key(0), 16)
        self.assert_solved(features.inputs, outputs)

    @pytest.mark.slow
    def test_sharded_chunks(self):
        sharding = NamedSharding(jax.make_mesh((4,), ("batch",)), PartitionSpec("batch"))
        _, chunk = next(cd.Loader(cd.make(NAME, 6), 4, chunk_length=12, sharding=sharding))
        self.assertEqual(chunk.outputs[0].data.addressable_shards[0].data.shape, (12, 1, 6))
        features, outputs = jax.device_get(chunk)
        last = features.is_last == 1
        self.assertGreaterEqual(last.sum(), 8)
        inputs, hints, outputs = jax.tree.map(lambda data: data[last], (*features[:2], outputs))
        self.assert_solved(inputs, outputs)
        np.testing.assert_array_equal(hints[1].data, outputs[0].data)

    def test_the_recipe_leaves_its_own_p_alone(self):
        self.assertEqual({task.options["p"] for task in cd.training_tasks(NAME)}, {0.1})

    @pytest.mark.slow
    def test_mixed_lengths(self):
        batch = cd.make(NAME, (3, 6)).sample(jax.random.key(0), 16)
        self.assertEqual(set(np.asarray(batch.probe("node_mask").data).sum(axis=1)), {3, 6})
        for index in range(16):
            features, outputs = cd.unpad(batch, index)
            self.assert_solved(features.inputs, outputs)

    def test_trace(self):
        features, outputs = cd.trace(NAME, A=nx.to_numpy_array(nx.lollipop_graph(3, 3)))
        self.assert_solved(features.inputs, outputs)
        with self.assertRaisesRegex(ValueError, "symmetric"):
            cd.trace(NAME, A=[[0, 1], [0, 0]])

    def test_files(self):
        folder = temporary.folder(self)
        save_dataset(folder, NAME, "train", length=9, num_samples=16, seed=0)
        dataset, count, spec = create_dataset(folder, NAME, "train", 16)
        features, outputs = next(iter(dataset))
        self.assertEqual((count, spec), (16, cd.make(NAME, 9).spec))
        self.assert_solved(features.inputs, outputs)
