"""The built-in algorithms, one to a file. Section numbers are those of CLRS, third edition."""

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.algorithms._fixed_point import FixedPoint, Sweep
from clrs_data.samplers.algorithms._traced_preconditions import TRACED_PRECONDITIONS
from clrs_data.samplers.algorithms.registry import algorithm_names, register
