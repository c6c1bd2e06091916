"""The minority paper's objective (eq. 6), with its families and searches."""
