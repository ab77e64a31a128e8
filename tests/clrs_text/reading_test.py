"""Where a completion's answer is. `parse` compiles nothing, so these are many."""

import itertools
import json
import pathlib
import random
import sys

from absl.testing import absltest, parameterized

from clrs_data import clrs_text
from tests import shared_data
from tests.clrs_text.reward_test import LEAST, ORDER, SEARCH, SORTED, SQUARE, record, reward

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
    ("<|im_start|>think\n", "<|im_start|>answer\n"),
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
        "<|im_start|>think\n3<|im_end|>\n<|im_start|>answer\n1<|im_end|>3",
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

    @parameterized.parameters(
        ("<|im_start|>assistant\n<think>\n", 0),
        ("[THINK]", 0),
        ("<|im_start|>think\n", 0),
        ([{"role": "user", "content": "Go."}, {"role": "assistant", "content": "<think>"}], 0),
        ("<think>\n\n</think>\n\n", 1),
        ("Reason in <think> tags. Go.", 1),
        ([{"role": "assistant", "content": "<think>"}, {"role": "user", "content": "<think>"}], 1),
        (None, 1),
    )
    def test_a_prompt_may_open_it(self, prompt, unclosed):
        columns = {name: [value] * 2 for name, value in LEAST.items()}
        rewards = clrs_text.reward(["It is 1", "3</think>1"], prompts=[prompt] * 2, **columns)
        self.assertEqual(rewards, [unclosed, 1])

    def test_working_may_quote_the_question(self):
        said = f"There are 4 keys.\n\n{LEAST['question']}\nSo \\boxed{{1}}"
        self.assertEqual(read(said, LEAST), [1])

    def test_a_column_of_that_name(self):
        columns = {name: [value] * 3 for name, value in LEAST.items()}
        rewards = clrs_text.reward(["1"] * 3, **columns, reasoning=[True, False, "a teacher's"])
        self.assertEqual(rewards, [0, 1, 1])


class AnswerTest(parameterized.TestCase):
    def test_our_own_cases(self):
        self.assert_cases(pathlib.Path(__file__).with_name("completions.jsonl"))

    def test_the_shared_cases(self):
        self.assert_cases(shared_data.path("cases", "completions.jsonl"))

    def assert_cases(self, file):
        for case in map(json.loads, file.read_text("utf-8").splitlines()):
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
            "Take 0.\n\nInitialization:\nbest: 0\nAnswer: 2", "It is 2, not 1", "Not 1. It's 2.",
            "The answer is not 1. It is 2.", "Answer: 2 (not 1)", "Answer (0-indexed): 2",
            "It is 2 (0-based).", "Answer: 0.2, at index 2", "Answer: 1\nOn checking, \\boxed{2}",
            "Keys 0 and 1 are larger, so it is at **index 2**.", "**Index 0**: 0.5\n\n**2**",
            "**Step 1**\nKeys 0 and 1 are larger.\n**Step 2**\n\n$$\n2\n$$\nThat took 3 steps.",
            "1. Scan the keys.\n2. Keep the least.\n\nIt is at 2", "min -> 2", "<b>2</b>",
            "Of 4 keys, <|begin_of_box|>\\boxed{2}<|end_of_box|>", "Of 4 keys: ```2```",
            "Of 4.\n2\nMaybe that helps.", "No key could be less:\n\nAnswer: 2 of 4",
            "Which is least? Index 2.", "The first key not below the target is at 2",
            "答案是2", "Of 4, **2 is least**", "**2** - it cannot be less", "2: none could be less",
            "```\nbest = 0\nscan(key)\n```\n**2**", "The answer is 2 as it is not larger.",
            "__2__", "~~1~~ 2", "Of 4.\n**Final Answer** 2", "**Answer** — 2 of 4", "**Index** - 2",
            "**Round 1**\nKeep 0.\n**Round 3**\n\n2", "Of **4 keys** it is **2**", "Hard, but 2",
            "The first key not less than 0.2 is at 2", "2\nMaybe, too, that helps.",
            "The first key less than or equal to 0.3 is at 2",
            "key[0] > key[2], so 2", "Answer: 1 + 1 = 2", "| 0 | 0.5 |\n| 1 | 0.7 |\n\n2",
            "\\boxed2", "Of 4 keys, $\\boxed 2$.", "\\(\\boxed2\\)",
        ])  # fmt: skip

    def test_a_number_that_is_not_given(self):
        self.assert_each(LEAST, None, [
            "not 2", "It isn't 2", "It cannot be 2.", "Anything but 2", "2 is wrong", "Is it 2?",
            "2?", "I don't think it is 2", "Perhaps it is 2", "It is not:\n2", "It is less than 2",
            "2 or 3", "It is 2 or so", "Step 2", "2nd", "x2",
            "1. Look at the keys", "It is 2, or maybe 1", "Answer: 2 (or 1)", "Answer: 1 and 2",
            "**2**\n\n1", "Answer: 2\nThe answer is 1", "\\boxed{2} <answer>1</answer>", "2, 2",
            "-2", "- 2", "2.5", "2%", "2^1", "2*1", "2/1", "0/1", "2-1", "sqrt(2)", "key[2]", "> 2",
            "x != 2", "2...", "1.2.3", "2²", "It is 2 + n", "It is 1/0",
            "\\boxed{\\sqrt{2}}", "\\boxed{2^{n}}", "\\boxed{not 2}", "\\boxed{\\neq 2}",
            "\\boxed{2 \\text{ or so}}", "\\boxed{2, 2}", "\\boxed{2", "\\fbox{2x}", "\\boxed{- 2}",
            "\\boxed{2} \\boxed{0 or 1}", "\\boxed{2}\nAnswer: 1", "It is not \\boxed{2}",
            "\\boxed{\\sqrt{2}}\n2", "<answer>not 2</answer>", "<answer>2 or 3</answer>\n2",
            "Answer: not 2", "The answer is not 2", "The answer is not\n2", "Answer: 2 + 1",
            "Answer: 2\n1", "Answer: 2. Or 1.", "Answer: 2 is wrong", "If the answer is 2",
            "Wrong answer: 2", "I don't think the answer is 2.",
            "\\boxed{f(2)}", "It is 2. That is wrong.", "2\nWait, let me look",
            "~~2~~", "Answer: 2, maybe.", "2 (perhaps)", "It is 2, unless I slipped", "2~3",
            "$\\boxed{2}$ or $3$", "It is less than or equal to 2", "It is not less than 2",
            "The steps are:\n2. Go", "<|begin_of_box|>2", "Keys 0 and 2",
            "```\n2\n```\n```\n1\n```", "\\boxed23", "\\boxed2.5", "\\boxed2 or 3", "\\boxed2^n",
        ])  # fmt: skip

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
            "[0~0~0~2]", "\\bigl[0 \\space 0\\hspace{0.5em}0&nbsp;2\\bigr]",
            "Node 3 is not beside 0. The search yields [0 0 0 2].", "A: [0 0 0 2]",
            "pi[3] = 2, so we have:\n\n[0 0 0 2]\n\nNo node is left.",
            "Queue: [1 2]\n\nAnswer:\npi: [0 0 0 2]\n\nNode 0 is the source.",
            "Queue:\n[1 2]\n\nParents:\n[0 0 0 2]", "From [1 2] we reach node 3\n[0 0 0 2]",
            "With the distances [0 0.5 0.5 1], the parents are [0 0 0 2].", "- [0 0 0 2]",
            "From [0 1 2 3]:\n\n> [0 0 0 2]", "1. [0 1 2 3]\n2. [0 0 0 3]\n\n[0 0 0 2]",
            "pi: [0 1 2 3]\n\n**Final answer:**\n```json\n[0, 0, 0, 2]\n```",
        ])  # fmt: skip
        self.assert_each(SQUARE, None, [
            "not [0 0 0 2]", "[0 0 0 2] is wrong", "[0 0 0 2] or so", "[0 0 not 0 2]", "-[0 0 0 2]",
            "Answer: [0 0 0]\nEarlier I had [0 0 0 2]", "I reject [0 0 0 2].",
            "Answer: It may be [0 0 0 2]",
            "[0 0 0 2?]", "[0 0 ... 0 2]", "[0 0 0 2] + 1", "\\boxed{[0 0 0 2]^2}", "0 0 0 or 2",
            "[0 0 0]\n[0 0 0 2]\n[0 0 0 0 0]", "[0 0 0 2]\n[0 0", "[0 0 0 2], then [0 0 0 1]",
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
            "It runs from index 1 to index 3.", "Of 4 keys, it runs from **1** to **3**.",
        ])  # fmt: skip
        self.assert_each(RUN, None, ["1", "1 or 3", "1-3", "\\boxed{1} \\boxed{3}", "1 3 3"])
        self.assert_each(ORDER, [[1, 1], 0], ["topo\\_head = 0, topo = [1 1]", "[1, 1]\n0"])
        self.assert_each(PATHS, [[[0, 0], [1, 1]]], [
            "Answer:\n[\n [0, 0],\n [1, 1]\n]\nThat took 2 steps.", "[0 0; 1 1]",
            "[0 0]\n[1 1]",
            "Answer:\n$$\\begin{pmatrix}\n0 & 0 \\\\\n1 & 1\n\\end{pmatrix}$$",
        ])  # fmt: skip
        self.assert_each(PATHS, None, ["A: [[0 1], [1 0]]", "Answer: A = [[0 1], [1 0]]"])

    def test_the_answer_follows_the_bar(self):
        self.assert_each(TRACED, [2], [
            "0, 1 | 2", "| 2", "2", "trace | min:\n0, 1 | 2", "\\boxed{0, 1 \\mid 2}",
            "I write | before it.\n0, 1 | 2", "initial_trace: 0\n2", "0, 1 | min: 2\nDone.",
        ])  # fmt: skip
        self.assert_each(
            TRACED, None, ["1, 1", "0, 1 |", "0 | 1 | 2", "0 | not 2", "initial_trace: 0"]
        )
        self.assert_each(SEARCH, None, ["initial_trace: (3, 3)", "**initial_trace** = (3,3)"])

    @parameterized.parameters(
        *"[|a9.*/\n ", "1 ", "1\n", "[1]", "[1 1] 1 ", "1/", "1.", "\\boxed{", "\\boxed{1}",
        "<answer>", "<answer>1", "answer ", "Answer:", "Answer:1\n", "\n\na", "```\n", "| a1",
        "<think>", "</think>", "<|", "<|end|> ", "initial_trace", "is 1, ", "**1", "not ",
        "answer is ", "1|", "<answer>\\boxed{1}", "A: [[0 0], [0 0]]",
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


# Words that say nothing about doubt, and do not label an answer.
WORDS = """
    properly neatly final sorted array result clearly banana decoy largest smallest we obtain get
    hence thus it is the a of in at with after numerical order ergo voilà Ergebnis 结果 and so here
    because roughly I think our output gives index node list bogus therefore (see above) it's no
"""
PLACES = [
    "{before} {value} {after}.",
    "{before}: {value}. {after}",
    "{before}:\n\n{value}\n\n{after}",
    "{rival} came first.\n{before}\n{value}\n{after} {rival}.",
    "{rival} came first. {before} **{value}** {after}",
    "{rival} came first. **{before} {value} {after}**",
    "{rival} came first. {before}\n```text\n{value}\n```\n{after} {rival}",
    "{rival}\n\n**Answer:**\n{before} {value} {after}. Earlier came {rival}.",
    "{rival}\n\n{before} the answer is {after} {value}.",
    "{rival}\n\nAnswer: {rival}\n{before} $\\boxed{{{value}}}$ {after} {rival}",
    "{rival}\n{before} <answer>{after} {value}</answer>",
    "{before} <|begin_of_box|>{value}<|end_of_box|> {after} {rival}",
]
PAIRS = [  # A record, its own answer, and another.
    (LEAST, "1", "3"),
    (SQUARE, "[0 0 0 1]", "[0 0 1 1]"),
    (SORTED, "[0.1 0.25 0.5]", "[0.5 0.25 0.1]"),
    (RUN, "1, 3", "0, 2"),
    (ORDER, "[0 0], 1", "[1 1], 0"),
    (PATHS, "[[0 0], [1 1]]", "[[0 1], [0 1]]"),
    (SEARCH, "(2, 3) | (3, 3)", "(1, 1)"),
    (TRACED, "1, 1 | 1", "3"),
]


def wording(generator):
    return " ".join(generator.choices(WORDS.split(), k=generator.randint(1, 8)))


class PrincipleTest(parameterized.TestCase):
    @parameterized.parameters(PAIRS)
    def test_wording_never_changes_the_answer_of_reward_or_of_score(self, of, right, wrong):
        generator = random.Random(0)
        for place, (value, rival) in itertools.product(
            PLACES * 6, [(right, wrong), (wrong, right.rpartition("| ")[2])]
        ):
            said = place.format(
                before=wording(generator), after=wording(generator), value=value, rival=rival
            )
            self.assertEqual(read(said, of), read(value, of), said)
            self.assertEqual(clrs_text.score(said, of["answer"]).final, value == right, said)

    @parameterized.parameters(PAIRS)
    def test_doubt_voids_a_clause(self, of, value, _):
        self.assertIsNotNone(read(value, of))
        for form in (
            "It is not {}", "Perhaps the answer is {}.", "**{}** is wrong", "Is it {}?",
            "It can't be:\n{}", "If the answer is {} we are done", "It is {}, which is incorrect",
            "Output: {}\nWrong.", "\\boxed{{\\text{{none}}}}\n\n{}", "Maybe \\boxed{{{}}}",
        ):  # fmt: skip
            self.assertIsNone(read(form.format(value), of), form)

    def test_several_candidates_never_beat_the_best_constant(self):
        """Each index is the answer of one record, so a constant is right once."""
        keys = (" ".join("0.1" if at == least else "0.5" for at in range(4)) for least in range(4))
        records = [record("minimum", f"key: [{x}]\nmin", at) for at, x in enumerate(keys)]
        forms = ["{}", "**{}**", "\\boxed{{{}}}", "Answer: {}", "not {}", "<answer>{}", "min: {}"]
        generator = random.Random(0)
        paid = set()
        for _ in range(300):
            pieces = (
                generator.choice(forms).format(generator.randrange(4))
                + generator.choice([" ", "\n", ". ", " or ", f" {wording(generator)} "])
                for _ in range(generator.randint(2, 5))
            )
            said = "".join(pieces)
            right = [read(said, of) == [at] for at, of in enumerate(records)]
            self.assertEqual(right, [clrs_text.score(said, x["answer"]).final for x in records])
            paid.add(sum(right))
        self.assertEqual(paid, {0, 1})

    def test_score_passes_over_a_repeated_input(self):
        of = record("quicksort", "key: [0.5 0.1]\npred", "[0.1 0.5]")
        said = "Sorting key = [0.5, 0.1] gives [0.1 0.5]."
        self.assertEqual(reward(said, of), 1)
        self.assertTrue(clrs_text.score(said, of["answer"], question=of["question"]).final)
        self.assertTrue(clrs_text.score(said, of["answer"]).final)
        self.assertTrue(clrs_text.score("A: [0.1 0.5]", of["answer"]).final)
        self.assertTrue(clrs_text.score(PATHS["question"] + PATHS["answer"], PATHS["answer"]).final)

    def test_score_reads_steps_that_hold_words(self):
        answer = "swap(0, 1), swap(1, 2) | [0 0 1]\n\n"
        self.assertEqual(clrs_text.score(answer, answer), (True, True))
        self.assertEqual(clrs_text.score(answer.replace("2", "0"), answer), (True, False))


if __name__ == "__main__":
    absltest.main()
