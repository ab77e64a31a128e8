"""A task as plain data, or as a line of text. `Task.from_config` describes both forms."""

import ast
import difflib
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import Options, Uniform
from clrs_data.samplers.runtime import checks
from clrs_data.samplers.sources._arguments import is_mapping
from clrs_data.samplers.sources._lengths import MOST_LENGTHS

Key = TypeVar("Key")

VERSION = 1
_VERSION_KEY = "format_version"

_MOST_CHARACTERS = 2**16
_MOST_VALUES = 2**16
_DEEPEST = 8
_SCALARS = (bool, int, float, str, type(None))
_WORDS = {"true": True, "false": False, "null": None}
_EXPONENT = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)[eE][-+]?\d+")  # PyYAML reads 1e-3 as text.
_EXAMPLE = "such as \"bfs(length=range(4, 17), graph='tree')\""


def to_config(arguments: Options) -> Options:
    """The config for these arguments of `make`."""
    config: Options = {_VERSION_KEY: VERSION, **arguments}
    if isinstance(config["length"], dict):  # JSON would turn its keys into strings.
        config["length"] = list(config["length"].items())
    return {name: _to_data(name, value) for name, value in config.items()}


def to_arguments(config: object) -> Options:
    """The arguments of `make` that a config or a text gives."""
    if isinstance(config, str):
        config = parsed(config)
    if not is_mapping(config):
        raise TypeError(
            f"A config is a dict or a text, {_EXAMPLE}, got {type(config).__name__}. For a file, "
            "pass what it holds."
        )
    given = dict(config.items())
    version = checks.integer(_VERSION_KEY, given.pop(_VERSION_KEY, VERSION), 1)
    if version > VERSION:
        raise ValueError(
            f"The config has {_VERSION_KEY} {version}, and this clrs-data reads up to version "
            f"{VERSION}. Upgrade clrs-data."
        )
    _require_key("name", given)
    registry.lookup(given["name"])  # A misspelt name is reported before a missing length.
    _require_key("length", given)
    counter = itertools.count()
    return {str(name): argument(name, value, counter) for name, value in given.items()}


def argument(name: str | None, value: object, budget: Iterator[int] | None = None) -> Any:
    """One of a config's values, as `make` takes it.

    `budget` is an `itertools.count` that a config's values share, so that their total is limited.
    """
    value = _from_data(value, itertools.count() if budget is None else budget)
    return _length_from_data(value) if name == "length" else value


def parsed(text: str) -> Options:
    """The config that a text stands for. Nothing in it is run."""
    tree = _syntax_tree(text)
    match tree:
        case ast.Name(name):
            return {"name": name}
        case ast.Call(ast.Name(name), [] | [_] as positional, keywords):
            pairs: list[tuple[str, object]] = []
            if name != "Task":  # A task's `repr` has the name among its keywords.
                pairs.append(("name", name))
            pairs += [("length", _evaluate(length, text)) for length in positional]
            pairs += _evaluate_keywords(keywords, text)
            return _unique_dict(pairs)
        case ast.Dict():
            return _evaluate(tree, text)
    raise _unreadable(text, "it is no name with arguments")


def _syntax_tree(text: str) -> ast.expr:
    """A text as a Python expression, once it is known to be within the limits."""
    if len(text) > _MOST_CHARACTERS:
        raise ValueError(f"A task's text may have {_MOST_CHARACTERS} characters. Shorten it.")
    steps = (1 if bracket in "([{" else -1 for bracket in re.findall(r"[][(){}]", text))
    if max(itertools.accumulate(steps), default=0) > _DEEPEST:
        raise _too_deep()
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (MemoryError, RecursionError):  # Python's own limits, which a chain of operators meets.
        raise _too_deep() from None
    except SyntaxError as error:
        raise _unreadable(text, error.msg) from None
    except ValueError as error:
        raise _unreadable(text, str(error)) from None


def _require_key(key: str, given: Options) -> None:
    """Refuses a config without this key, and names a misspelling of it if there is one."""
    if key in given:
        return
    near = difflib.get_close_matches(key, map(str, given), n=1)
    if near:
        raise ValueError(checks.unknown("option", near[0], [key]))
    raise ValueError(f"The task has no {key}. Write one {_EXAMPLE}.")


def _evaluate(node: ast.expr | None, text: str) -> Any:
    """The value of a literal in `text`. None stands for `**`, as it does in Python's `ast`."""
    match node:
        case ast.Constant(value) if isinstance(value, _SCALARS):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
            return -number
        case ast.Name(word):  # A bare word is a string, which spares a shell's user the quotes.
            return _WORDS.get(word, word)
        case ast.List(items) | ast.Tuple(items):
            return tuple(_evaluate(item, text) for item in items)
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return _unique_dict((_evaluate(key, text), _evaluate(x, text)) for key, x in pairs)
        case ast.Call(ast.Name(name), arguments, keywords):
            if name not in _FUNCTIONS:
                raise ValueError(checks.unknown("function", name, _FUNCTIONS))
            positional = [_evaluate(each, text) for each in arguments]
            return _call(name, positional, _unique_dict(_evaluate_keywords(keywords, text)))
    part = "**" if node is None else ast.get_source_segment(text.strip(), node)
    raise _unreadable(text, f"{part!r:.40} is no number, word, list, dict, range or Uniform")


def _evaluate_keywords(keywords: list[ast.keyword], text: str) -> list[tuple[str, object]]:
    pairs = []
    for keyword in keywords:
        if keyword.arg is None:
            raise _unreadable(text, "'**' is no number, word, list, dict, range or Uniform")
        pairs.append((keyword.arg, _evaluate(keyword.value, text)))
    return pairs


def _unique_dict(pairs: Iterable[tuple[Key, object]]) -> dict[Key, object]:
    """A dict of these pairs. A key that comes twice is refused."""
    found = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r} is given twice. Keep one.")
        found[key] = value
    return found


def _short_range(*bounds: int) -> range:
    values = range(*bounds)
    if values[MOST_LENGTHS:]:  # `len` would overflow on a huge range.
        raise ValueError(f"{values} has more than {MOST_LENGTHS} values. Give it a step.")
    return values


# What a text may call. In data, a call is written as {"range": [4, 17]}.
_FUNCTIONS: dict[str, Callable[..., object]] = {"Uniform": Uniform, "range": _short_range}


def _call(name: str, arguments: Any, keywords: Options) -> object:
    """The result of one of `_FUNCTIONS`, on arguments that may be of any type."""
    try:
        return _FUNCTIONS[name](*arguments, **keywords)
    except TypeError:
        raise TypeError(
            f"{name} needs its two ends, as in {name}(1, 9) or {{{name!r}: [1, 9]}}, got "
            f"{keywords or arguments!r:.80}."
        ) from None


def _to_data(name: str, value: object) -> object:
    """The value of the option `name` as numbers, strings, lists and dicts."""
    if isinstance(value, np.generic):
        value = value.item()
    would_be_read_as_number = isinstance(value, str) and _EXPONENT.fullmatch(value)
    if type(value) in _SCALARS and not would_be_read_as_number:
        return value
    if isinstance(value, Uniform):
        return {"Uniform": [value.low, value.high]}
    if isinstance(value, dict):
        return {key: _to_data(key, each) for key, each in value.items()}
    if isinstance(value, tuple | list | range):
        return [_to_data(name, each) for each in value]
    raise TypeError(
        f"A config holds plain data, so {name}={getattr(value, '__name__', value)} cannot be "
        "written. Store the task without it, and put it back with task.replace."
    )


def _from_data(value: object, counter: Iterator[int], depth: int = 1) -> object:
    """A config's value with tuples for its lists, since options must be hashable.

    Values are counted on the way, because YAML's aliases can expand without end.
    """
    if depth > _DEEPEST:
        raise _too_deep()
    if next(counter) >= _MOST_VALUES:
        raise ValueError(f"A config may hold {_MOST_VALUES} values. Shorten its lists.")
    if isinstance(value, str):
        return float(value) if _EXPONENT.fullmatch(value) else value
    if isinstance(value, Sequence) and not hasattr(value, "_fields"):  # A NamedTuple stays one.
        return tuple(_from_data(each, counter, depth + 1) for each in value)
    if not is_mapping(value):
        return value
    entries = {key: _from_data(each, counter, depth + 1) for key, each in value.items()}
    match list(entries.items()):
        case [(name, arguments)] if name in _FUNCTIONS:
            return _from_data(_call(name, arguments, {}), counter, depth)
    return entries


def _length_from_data(length: object) -> object:
    """The argument `length`. Weights come as pairs, or as a dict whose keys may be strings."""
    pairs = tuple(length.items()) if isinstance(length, dict) else length
    if not isinstance(pairs, tuple):
        return length
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in pairs):
        return length
    return _unique_dict((int(n) if str(n).isdecimal() else n, weight) for n, weight in pairs)


def _too_deep() -> ValueError:
    return ValueError(f"A task may be nested {_DEEPEST} deep, and this one is deeper. Flatten it.")


def _unreadable(text: str, reason: str) -> ValueError:
    return ValueError(f"Cannot read the task {text!r:.80}: {reason}. Write one {_EXAMPLE}.")
