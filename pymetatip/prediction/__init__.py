"""Predicting borrowing of strength before the outcome data are extracted."""
