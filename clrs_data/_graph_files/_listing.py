"""What the reader of each format takes and gives."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Self

from clrs_data.samplers.adjacency import EdgeTable
from clrs_data.samplers.runtime import memory

Label = int | str


class Choices(NamedTuple):
    """The command's flags for a graph file. None stands for a flag that was not given."""

    source: str | None = None
    sink: str | None = None
    format: str | None = None
    header: bool | None = None
    columns: Sequence[str] | None = None
    weight: str | None = None
    undirected: bool | None = None
    exact_labels: bool | None = None


class Needs(NamedTuple):
    """Whether the algorithm reads a number on each edge, and whether that is a capacity."""

    weights: bool = True
    capacities: bool = False


class Listing(NamedTuple):
    """A graph as its file lists it, with text for nodes."""

    edges: EdgeTable
    nodes: Sequence[str] = ()  # The ids, if the format declares its nodes.
    other_names: Sequence[str | None] = ()  # Each node's label, if it has one beside its id.
    terminals: Mapping[str, str] = {}  # The nodes "s" and "t", if the file marks them.
    ends: Sequence[str] = ()  # The header's names for the two ends.
    third: str | None = None  # The last of three columns, if it has no name and is no end.
    no_weights: Collection[str] = ()  # Columns that the format declares to be something else.
    doubled: Sequence[int] = ()  # Edges that stand for several parallel ones.

    def renamed(self) -> Self:
        """The listing with its nodes under their other names, if each has one of its own."""
        names = [name for name in self.other_names if name]
        if not names or len(set(names)) != len(self.nodes):
            return self
        new_name = dict(zip(self.nodes, names, strict=True))
        edges = self.edges._replace(
            tails=[new_name.get(node, node) for node in self.edges.tails],
            heads=[new_name.get(node, node) for node in self.edges.heads],
        )
        return self._replace(edges=edges, nodes=names, other_names=self.nodes)


def numbered_nodes(count: int) -> list[str]:
    """The nodes from 1 to `count`, for a format that gives only their number."""
    memory.require(512 * count, f"A graph of {count} nodes", "Check the count in its header")
    return [str(node + 1) for node in range(count)]


def label_among(attributes: Mapping[str, object]) -> str | None:
    """A node's attribute `label` or `name`, in any letter case."""
    texts = {key.casefold(): str(value) for key, value in attributes.items()}
    return texts.get("label", texts.get("name"))
