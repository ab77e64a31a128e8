"""The task that clrs_text.yaml names."""

import copy
from typing import Any

import datasets
from lm_eval.api.task import ConfigurableTask

from clrs_data._harnesses._exam import marks, next_question, questions

_SETTINGS = {
    "task": "clrs_text",
    "output_type": "generate_until",
    "test_split": "test",
    "doc_to_text": "prompt",
    "doc_to_target": "answer",
    "num_fewshot": 0,  # lm-eval's own examples would be of any algorithm and length.
    "generation_kwargs": {"until": [], "do_sample": False},
    "metric_list": [
        {"metric": name, "aggregation": "mean", "higher_is_better": True}
        for name in ("exact", "valid")
    ],
}


class ClrsText(ConfigurableTask):
    def __init__(self, config: dict[str, Any]) -> None:
        metadata = config.get("metadata") or {}
        if "clrs_text" not in metadata:  # The model's arguments are in there too.
            raise ValueError(
                "Say what to ask, as in --metadata "
                """'{"clrs_text": {"algorithms": ["bfs"], "lengths": [4, 8]}}'."""
            )
        options = dict(metadata["clrs_text"])
        self._reasoning = options.pop("reasoning", False)
        asked = datasets.DatasetDict(test=datasets.Dataset.from_list(questions(**options)))
        own = {
            "custom_dataset": lambda **_: asked,
            "process_results": self._marks,
            "metadata": metadata | {"version": 1},
        }
        super().__init__(config=copy.deepcopy(_SETTINGS) | own)

    def construct_requests(self, doc: dict[str, Any], ctx: Any, **options: Any) -> Any:
        request = super().construct_requests(doc, ctx, **options)
        settings = request.arguments[1]
        settings["until"] = [*settings["until"], next_question(doc)]
        if "max_new_tokens" not in settings:
            settings.setdefault("max_gen_toks", doc["room"])
        return request

    def _marks(self, doc: dict[str, Any], results: list[str]) -> dict[str, float]:
        found = marks(doc, results[0], self._reasoning)
        return found | {f"{doc['group']} {name}": mark for name, mark in found.items()}
