"""Checks too long for the tests: ``python -m validation.NAME``."""
