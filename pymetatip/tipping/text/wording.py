"""Phrases that the sensitivity analysis needs."""

from typing import Any

from ...sweep.words import rounded as rounded


def verdict(result: Any) -> str:
    """The verdict's meaning."""
    return result.findings().lead()


def treatments(result: Any) -> list[str]:
    """The reference, then the other treatments."""
    return result.words().arms.treatments


def stretch(result: Any, row: Any) -> str:
    """The ends of a row of `ranges`."""
    return result.words().axis.stretch(row["start"], row["end"])
