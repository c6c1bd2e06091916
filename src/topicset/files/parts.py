"""Where an input is: a file, standard input, or a folder of parts, which is one table cut into several files."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from topicset.errors import InputError
from topicset.files.options import Options
from topicset.files.scratch import scratch_folder

_TABLES = ".parquet", ".jsonl", ".ndjson", ".json", ".csv", ".tsv"


@dataclass(frozen=True)
class InputFile:
    """A file's absolute path, which another process can open too, and the name that the user knows it by."""

    path: Path
    name: str
    is_part: bool = False

    def __fspath__(self) -> str:
        return str(self.path)


class InputTable(NamedTuple):
    """The files of one table. Anything but a folder of parts is a table of one part."""

    name: str
    parts: list[InputFile]
    is_folder: bool


@contextmanager
def located(path: str | os.PathLike[str]) -> Iterator[InputFile]:
    """A file, a folder, or "-" for standard input. A stream is copied to a scratch file, to be read twice."""
    name = os.fspath(path)
    if isinstance(path, InputFile):
        yield path
    elif name != "-" and not Path(name).exists():
        raise InputError(f"{name}: there is no such file.")
    elif name != "-" and (Path(name).is_file() or Path(name).is_dir()):
        yield InputFile(Path(name).absolute(), name)
    else:
        with scratch_folder() as folder:
            copy = folder / "input"
            with copy.open("wb") as target, sys.stdin.buffer if name == "-" else Path(name).open("rb") as stream:
                shutil.copyfileobj(stream, target)
            yield InputFile(copy, "standard input" if name == "-" else name)


@contextmanager
def located_table(name: str, options: Options) -> Iterator[InputTable]:
    """The table that a command's argument names."""
    if parts := parts_of(name, options):
        yield InputTable(name, [InputFile(part.absolute(), str(part), is_part=True) for part in parts], is_folder=True)
    else:
        with located(name) as file:
            yield InputTable(file.name, [file], is_folder=False)


def visible_files(folder: Path) -> list[tuple[str, ...]]:
    """Each file under a folder, as the names on the way to it, sorted. Hidden files and folders are passed over."""
    files: list[tuple[str, ...]] = []
    folders: list[tuple[str, ...]] = [()]
    for above in folders:
        with os.scandir(folder.joinpath(*above)) as entries:
            for entry in entries:
                if not entry.name.startswith(".") and not (entry.is_symlink() and entry.is_dir()):
                    (folders if entry.is_dir() else files).append((*above, entry.name))
    return sorted(files)


def is_text_file(names: tuple[str, ...]) -> bool:
    """Whether a file that `visible_files` lists holds one text."""
    return names[-1].lower().endswith(".txt")


def tables_in(folder: Path) -> list[Path]:
    """The files in a folder, at any depth, that can be parts of a table."""
    return [folder.joinpath(*names) for names in visible_files(folder) if _is_part(names)]


def parts_of(name: str, options: Options) -> list[Path]:
    """The parts of a folder. A file has none, and nor has a folder with more .txt files than tables."""
    if not (folder := Path(name)).is_dir() or options.format == "folder":
        return []
    tables = tables_in(folder)
    n_texts = sum(map(is_text_file, visible_files(folder)))
    if tables and len(tables) == n_texts and options.format is None:
        advice = "Read the texts with --format folder, or name the tables' format."
        raise InputError(f"{name}: it has as many .txt files as tables. {advice}")
    return tables if len(tables) > n_texts or options.format else []


def _is_part(names: tuple[str, ...]) -> bool:
    """Whether a file is a part. Spark and its kin start their own files' and folders' names with an underscore."""
    is_table = names[-1].lower().removesuffix(".gz").removesuffix(".bz2").endswith(_TABLES)
    return is_table and not any(name.startswith("_") and "=" not in name for name in names)
