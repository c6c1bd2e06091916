"""A folder of parts: one table, cut into several files."""

import os
from pathlib import Path

from topicset.errors import InputError
from topicset.files.options import Options

_TABLES = ".parquet", ".jsonl", ".ndjson", ".json", ".csv", ".tsv"


def visible_files(folder: Path) -> list[tuple[str, ...]]:
    """The names on the way to each file, in order. Hidden files and folders are passed over."""
    files: list[tuple[str, ...]] = []
    folders: list[tuple[str, ...]] = [()]
    for above in folders:
        with os.scandir(folder.joinpath(*above)) as entries:
            for entry in entries:
                if not entry.name.startswith(".") and not (entry.is_symlink() and entry.is_dir()):
                    (folders if entry.is_dir() else files).append((*above, entry.name))
    return sorted(files)


def is_text_file(names: tuple[str, ...]) -> bool:
    return names[-1].lower().endswith(".txt")


def tables_in(folder: Path) -> list[Path]:
    return [folder.joinpath(*names) for names in visible_files(folder) if _is_part(names)]


def parts_of(name: str, options: Options) -> list[Path]:
    """No parts for a file, or for a folder that has more .txt files than tables."""
    if not (folder := Path(name)).is_dir() or options.format == "folder":
        return []
    tables = tables_in(folder)
    n_texts = sum(map(is_text_file, visible_files(folder)))
    if tables and len(tables) == n_texts and options.format is None:
        advice = "Read the texts with --format folder, or name the tables' format."
        raise InputError(f"{name}: it has as many .txt files as tables. {advice}")
    return tables if len(tables) > n_texts or options.format else []


def _is_part(names: tuple[str, ...]) -> bool:
    """Spark and its kin start the names of their own files, and of folders of unfinished parts, with an underscore."""
    is_table = names[-1].lower().removesuffix(".gz").removesuffix(".bz2").endswith(_TABLES)
    return is_table and not any(name.startswith("_") and "=" not in name for name in names)
