"""The operations on graphs, worked out by hand, on a matrix and on an edge list."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data.samplers.adjacency import Edges, EdgeTable, indexed, is_listed, listed

INF = np.inf
# Node 2 gets 5, 3 and 3, so the best offer is neither the first nor the last. Node 3 gets none.
A = np.array([[0, 4, 5, 0], [7, 0, 3, 0], [0, 0, 0, 0], [0, -1, 3, 0]], np.float32)
DISTANCE = np.array([0, 0, 0, 0], np.float32), np.array([-3, 0, 9, 1], np.float32)


def edges(*triples):
    senders, receivers, weights = np.array(triples).T
    return Edges(weights.astype(np.float32), senders.astype(np.int32), receivers.astype(np.int32))


def as_edges(matrix):
    """With spare entries, which look like loops on node 0."""
    n, ends = len(matrix), np.argwhere(matrix)[::-1]
    given = edges(*((u, v, matrix[u, v]) for u, v in ends))
    return jax.jit(lambda: indexed(listed(given, n, n, 2 * len(ends) + n + 3, True)[0], n, True))()


@jax.jit
def operations(A, distance):
    graph = cd.ops.as_graph(A)
    is_edge = graph.weights != 0
    return {
        "best_offer": graph.best_offer(
            jnp.where(is_edge, graph.at_senders(distance) + graph.weights, INF)
        ),
        "first_sender": graph.first_sender(is_edge & (graph.weights < 5)),
        "any": graph.any(is_edge),
        "total": graph.total(graph.weights),
        "total of reversed": graph.total(graph.reversed(graph.weights)),
        "total of receivers": graph.total(is_edge * graph.at_receivers(distance)),
        "row": graph.row(3),
        "column": graph.column(2),
    }


@functools.cache
def forms():
    return {"matrix": A, "list": as_edges(A)}


@parameterized.parameters("matrix", "list")
class OperationsTest(parameterized.TestCase):
    def test_best_offer_is_the_least_from_its_first_sender(self, form):
        for distance, expected in zip(
            DISTANCE, (([7, -1, 3, INF], [1, 3, 1]), ([7, 0, 2, INF], [1, 3, 0])), strict=True
        ):
            best, sender = operations(forms()[form], distance)["best_offer"]
            self.assertEqual((best.tolist(), sender.tolist()[:3]), expected)

    def test_the_others(self, form):
        found = operations(forms()[form], DISTANCE[1])
        self.assertEqual(
            {name: x.tolist() for name, x in found.items() if name != "best_offer"},
            {
                "first_sender": [4, 0, 1, 4],
                "any": [True, True, True, False],
                "total": [7, 3, 11, 0],
                "total of reversed": [9, 10, 0, 2],
                "total of receivers": [-3, 0, 27, 0],
                "row": [0, -1, 3, 0],
                "column": [5, 3, 0, 3],
            },
        )


class ListTest(parameterized.TestCase):
    def test_a_node_may_have_more_edges_than_are_read_at_a_time(self):
        star = np.zeros((40, 40), np.float32)
        star[3], star[:, 2] = np.arange(40), -np.arange(40)
        found = jax.jit(lambda graph: (graph.row(3), graph.column(2)))(as_edges(star))
        np.testing.assert_array_equal(found, (star[3], star[:, 2]))

    def test_spare_entries_offer_and_add_nothing(self):
        graph = forms()["list"]
        values = np.where(graph.mask, 1, -5).astype(np.int32)
        (best, _), total = jax.jit(lambda: (graph.best_offer(values), graph.total(values)))()
        self.assertEqual((best[0], total[0]), (1, 3))

    @parameterized.parameters(
        ([(0, 0, 0), (0, 1, 2), (1, 1, 0), (0, 0, 0)], True),
        ([(0, 1, 2), (0, 0, 0), (1, 1, 0), (0, 0, 0)], False),  # Out of order.
        ([(0, 0, 0), (0, 1, 2), (0, 1, 2), (1, 1, 0)], False),  # Twice.
        ([(0, 0, 0), (0, 1, 2), (0, 0, 0), (0, 0, 0)], False),  # A loop is missing.
        ([(0, 0, 0), (0, 2, 2), (1, 1, 0), (0, 0, 0)], False),  # Into the padding.
        ([(0, 0, 0), (1, -1, 2), (1, 1, 0), (0, 0, 0)], False),  # To no node.
        ([(0, 0, 0), (0, 1, 2), (1, 1, 0), (0, 0, 3)], False),  # A spare entry has a weight.
    )
    def test_a_list_in_order_is_told_from_others(self, triples, expected):
        self.assertEqual(jax.jit(is_listed)(edges(*triples), 2), expected)


class TableTest(parameterized.TestCase):
    @parameterized.parameters(
        ({"Weight": 2, "cost": 3}, ["Weight"], []),
        ({"cost": np.array(3), "name": "Main Street", "oneway": True}, [], ["cost"]),
        ({"length": "2 miles"}, [], ["length"]),
        ({"year": 2020, "time": 1.7e9, "id": 7}, [], ["time"]),
    )
    def test_any_numeric_attribute_could_be_the_weight(self, attributes, named, others):
        table = EdgeTable.of([(0, 1, attributes), (1, 2, {})], two_way=True)
        self.assertEqual(table.weight_names(capacities=False), (named, others))


if __name__ == "__main__":
    absltest.main()
