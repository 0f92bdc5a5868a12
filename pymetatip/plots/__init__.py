"""Figures. They read results and compute no statistics."""
