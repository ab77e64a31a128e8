"""The CLRS algorithmic reasoning benchmark's data, generated with JAX."""

from clrs_data import records, samplers, specs
from clrs_data._chunkify import chunkify
from clrs_data._compare import compare, compare_trees
from clrs_data._dataset import Dataset
from clrs_data._evaluate import evaluate, evaluate_hints
from clrs_data._loader import Loader
from clrs_data._process import process_permutations, process_pred_as_input, process_random_pos
from clrs_data._recipe import training_tasks
from clrs_data.samplers._algorithm import Algorithm
from clrs_data.samplers._distribution import Distribution, Random
from clrs_data.samplers._memory import set_memory_limit
from clrs_data.samplers._registry import register
from clrs_data.samplers._sampler import Sampler, build_sampler
from clrs_data.samplers._task import Task, make
from clrs_data.samplers._trace import trace
from clrs_data.samplers._transforms import predecessor_to_cyclic_predecessor_and_first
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
from clrs_data.specs._signature import Signature, TensorInfo

__all__ = [
    "ALGO_IDX_INPUT_NAME",
    "CLRS30",
    "CLRS_30_ALGS",
    "CLRS_30_ALGS_SETTINGS",
    "SPECS",
    "Algorithm",
    "DataPoint",
    "Dataset",
    "Distribution",
    "Features",
    "FeaturesChunked",
    "Feedback",
    "Loader",
    "Location",
    "OutputClass",
    "Random",
    "Sampler",
    "Signature",
    "Spec",
    "Stage",
    "Task",
    "TensorInfo",
    "Trajectory",
    "Type",
    "build_sampler",
    "chunkify",
    "compare",
    "compare_trees",
    "evaluate",
    "evaluate_hints",
    "make",
    "predecessor_to_cyclic_predecessor_and_first",
    "process_permutations",
    "process_pred_as_input",
    "process_random_pos",
    "records",
    "register",
    "samplers",
    "set_memory_limit",
    "specs",
    "trace",
    "training_tasks",
]
