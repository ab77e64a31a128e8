"""Evaluates a Hugging Face language model on CLRS-Text.

    python examples/evaluate_model.py HuggingFaceTB/SmolLM2-135M-Instruct --out completions.jsonl
    clrs-data score completions.jsonl --out accuracy.png

It needs transformers and PyTorch. A model with a chat template gets messages, and any other a text.
"""

import argparse
import itertools
import json
import pathlib
import statistics
import subprocess
import sys
from typing import Any

import transformers

from clrs_data import clrs_text


def parse(argv: list[str] | None) -> argparse.Namespace:
    """Reads the command line."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="its name on the hub, or its folder")
    parser.add_argument("--algorithms", nargs="+", default=["minimum", "insertion_sort", "bfs"])
    parser.add_argument("--lengths", nargs="+", type=int, default=[5, 8])
    parser.add_argument("--count", type=int, default=20, help="for each algorithm and length")
    parser.add_argument("--shots", type=int, default=3, help="solved examples in each prompt")
    parser.add_argument("--out", type=pathlib.Path, default=pathlib.Path("completions.jsonl"))
    arguments = parser.parse_args(argv)
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists. Choose another name.")
    return arguments


def main(argv: list[str] | None = None) -> float:
    """Writes the model's completions, prints their scores, and returns the share that are valid."""
    arguments = parse(argv)
    generate = transformers.pipeline("text-generation", arguments.model, do_sample=False)
    tokenizer: Any = generate.tokenizer
    to_prompt = clrs_text.messages if tokenizer.chat_template else clrs_text.prompt

    records = []
    for name, length in itertools.product(arguments.algorithms, arguments.lengths):
        lengths = {name: [length]}
        shots = list(clrs_text.clrs_generator(lengths, arguments.shots, seed=0))
        for record in clrs_text.clrs_generator(lengths, arguments.count, seed=1, exclude=shots):
            prompt = to_prompt(record, shots)
            max_tokens = 2 * len(tokenizer.encode(record["answer"])) + 32
            (reply,) = generate(prompt, max_new_tokens=max_tokens, return_full_text=False)
            records.append(record | {"completion": reply["generated_text"]})
    arguments.out.write_text("".join(f"{json.dumps(record)}\n" for record in records))

    columns: dict[str, Any] = {field: [record[field] for record in records] for field in records[0]}
    completions = columns.pop("completion")
    accuracy = statistics.mean(clrs_text.reward(completions, **columns))
    print(f"{accuracy:.3f} of {len(records)} answers are valid.", flush=True)
    subprocess.run([sys.executable, "-m", "clrs_data", "score", arguments.out], check=True)
    return accuracy


if __name__ == "__main__":
    main()
