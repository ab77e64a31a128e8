"""What the data is: probes, their containers, and the benchmark's constants."""

from clrs_data.specs._benchmark import (
    ALGO_IDX_INPUT_NAME,
    CLRS30,
    CLRS_30_ALGS,
    CLRS_30_ALGS_SETTINGS,
)
from clrs_data.specs._families import SPECS
from clrs_data.specs._feedback import DataPoint, Features, FeaturesChunked, Feedback, Trajectory
from clrs_data.specs._vocabulary import Location, OutputClass, Spec, Stage, Type

__all__ = [
    "ALGO_IDX_INPUT_NAME",
    "CLRS30",
    "CLRS_30_ALGS",
    "CLRS_30_ALGS_SETTINGS",
    "SPECS",
    "DataPoint",
    "Features",
    "FeaturesChunked",
    "Feedback",
    "Location",
    "OutputClass",
    "Spec",
    "Stage",
    "Trajectory",
    "Type",
]
