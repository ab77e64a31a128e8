"""Step machines, and the drivers that run them on batches and in chunks."""

from clrs_data.samplers.engine import drivers, host
from clrs_data.samplers.engine._algorithm import Algorithm, Probes, Problem, State
from clrs_data.samplers.engine._machine import Machine
from clrs_data.samplers.engine._sharding import Lanes
from clrs_data.samplers.engine._sizes import Sizes, abstract_problem, sizes_of
from clrs_data.samplers.engine._stream import ChunkState, Position, Stream

__all__ = [
    "Algorithm",
    "ChunkState",
    "Lanes",
    "Machine",
    "Position",
    "Probes",
    "Problem",
    "Sizes",
    "State",
    "Stream",
    "abstract_problem",
    "drivers",
    "host",
    "sizes_of",
]
