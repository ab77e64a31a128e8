"""CLRS-Text in lm-eval and Inspect. Each harness imports its own module from this folder."""

import pathlib

LM_EVAL_FOLDER = pathlib.Path(__file__).parent
