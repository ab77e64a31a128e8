"""Augmentations of a task's problems. They are pure, and serve mixed sizes and sparse tasks."""

from clrs_data.augment._causal import causal, contrasted_hints
from clrs_data.augment._relabelling import relabel, restore
from clrs_data.augment._solutions import parent_frequencies, solutions

__all__ = ["causal", "contrasted_hints", "parent_frequencies", "relabel", "restore", "solutions"]
