"""Where a completion's answer is. `parse` compiles nothing, so these are many."""

import itertools
import json
import pathlib
import sys

from absl.testing import absltest, parameterized

from clrs_data import clrs_text
from tests.clrs_text.reward_test import LEAST, ORDER, SEARCH, SORTED, SQUARE, record, reward

CASES = pathlib.Path(__file__).with_name("completions.jsonl").read_text("utf-8").splitlines()
RUN = record("find_maximum_subarray_kadane", "key: [-0.1 0.2 0.3 0.4]\nstart, end", "1, 3")
PATHS = record("floyd_warshall", "A: [[0 1], [1 0]]\nPi", "[[0 0], [1 1]]")
TRACED = record("minimum", "key: [0.5 0.2 0.3 0.9], initial_trace: 0\ntrace | min", "1, 1 | 1")
REASONINGS = [
    ("<think>", "</think>"),
    ("<Thinking>\n", "\n</Thinking>\n\n"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<seed:think>", "</seed:think>"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
]


def read(completion, of, **options):
    parsed = clrs_text.parse(
        completion, question=of["question"], algo_name=of["algo_name"], **options
    )
    return parsed and [values.tolist() for values in parsed.values()]


class ReasoningTest(parameterized.TestCase):
    @parameterized.parameters(*REASONINGS)
    def test_it_is_never_graded(self, opens, closes):
        work = "So the answer is \\boxed{3}.\n\nminimum:\nkey: [0.1]\n"
        for reasoning in (False, True):
            for start in (opens, ""):
                said = f"{start}{work}{closes}"
                self.assertEqual(read(said + "1", LEAST, reasoning=reasoning), [1])
                self.assertIsNone(read(said, LEAST, reasoning=reasoning))
                self.assertTrue(clrs_text.score(said + "1", "1\n\n", reasoning=reasoning).final)
            self.assertIsNone(read(opens + work, LEAST, reasoning=reasoning))
        self.assertIsNone(read(work, LEAST, reasoning=True))
        self.assertFalse(clrs_text.score("1", "1\n\n", reasoning=True).final)

    @parameterized.parameters(
        "1<|im_end|>\n<|im_start|>assistant\n<think></think>3",
        "1<|end|>3",
        "1</s>\\boxed{3}",
        "<think>3</think>1\n\nminimum:\nkey: [0.1]\nmin:\n<think></think>0",
        "1\n\nminimum:",
        "<think>3</think>2<think>no</think>1",
    )
    def test_the_turn_ends(self, completion):
        self.assertEqual(read(completion, LEAST), [1])

    def test_only_its_own_closer_ends_it(self):
        for (opens, closes), other in itertools.permutations(REASONINGS, 2):
            said = f"{opens}So {'3'.join(other)}\\boxed{{3}}"
            self.assertIsNone(read(said, LEAST), said)
            self.assertEqual(read(f"{said}{closes}1", LEAST), [1], said)

    def test_messages_that_keep_it_apart(self):
        thought = {"type": "thinking", "text": "\\boxed{3}"}
        for message in (
            {"reasoning_content": "\\boxed{3}", "content": "1"},
            {"content": [thought, {"type": "text", "text": "1"}]},
        ):
            self.assertEqual(read([{"role": "assistant"} | message], LEAST, reasoning=True), [1])
        self.assertIsNone(read([{"channel": "analysis", "content": "1"}], LEAST))

    def test_a_column_of_that_name(self):
        columns = {name: [value] * 3 for name, value in LEAST.items()}
        rewards = clrs_text.reward(["1"] * 3, **columns, reasoning=[True, False, "a teacher's"])
        self.assertEqual(rewards, [0, 1, 1])


class AnswerTest(parameterized.TestCase):
    def test_the_shared_cases(self):
        for case in map(json.loads, CASES):
            with self.subTest(case["label"]):
                of = {name: case[name] for name in LEAST}
                options = case.get("options", {})
                self.assertEqual(reward(case["completion"], of, **options), case["reward"])

    def assert_each(self, of, expected, completions):
        found = {text: read(text, of) for text in completions}
        self.assertEqual({text: x for text, x in found.items() if x != expected}, {})

    def test_a_number_that_is_given(self):
        self.assert_each(LEAST, [2], [
            "2", " 2.\n", "+2", "02", "2.0", "2e0", "20e-1", "0.2E+1", "**2**", "`2`", "$2$", "[2]",
            "min: 2", "min = 2", "- min: 2", "Index 2", '{"min": 2}', '{"answer": "2"}', "A: 2",
            "It is 2", "It's 2.", "The least is 0.2, at index 2, which is the third.",
            "The minimum is at index 2.", "The key 0.9 is not it.\n\n2", "The index is:\n2",
            "Of 4 keys, \\fbox{2}", "\\boxed {2}", "\\[\\boxed{\\textbf{2}}\\]", "\\boxed{i = 2}",
            "\\boxed{2} and again \\boxed{2.0}", "Use \\boxed{}. 0 is larger. \\boxed{2}",
            "<answer>2", "<ANSWER> 2 </ANSWER> of 4", "<answer>Of 4 keys, \\boxed{2}</answer>",
            "The first key not above 0.3 is at \\boxed{2}", "\\boxed{\\frac{4}{2}}",
            "0 and 1 tie.\nAnswer: 2", "Of 4:\n## Final Answer\n\n$$\n2\n$$", "Of 4.\n#### 2",
            "The answer is 2 because key 3 is larger.", "The answer is 2. That took 3 steps.",
            "The answer is an index from 0 to 3.\n**Answer**: 2\n1. We looked at each.",
            "Keys 0 and 1 are larger.\nmin:\n2", "Keys 0 and 1 are larger.\nOutput: 2",
            "#### 1. Compare\nAnswer: 2", "Sure.\n\n" + LEAST["question"] + "2", "Answer:\r\n2\r\n",
            "2 is the answer.", "The smallest key is 0.2 (index 2).", "It is located at index 2",
            "Take 0.\n\nInitialization:\nbest: 0\nAnswer: 2",
        ])  # fmt: skip

    def test_a_number_that_is_not_given(self):
        self.assert_each(LEAST, None, [
            "not 2", "It isn't 2", "It cannot be 2.", "Anything but 2", "2 is wrong", "Is it 2?",
            "2?", "I don't think it is 2", "Perhaps it is 2", "It is not:\n2", "It is less than 2",
            "2 or 3", "It is 2, not 1", "It is 2 or so", "There are 2 keys", "Step 2", "2nd", "x2",
            "Indices count from 0.", "Indices start at 0.", "1. Look at the keys", "It is 2, no.",
            "-2", "- 2", "2.5", "2%", "2^1", "2*1", "2/1", "0/1", "2-1", "sqrt(2)", "key[2]", "> 2",
            "x != 2", "2...", "1.2.3", "2²", "It is 2 + n", "It is 1/0",
            "\\boxed{\\sqrt{2}}", "\\boxed{2^{n}}", "\\boxed{not 2}", "\\boxed{\\neq 2}",
            "\\boxed{2 \\text{ or so}}", "\\boxed{2, 2}", "\\boxed{2", "\\fbox{2x}", "\\boxed{- 2}",
            "\\boxed{2} \\boxed{0 or 1}", "\\boxed{2}\nAnswer: 1", "It is not \\boxed{2}",
            "\\boxed{\\sqrt{2}}\n2", "<answer>not 2</answer>", "<answer>2 or 3</answer>\n2",
            "Answer: not 2", "The answer is not 2", "The answer is not\n2", "Answer: 2 + 1",
            "Answer: 2\n1", "Answer: 2. Or 1.", "Answer: 2 is wrong", "If the answer is 2",
            "Wrong answer: 2", "I don't think the answer is 2.", "min: 2\nBut then it is 1",
            "\\boxed{f(2)}", "It is 2. That is wrong.", "2\nWait, let me look",
            "The steps are:\n2. Go", "key: 2", "It is 2. Actually not 2",
            "```\n2\n```\n```\n1\n```",
        ])  # fmt: skip

    @parameterized.parameters((LEAST, "2"), (SQUARE, "[0 0 0 2]"), (TRACED, "0, 1 | 2"))
    def test_prose_is_read_only_in_words_that_are_known(self, of, value):
        self.assert_each(of, read(value, of), [form.format(value) for form in (
            "Here's the result:\n\n{}", "Having mulled it over, we get: {}", "Queue drained\n{}",
            "{} is the final output.", "The output:\n```\n{}\n```", "答案\uff1a{}", "{}<pad><pad>",
            "The answer is {}!", "From smallest to largest: {}", "Okay, so that gives us {}",
        )])  # fmt: skip
        self.assert_each(of, None, [form.format(value) for form in (
            "I reject: {}", "Ruled out: {}", "Ce n'est pas: {}", "The maximum is {}",
            "**Discard:**\n\n{}", "Discard:\n```\n{}\n```", "{} is the decoy", "Output: {}\nWrong.",
            "It is {}, which is bogus", "I doubt the answer is {}",
            "The opposite of the answer is {}", "The largest is {}",
            "\\boxed{{\\text{{none}}}}\n\n{}",
            "\\boxed{{{}!}}", "\\boxed{{\\text{{not this}} | {}}}",
        )])  # fmt: skip

    def test_thousands(self):
        many = record("minimum", f"key: [{'0.5 ' * 1001}]\nmin", "0")
        self.assert_each(many, [1000], ["1,000", "\\boxed{1{,}000}", "It is $1\\,000$."])
        self.assert_each(many, None, ["1,00", "0,001", "1, 000"])

    def test_lists(self):
        self.assert_each(SQUARE, [[0, 0, 0, 2]], [
            "0, 0, 0, 2", "(0, 0, 0, 2)", "[0. 0. 0. 2.]", "[\n  0,\n  0,\n  0,\n  2\n]",
            "\\boxed{\\left[0,\\ 0,\\, 0, 2\\right]}", "\\[ \\pi = [0, 0, 0, 2] \\]",
            "\\boxed{\\begin{bmatrix} 0 & 0 & 0 & 2 \\end{bmatrix}}", "array([0, 0, 0, 2])",
            "\\begin{bmatrix}0\\\\0\\\\0\\\\2\\end{bmatrix}", "π = [0\uff0c0\uff0c0\uff0c2]",
            "\\boxed{\\left[\\begin{array}{cccc}0&0&0&2\\end{array}\\right]}",
            "Node 3 is not beside 0. The search yields [0 0 0 2].", "A: [0 0 0 2]",
            "pi[3] = 2, so we have:\n\n[0 0 0 2]\n\nNo node is left.",
            "Queue: [1 2]\n\nAnswer:\npi: [0 0 0 2]\n\nNode 0 is the source.",
            "pi: [0 1 2 3]\n\n**Final answer:**\n```json\n[0, 0, 0, 2]\n```",
        ])  # fmt: skip
        self.assert_each(SQUARE, None, [
            "not [0 0 0 2]", "[0 0 0 2] is wrong", "[0 0 0 2] or so", "[0 0 not 0 2]", "-[0 0 0 2]",
            "I reject [0 0 0 2].", "Answer: It may be [0 0 0 2]",
            "[0 0 0 2?]", "[0 0 ... 0 2]", "[0 0 0 2] + 1", "\\boxed{[0 0 0 2]^2}", "0 0 0 or 2",
            "[0 0 0]\n[0 0 0 2]\n[0 0 0 0 0]", "[0 0 0 2]\n[0 0", "pi: [0 0 0 2]\nThen [0 0 0 1]",
        ])  # fmt: skip

    def test_numbers_are_read_by_value(self):
        self.assert_each(SORTED, [[0, 0, 1]], [
            "[.1, 1/4, 5.e-1]", "[1 \\times 10^{-1}, \\frac{1}{4}, +0.50]", "[1E-1, 0.25, 0.5]",
        ])  # fmt: skip
        negative = record("quicksort", "key: [0.5 -0.5]\npred", "[-0.5 0.5]")
        self.assert_each(negative, [[1, 1]], ["[\u2212.5 .5]", "key = [-\\frac{1}{2}, 0.5]"])

    def test_several_parts(self):
        self.assert_each(RUN, [1, 3], [
            "1, 3", "(1, 3)", "[1, 3]", "end: 3, start: 1", "start, end:\n1, 3",
            "Answer:\n- start: 1\n- end: 3", "The end is 3 and the start is 1.",
        ])  # fmt: skip
        self.assert_each(RUN, None, ["1", "1 or 3", "1-3", "1*3", "\\boxed{1} \\boxed{3}", "1 3 3"])
        self.assert_each(ORDER, [[1, 1], 0], ["topo\\_head = 0, topo = [1 1]", "[1, 1]\n0"])
        self.assert_each(PATHS, [[[0, 0], [1, 1]]], [
            "Answer:\n[\n [0, 0],\n [1, 1]\n]\nThat took 2 steps.", "[0 0; 1 1]",
            "Answer:\n$$\\begin{pmatrix}\n0 & 0 \\\\\n1 & 1\n\\end{pmatrix}$$",
        ])  # fmt: skip
        self.assert_each(PATHS, None, ["A: [[0 1], [1 0]]", "Answer: A = [[0 1], [1 0]]"])

    def test_the_answer_follows_the_bar(self):
        self.assert_each(TRACED, [2], [
            "0, 1 | 2", "| 2", "2", "trace | min:\n0, 1 | 2", "\\boxed{0, 1 \\mid 2}",
            "I write | before it.\n0, 1 | 2", "initial_trace: 0\n2", "0, 1 | min: 2\nDone.",
        ])  # fmt: skip
        self.assert_each(TRACED, None, ["0, 1 |", "0 | 1 | 2", "0 | not 2", "initial_trace: 0"])
        self.assert_each(SEARCH, None, ["initial_trace: (3, 3)", "**initial_trace** = (3,3)"])

    @parameterized.parameters(
        *"[|a9.*/\n ", "1 ", "1\n", "[1]", "[1 1] 1 ", "1/", "1.", "\\boxed{", "\\boxed{1}",
        "<answer>", "<answer>1", "answer ", "Answer:", "Answer:1\n", "\n\na", "```\n", "| a1",
        "<think>", "</think>", "<|", "<|end|> ", "initial_trace", "is 1, ", "A: [[0 0], [0 0]]",
    )  # fmt: skip
    def test_the_work_is_linear(self, piece):
        def calls(count):
            events = []
            sys.setprofile(lambda *_: events.append(0))
            try:
                read(f"Answer {piece * count}!", ORDER), read(f"1{piece * count}!", TRACED)
            finally:
                sys.setprofile(None)
            return len(events)

        calls(1)  # The patterns are compiled.
        self.assertLess(calls(500), 11 * calls(50))

    @parameterized.parameters(*" \n*a9.")
    def test_no_pattern_backtracks(self, piece):
        """A quadratic one would not end."""
        run = piece * (200_000 if piece in "a9" else 20_000)
        for text in (f"Answer:{run}1{run}x", f"1{run}|{run}x1", f"initial_trace{run}x"):
            self.assertNotEqual(read(text, TRACED), [2])
            self.assertFalse(clrs_text.score(text, "2\n\n").final)


if __name__ == "__main__":
    absltest.main()
