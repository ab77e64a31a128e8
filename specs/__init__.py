"""What the data is: probes, their containers, and the benchmark's constants.

The names outside `__all__` are for the other folders.
"""

from clrs_data.specs import notation as notation
from clrs_data.specs._algorithms import SPECS
from clrs_data.specs._benchmark import (
    ALGO_IDX_INPUT_NAME,
    CLRS30,
    CLRS_30_ALGS,
    CLRS_30_ALGS_SETTINGS,
)
from clrs_data.specs._edges import (
    EDGE_INPUTS as EDGE_INPUTS,
    EDGE_MASK as EDGE_MASK,
    RECEIVERS as RECEIVERS,
    SENDERS as SENDERS,
    sparse_spec as sparse_spec,
)
from clrs_data.specs._feedback import (
    AnyArray as AnyArray,
    DataPoint,
    Features,
    FeaturesChunked,
    Feedback,
    Trajectory,
    probes_by_stage as probes_by_stage,
)
from clrs_data.specs._foreign import (
    as_array as as_array,
    as_feedback as as_feedback,
    as_probe as as_probe,
)
from clrs_data.specs._layout import Layout as Layout
from clrs_data.specs._nodes import (
    NODE_MASK as NODE_MASK,
    NODE_MASK_KIND as NODE_MASK_KIND,
    count_node_axes as count_node_axes,
)
from clrs_data.specs._probe_rules import probe_fault as probe_fault
from clrs_data.specs._signature import (
    Signature as Signature,
    TensorInfo as TensorInfo,
    signature_of as signature_of,
)
from clrs_data.specs._vocabulary import (
    NODE_AXES as NODE_AXES,
    NODE_INDEX_TYPES as NODE_INDEX_TYPES,
    Location,
    OutputClass,
    Spec,
    Stage,
    Type,
    dtype_of as dtype_of,
    names_in as names_in,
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
