"""MkDocs hooks: the API reference, and the examples that pages link to."""

import inspect
import pathlib
import re
from collections.abc import Iterator
from typing import Any

from mkdocs.structure.files import File

import clrs_data

_REPEATS = ("dataset", "samplers", "specs")  # Their names are at the top level too.


def on_files(files: Any, config: Any) -> None:
    root = pathlib.Path(config.docs_dir).parent
    for path in root.glob("examples/**/[!_]*.py"):
        source = f"# {path.name}\n\n````python\n{path.read_text('utf-8')}````\n"
        page = path.relative_to(root).with_suffix(".md").as_posix()
        files.append(File.generated(config, page, content=source))


def on_page_markdown(markdown: str, page: Any, **others: Any) -> str:
    if page.file.src_uri == "api.md":
        return "\n".join([markdown, *_directives(clrs_data)])
    return re.sub(r"\]\(\.\./(examples/[\w/]+)\.py\)", r"](\1.md)", markdown)


def _directives(module: Any) -> Iterator[str]:
    members = {name: getattr(module, name) for name in module.__all__ if name not in _REPEATS}
    yield f"\n## {module.__name__}\n"
    for name, member in sorted(members.items(), key=lambda item: item[0].lower()):
        if inspect.isfunction(member) or inspect.isclass(member):
            yield f"::: {module.__name__}.{name}\n"
    for member in filter(inspect.ismodule, members.values()):
        yield from _directives(member)
