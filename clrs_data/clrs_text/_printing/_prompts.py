"""Records as prompts for models that follow instructions."""

from collections.abc import Iterable, Mapping
from typing import Any

from clrs_data.clrs_text._printing._form import FIRST_STEP, TextForm, text_form_of
from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.engine import description_of, meanings_of
from clrs_data.specs import NODE_AXES, Type

_FORMS = (
    "a number",
    "a list with a number for each node, as [a b c]",
    "a matrix, as [[a b], [c d]]",
)


def instruction(algo_name: str, use_hints: bool = False) -> str:
    """A plain statement of an algorithm's task, of its inputs, and of its answer's form."""
    algorithm = registry.lookup(algo_name)
    layout, description = text_form_of(algorithm, use_hints), description_of(algorithm)
    meanings = meanings_of(layout.spec, description)

    def entry(name: str, like: str) -> str:
        if layout.spec[like][2] == Type.SHOULD_BE_PERMUTATION and "key" in layout.inputs:
            order = "ascending" if name == like else "their current"
            return f"- {name}: the keys in {order} order, as [a b c]"
        return f"- {name}: {'; '.join(filter(None, [meanings.get(name), _form(layout, like)]))}"

    lines = [f"{description.get('task', f'Run {algo_name}.')} Indices count from 0.", "The inputs:"]
    lines += [f"- {name}: {meanings.get(name, _form(layout, name))}" for name in layout.inputs]
    answer = [entry(name, name) for name in layout.outputs]
    if not layout.trace:
        return "\n".join(
            [*lines, "Answer with these alone, in order, and separated by commas:", *answer]
        )
    lines.append(f"Run {algo_name}, and show its steps. {description.get('step', '')}".rstrip())
    lines.append(f"Each step is written as {layout.step.format(', '.join(layout.trace))}:")
    lines += [entry(*each) for each in layout.trace.items()]
    lines.append(f"List the steps after {FIRST_STEP} but for the last, separated by commas.")
    if layout.ends_on_trace:
        return "\n".join([*lines, "Then write | and the last step."])
    return "\n".join([*lines, "Then write | and these, in order:", *answer])


def messages(
    record: Mapping[str, Any], examples: Iterable[Mapping[str, Any]] = ()
) -> list[dict[str, str]]:
    """Chat messages that ask a record's question, after the solved records `examples`."""
    chat = [{"role": "system", "content": instruction(record["algo_name"], record["use_hints"])}]
    for example in examples:
        chat.append({"role": "user", "content": example["question"]})
        chat.append({"role": "assistant", "content": example["answer"].rstrip()})
    return [*chat, {"role": "user", "content": record["question"]}]


def prompt(record: Mapping[str, Any], examples: Iterable[Mapping[str, Any]] = ()) -> str:
    """As `messages`, in one text for a model to continue."""
    solved = "".join(example["question"] + example["answer"] for example in examples)
    return (
        f"{instruction(record['algo_name'], record['use_hints'])}\n\n{solved}{record['question']}"
    )


def _form(layout: TextForm, name: str) -> str:
    _, location, type_ = layout.spec[name]
    return _FORMS[0 if type_ == Type.MASK_ONE else NODE_AXES[location]]
