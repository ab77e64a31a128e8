"""Evaluates a Hugging Face language model on CLRS-Text.

    python examples/evaluate_model.py HuggingFaceTB/SmolLM2-135M-Instruct --out completions.jsonl
    clrs-data score completions.jsonl --out accuracy.png

It needs transformers and PyTorch. A model with a chat template gets messages, and any other a text.
"""

import argparse
import json
import pathlib
import statistics
import subprocess
import sys
from typing import Any

import transformers

from clrs_data import clrs_text


def main(argv: list[str] | None = None) -> float:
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

    generate = transformers.pipeline("text-generation", arguments.model, do_sample=False)
    tokenizer: Any = generate.tokenizer
    form = clrs_text.messages if tokenizer.chat_template else clrs_text.prompt
    records = []
    for name in arguments.algorithms:
        for length in arguments.lengths:
            shots = list(clrs_text.clrs_generator({name: [length]}, arguments.shots, seed=0))
            for record in clrs_text.clrs_generator(
                {name: [length]}, arguments.count, seed=1, exclude=shots
            ):
                room = 2 * len(tokenizer.encode(record["answer"])) + 32
                (said,) = generate(form(record, shots), max_new_tokens=room, return_full_text=False)
                records.append(record | {"completion": said["generated_text"]})
    arguments.out.write_text("".join(f"{json.dumps(record)}\n" for record in records))

    columns: Any = {field: [record[field] for record in records] for field in records[0]}
    accuracy = statistics.mean(clrs_text.reward(columns.pop("completion"), **columns))
    print(f"{accuracy:.3f} of {len(records)} answers are valid.", flush=True)
    subprocess.run([sys.executable, "-m", "clrs_data", "score", arguments.out], check=True)
    return accuracy


if __name__ == "__main__":
    main()
