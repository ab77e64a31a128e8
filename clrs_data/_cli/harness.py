"""Print the folder that lm-eval takes as --include_path."""

import argparse

from clrs_data._harnesses import LM_EVAL_FOLDER

_TASK_HELP = """\
options of the task, in lm-eval's --metadata '{"clrs_text": {...}}' or Inspect's -T:
  algorithms    names, or `all` for the 30
  lengths       (default: those of the paper's validation set)
  count         problems drawn for each algorithm and length (default: 125)
  shots         solved examples in each prompt, of the same algorithm and length
  hints         ask for the steps too; only the final answer is marked
  instruction   state the task first
  reasoning     the model reasons first, and its chat template may open the reasoning
  seed          (default: 3)
  short_floats  print three significant digits, in place of truncating to three decimals

With short_floats, the seeds 3, 14, 35, 81 and 94 give the published validation set.
A problem that recurs is asked once, so segments_intersect, which has one size, is
reported at its first length alone. No solved example is a question's own problem.
lm-eval's --num_fewshot has no effect.

A model may write as many tokens as the longest answer has characters, plus at least 32.
`instruction` adds 1,024 and `reasoning` adds 8,192. That room is cut to what the prompt
leaves of the model's context. To set another, give lm-eval --gen_kwargs max_gen_toks=N,
which it takes off the room for the prompt, or give Inspect --max-tokens N.

With `reasoning`, a reply counts if it closes its reasoning, if the harness has stripped
the reasoning, or if the reply ends on its answer. Reasoning that is cut off earns nothing.

JAX_PLATFORMS=cpu keeps JAX off the model's GPU.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command takes no arguments, and its help describes the harnesses' task."""
    parser.epilog = _TASK_HELP
    parser.formatter_class = argparse.RawDescriptionHelpFormatter


def run(arguments: argparse.Namespace) -> None:
    """Prints the folder."""
    print(LM_EVAL_FOLDER)
