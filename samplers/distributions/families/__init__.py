"""Graphs beyond the benchmark's: other shapes, directions and weights, dense or sparse."""

from clrs_data.samplers.distributions.families._builder import (
    DEFAULT,
    FAMILIES,
    Builder,
    builder_of,
)
from clrs_data.samplers.distributions.families._parameters import Uniform
from clrs_data.samplers.distributions.families._task_graphs import TaskGraphs, options_of
