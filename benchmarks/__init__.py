"""Benchmarks against dm-clrs. Run them with `python -m benchmarks`."""
