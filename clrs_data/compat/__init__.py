"""dm-clrs's data side with its own types: `import clrs_data.compat as clrs`.

Arrays are writable NumPy ones in float64. It runs the same engine as the rest of the package.
"""

from clrs_data.compat import (
    _src as _src,
    algorithms,
    clrs_text,
    dataset,
    evaluation,
    probing,
    samplers,
    specs,
)
from clrs_data.compat.dataset import (
    chunkify,
    create_chunked_dataset,
    create_dataset,
    get_clrs_folder,
    get_dataset_gcp_url,
)
from clrs_data.compat.evaluation import evaluate, evaluate_hints
from clrs_data.compat.probing import DataPoint, predecessor_to_cyclic_predecessor_and_first
from clrs_data.compat.samplers import (
    CLRS30,
    Features,
    Feedback,
    Sampler,
    Trajectory,
    build_sampler,
    process_permutations,
    process_pred_as_input,
    process_random_pos,
)
from clrs_data.compat.specs import (
    ALGO_IDX_INPUT_NAME,
    CLRS_30_ALGS_SETTINGS,
    SPECS,
    Location,
    OutputClass,
    Spec,
    Stage,
    Type,
)

__all__ = [
    "ALGO_IDX_INPUT_NAME",
    "CLRS30",
    "CLRS_30_ALGS_SETTINGS",
    "SPECS",
    "DataPoint",
    "Features",
    "Feedback",
    "Location",
    "OutputClass",
    "Sampler",
    "Spec",
    "Stage",
    "Trajectory",
    "Type",
    "algorithms",
    "build_sampler",
    "chunkify",
    "clrs_text",
    "create_chunked_dataset",
    "create_dataset",
    "dataset",
    "evaluate",
    "evaluate_hints",
    "evaluation",
    "get_clrs_folder",
    "get_dataset_gcp_url",
    "predecessor_to_cyclic_predecessor_and_first",
    "probing",
    "process_permutations",
    "process_pred_as_input",
    "process_random_pos",
    "samplers",
    "specs",
]
