"""The column of an edge list that says which of its edges run both ways."""

import re

from clrs_data.samplers.adjacency import EdgeTable, words_of

_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)
_ONE_WAY_NAME = re.compile(r"(is ?|edge )?(directed|one ?way|unidirectional)")
_TWO_WAY_NAME = re.compile(
    r"(is ?|edge )?(undirected|(two|both) ?ways?|bi ?direct(ed|ional)|symmetric)"
)
_KIND_NAME = re.compile(r"(edge ?|link ?)?(type|kind|direction|dir)")
# Gephi's values for `Type`, and the like. Gephi takes a mixed or a blank one as directed.
_KINDS = dict.fromkeys(("undirected", "mutual", "both", "bidirectional"), True) | dict.fromkeys(
    ("directed", "forward", "mixed", ""), False
)
# A column with none of these has kinds of another sort, such as "friend" or "north".
_TELLING_KINDS = {"directed", "undirected", "both", "bidirectional", "backward", "reverse"}


def is_direction_flag(name: str) -> bool:
    """Whether the name is that of a column such as `directed` or `two_way`."""
    words = words_of(name)
    return bool(_ONE_WAY_NAME.fullmatch(words) or _TWO_WAY_NAME.fullmatch(words))


def two_way_edges(edges: EdgeTable) -> bool | list[bool]:
    """Whether each edge also stands for its reverse, or False if no column says."""
    said = {}
    for name, cells in edges.columns.items():
        words = words_of(name)
        if is_direction_flag(name):
            flags = _meanings(edges, name, _FLAGS, "true or false")
            marks_two_way = _TWO_WAY_NAME.fullmatch(words) is not None
            said[name] = _without_listed_reverses(edges, [x == marks_two_way for x in flags])
        elif _KIND_NAME.fullmatch(words) and _TELLING_KINDS & set(map(str.casefold, cells)):
            said[name] = _meanings(edges, name, _KINDS, "Directed or Undirected")
    for number, claims in enumerate(zip(*said.values(), strict=True)):
        if len(set(claims)) > 1:
            raise ValueError(
                f"The columns {list(said)} differ on whether the {edges.edge(number)} runs both "
                "ways. Keep one."
            )
    return next(iter(said.values()), False)


def _meanings(edges: EdgeTable, name: str, known: dict[str, bool], choices: str) -> list[bool]:
    """What each cell of a column stands for. A cell that is not known is refused."""
    cells = edges.columns[name]
    for number, cell in enumerate(cells):
        if cell.casefold() not in known:
            raise ValueError(
                f"The {edges.edge(number)} has {cell!r} for {name!r}. Use {choices}, or drop the "
                "column."
            )
    return [known[cell.casefold()] for cell in cells]


def _without_listed_reverses(edges: EdgeTable, two_way: list[bool]) -> list[bool]:
    """Mirrors nothing if each two-way edge is listed both ways, as OSMnx lists its streets."""
    pairs = zip(edges.tails, edges.heads, two_way, strict=True)
    marked = {(tail, head) for tail, head, is_two_way in pairs if is_two_way}
    is_listed_both_ways = all((head, tail) in marked for tail, head in marked)
    return [False] * len(two_way) if is_listed_both_ways else two_way
