"""The built-in algorithms, one to a file. Section numbers are those of CLRS, third edition."""

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.algorithms.registry import algorithm_names, register
