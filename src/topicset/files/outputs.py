"""Check a command's outputs before the work, so that a slip in a name destroys nothing.

An output may replace only an earlier output of its own kind, or a file that holds no data.
"""

import csv
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from topicset.core import limits
from topicset.errors import InputError
from topicset.files import names
from topicset.files.atomic import check_writable
from topicset.files.cells import strings_of
from topicset.files.options import Options
from topicset.files.parts import tables_in
from topicset.files.reading import batches_of, opened
from topicset.files.scratch import clear_drafts
from topicset.files.writing import output_format

SUSPECT_COLUMNS = "file", "row", "text", "topics", "suggested", "confidence"
PROPOSAL_COLUMNS = "name", "description", "size", "example_1", "example_2", "example_3"
COUNT_COLUMNS = "period", "topic", "count", "low", "high", "share", "complete"

_OPENING = 2000  # bytes
_HEADER_LINES = 1000  # names may hold line breaks


class OutputKind(NamedTuple):
    """Something that commands write: what messages call it, and how to know an earlier one."""

    noun: str
    is_earlier_output: Callable[[Path], bool]
    is_table: bool = False


class Outputs:
    """The files that one command will write. Their names are checked at once.

    Args:
        outputs: the path for each kind, or None for one that was not asked for.
        inputs: the command's arguments that name files, folders or standard input.
        parts_from: the folder of parts, if any, that `TABLE` is a copy of. `TABLE` is then a folder too.
    """

    def __init__(
        self, outputs: dict[OutputKind, Path | None], inputs: Iterable[str | Path], parts_from: Path | None = None
    ) -> None:
        self._files = list[tuple[OutputKind, Path]]()
        self._known_parts = set[Path]()
        for kind, path in outputs.items():
            if path is None:
                continue
            self._files.append((kind, path))
            if kind is TABLE and parts_from is not None:
                parts = _output_parts(parts_from, path)
                self._files += [(kind, part) for part in parts]
                self._known_parts.update(part for part in parts if receipt_of(path, part).exists())
            else:
                if kind.is_table:
                    output_format(path)
                check_writable(path)
                clear_drafts(path.resolve().parent)
        self._check_names(inputs)

    def check_replaceable(self) -> None:
        """Refuse to replace a file that holds anything but an earlier output of the same kind."""
        for kind, path in self._files:
            has_contents = path.is_file() and path.stat().st_size > 0
            if has_contents and path not in self._known_parts and not kind.is_earlier_output(path):
                advice = "Choose another name, or delete it first."
                raise InputError(f"{path} exists, and is not an earlier {kind.noun} from topicset. {advice}")

    def _check_names(self, inputs: Iterable[str | Path]) -> None:
        read = {_identity(path) for name in inputs for path in _files_of(name)}
        written = dict[object, OutputKind]()
        for kind, path in self._files:
            identity = _identity(path)
            if identity in read:
                raise InputError(f"{path} is also an input. Choose another name for the {kind.noun}.")
            if (other := written.setdefault(identity, kind)) is not kind:
                raise InputError(f"{path} is both the {other.noun} and the {kind.noun}. Choose another name for one.")


def receipt_of(folder: Path, part: Path) -> Path:
    """The hidden file that records how topicset wrote a part of an output folder."""
    return folder / ".topicset" / hashlib.sha256(bytes(part.relative_to(folder))).hexdigest()


def suspects_columns(path: Path) -> list[str]:
    """The columns of a table that `train --suspects` wrote. Any other file gives none."""
    return next(filter(_lists_suspects, _headers(path)), [])


def _files_of(name: str | Path) -> list[Path]:
    if not Path(name).exists():
        return []
    return tables_in(Path(name)) if Path(name).is_dir() else [Path(name)]


def _identity(path: Path) -> object:
    """A key that is equal for all the names of one file. Names not taken yet may differ only in case."""
    if not path.exists():
        return str(path.resolve()).casefold()
    status = path.stat()
    return status.st_dev, status.st_ino


def _output_parts(source: Path, target: Path) -> list[Path]:
    """The names that the parts of the folder `source` get in the folder `target`."""
    if target.resolve().is_relative_to(source.resolve()) or source.resolve().is_relative_to(target.resolve()):
        raise InputError(f"The output {target} and the input {source} must be separate folders.")
    parts = [target / part.relative_to(source) for part in tables_in(source)]
    if not target.exists():
        check_writable(target)
    elif not target.is_dir():
        raise InputError(f"A folder of parts is written to a folder, but {target} is a file.")
    elif others := set(tables_in(target)) - set(parts):
        raise InputError(
            f"{min(others)} has no part in {source}, and would mix with the output. Move it, or choose another folder."
        )
    return parts


def _opening_of(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(_OPENING)


def _is_model(path: Path) -> bool:
    return path.suffix == ".topicset" or _opening_of(path)[8:].startswith(b'{"__metadata__":{"topicset"')


def _is_report(path: Path) -> bool:
    opening = _opening_of(path)
    is_page = re.search(rb"(?i)<(!doctype|html|head|body)\b", opening) is not None
    return "· topicset</title>".encode() in opening if is_page else path.suffix.lower() in (".html", ".htm")


def _is_decisions(path: Path) -> bool:
    """Whether a file is SQLite. The store itself refuses a database of another program."""
    return _opening_of(path).startswith(b"SQLite format 3\0")


def _is_suspects(path: Path) -> bool:
    return any(not header or _lists_suspects(header) for header in _headers(path))


def _is_counts(path: Path) -> bool:
    return any(tuple(header) in ((), COUNT_COLUMNS) for header in _headers(path))


def _lists_suspects(header: list[str]) -> bool:
    return set(SUSPECT_COLUMNS) <= set(header)


def _is_proposal(path: Path) -> bool:
    return any(not header or set(PROPOSAL_COLUMNS) <= set(header) for header in _headers(path))


def _is_extended_table(path: Path) -> bool:
    """Whether a table ends with the columns that `tag` or `discover` adds."""
    for header in _headers(path):
        if not header or any(_is_added_as(name, names.NEEDS_REVIEW) for name in header[-3:]):
            return True
        if _is_added_as(header[-1], names.GROUP) and (len(header) > limits.COLUMNS or _ends_with_group_numbers(path)):
            return True
    return False


def _is_added_as(name: str, added: str) -> bool:
    return names.is_added(name) and name.startswith(added)


def _ends_with_group_numbers(path: Path) -> bool:
    """Whether the last column holds only small numbers, as a user's own column called group seldom does."""
    last_columns = (strings_of(table.columns[-1]).to_pylist() for table in _first_batches(path))
    return any(all(re.fullmatch(r"\d{0,2}", cell) for cell in cells) for cells in last_columns)


def _headers(path: Path) -> Iterator[list[str]]:
    """The headers that a file has if topicset wrote it, which is told from its start alone. No data gives []."""
    with suppress(ValueError, csv.Error, pa.ArrowException), opened(path, Options(encoding="utf-8")) as source:
        lines = (f"{line}\n" for _, batch in source.line_batches() for line in batch)
        if source.suffix in (".json", ".jsonl", ".ndjson"):
            first = next((line for line in lines if line.strip() not in ("[", "]", "")), "{}")
            if isinstance(record := json.loads(first.removesuffix(",\n")), dict):
                yield list(record)
        elif source.suffix in (".csv", ".tsv"):
            opening = list(islice(filter(str.strip, lines), _HEADER_LINES))
            for delimiter in ",;\t":
                yield next(csv.reader(opening, delimiter=delimiter), [])
            if len(opening) <= 1:
                yield []
        elif source.suffix == ".parquet":
            import pyarrow.parquet

            yield pyarrow.parquet.read_schema(path).names
        elif source.suffix in (".xlsx", ".xlsm"):
            yield from (table.column_names for table in _first_batches(path))


def _first_batches(path: Path) -> Iterator[pa.Table]:
    """The start of a table, or of each sheet of a workbook, as far as it can be read."""
    from topicset.files.formats.workbook import sheet_names

    sheets: Sequence[str | None] = sheet_names(path) if path.suffix.lower() in (".xlsx", ".xlsm") else [None]
    for sheet in sheets:
        with suppress(InputError), opened(path, Options(sheet=sheet)) as source:
            yield next(batches_of(source)).table


MODEL = OutputKind("model", _is_model)
REPORT = OutputKind("report", _is_report)
DECISIONS = OutputKind("file of decisions", _is_decisions)
SUSPECTS = OutputKind("table of suspects", _is_suspects, is_table=True)
PROPOSAL = OutputKind("topic list", _is_proposal, is_table=True)
COUNTS = OutputKind("table of counts", _is_counts, is_table=True)
TABLE = OutputKind("output", _is_extended_table, is_table=True)
