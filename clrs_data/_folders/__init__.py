"""Splits stored as the TensorFlow Datasets (TFDS) folders that dm-clrs reads and writes."""
