"""Records: streams and datasets of questions with their answers, as trainers take them."""

from clrs_data.clrs_text._records._corpus import Corpus, write_shards
from clrs_data.clrs_text._records._dataset import TextDataset
from clrs_data.clrs_text._records._excluding import Exclusion, Record
from clrs_data.clrs_text._records._generator import clrs_generator, seeded_records
from clrs_data.clrs_text._records._presets import SEEDS_AND_COUNT, preset_lengths, preset_records
from clrs_data.clrs_text._records._record_files import FILE_FORMATS
from clrs_data.clrs_text._records._tasks import task_records
from clrs_data.clrs_text._records._training import PROMPT_FORMS, Budget, with_prompts
