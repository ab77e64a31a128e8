"""The CLRS algorithmic reasoning benchmark's data, generated with JAX."""

from clrs_data import _checkout  # noqa: F401  It must come first.

# isort: split
from clrs_data import (
    augment,
    clrs_text,
    dataset,
    distributions,
    flags,
    ops,
    records,
    samplers,
    specs,
    suites,
    supervision,
    testing,
)
from clrs_data._batches import (
    concatenate,
    pad,
    pointers_to_order,
    to_dense,
    unpad,
)
from clrs_data._checking import compare, compare_trees
from clrs_data._graph_libraries import EdgeList, from_edge_list, from_jraph, to_edge_list, to_jraph
from clrs_data._loading import (
    Dataset,
    Loader,
    PygDataset,
    TaskSource,
    chunkify,
    salsa_batches,
    salsa_task,
    training_tasks,
)
from clrs_data._plot import animate, plot
from clrs_data._scoring import Scores, evaluate, evaluate_hints, is_valid
from clrs_data._storage import (
    FolderSource,
    benchmark_batches,
    benchmark_split,
    save_dataset,
)
from clrs_data.dataset import (
    create_chunked_dataset,
    create_dataset,
    get_clrs_folder,
    get_dataset_gcp_url,
)
from clrs_data.samplers.algorithms import algorithm_names, register
from clrs_data.samplers.engine import Algorithm
from clrs_data.samplers.random import Distribution, Random
from clrs_data.samplers.runtime import set_memory_limit
from clrs_data.samplers.sources import Sampler, Task, build_sampler, make, trace
from clrs_data.samplers.transforms import (
    predecessor_to_cyclic_predecessor_and_first,
    process_permutations,
    process_pred_as_input,
    process_random_pos,
)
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
    Signature,
    Spec,
    Stage,
    TensorInfo,
    Trajectory,
    Type,
)

__version__ = "0.4.0"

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
    "EdgeList",
    "Features",
    "FeaturesChunked",
    "Feedback",
    "FolderSource",
    "Loader",
    "Location",
    "OutputClass",
    "PygDataset",
    "Random",
    "Sampler",
    "Scores",
    "Signature",
    "Spec",
    "Stage",
    "Task",
    "TaskSource",
    "TensorInfo",
    "Trajectory",
    "Type",
    "algorithm_names",
    "animate",
    "augment",
    "benchmark_batches",
    "benchmark_split",
    "build_sampler",
    "chunkify",
    "clrs_text",
    "compare",
    "compare_trees",
    "concatenate",
    "create_chunked_dataset",
    "create_dataset",
    "dataset",
    "distributions",
    "evaluate",
    "evaluate_hints",
    "flags",
    "from_edge_list",
    "from_jraph",
    "get_clrs_folder",
    "get_dataset_gcp_url",
    "is_valid",
    "make",
    "ops",
    "pad",
    "plot",
    "pointers_to_order",
    "predecessor_to_cyclic_predecessor_and_first",
    "process_permutations",
    "process_pred_as_input",
    "process_random_pos",
    "records",
    "register",
    "salsa_batches",
    "salsa_task",
    "samplers",
    "save_dataset",
    "set_memory_limit",
    "specs",
    "suites",
    "supervision",
    "testing",
    "to_dense",
    "to_edge_list",
    "to_jraph",
    "trace",
    "training_tasks",
    "unpad",
]
