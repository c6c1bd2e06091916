"""Scratch files and folders that a later run clears away if their own run was killed.

A run holds a lock on each while it uses it. The system releases the lock when the process ends, however it ends, so
whatever can be locked is abandoned.
"""

import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_TOKEN = "[0-9a-f]" * 8
_ABANDONED_AFTER = 7 * 24 * 3600  # seconds, on a system without locks


@contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """A new hidden file beside `target`. It is removed at the end unless it has been renamed."""
    with _claimed(target.parent, f".{target.name[:40]}.", ".part", lambda path: path.touch(exist_ok=False)) as draft:
        yield draft


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new private folder in the system's temporary folder. It is removed at the end."""
    with _claimed(Path(tempfile.gettempdir()), "topicset-", ".scratch", lambda path: path.mkdir(0o700)) as folder:
        yield folder


def clear_drafts(folder: Path, *, recursive: bool = False) -> None:
    """Remove the drafts that killed runs left in a folder."""
    search = folder.rglob if recursive else folder.glob
    for draft in search(f".*.{_TOKEN}.part"):
        _remove_if_abandoned(draft)


def clear_scratch_folders() -> None:
    """Remove the scratch folders that killed runs left in the system's temporary folder."""
    with suppress(FileNotFoundError):  # there may be no temporary folder at all
        for folder in Path(tempfile.gettempdir()).glob(f"topicset-{_TOKEN}.scratch"):
            _remove_if_abandoned(folder)


@contextmanager
def _claimed(folder: Path, prefix: str, suffix: str, create: Callable[[Path], None]) -> Iterator[Path]:
    while True:
        path = folder / f"{prefix}{secrets.token_hex(4)}{suffix}"
        create(path)
        try:
            with _locked(path, exclusive=False):
                if path.exists():  # another run may have cleared it just before it was locked
                    yield path
                    return
        finally:
            _remove(path)


def _remove_if_abandoned(path: Path) -> None:
    with suppress(OSError), _locked(path, exclusive=True) as is_free:
        if is_free or (sys.platform == "win32" and time.time() - path.stat().st_mtime > _ABANDONED_AFTER):
            _remove(path)


@contextmanager
def _locked(path: Path, *, exclusive: bool) -> Iterator[bool]:
    """Whether the lock was had. A shared lock is waited for, and an exclusive one is not."""
    descriptor = None
    is_locked = False
    if sys.platform != "win32":
        with suppress(OSError):
            access = os.O_RDWR if exclusive and path.is_file() else os.O_RDONLY  # as NFS asks
            descriptor = os.open(path, access | os.O_NOFOLLOW | os.O_NONBLOCK)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
            is_locked = True
    try:
        yield is_locked
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
