"""The training recipe's changes to probes."""

from clrs_data.samplers.transforms._probes import (
    PRED_KIND,
    Transforms,
    predecessor_to_cyclic_predecessor_and_first,
    random_pos,
)
from clrs_data.samplers.transforms._process import (
    process_permutations,
    process_pred_as_input,
    process_random_pos,
)
from clrs_data.samplers.transforms._reversal import reversed_names
from clrs_data.samplers.transforms._sparse import as_edge_lists
