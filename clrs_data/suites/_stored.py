"""Reads a report's JSON, of either version."""

import math
import warnings
from typing import Any

from clrs_data.samplers.algorithms import registry
from clrs_data.specs import Stage, Type
from clrs_data.suites import _published
from clrs_data.suites._rows import MEASURED_COLUMNS, Row

_REMEDY = "Give the file as save wrote it."


def rows_in(document: dict[str, Any]) -> list[Row]:
    """The rows, with NaN for null, and with the scores as the current version has them."""
    stored = document.get("rows")
    if not isinstance(stored, list) or not stored:
        raise ValueError(f"It has no rows. {_REMEDY}")
    rows = [_checked_row(number, row) for number, row in enumerate(stored)]
    if document.get("format_version") == 1:
        return [row | _score_from_version_1(row) for row in rows]
    return rows


def problems_in(document: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The settings of each split's problems, of which version 1 has none."""
    problems = document.get("problems", {})
    if not isinstance(problems, dict) or not all(isinstance(x, dict) for x in problems.values()):
        raise ValueError(f"Its problems are not settings by label. {_REMEDY}")
    return problems


def _checked_row(number: int, stored: object) -> Row:
    cells = stored.items() if isinstance(stored, dict) else ()
    row = {name: math.nan if cell is None else cell for name, cell in cells}
    texts = ["label", "algorithm"]
    numbers = ["samples", *MEASURED_COLUMNS]
    if _published.COLUMN in row:
        texts.append("category")
        numbers.append(_published.COLUMN)
    faulty = [name for name in texts if not isinstance(row.get(name), str)]
    faulty += [name for name in numbers if not isinstance(row.get(name), int | float)]
    if faulty:
        raise ValueError(f"Row {number} has no proper {faulty[0]!r}. {_REMEDY}")
    return row


def _score_from_version_1(row: Row) -> dict[str, float]:
    """The cells that change, since version 1 counted a scalar output as its squared error `e`.

    It counts as `1 / (1 + e)`. A mean of `e` and other outputs' scores cannot be taken apart.
    """
    name = row["algorithm"]
    if name not in registry.algorithm_names():
        raise ValueError(
            f"It is of version 1, where a score's meaning depends on the outputs of {name!r}. "
            "Register that algorithm first."
        )
    spec = registry.lookup(name).spec
    types = [type_ for stage, _, type_ in spec.values() if stage == Stage.OUTPUT]
    if Type.SCALAR not in types:
        return {}
    if len(types) > 1:
        warnings.warn(
            f"The stored score of {row['label']!r} mixes a squared error with other scores, so it "
            "loads as NaN. Its exact and valid are kept. Run the suite again for the score.",
            stacklevel=2,
        )
        return {"score": math.nan, "score_low": 0.0, "score_high": 1.0}
    return {
        "score": 1 / (1 + row["score"]),
        "score_low": 1 / (1 + row["score_high"]),
        "score_high": 1 / (1 + row["score_low"]),
    }
