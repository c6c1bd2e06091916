"""Propose a list of topics for texts that have none."""
