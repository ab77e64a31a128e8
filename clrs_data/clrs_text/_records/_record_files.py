"""The formats of a corpus's files. Each is written a few records at a time."""

import json
import pathlib
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import TypeAlias

from clrs_data.clrs_text._records._excluding import Record
from clrs_data.samplers.runtime import checks

Writer: TypeAlias = Callable[[Iterable[Record], pathlib.Path], None]

FILE_FORMATS = ("parquet", "jsonl")

# A group of Parquet rows ends at so many records or characters of `text`, whichever comes first.
_GROUP_RECORDS = 2**13
_GROUP_CHARACTERS = 2**22
_COLUMN_TYPES = {
    "id": "int64",
    "text": "string",
    "question": "string",
    "answer": "string",
    "algo_name": "string",
    "length": "int64",
    "use_hints": "bool",
}


def writer_of(file_format: str) -> Writer:
    """The function that writes records in a format, once it is known that it can."""
    if file_format not in FILE_FORMATS:
        raise ValueError(checks.unknown("format", file_format, FILE_FORMATS))
    if file_format == "jsonl":
        return _write_json_lines
    _import_pyarrow()
    return _write_parquet


def _write_json_lines(records: Iterable[Record], path: pathlib.Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in records)


def _write_parquet(records: Iterable[Record], path: pathlib.Path) -> None:
    pyarrow = _import_pyarrow()
    schema = pyarrow.schema(_COLUMN_TYPES.items())
    short_columns = ["id", "algo_name", "length", "use_hints"]
    with pyarrow.parquet.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=["algo_name", "length"],
        write_statistics=short_columns,  # Those of a text would repeat two whole texts.
    ) as writer:
        for group in _row_groups(records):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))


def _row_groups(records: Iterable[Record]) -> Iterator[list[Record]]:
    group: list[Record] = []
    characters = 0
    for record in records:
        group.append(record)
        characters += len(record["text"])
        if len(group) == _GROUP_RECORDS or characters >= _GROUP_CHARACTERS:
            yield group
            group = []
            characters = 0
    if group:
        yield group


def _import_pyarrow() -> ModuleType:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise ImportError(
            "Parquet needs pyarrow. Run pip install 'clrs-data[parquet]', or use the format jsonl."
        ) from error
    return pyarrow
