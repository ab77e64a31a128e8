import json
import re
from unittest import mock

import hypothesis
import hypothesis.strategies as st
import jax
import numpy as np
import pytest
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import Type, clrs_text
from clrs_data.samplers.algorithms import registry
from tests import own_algorithms, temporary
from tests.cli.cli_test import run

BUILT_IN = [each.name for members in registry.built_in().values() for each in members]


def record(name, question, answer):
    return {"algo_name": name, "question": f"{name}:\n{question}:\n", "answer": f"{answer}\n\n"}


SQUARE = record("bfs", "s: 0, A: [[0 1 1 0], [1 0 0 1], [1 0 0 1], [0 1 1 0]]\npi", "[0 0 0 1]")
SORTED = record("quicksort", "key: [0.1 0.25 0.5]\npred", "[0.1 0.25 0.5]")
LEAST = record("minimum", "key: [0.5 0.2 0.2 0.9]\nmin", "1")
ORDER = record("topological_sort", "A: [[0 0], [0 0]]\ntopo, topo_head", "[0 0], 1")
SEARCH = record(
    "binary_search",
    "key: [0.1 0.2 0.3 0.4], target: 0.35, initial_trace: (0, 3)\ntrace | (low, high)",
    "(2, 3) | (3, 3)",
)
SCHEDULE = record("task_scheduling", "d: [2 1], w: [0.2 0.1]\nselected", "[1 0]")
BRIDGES = record(
    "bridges", "A: [[0 1 0], [1 0 0], [0 0 0]]\nis_bridge", "[[0 1 -1], [1 0 -1], [-1 -1 0]]"
)
ARROWS = record(
    "lcs_length",
    "string: [0 0 1 1], key: [0 1 2 3]\nb",
    "[[-1 -1 1 1], [-1 -1 1 1], [-1 -1 -1 -1], [-1 -1 -1 -1]]",
)
WRAPPERS = [
    "{}",
    "<think>Maybe [9 9 9 9], or 7.</think>\n{}<|im_end|> 8 [8 8 8 8]",
    "Try [3 3 3 3] and 0 first.\n<answer>\n{}\n</answer>",
    "So we get $\\boxed{{\\text{{{}}}}}$, in 12 steps.",
    "Node 0 is first.\n```python\n{}\n```",
    "After 3 steps we have [2 2 2 2].\n**Final answer:** {}\nThat took 12 steps.",
    "The answer is {}.",
    "{}\n\nminimum:\nkey: [0.3 0.4]\nmin:\n0",
]
HEDGES = [
    "{}\n{}",
    "{} or {}",
    "\\boxed{{{}}} \\boxed{{{}}}",
    "\\boxed{{{}}}\nAnswer: {}",
    "<answer>{}, {}</answer>",
    "Answer: {}\nAnswer: {}",
    "Answer: {}\n{}",
]
NUMBER = re.compile(r"-?\d[\d.e-]*")


def reward(completion, of, **options):
    (value,) = clrs_text.reward(
        [completion], **{k: [x] for k, x in of.items()}, prompts=[0], **options
    )
    return value


class RewardTest(parameterized.TestCase):
    @parameterized.parameters(
        (SQUARE, "[0, 0, 0, 2]", "[0 0 1 1]"),
        (SQUARE, "pi = [0 0 0 1]", "[0 0 0]"),
        (SORTED, "[0.10, 2.5e-1, 0.5]", "[0.1 0.25 0.25]"),
        (LEAST, "index 2", "4"),
        (ORDER, "topo: [1 1], topo_head: 0", "[1 1]"),
        (SEARCH, "(0, 0) | (3, 3)", "(2, 3) | (2, 3)"),
        (SCHEDULE, "[1 1]", "[0 1]"),
        (BRIDGES, "[[0, 1, 0],[1, 0, 0],[0, 0, 0]]", "[[-1 1 -1], [1 0 -1], [-1 -1 0]]"),
        (
            ARROWS,
            ARROWS["answer"].strip().replace("1 1]", "2 1]"),
            ARROWS["answer"].strip().replace("1 1]", "0 1]"),
        ),
    )
    def test_any_right_answer_in_any_wrapper(self, of, right, wrong):
        for wrapper in WRAPPERS:
            self.assertEqual(reward(wrapper.format(right), of), 1, wrapper)
            self.assertEqual(reward(wrapper.format(wrong), of), 0, wrapper)

    def test_messages_and_bare_numbers(self):
        said = {"role": "assistant", "content": [{"type": "text", "text": "0 0 0 1"}]}
        self.assertEqual(reward([{"role": "user", "content": "[1 1 1 1]"}, said], SQUARE), 1)
        self.assertEqual(reward([said | {"role": "user"}], SQUARE), 0)

    @parameterized.parameters(
        (LEAST, "0 1 2 3"),
        (LEAST, "The answer is 0 or 1"),
        (LEAST, "0 | 1"),
        (LEAST, "[0, 1]"),
        (LEAST, "\\boxed{1} or \\boxed{0}"),
        (LEAST, "<answer>0</answer><answer>1</answer>"),
        (LEAST, "Answer: 0\nAnswer: 1"),
        (LEAST, "<think>It is 1"),
        (SQUARE, "[0 0 1 1]\n[0 0 0 1]"),
        (SQUARE, "[[0 0 1 1], [0 0 0 1]]"),
        (SQUARE, "[0 0 0 1"),
        (SEARCH, "(0, 0) | (1, 1) | (3, 3)"),
        (SORTED, SORTED["question"]),
        (SORTED, "You gave me key = [0.1, 0.25, 0.5]."),
        (SEARCH, SEARCH["question"]),
        (ORDER, "1"),
        (ORDER, "Answer: [0 0], 1\n[1 1], 0"),
    )
    def test_it_cannot_be_gamed(self, of, completion):
        self.assertEqual(reward(completion, of, partial_credit=0.5), 0)

    def test_an_echo_of_the_prompt_does_no_harm(self):
        for of in (SQUARE, SORTED, LEAST, SEARCH):
            self.assertEqual(reward(of["question"] + of["answer"], of), 1)

    def test_partial_credit(self):
        self.assertEqual(reward("[0 0 1 1]", SQUARE, partial_credit=0.5), 0.375)
        self.assertEqual(reward("(2, 3) | (2, 3)", SEARCH, partial_credit=0.5), 0.375)
        self.assertEqual(reward("(2, 3), (2, 2) | (0, 0)", SEARCH, partial_credit=0.5), 0.125)
        with self.assertRaisesRegex(ValueError, "below 1"):
            reward("", SQUARE, partial_credit=1)

    def test_partial_credit_counts_no_masked_entry(self):
        # Of the 5 entries that are not masked, the diagonal's 3 are right.
        for blank in ("-1", "0", "1"):
            said = "[[0 0 _], [0 0 _], [_ _ 0]]".replace("_", blank)
            self.assertAlmostEqual(reward(said, BRIDGES, partial_credit=0.5), 0.5 * 3 / 5)

    def test_what_is_masked_must_be_left_blank(self):
        self.assertEqual(reward("[[0 1 0], [1 0 0], [1 -1 0]]", BRIDGES), 0)
        self.assertEqual(reward(ARROWS["answer"].replace("-1", "0"), ARROWS), 1)
        self.assertEqual(reward(ARROWS["answer"].replace("-1", "2"), ARROWS), 0)

    def test_no_array_reaches_the_default_device(self):
        """A second CPU stands in for the GPU, most of which JAX takes for its first array."""
        default, reached = jax.devices()[1], set()

        def watched(name, batch, predictions):
            valid = cd.is_valid(name, batch, predictions)
            reached.update(x.device for x in jax.tree.leaves((batch, predictions, valid)))
            return valid

        with (
            jax.default_device(default),
            mock.patch.object(clrs_text._marking._reward, "is_valid", watched),
        ):
            self.assertEqual(reward("2", LEAST), 1)
            self.assertEqual(jax.device_put(0.0).device, default)
        self.assertEqual(reached - {"cpu"}, {jax.devices()[0]})  # NumPy's is "cpu".

    @hypothesis.given(st.data())
    def test_a_mangled_answer_is_right_only_if_its_numbers_are(self, data):
        pieces = st.sampled_from(
            [
                *"[](),|{}-. \n019",
                "1e999",
                "9" * 400,
                "\\boxed{",
                "<answer>",
                "</think>",
                "Answer:",
                "```",
                "٣",
                "\x00",
            ]
        )
        text = list(data.draw(st.sampled_from(WRAPPERS)).format("[0 0 0 1]"))
        for _ in range(data.draw(st.integers(1, 4))):
            at = data.draw(st.integers(0, len(text)))
            text[at : at + data.draw(st.integers(0, 2))] = [data.draw(pieces)]
        parsed = clrs_text.parse("".join(text), question=SQUARE["question"], algo_name="bfs")
        is_right = parsed is not None and parsed["pi"].tolist() in ([0, 0, 0, 1], [0, 0, 0, 2])
        self.assertEqual(reward("".join(text), SQUARE), is_right)
        for of in (LEAST, SEARCH, SORTED, ORDER):
            self.assertBetween(reward("".join(text), of, partial_credit=0.9), 0, 1)

    @parameterized.parameters(None, 3, b"1", ([None],), ([{"content": 5}],), ({"a": 1},), ([],))
    def test_what_is_not_text_gets_nothing(self, completion=None, **mapping):
        self.assertEqual(reward(mapping or completion, LEAST), 0)

    def test_a_broken_record_is_refused(self):
        with self.assertRaisesRegex(ValueError, "lacks bfs's inputs"):
            reward("1", LEAST | {"algo_name": "bfs"})
        with self.assertRaisesRegex(ValueError, "no answer to its question"):
            reward("1", LEAST | {"answer": "none"})
        with self.assertRaisesRegex(ValueError, "lists of equal length"):
            clrs_text.reward("1", **LEAST)


class TrickTest(parameterized.TestCase):
    """Completions that ignore the problem."""

    def check(self, name, use_hints, count):
        records = list(clrs_text.clrs_generator({name: [5]}, count, use_hints))
        records = [{field: x[field] for field in LEAST} for x in records]
        instruction = clrs_text.instruction(name, use_hints)
        finals = [x["answer"].rpartition("|")[2].strip() for x in records]
        for of, final in zip(records, finals, strict=True):
            others = [*finals, NUMBER.sub("0", final), NUMBER.sub("1", final)]
            question, other = of["question"], next(x for x in others if x != final)
            for right in (of["answer"], question + of["answer"], f"\\boxed{{{final}}}"):
                self.assertEqual(reward(right, of), 1, right)
            for trick in (
                "",
                question,
                question.replace("\n", " "),
                question.splitlines()[1],
                f"Answer: {question.splitlines()[1]}",
                f"not {final}",
                f"<think>{final}",
                *(
                    form.format(*pair)
                    for pair in ((final, other), (other, final))
                    for form in HEDGES
                ),
            ):
                self.assertEqual(reward(trick, of, partial_credit=0.5), 0, trick)
            numbers = NUMBER.findall(final)
            for constant in ("-1", "1", "0"):
                paid = reward(NUMBER.sub(constant, final), of)
                if constant == "-1":
                    self.assertEqual(paid, set(numbers) == {"-1"}, final)
                elif name == "bridges":
                    self.assertEqual(paid, constant == "0" and "1" not in numbers, final)
        (result,) = clrs_text.report(x | {"length": 5, "completion": ""} for x in records)
        echoes = [instruction, *instruction.splitlines(), f"<answer>{instruction}</answer>"]
        for constant in [*echoes, *(NUMBER.sub(digit, finals[0]) for digit in ("-1", "0", "1"))]:
            paid = np.mean([reward(constant, of) for of in records])
            self.assertLessEqual(paid, result.constant, constant)

    @parameterized.parameters(("minimum", True), ("bridges", False))
    def test_they_earn_no_more_than_a_constant(self, name, use_hints):
        self.check(name, use_hints, 4)

    @parameterized.product(name=BUILT_IN, use_hints=(False, True))
    @pytest.mark.slow
    def test_on_every_algorithm(self, name, use_hints):
        self.check(name, use_hints, 8)


class PartialList(own_algorithms.Countdown):
    """Its list grows from the last node, and the others point to themselves."""

    spec = {  # noqa: RUF012
        "pos": ("input", "node", "scalar"),
        "key": ("input", "node", "scalar"),
        "order_h": ("hint", "node", "pointer"),
        "order": ("output", "node", "should_be_permutation"),
    }

    def hints(self, problem, state):
        node = jax.numpy.arange(len(problem.key))
        return {"order_h": node + ((node >= state) & (node < len(node) - 1))}

    def outputs(self, problem, state):
        return {"order": self.hints(problem, state)["order_h"]}


class RoundTripTest(parameterized.TestCase):
    def test_a_hint_that_is_a_partial_list_is_refused(self):
        name = own_algorithms.register(self, PartialList)
        sample = cd.trace(name, key=[0.25, 0.5, 0.75])
        self.assertEqual(clrs_text.format_clrs_example(name, sample)[1], "[0.75 0.5 0.25]\n\n")
        with self.assertRaisesRegex(ValueError, "order_h is printed as a list.*use_hints=False"):
            clrs_text.format_clrs_example(name, sample, use_hints=True)
        self.enterContext(mock.patch.object(PartialList, "text_layout", {"trace": ("order_h",)}))
        self.assertStartsWith(clrs_text.format_clrs_example(name, sample, True)[1], "[0 2 2] | ")

    @parameterized.parameters(BUILT_IN)
    @pytest.mark.slow_except("topological_sort")
    def test_parsing_gives_back_the_outputs(self, name):
        batch = jax.device_get(cd.build_sampler(name, 8, 6, seed=0)[0].next())
        for index, use_hints in np.ndindex(8, 2):
            question, answer = clrs_text.format_clrs_example(name, batch, use_hints, index=index)
            parsed = clrs_text.parse(answer, question=question, algo_name=name)
            for probe in batch.outputs:
                values = probe.data[index]
                if probe.type_ in (Type.MASK_ONE, Type.CATEGORICAL):
                    values = np.where(values.min(-1) < 0, -1, values.argmax(-1))
                np.testing.assert_array_equal(parsed[probe.name], values)


class PromptTest(parameterized.TestCase):
    def test_prompts(self):
        first, second = (
            x | {"use_hints": False} for x in (LEAST, LEAST | {"question": "minimum:\n"})
        )
        system, *turns = (x["content"] for x in clrs_text.messages(second, [first]))
        self.assertEqual(turns, [first["question"], "1", "minimum:\n"])
        self.assertEqual(
            system,
            "Find the smallest key. Indices count from 0.\nThe inputs, whose lists have n entries:"
            "\n- key: the array's values\nThe answer has these, in order, and separated by commas:"
            "\n- min: its index; a number\nReply with that alone, or show your working first and "
            "end with it in \\boxed{}.",
        )
        self.assertEqual(
            clrs_text.prompt(second, [first]), f"{system}\n\n{first['question']}1\n\nminimum:\n"
        )

    @parameterized.parameters(cd.CLRS_30_ALGS)
    def test_the_instruction_states_the_rule_of_any_trace(self, name):
        description = registry.lookup(name).description
        plain, traced = (clrs_text.instruction(name, use_hints) for use_hints in (False, True))
        self.assertStartsWith(plain, description["task"])
        self.assertEndsWith(traced, "\\boxed{}.")
        if traced != plain:
            self.assertIn(description["trace"], traced)
            self.assertIn("Only the answer is marked.", traced)
        if "\n- s: " in plain and "\n- A: " in plain:
            self.assertIn("- s: the source node", plain)


class CommandTest(parameterized.TestCase):
    def test_score(self):
        file = temporary.folder(self) / "said.jsonl"
        other = record("minimum", "key: [0.1 0.2 0.3 0.9]\nmin", "0")
        said = [(LEAST, "1"), (LEAST, "2"), (LEAST, None), (other, "It is 3")]
        file.write_text(
            "".join(json.dumps(x | {"length": 4, "completion": c}) + "\n" for x, c in said)
        )
        _, printed, _ = run("score", file, "--out", file.with_suffix(".png"))
        self.assertEqual(printed.split()[-6:], ["minimum", "4", "4", "0.250", "0.500", "0.750"])
        self.assertStartsWith(file.with_suffix(".png").read_bytes(), b"\x89PNG")
        self.assertIn("Give --out too", run("score", file, "--overwrite")[2])
        file.write_text(json.dumps(LEAST))
        self.assertIn("line 1, lacks a proper 'length'", run("score", file)[2])

    def test_score_takes_an_array_and_reads_its_prompts(self):
        file = temporary.folder(self) / "said.json"
        said = [LEAST | {"length": 4, "completion": "**1**", "prompt": x} for x in ("", "<think>")]
        for indent in (None, 2):
            file.write_text(json.dumps(said, indent=indent))
            self.assertEqual(run("score", file)[1].split()[-4:-1], ["2", "0.500", "0.500"])
        for text, message in (
            (json.dumps([*said, LEAST]), "item 3, lacks a proper 'length'"),
            ("[]", "has no records"),
            ("[{", "is not JSON"),
        ):
            file.write_text(text)
            self.assertIn(message, run("score", file)[2])

    def test_score_takes_what_reward_takes_and_refuses_the_rest(self):
        file = temporary.folder(self) / "said.jsonl"

        def scored(completions, *flags):
            lines = (json.dumps(LEAST | {"length": 4, "completion": x}) for x in completions)
            file.write_text("\n".join(lines))
            return run("score", file, *flags)

        chat = [{"role": "assistant", "content": "1"}]
        said = [chat, "<think>0</think>1<|im_end|>", "Of 4, \\boxed{1}", "Answer: 1.", None]
        _, printed, notes = scored(said)
        self.assertEqual(printed.split()[-3:-1], ["0.800", "0.800"])
        self.assertIn("null count as wrong: 1 of them", notes)
        self.assertEqual(scored(said, "--reasoning")[1].split()[-3:-1], ["0.200", "0.200"])
        for other in (1, ["1"], [], {"text": "1"}, [{"role": "user", "content": "1"}]):
            status, _, errors = scored(["1", other])
            self.assertEqual(status, 2)
            self.assertIn(f"line 2, has the completion {other!r}", errors)

    def test_the_best_constant_need_be_no_records_answer(self):
        triangle = "A: [[0 1 1], [1 0 1], [1 1 0]]\nis_bridge", "[[0 0 0], [0 0 0], [0 0 0]]"
        loops = "A: [[0 0 0], [0 0 0], [0 0 0]]\nis_bridge", "[[0 -1 -1], [-1 0 -1], [-1 -1 0]]"
        with mock.patch.object(clrs_text._marking._report, "_CONSTANTS", 1):
            records = (record("bridges", *each) for each in (loops, loops, triangle))
            (result,) = clrs_text.report(x | {"length": 3, "completion": ""} for x in records)
        self.assertEqual(result.constant, 1)


if __name__ == "__main__":
    absltest.main()
