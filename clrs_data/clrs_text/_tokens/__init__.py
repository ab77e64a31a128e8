"""Tokens: the same text as batches of ids, made on the device."""

from clrs_data.clrs_text._tokens._packing import Packed, pack_tokens
from clrs_data.clrs_text._tokens._rows import Tokens
from clrs_data.clrs_text._tokens._sampling import require_dense, sample_tokens, tokens_needed
from clrs_data.clrs_text._tokens._vocabulary import END, PAD, START, VOCABULARY, decode, encode
