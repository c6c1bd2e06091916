"""Write a file so that it is either replaced whole or left as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from topicset.errors import InputError
from topicset.files.scratch import draft_of


def check_writable(path: Path) -> None:
    """Refuse now, rather than after the work, a path that cannot be written."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: permission denied.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a draft beside `path`, and put it in its place only if the block succeeds."""
    check_writable(path)
    if path.exists() and not path.is_file():  # a pipe or a device has no contents to keep, and must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    try:
        with draft_of(target) as draft:
            with draft.open("r+b") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
    except OSError as error:
        if error.filename is None or str(error.filename).endswith(".part"):
            error.filename = str(path)
        raise
