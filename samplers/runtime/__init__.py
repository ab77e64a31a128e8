"""What every layer asks of the process: checked arguments, memory, devices."""

from clrs_data.samplers.runtime import checks, memory
from clrs_data.samplers.runtime._device import aligned_empty, exact_arithmetic, from_cpu, to_device
from clrs_data.samplers.runtime.memory import set_memory_limit

__all__ = [
    "aligned_empty",
    "checks",
    "exact_arithmetic",
    "from_cpu",
    "memory",
    "set_memory_limit",
    "to_device",
]
