"""Records as prompts for models that follow instructions."""

from collections.abc import Iterable, Mapping
from typing import Any

from clrs_data.clrs_text._printing._form import FIRST_STEP, TextForm, text_form_of
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import meanings_of
from clrs_data.specs import NODE_AXES, Type

_Record = Mapping[str, Any]

_SHAPES = (  # By the number of axes.
    "a number",
    "a list of n numbers, as [a b c]",
    "an n by n matrix, as [[a b], [c d]]",
)
_BOX = r"Reply with that alone, or show your working first and end with it in \boxed{}."


def instruction(algo_name: str, use_hints: bool = False) -> str:
    """A plain statement of an algorithm's task, of its inputs, and of its answer's form.

    It allows working, and asks for a box around the answer after any working.
    With `use_hints` it also states the rule of each step, which settles the whole trace.
    """
    algorithm = registry.lookup(algo_name)
    form = text_form_of(algorithm, use_hints)
    description = algorithm.description
    meanings = meanings_of(form.spec, description)
    task = description.get("task", f"Run {algo_name}.")
    inputs = [f"- {name}: {meanings.get(name, _shape(form, name))}" for name in form.inputs]
    lines = [f"{task} Indices count from 0.", "The inputs, whose lists have n entries:", *inputs]
    if not (form.trace and form.ends_on_trace):
        outputs = [_entry(form, meanings, name, name) for name in form.outputs]
        lines += ["The answer has these, in order, and separated by commas:", *outputs]
    if not form.trace:
        return "\n".join([*lines, _BOX])
    rule = description.get("trace", description.get("step", ""))
    lines.append(f"Run {algo_name}, and record its steps. {rule}".rstrip())
    lines.append(f"Each step is written as {form.step.format(', '.join(form.trace))}:")
    lines += [_entry(form, meanings, hint, like) for hint, like in form.trace.items()]
    final = "the last step, which is the answer" if form.ends_on_trace else "the answer"
    lines.append(
        f"The first step is given as {FIRST_STEP}. Write each later step except the last, "
        "separated by commas, even one that equals the step before it. There may be none. Then "
        f"write | and {final}. Only the answer is marked."
    )
    return "\n".join([*lines, _BOX])


def messages(record: _Record, examples: Iterable[_Record] = ()) -> list[dict[str, str]]:
    """Chat messages that ask a record's question, after the solved records `examples`."""
    chat = [{"role": "system", "content": instruction(record["algo_name"], record["use_hints"])}]
    for example in examples:
        chat.append({"role": "user", "content": example["question"]})
        chat.append({"role": "assistant", "content": example["answer"].rstrip()})
    return [*chat, {"role": "user", "content": record["question"]}]


def prompt(record: _Record, examples: Iterable[_Record] = ()) -> str:
    """The instruction, the solved `examples` and the question, as one text to be continued."""
    stated = instruction(record["algo_name"], record["use_hints"])
    solved = "".join(example["question"] + example["answer"] for example in examples)
    return f"{stated}\n\n{solved}{record['question']}"


def _entry(form: TextForm, meanings: Mapping[str, str], name: str, like: str) -> str:
    """The line that explains the probe `name`, which is printed as the probe `like` is."""
    _, _, type_ = form.spec[like]
    if type_ == Type.SHOULD_BE_PERMUTATION and "key" in form.inputs:
        order = "ascending" if name == like else "their current"
        return f"- {name}: the keys in {order} order, as [a b c]"
    if name not in meanings:
        return f"- {name}: {_shape(form, like)}"
    return f"- {name}: {meanings[name]}; {_shape(form, like)}"


def _shape(form: TextForm, name: str) -> str:
    _, location, type_ = form.spec[name]
    return _SHAPES[0 if type_ == Type.MASK_ONE else NODE_AXES[location]]
