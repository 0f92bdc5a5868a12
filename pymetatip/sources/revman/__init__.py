"""Cochrane's formats."""
