"""Phrases that the command line and the pages share."""


def counted(number: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
