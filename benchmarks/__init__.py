"""Timings of each analysis beside its fastest peer: ``python -m benchmarks``."""
