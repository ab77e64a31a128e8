"""Large lists of edges, where a step touches only a few entries and sorting counts."""

import functools
import heapq
import re
from unittest import mock

import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from scipy.sparse import csgraph, csr_array

import clrs_data as cd
from clrs_data.samplers import ops
from clrs_data.samplers.adjacency import _neighbours, _ordering, by_nodes
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import Machine, SizedProblem

KEY = np.array([0, 5], np.uint32)
N = 4200  # The queue has two levels, and neither is full.
RESTING = [name for name in cd.algorithm_names() if registry.lookup(name).rests]


def hubs_and_strays(key, n):
    """Low nodes have many edges, and some high ones none."""
    tails, heads = jax.random.uniform(key, (2, 2 * n))
    return (n * tails**4).astype(int), (n * heads).astype(int)


def make(name, length=(N // 2, N)):
    ties = {"weight_levels": (1, 2, 3)} if name in ("dijkstra", "mst_prim") else {}
    return cd.make(name, length, graph=hubs_and_strays, sparse=True, **ties)


def samples(name):
    """Each one's neighbours with their weights, and its probes."""
    batch = jax.device_get(make(name).sample(KEY, 3, hints=False, length=[N, N // 2, N]))
    for lane, length in enumerate(batch.features.lengths):
        probes = {p.name: p.data[lane] for p in (*batch.features.inputs, *batch.outputs)}
        graph = [[] for _ in range(int(probes["node_mask"].sum()))]
        for u, v, weight in zip(
            *(probes[x].tolist() for x in ("senders", "receivers", "A")), strict=True
        ):
            graph[u] += [(v, weight)] * (weight != 0)
        yield graph, probes | {"length": length}


def best_first(graph, source, offer):
    key, parent, done, heap = {source: 0}, list(range(len(graph))), set(), [(0, source)]
    while heap:
        if (u := heapq.heappop(heap)[1]) not in done:
            done.add(u)
            for v, weight in graph[u]:
                if v not in done and offer(key[u], weight) < key.get(v, np.inf):
                    key[v], parent[v] = offer(key[u], weight), u
                    heapq.heappush(heap, (key[v], v))
    return parent, len(done)


def depth_first(graph):
    parent, seen, finished = list(range(len(graph))), set(), []
    for root in range(len(graph)):
        stack = [] if root in seen else [root]
        while stack:
            seen.add(u := stack[-1])
            if (v := next((v for v, _ in graph[u] if v not in seen), None)) is None:
                finished.append(stack.pop())
            else:
                parent[v] = u
                stack.append(v)
    return parent, finished


def star(key, n):
    return np.zeros(n - 1, int), np.arange(1, n)


def operations_of_a_step(text):
    """The lines of optimized HLO that the loop of steps runs, with its fusions and inner loops."""
    computations = dict(re.findall(r"^(%[\w.-]+) \(.*\{\n((?:  .*\n)+)\}", text, re.MULTILINE))
    (loop,) = re.findall(r'.* while\(.*/steps/while".*', text)
    lines = [loop]
    for line in lines:
        if "restart" not in line:  # It runs once in a whole trajectory.
            for name in re.findall(r"(?:body|condition|calls|to_apply)=(%[\w.-]+)", line):
                lines += computations[name].splitlines()
    return lines


class SearchTest(parameterized.TestCase):
    @parameterized.parameters(("dijkstra", np.add), ("mst_prim", lambda key, weight: weight))
    @pytest.mark.slow_except("dijkstra")
    def test_best_first_is_a_heaps(self, name, offer):
        for graph, probes in samples(name):
            parent, reached = best_first(graph, int(probes["s"].argmax()), offer)
            self.assertEqual(probes["pi"][: len(graph)].tolist(), parent)
            self.assertEqual(probes["length"], reached + 1)

    def test_depth_first_is_a_stacks(self):
        for graph, probes in samples("dfs"):
            self.assertEqual(probes["pi"][: len(graph)].tolist(), depth_first(graph)[0])
            self.assertEqual(probes["length"], 3 * len(graph))

    @pytest.mark.slow
    def test_the_topological_order_is_a_stacks(self):
        for graph, probes in samples("topological_sort"):
            finished = depth_first(graph)[1]
            self.assertEqual(probes["topo"][finished].tolist(), finished[:1] + finished[:-1])

    @parameterized.parameters("tarjan_scc", "strongly_connected_components")
    @pytest.mark.slow_except("tarjan")
    def test_the_components_are_scipys(self, name):
        for graph, probes in samples(name):
            ends = np.transpose([(u, v) for u, edges in enumerate(graph) for v, _ in edges])
            matrix = csr_array((np.ones(ends.shape[1]), ends), shape=(len(graph),) * 2)
            count, labels = csgraph.connected_components(matrix, connection="strong")
            ours = probes["scc_id"][: len(graph)]
            np.testing.assert_array_equal(labels[ours], labels)
            self.assertLen(set(ours), count)

    @pytest.mark.slow
    def test_a_hubs_edges_are_read_once(self):
        reads = []
        first = _neighbours.Block.first

        def counted(block, mask):
            jax.debug.callback(lambda nodes: reads.append(nodes.size), block.nodes)
            return first(block, mask)

        n = 600
        task = cd.make("dfs", n, graph=star, directed=False, sparse=True)
        with mock.patch.object(_neighbours.Block, "first", counted):
            jax.block_until_ready(task.sample(KEY, 1, hints=False))
        jax.effects_barrier()
        self.assertBetween(sum(reads), n, 2 * task.num_edges)

    @parameterized.parameters(
        name for name in cd.algorithm_names() if registry.lookup(name).takes_edge_list
    )
    @pytest.mark.slow
    def test_hints_and_chunks_are_those_of_short_arrays(self, name):
        task = cd.make(name, (9, 70), graph="tree", sparse=True)

        def made():
            cd.samplers.runtime.programs._kept.clear()
            return task.sample(KEY, 3, max_steps=400), task.next_chunk(
                task.init_chunks(KEY, 3), 64
            )[1]

        expected = made()
        self.addCleanup(cd.samplers.runtime.programs._kept.clear)
        for module, name in ((ops, "LONG"), (_ordering, "COUNTED")):
            self.enterContext(mock.patch.object(module, name, 8))
        cd.compare_trees(made(), expected, rtol=0, atol=0)

    @parameterized.product(name=RESTING, batch_size=[1, 5])
    @pytest.mark.slow
    @pytest.mark.optimized
    def test_no_operation_of_a_step_grows_with_the_graph(self, name, batch_size):
        task = cd.make(name, 200_003, graph="path", sparse=True)
        problems = jax.eval_shape(lambda: task.problems(KEY, batch_size))
        solve = jax.jit(functools.partial(task.run, max_steps=1))
        step = operations_of_a_step(solve.lower(problems).compile().as_text())
        large = re.findall(r"= \w+\[[\d,]*\d{4}[\d,]*\]\S* ([\w-]+)\(", "\n".join(step))
        in_place = {"scatter", "dynamic-update-slice"}
        self.assertNotEmpty(in_place.intersection(large))
        self.assertContainsSubset(
            set(large), in_place | {"parameter", "get-tuple-element", "bitcast", "fusion"}
        )
        # Nor is any spread over threads, except Kosaraju's look at 64 candidates for a root.
        if batch_size == 1 and name != "strongly_connected_components":
            self.assertEmpty([x for x in step if '"outer_dimension_partitions":["' in x])


class RestingTest(parameterized.TestCase):
    @parameterized.parameters(RESTING)
    @pytest.mark.slow_except("dfs", "dijkstra", "dag_shortest", "strongly", "kruskal")
    def test_steps_from_a_last_state_show_nothing_new(self, name):
        algorithm, problems = registry.lookup(name), cd.make(name, 6, p=(0.4,)).problems(KEY, 8)
        machine = Machine(algorithm, 6)

        def rows(fields):
            posed = SizedProblem(algorithm.problem(**fields))

            def row(state, _):
                after, done = machine.advance(posed, state)
                return after, (done, machine.hints(posed, state), machine.outputs(posed, state))

            return jax.lax.scan(row, machine.init(posed), length=machine.max_steps + 3)[1]

        shown = jax.tree.leaves(jax.device_get(jax.jit(jax.vmap(rows))(problems)))
        for lane, last in enumerate(shown[0].argmax(1)):
            for values in shown:
                self.assertLen(np.unique(values[lane, last:], axis=0), 1)


class CountingTest(parameterized.TestCase):
    @parameterized.parameters(1, 3, 200)
    def test_it_is_a_stable_sort(self, highest):
        tails, heads = np.random.default_rng(0).integers(highest + 1, size=(2, 2, 101), dtype="i4")
        values = np.tile(np.arange(101, dtype=np.int32), (2, 1))
        with mock.patch.object(_ordering, "COUNTED", 0):
            found = jax.jit(jax.vmap(lambda *x: by_nodes(x[:2], x[2], highest)))(
                tails, heads, values
            )
        order = np.lexsort((heads, tails))
        np.testing.assert_array_equal(
            found, [np.take_along_axis(x, order, 1) for x in (tails, heads, values)]
        )


if __name__ == "__main__":
    absltest.main()
