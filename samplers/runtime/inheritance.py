"""Keeps a subclass from inheriting what its parent declared about code that it has replaced."""

import inspect
from collections.abc import Collection


def withdraw_if_outdated(cls: type, root: type, promise: str, unrelated: Collection[str]) -> None:
    """Resets a class attribute to its default if `cls` has replaced code that it speaks of.

    An attribute such as `takes_padding` is a promise about a class's methods, helpers included. A
    subclass that replaces one of them, itself or by a mixin, keeps the promise only by making it
    again. What an abstract class declares is inherited: it binds whoever completes that class.

    Args:
      cls: The class that is being defined.
      root: The base class that has the attribute's default.
      promise: The attribute's name.
      unrelated: The methods that the promise says nothing about.
    """
    ancestors = [base for base in cls.__mro__[1:] if issubclass(base, root)]
    parent = next((base for base in ancestors if not inspect.isabstract(base)), None)
    if parent is None:
        return
    replaced = [
        name
        for name, method in inspect.getmembers(parent, inspect.isfunction)
        if name not in unrelated and not name.startswith("__") and getattr(cls, name) is not method
    ]
    promiser = _owner(cls, promise)
    ahead_of_promiser = cls.__mro__[: cls.__mro__.index(promiser)]
    is_inherited = promiser in parent.__mro__
    if any(is_inherited or _owner(cls, name) in ahead_of_promiser for name in replaced):
        setattr(cls, promise, getattr(root, promise))


def _owner(cls: type, name: str) -> type:
    """The class whose body gives `cls` this attribute."""
    return next(base for base in cls.__mro__ if name in vars(base))
