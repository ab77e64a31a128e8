"""Fixed test sets, as dicts of splits by label, and a model's report on them."""

from clrs_data.suites._report import Report
from clrs_data.suites._running import run
from clrs_data.suites._suites import clrs30, salsa, sweep

__all__ = ["Report", "clrs30", "run", "salsa", "sweep"]
