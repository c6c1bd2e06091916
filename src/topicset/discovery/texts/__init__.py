"""Minority groups and new topics in word counts. A group is one more topic, mixed with the known ones as in PMM1."""
