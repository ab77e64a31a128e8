"""What the subcommands print."""

from collections.abc import Sequence

import numpy as np

from clrs_data.specs import Feedback, Stage, is_chunk


def print_table(*rows: Sequence[object]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_summary(feedback: Feedback) -> None:
    """The probes' shapes and dtypes, then the lengths or each lane's markers."""
    features = feedback.features
    stages = {
        Stage.INPUT: features.inputs,
        Stage.HINT: features.hints,
        Stage.OUTPUT: feedback.outputs,
    }
    print_table(
        ("stage", "probe", "location", "type", "shape", "dtype"),
        *(
            (
                stage,
                probe.name,
                probe.location,
                probe.type_,
                list(probe.data.shape),
                probe.data.dtype,
            )
            for stage, probes in stages.items()
            for probe in probes
        ),
    )
    if not is_chunk(feedback):
        print("\nlengths:", *features.lengths.tolist())
        return
    print("\nmarkers: [ is_first, ] is_last, | both")
    kinds = np.asarray(features.is_first) + 2 * np.asarray(features.is_last)
    print_table(
        *(
            (f"lane {lane}", "".join(".[]|"[kind] for kind in row))
            for lane, row in enumerate(kinds.T)
        )
    )
