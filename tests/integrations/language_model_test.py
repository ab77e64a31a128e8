"""With a small real model, which is downloaded."""

import json

import datasets
import pytest
import transformers
import trl
from absl.testing import absltest

from clrs_data import clrs_text
from examples import evaluate_model
from tests import temporary
from tests.cli.cli_test import run

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.filterwarnings("ignore")
class LanguageModelTest(absltest.TestCase):
    def test_the_example_writes_what_the_command_scores(self):
        out = temporary.folder(self) / "completions.jsonl"
        accuracy = evaluate_model.main(
            [MODEL, *f"--algorithms minimum --lengths 3 --count 4 --out {out}".split()]
        )
        records = list(map(json.loads, out.read_text().splitlines()))
        parsed = [
            clrs_text.parse(x["completion"], question=x["question"], algo_name="minimum")
            for x in records
        ]
        self.assertTrue(any(parsed), records)
        self.assertEqual(float(run("score", out)[1].split()[-2]), accuracy)

    def test_sft_learns_the_answer_and_not_the_question(self):
        (record,) = clrs_text.with_prompts(clrs_text.clrs_generator({"minimum": [2]}, 1))
        settings = trl.SFTConfig(
            str(temporary.folder(self)), use_cpu=True, bf16=False, report_to=[]
        )
        trainer = trl.SFTTrainer(
            MODEL, settings, train_dataset=datasets.Dataset.from_list([record])
        )
        (labels,) = next(iter(trainer.get_train_dataloader()))["labels"]
        learnt = trainer.processing_class.decode(labels[labels >= 0], skip_special_tokens=True)
        self.assertEqual(learnt, record["answer"])

    def test_a_step_of_grpo(self):
        records = list(clrs_text.TextDataset({"minimum": [2]}, 5))
        rows = [
            x | {"prompt": "".join(each["text"] for each in records[1:]) + x["question"]}
            for x in records[:1]
        ]
        settings = trl.GRPOConfig(
            str(temporary.folder(self)),
            max_steps=1,
            per_device_train_batch_size=8,
            num_generations=8,
            max_completion_length=1,
            top_k=2,  # With this temperature, the two answers are about equally likely.
            temperature=10.0,
            logging_steps=1,
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            save_strategy="no",
            report_to=[],
        )
        transformers.set_seed(0)
        trainer = trl.GRPOTrainer(
            MODEL, clrs_text.reward, settings, datasets.Dataset.from_list(rows)
        )
        trainer.train()
        logged = trainer.state.log_history[0]
        self.assertBetween(logged["reward"], 0.01, 0.99)
        self.assertGreater(logged["grad_norm"], 0)


if __name__ == "__main__":
    absltest.main()
