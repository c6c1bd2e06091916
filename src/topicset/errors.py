"""Errors that a user can put right."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Data, a file or an option that topicset cannot use. The message names the cause."""


class ModelFileError(InputError):
    """A file that is not a whole, valid topicset model."""


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Put a file's name before a complaint about its table."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


@contextmanager
def missing_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs what is missing."""
    try:
        yield
    except ImportError as error:
        command = f'{sys.executable} -m pip install "topicset[{extra}]"'  # pip keeps the topicset that it finds there
        raise InputError(f"This needs the {extra} extra ({error}). To add it, run: {command}") from None
