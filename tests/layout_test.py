"""The folders: each imports only what an earlier one's `__init__.py` offers."""

import ast
import functools
import importlib
import re
import tomllib

from absl.testing import absltest, parameterized

from tests.child import ROOT

FOLDERS = [
    f"clrs_data.{name}"
    for name in (
        "specs",
        "samplers.runtime",
        "samplers.ops",
        "samplers.adjacency",
        "samplers.random",
        "samplers.engine",
        "samplers.distributions",
        "samplers.algorithms",
        "samplers.transforms",
        "samplers.sources",
        "_batches",
        "_graph_libraries",
        "_files",
        "_graph_files",
        "_scoring",
        "supervision",
        "augment",
        "_loading",
        "_checking",
        "records",
        "_storage",
        "clrs_text._printing",
        "clrs_text._marking",
        "clrs_text._tokens",
        "clrs_text._records",
        "clrs_text",
        "_harnesses",
        "compat",
        "_plot",
        "suites",
        "_cli",
    )
]
FACADES = ("clrs_data", "clrs_data.samplers")  # Their own modules may use any folder.


@functools.cache
def modules():
    """Each source file, by its module's name."""
    found = {}
    for top in ("clrs_data", "samplers", "specs"):
        prefix = () if top == "clrs_data" else ("clrs_data",)
        for path in (ROOT / top).rglob("*.py"):
            if top != "clrs_data" or path.relative_to(ROOT).parts[1] not in ("samplers", "specs"):
                parts = (*prefix, *path.relative_to(ROOT).with_suffix("").parts)
                found[".".join(parts).removesuffix(".__init__")] = path
    return found


def folder_of(module):
    return next((each for each in FOLDERS if f"{module}.".startswith(f"{each}.")), None)


def nodes(path, kind):
    return [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, kind)]


@functools.cache
def offered(folder):
    """A folder's `__all__` and its `import name as name`, or with no `__all__` all that it has."""
    path = modules()[folder]
    if not hasattr(module := importlib.import_module(folder), "__all__"):
        if path.name != "__init__.py":
            return {name for name in vars(module) if name[0] != "_"}
        own = {node.id for node in nodes(path, ast.Name) if isinstance(node.ctx, ast.Store)}
        return own | {alias.name for alias in nodes(path, ast.alias)}
    again = {alias.name for alias in nodes(path, ast.alias) if alias.asname == alias.name}
    return again | set(module.__all__)


def faults(module, path):
    own = folder_of(module)
    for node in nodes(path, ast.Import):
        yield from (f"imports {a.name} whole" for a in node.names if a.name.startswith("clrs_data"))
    for node in nodes(path, ast.ImportFrom):
        if node.level:
            yield "has a relative import"
            continue
        for name in (alias.name for alias in node.names if node.module.startswith("clrs_data")):
            other = folder_of(f"{node.module}.{name}")
            if other == own or (own is None and other == f"{node.module}.{name}"):
                continue
            if other is None or (own and FOLDERS.index(other) > FOLDERS.index(own)):
                yield f"imports {name} from {node.module}, which comes after it"
            elif node.module != other or name not in offered(other):
                yield f"imports {name} from {node.module}, which {other} does not offer"


class LayoutTest(parameterized.TestCase):
    def test_imports_run_one_way_and_take_only_what_is_offered(self):
        self.assertEmpty(
            [f"{name} {fault}" for name, path in modules().items() for fault in faults(name, path)]
        )

    def test_no_folder_touches_a_private_attribute_of_another(self):
        tuple_methods = {"_asdict", "_fields", "_make", "_replace"}
        defined, used = {}, []
        for name, path in modules().items():
            own = defined.setdefault(folder_of(name), set(tuple_methods))
            own |= {node.name for node in nodes(path, ast.FunctionDef)}
            for node in nodes(path, (ast.Name, ast.Attribute)):
                word = node.id if isinstance(node, ast.Name) else node.attr
                if isinstance(node.ctx, ast.Store):
                    own.add(word)
                elif re.fullmatch(r"(?!self\.\w+$).*\._[a-z]\w*", ast.unparse(node)):
                    used.append((name, word))
        self.assertEmpty([each for each in used if each[1] not in defined[folder_of(each[0])]])

    def test_every_package_is_placed_and_shipped(self):
        found = [name for name, path in modules().items() if path.name == "__init__.py"]
        self.assertCountEqual([name for name in found if not folder_of(name)], FACADES)
        settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
        self.assertCountEqual(settings["tool"]["setuptools"]["packages"], found)


if __name__ == "__main__":
    absltest.main()
