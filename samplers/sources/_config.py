"""A task as plain data, or as a line of text. docs/configuration.md describes both forms."""

import ast
import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import Uniform
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources._options import MOST_LENGTHS, is_mapping

VERSION, _VERSION_KEY = 1, "format_version"

_MOST_CHARACTERS, _MOST_VALUES, _DEEPEST = 2**16, 2**16, 8
_SCALARS = (bool, int, float, str, type(None))
_WORDS = {"true": True, "false": False, "null": None}
_EXPONENT = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)[eE][-+]?\d+")  # PyYAML reads 1e-3 as text.
_EXAMPLE = "such as \"bfs(length=range(4, 17), graph='tree')\""


def written(arguments: dict[str, Any]) -> dict[str, Any]:
    """The config for these arguments of `make`."""
    config = {_VERSION_KEY: VERSION} | arguments
    if isinstance(config["length"], dict):  # JSON would turn its keys into strings.
        config["length"] = list(config["length"].items())
    return {name: _plain(name, value) for name, value in config.items()}


def read(config: Any) -> dict[str, Any]:
    """The arguments of `make` that a config or a text gives."""
    config = parsed(config) if isinstance(config, str) else config
    if not is_mapping(config):
        raise TypeError(
            f"A config is a dict or a text, {_EXAMPLE}, got {type(config).__name__}. For a file, "
            "pass what it holds."
        )
    given, budget = dict(config.items()), iter(range(_MOST_VALUES))
    if (version := checks.integer(_VERSION_KEY, given.pop(_VERSION_KEY, VERSION), 1)) > VERSION:
        raise ValueError(
            f"The config has {_VERSION_KEY} {version}, and this clrs-data reads up to version "
            f"{VERSION}. Upgrade clrs-data."
        )
    _require("name", given)
    registry.lookup(given["name"])
    _require("length", given)
    return {str(name): argument(name, value, budget) for name, value in given.items()}


def argument(name: str | None, value: Any, budget: Iterator[int] | None = None) -> Any:
    """One of a config's values, as `make` takes it."""
    value = _value(value, budget or iter(range(_MOST_VALUES)))
    return _length(value) if name == "length" else value


def parsed(text: str) -> dict[str, Any]:
    """The config that a text stands for. Nothing in it is run."""
    if len(text) > _MOST_CHARACTERS:
        raise ValueError(f"A task's text may have {_MOST_CHARACTERS} characters. Shorten it.")
    steps = (1 if bracket in "([{" else -1 for bracket in re.findall(r"[][(){}]", text))
    if max(itertools.accumulate(steps), default=0) > _DEEPEST:
        raise _too_deep()
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except (MemoryError, RecursionError):  # Python's own limits, which a chain of operators meets.
        raise _too_deep() from None
    except (SyntaxError, ValueError) as error:
        raise _unreadable(text, getattr(error, "msg", error)) from None
    match tree:
        case ast.Name(name):
            return {"name": name}
        case ast.Call(ast.Name(name), [] | [_] as lengths, keywords):
            named = [] if name == "Task" else [("name", name)]  # A task's `repr` will do.
            sized = [("length", _literal(length, text)) for length in lengths]
            return _unique([*named, *sized, *_keywords(keywords, text)])
        case ast.Dict():
            return _literal(tree, text)
    raise _unreadable(text, "it is no name with arguments")


def _require(key: str, given: dict[Any, Any]) -> None:
    if key not in given:
        for near in difflib.get_close_matches(key, map(str, given), n=1):
            raise ValueError(checks.unknown("option", near, [key]))
        raise ValueError(f"The task has no {key}. Write one {_EXAMPLE}.")


def _literal(node: ast.expr | None, text: str) -> Any:
    match node:
        case ast.Constant(value) if isinstance(value, _SCALARS):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
            return -number
        case ast.Name(word):  # It spares a shell's user the quotes.
            return _WORDS.get(word, word)
        case ast.List(items) | ast.Tuple(items):
            return tuple(_literal(item, text) for item in items)
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return _unique([(_literal(key, text), _literal(x, text)) for key, x in pairs])
        case ast.Call(ast.Name(name), arguments, keywords):
            if name not in _CALLS:
                raise ValueError(checks.unknown("function", name, _CALLS))
            given = [_literal(each, text) for each in arguments]
            return _called(name, given, _unique(_keywords(keywords, text)))
    part = ast.get_source_segment(text.strip(), node) if node else "**"
    raise _unreadable(text, f"{part!r:.40} is no number, word, list, dict, range or Uniform")


def _keywords(keywords: list[ast.keyword], text: str) -> list[tuple[Any, Any]]:
    return [(each.arg, _literal(each.value if each.arg else None, text)) for each in keywords]


def _unique(pairs: Sequence[Any]) -> dict[Any, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r} is given twice. Keep one.")
        found[key] = value
    return found


def _range(*bounds: int) -> range:
    if (values := range(*bounds))[MOST_LENGTHS:]:
        raise ValueError(f"{values} has more than {MOST_LENGTHS} values. Give it a step.")
    return values


_CALLS: dict[str, Any] = {"Uniform": Uniform, "range": _range}  # In data, {"range": [4, 17]}.


def _called(name: str, arguments: Any, keywords: dict[str, Any]) -> Any:
    try:
        return _CALLS[name](*arguments, **keywords)
    except TypeError:
        raise TypeError(
            f"{name} needs its two ends, as in {name}(1, 9) or {{{name!r}: [1, 9]}}, got "
            f"{keywords or arguments!r:.80}."
        ) from None


def _plain(name: str, value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if type(value) in _SCALARS and not (isinstance(value, str) and _EXPONENT.fullmatch(value)):
        return value
    if isinstance(value, Uniform):
        return {"Uniform": [value.low, value.high]}
    if isinstance(value, dict):
        return {key: _plain(key, each) for key, each in value.items()}
    if isinstance(value, tuple | list | range):
        return [_plain(name, each) for each in value]
    raise TypeError(
        f"A config holds plain data, so {name}={getattr(value, '__name__', value)} cannot be "
        "written. Store the task without it, and put it back with task.replace."
    )


def _value(value: Any, budget: Iterator[int], depth: int = 1) -> Any:
    """Hashable, as options must be. YAML's aliases can make a short file huge, or endless."""
    if depth > _DEEPEST:
        raise _too_deep()
    if next(budget, None) is None:
        raise ValueError(f"A config may hold {_MOST_VALUES} values. Shorten its lists.")
    if isinstance(value, str):
        return float(value) if _EXPONENT.fullmatch(value) else value
    if isinstance(value, Sequence) and not hasattr(value, "_fields"):
        return tuple(_value(each, budget, depth + 1) for each in value)
    if not is_mapping(value):
        return value
    entries = {key: _value(each, budget, depth + 1) for key, each in value.items()}
    match list(entries.items()):
        case [(name, arguments)] if name in _CALLS:
            return _value(_called(name, arguments, {}), budget, depth)
    return entries


def _length(length: Any) -> Any:
    """Weights come as pairs, or as a dict whose keys JSON may have turned into strings."""
    pairs = tuple(length.items()) if isinstance(length, dict) else length
    if not (isinstance(pairs, tuple) and all(isinstance(x, tuple) and len(x) == 2 for x in pairs)):
        return length
    return _unique([(int(n) if str(n).isdecimal() else n, weight) for n, weight in pairs])


def _too_deep() -> ValueError:
    return ValueError(f"A task may be nested {_DEEPEST} deep, and this one is deeper. Flatten it.")


def _unreadable(text: str, reason: Any) -> ValueError:
    return ValueError(f"Cannot read the task {text!r:.80}: {reason}. Write one {_EXAMPLE}.")
