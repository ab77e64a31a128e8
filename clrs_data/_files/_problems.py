"""Reads users' problems from JSON or JSON Lines."""

import collections
import json
import re
import sys
from typing import Any

from clrs_data._files._paths import local_path

_SPACE = re.compile(r"\s*")


def read_text(file: str) -> str:
    data = sys.stdin.buffer.read() if file == "-" else local_path(file).read_bytes()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise ValueError(f"{file} is not text in UTF-8: {error}. Save it as that.") from None


def read_problems(file: str, text: str) -> list[tuple[str, dict[str, Any]]]:
    """Each object in the file, or in a list at its top level, with where it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    problems = []
    try:
        start, end, line = 0, 0, 1
        while (next_start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            start, line = next_start, line + text.count("\n", start, next_start)
            value, end = decoder.raw_decode(text, start)
            where = f"{file}, line {line}"
            if isinstance(value, list):
                problems += [(f"{where}, item {i}", item) for i, item in enumerate(value)]
            else:
                problems.append((where, value))
    except (RecursionError, ValueError) as error:
        raise ValueError(f"{file} is not valid JSON or JSON Lines: {error}.") from None
    for where, problem in problems or [(file, None)]:
        if not isinstance(problem, dict):
            raise ValueError(
                f'{where}: expected an object of arguments, such as {{"key": [2, 1]}}.'
            )
    return problems


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in collections.Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {name!r} is given {count} times")
    return dict(pairs)
