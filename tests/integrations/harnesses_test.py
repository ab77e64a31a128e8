"""lm-eval and Inspect, with a scripted model and by the manual's commands with a small real one."""

import json
import re
import shlex

import inspect_ai
import lm_eval
import pytest
from absl.testing import absltest, parameterized
from inspect_ai import log, model
from lm_eval.models.dummy import DummyLM
from lm_eval.tasks import TaskManager

from clrs_data import clrs_text
from clrs_data._harnesses import _inspect
from tests import child, pages, temporary
from tests.cli.cli_test import run

ASKED = {
    "algorithms": ["minimum", "bfs"],
    "lengths": [4, 12],
    "count": 3,
    "hints": True,
    "shots": 1,
}
GROUPS = ["bfs 12", "bfs 4", "minimum 12", "minimum 4"]
ANSWERS = {
    record["question"]: record["answer"]
    for name, length in map(str.split, GROUPS)
    for record in clrs_text.clrs_generator({name: [int(length)]}, 3, True, seed=3)
}


def said(prompt, wrong):
    """As a chat model that thinks first, and then a base model that goes on."""
    question = prompt.rpartition("\n\n")[2]
    answer = "9" if question.startswith(wrong) else ANSWERS[question]
    return f"<think>One.\n\nTwo.</think>{answer}{question}"


def expected(wrong):
    return {group: float(not group.startswith(wrong)) for group in GROUPS}


def run_documented(program, *more):
    """With the installed package, since Inspect finds no task in a bare checkout."""
    lines = (
        "".join(pages.blocks(pages.read("docs/harnesses.md"), "sh"))
        .replace("\\\n", "")
        .splitlines()
    )
    (line,) = (line for line in lines if line.startswith(program))
    line = line.replace("$(clrs-data harness)", run("harness")[1].strip())
    code = """
        import runpy, sys
        sys.path = [x for x in sys.path if x not in ('', sys.argv[1])]
        del sys.argv[1]
        runpy.run_module(sys.argv.pop(1), run_name="__main__")
    """
    module = {"lm_eval": "lm_eval", "inspect": "inspect_ai"}[program]
    child.finish(child.start(code, child.ROOT, module, *shlex.split(line)[1:], *more))


@pytest.mark.filterwarnings("ignore")
class HarnessesTest(parameterized.TestCase):
    @parameterized.parameters("nothing", "bfs")
    def test_lm_eval_with_a_script(self, wrong):
        class Scripted(DummyLM):
            def generate_until(self, requests):
                def cut(prompt, settings):
                    text = said(prompt, wrong)[: settings["max_gen_toks"]]
                    return re.split("|".join(settings["until"]), text)[0]

                return [cut(*request.arguments) for request in requests]

        folder = run("harness")[1].strip()
        tasks = TaskManager(
            include_path=folder, include_defaults=False, metadata={"clrs_text": ASKED}
        )
        found = lm_eval.simple_evaluate(Scripted(), tasks=["clrs_text"], task_manager=tasks)
        found = found["results"]["clrs_text"]
        for mark in ("exact", "valid"):
            self.assertEqual({x: found[f"{x} {mark},none"] for x in GROUPS}, expected(wrong))
            self.assertEqual(found[f"{mark},none"], 0.5 if wrong == "bfs" else 1)

    @parameterized.parameters("nothing", "bfs")
    def test_inspect_with_a_script(self, wrong):
        def reply(messages, tools, choice, config):
            output = model.ModelOutput.from_content(
                "script", said(messages[-1].text, wrong)[: config.max_tokens]
            )
            output.usage = model.ModelUsage()  # Or it would fetch a tokenizer to count with.
            return output

        (found,) = inspect_ai.eval(
            _inspect.clrs_text(**ASKED),
            model.get_model("mockllm/model", custom_outputs=reply),
            log_dir=str(temporary.folder(self)),
            display="none",
        )
        self.assertEqual([x.name for x in found.results.scores], ["exact", "valid"], found.error)
        for marks in found.results.scores:
            self.assertEqual({x: marks.metrics[x].value for x in GROUPS}, expected(wrong))

    def test_lm_eval_by_the_manual(self):
        folder = temporary.folder(self)
        run_documented("lm_eval", "--device=cpu", "--log_samples", f"--output_path={folder}")
        (samples,) = folder.rglob("samples_*.jsonl")
        rows = list(map(json.loads, samples.read_text().splitlines()))
        self.assertEqual({row["doc"]["group"] for row in rows}, {"minimum 4", "minimum 8"})
        self.assertTrue(any(re.search(r"\d", row["filtered_resps"][0]) for row in rows))

    def test_inspect_by_the_manual(self):
        folder = temporary.folder(self)
        run_documented("inspect", f"--log-dir={folder}", "--display=none")
        found = log.read_eval_log(next(folder.iterdir()))
        self.assertEqual(found.status, "success", found.error)
        self.assertContainsSubset({"minimum 4", "minimum 8"}, found.results.scores[1].metrics)
        self.assertTrue(all(sample.output.completion for sample in found.samples))


if __name__ == "__main__":
    absltest.main()
