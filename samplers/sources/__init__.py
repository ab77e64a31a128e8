"""Where problems come from: a key (`Task`), a seed (`Sampler`) or the user (`trace`)."""

from clrs_data.samplers.sources._sampler import Sampler, build_sampler, pool_samples
from clrs_data.samplers.sources._settings import as_json, settings_differences
from clrs_data.samplers.sources._source import Source
from clrs_data.samplers.sources._task import Task, checked_rows, make, reorders, settings_of
from clrs_data.samplers.sources._trace import trace

__all__ = [
    "Sampler",
    "Source",
    "Task",
    "as_json",
    "build_sampler",
    "checked_rows",
    "make",
    "pool_samples",
    "reorders",
    "settings_differences",
    "settings_of",
    "trace",
]
