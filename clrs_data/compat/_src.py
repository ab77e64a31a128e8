"""The submodules again, where dm-clrs keeps them: `clrs._src.X` is `clrs_data.compat._src.X`."""

import sys

from clrs_data.compat import algorithms, clrs_text, dataset, evaluation, probing, samplers, specs

__all__ = ["algorithms", "clrs_text", "dataset", "evaluation", "probing", "samplers", "specs"]
__path__: list[str] = []  # This makes the module a package, from which submodules can be imported.


def _add_aliases() -> None:
    """Enters each submodule in `sys.modules` under this package too, where `import` finds it."""
    for name, module in list(sys.modules.items()):
        relative_name = name.removeprefix("clrs_data.compat.")
        if relative_name != name and relative_name.split(".")[0] in __all__:
            sys.modules[f"{__name__}.{relative_name}"] = module


_add_aliases()
