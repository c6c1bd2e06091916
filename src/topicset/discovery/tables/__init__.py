"""Groups in a table. docs/methods.md explains the method, and `entry.py` is the place to start reading.

A group with the share w and the density theta is scored against a background pi by eq. 6, with the sign turned so that
higher is better: a row's log odds of being a member are log(theta(x) / pi(x)) + log(w / (1 - w)).

Only `entry.py` and `parts.py` know of shards and Arrow tables. Everything else takes arrays.
"""
