"""The maximum subarray."""
