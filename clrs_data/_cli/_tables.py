"""The tables that the subcommands print."""

from collections.abc import Sequence

import numpy as np
from tabulate import tabulate

from clrs_data._batches import Batch

_MARKERS = np.array([[".", "]"], ["[", "|"]])  # By `is_first`, and then by `is_last`.


def print_table(*rows: Sequence[object]) -> None:
    """Prints the rows in columns that are aligned on the left."""
    cells = [[str(cell) for cell in row] for row in rows]
    print(tabulate(cells, tablefmt="plain", disable_numparse=True))


def print_summary(batch: Batch) -> None:
    """Prints the probes' shapes and dtypes, and then the lengths or each lane's markers."""
    rows = [
        (stage, probe.name, probe.location, probe.type_, list(probe.data.shape), probe.data.dtype)
        for stage, probe in batch.staged_probes()
    ]
    print_table(("stage", "probe", "location", "type", "shape", "dtype"), *rows)
    if not batch.layout.chunked:
        print("\nlengths:", *batch.lengths.tolist())
        return
    print("\nmarkers: [ is_first, ] is_last, | both")
    features = batch.feedback.features
    markers = _MARKERS[np.asarray(features.is_first, int), np.asarray(features.is_last, int)]
    print_table(*((f"lane {lane}", "".join(row)) for lane, row in enumerate(markers.T)))
