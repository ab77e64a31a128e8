"""Which of a file's columns hold an edge's ends, and which holds its weight."""

from collections.abc import Iterable, Sequence

from clrs_data._graph_files._directions import is_direction_flag
from clrs_data._graph_files._listing import Listing
from clrs_data.samplers.adjacency import is_quantity, is_timestamp, words_of

_PAIRS = (
    "source-target source-destination source-dest from-to src-dst src-dest src-target "
    "origin-destination origin-dest sender-receiver sender-recipient node1-node2 id1-id2 u-v "
    "tail-head start-end"
)
_ENDINGS = ("", "id", "node", "nodeid", "vertex", "vertexid", "name", "nodename", "label")


def named_ends(names: Sequence[str], asked: Sequence[str] | None = None) -> list[int] | None:
    """The places of an edge's two ends, under the names that are `asked` or else the usual ones.

    Failing those, two names may end in any way that they share, as `to_city` and `from_city` do,
    unless that makes them times or quantities.
    """
    if asked:
        return _first_pair(names, [[_key(name) for name in asked]])
    endings = (_key(words_of(x).partition(" ")[2]) for x in names if not is_no_end(x))
    return usual_ends(names) or _first_pair(names, _pairs_ending_in(dict.fromkeys(endings)))


def usual_ends(names: Sequence[str]) -> list[int] | None:
    """The places of two names such as `source` and `target`, or `from_id` and `to_id`."""
    return _first_pair(names, _pairs_ending_in(_ENDINGS))


def is_no_end(name: str) -> bool:
    """Whether the name is that of a quantity, a timestamp, a direction or pandas' index."""
    if is_quantity(name) or is_timestamp(name) or is_direction_flag(name):
        return True
    return words_of(name) in ("", "unnamed 0")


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

    named, others = listing.edges.weight_names(capacities)
    if named:
        return named[0]
    candidates = [name for name in others if name not in listing.no_weights]
    if not candidates:
        return None
    if len(candidates) == 1 and (is_quantity(candidates[0]) or candidates[0] == listing.third):
        return candidates[0]
    raise ValueError(f"Nothing says which of {candidates[:20]}, if any, is the weight. {remedy}")


def _pairs_ending_in(endings: Iterable[str]) -> list[list[str]]:
    pairs = [pair.split("-") for pair in _PAIRS.split()]
    return [[tail + ending, head + ending] for ending in endings for tail, head in pairs]


def _first_pair(names: Sequence[str], pairs: Iterable[Sequence[str]]) -> list[int] | None:
    """The places of the first of these pairs of keys that the names have."""
    place_of: dict[str, int] = {}
    for place, name in enumerate(names):
        place_of.setdefault(_key(name), place)
    for tail, head in pairs:
        if tail in place_of and head in place_of:
            return [place_of[tail], place_of[head]]
    return None


def _key(name: str) -> str:
    """The name without letter case, spaces or punctuation."""
    return words_of(name).replace(" ", "")
