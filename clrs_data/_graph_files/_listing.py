"""What every reader of graphs takes and gives."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from clrs_data.samplers.adjacency import EdgeTable, words_of

MISSING = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "None", "#N/A", "#REF!", "#VALUE!", "#DIV/0!"}
# The first in each that a file has. They may go on with `node`, `id` or the like.
_SOURCES = ("source", "from", "src", "origin", "sender", "tail", "node1", "id1", "start", "u")
_TARGETS = (
    *("target", "to", "dst", "dest", "destination", "receiver", "head"),
    *("node2", "id2", "end", "v"),
)
_ENDINGS = ("", "id", "node", "nodeid", "vertex", "vertexid", "name", "nodename", "label")


class Choices(NamedTuple):
    """The command's flags. What is None is left to the rules."""

    source: str | None = None
    sink: str | None = None
    format: str | None = None
    header: bool | None = None
    columns: Sequence[str] | None = None
    weight: str | None = None
    undirected: bool | None = None


class Needs(NamedTuple):
    """What the algorithm makes of an edge's number."""

    weights: bool = True
    capacities: bool = False


class Listing(NamedTuple):
    """A graph as its file has it. Nodes are text."""

    edges: EdgeTable
    nodes: Sequence[str] = ()  # Those that the file declares, if it does.
    other_names: Sequence[str | None] = ()  # Of each, such as a label beside an id.
    terminals: Mapping[str, str] = {}  # The source and the sink, if the file has them.
    ends: Sequence[str] = ()  # The columns that were taken for the ends.
    notes: Sequence[str] = ()

    def renamed(self) -> Self | None:
        """With its nodes under their other names, if each has its own."""
        names = [name for name in self.other_names if name]
        if not len(self.nodes) == len(set(names)) > 0:
            return None
        new = dict(zip(self.nodes, names, strict=True))
        tails, heads = ([new.get(x, x) for x in ends] for ends in self.edges[:2])
        edges = self.edges._replace(tails=tails, heads=heads)
        return self._replace(edges=edges, nodes=names, other_names=self.nodes)


def named_ends(names: Sequence[str], asked: Sequence[str] | None = None) -> list[int] | None:
    """The places of the two ends among the names of columns or attributes, if both are there."""
    places = {words_of(name).replace(" ", ""): i for i, name in reversed(list(enumerate(names)))}
    wanted = (
        [[words_of(name).replace(" ", "")] for name in asked]
        if asked
        else [[word + end for word in words for end in _ENDINGS] for words in (_SOURCES, _TARGETS)]
    )
    found = [next((places[name] for name in each if name in places), -1) for each in wanted]
    if -1 not in found:
        return found
    # The first two may go on in any way that they share, as `to_city` and `from_city` do.
    halves = [words_of(name).partition(" ") for name in names[:2]]
    if not asked and len(halves) == 2 and halves[0][2] == halves[1][2] != "":
        return named_ends([word for word, _, _ in halves])
    return None
