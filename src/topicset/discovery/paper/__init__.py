"""Ando's minority detection: the one set of rows Z, M of N, that minimises eq. 6.

    F'(Z) = sum over members of [ beta log(P(x | background) / P(x | group)) - log(M / N) ]

`gaussian.py` and `multinomial.py` are the paper's two families. Each has the paper's search, which only removes
members (`removal.py`), and a local one in which rows join as well (`growth.py`).
"""
