"""Reads a graph file: its format, then its weights, then its nodes' numbers."""

import collections
import decimal
import io
import pathlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from clrs_data._graph_files import _edge_lists as lists, _formats as formats
from clrs_data._graph_files._listing import MISSING, Choices, Listing, Needs
from clrs_data.samplers.adjacency import NUMBER, EdgeTable, share_of_numbers, words_of

TINY = 1e-30
"""What an edge of weight 0 is given, since in a probe 0 is no edge."""

_COMMENTS = re.compile(r"(\s*+(#|%|//).*)*+\s*")
# A format's own header, which comments may precede. It counts for more than the file's name.
_HEADERS = {
    "mtx": r"%+MatrixMarket",
    "konect": r"%\s*(a?sym|bip)([ \t]+[a-z]+)?\s*$",
    "dimacs": r"(c\b.*\s++)*+p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+\s*$",
    "GEXF": r"(<[?!][^>]*>\s*)*+<gexf",
    "graphml": r"<\?xml|<!|<graphml",
    "gml": r"((Creator|Version)\b.*\s++)*+graph\s*\[",
    "json": r'\{\s*"',
    "Pajek": r"\*(vertices|network)\b",
    "adjlist": r"#.*\n# GMT ",  # As NetworkX stamps them.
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
    "SIF": ".sif",
    "LGL": ".lgl",
}
FORMATS: dict[str, tuple[str, Callable[[str, Choices], Listing]]] = {
    "edgelist": ("an edge list", lists.read_edge_list),
    "csv": ("CSV", lists.read_edge_list),
    "networkx": ("NetworkX's edge list", lists.read_attribute_lists),
    "konect": ("KONECT", lists.read_konect),
    "adjlist": ("an adjacency list", lists.read_adjacency_list),
    "mtx": ("Matrix Market", formats.read_matrix_market),
    "dimacs": ("DIMACS", formats.read_dimacs),
    "graphml": ("GraphML", formats.read_graphml),
    "gml": ("GML", formats.read_gml),
    "json": ("node-link JSON", formats.read_node_link),
}
"""The title and the reader of each that is read. The others above are refused by name."""


class GraphFile(NamedTuple):
    labels: list[Any]  # Ascending: node i has labels[i].
    matrix: Any  # SciPy's CSR
    terminals: dict[str, int | None]  # The numbers of `s` and `t`, or None for no such node.
    repeats: bool
    notes: list[str]  # What was read, then what was changed or is in doubt.


def is_graph(file: str, text: str) -> bool:
    """Whether this is anything but JSON that holds problems."""
    if re.match(r"\s*[{[]", text):
        return re.search(r'"(nodes|links|edges)"\s*:', text) is not None
    return _suffix(file) not in (".json", ".jsonl")


def read_graph(file: str, text: str, choices: Choices, needs: Needs) -> GraphFile:
    text = io.StringIO(text, None).read()  # Every line now ends in \n.
    if (name := choices.format or _format_of(file, text)) not in FORMATS:
        raise ValueError(
            f"{file} is {name}, which is not read. Save it as GraphML or an edge list. If it is "
            "something else, say what with --format."
        )
    title, read = FORMATS[name]
    if choices.columns and name not in ("edgelist", "csv", "konect", "json"):
        raise ValueError(f"{file} is {title}, which has no columns. Leave out --columns.")
    try:
        return _graph(title, read(text, choices), choices, needs)
    except ValueError as error:
        raise ValueError(f"{file}, read as {title}: {error}") from None


def _format_of(file: str, text: str) -> str:
    starts = text.lstrip(), _COMMENTS.sub("", text, count=1)
    for name, header in _HEADERS.items():
        if any(re.match(header, start, re.IGNORECASE | re.MULTILINE) for start in starts):
            return name
    return next((x for x in _SUFFIXES if _suffix(file) in _SUFFIXES[x].split()), "edgelist")


def _suffix(file: str) -> str:
    return pathlib.PurePath(file.lower().removesuffix(".gz")).suffix


def _graph(title: str, listing: Listing, choices: Choices, needs: Needs) -> GraphFile:
    given = {"s": choices.source, "t": choices.sink}
    wanted = {**listing.terminals, **{end: _composed(x) for end, x in given.items() if x}}
    if (set(wanted.values()) - set(listing.nodes)) & set(listing.other_names):
        listing = listing.renamed() or listing
    labels, numbers = _numbering(listing)
    two_way = np.logical_or(listing.edges.two_way, bool(choices.undirected))
    edges, notes = (
        listing.edges._replace(two_way=two_way),
        [*listing.notes, *_doubtful_labels(numbers)],
    )
    weights, told = _weights(edges, choices.weight, needs)
    if not needs.capacities and (zeros := np.count_nonzero(weights == 0)):
        notes.append(f"{zeros} edges of weight 0 now weigh {TINY}, since 0 stands for no edge.")
        weights[weights == 0] = TINY
    matrix, repeats = edges.as_csr(numbers, weights, needs.capacities)
    if len(repeats):
        rule = "the capacities add up" if needs.capacities else "the lightest is kept"
        notes.append(
            f"{len(repeats)} edges repeat another, such as the {edges.edge(repeats[0])}. Of each "
            f"such group {rule if needs.weights else 'one is kept'}."
        )
    direction = "undirected" if two_way.all() else "partly " * bool(two_way.any()) + "directed"
    ends = "; from {!r} to {!r}".format(*listing.ends) if listing.ends else ""
    read = f"Read as {title}: {len(labels)} nodes, {len(weights)} edges, {direction}{ends}; {told}."
    terminals = {end: _number_of(label, labels) for end, label in wanted.items()}
    return GraphFile(labels, matrix, terminals, bool(len(repeats)), [read, *notes])


def _weights(edges: EdgeTable, asked: str | None, needs: Needs) -> tuple[np.ndarray, str]:
    """The weights, and in words where they came from."""
    if not needs.weights:
        return edges.weights(None), "weights are not used"
    names: Sequence[str | None]
    if asked is None:
        named, others = edges.weight_names(needs.capacities)
        names, fault = named or others or [None], "Several columns could be the weight:"
    elif asked.casefold() == "none":
        names = [None]
    else:
        names = [name for name in edges.columns if words_of(name) == words_of(asked)]
        fault = f"No one column is {asked!r}. Beside the ends it has"
    if len(names) != 1:
        raise ValueError(
            f"{fault} {(names or list(edges.columns))[:20]}. Choose with --weight NAME, or drop "
            "them with --weight none."
        )
    (name,), what = names, "capacity" if needs.capacities else "weight"
    if name is None:
        passed = [x for x, cells in edges.columns.items() if x and share_of_numbers(cells)][:20]
        told = f"every {what} is 1" + f", and {passed} passed over (see --weight)" * bool(passed)
    else:
        told = f"the {what} is " + (f"column {name}" if name.isdecimal() else repr(name))
        if lacking := edges.columns[name].count(None):
            told += f", or 1 for the {lacking} without it"
    return edges.weights(name), told


def _numbering(listing: Listing) -> tuple[list[Any], dict[str, int]]:
    """The labels in ascending order, as integers if all are; and the number of each spelling."""
    edges = listing.edges
    names = {*listing.nodes} or {*edges.tails, *edges.heads}
    if not names:
        raise ValueError("It has no nodes. Give at least one.")
    if len(names) < len(listing.nodes):
        twice = collections.Counter(listing.nodes).most_common(1)[0][0]
        raise ValueError(f"Several nodes are called {twice!r}. Give each its own id.")
    for number, ends in enumerate(zip(edges.tails, edges.heads, strict=True)):
        if not names.issuperset(ends):
            raise ValueError(
                f"The {edges.edge(number)} has an end that is not among its nodes. Add it."
            )
    label: dict[str, Any] = {name: _integer(name) for name in names}
    if None in label.values() or any(re.match(r"\+|-?0[0-9]", name) for name in names):
        label = {name: _composed(name) for name in names}
    labels = sorted(set(label.values()))
    index = {each: number for number, each in enumerate(labels)}
    return labels, {name: index[each] for name, each in label.items()}


def _doubtful_labels(numbers: dict[str, int]) -> Iterator[str]:
    """Notes on a label that may be a missing value, and on two that differ only in spelling."""
    for name in sorted(MISSING & numbers.keys())[:1]:
        yield f"{name!r} is taken for a node. If it is a missing value, delete its edges."
    seen: dict[Any, str] = {}
    for name in sorted(numbers):
        plain, value = unicodedata.normalize("NFKC", name).casefold().strip("\0 ."), _integer(name)
        if (other := seen.setdefault(plain if value is None else value, name)) != name:
            count = "one node" if numbers[other] == numbers[name] else "two nodes"
            yield f"Labels such as {other!r} and {name!r} are {count}."
            return


def _number_of(name: str, labels: Iterable[Any]) -> int | None:
    """The node of this label, or else the only one of its value, as 7 is for 007."""
    spellings = list(map(str, labels))
    if name in spellings:
        return spellings.index(name)
    value = _integer(name)
    equal = [i for i, each in enumerate(spellings) if value is not None and _integer(each) == value]
    return equal[0] if len(equal) == 1 else None


def _composed(name: str) -> str:
    """Unicode can spell é as one character or as two."""
    return unicodedata.normalize("NFC", name.strip())


def _integer(name: str) -> int | None:
    """NumPy writes 1 as 1.000e+00."""
    if name.isascii() and name.isdecimal() and len(name) < 100:
        return int(name)
    if len(name) > 100 or not re.fullmatch(NUMBER, name) or re.search(r"[eE][-+]?\d{3}", name):
        return None
    value = decimal.Decimal(name)
    return int(value) if value == int(value) else None
