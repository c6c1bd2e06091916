"""A file as a stream of bytes or of text, unpacked and strictly decoded."""

import bz2
import codecs
import gzip
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BufferedIOBase, BufferedReader
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from topicset.core import limits
from topicset.core.rows import Integers
from topicset.errors import InputError
from topicset.files.encodings import SAMPLE_SIZE, detect_encoding, telling_sample
from topicset.files.notices import Notices
from topicset.files.options import Layout, Options

if TYPE_CHECKING:
    from topicset.files.workbooks.sheet import Sheet

BLOCK = 1 << 21  # bytes; readers work on about this much at a time
_BYTES_PER_COLUMN = 2048  # in a batch of a wide table, where each column of each batch has a cost
_PACKED_SUFFIXES = (".gz", ".gzip", ".bz2")


class Batch(NamedTuple):
    """Some rows of a file, in order."""

    table: pa.Table
    features: Any = None  # a SciPy matrix, from the formats that hold ready-made features
    row_numbers: Integers | None = None  # as the user sees them in the file. None counts on from the batch before


class Source:
    """One input. Its reader notes in `found` what it worked out, to be shown to the user."""

    def __init__(self, path: Path, name: str, options: Options, layout: Layout) -> None:
        self.path = path
        self.name = name
        self.options = options
        self.layout = layout
        self.found: dict[str, str] = {}
        self.notices = Notices()
        self.header_row = 0  # its number, if there is one. The rows above it are titles
        self.part_starts: dict[str, int] = {}  # the position of each part's first row, in a folder read whole
        self.sheet: Sheet | None = None  # where the table is, if it is in an XLSX workbook
        self.partition: dict[str, str | None] = {}  # the columns that a part has in its path alone
        self.is_read_whole = False  # or else one batch at a time is in memory
        self.done = 0.0  # the share of the file read so far

    @property
    def suffix(self) -> str:
        """The extension, without that of its compression."""
        path = Path(self.name.lower())
        return path.with_suffix("").suffix if path.suffix in _PACKED_SUFFIXES else path.suffix

    @property
    def given_names(self) -> list[str]:
        """Column names that the header is expected to have."""
        return [*self.options.text, *self.options.topics, *self.layout.text, *self.layout.features[:3]]

    def error(self, problem: str, line: int | None = None) -> InputError:
        """An error that names the file, and the line if one is given."""
        place = f"{self.name}, line {line}" if line else self.name
        return InputError(f"{place}: {problem}")

    def check_expansion(self, unpacked: int, advice: str = "Unpack it first.") -> None:
        """Refuse a file that unpacks to far more bytes than it has."""
        if unpacked > max(limits.ALWAYS_UNPACKED, limits.EXPANSION * self.path.stat().st_size):
            raise self.error(f"it unpacks to over {limits.EXPANSION} times its size, which is the limit. {advice}")

    def check_whole(self, size: int) -> None:
        """Refuse a file of too many bytes for a format that cannot be streamed."""
        if size > limits.WHOLE_FILE:
            raise self.error(f"it is over {limits.WHOLE_FILE // 10**6} MB, the limit for its format. Use CSV or JSONL.")

    def check_width(self, n_columns: int) -> None:
        """Refuse a table of too many columns."""
        if n_columns > limits.COLUMNS:
            raise self.error(f"it has {n_columns:,} columns; the limit is {limits.COLUMNS:,}.")

    @staticmethod
    def batch_size(n_columns: int) -> int:
        """The bytes that a batch of a table should have."""
        return max(BLOCK, n_columns * _BYTES_PER_COLUMN)

    def raw_blocks(self, size: int = BLOCK) -> Iterator[bytes]:
        """The unpacked bytes, in blocks."""
        with self.path.open("rb") as file:
            stream = _unpacking(file)
            unpacked = 0
            lines = 1
            try:
                while block := stream.read(size):
                    unpacked += len(block)
                    self.done = file.tell() / self.path.stat().st_size
                    if stream is not file:
                        self.check_expansion(unpacked)
                        lines += count_lines(block)
                    yield block
            except (EOFError, zlib.error, OSError) as error:
                if stream is file:
                    raise
                raise self.error(
                    f"the archive is damaged or cut short, at or after this line ({error}).", lines
                ) from None

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes, for formats that are not read from front to back."""
        with self.path.open("rb") as file:
            if _unpacking(file) is file:
                yield file
                return
        with tempfile.TemporaryFile() as unpacked:
            unpacked.writelines(self.raw_blocks())
            unpacked.seek(0)
            yield unpacked

    @cached_property
    def encoding_sample(self) -> bytes:
        """The first stretch that is not plain ASCII."""
        return telling_sample(self.raw_blocks(SAMPLE_SIZE))

    @cached_property
    def encoding(self) -> str:
        """The text's encoding, as given or as detected."""
        return detect_encoding(self.encoding_sample) if self.options.encoding is None else self.options.encoding

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8 without a byte order mark, in blocks that may end anywhere in a line."""
        try:
            "".encode(self.encoding)
        except LookupError:
            raise self.error(f"there is no text encoding called {self.encoding!r}.") from None
        decoder = codecs.getincrementaldecoder(self.encoding)()
        n_decoded = 0
        is_utf8 = codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")
        self.found["encoding"] = self.encoding
        try:
            for raw in self.raw_blocks():
                is_mid_character = bool(decoder.getstate()[0])
                block = raw if is_utf8 and not is_mid_character and _is_utf8(raw) else decoder.decode(raw).encode()
                yield block if n_decoded else block.removeprefix(codecs.BOM_UTF8)
                n_decoded += 1
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line = 1 + sum(map(count_lines, islice(self.raw_blocks(), n_decoded))) + count_lines(before)
            raise self.error(f"this is not {self.encoding} text. Name its encoding with --encoding.", line) from None

    def line_batches(self) -> Iterator[tuple[int, list[str]]]:
        """Runs of lines without their endings, each with the number of its first line."""
        held = b""
        number = 1
        for block in self.blocks():
            *lines, rest = held.splitlines(keepends=True) or [b""]
            if max(len(rest), len(lines[0]) if lines else 0) > limits.DOCUMENT_SIZE:
                raise self.too_long(number)
            if lines:
                yield number, [line.rstrip(b"\r\n").decode() for line in lines]
            held = rest + block
            number += len(lines)
        yield number, [line.decode() for line in held.splitlines()]

    def too_long(self, line: int) -> InputError:
        """The error for a row past the limit."""
        return self.error(f"this row is over {limits.DOCUMENT_SIZE // 10**6} MB, which is the limit.", line)

    def whole_text(self) -> str:
        """All the text at once."""
        text = bytearray()
        for block in self.blocks():
            text += block
            self.check_whole(len(text))
        return text.decode()


def _unpacking(file: BufferedReader) -> BufferedIOBase:
    magic = file.peek(10)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(file)
    return bz2.open(file) if magic.startswith(b"BZh") and magic[4:10] == b"1AY&SY" else file


def _is_utf8(block: bytes) -> bool:
    """Whether a block is valid UTF-8. Arrow checks that several times sooner than Python can decode it."""
    offsets = pa.py_buffer(np.array([0, len(block)]))
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(block)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def filled_lines(first_number: int, lines: list[str]) -> tuple[Integers, list[str]]:
    """The numbers of the lines that are not blank, and those lines."""
    filled = [line for line in lines if line and not line.isspace()]
    if len(filled) == len(lines):
        return first_number + np.arange(len(lines)), lines
    return first_number + np.flatnonzero([bool(line.strip()) for line in lines]), filled


def count_lines(block: bytes) -> int:
    """The line feeds in a block. NumPy counts them sooner than `bytes.count` does."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
