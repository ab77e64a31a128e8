"""What every layer asks of the process: checked arguments, memory, devices and programs."""

from clrs_data.samplers.runtime import checks, inheritance, memory, programs
from clrs_data.samplers.runtime._device import (
    aligned,
    exact_arithmetic,
    from_cpu,
    namespace_of,
    own_transfers,
    require_cpu,
    to_device,
    to_host,
    uses_x64,
)
from clrs_data.samplers.runtime._process import Lock, require_unforked
from clrs_data.samplers.runtime._reuse import DONATE_FIRST, can_hold, require_alive, retire
from clrs_data.samplers.runtime._shapes import bucket, full_blocks
from clrs_data.samplers.runtime.memory import set_memory_limit
from clrs_data.samplers.runtime.programs import COMPILATION_BYTES, program
