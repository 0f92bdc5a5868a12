"""The paper's rules, which both the analysis and its wording need."""

DIC_THRESHOLD = 3.0
"""Unequal SDs must lower the DIC by more than this."""


def conclusion(lower: float, upper: float, null: float) -> str:
    """Where an interval lies with respect to the null."""
    return "below" if upper < null else "above" if lower > null else "across"
