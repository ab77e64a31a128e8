"""What the name of a column or an attribute says that it holds."""

import re
from collections.abc import Sequence

from clrs_data._graph_files._listing import Listing
from clrs_data.samplers.adjacency import is_index, share_of_numbers, words_of

_PAIRS = (
    "source-target source-destination source-dest from-to src-dst src-dest src-target "
    "origin-destination origin-dest sender-receiver sender-recipient node1-node2 id1-id2 u-v "
    "tail-head start-end"
)
_ENDINGS = ("", "id", "node", "nodeid", "vertex", "vertexid", "name", "nodename", "label")
_QUANTITY = re.compile(
    r"\b(w|wt|weight|value|cap|capacity|cost|price|fare|toll|len|length|dist|distance|km|mile"
    r"|(kilo)?met(er|re)|duration|latency|delay|travel ?time|hour|min|minute|sec|second)s?\b"
)
_TIMESTAMP = re.compile(
    r"(.* )?(time ?stamp|date|datetime|ts|at)|(unix|epoch).*|year|month|day|created|updated"
)


def is_quantity(name: str) -> bool:
    """Whether the name is that of a weight, a cost, a length, a duration or one of their units."""
    if is_index(name) or is_timestamp(name):
        return False
    return _QUANTITY.search(words_of(name)) is not None


def is_timestamp(name: str) -> bool:
    """Whether the name is that of a date or a point in time."""
    return _TIMESTAMP.fullmatch(words_of(name)) is not None


def named_ends(names: Sequence[str], asked: Sequence[str] | None = None) -> list[int] | None:
    """The places of an edge's two ends, under the names that are `asked` or else the usual ones."""
    keys = [_key(name) for name in names]
    if asked:
        pairs = [[_key(name) for name in asked]]
    else:
        # The first two names may end in any way that they share, as `to_city` and `from_city` do.
        shared = [_key(words_of(name).partition(" ")[2]) for name in names[:1]]
        pairs = [
            [word + ending for word in pair.split("-")]
            for ending in (*_ENDINGS, *shared)
            for pair in _PAIRS.split()
        ]
    for tail, head in pairs:
        if tail in keys and head in keys:
            return [keys.index(tail), keys.index(head)]
    return None


def places(width: int) -> list[str]:
    """The names of columns that go by their places, from 1."""
    return [str(place + 1) for place in range(width)]


def chosen_ends(names: Sequence[str], asked: Sequence[str] | None) -> list[int] | None:
    """As `named_ends`, but `--columns` may also give places."""
    return named_ends(names, asked) or named_ends(places(len(names)), asked)


def weight_column(listing: Listing, asked: str | None, capacities: bool) -> str | None:
    """The column of the weights, or None if every edge weighs 1.

    It is the one that `--weight` asks for, or one called `weight`, or for a flow `capacity`. Else
    it is the only column of numbers, if its name or its third place says that it is a quantity.
    """
    columns = listing.edges.columns
    remedy = "Choose with --weight NAME, or make every weight 1 with --weight none."
    if asked is not None:
        if asked.casefold() == "none":
            return None
        matches = [name for name in columns if _key(name) == _key(asked)]
        if len(matches) != 1:
            raise ValueError(f"No one of the columns {list(columns)[:20]} is {asked!r}. {remedy}")
        return matches[0]

    spellings = {name.casefold(): name for name in columns}
    for wanted in ("capacity", "weight") if capacities else ("weight",):
        if wanted in spellings:
            return spellings[wanted]

    candidates = []
    for name, cells in columns.items():
        is_excluded = is_index(name) or is_timestamp(name) or name in listing.no_weights
        if not is_excluded and (is_quantity(name) or share_of_numbers(cells) >= 0.5):
            candidates.append(name)
    if not candidates:
        return None
    if len(candidates) == 1 and (is_quantity(candidates[0]) or candidates[0] == listing.third):
        return candidates[0]
    raise ValueError(f"Nothing says which of {candidates[:20]}, if any, is the weight. {remedy}")


def _key(name: str) -> str:
    """The name without letter case, spaces or punctuation."""
    return words_of(name).replace(" ", "")
