"""Minority groups in a numeric table.

A group with share w and density theta is scored against a background pi by eq. 6, with the sign turned so that higher
is better: the sum over members of beta log(theta(x) / pi(x)) + log w. The search uses its soft form, in which a row
belongs with the odds w / (1 - w) (theta(x) / pi(x))^beta.
"""
