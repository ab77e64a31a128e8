"""The task that Inspect finds by its entry point, as `clrs_data/clrs_text`."""

from typing import Any

import inspect_ai
from inspect_ai import dataset, scorer, solver

from clrs_data._harnesses._exam import marks, questions


@inspect_ai.task
def clrs_text(
    algorithms: Any,
    lengths: Any = None,
    count: int = 125,
    hints: bool = False,
    shots: int = 0,
    instruction: bool = False,
    seed: int = 3,
    short_floats: bool = False,
    reasoning: bool = False,
) -> Any:
    """CLRS-Text (Markeeva et al., 2024), with exact and valid accuracy by algorithm and length."""
    lengths = list(map(int, lengths)) if isinstance(lengths, list) else lengths  # -T gives texts.
    asked = questions(algorithms, lengths, count, hints, shots, instruction, seed, short_floats)
    samples = [dataset.Sample(x.pop("prompt"), target=x["answer"], metadata=x) for x in asked]
    return inspect_ai.Task(
        samples,
        solver=solver.generate(),
        scorer=[exact(reasoning), valid(reasoning)],
        config=inspect_ai.model.GenerateConfig(max_tokens=max(x["room"] for x in asked)),
        version=1,
    )


def _marking(name: str, reasoning: bool) -> Any:
    async def mark(state: Any, target: Any) -> Any:
        found = marks(state.metadata, state.output.completion, reasoning)
        return scorer.Score(value=found[name], answer=state.output.completion)

    return mark


_METRICS = [scorer.grouped(scorer.mean(), "group"), scorer.stderr()]


@scorer.scorer(_METRICS)
def exact(reasoning: bool) -> Any:
    return _marking("exact", reasoning)


@scorer.scorer(_METRICS)
def valid(reasoning: bool) -> Any:
    return _marking("valid", reasoning)
