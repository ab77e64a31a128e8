"""Reads a user's text file, and the objects in JSON or JSON Lines."""

import collections
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import filetype

from clrs_data._files._paths import local_path
from clrs_data.samplers.runtime import memory

_NOT_SPACE = re.compile(r"\S")
_BYTES_PER_LETTER = 64  # About what reading an edge list takes at its peak.
# The other kinds that `filetype` knows include some that plain text can start like, such as "MZ".
_ARCHIVES = ("zip", "xlsx", "xls", "ods", "tar", "bz2", "xz", "zst", "7z", "rar")


def read_text(file: str, encoding_of: Callable[[bytes], str | None] = lambda data: None) -> str:
    """The text of a file, or of standard input for `-`. Either may be gzipped.

    The encoding is UTF-8, UTF-16 or UTF-32, unless `encoding_of` finds that the format names one.
    """
    data = sys.stdin.buffer.read() if file == "-" else local_path(file).read_bytes()
    if filetype.guess_extension(data) == "gz":
        data = _decompress(file, data)
    kind = filetype.guess_extension(data)
    if kind in _ARCHIVES:
        raise ValueError(f"{file} is a {kind} file. Give the text that it holds, plain or in gzip.")
    try:
        text = data.decode(encoding_of(data) or json.detect_encoding(data))
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"{file} cannot be read as text: {error}. Save it as UTF-8.") from None
    if not text.strip():
        raise ValueError(f"{file} is empty. Check the step that wrote it.")
    return text


def _decompress(file: str, data: bytes) -> bytes:
    """Unpacks gzip. The size is measured first, so that a file which is refused is never held."""
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while stream.read(2**20):
                request = f"Reading {file}, which unpacks to {stream.tell():,} bytes or more,"
                memory.require(_BYTES_PER_LETTER * stream.tell(), request, "Give a smaller file")
            stream.seek(0)
            return stream.read()
    except (EOFError, OSError, zlib.error) as error:
        raise ValueError(f"{file} is a damaged gzip file: {error}. Fetch it again.") from None


def read_problems(file: str, text: str) -> list[tuple[str, dict[str, Any]]]:
    """Each object in the text, or in a list at its top level, after words for where it starts."""
    try:
        values = list(_top_level_values(file, text))
    except (RecursionError, ValueError) as error:
        raise ValueError(f"{file} is not valid JSON or JSON Lines: {error}.") from None
    problems = []
    for where, value in values or [(file, None)]:
        if not isinstance(value, dict):
            raise ValueError(
                f'{where}: expected an object of arguments, such as {{"key": [2, 1]}}.'
            )
        problems.append((where, value))
    return problems


def _top_level_values(file: str, text: str) -> Iterator[tuple[str, object]]:
    """The JSON values that follow one another in the text, with the items in place of a list."""
    decoder = json.JSONDecoder(object_pairs_hook=distinct_keys)
    line = 1
    counted = 0  # The position up to which lines have been counted.
    start = _NOT_SPACE.search(text)
    while start is not None:
        line += text.count("\n", counted, start.start())
        counted = start.start()
        value, end = decoder.raw_decode(text, start.start())
        if isinstance(value, list):
            for number, item in enumerate(value):
                yield f"{file}, line {line}, item {number}", item
        else:
            yield f"{file}, line {line}", value
        start = _NOT_SPACE.search(text, end)


def distinct_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A JSON object as a dict. It refuses a repeated key, of which `json` would keep the last."""
    members = dict(pairs)
    if len(members) < len(pairs):
        name, count = collections.Counter(name for name, _ in pairs).most_common(1)[0]
        raise ValueError(f"the key {name!r} is given {count} times")
    return members
