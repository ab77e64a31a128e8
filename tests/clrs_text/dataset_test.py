"""`TextDataset`: many items in one call, tasks and weights, and the problems that it leaves out."""

import collections
import hashlib
import itertools
import json

import hypothesis
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from hypothesis import strategies as st

import clrs_data as cd
from clrs_data.clrs_text import TextDataset, clrs_generator
from tests import own_algorithms
from tests.clrs_text.truncation_test import Distinct, numbers_in

LENGTHS = {"minimum": [4], "bfs": [4]}
VALIDATION_SEEDS = (3, 14, 35, 81, 94)


def validation_questions(name, length, **options):
    return {
        record["question"]
        for seed in VALIDATION_SEEDS
        for record in clrs_generator({name: [length]}, 125, seed=seed, **options)
    }


def is_trivial(record):
    first_step = record["question"].split("initial_trace: ")[1].split("\n")[0]
    return record["answer"].endswith(f" | {first_step}\n\n")


def pairs_in(items):
    return collections.Counter((item["algo_name"], item["length"]) for item in items)


class ManyItemsTest(parameterized.TestCase):
    def test_every_route_gives_the_single_items(self):
        dataset = TextDataset(LENGTHS, 40)
        singles = [dataset[index] for index in range(40)]
        self.assertEqual(list(dataset), singles)
        self.assertEqual(dataset[30:3:-4], singles[30:3:-4])
        self.assertEqual(dataset[5:5], [])
        indices = [7, -1, 7, 0]
        for many in (dataset[indices], dataset[np.array(indices)], dataset.__getitems__(indices)):
            self.assertEqual(many, [singles[index] for index in indices])
            self.assertIsNot(many[0], many[2])
        self.assertEqual(dataset[np.int64(3)], singles[3])

    @pytest.mark.slow
    def test_a_long_run_gives_the_single_items(self):
        size = 2**31 - 1
        dataset = TextDataset({"bfs": [4]}, size)
        items = dataset[-2100:]
        for back in (1, 52, 53, 1000, 2100):
            self.assertEqual(items[-back], dataset[size - back])
        self.assertEqual(next(iter(dataset)), dataset[0])

    def test_the_items_are_those_of_release_0_3_0(self):
        items = list(TextDataset(LENGTHS, 40, seed=7, exclude_validation=False))
        self.assertStartsWith(
            hashlib.sha256(json.dumps(items).encode()).hexdigest(), "31a9045a4bf8a765"
        )

    @parameterized.parameters("graham_scan", "dijkstra", "activity_selector", "optimal_bst")
    @pytest.mark.slow
    @pytest.mark.optimized
    def test_a_batch_has_every_bit_of_its_single_items(self, name):
        for decimals in (None, 1):
            dataset = TextDataset({name: [6]}, 150, True, 0, decimals)
            self.assertEqual(dataset[:], [dataset[index] for index in range(150)])

    @parameterized.parameters(([0, 6], IndexError), ([0.5], TypeError), ("0", TypeError))
    def test_a_bad_index_is_refused(self, index, error):
        with self.assertRaises(error):
            TextDataset(LENGTHS, 6)[index]


class WeightsTest(parameterized.TestCase):
    def test_tasks_of_equal_shares_are_the_names(self):
        tasks = [cd.make("minimum", 4), cd.make("bfs", 4)]
        named = list(TextDataset(LENGTHS, 10))
        self.assertEqual(list(TextDataset(tasks, 10)), named)
        self.assertEqual(list(TextDataset(LENGTHS, 10, weights=[2, 2])), named)
        self.assertEqual(
            list(TextDataset(tasks[0], 3)), list(TextDataset(tasks, 3, weights=[1, 0]))
        )

    @hypothesis.given(st.floats(0, 1), st.integers(0, 2**31 - 400))
    @hypothesis.settings(max_examples=10)
    def test_any_run_has_the_shares(self, share, start):
        dataset = TextDataset(LENGTHS, 2**31 - 1, weights=[share, 1 - share])
        counts = pairs_in(dataset[start : start + 200])
        self.assertAlmostEqual(counts["minimum", 4], 200 * share, delta=3)

    @pytest.mark.slow
    def test_each_task_has_its_own_options_and_lengths(self):
        tasks = [cd.make("minimum", {4: 1, 5: 3, 6: 0}, low=2, high=3), cd.make("quicksort", 4)]
        items = list(TextDataset(tasks, 400))
        expected = {("minimum", 4): 50, ("minimum", 5): 150, ("quicksort", 4): 200}
        counts = pairs_in(items)
        self.assertCountEqual(counts, expected)
        np.testing.assert_allclose(
            [counts[pair] for pair in expected], [*expected.values()], atol=3
        )
        for item in items:
            keys = numbers_in(item["question"])
            self.assertLen(keys, item["length"])
            self.assertEqual(keys.min() >= 2, item["algo_name"] == "minimum")
        (item,) = TextDataset(tasks, 1, low=5, high=6)
        self.assertGreaterEqual(numbers_in(item["question"]).min(), 5)

    @parameterized.parameters(
        (LENGTHS, [1], "Give 2: one for each"),
        (LENGTHS, [0, 0], "Every task has weight 0"),
        (LENGTHS, [1, -1], "Each weight must be between"),
        (LENGTHS, {"minimum": 1, "bfs": 2}, "Each weight must be a number"),
        (LENGTHS, 2, "must be a list"),
        ({"bfs": {4: 1, 8: 3}}, None, "To weight lengths, pass tasks"),
        (["bfs"], None, "or be one or more tasks"),
        ([], None, "or be one or more tasks"),
    )
    def test_bad_arguments_are_refused(self, algorithms, weights, message):
        with self.assertRaisesRegex((TypeError, ValueError), message):
            TextDataset(algorithms, 5, weights=weights)

    def test_a_sparse_task_is_refused(self):
        with self.assertRaisesRegex(ValueError, "cannot be sparse"):
            TextDataset([cd.make("bfs", 4, sparse=True)], 5)


class LeavingOutTest(parameterized.TestCase):
    def test_just_the_validation_problems_are_drawn_again(self):
        validation = validation_questions("bfs", 4)
        kept = TextDataset({"bfs": [4]}, 2000, exclude_validation=False)
        pairs = list(zip(TextDataset({"bfs": [4]}, 2000), kept, strict=True))
        for item, original in pairs:
            self.assertNotIn(item["question"], validation)
            self.assertEqual(item != original, original["question"] in validation)
        self.assertBetween(sum(item != original for item, original in pairs), 600, 850)

    @parameterized.parameters(
        ("mst_kruskal", 5, {}),
        ("kmp_matcher", 5, {}),
        ("strongly_connected_components", 4, {}),
        ("articulation_points", 8, {"use_hints": True}),
        ("segments_intersect", 9, {"num_decimals_in_float": 1}),
        ("minimum", 4, {"num_decimals_in_float": 1}),
    )
    @pytest.mark.slow_except("'minimum'")
    def test_no_validation_question_is_left(self, name, length, options):
        items = TextDataset({name: [length]}, 300, **options)
        validation = validation_questions(name, length, **options)
        self.assertNoCommonElements([item["question"] for item in items], validation)

    def test_an_option_that_adds_nodes_meets_the_problems_of_that_size(self):
        validation = validation_questions("lcs_length", 4)

        def leaks(**options):
            dataset = TextDataset({"lcs_length": [2]}, 100, length_2=2, **options)
            return sum(item["question"] in validation for item in dataset)

        self.assertGreater(leaks(exclude_validation=False), 50)
        self.assertEqual(leaks(), 0)

    @parameterized.parameters("kmp_matcher", "naive_string_matcher")
    @pytest.mark.slow
    def test_a_size_that_validation_takes_nearly_whole_is_refused(self, name):
        for seed in (0, 1):
            with self.assertRaisesRegex(ValueError, f"98% of {name}'s draws at length 4"):
                TextDataset({name: [4]}, 10, seed=seed)[0]
        kept = TextDataset({name: [4]}, 100, exclude_validation=False)
        self.assertGreater(len({item["question"] for item in kept}), 50)

    def test_a_size_with_nothing_left_is_refused_by_name(self):
        with self.assertRaisesRegex(
            ValueError, "minimum at length 4 has no .*exclude_trivial=False"
        ):
            list(TextDataset({"minimum": [4]}, 10**6, high=1e-4, exclude_trivial=True))

    @parameterized.parameters(
        "bfs", "articulation_points", "quicksort", "kmp_matcher", "quickselect"
    )
    @pytest.mark.slow_except("'bfs'")
    def test_just_the_trivial_problems_are_drawn_again(self, name):
        def items(use_hints, **options):
            length = 4 if name in ("bfs", "quicksort") else 8
            return list(TextDataset({name: [length]}, 200, use_hints, **options))

        originals = items(True)
        hinted = items(True, exclude_trivial=True)
        self.assertTrue(any(map(is_trivial, originals)))
        self.assertFalse(any(map(is_trivial, hinted)))
        for item, original in zip(hinted, originals, strict=True):
            self.assertEqual(item != original, is_trivial(original))
        for item, twin in zip(items(False, exclude_trivial=True), hinted, strict=True):
            self.assertStartsWith(twin["question"], item["question"].rsplit("\n", 2)[0])

    @pytest.mark.slow
    def test_an_own_algorithm_has_no_validation_set_and_no_trace(self):
        lengths = {own_algorithms.register(self, Distinct): [5]}
        dataset = TextDataset(lengths, 20, True, 0, 1, exclude_trivial=True)
        plain = TextDataset(lengths, 20, True, 0, 1, exclude_validation=False)
        self.assertEqual(list(dataset), [plain[index] for index in range(20)])

    def test_many_excluded_problems_that_are_all_near(self):
        digits = itertools.product(range(0, 10, 2), range(10), range(10), range(10))
        excluded = [
            f"minimum:\nkey: [0.{a}50 0.{b}5 0.{c}5 0.{d}5]\nmin:\n" for a, b, c, d in digits
        ]
        options = {"num_decimals_in_float": 1, "exclude_validation": False}
        dataset = TextDataset({"minimum": [4]}, 300, exclude=excluded, **options)
        first_keys = {numbers_in(item["question"])[0] for item in dataset}
        self.assertEqual(first_keys, {0.3, 0.5, 0.7, 0.9})


if __name__ == "__main__":
    absltest.main()
