"""A table's columns as numbers."""
