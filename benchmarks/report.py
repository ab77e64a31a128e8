"""Tables and a plot from a section's rows."""

import os
import platform
import statistics
from collections.abc import Sequence
from typing import Any

import jax
from matplotlib.figure import Figure

from benchmarks.timing import Row


def machine() -> Row:
    return {
        "device": jax.devices()[0].device_kind,
        "cores": os.cpu_count(),
        "Python": platform.python_version(),
        "JAX": jax.__version__,
    }


def table(rows: Sequence[Row]) -> str:
    """Markdown."""
    columns = list({column: None for row in rows for column in row})
    lines = [
        columns,
        ["---"] * len(columns),
        *([_cell(row.get(c, "")) for c in columns] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def summary(rows: Sequence[Row], by: str) -> list[Row]:
    """For each group, the geometric mean and the worst of its ratios, and its other medians."""
    summaries = []
    for group, members in _grouped(rows, by).items():
        worst = min(members, key=lambda row: row["ratio"])
        medians = {
            f"median {column}": statistics.median(row[column] for row in members)
            for column in ("ms", "over limit")
            if column in worst
        }
        mean = statistics.geometric_mean(row["ratio"] for row in members)
        if "over the other" in worst:
            gains = [row["over the other"] for row in members]
            medians["over the other, geometric mean"] = statistics.geometric_mean(gains)
        summaries.append(
            {
                by: group,
                "geometric mean": mean,
                "worst": worst["ratio"],
                "algorithm": worst["algorithm"],
                **medians,
            }
        )
    return summaries


def plot(rows: Sequence[Row]) -> Figure:
    """Each algorithm's speed over dm-clrs's, path by path."""
    paths = _grouped(rows, "path")
    figure = Figure(figsize=(8, 1 + 0.45 * len(paths)), layout="constrained")
    axes = figure.subplots()
    for height, members in enumerate(paths.values()):
        ratios = [row["ratio"] for row in members]
        mean = statistics.geometric_mean(ratios)
        axes.scatter(
            ratios, [height] * len(ratios), s=22, alpha=0.45, color="tab:blue", linewidths=0
        )
        axes.scatter([mean], [height], s=260, marker="|", color="black")
        axes.annotate(f"{mean:.0f}x", (mean, height), (4, 6), textcoords="offset points")
    axes.set(xscale="log", xlim=(1, None), ylim=(len(paths) - 0.5, -0.7))
    axes.set_xlabel("Times as fast as dm-clrs: a dot per algorithm, and the geometric mean")
    axes.set_yticks(range(len(paths)), list(paths))
    axes.xaxis.set_major_formatter("{x:,.0f}x")
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _grouped(rows: Sequence[Row], by: str) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[by], []).append(row)
    return groups


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
