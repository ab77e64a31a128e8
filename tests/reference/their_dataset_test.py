"""dm-clrs's own dataset_test.py, read from the installed package, with our imports."""

import importlib.resources

_source = importlib.resources.files("clrs._src").joinpath("dataset_test.py").read_text("utf-8")
_ported = _source.replace("from clrs._src import", "from clrs_data import")
assert "clrs._src" in _source and "clrs._src" not in _ported
exec(compile(_ported, "dm-clrs/dataset_test.py", "exec"), globals())
