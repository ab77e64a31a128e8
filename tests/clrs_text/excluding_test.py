"""`exclude`: a problem is skipped however it was printed, and others are not."""

import json
import re

import numpy as np
import pytest
from absl.testing import absltest, parameterized

from clrs_data import clrs_text
from tests import temporary
from tests.cli.cli_test import run

COUNT = 125
PRINTINGS = [
    {"num_decimals_in_float": None},
    {"num_decimals_in_float": None, "short_floats": True},
    {"num_decimals_in_float": 3},
    {"num_decimals_in_float": 3, "short_floats": True},
    {"num_decimals_in_float": 2},
    {"num_decimals_in_float": 7},
]
RESPELLINGS = [
    lambda x: str(np.float32(x)),
    lambda x: str(float(np.float32(x))),
    lambda x: str(round(x, 2)),
    "{:.4f}".format,
    "{:.2e}".format,
]


def records(name, count=COUNT, **options):
    return list(clrs_text.clrs_generator({name: [6]}, count, seed=3, **options))


def respelt(question, spell):
    return re.sub(r"-?\d+\.[\d.e-]+", lambda found: spell(float(found[0])), question)


class ExclusionTest(parameterized.TestCase):
    @parameterized.parameters("binary_search", "find_maximum_subarray_kadane", "dijkstra")
    @pytest.mark.slow_except("dijkstra")
    def test_any_printing_excludes_its_problems_from_any_other(self, name):
        sets = [records(name, **printing) for printing in PRINTINGS]
        sets += [[respelt(x["question"], spell) for x in sets[0]] for spell in RESPELLINGS]
        for printing in PRINTINGS:
            stream = records(name, 2 * COUNT, **printing)
            leaks = {x["question"] for x in stream[:COUNT]}
            others = [x for x in stream if x["question"] not in leaks]
            for test in sets:
                self.assertEqual(records(name, 20, exclude=test, **printing), others[:20])

    def test_points_that_the_generator_truncates_twice(self):
        whole = records("graham_scan", num_decimals_in_float=None)
        short = records("graham_scan", COUNT + 1)
        self.assertEqual(records("graham_scan", 1, exclude=whole), short[-1:])
        self.assertEqual(
            records("graham_scan", 1, exclude=short[:COUNT], num_decimals_in_float=None),
            records("graham_scan", COUNT + 1, num_decimals_in_float=None)[-1:],
        )

    def test_a_tasks_records_with_raised_edges(self):
        def dataset(decimals, **options):
            lengths = {"dijkstra": [4]}
            options |= {"graph": "path", "exclude_validation": False}
            return clrs_text.TextDataset(lengths, 8, False, 0, decimals, **options)

        for theirs, ours in ((None, 1), (1, None)):
            train = dataset(ours, exclude=dataset(theirs))
            self.assertNoCommonElements(*([x["text"] for x in y] for y in (train, dataset(ours))))

    @parameterized.parameters(("0.548", "0.55"), ("0.548", "0.546"), ("0.548", "-0.548"))
    def test_a_problem_that_differs_in_one_number_stays(self, old, new):
        (record,) = clrs_text.clrs_generator({"minimum": [4]}, 1)
        other = record["question"].replace(old, new)
        self.assertEqual(
            list(clrs_text.clrs_generator({"minimum": [4]}, 1, exclude=[other])), [record]
        )

    def test_hints_prompts_and_messages(self):
        (test,) = records("binary_search", 1, use_hints=True, num_decimals_in_float=None)
        (chat,) = clrs_text.with_prompts([test], "chat")
        for form in (
            test,
            test["text"],
            clrs_text.prompt(test),
            clrs_text.messages(test),
            {"prompt": chat["prompt"]},
            {"messages": [{"content": [{"type": "text", "text": test["question"]}]}]},
        ):
            found = records("binary_search", 1, exclude=[form])
            self.assertEqual(found, records("binary_search", 2)[1:])

    @parameterized.parameters("test.jsonl", 7, ({"answer": "1"},), ([],))
    def test_what_is_no_question_is_refused(self, item=(), **record):
        with self.assertRaisesRegex(ValueError, "which is no question"):
            records("minimum", exclude=[record or item])

    def test_an_iterator_that_is_used_up_is_refused(self):
        test = clrs_text.clrs_generator({"binary_search": [6]}, 1, seed=3)
        self.assertEqual(records("binary_search", 1, exclude=test), records("binary_search", 2)[1:])
        with self.assertRaisesRegex(ValueError, "nothing left"):
            records("binary_search", exclude=test)

    def test_the_command_keeps_the_validation_set_out(self):
        file = temporary.folder(self) / "val.jsonl"
        run("text", "mst_kruskal", "--preset", "val", "--out", file)
        arguments = ["text", "mst_kruskal", "--lengths", 8, "--count", COUNT, "--seed", 3]

        def questions(*more):
            lines = run(*arguments, *more, "--out", "-")[1].splitlines()
            self.assertLen(lines, COUNT)
            return [json.loads(line)["question"] for line in lines]

        self.assertNoCommonElements(questions(), questions("--exclude", file))


if __name__ == "__main__":
    absltest.main()
