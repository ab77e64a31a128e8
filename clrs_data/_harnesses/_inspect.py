"""The task that Inspect finds by its entry point, as `clrs_data/clrs_text`."""

import copy

import inspect_ai
from inspect_ai import dataset, model, scorer, solver
from inspect_ai.model._generate_config import active_generate_config

from clrs_data._harnesses._exam import ends_on_a_value, marks, questions, room_within

# The first is the headline, in which each algorithm counts alike.
_METRICS = [
    scorer.grouped(scorer.mean(), "algo_name", all="groups"),
    scorer.grouped(scorer.mean(), "group", all=False),
]


@inspect_ai.task
def clrs_text(
    algorithms: str | list[str],
    lengths: int | list[int] | None = None,
    count: int = 125,
    hints: bool = False,
    shots: int = 0,
    instruction: bool = False,
    seed: int = 3,
    short_floats: bool = False,
    reasoning: bool = False,
) -> inspect_ai.Task:
    """CLRS-Text (Markeeva et al., 2024), with exact and valid accuracy by algorithm and length."""
    if isinstance(lengths, list):
        lengths = list(map(int, lengths))  # -T gives texts.
    asked = questions(
        algorithms, lengths, count, hints, shots, instruction, seed, short_floats, reasoning
    )
    samples = [dataset.Sample(x.pop("prompt"), target=x["answer"], metadata=x) for x in asked]
    return inspect_ai.Task(
        samples, solver=generate_greedily(), scorer=[exact(reasoning), valid(reasoning)], version=2
    )


@solver.solver
def generate_greedily() -> solver.Solver:
    """Generates greedily and with the question's room, unless the user has set otherwise."""

    async def solve(state: solver.TaskState, generate: solver.Generate) -> solver.TaskState:
        active = model.get_model()
        given = active.config.merge(active_generate_config())
        defaults = model.GenerateConfigArgs()
        if given.max_tokens is None:
            defaults["max_tokens"] = _room(active, state)
        if (given.temperature, given.top_k, given.top_p) != (None, None, None):
            return await generate(state, **defaults)
        if not _is_local(active):
            return await generate(state, temperature=0, **defaults)
        state.output = await _without_sampling(active).generate(
            state.messages, config=given.merge(defaults)
        )
        state.messages.append(state.output.message)
        return state

    return solve


def _without_sampling(local: model.Model) -> model.Model:
    """A copy of a local model that decodes greedily. Other tasks may be using the original.

    No setting of a call does that. A temperature of 0 is refused, and `top_k=1` samples among tied
    tokens, which are common in bfloat16.
    """
    greedy = copy.copy(local)
    greedy.api = copy.copy(local.api)
    greedy.api.do_sample = False
    return greedy


def _is_local(active: model.Model) -> bool:
    """Whether the model runs in this process, by the provider for Hugging Face."""
    return model.ModelName(active).api == "hf"


def _room(active: model.Model, state: solver.TaskState) -> int:
    """The question's room, within what is known of the model's limits."""
    room = state.metadata["room"]
    if _is_local(active):
        tokenizer = active.api.tokenizer
        tokens = tokenizer.encode(active.api.hf_chat(state.messages, []))
        return room_within(room, tokenizer.model_max_length, len(tokens))
    known = model.get_model_info(active) or model.ModelInfo()
    room = min(room, known.output_tokens or room)
    return room_within(room, known.context_length, len(state.input_text))


@scorer.scorer(_METRICS)
def exact(reasoning: bool) -> scorer.Scorer:
    """Whether the final answer is the record's, as `clrs_text.score` judges."""
    return _marking("exact", reasoning)


@scorer.scorer(_METRICS)
def valid(reasoning: bool) -> scorer.Scorer:
    """Whether the final answer is any right one, as `clrs_text.reward` judges."""
    return _marking("valid", reasoning)


def _marking(name: str, reasoning: bool) -> scorer.Scorer:
    """The scorer that gives one of the marks."""

    async def mark(state: solver.TaskState, target: scorer.Target) -> scorer.Score:
        completion = state.output.completion
        is_open = reasoning and not _is_stripped(state.output)
        value = marks(state.metadata, completion, is_open)[name]
        return scorer.Score(value=value, answer=completion)

    return mark


def _is_stripped(output: model.ModelOutput) -> bool:
    """Whether the provider has taken the reasoning out of the completion."""
    if output.empty:
        return False
    if any(isinstance(part, model.ContentReasoning) for part in output.message.content):
        return True
    return output.stop_reason == "stop" and ends_on_a_value(output.completion)
