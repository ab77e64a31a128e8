"""Records as trainers take them: step by step, with prompts, and within a budget."""

import hashlib
import itertools
import json

import jax.numpy as jnp
import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import clrs_text
from clrs_data._harnesses import _exam
from clrs_data.clrs_text._records import _training
from tests import temporary
from tests.cli.cli_test import run

SEARCH = {
    "algo_name": "binary_search",
    "question": "binary_search:\nkey: [0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8], target: 0.25, "
    "initial_trace: (0, 7)\ntrace | (low, high):\n",
    "answer": "(0, 3), (2, 3) | (2, 2)\n\n",
}
ORDER = {
    "algo_name": "topological_sort",
    "question": "topological_sort:\nA: [[0 1], [0 0]], initial_trace: [0 1], 0\ntrace | topo, "
    "topo_head:\n",
    "answer": "[0 1], 0, [0 1], 1 | [1 1], 0\n\n",
}


def minima(count=None, lengths=(2, 4)):
    return clrs_text.clrs_generator({"minimum": lengths}, count)


class StepsTest(parameterized.TestCase):
    def test_steps(self):
        self.assertEqual(clrs_text.steps(SEARCH), ["(0, 3)", "(2, 3)", "(2, 2)"])
        self.assertEqual(clrs_text.steps(ORDER), ["[0 1], 0", "[0 1], 1", "[1 1], 0"])
        self.assertEqual(clrs_text.steps(SEARCH | {"answer": " | (0, 0)\n\n"}), ["(0, 0)"])

    @parameterized.parameters(
        (SEARCH, SEARCH["answer"], [1, 1, 1]),
        (SEARCH, "(0, 4), (2, 3) | (2, 2)", [0, 1, 1]),
        (SEARCH, "(0, 3), (2, 3) | (3, 3)", [1, 1, 0]),
        (SEARCH, "(0, 3) | (2, 2)", [1, 0, 1]),
        (SEARCH, "(0, 3), (2, 3), (2, 3) | (2, 2)", [1, 1, 0, 1]),
        (SEARCH, "(0, 3), (2, ", [1, 0, 0]),
        (SEARCH, "(0, 3), ", [1, 0, 0]),
        (SEARCH, "(0, 3)", [1, 0, 0]),
        (SEARCH, "(2, 2)", [0, 0, 1]),
        (SEARCH, "(0, 3), (2, 3) | ", [1, 1, 0]),
        (SEARCH, "<think>(0, 3), (2, 3) | (2, 2)</think>No.", [0, 0, 0]),
        (SEARCH, None, [0, 0, 0]),
        (ORDER, "[0 1], 0, [0 1], 0 | [1 1], 0", [1, 0, 1]),
    )
    def test_right_steps(self, record, completion, expected):
        self.assertEqual(clrs_text.right_steps(completion, record), expected)

    def test_a_record_without_hints_has_one_step(self):
        (record,) = minima(1)
        self.assertEqual(clrs_text.steps(record), [record["answer"].strip()])
        self.assertEqual(clrs_text.right_steps(record["answer"], record), [True])


class PromptsTest(parameterized.TestCase):
    def test_no_prompt_holds_the_answer(self):
        (record,) = minima(1)
        bare, told, chat = (
            next(clrs_text.with_prompts([record], form)) for form in _training.PROMPT_FORMS
        )
        self.assertEqual(
            (bare["prompt"], bare["completion"]), (record["question"], record["answer"])
        )
        self.assertEqual(
            told["prompt"], f"{clrs_text.instruction('minimum')}\n\n{record['question']}"
        )
        self.assertEqual(chat["prompt"][-1], {"role": "user", "content": record["question"]})
        self.assertEqual(chat["completion"][0]["content"], record["answer"].strip())
        self.assertNotIn("text", bare | told | chat)
        self.assertRaisesRegex(ValueError, "'chat'", clrs_text.with_prompts, [], "chats")

    def test_a_budget_counts_what_it_drops(self):
        records = list(minima(40, lengths=[4]))
        short = [record for record in records if len(record["text"]) < 48]
        budget = clrs_text.Budget(records, 47)
        with self.assertWarnsRegex(UserWarning, f"dropped {40 - len(short)} records, of minimum"):
            self.assertEqual(list(budget), short)
        self.assertEqual(budget.dropped, {("minimum", 4): 40 - len(short)})

    def test_a_length_that_vanishes_is_an_error(self):
        records = list(minima(20))
        for stream in (records, itertools.cycle(records)):
            with self.assertRaisesRegex(ValueError, "every record of minimum at length 4.* has 48"):
                list(clrs_text.Budget(stream, 38))

    def test_a_budget_counts_the_instruction(self):
        budget = clrs_text.Budget(clrs_text.with_prompts(minima(20), "chat"), 99)
        self.assertRaisesRegex(ValueError, "Raise max_chars", next, budget)

    def test_the_command(self):
        arguments = ["minimum", "--count", 40, "--prompts", "question", "--max-chars", 47]
        status, out, said = run("text", *arguments, "--lengths", 4, "--out", "-")
        written = list(map(json.loads, out.splitlines()))
        self.assertEqual((status, {"prompt" in x for x in written}), (0, {True}))
        self.assertIn(f"dropped {40 - len(written)} of 40 records", said)

        file = temporary.folder(self) / "sft.jsonl"
        status, _, said = run("text", *arguments, "--lengths", 2, 8, "--out", file)
        self.assertEqual((status, file.exists()), (2, False))
        self.assertIn("every record of minimum at length 8", said)


class ShortFloatsTest(parameterized.TestCase):
    @parameterized.parameters(
        ("binary_search", "44638a6ff224ef0b"),
        ("insertion_sort", "0ce3db8a3cd50e46"),
        ("bellman_ford", "b3b15887a81a365a"),
    )
    def test_the_records_are_those_of_dm_clrs_2_0_1(self, name, digest):
        records = clrs_text.clrs_generator({name: [6]}, 5, True, 0, None, short_floats=True)
        text = "".join(record["text"] for record in records)
        self.assertStartsWith(hashlib.sha256(text.encode()).hexdigest(), digest)

    def test_lists_have_three_digits_and_a_lone_number_three_decimals(self):
        sample = cd.trace("binary_search", key=np.array([1e-5, 0.012345, 1, 1234]), target=0.5)
        question, _ = clrs_text.format_clrs_example("binary_search", sample, short_floats=True)
        self.assertIn("key: [1e-05 0.0123 1 1.23e+03], target: 0.500\n", question)


class MistakesTest(parameterized.TestCase):
    @parameterized.product(
        call=[
            lambda flag: clrs_text.score("1", "1\n\n", reasoning=flag),
            lambda flag: next(clrs_text.clrs_generator({"minimum": [4]}, use_hints=flag)),
            lambda flag: clrs_text.TextDataset({"minimum": [4]}, 1, use_hints=flag),
            lambda flag: clrs_text.tokens_needed(cd.make("minimum", 4), use_hints=flag),
            lambda flag: cd.make("minimum", 4).signature(1, hints=flag),
            lambda flag: cd.make("minimum", 4, random_pos=flag),
            lambda flag: cd.trace("minimum", key=[1], hints=flag),
            lambda flag: next(iter(cd.benchmark_batches("minimum", "val", hints=flag))),
        ],
        flag=["false", [False]],
    )
    def test_what_only_looks_false_is_refused(self, call, flag):
        self.assertRaisesRegex(TypeError, "must be True or False", call, flag)

    def test_reasoning_may_be_an_array(self):
        columns = {name: [SEARCH[name]] for name in ("question", "answer", "algo_name")}
        for flags, earned in ((jnp.array([True]), 0), (np.array(True), 0), (jnp.array([False]), 1)):
            self.assertEqual(clrs_text.reward(["(2, 2)"], **columns, reasoning=flags), [earned])

    def test_a_budget_counts_the_answer_of_a_prompt_alone(self):
        record = {"prompt": "abc", "answer": "de"}
        self.assertEqual(list(clrs_text.Budget([record], 5)), [record])

    def test_weight_levels_are_printed_as_given(self):
        options = {"num_decimals_in_float": 2, "graph": "path", "weight_levels": [0.57]}
        (record,) = clrs_text.TextDataset({"dijkstra": [3]}, 1, **options)
        self.assertIn("0.57", record["question"])

    def test_shots_have_an_end(self):
        self.assertRaisesRegex(TypeError, "shots must be", _exam.questions, "minimum", shots=None)


class ExamTest(parameterized.TestCase):
    def test_examples_are_other_problems_and_each_answer_has_room(self):
        asked = _exam.questions("minimum", [2, 4, 2], count=3, shots=2)
        self.assertEqual([x["group"] for x in asked], ["minimum 2"] * 3 + ["minimum 4"] * 3)
        for each in asked:
            self.assertEndsWith(each["prompt"], f"\n\n{each['question']}")
            self.assertEqual([each["prompt"].count(x) for x in (each["question"], "key")], [1, 3])
            self.assertGreater(each["room"], len(each["answer"]))

    def test_a_tie_is_valid_and_not_exact(self):
        record = {
            "algo_name": "minimum",
            "question": "minimum:\nkey: [0.1 0.1]\nmin:\n",
            "answer": "0",
        }
        self.assertEqual(_exam.marks(record, "1", False), {"exact": 0, "valid": 1})
        self.assertEqual(_exam.marks(record, "0", True), {"exact": 0, "valid": 0})

    @parameterized.parameters(({"hints": "false"}, "not text"), ({"lengths": []}, "no question"))
    def test_refusals(self, options, message):
        self.assertRaisesRegex((TypeError, ValueError), message, _exam.questions, "bfs", **options)


if __name__ == "__main__":
    absltest.main()
