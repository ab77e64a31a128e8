"""What a report and a comparison share: printing, plotting, saving and loading."""

import abc
import csv
import io
import json
import math
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from clrs_data._files import distinct_keys, local_path, output_file, read_text
from clrs_data._plot import require_matplotlib
from clrs_data.suites import _tables
from clrs_data.suites._latex import latex
from clrs_data.suites._rows import Row, describing_columns
from clrs_data.suites._suites import Cell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURES = (".png", ".svg", ".pdf")


class Results(abc.ABC):
    """Rows of scores. A subclass says how they look as a table, as a plot and in JSON."""

    rows: list[Row]

    _JSON_VERSION: ClassVar[int]
    _BAND: ClassVar[str]  # What the plot's bands and bars show.

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads the JSON that `save` wrote, in this release or an earlier one."""
        text = read_text(os.fspath(path))
        try:
            document = json.loads(text, object_pairs_hook=distinct_keys)
        except (RecursionError, ValueError) as error:
            raise ValueError(f"{path} is not JSON: {error}. Only a .json file loads.") from None
        version = document.get("format_version") if isinstance(document, dict) else None
        if not isinstance(version, int):
            raise ValueError(f"{path} has no format_version. Give a .json file that save wrote.")
        written_by = "Comparison" if "reports" in document else "Report"
        if written_by != cls.__name__:
            raise ValueError(f"{path} holds a {written_by}. Open it with {written_by}.load.")
        if not 1 <= version <= cls._JSON_VERSION:
            raise ValueError(
                f"{path} has format version {version}, and this release reads up to "
                f"{cls._JSON_VERSION}. Upgrade clrs-data."
            )
        try:
            return cls._from_document(document)
        except ValueError as error:
            raise ValueError(f"Cannot load {path}. {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it whole or not at all, as its name ends.

        | Ending | Holds | A label |
        |---|---|---|
        | `.csv` | The rows | Gains a `'` if a spreadsheet would take it for a formula |
        | `.json` | What `load` reads, with `null` for NaN | Is as it was |
        | `.md` | The printed table | Is escaped, on one line |
        | `.tex` | A paper's table | Also shows a rare character as its code point |

        The LaTeX is for `\\input`, and needs no package. Three models on CLRS-30 fit the class
        `article`, and with `graphicx` a wider table shrinks to fit.
        """
        forms = {
            ".csv": self._csv,
            ".json": self._json,
            ".md": lambda: _tables.markdown(self._table(for_paper=False)),
            ".tex": lambda: latex(self._table(for_paper=True)),
        }
        out = local_path(path)
        ending = out.suffix.lower()
        if ending not in forms:
            raise ValueError(
                f"Cannot write {out}. End its name in {', '.join(forms)}, or use plot."
            )
        with output_file(out) as file:
            file.write(forms[ending]().encode())

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draws score against length, with a line for each family and a panel for each algorithm.

        Where lengths do not vary, each split gets a mark. `path` may end in .png, .svg or .pdf.
        """
        require_matplotlib()
        from clrs_data.suites._figure import figure_of

        if path is None:
            return figure_of(self._plotted_rows(), self._BAND)
        out = local_path(path)
        ending = out.suffix.lower()
        if ending not in _PICTURES:
            raise ValueError(f"Cannot write {out}. End its name in {', '.join(_PICTURES)}.")
        figure = figure_of(self._plotted_rows(), self._BAND)
        with output_file(out) as file:
            figure.savefig(file, format=ending.removeprefix("."), dpi=150)
        return figure

    def __repr__(self) -> str:
        return _tables.plain(self._table(for_paper=False))

    @abc.abstractmethod
    def _table(self, for_paper: bool) -> _tables.Table:
        """The table for reading, or the narrower one for a paper."""

    @abc.abstractmethod
    def _plotted_rows(self) -> Mapping[str, list[Row]]:
        """Each model's rows, with the ends of their bands as "score_low" and "score_high"."""

    @abc.abstractmethod
    def _document(self) -> dict[str, Any]:
        """What its JSON holds."""

    @classmethod
    @abc.abstractmethod
    def _from_document(cls, document: dict[str, Any]) -> Self:
        """The inverse of `_document`, for any version. It raises ValueError for a damaged one."""

    def _csv(self) -> str:
        rows = self.rows
        columns = [*describing_columns(rows), *(name for row in rows for name in row)]
        text = io.StringIO()
        writer = csv.DictWriter(text, list(dict.fromkeys(columns)))
        writer.writeheader()
        for row in rows:
            writer.writerow({name: _without_formula(cell) for name, cell in row.items()})
        return text.getvalue()

    def _json(self) -> str:
        return json.dumps(_with_nulls(self._document()), indent=2) + "\n"


def _without_formula(cell: Cell) -> Cell:
    """The cell, with a `'` before any text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("-", "+", "=", "@")):
        return f"'{cell}"
    return cell


def _with_nulls(value: object) -> object:
    """Nested dicts and lists with None for NaN and the infinities, which JSON lacks."""
    if isinstance(value, dict):
        return {name: _with_nulls(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(_with_nulls, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
