"""Algorithms by name: the built-in ones, and those that users register."""

import inspect
import itertools
import numbers
import re
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from clrs_data.samplers.algorithms._catalogue import BUILT_IN
from clrs_data.samplers.engine import Algorithm, Augmentation, Description, PictureRoles, TextLayout
from clrs_data.samplers.random import Distribution, option_names
from clrs_data.samplers.runtime import checks
from clrs_data.specs import CLRS30, SPECS, Location, Stage, Type

AlgorithmClass = TypeVar("AlgorithmClass", bound=type[Algorithm])

# `make` takes a distribution's options, and `trace` a problem's fields, beside these keywords.
MAKE_KEYWORDS = (
    *("name", "graph", "distribution"),
    *("random_pos", "pred_as_input", "permutations", "reverse_pointers"),
    *("sparse", "directed", "weight_levels", "weight_scale"),
)
TRACE_KEYWORDS = ("max_steps", "hints", "sparse", "weight_attribute")
# `Scores.result()` has these keys beside one for each output and hint.
_SCORE_KEYS = ("score", "exact", "valid")

_FLAG = (bool, "True or False")
_TUPLE = (tuple | list | set | frozenset, "a tuple")
_DICT = (Mapping, "a dict")
_METHOD = (Callable, "a method")
_KINDS_OF_ROLES = {
    "inputs": _METHOD,
    "fields": _METHOD,
    "preconditions": _TUPLE,
    "vector_inputs": _TUPLE,
    "is_degenerate": _METHOD,
    "has_degenerate_problems": _FLAG,
    "takes_padding": _FLAG,
    "padding_value": (numbers.Real, "a number"),
    "padded_fields": _DICT,
    "takes_edge_list": _FLAG,
    "two_way": _FLAG,
    "undirected_only": _FLAG,
    "masked_off_edges": _TUPLE,
    "pointers_along_edges": _TUPLE,
    "rests": _FLAG,
    "accepts": _METHOD,
    "unordered": _FLAG,
    "augmentation": (Augmentation, "an Augmentation"),
    "training_options": _DICT,
    "split_lengths": _DICT,
    "split_multiplier": (numbers.Integral, "an integer"),
    "description": _DICT,
    "text_layout": _DICT,
    "picture_roles": _DICT,
}
_KEYS_OF_ROLES: dict[str, Iterable[str]] = {
    "description": Description.__annotations__,
    "text_layout": TextLayout.__annotations__,
    "picture_roles": PictureRoles.__annotations__,
    "split_lengths": CLRS30,
}

_algorithms = {algorithm.name: algorithm for algorithm in BUILT_IN}


class UnknownAlgorithmError(NotImplementedError, ValueError):
    """A bad argument, which dm-clrs's callers catch as NotImplementedError."""


def lookup(name: str) -> Algorithm:
    """The algorithm of this name. A registered one hides a built-in one."""
    if not isinstance(name, str) or name not in _algorithms:
        raise UnknownAlgorithmError(checks.unknown("algorithm", name, _algorithms))
    return _algorithms[name]


def algorithm_names() -> list[str]:
    """Every name that `make` takes, sorted: the built-in algorithms and the registered ones."""
    return sorted(_algorithms)


def is_built_in(algorithm: Algorithm) -> bool:
    """Whether the algorithm comes with the package. A user's subclass of such a one does not."""
    return algorithm in BUILT_IN


def built_in() -> dict[str, list[Algorithm]]:
    """The built-in algorithms by family, which is the folder that each is in."""
    families = itertools.groupby(BUILT_IN, lambda each: type(each).__module__.split(".")[-2])
    return {family: list(members) for family, members in families}


def register(algorithm: AlgorithmClass) -> AlgorithmClass:
    """A class decorator that makes an `Algorithm` available by its name.

    Registering a name again replaces it, as rerunning a notebook cell needs. Only the names in
    `SPECS` cannot be replaced.

    The library keeps some names for itself: the members `n`, `capacity` and `augmentation`; the
    outputs and hints `score`, `exact` and `valid`; as options, the keywords of `make`; and as a
    problem's fields, the keywords of `trace`.

    Raises:
      TypeError: If a member is missing, or a role's name holds something of another kind.
      ValueError: If a probe, an option or a problem's field has a name that the library uses.
    """
    _require_core(algorithm)
    instance = algorithm()
    _require_valid_spec(instance)
    _require_valid_roles(instance)
    require_free_options(algorithm.distribution)
    _require_free_fields(instance)
    _algorithms[algorithm.name] = instance
    return algorithm


def require_free_options(distribution: type[Distribution]) -> None:
    """Refuses a distribution with an option that `make` would take for a keyword of its own."""
    taken = [name for name in option_names(distribution) if name in MAKE_KEYWORDS]
    if taken:
        raise ValueError(
            f"{distribution.__name__}'s option {taken[0]!r} is a keyword of make. Rename it."
        )


def _require_core(algorithm: type[Algorithm]) -> None:
    """Checks the four class attributes. `abc` checks the six methods."""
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
    distribution = algorithm.distribution
    if not (isinstance(distribution, type) and issubclass(distribution, Distribution)):
        raise TypeError(
            f"{name}'s distribution must be a subclass of Distribution, got {distribution!r}."
        )


def _require_valid_spec(algorithm: Algorithm) -> None:
    name = algorithm.name
    for probe, kind in algorithm.spec.items():
        if not _is_probe_kind(kind):
            raise ValueError(f"{name}'s probe {probe!r} is {kind}. Give a (Stage, Location, Type).")
        stage, _, _ = kind
        if probe in _SCORE_KEYS and stage != Stage.INPUT:
            raise ValueError(
                f"{name}'s {stage} {probe!r} has the name of a total in Scores.result(), which "
                "would hide its own score. Rename it."
            )


def _is_probe_kind(kind: Sequence[str]) -> bool:
    if len(kind) != 3:
        return False
    stage, location, type_ = kind
    return stage in list(Stage) and location in list(Location) and type_ in list(Type)


def _require_valid_roles(algorithm: Algorithm) -> None:
    """Refuses a role's name that a user has given to something else, or filled in wrongly."""
    name = algorithm.name
    for size in ("n", "capacity"):
        if hasattr(algorithm, size):
            raise TypeError(f"The library sets an algorithm's {size!r}. Rename {name}'s own.")
    for role, (kind, kind_in_words) in _KINDS_OF_ROLES.items():
        value = getattr(algorithm, role)
        if not isinstance(value, kind):  # type: ignore[arg-type]
            raise TypeError(
                f"{name}'s {role} must be {kind_in_words}, got {reprlib.repr(value)}. The library "
                "reads that name, so rename a member that means something else."
            )
    for role, known in _KEYS_OF_ROLES.items():
        unknown = [key for key in getattr(algorithm, role) if key not in known]
        if unknown:
            raise ValueError(checks.unknown(f"key of {name}'s {role},", unknown[0], known))


def _require_free_fields(algorithm: Algorithm) -> None:
    fields = inspect.signature(algorithm.problem).parameters
    taken = [field for field in fields if field in TRACE_KEYWORDS]
    if taken:
        raise ValueError(
            f"The field {taken[0]!r} of {algorithm.name}'s problem is a keyword of trace. "
            "Rename it."
        )
