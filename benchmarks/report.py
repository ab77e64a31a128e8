"""Tables and a plot from a section's rows."""

import os
import platform
import statistics
from collections.abc import Hashable, Sequence

import jax
from matplotlib.figure import Figure

from benchmarks.timing import Row


def machine() -> Row:
    """The row that describes this machine's hardware and software."""
    return {
        "device": jax.devices()[0].device_kind,
        "cores": os.cpu_count(),
        "Python": platform.python_version(),
        "JAX": jax.__version__,
    }


def table(rows: Sequence[Row]) -> str:
    """The rows as a Markdown table. A cell is empty where a row lacks the column."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns)]
    for row in rows:
        lines.append([_format_cell(row.get(column, "")) for column in columns])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def summary(rows: Sequence[Row], by: str) -> list[Row]:
    """One summary row for each value of the column `by`."""
    return [{by: value, **_summarise(group)} for value, group in _group_by(rows, by).items()]


def geometric_means(rows: Sequence[Row]) -> Row:
    """The geometric mean of each column. Every cell must be a positive number."""
    return {column: statistics.geometric_mean(row[column] for row in rows) for column in rows[0]}


def _summarise(rows: Sequence[Row]) -> Row:
    """The geometric mean and the worst of the ratios to dm-clrs, and averages of other columns."""
    worst = min(rows, key=lambda row: row["ratio"])
    result = {
        "geometric mean": statistics.geometric_mean(row["ratio"] for row in rows),
        "worst": worst["ratio"],
        "algorithm": worst["algorithm"],
    }
    for column in ("ms", "over limit"):
        if column in worst:
            result[f"median {column}"] = statistics.median(row[column] for row in rows)
    if "over the other" in worst:
        gains = [row["over the other"] for row in rows]
        result["over the other, geometric mean"] = statistics.geometric_mean(gains)
    return result


def plot(rows: Sequence[Row]) -> Figure:
    """A plot of each algorithm's speed over dm-clrs's, with a line for each path."""
    paths = _group_by(rows, "path")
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
    axes.set_yticks(range(len(paths)), [str(path) for path in paths])
    axes.xaxis.set_major_formatter("{x:,.0f}x")
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _group_by(rows: Sequence[Row], column: str) -> dict[Hashable, list[Row]]:
    groups: dict[Hashable, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups


def _format_cell(value: object) -> str:
    """A cell's text. A float has three significant digits, or from 100 up no decimals."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
