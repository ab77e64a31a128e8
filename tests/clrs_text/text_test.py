import contextlib
import gzip
import hashlib
import io
import itertools
import json
import random

import hypothesis
import jax
import numpy as np
from absl.testing import parameterized
from hypothesis import strategies as st

import clrs_data as cd
from clrs_data import _cli
from clrs_data.clrs_text import (
    Exclusion,
    Score,
    clrs_generator,
    format_clrs_example,
    score,
    seeded_records,
)
from tests import temporary


class GeneratorTest(parameterized.TestCase):
    # The digests are of dm-clrs 2.0.3's records, with stable sorting.
    @parameterized.parameters(
        ("binary_search", True, None, "7938fb2601560a2d"),
        ("dijkstra", False, 3, "e3e0b12a5af760a8"),
        ("find_maximum_subarray_kadane", True, 1, "433c280f59b5b915"),
        ("kmp_matcher", True, 3, "5ddb06634d90f2f5"),
        ("lcs_length", True, 3, "d10676f4d3f8016e"),
        ("segments_intersect", True, 3, "bfe62a290053c9df"),
        ("task_scheduling", False, 3, "9a703c7702d113ad"),
        ("topological_sort", True, 3, "61316e0ff52ba10a"),
    )
    def test_records_are_the_reference_ones(self, name, use_hints, decimals, digest):
        records = json.dumps(list(clrs_generator({name: [6]}, 20, use_hints, 1, decimals)))
        self.assertEqual(hashlib.sha256(records.encode()).hexdigest()[:16], digest)

    def test_records_do_not_depend_on_the_count(self):
        endless = list(itertools.islice(clrs_generator({"minimum": [4]}), 300))
        self.assertEqual(list(clrs_generator({"minimum": [4]}, 7)), endless[:7])
        self.assertLen({record["text"] for record in endless}, 300)
        self.assertEmpty(list(clrs_generator({"minimum": [4]}, 0)))

    def test_a_trace_one_row_longer_than_the_first_guess_keeps_that_row(self):
        # The first guess is 8 rows per node, 136. The first of the 137 is in the question.
        (record,) = clrs_generator({"bubble_sort": [17]}, 1, use_hints=True)
        self.assertEqual(record["answer"].count("["), 136)

    def test_global_state_is_left_alone(self):
        before = random.getstate()
        records = clrs_generator({"minimum": [4]})
        next(records)
        self.assertEqual(random.getstate(), before)
        self.assertEqual(jax.numpy.result_type(float), "float32")

    @parameterized.parameters(
        ({}, {}, ValueError, "empty"),
        ({"bfs": 4}, {}, TypeError, "lists of lengths"),
        ({"bfz": [4]}, {}, ValueError, "Did you mean 'bfs'"),
        ({"bfs": [0]}, {}, ValueError, "bfs's length"),
        ({"kmp_matcher": [2]}, {}, ValueError, "at least 3"),
        ({"bfs": [4]}, {"num_samples": -1}, ValueError, "num_samples"),
        ({"bfs": [4]}, {"seed": 2**32}, ValueError, "seed"),
        ({"bfs": [4]}, {"num_decimals_in_float": 1.5}, TypeError, "num_decimals_in_float"),
    )
    def test_bad_arguments_are_refused_at_the_call(self, mixture, options, error, message):
        with self.assertRaisesRegex(error, message):
            clrs_generator(mixture, **options)

    def test_huge_problems_are_refused(self):
        with self.assertRaisesRegex(ValueError, "memory limit"):
            next(clrs_generator({"floyd_warshall": [2000]}, use_hints=True))


class FormatTest(parameterized.TestCase):
    def test_a_sort_lists_its_keys(self):
        sample = cd.trace("insertion_sort", key=[1e-4, -0.0, 0.0])
        self.assertEqual(
            format_clrs_example("insertion_sort", sample, use_hints=True),
            (
                "insertion_sort:\nkey: [0.0001 -0.0 0.0], initial_trace: [0.0001 -0.0 0.0]\n"
                "trace | pred:\n",
                "[-0.0 0.0001 0.0] | [-0.0 0.0 0.0001]\n\n",
            ),
        )

    def test_weights_are_not_rounded_where_integers_are_usual(self):
        question, _ = format_clrs_example("bfs", cd.trace("bfs", A=[[0, 0.5], [1, 0]], s=0))
        self.assertIn("A: [[0 0.5], [1 0]]", question)

    def test_short_floats_print_a_capacity_as_a_whole_number(self):
        (record,) = seeded_records({"knapsack": [3]}, 1, False, 0, 3, Exclusion(()), True)
        self.assertRegex(record["question"], r"capacity: \d+\b(?!\.)")

    def test_each_sample_of_a_padded_batch(self):
        batch = cd.build_sampler("bfs", 6, length=5, seed=0)[0].next()
        self.assertGreater(len(set(batch.features.lengths.tolist())), 1)
        for index, record in enumerate(clrs_generator({"bfs": [5]}, 6, use_hints=True)):
            self.assertEqual(
                format_clrs_example("bfs", batch, True, index=index),
                (record["question"], record["answer"]),
            )

    def test_what_cannot_be_formatted_is_explained(self):
        batch = cd.build_sampler("bfs", 6, length=5, seed=0)[0].next()
        longest = int(batch.features.lengths.argmax())

        def with_hints(hints):
            return batch._replace(features=batch.features._replace(hints=hints))

        cut = with_hints(jax.tree.map(lambda rows: rows[:1], batch.features.hints))
        stopped = batch._replace(features=batch.features._replace(lengths=np.full(6, 6)))
        for name, sample, index, message in [
            ("bfs", batch, None, "6 samples. Choose one with index="),
            ("bfs", batch, 6, "between 0 and 5"),
            ("minimum", batch, 0, "another algorithm"),
            ("bfs", with_hints(()), 0, "use_hints=False"),
            ("bfs", cut, longest, "Raise max_steps"),
            ("bfs", stopped, 0, "was stopped"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                format_clrs_example(name, sample, True, index=index)
        with self.assertRaisesRegex(TypeError, "chunk"):
            format_clrs_example("bfs", next(cd.chunkify(itertools.repeat(batch), 2)), index=0)


class ScoreTest(parameterized.TestCase):
    @parameterized.parameters(
        ("[0 1], [1 1] | [1 2]\n\n", True, True),
        ("\n [ 0 1 ],[1  1]|[1 2]\r\n\r\nbfs: | more", True, True),
        ("[0 1] | [1 2]", True, False),
        ("[1 2]", True, False),
        ("[0 1], [1 1] | [12]", False, True),
        ("[0 1], [1 1] | [1 2] [3]", False, True),
        ("[0 1], [1 1]", False, False),
        ("", False, False),
        (None, False, False),
    )
    def test_parts_are_scored_apart(self, completion, final, trace):
        self.assertEqual(score(completion, "[0 1], [1 1] | [1 2]\n\n"), Score(final, trace))

    def test_missing_and_empty_traces_differ(self):
        self.assertEqual(score("3", "3\n\n"), Score(True, None))
        self.assertEqual(score("3", " | 3\n\n"), Score(True, False))
        self.assertEqual(score("| 3", " | 3\n\n"), Score(True, True))

    @hypothesis.given(st.text(st.characters(exclude_characters="7")) | st.binary() | st.floats())
    def test_garbage_is_wrong(self, completion):
        self.assertEqual(score(completion, "7 | 7\n\n"), Score(False, False))


class CommandTest(parameterized.TestCase):
    def text(self, line, out, on_terminal=False):
        errors = io.StringIO()
        errors.isatty = lambda: on_terminal
        with contextlib.redirect_stderr(errors):
            return _cli.main(["text", *line.split(), "--out", str(out)]), errors.getvalue()

    @parameterized.parameters(("a.jsonl", None, True), ("a.jsonl.gz", "GZIP", False))
    def test_files_hold_the_generators_records(self, name, compression, on_terminal):
        path = temporary.folder(self) / name
        line = "minimum --lengths 4 --count 7 --seed 2 --decimals 2"
        status, progress = self.text(line, path, on_terminal)
        self.assertEqual(status, 0)
        self.assertEqual("7/7" in progress, on_terminal)
        self.assertEqual(
            list(cd.records.TextLineDataset(path, compression).map(json.loads)),
            list(clrs_generator({"minimum": [4]}, 7, seed=2, num_decimals_in_float=2)),
        )

    def test_each_gives_exact_counts_and_gzip_holds_no_name_or_time(self):
        path = temporary.folder(self) / "a.gz"
        self.text("minimum --lengths 4 5 4 --count 7 --each", path)
        records = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
        self.assertEqual([record["length"] for record in records], [4] * 7 + [5] * 7)
        self.assertEqual(path.read_bytes()[3:8], bytes(5))

    def test_a_failure_keeps_the_old_file(self):
        path = temporary.folder(self) / "a.jsonl"
        path.write_text("old")
        for line, message in [
            ("minimum", "--overwrite"),
            ("minimum --lengths 4 9999999999 --count 7 --each --overwrite", "memory limit"),
        ]:
            status, errors = self.text(line, path)
            self.assertEqual(status, 2)
            self.assertIn(message, errors)
            self.assertEqual([file.read_text() for file in path.parent.iterdir()], ["old"])
