"""The benchmark's problem distributions. The order of their draws is dm-clrs's."""

from clrs_data.samplers.distributions import families
from clrs_data.samplers.distributions._hazards import Hazard, require_no_hazard, rules_out
from clrs_data.samplers.distributions._options import LARGEST, Options
from clrs_data.samplers.distributions._problems import (
    ALPHABET_SIZE,
    Activities,
    Deadlines,
    Graph,
    Keys,
    MatrixChain,
    Points,
    RootedGraph,
    Search,
    SearchFrequencies,
    StringPair,
    TextAndPattern,
)
from clrs_data.samplers.distributions.families import TaskGraphs, Uniform
from clrs_data.samplers.distributions.geometry import PointsInDisk, SegmentPairs, has_flat_triple
from clrs_data.samplers.distributions.graphs import (
    Dags,
    Digraphs,
    RandomGraphs,
    RootedGraphs,
    RootedWeightedDags,
    RootedWeightedGraphs,
    SparseGraphs,
    SparseWeightedGraphs,
    WeightedGraphs,
)
from clrs_data.samplers.distributions.partitioned_graphs import (
    Communities,
    FlowNetworks,
    is_unweighted,
)
from clrs_data.samplers.distributions.sequences import (
    Frequencies,
    Intervals,
    MatrixSizes,
    SignedKeys,
    SortedKeys,
    UniformDeadlines,
    UniformKeys,
)
from clrs_data.samplers.distributions.strings import NeedleInHaystack, TwoStrings
from clrs_data.samplers.random import TRAINING_PROBABILITIES
