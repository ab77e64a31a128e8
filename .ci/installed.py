"""The main job, run on an installed copy from outside the checkout."""

import importlib
import importlib.resources
import pkgutil
import sys

import clrs_data as cd

assert cd.__file__.startswith(sys.prefix), cd.__file__
for data in ("py.typed", "_harnesses/clrs_text.yaml"):
    assert importlib.resources.files(cd).joinpath(data).is_file(), data
for module in pkgutil.walk_packages(cd.__path__, "clrs_data."):
    try:
        importlib.import_module(module.name)
    except ModuleNotFoundError as error:
        assert error.name in ("inspect_ai", "lm_eval", "datasets"), error  # For their plug-ins.

_, chunk = next(cd.Loader(cd.make("quicksort", 8), batch_size=4, chunk_length=16))
assert chunk.features.is_first[0].tolist() == [1] * 4
assert cd.trace("insertion_sort", key=[3, 1, 2]).outputs[0].data.tolist() == [[2, 1, 1]]
cd.save_dataset("data", "bfs", "val", overwrite=True)
assert cd.create_dataset("data", "bfs", "val", 4)[1] == 32
