"""The arm-based model."""
