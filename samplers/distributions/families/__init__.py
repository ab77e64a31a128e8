"""Graphs beyond the benchmark's: other shapes, directions and weights, dense or sparse."""

from clrs_data.samplers.distributions.families._builder import DEFAULT, FAMILIES, builder
from clrs_data.samplers.distributions.families._dressing import TaskGraphs, options_of
from clrs_data.samplers.distributions.families._parameters import Uniform
