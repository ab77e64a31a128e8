"""Gives a graph file's nodes their labels, and numbers them in ascending order of those."""

import collections
import decimal
import re
import unicodedata
from collections.abc import Sequence

from clrs_data._graph_files._listing import Label, Listing
from clrs_data.samplers.adjacency import NUMBER, EdgeTable

MISSING = re.compile(r"#?N/?A|n/a|NaN|nan|NULL|null|None|#(REF|VALUE|DIV/0)!")
_STRAY = "\0 .,:;()[]{}"  # Punctuation that clings to a node, as in `(1, 2)` or `1: 2`.


def number_nodes(listing: Listing) -> tuple[list[Label], dict[str, int]]:
    """The labels in ascending order, as integers if all are; and each spelling's place in them."""
    edges = listing.edges
    names = set(listing.nodes) or {*edges.tails, *edges.heads}
    if not names:
        raise ValueError("It has no nodes. Give at least one.")
    if len(names) < len(listing.nodes):
        twice, _ = collections.Counter(listing.nodes).most_common(1)[0]
        raise ValueError(f"Several nodes are called {twice!r}. Give each its own id.")
    for number, ends in enumerate(zip(edges.tails, edges.heads, strict=True)):
        if not names.issuperset(ends):
            raise ValueError(
                f"The {edges.edge(number)} has an end that is not among the {len(names)} nodes "
                "that it declares or counts. Add it."
            )
    label_of = {name: _plain_label(name) for name in names}
    if not all(isinstance(label, int) for label in label_of.values()):
        label_of = {name: composed(name) for name in names}
    labels = sorted(set(label_of.values()))
    places = {label: place for place, label in enumerate(labels)}
    return labels, {name: places[label] for name, label in label_of.items()}


def refuse_doubtful_labels(edges: EdgeTable, numbers: dict[str, int]) -> None:
    """Refuses a label that reads as a missing value, or as a slip for another node's label."""
    first_spelling: dict[Label, str] = {}
    for name in sorted(numbers):
        loose = _plain_label(unicodedata.normalize("NFKC", name).casefold().strip(_STRAY))
        other = first_spelling.setdefault(loose, name)
        if MISSING.fullmatch(name):
            doubt = "a missing value"
        elif numbers[other] != numbers[name]:
            doubt = f"another spelling of {other!r}"
        else:
            continue
        pairs = zip(edges.tails, edges.heads, strict=True)
        number = next(number for number, ends in enumerate(pairs) if name in ends)
        raise ValueError(
            f"In the {edges.edge(number)}, {name!r} reads as {doubt}. Correct it, or add "
            "--exact-labels if it is a node of its own."
        )


def find_node(name: str, labels: Sequence[Label]) -> int | None:
    """The node of this label, or else the only one of the same value, as 7 is for 007."""
    spellings = [str(label) for label in labels]
    if name in spellings:
        return spellings.index(name)
    value = _integer(name)
    equal = [node for node, spelling in enumerate(spellings) if _integer(spelling) == value]
    return equal[0] if value is not None and len(equal) == 1 else None


def composed(name: str) -> str:
    """The name with each accent joined to its letter, since Unicode can spell é in two ways."""
    return unicodedata.normalize("NFC", name.strip())


def _plain_label(name: str) -> Label:
    """The name as an integer, if it is a whole number with no leading zero or plus sign."""
    value = _integer(name)
    return name if value is None or re.match(r"\+|-?0[0-9]", name) else value


def _integer(name: str) -> int | None:
    """The whole number that the text spells, if any. NumPy writes 1 as 1.000e+00."""
    if len(name) > 100 or not re.fullmatch(NUMBER, name) or re.search(r"[eE][-+]?\d{3}", name):
        return None
    value = decimal.Decimal(name)
    return int(value) if value == int(value) else None
