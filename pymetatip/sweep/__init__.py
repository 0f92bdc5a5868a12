"""Anchors, curves and ranges along a parameter. It knows no model."""
