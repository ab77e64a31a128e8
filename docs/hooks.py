"""MkDocs hooks: the API reference, and the examples that pages link to."""

import inspect
import json
import pathlib
import re
import tomllib
from collections.abc import Iterator
from types import ModuleType

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import clrs_data

_REPEATING_MODULES = ("dataset", "samplers", "specs")  # Their names are at the top level too.
_PAGES = tomllib.loads(pathlib.Path(__file__).with_name("api.toml").read_text("utf-8"))


def on_config(config: MkDocsConfig) -> None:
    """Adds the API reference to the navigation."""
    assert config.nav is not None
    config.nav.append({"API": ["api.md", *(f"api/{page}.md" for page in _PAGES)]})


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Generates a page for each example, and the pages of the API reference."""
    root = pathlib.Path(config.docs_dir).parent
    for path in root.glob("examples/**/[!_]*.py"):
        source = f"# {path.name}\n\n````python\n{path.read_text('utf-8')}````\n"
        page = path.relative_to(root).with_suffix(".md").as_posix()
        files.append(File.generated(config, page, content=source))
    for page, names in _names_by_page().items():
        parts = [f"# {_PAGES[page]['title']}"]
        parts += [_directive(name, heading=name) for name in names]
        for name, members in _PAGES[page].get("supporting", {}).items():
            parts.append(_directive(name, heading=name.rpartition(".")[2], members=members))
        files.append(File.generated(config, f"api/{page}.md", content="\n\n".join(parts)))


def on_page_markdown(markdown: str, page: Page, **others: object) -> str:
    """Lists the API's names on its first page, and points links to examples at their pages."""
    if page.file.src_uri == "api.md":
        return "\n\n".join([markdown, *_api_contents()])
    return re.sub(r"\]\(\.\./(examples/[\w/]+)\.py\)", r"](\1.md)", markdown)


def _directive(name: str, heading: str, **options: object) -> str:
    """The mkdocstrings block that documents one name in the package."""
    options |= {"heading": heading, "toc_label": heading}
    return f"::: clrs_data.{name}\n    options: {json.dumps(options)}"


def _api_contents() -> Iterator[str]:
    for page, names in _names_by_page().items():
        yield f"## [{_PAGES[page]['title']}](api/{page}.md)"
        yield ", ".join(f"[`{name}`][clrs_data.{name}]" for name in names)


def _names_by_page() -> dict[str, list[str]]:
    """The public names on each page. In api.toml a module stands for its names not listed apart."""
    public = set(_public_names(clrs_data))
    listed = {name for page in _PAGES.values() for name in page["names"]}
    unlisted = sorted(public - listed, key=str.lower)

    def expand(entry: str) -> list[str]:
        return [name for name in unlisted if name.startswith(f"{entry}.")] or [entry]

    names_by_page = {
        path: [name for entry in page["names"] for name in expand(entry)]
        for path, page in _PAGES.items()
    }
    documented = {name for names in names_by_page.values() for name in names}
    if documented != public:
        raise PluginError(f"docs/api.toml and the package differ on {sorted(documented ^ public)}.")
    return names_by_page


def _public_names(module: ModuleType, prefix: str = "") -> Iterator[str]:
    """The dotted names of the public functions and classes of a module and its submodules."""
    for name in module.__all__:
        member = getattr(module, name)
        if inspect.ismodule(member) and name not in _REPEATING_MODULES:
            yield from _public_names(member, f"{name}.")
        elif inspect.isfunction(member) or inspect.isclass(member):
            yield prefix + name
