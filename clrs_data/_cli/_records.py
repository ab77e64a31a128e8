"""Files of CLRS-Text records."""

import itertools
import json
import pathlib
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from clrs_data._cli import _out
from clrs_data.records import TextLineDataset


def read_records(file: str, fields: Mapping[str, type]) -> Iterator[dict[str, Any]]:
    """From JSON Lines, gzipped if the name ends in .gz. Each record must have these fields."""
    return (record for _, record in numbered_records(file, fields))


def numbered_records(file: str, fields: Mapping[str, type]) -> Iterator[tuple[int, dict[str, Any]]]:
    lines = enumerate(TextLineDataset(file, "GZIP" if file.endswith(".gz") else ""), 1)
    number = 0
    for number, line in ((number, line) for number, line in lines if line.strip()):
        try:
            record = json.loads(line)
        except (RecursionError, ValueError) as error:
            raise ValueError(
                f"{file}, line {number}, is not JSON: {error}. Give a record a line."
            ) from None
        for name, kind in fields.items():
            if not (isinstance(record, dict) and name in record and isinstance(record[name], kind)):
                raise ValueError(
                    f"{file}, line {number}, lacks a proper {name!r}. Each needs {list(fields)}."
                )
        yield number, record
    if not number:
        raise ValueError(f"{file} has no records. Give one on each line.")


def write_like_dm_clrs(folder: pathlib.Path, records: Iterable[dict[str, Any]]) -> None:
    """A file for each algorithm, as `generate_clrs_text.py` writes it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, own in itertools.groupby(records, lambda record: record["algo_name"]):
        _out.write_lines(folder / f"{name}.json", _document(name, own))


def _document(name: str, records: Iterable[dict[str, Any]]) -> Iterator[str]:
    yield f'{{\n  "name": "clrs_text_{name}",\n  "examples": ['
    for number, record in enumerate(records):
        auxiliary = {field: record[field] for field in ("length", "seed", "use_hints")}
        example = {
            "auxiliary": auxiliary,
            "prompt": record["question"],
            "references": [record["answer"]],
        }
        yield f"{',' if number else ''}\n{textwrap.indent(json.dumps(example, indent=2), ' ' * 4)}"
    yield "\n  ]\n}"
