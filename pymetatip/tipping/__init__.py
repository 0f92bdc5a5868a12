"""Tipping points: the models, the sweep, the search for ranges and the result."""
