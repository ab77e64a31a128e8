"""MkDocs hooks: the API reference, and the examples that pages link to."""

import inspect
import pathlib
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File

import clrs_data

_REPEATS = ("dataset", "samplers", "specs")  # Their names are at the top level too.
_GROUPS = tomllib.loads(pathlib.Path(__file__).with_name("api.toml").read_text("utf-8"))


def on_config(config: Any) -> None:
    config.nav.append({"API": ["api.md", *(f"api/{page}.md" for page in _GROUPS)]})


def on_files(files: Any, config: Any) -> None:
    root = pathlib.Path(config.docs_dir).parent
    for path in root.glob("examples/**/[!_]*.py"):
        source = f"# {path.name}\n\n````python\n{path.read_text('utf-8')}````\n"
        page = path.relative_to(root).with_suffix(".md").as_posix()
        files.append(File.generated(config, page, content=source))
    for page, names in _names_by_page().items():
        parts = [f"# {_GROUPS[page]['title']}", *map(_directive, names)]
        files.append(File.generated(config, f"api/{page}.md", content="\n\n".join(parts)))


def on_page_markdown(markdown: str, page: Any, **others: Any) -> str:
    if page.file.src_uri == "api.md":
        return "\n\n".join([markdown, *_contents()])
    return re.sub(r"\]\(\.\./(examples/[\w/]+)\.py\)", r"](\1.md)", markdown)


def _directive(name: str) -> str:
    return f"::: clrs_data.{name}\n    options: {{heading: {name}, toc_label: {name}}}"


def _contents() -> Iterator[str]:
    for page, names in _names_by_page().items():
        yield f"## [{_GROUPS[page]['title']}](api/{page}.md)"
        yield ", ".join(f"[`{name}`][clrs_data.{name}]" for name in names)


def _names_by_page() -> dict[str, list[str]]:
    public = list(_public_names(clrs_data))
    listed = {name for group in _GROUPS.values() for name in group["names"]}
    rest = sorted(set(public) - listed, key=str.lower)

    def expanded(name: str) -> list[str]:
        return [each for each in rest if each.startswith(f"{name}.")] or [name]

    pages = {
        page: [each for name in group["names"] for each in expanded(name)]
        for page, group in _GROUPS.items()
    }
    if differing := set(public) ^ {name for names in pages.values() for name in names}:
        raise PluginError(f"docs/api.toml and the package differ on {sorted(differing)}.")
    return pages


def _public_names(module: Any, prefix: str = "") -> Iterator[str]:
    for name in module.__all__:
        member = getattr(module, name)
        if inspect.ismodule(member) and name not in _REPEATS:
            yield from _public_names(member, f"{name}.")
        elif inspect.isfunction(member) or inspect.isclass(member):
            yield prefix + name
