"""CLRS-Text in lm-eval and Inspect. Each imports its own module here, and we import neither."""

import pathlib

LM_EVAL_FOLDER = pathlib.Path(__file__).parent
