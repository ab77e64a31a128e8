"""The CLRS algorithmic reasoning benchmark's data, generated with JAX."""

from clrs_data.specs import (
    ALGO_IDX_INPUT_NAME,
    CLRS30,
    CLRS_30_ALGS,
    CLRS_30_ALGS_SETTINGS,
    SPECS,
    DataPoint,
    Features,
    FeaturesChunked,
    Feedback,
    Location,
    OutputClass,
    Spec,
    Stage,
    Trajectory,
    Type,
)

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
