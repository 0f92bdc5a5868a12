"""Borrowing of strength."""
