"""Files of CLRS-Text records."""

import codecs
import itertools
import json
import pathlib
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from clrs_data._cli import _out
from clrs_data.records import TextLineDataset


def read_records(file: str, fields: Mapping[str, type]) -> Iterator[dict[str, Any]]:
    """From JSON Lines or one JSON array, gzipped if the name ends in .gz. Each has these fields."""
    return (record for _, record in placed_records(file, fields))


def placed_records(file: str, fields: Mapping[str, type]) -> Iterator[tuple[str, dict[str, Any]]]:
    """As `read_records`, with each record's place for messages, such as "a.jsonl, line 3"."""
    place = None
    for place, record in _json_values(file):
        for name, kind in fields.items():
            if not (isinstance(record, dict) and name in record and isinstance(record[name], kind)):
                raise ValueError(f"{place}, lacks a proper {name!r}. Each needs {list(fields)}.")
        yield place, record
    if place is None:
        raise ValueError(f"{file} has no records. Give one on each line, or an array of them.")


def _json_values(file: str) -> Iterator[tuple[str, Any]]:
    """The value on each line, or the items of the array that the file starts with."""
    # Lines are streamed, since a training set need not fit in memory.
    lines = iter(TextLineDataset(file, "GZIP" if file.endswith(".gz") else ""))
    is_first = True
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{file}, line {number}"
        if is_first and line.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"["):
            array = _decoded(b"\n".join([line, *lines]), place)
            yield from ((f"{file}, item {at}", item) for at, item in enumerate(array, 1))
        else:
            yield place, _decoded(line, place)
        is_first = False


def _decoded(text: bytes, place: str) -> Any:
    try:
        return json.loads(text)
    except (RecursionError, ValueError) as error:
        raise ValueError(
            f"{place}, is not JSON: {error}. Give a record a line, or one array of them."
        ) from None


def write_like_dm_clrs(folder: pathlib.Path, records: Iterable[dict[str, Any]]) -> None:
    """A file for each algorithm, as `generate_clrs_text.py` writes it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, own in itertools.groupby(records, lambda record: record["algo_name"]):
        _out.write_lines(folder / f"{name}.json", _document(name, own))


def _document(name: str, records: Iterable[dict[str, Any]]) -> Iterator[str]:
    """The lines of one algorithm's file, made a record at a time."""
    yield f'{{\n  "name": "clrs_text_{name}",\n  "examples": ['
    for number, record in enumerate(records):
        auxiliary = {field: record[field] for field in ("length", "seed", "use_hints")}
        example = {
            "auxiliary": auxiliary,
            "prompt": record["question"],
            "references": [record["answer"]],
        }
        separator = ",\n" if number else "\n"
        yield separator + textwrap.indent(json.dumps(example, indent=2), "    ")
    yield "\n  ]\n}"
