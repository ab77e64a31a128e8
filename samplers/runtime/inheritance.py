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
      unrelated: The members that the promise says nothing about.
    """
    ancestors = [base for base in cls.__mro__[1:] if issubclass(base, root)]
    parent = next((base for base in ancestors if not inspect.isabstract(base)), None)
    if parent is None:
        return
    related = [name for name in dir(parent) if name not in unrelated and not name.startswith("__")]
    replaced = [name for name in related if _replaces_code(cls, parent, name)]
    promiser = owner_of(cls, promise)
    ahead_of_promiser = cls.__mro__[: cls.__mro__.index(promiser)]
    is_inherited = promiser in parent.__mro__
    if any(is_inherited or owner_of(cls, name) in ahead_of_promiser for name in replaced):
        setattr(cls, promise, getattr(root, promise))


def owner_of(cls: type, name: str) -> type:
    """The class whose body gives `cls` this attribute."""
    return next(base for base in cls.__mro__ if name in vars(base))


def _replaces_code(cls: type, parent: type, name: str) -> bool:
    """Whether the two classes differ in a member that is code, and not a constant.

    Code is whatever can be called, such as a jitted function, and any descriptor, such as a class
    method or a property.
    """
    old = inspect.getattr_static(parent, name)
    new = inspect.getattr_static(cls, name)
    is_code = any(callable(member) or hasattr(member, "__get__") for member in (old, new))
    return is_code and new is not old
