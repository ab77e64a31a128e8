"""Matrix Market files, which SciPy reads once their lines have been checked."""

import io
import re

from clrs_data._graph_files._listing import Choices, Listing, numbered_nodes
from clrs_data.samplers.adjacency import NUMBER, EdgeTable

_BANNER = re.compile(r"\s*%+matrixmarket\s+matrix\s+(coordinate|array)\s+(?!complex)(\S+)\s+(\S+)")
_VALUES = {"pattern": [], "integer": [r"-?[0-9]+(\.0*)?"]}


def read(text: str, choices: Choices) -> Listing:
    """Entry `(i, j)` is the edge from node i to node j. A symmetric matrix is undirected."""
    from scipy import io as scipy_io, sparse

    # SciPy takes neither a plus sign, nor Fortran's 1.0D+02, nor a banner with one percent sign.
    text = re.sub(r"[^\S\n]+\+?|(?m:^\+)", " ", text.lower())
    text = re.sub(r"(?<=[0-9.])d(?=[-+]?[0-9])", "e", text)
    banner = _BANNER.match(text)
    if banner is None:
        raise ValueError(
            "Start it with a line such as %%MatrixMarket matrix coordinate real general"
        )
    layout, field, symmetry = banner.groups()
    nodes = numbered_nodes(_checked_size(text, layout, field))
    data = re.sub(r"\s*%+matrixmarket", "%%MatrixMarket", text, count=1).encode() + b"\n"
    try:
        matrix = sparse.coo_array(scipy_io.mmread(io.BytesIO(data), spmatrix=False))
    except OverflowError as error:
        raise ValueError(f"{error} An index or a value is too large. Check it.") from None

    is_symmetric = symmetry == "symmetric"
    # SciPy mirrors a symmetric file's entries, so its lower triangle has each edge once.
    kept = matrix.row >= matrix.col if is_symmetric else slice(None)
    tails = [nodes[row] for row in matrix.row[kept]]
    heads = [nodes[column] for column in matrix.col[kept]]
    weights = {} if field == "pattern" else {"weight": matrix.data[kept].tolist()}
    return Listing(EdgeTable(tails, heads, weights, is_symmetric), nodes)


def _checked_size(text: str, layout: str, field: str) -> int:
    """The number of nodes. Each line is checked first, since SciPy reads 9,5 as 9."""
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    lines = [(number, line) for number, line in stripped if line and not line.startswith("%")]
    (size_number, size_line), *entries = lines or [(2, "")]
    indices = ["[0-9]+", "[0-9]+"] if layout == "coordinate" else []
    count = f" 0*{len(entries)}" if indices else ""
    size = re.fullmatch(rf"([0-9]+) \1{count}", size_line)
    if size is None or (not indices and int(size[1]) ** 2 > 4 * len(entries) + 1):
        raise ValueError(
            f"On line {size_number}, {size_line[:80]!r} is not the size of a square matrix with "
            f"{len(entries)} entries. Is the size line missing, or the file cut short?"
        )
    entry = re.compile(" ".join(indices + _VALUES.get(field, [NUMBER])))
    for number, line in entries:
        if not entry.fullmatch(line):
            raise ValueError(
                f"On line {number}, {line[:80]!r} is no entry of a {field} {layout} matrix. Use "
                "spaces between numbers, and a point in decimals."
            )
    return int(size[1])
