"""Records for Hugging Face's `datasets`."""

from clrs_data.clrs_text import clrs_generator

__all__ = ["clrs_generator"]
