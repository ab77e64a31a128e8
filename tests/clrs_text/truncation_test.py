"""Truncating a task's problems for text: every edge stays, and so does each precondition."""

import dataclasses
import itertools
import json
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import clrs_text
from clrs_data.samplers.distributions import MatrixChain
from clrs_data.samplers.engine import SizedProblem
from clrs_data.samplers.sources import setup_of
from tests import own_algorithms
from tests.cli.cli_test import run

KEY = np.array([0, 3], np.uint32)


def numbers_in(text):
    return np.array(re.findall(r"-?\d+\.[\de-]+", text), float)


def distinct_keys(problem):
    if len(set(problem.key.tolist())) < len(problem.key):
        raise ValueError("The keys must be distinct.")


class Distinct(own_algorithms.Countdown):
    preconditions = (distinct_keys,)

    def done(self, problem, state):
        return state == 0


class Guarded(Distinct):
    def is_degenerate(self, problem):
        return jnp.any(jnp.diff(jnp.sort(problem.key)) == 0)


def small_keys(problem):
    if problem.key.max() > 1:
        raise ValueError("The keys must be small.")


class Stricter(Guarded):
    preconditions = (distinct_keys, small_keys)


class WronglyGuarded(Distinct):
    def is_degenerate(self, problem):
        return False


@dataclasses.dataclass(frozen=True)
class Triangles(cd.Distribution):
    """A cycle of weight 0.08, which one decimal makes negative."""

    def draw(self, random):
        weights = random.xp.array([[0, 0.19, 0], [0, 0, 0.19], [-0.3, 0, 0]])
        return cd.distributions.Graph(weights + 0 * random.uniform())


class EdgesTest(parameterized.TestCase):
    @parameterized.parameters(
        ("dijkstra", {"graph": "tree", "weight_scale": 0.2}, 1),
        ("dijkstra", {"graph": "tree", "weight_scale": 0.001}, 3),
        ("dag_shortest_paths", {"low": -0.2, "high": 0.2}, 1),
        ("edmonds_karp", {"weight_scale": 0.01}, 2),
    )
    @pytest.mark.slow_except("0.2}, 1")
    def test_every_edge_stays_with_its_sign(self, name, options, decimals):
        task = cd.make(name, 5, **options)
        drawn = np.asarray(task.problems(KEY, 32)["A"], float)
        _, batch = clrs_text.sample_tokens(task, KEY, 32, 8, decimals=decimals)
        weights = np.asarray(batch.probe("A").data)
        np.testing.assert_array_equal(np.sign(weights), np.sign(drawn))
        np.testing.assert_allclose(weights, drawn, atol=1.001 * 10.0**-decimals)

        short, whole = (
            clrs_text.TextDataset(
                {name: [5]}, 8, False, 0, kept, exclude_validation=False, **options
            )
            for kept in (decimals, None)
        )
        for item, original in zip(short, whole, strict=True):
            weights, drawn = numbers_in(item["question"]), numbers_in(original["question"])
            np.testing.assert_array_equal(np.sign(weights), np.sign(drawn))
            np.testing.assert_array_equal(weights, weights.round(decimals))

    def test_the_command_keeps_a_tasks_edges(self):
        task = "dijkstra(length=5, graph=tree, weight_scale=0.2)"
        lines = run("text", task, "--count", 20, "--decimals", 1, "--out", "-")[1].splitlines()
        edges = [np.count_nonzero(numbers_in(json.loads(line)["question"])) for line in lines]
        self.assertEqual(edges, [8] * 20)

    @pytest.mark.slow
    def test_flows_show_no_rounding_errors(self):
        task = cd.make("edmonds_karp", 8, p=(0.8,))
        tokens, _ = clrs_text.sample_tokens(task, KEY, 128, 4096, True, decimals=1)
        texts = [clrs_text.decode(row) for row in np.asarray(tokens.ids)]
        (stream,) = clrs_text.task_records([task], 128, True, 0, 1, clrs_text.Exclusion(()))
        numbers = numbers_in(" ".join([*texts, *(record["text"] for record in stream)]))
        np.testing.assert_array_equal(numbers, numbers.round(1))
        self.assertFalse(np.signbit(numbers[numbers == 0]).any())


class PreconditionsTest(parameterized.TestCase):
    def test_records_keep_them(self):
        name = own_algorithms.register(self, Distinct)
        for item in clrs_text.TextDataset({name: [5]}, 12, num_decimals_in_float=1):
            self.assertLen(set(numbers_in(item["question"])), 5)
        with self.assertRaisesRegex(ValueError, "No sound countdown.*must be distinct"):
            clrs_text.TextDataset({name: [5]}, 1, num_decimals_in_float=1, high=0.3)[0]

    @parameterized.parameters(
        (Distinct, "could break countdown's preconditions: distinct_keys"),
        (Stricter, "could break countdown's preconditions: small_keys"),
        (WronglyGuarded, "breaks a precondition of countdown: The keys must be distinct"),
    )
    def test_tokens_refuse_what_they_cannot_keep(self, algorithm, message):
        task = cd.make(own_algorithms.register(self, algorithm), 5)
        with self.assertRaisesRegex(ValueError, message):
            jax.jit(lambda: clrs_text.sample_tokens(task, KEY, 8, 8, decimals=1))()

    def test_tokens_refuse_a_distribution_that_gets_a_negative_cycle(self):
        task = cd.make("floyd_warshall", 3, distribution=Triangles)
        with self.assertRaisesRegex(ValueError, "floyd_warshall: A has the negative cycle"):
            clrs_text.sample_tokens(task, KEY, 8, 8, decimals=1)

    def test_tokens_keep_them_by_is_degenerate_at_each_length(self):
        task = cd.make(own_algorithms.register(self, Guarded), (3, 5))
        _, batch = jax.device_get(clrs_text.sample_tokens(task, KEY, 64, 8, decimals=1))
        lengths = np.asarray(task.problems(KEY, 64)["length"])
        distinct = [len(set(x[:n])) for x, n in zip(batch.probe("key").data, lengths, strict=True)]
        self.assertEqual(distinct, lengths.tolist())

    @pytest.mark.slow
    def test_the_check_works_inside_shard_map(self):
        task = cd.make(own_algorithms.register(self, Guarded), 4)

        def lengths(keys):
            return clrs_text.sample_tokens(task, keys[0], 2, 8, decimals=1)[0].lengths

        mesh = jax.make_mesh((2,), ("data",))
        keys = jax.device_put(np.stack([KEY, KEY]), jax.NamedSharding(mesh, jax.P("data")))
        mapped = jax.shard_map(lengths, mesh=mesh, in_specs=jax.P("data"), out_specs=jax.P("data"))
        self.assertEqual(jax.jit(mapped)(keys).tolist(), lengths([KEY]).tolist() * 2)

    @pytest.mark.slow
    def test_records_of_segments_have_no_three_points_on_a_line(self):
        for item in clrs_text.TextDataset({"segments_intersect": [4]}, 60, num_decimals_in_float=1):
            x, y = np.rint(10 * numbers_in(item["question"])).reshape(2, 4)
            for i, j, k in ((0, 1, 2), (0, 1, 3), (2, 3, 0), (2, 3, 1)):
                self.assertNotEqual((x[j] - x[i]) * (y[k] - y[i]), (y[j] - y[i]) * (x[k] - x[i]))


class AnswersTest(parameterized.TestCase):
    @parameterized.parameters(((6, 16),), (64,))
    @pytest.mark.slow_except("(6, 16)")
    def test_the_activities_are_as_many_as_possible(self, length):
        task = cd.make("activity_selector", length)
        _, batch = jax.device_get(clrs_text.sample_tokens(task, KEY, 64, 8, decimals=1))
        lengths = batch.features.lengths - 1
        self.assertLessEqual(lengths.max(), task.num_nodes)
        fields = [batch.probe(name).data for name in ("s", "f", "selected")]
        for n, starts, finishes, selected in zip(lengths, *fields, strict=True):
            ends = [-1]
            for finish, start in sorted(zip(finishes[:n], starts[:n], strict=True)):
                if start >= ends[-1]:
                    ends.append(finish)
            self.assertEqual(selected.sum(), len(ends) - 1)

    def test_every_chain_of_matrices_has_a_split(self):
        task = cd.make("matrix_chain_order", 6, high=0.2)
        _, batch = jax.device_get(clrs_text.sample_tokens(task, KEY, 64, 8, decimals=1))
        self.assertTrue(batch.probe("s").data[:, 1, -1].all())
        self.assertFalse(batch.probe("p").data.all())  # Zeros that do no harm stay.

    @parameterized.parameters(3, 4, 11)
    @pytest.mark.slow
    def test_just_the_chains_that_stop_early_are_degenerate(self, n):
        sizes = np.array(list(itertools.product([0.0, 1.0], repeat=n)), np.float32)
        splits = np.asarray(cd.trace("matrix_chain_order", p=sizes, hints=False).probe("s").data)
        machine = setup_of(cd.make("matrix_chain_order", n)).machine
        problems = MatrixChain(sizes)
        found = jax.vmap(machine.sized(SizedProblem(problems)).is_degenerate)(problems)
        np.testing.assert_array_equal(found, splits[:, 1, -1] == 0)

    @pytest.mark.slow
    def test_a_subclass_without_padding_is_judged_at_each_length(self):
        class Unpadded(type(setup_of(cd.make("matrix_chain_order", 4)).algorithm)):
            name = "unpadded"
            spec = cd.SPECS["matrix_chain_order"]
            takes_padding = False

        task = cd.make(own_algorithms.register(self, Unpadded), (4, 5), high=0.2)
        _, batch = jax.device_get(clrs_text.sample_tokens(task, KEY, 64, 8, decimals=1))
        self.assertTrue(batch.probe("s").data[:, 1, 3].all())


if __name__ == "__main__":
    absltest.main()
