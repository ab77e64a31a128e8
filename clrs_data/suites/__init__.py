"""Fixed test sets, as dicts of splits by label, a model's report on them, and comparisons."""

from clrs_data.suites._comparison import Comparison, compare
from clrs_data.suites._report import Report
from clrs_data.suites._running import run
from clrs_data.suites._suites import clrs30, salsa, sweep

__all__ = ["Comparison", "Report", "clrs30", "compare", "run", "salsa", "sweep"]
