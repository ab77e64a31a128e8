import warnings

import jax
import numpy as np
import torch
from absl.testing import parameterized

import clrs_data as cd
from clrs_data import to_edge_list

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # PyG calls deprecated parts of PyTorch as it is imported.
    from torch_geometric.data import Batch, Data
    from torch_geometric.loader import DataLoader
    from torch_geometric.nn import GINEConv, SimpleConv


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
