"""Reduce an email to its message: no markup, quoted reply, signature or disclaimer.

Cleaning only blanks characters out or cuts the end off, so a position in the clean text is the same in the original.
"""
