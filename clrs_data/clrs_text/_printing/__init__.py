"""Printing: what an algorithm's text shows, its questions and answers, and its prompts."""

from clrs_data.clrs_text._printing._form import (
    BAR,
    COMMA,
    FIRST_STEP,
    SPACE,
    Piece,
    Steps,
    Template,
    TextForm,
    Value,
    data_of,
    text_form_of,
)
from clrs_data.clrs_text._printing._format import fill_templates, format_batch, format_clrs_example
from clrs_data.clrs_text._printing._prompts import instruction, messages, prompt
