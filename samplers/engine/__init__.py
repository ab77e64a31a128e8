"""Step machines, and the drivers that run them on batches and in chunks."""

from clrs_data.samplers.engine import drivers
from clrs_data.samplers.engine._algorithm import (
    TOLERANCE,
    Algorithm,
    Paddable,
    State,
    at_least,
    require_edge_list,
)
from clrs_data.samplers.engine._augmentation import (
    Augmentation,
    Growing,
    Grown,
)
from clrs_data.samplers.engine._declarations import (
    Description,
    PictureRoles,
    Probes,
    TextLayout,
    meanings_of,
)
from clrs_data.samplers.engine._each_size import EachSize
from clrs_data.samplers.engine._machine import Machine, SizedProblem
from clrs_data.samplers.engine._plan import most_work_of
from clrs_data.samplers.engine._roles import Problem
from clrs_data.samplers.engine._runner import Runner, overrun
from clrs_data.samplers.engine._sharding import Lanes
from clrs_data.samplers.engine._sizes import Sizes, abstract_problem, sizes_of
from clrs_data.samplers.engine._stream import ChunkState, Position, Stream
