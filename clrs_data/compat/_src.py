"""The submodules again, where dm-clrs keeps them: `clrs._src.X` is `clrs_data.compat._src.X`."""

import sys

from clrs_data.compat import algorithms, clrs_text, dataset, evaluation, probing, samplers, specs

__all__ = ["algorithms", "clrs_text", "dataset", "evaluation", "probing", "samplers", "specs"]
__path__: list[str] = []

_PARENT = "clrs_data.compat."
for _name, _module in list(sys.modules.items()):
    if _name.startswith(_PARENT) and (_own := _name.removeprefix(_PARENT)).split(".")[0] in __all__:
        sys.modules[f"{__name__}.{_own}"] = _module
