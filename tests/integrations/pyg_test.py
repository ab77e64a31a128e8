import copy
import warnings

import jax
import numpy as np
import pytest
import torch
from absl.testing import parameterized

import clrs_data as cd
from clrs_data import to_edge_list

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # PyG calls deprecated parts of PyTorch as it is imported.
    from torch_geometric.data import Batch, Data
    from torch_geometric.loader import DataLoader
    from torch_geometric.nn import GINEConv, SimpleConv

    from examples import train_pyg


TASK = cd.make("bellman_ford", (5, 7), graph="tree")


def edge_list(name, length, graph="barabasi_albert", **options):
    return to_edge_list(cd.make(name, length, graph=graph).sample(jax.random.key(0), 4, **options))


def pieces(edges):
    return [Data(**graph) for graph in edges.pyg_graphs(torch.from_numpy)]


class PygTest(parameterized.TestCase):
    @parameterized.parameters("dfs", "floyd_warshall")
    def test_pyg_joins_the_pieces_as_we_do(self, name):
        edges = edge_list(name, 7)
        batch = Batch.from_data_list(pieces(edges))
        self.assertTrue(batch.validate())
        np.testing.assert_array_equal(batch.edge_index, [edges.senders, edges.receivers])
        np.testing.assert_array_equal(batch.batch, edges.node_graph)
        np.testing.assert_array_equal(batch.lengths, edges.lengths)
        for probe, data in (edges.inputs | edges.hints | edges.outputs).items():
            if edges.spec[probe][2] == cd.Type.POINTER:
                np.testing.assert_array_equal(batch[f"{probe}_index"], data)
            else:
                expected = data.swapaxes(0, 1) if probe in edges.hints else data
                np.testing.assert_array_equal(batch[probe], expected)

    def test_a_layer_reproduces_bfs_on_shuffled_graphs_of_two_sizes(self):
        graphs = [each for n in (6, 9) for each in pieces(edge_list("bfs", n, "tree", max_steps=9))]
        order = torch.Generator().manual_seed(0)
        for batch in DataLoader(graphs, batch_size=4, shuffle=True, generator=order):
            reached = batch.s[:, None]
            for step in range(9):
                running = step < batch.lengths[batch.batch]
                np.testing.assert_array_equal(reached[running, 0], batch.reach_h[running, step])
                reached = SimpleConv("max")(reached, batch.edge_index)
            ancestor = torch.arange(batch.num_nodes)
            for _ in range(9):
                ancestor = batch.pi_index[ancestor]
            np.testing.assert_array_equal(ancestor, batch.s.nonzero()[batch.batch, 0])

    def test_a_layer_learns_to_score_the_parents_edges(self):
        torch.manual_seed(0)
        batch = Batch.from_data_list(pieces(edge_list("dijkstra", 8, hints=False)))
        layer = GINEConv(torch.nn.Linear(2, 8), edge_dim=1)
        optimizer = torch.optim.Adam(layer.parameters(), 0.02)
        senders, receivers = batch.edge_index
        is_parent = (batch.pi_index[receivers] == senders).float()
        self.assertEqual(is_parent.sum(), batch.num_nodes)
        losses = []
        for _ in range(30):
            nodes = layer(torch.stack([batch.pos, batch.s], 1), batch.edge_index, batch.A[:, None])
            scores = (nodes[senders, :4] * nodes[receivers, 4:]).sum(1)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(scores, is_parent)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        self.assertLess(losses[-1], losses[0])

    @parameterized.parameters(False, True)
    def test_a_perfect_models_tensors_score_one(self, sparse):
        feedback = TASK.replace(sparse=sparse).sample(jax.random.key(0), 4)
        batch = Batch.from_data_list(pieces(to_edge_list(feedback)))
        senders, receivers = batch.edge_index
        is_parent = batch.pi_index[receivers] == senders
        on_edges = is_parent.bfloat16().requires_grad_() - 2
        logits = cd.from_edge_list(feedback, {"pi": on_edges}, layout="index")
        given = {"pi": batch.pi_index, "pi_h": batch.pi_h_index, "d": batch.d}
        pointers = cd.from_edge_list(feedback, given, layout="index")
        for predictions in (pointers, cd.supervision.predictions(feedback, logits)):
            self.assertEqual(cd.evaluate(feedback, predictions)["score"], 1)
        for name in given:
            np.testing.assert_array_equal(pointers[name], feedback.probe(name).data)

    def test_no_probe_is_hidden_by_an_attribute_of_pygs(self):
        names = {name for each in cd.algorithm_names() for name in cd.make(each, 4).spec}
        batch = Batch.from_data_list([Data(**dict.fromkeys(names, torch.ones(1)), num_nodes=1)])
        self.assertEmpty([name for name in names if not torch.is_tensor(getattr(batch, name))])

    @pytest.mark.slow
    def test_the_example_learns(self):
        self.assertGreater(train_pyg.experiment(epochs=2).rows[0]["score"], 0.8)


def weights_of(graphs):
    """Each graph's weights, which tell it from any other."""
    return [tuple(graph.A.tolist()) for graph in graphs]


def epoch_of(loader):
    return weights_of(graph for batch in loader for graph in batch.to_data_list())


class DatasetTest(parameterized.TestCase):
    def stream(self, count, seed=0):
        _, feedback = next(cd.Loader(TASK, count, seed))
        return pieces(to_edge_list(feedback))

    def test_epochs_go_on_through_a_loaders_first_batch(self):
        loader = DataLoader(cd.PygDataset(TASK, 8, seed=3), 4)
        batches = [*loader, *loader]
        graphs = self.stream(16, seed=3)
        for number, batch in enumerate(batches):
            expected = Batch.from_data_list(graphs[4 * number : 4 * number + 4])
            torch.testing.assert_close(batch.to_dict(), expected.to_dict(), rtol=0, atol=0)
            np.testing.assert_array_equal(batch.batch[batch.pi_index], batch.batch)

    def test_a_batch_of_any_size_has_no_repeats(self):
        loader = DataLoader(cd.PygDataset(TASK, 10), 9)  # Nine are drawn as ten, and then one.
        self.assertEqual(epoch_of(loader), weights_of(self.stream(16))[:10])

    def test_a_run_resumes_and_a_repeated_index_is_fresh(self):
        dataset = cd.PygDataset(TASK, 4, first_epoch=1)
        expected = weights_of(self.stream(16))
        found = weights_of(dataset.__getitems__([0, -1, 0, 0]))
        self.assertEqual(found, [expected[number] for number in (4, 7, 8, 12)])

    @parameterized.parameters(False, True)
    @pytest.mark.slow
    def test_spawned_workers_repeat_nothing(self, persistent):
        loader = DataLoader(
            copy.deepcopy(cd.PygDataset(TASK, 8)),
            batch_size=4,
            shuffle=True,
            num_workers=2 if persistent else 1,
            persistent_workers=persistent,
            multiprocessing_context="spawn",
        )
        expected = weights_of(self.stream(16))
        self.assertCountEqual(epoch_of(loader), expected[:8])
        self.assertCountEqual(epoch_of(loader), expected[8:])

    def test_no_seed_draws_salsas_test_set(self):
        task = cd.salsa_task("dijkstra", "er_16")
        tested = pieces(to_edge_list(next(cd.salsa_batches("dijkstra", "er_16", batch_size=4))))
        for seed in range(18):
            trained = epoch_of(DataLoader(cd.PygDataset(task, 4, seed, hints=False), 4))
            self.assertNoCommonElements(trained, weights_of(tested))

    def test_hints_that_add_edges_cannot_be_left_out(self):
        task = cd.make("topological_sort", 5, reverse_pointers=True)
        self.assertRaisesRegex(ValueError, "other graphs", cd.PygDataset, task, 4, hints=False)
        self.assertLen(cd.PygDataset(task.replace(name="dfs"), 4, hints=False), 4)

    def test_refusals(self):
        self.assertRaisesRegex(IndexError, "4 samples", cd.PygDataset(TASK, 4).__getitem__, 4)
        self.assertRaisesRegex(ValueError, "size", cd.PygDataset, TASK, 0)
        dataset = cd.PygDataset(TASK, 4, first_epoch=2**29 - 2)
        self.assertRaisesRegex(ValueError, "another seed", dataset.__getitems__, [0, 0, 0])
