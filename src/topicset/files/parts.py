"""A folder of parts: one table, cut into several files."""

from pathlib import Path

from topicset.errors import InputError
from topicset.files.options import Options

_TABLES = ".parquet", ".jsonl", ".ndjson", ".json", ".csv", ".tsv"


def visible_files(folder: Path) -> list[Path]:
    """In order of their paths. Hidden files and folders are passed over."""
    inside = sorted(path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    return [folder / path for path in inside if not any(name.startswith(".") for name in path.parts)]


def tables_in(folder: Path) -> list[Path]:
    """Spark and its kin start the names of their own files, and of folders of unfinished parts, with an underscore."""

    def is_part(path: Path) -> bool:
        is_own = any(name.startswith("_") and "=" not in name for name in path.relative_to(folder).parts)
        return not is_own and path.name.lower().removesuffix(".gz").removesuffix(".bz2").endswith(_TABLES)

    return list(filter(is_part, visible_files(folder)))


def parts_of(name: str, options: Options) -> list[Path]:
    """No parts for a file, or for a folder that has more .txt files than tables."""
    if not (folder := Path(name)).is_dir() or options.format == "folder":
        return []
    tables, n_texts = tables_in(folder), sum(path.suffix.lower() == ".txt" for path in visible_files(folder))
    if tables and len(tables) == n_texts and options.format is None:
        advice = "Read the texts with --format folder, or name the tables' format."
        raise InputError(f"{name}: it has as many .txt files as tables. {advice}")
    return tables if len(tables) > n_texts or options.format else []
