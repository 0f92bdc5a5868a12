"""The R package's sources, shipped as package data."""
