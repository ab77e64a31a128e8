"""CLRS-Text: trajectories as questions and answers for language models.

The names outside `__all__` are for the other folders.
"""

from clrs_data.clrs_text._marking import (
    Result as Result,
    Score,
    parse,
    report as report,
    reward,
    right_steps,
    score,
    steps,
    text_of as text_of,
)
from clrs_data.clrs_text._printing import (
    format_clrs_example,
    instruction,
    messages,
    prompt,
    text_form_of as text_form_of,
)
from clrs_data.clrs_text._records import (
    FILE_FORMATS as FILE_FORMATS,
    PROMPT_FORMS as PROMPT_FORMS,
    SEEDS_AND_COUNT as SEEDS_AND_COUNT,
    Budget,
    Corpus as Corpus,
    Exclusion as Exclusion,
    Record as Record,
    TextDataset,
    clrs_generator,
    preset_lengths as preset_lengths,
    preset_records,
    seeded_records as seeded_records,
    task_records as task_records,
    with_prompts,
    write_shards,
)
from clrs_data.clrs_text._tokens import (
    END,
    PAD,
    START,
    VOCABULARY,
    Packed,
    Tokens,
    decode,
    encode,
    pack_tokens,
    sample_tokens,
    tokens_needed,
)

__all__ = [
    "END",
    "PAD",
    "START",
    "VOCABULARY",
    "Budget",
    "Packed",
    "Score",
    "TextDataset",
    "Tokens",
    "clrs_generator",
    "decode",
    "encode",
    "format_clrs_example",
    "instruction",
    "messages",
    "pack_tokens",
    "parse",
    "preset_records",
    "prompt",
    "reward",
    "right_steps",
    "sample_tokens",
    "score",
    "steps",
    "tokens_needed",
    "with_prompts",
    "write_shards",
]
