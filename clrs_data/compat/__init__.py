"""dm-clrs's data side with its own types: `import clrs_data.compat as clrs`.

Arrays are writable NumPy ones in float64. It runs the same engine as the rest of the package, so
it shares that engine's corrections and refusals. `clrs._src.X` is `clrs_data.compat.X`, and also
`clrs_data.compat._src.X`.

`samplers` has the sampler classes by name, `_batch_io`, `_batch_hints` and `_subsample_data`. A
`Sampler` has `_sample_data`, `_rng`, `_make_batch`, `_trunc_array`, `_random_sequence`,
`_random_string` and `_random_er_graph`. A sampler solves one problem at a time, and so is slower,
if you give it your own draws or a Python algorithm, or use its `_rng` or `_sample_data`.

dm-clrs's own tests of its algorithms, samplers, probing, evaluation and text pass on this module,
except those that need what is missing:

- Models, losses, processors, `CLRSDataset` and other names with a leading underscore, such as
  `_random_community_graph` and `_eval_one`. Import them from dm-clrs.
- A subclass that replaces a `_random_` method but not `_sample_data`. Define `_sample_data` too.
- The arguments that recursive algorithms pass to themselves. Pass only the problem.
- Problems that `clrs_data.trace` refuses, such as an absent pattern. Call dm-clrs's function.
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
