"""Anything that a user brings, to a checked table."""
