"""The arguments of `trace`: their forms, and their conversion to NumPy."""

import inspect
import reprlib
from typing import Any, NoReturn

import jax
import numpy as np

from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.runtime import checks
from clrs_data.specs import NODE_AXES, Location, Stage, Type

_FORMS = ("a number", "a list of numbers", "a matrix", "a matrix of one-hot lists")
_FLOAT32_MAX = float(np.finfo(np.float32).max)


class Argument:
    """One argument of `trace`. One that is no input probe is a string of symbols."""

    def __init__(self, algorithm: Algorithm, name: str) -> None:
        stage, location, type_ = algorithm.spec.get(name, (None, Location.NODE, Type.SCALAR))
        self.name = name
        self.is_string = stage != Stage.INPUT
        self.type_ = Type.SCALAR if self.is_string else type_
        self.node_axes = 0 if self.is_string or type_ == Type.MASK_ONE else NODE_AXES[location]
        self.rank = self.node_axes + (self.is_string or type_ == Type.CATEGORICAL)

    def is_batch(self, value: Any) -> bool:
        depth = 0
        while isinstance(value, list | tuple) and value and depth <= self.rank:
            value, depth = value[0], depth + 1
        if isinstance(value, str):
            return depth + self.is_string > self.rank
        return depth + (1 if isinstance(value, list | tuple) else np.ndim(value)) > self.rank

    def numbers(self, value: Any) -> Any:
        """One problem's value as float64, or as it is if it is text."""
        if self.is_string and isinstance(value, str):
            return value
        try:
            array = np.asarray(value)
        except ValueError:
            raise ValueError(
                f"{self.name} has rows of different lengths. Make them equal."
            ) from None
        if array.size == 0:
            raise ValueError(f"{self.name} is empty. Give at least one value.")
        if array.ndim != self.rank:
            raise ValueError(
                f"{self.name} must be {_FORMS[self.rank]}, or a batch of such, but has shape "
                f"{array.shape} and dtype {array.dtype}."
            )
        if array.dtype.kind not in "biuf":
            self._refuse_entries(np.asarray(value, object))
        numbers = array.astype(np.float64, copy=False)
        if (unfit := ~(np.abs(numbers) <= _FLOAT32_MAX)).any():
            raise ValueError(
                f"{self._entry(unfit)} is {numbers[unfit][0]}. Use finite values that fit float32, "
                "with no NaN; a missing edge is 0."
            )
        if array.dtype.kind in "iu" and (unfit := np.abs(numbers) >= 2**53).any():
            raise ValueError(f"{self._entry(unfit)} is not exact in float64. Use smaller integers.")
        if self.node_axes == 2 and array.shape[0] != array.shape[1]:
            raise ValueError(f"{self.name} must be square, but has shape {array.shape}.")
        return numbers

    def typed(self, numbers: Any, num_nodes: int) -> Any:
        """Nodes as int32 and masks as booleans."""
        if self.type_ not in (Type.MASK_ONE, Type.POINTER, Type.MASK):
            return numbers
        choices = 2 if self.type_ == Type.MASK else num_nodes
        if (unfit := ~np.isin(numbers, range(choices))).any():
            raise ValueError(
                f"{self._entry(unfit)} is {numbers[unfit][0]:g}, which is out of range. "
                f"Use a whole number from 0 to {choices - 1}."
            )
        return numbers.astype(bool if self.type_ == Type.MASK else np.int32)

    def _refuse_entries(self, entries: np.ndarray) -> NoReturn:
        unfit = np.vectorize(lambda entry: np.asarray(entry).dtype.kind not in "biuf")(entries)
        if not unfit.any():
            raise ValueError(f"{self.name} has no numeric dtype. Convert it with astype(float).")
        raise ValueError(
            f"{self._entry(unfit)} is {reprlib.repr(entries[unfit][0])}. Use a float or an "
            "integer below 2**53, without quotes; a missing edge is 0."
        )

    def _entry(self, mask: np.ndarray) -> str:
        return self.name + "".join(f"[{index}]" for index in np.argwhere(mask)[0])


def arguments_of(algorithm: Algorithm, given: dict[str, Any]) -> list[Argument]:
    names = list(inspect.signature(algorithm.problem).parameters)
    takes = f"{algorithm.name} takes {', '.join(names)}."
    for name in given.keys() - names:
        raise TypeError(f"{checks.unknown('argument', name, names)} {takes}")
    for name in set(names) - given.keys():
        raise TypeError(f"The argument {name!r} is missing. {takes}")
    return [Argument(algorithm, name) for name in names]


def unbatched(arguments: list[Argument], given: dict[str, Any]) -> list[dict[str, Any]]:
    batches = {each.name: given[each.name] for each in arguments if each.is_batch(given[each.name])}
    batches = {
        name: np.asarray(batch) if isinstance(batch, jax.Array) else batch
        for name, batch in batches.items()
    }
    sizes = {name: len(batch) for name, batch in batches.items()}
    if len(set(sizes.values())) > 1 or 0 in sizes.values():
        raise ValueError(f"The batch sizes are {sizes}. Make them equal, and at least 1.")
    return [
        given | dict(zip(batches, each, strict=True))
        for each in zip(*batches.values(), strict=True)
    ] or [given]


def posed(algorithm: Algorithm, arguments: list[Argument], sample: dict[str, Any]) -> Any:
    values = {each.name: each.numbers(sample[each.name]) for each in arguments}
    n = max((len(values[each.name]) for each in arguments if each.node_axes), default=0)
    return algorithm.problem(**{each.name: each.typed(values[each.name], n) for each in arguments})
