"""The task of lm-eval that clrs_text.yaml names."""

import collections
import inspect
import logging
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import datasets
from lm_eval.api.task import ConfigurableTask

from clrs_data._harnesses._exam import MARKS, ends_on_a_value, marks, questions, room_within

_NAME = "clrs_text"
_ROOM_SETTINGS = {"max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens"}
# A text may encode to fewer tokens than were generated, so this share of the room counts as all.
_FULL = 0.9


class _Mark(float):
    """A question's mark, which carries its algorithm to the headline."""

    algo_name: str


class ClrsText(ConfigurableTask):
    """CLRS-Text, with the options that the metadata gives under "clrs_text"."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        metadata = config.get("metadata") or {}  # The model's arguments are in there too.
        if _NAME not in metadata:
            raise ValueError(
                "Say what to ask, as in --metadata "
                """'{"clrs_text": {"algorithms": ["bfs"], "lengths": [4, 8]}}'."""
            )
        asked = questions(**metadata[_NAME])
        self._reasoning = bool(metadata[_NAME].get("reasoning"))
        self._strips_reasoning = metadata.get("think_end_token") is not None
        self._encode: Callable[[str], Sequence[object]] = list
        self._rooms: dict[str, int] = {}  # How many tokens a model may write, in each group.
        splits = datasets.DatasetDict(test=datasets.Dataset.from_list(asked))
        groups = dict.fromkeys(each[field] for each in asked for field in ("algo_name", "group"))
        aggregations: dict[str, object] = dict.fromkeys(MARKS, _mean_over_algorithms)
        aggregations |= {f"{group} {mark}": "mean" for group in groups for mark in MARKS}
        settings = {
            "task": _NAME,
            "custom_dataset": lambda **_: splits,
            "test_split": "test",
            "doc_to_text": "prompt",
            "doc_to_target": "answer",
            "num_fewshot": 0,  # lm-eval's own examples would be of any algorithm and length.
            "output_type": "generate_until",
            # A stop would apply inside reasoning too. Marking ignores any further question.
            "generation_kwargs": {"until": [], "do_sample": False},
            "process_results": self._marks,
            "metric_list": [
                {"metric": name, "aggregation": aggregation, "higher_is_better": True}
                for name, aggregation in aggregations.items()
            ],
            "metadata": metadata | {"version": 3},
        }
        super().__init__(config=settings)
        logging.getLogger("lm_eval.evaluator_utils").addFilter(_is_not_about_group_sizes)

    def build_all_requests(self, **options: object) -> None:
        """Builds the requests afresh, and gives each the room that the model's context allows."""
        # lm-eval keys its cache by the task's name, which runs with other questions share.
        super().build_all_requests(**options | {"cache_requests": False})
        # lm-eval shows a task nothing of the model, except as a variable of this method's caller.
        model = inspect.stack(0)[1].frame.f_locals.get("lm")
        self._strips_reasoning |= getattr(model, "think_end_token", None) is not None
        context = getattr(model, "max_length", None)
        self._encode = getattr(model, "tok_encode", list)
        # A group has one room, since lm-eval batches only requests with equal settings.
        longest = collections.defaultdict[str, int](int)
        for request in self.instances:
            text, _ = request.arguments
            tokens = self._count_tokens(text if isinstance(text, str) else request.doc["prompt"])
            longest[request.doc["group"]] = max(longest[request.doc["group"]], tokens)
        for request in self.instances:
            _, settings = request.arguments
            if isinstance(settings["until"], str):
                settings["until"] = [settings["until"]]
            group = request.doc["group"]
            if not settings.keys() & _ROOM_SETTINGS:
                settings["max_gen_toks"] = room_within(request.doc["room"], context, longest[group])
            self._rooms[group] = min(int(settings[x]) for x in settings.keys() & _ROOM_SETTINGS)

    def _count_tokens(self, text: str) -> int:
        """The text's tokens, or its characters where the model has no tokenizer."""
        tokens = self._encode(text)
        return len(text) if tokens == [text] else len(tokens)

    def _begins_in_reasoning(self, completion: str, group: str) -> bool:
        """Whether a completion counts only from the tag that closes its reasoning.

        lm-eval or a server may strip the reasoning with that tag, and lm-eval does not say why a
        model stopped. But a completion that fills its room has had nothing stripped from it.
        """
        if not (self._reasoning or self._strips_reasoning):
            return False
        if self._count_tokens(completion) >= _FULL * self._rooms[group]:
            return True
        return not (self._strips_reasoning or ends_on_a_value(completion))

    def _marks(self, doc: Mapping[str, Any], results: list[str]) -> dict[str, float]:
        """A question's marks, for the headline, for its algorithm and for its group."""
        completion = results[0]
        reasoning = self._begins_in_reasoning(completion, doc["group"])
        found: dict[str, float] = {}
        for name, value in marks(doc, completion, reasoning).items():
            mark = _Mark(value)
            mark.algo_name = doc["algo_name"]
            found[name] = mark
            found[f"{doc['algo_name']} {name}"] = value
            found[f"{doc['group']} {name}"] = value
        return found


def _mean_over_algorithms(all_marks: Iterable[_Mark]) -> float:
    """The mean of the algorithms' own means, however many questions each has."""
    by_algorithm = collections.defaultdict[str, list[float]](list)
    for mark in all_marks:
        by_algorithm[mark.algo_name].append(mark)
    return statistics.fmean(map(statistics.fmean, by_algorithm.values()))


def _is_not_about_group_sizes(record: logging.LogRecord) -> bool:
    """lm-eval warns, listing every group, that a group's mark covers only its own questions."""
    return not record.getMessage().startswith(f"[{_NAME}] Metrics were not scored on the same")
