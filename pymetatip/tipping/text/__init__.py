"""A tipping result in words."""
