"""lm-eval and Inspect, with a scripted model and by the manual's commands with a small real one."""

import json
import logging
import re
import shlex
from unittest import mock

import inspect_ai
import lm_eval
import pytest
import torch
from absl.testing import absltest, parameterized
from inspect_ai import log, model
from lm_eval.caching import cache
from lm_eval.models import utils
from lm_eval.models.dummy import DummyLM
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager

from clrs_data import clrs_text
from clrs_data._harnesses import _inspect
from tests import child, pages, temporary
from tests.cli.cli_test import run

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ASKED = {
    "algorithms": ["minimum", "segments_intersect"],
    "lengths": [4, 12],
    "count": 3,
    "hints": True,
    "shots": 1,
}
GROUPS = ["minimum 12", "minimum 4", "segments_intersect 4"]  # Every length of it asks the same.
ANSWERS = {
    record["question"]: record["answer"]
    for name, length in map(str.split, GROUPS)
    for record in clrs_text.clrs_generator({name: [int(length)]}, 3, True, seed=3)
}
THOUGHT = "There are 2 ways. I am asked:\n\n{question}\nThe answer is 7."
# Each is always right. The first goes on as a base model does.
OWN_TAGS = f"<think>{THOUGHT}</think>{{answer}}minimum:\nkey: [0.1]\nmin:\n0"
OPENED = f"{THOUGHT}</think>The answer is {{answer}}That is all."
CUT_OFF = "So far the answer is {answer}Let me look at the"


def said(script, prompt, wrong="nothing"):
    question = prompt.rpartition("\n\n")[2]
    answer = "9\n\n" if question.startswith(wrong) else ANSWERS[question]
    return script.format(question=question, answer=answer)


def expected(wrong):
    """Each algorithm is half of the headline, though minimum has twice the questions."""
    names = [*GROUPS, *ASKED["algorithms"]]
    marks = {name: float(not name.startswith(wrong)) for name in names}
    return marks | {"all": 1 if wrong == "nothing" else 0.5}


class Scripted(DummyLM):
    """Its tokens are characters. It treats its settings and its text as lm-eval's own models do."""

    def __init__(self, script, wrong="nothing", think_end_token=None, max_length=2048):
        super().__init__()
        self.script = script
        self.wrong = wrong
        self.think_end_token = think_end_token
        self.max_length = max_length
        self.asked = []

    def generate_until(self, requests):
        return [self.generate(*request.arguments) for request in requests]

    def generate(self, prompt, settings):
        settings = utils.normalize_gen_kwargs(settings)
        self.asked.append((prompt, settings))
        text = said(self.script, prompt, self.wrong)[: settings["max_gen_toks"]]
        for stop in settings["until"]:  # Generation ends at a stop, even inside reasoning.
            text = text.partition(stop)[0]
        return utils.postprocess_generated_text(text, settings["until"], self.think_end_token)


def lm_eval_marks(scripted, asked=(), **options):
    metadata = {"clrs_text": ASKED | dict(asked)}
    folder = run("harness")[1].strip()
    tasks = TaskManager(include_path=folder, include_defaults=False, metadata=metadata)
    found = lm_eval.simple_evaluate(scripted, tasks=["clrs_text"], task_manager=tasks, **options)
    return found["results"]["clrs_text"]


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
class LmEvalTest(parameterized.TestCase):
    @parameterized.parameters("nothing", "minimum")
    def test_each_group_and_algorithm_is_reported_with_no_warning(self, wrong):
        scripted = Scripted(OWN_TAGS, wrong)
        with self.assertNoLogs("lm_eval.evaluator_utils", logging.WARNING):
            found = lm_eval_marks(scripted, {"instruction": True})
        for mark in ("exact", "valid"):
            found[f"all {mark},none"] = found[f"{mark},none"]
            marks = {name: found[f"{name} {mark},none"] for name in expected(wrong)}
            self.assertEqual(marks, expected(wrong))
        self.assertLen(scripted.asked, len(ANSWERS))
        self.assertFalse(any(settings["do_sample"] for _, settings in scripted.asked))

    @parameterized.parameters(
        (OPENED, None, 1), (OPENED, "</think>", 1), ("{answer}", None, 1), (CUT_OFF, None, 0)
    )
    def test_reasoning(self, script, think_end_token, mark):
        scripted = Scripted(script, think_end_token=think_end_token)
        found = lm_eval_marks(scripted, {"reasoning": True})
        self.assertEqual([found["exact,none"], found["valid,none"]], [mark, mark])
        longest = max(len(prompt) + settings["max_gen_toks"] for prompt, settings in scripted.asked)
        self.assertEqual(longest, scripted.max_length)

    @parameterized.parameters(
        ("</think>", True, "and so on "), ("</think>", False, "and so on "), (None, True, "2")
    )
    def test_reasoning_that_fills_its_room_is_no_answer(self, think_end_token, reasoning, more):
        endless = "So far the answer is {answer}Let me look at " + more * 2048
        scripted = Scripted(endless, think_end_token=think_end_token)
        found = lm_eval_marks(scripted, {"reasoning": reasoning})
        self.assertEqual([found["exact,none"], found["valid,none"]], [0, 0])

    @parameterized.parameters("max_gen_toks", "max_tokens", "max_completion_tokens")
    def test_the_users_settings_hold(self, name):
        scripted = Scripted("{answer}")
        lm_eval_marks(scripted, gen_kwargs={name: 77, "until": "1 END"})
        given = {(x["max_gen_toks"], *x["until"]) for _, x in scripted.asked}
        self.assertEqual(given, {(77, "1 END")})

    def test_the_cache_serves_no_other_runs_questions(self):
        self.enterContext(mock.patch.object(cache, "PATH", str(temporary.folder(self))))
        for name in ASKED["algorithms"]:
            scripted = Scripted("{answer}")
            found = lm_eval_marks(scripted, {"algorithms": name}, cache_requests=True)
            self.assertEqual(found["valid,none"], 1)
            self.assertTrue(all(prompt.startswith(name) for prompt, _ in scripted.asked))


@pytest.mark.filterwarnings("ignore")
class InspectTest(parameterized.TestCase):
    def evaluate(self, content, asked=(), **options):
        """Each scorer's metrics, and the settings that the model was given."""
        configs = []

        def reply(messages, tools, choice, config):
            configs.append(config)
            output = model.ModelOutput.from_content("script", content(messages[-1].text))
            output.usage = model.ModelUsage()  # Or it would fetch a tokenizer to count with.
            return output

        (found,) = inspect_ai.eval(
            _inspect.clrs_text(**ASKED | dict(asked)),
            model.get_model("mockllm/model", custom_outputs=reply, memoize=False),
            log_dir=str(temporary.folder(self)),
            display="none",
            **options,
        )
        self.assertEqual([x.name for x in found.results.scores], ["exact", "valid"], found.error)
        return [{k: x.value for k, x in y.metrics.items()} for y in found.results.scores], configs

    @parameterized.parameters("nothing", "minimum")
    def test_each_group_and_algorithm_is_reported(self, wrong):
        found, configs = self.evaluate(lambda prompt: said(OWN_TAGS, prompt, wrong))
        self.assertEqual(found, [expected(wrong)] * 2)
        self.assertEqual(next(iter(found[0])), "all")
        self.assertEqual([config.temperature for config in configs], [0] * len(ANSWERS))

    @parameterized.parameters((OPENED, False, 1), (OPENED, True, 1), (CUT_OFF, False, 0))
    def test_reasoning(self, script, is_split, mark):
        def content(prompt):
            if not is_split:
                return said(script, prompt)
            thought, _, text = said(script, prompt).partition("</think>")
            return [model.ContentReasoning(reasoning=thought), model.ContentText(text=text)]

        found, configs = self.evaluate(content, {"reasoning": True})
        self.assertEqual([marks["all"] for marks in found], [mark, mark])
        self.assertGreater(configs[0].max_tokens, 8000)

    def test_the_users_settings_hold(self):
        _, configs = self.evaluate(lambda prompt: "1", max_tokens=77, temperature=0.5)
        self.assertEqual({(x.max_tokens, x.temperature) for x in configs}, {(77, 0.5)})

    def test_a_local_model_draws_no_lots_among_tied_tokens(self):
        local = model.get_model(f"hf/{MODEL}", device="cpu", memoize=False)
        local.api.model.lm_head.weight.data.zero_()
        (found,) = inspect_ai.eval(
            _inspect.clrs_text("minimum", 4, count=3),
            local,
            log_dir=str(temporary.folder(self)),
            display="none",
            max_tokens=2,
        )
        self.assertEqual(found.status, "success", found.error)
        self.assertLen({sample.output.completion for sample in found.samples}, 1)
        self.assertEqual([len(sample.messages) for sample in found.samples], [2] * 3)
        self.assertBetween(found.samples[0].output.usage.output_tokens, 1, 2)
        self.assertTrue(local.api.do_sample)


@pytest.mark.filterwarnings("ignore")
class ManualTest(absltest.TestCase):
    def test_both_commands_get_the_same_completions(self):
        folder = temporary.folder(self)
        short = "--gen_kwargs=max_gen_toks=6"
        run_documented("lm_eval", "--device=cpu", "--log_samples", f"--output_path={folder}", short)
        (samples,) = folder.rglob("samples_*.jsonl")
        rows = list(map(json.loads, samples.read_text().splitlines()))
        self.assertEqual({row["doc"]["group"] for row in rows}, {"minimum 4", "minimum 8"})
        completions = {row["doc"]["prompt"]: row["filtered_resps"][0] for row in rows}
        self.assertTrue(all(re.search(r"\w", text) for text in completions.values()))

        folder = temporary.folder(self)
        run_documented("inspect", f"--log-dir={folder}", "--display=none")
        found = log.read_eval_log(next(folder.iterdir()))
        self.assertEqual(found.status, "success", found.error)
        self.assertContainsSubset({"minimum 4", "minimum 8"}, found.results.scores[1].metrics)
        self.assertCountEqual([sample.input for sample in found.samples], completions)
        for sample in found.samples:
            self.assertStartsWith(sample.output.completion, completions[sample.input])

    def test_the_room_fits_the_models_context(self):
        """With a real tokenizer and lm-eval's own cutting of prompts. Only the text is scripted."""
        totals = []

        class Real(HFLM):
            def _model_generate(self, context, max_length, **_):
                totals.append(max_length)
                text = said(OPENED, self.tok_decode(context[0].tolist()))
                return torch.cat([context, torch.tensor([self.tok_encode(text)])], dim=1)

        real = Real(MODEL, device="cpu", think_end_token="</think>")
        self.assertEqual(lm_eval_marks(real, {"reasoning": True})["valid,none"], 1)
        self.assertEqual(max(totals), real.max_length)


if __name__ == "__main__":
    absltest.main()
