"""The formats of graph files, and how a file's is recognised."""

import pathlib
import re
from collections.abc import Callable
from typing import NamedTuple

from clrs_data._files import read_text
from clrs_data._graph_files import (
    _adjacency_list,
    _dimacs,
    _edge_list,
    _gml,
    _graphml,
    _konect,
    _matrix_market,
    _networkx_edge_list,
    _node_link_json,
)
from clrs_data._graph_files._listing import Choices, Listing


class Format(NamedTuple):
    """A format's name in messages, its reader, and which of `columns` and `header` it takes."""

    title: str
    read: Callable[[str, Choices], Listing]
    flags: tuple[str, ...] = ()


FORMATS = {
    "edgelist": Format("an edge list", _edge_list.read, ("columns", "header")),
    "csv": Format("CSV", _edge_list.read, ("columns", "header")),
    "networkx": Format("NetworkX's edge list", _networkx_edge_list.read),
    "konect": Format("KONECT", _konect.read),
    "adjlist": Format("an adjacency list", _adjacency_list.read, ("header",)),
    "mtx": Format("Matrix Market", _matrix_market.read),
    "dimacs": Format("DIMACS", _dimacs.read),
    "graphml": Format("GraphML", _graphml.read),
    "gml": Format("GML", _gml.read),
    "json": Format("node-link JSON", _node_link_json.read, ("columns",)),
}
# How each format starts, after any comments. Those that are not in FORMATS are refused by name.
_STARTS = {
    "mtx": r"%+MatrixMarket",
    "konect": r"%\s*(a?sym|bip)([ \t]+[a-z]+)?\s*$",
    "dimacs": r"(c\b.*\s++)*+p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+\s*$",
    "GEXF": r"(<[?!][^>]*>\s*)*+<gexf",
    "TNTP": r"<NUMBER OF ",
    "graphml": r"<\?xml|<!|<graphml",
    "gml": r"((Creator|Version)\b.*\s++)*+graph\s*\[",
    "json": r'\{\s*"',
    "Pajek": r"\*(vertices|network)\b",
    "adjlist": _adjacency_list.NETWORKX_STAMP,
    "Graphviz DOT": r'(/\*[^*]*\*/\s*)*+(strict\s+)?(di)?graph\s*+(\w+|"[^"]*")?\s*\{',
    "GDF": r"nodedef>",
    "UCINET DL": r"dl\s+n\s*=",
    "LEDA": r"LEDA\.GRAPH",
    "networkx": r"""[^{\n]+[\s,]\{(['"].*)?\}\s*$""",
}
_SUFFIXES = {
    "mtx": ".mtx .mm",
    "dimacs": ".gr .max .col .clq .dimacs",
    "graphml": ".graphml .xml",
    "gml": ".gml",
    "json": ".json",
    "adjlist": ".adjlist .adj",
    "csv": ".csv .tsv",
    "METIS": ".graph .metis .chaco",
    "TSPLIB": ".tsp .atsp .hcp",
    "graph6": ".g6 .s6 .d6",
    "TGF": ".tgf",
    "TNTP": ".tntp",
    "SIF": ".sif",
    "LGL": ".lgl",
}


def read_graph_text(file: str) -> str:
    """A file's text, in the encoding that it declares if it is XML."""
    return read_text(file, _graphml.declared_encoding)


def is_graph(file: str, text: str) -> bool:
    """Whether the file is anything but JSON that holds problems."""
    if re.match(r"\s*[{[]", text):
        return re.search(r'"(nodes|links|edges)"\s*:', text) is not None
    return _suffix(file) not in (".json", ".jsonl")


def format_of(file: str, text: str, choices: Choices) -> Format:
    """The format that `--format` names, or else the text's start, or else the file's suffix."""
    name = choices.format or _recognised(file, text)
    if name not in FORMATS:
        raise ValueError(
            f"{file} is {name}, which is not read. Save it as GraphML or an edge list. If it is "
            "something else, say what with --format."
        )
    found = FORMATS[name]
    for flag in ("columns", "header"):
        if getattr(choices, flag) is not None and flag not in found.flags:
            raise ValueError(f"{file} is {found.title}, which has no {flag}. Leave out that flag.")
    return found


def _recognised(file: str, text: str) -> str:
    uncommented = re.sub(r"(\s*+(#|%|//).*)*+\s*", "", text, count=1)
    starts = (text.lstrip(), uncommented)
    for name, pattern in _STARTS.items():
        if any(re.match(pattern, start, re.IGNORECASE | re.MULTILINE) for start in starts):
            return name
    for name, suffixes in _SUFFIXES.items():
        if _suffix(file) in suffixes.split():
            return name
    return "edgelist"


def _suffix(file: str) -> str:
    return pathlib.PurePath(file.lower().removesuffix(".gz")).suffix
