"""Algorithms by name: the built-in ones, and those that users register."""

import itertools
import re
from typing import TypeVar

from clrs_data.samplers.algorithms._catalogue import BUILT_IN
from clrs_data.samplers.engine import Algorithm, PictureRoles, TextLayout
from clrs_data.samplers.runtime import checks
from clrs_data.specs import CLRS30, SPECS, Location, Stage, Type

AlgorithmClass = TypeVar("AlgorithmClass", bound=type[Algorithm])

_algorithms = {algorithm.name: algorithm for algorithm in BUILT_IN}


class UnknownAlgorithmError(NotImplementedError, ValueError):
    """A bad argument, which dm-clrs's callers catch as NotImplementedError."""


def lookup(name: str) -> Algorithm:
    if not isinstance(name, str) or name not in _algorithms:
        raise UnknownAlgorithmError(checks.unknown("algorithm", name, _algorithms))
    return _algorithms[name]


def algorithm_names() -> list[str]:
    """Every name that `make` takes, sorted: the built-in algorithms and the registered ones."""
    return sorted(_algorithms)


def is_built_in(algorithm: Algorithm) -> bool:
    """A user's subclass of a built-in one is not."""
    return algorithm in BUILT_IN


def built_in() -> dict[str, list[Algorithm]]:
    """The built-in algorithms by family, which is the folder that each is in."""
    families = itertools.groupby(BUILT_IN, lambda each: type(each).__module__.split(".")[-2])
    return {family: list(members) for family, members in families}


def register(algorithm: AlgorithmClass) -> AlgorithmClass:
    """A class decorator that makes an `Algorithm` available by its name.

    Registering a name again replaces it, as rerunning a notebook cell needs. Only the names in
    `SPECS` cannot be replaced.
    """
    if not (isinstance(algorithm, type) and issubclass(algorithm, Algorithm)):
        raise TypeError(f"register takes a subclass of Algorithm, got {algorithm!r}.")
    for attribute in ("name", "problem", "distribution"):
        if not hasattr(algorithm, attribute):
            raise TypeError(f"{algorithm.__name__} lacks the class attribute {attribute!r}.")
    name = algorithm.name
    if name in SPECS:
        raise ValueError(f"{name!r} is a built-in algorithm. Choose another name.")
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):  # It becomes the name of a folder.
        raise ValueError(f"{name!r} is not a valid name. Use letters, digits and underscores.")
    if algorithm.spec is Algorithm.spec:
        raise TypeError(f"{algorithm.__name__} lacks the class attribute 'spec'.")
    instance = algorithm()
    for probe, kind in instance.spec.items():
        if len(kind) != 3 or any(
            word not in list(words)
            for word, words in zip(kind, (Stage, Location, Type), strict=True)
        ):
            raise ValueError(f"{name}'s probe {probe!r} is {kind}. Give a (Stage, Location, Type).")
    for declaration, known in (
        ("text_layout", TextLayout.__annotations__),
        ("picture_roles", PictureRoles.__annotations__),
        ("split_lengths", CLRS30),
    ):
        for key in getattr(instance, declaration).keys() - known:
            raise ValueError(checks.unknown(f"key of {name}'s {declaration},", key, known))
    _algorithms[name] = instance
    return algorithm
