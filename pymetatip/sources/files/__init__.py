"""Delimited text and workbooks, to rows of cells."""
