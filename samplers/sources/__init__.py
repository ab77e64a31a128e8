"""Where problems come from: a key (`Task`), a seed (`Sampler`) or the user (`trace`)."""

from clrs_data.samplers.sources._arguments import is_mapping
from clrs_data.samplers.sources._config import argument, parsed
from clrs_data.samplers.sources._keyed import (
    BATCH_AXES,
    consume_stream,
    numbered_samples,
    sample,
    stream_at,
)
from clrs_data.samplers.sources._making import reorders
from clrs_data.samplers.sources._options import arguments_of
from clrs_data.samplers.sources._problems import (
    algorithm_of,
    checked_problems,
    fields_of,
    posed_of,
    sizes_in,
)
from clrs_data.samplers.sources._requests import checked_length, checked_rows
from clrs_data.samplers.sources._sampler import (
    Sampler,
    build_sampler,
    next_on_host,
    pool_samples,
    seeded_sampler,
)
from clrs_data.samplers.sources._settings import as_json, format_option, settings_differences
from clrs_data.samplers.sources._survey import surveyed_quantile
from clrs_data.samplers.sources._task import (
    Task,
    has_own_code,
    make,
    require_task,
    resolved_options,
    sample_bytes,
    setup_of,
)
from clrs_data.samplers.sources._trace import trace, traced
from clrs_data.samplers.sources._truncation import (
    Truncation,
    require_preconditions_hold,
    truncated_problems,
    truncated_samples,
)
