"""Check the structure of delimited text at the speed it is parsed, and find where its whole records end."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from topicset.core.compiling import in_place, inlined
from topicset.core.rows import Flags, Integers

Bytes = NDArray[np.uint8]

FINE = 0  # any other status is the number of fields in a ragged record
OPEN_QUOTE = -1
BAD_QUOTE = -2
_STRIDE = 16  # bytes that one vector instruction compares
_QUOTE, _SPACE, _TAB, _CR, _LF = b'" \t\r\n'


class Records(NamedTuple):
    """The good records at the start of some delimited text."""

    starts: Integers  # the offset of each, and then of the end of the last
    is_blank: Flags
    n_lines: int
    status: int  # of the record after them

    @property
    def end(self) -> int:
        """The bytes that they take up."""
        return int(self.starts[-1])


def scan_records(text: bytes, delimiter: str, n_fields: int, *, quoted: bool, final: bool) -> Records:
    """Find the whole records that have `n_fields` fields or are blank, up to the first that is neither.

    Unless the text is `final`, its last record may be unfinished.
    """
    # Little of this room is ever written. NumPy would ask for huge pages, which the system first has to clear.
    starts = np.frombuffer(pa.allocate_buffer(8 * (len(text) + 1)), np.int64)
    is_blank = np.empty(len(text), np.bool_)
    data = np.frombuffer(text, np.uint8)
    n_records, n_lines, status = _scan(data, ord(delimiter), n_fields, quoted, final, starts, is_blank)
    return Records(starts[: n_records + 1], is_blank[:n_records], n_lines, status)


@in_place
def _scan(
    data: Bytes, delimiter: int, n_fields: int, quoted: bool, final: bool, starts: Integers, is_blank: Flags
) -> tuple[int, int, int]:
    size = len(data)
    start = 0
    n_records = 0
    n_lines = 0
    starts[0] = 0
    while start < size:
        offset = start
        fields = 1
        line_breaks = 1
        while True:
            if quoted and offset < size and data[offset] == _QUOTE:
                offset, quoted_breaks = _skip_quoted(data, offset + 1)
                line_breaks += quoted_breaks
                if offset > size:
                    return n_records, n_lines, OPEN_QUOTE if final else FINE
                if offset < size and not _ends_field(data[offset], delimiter):
                    return n_records, n_lines, BAD_QUOTE
            while offset + _STRIDE <= size and not _count(data, offset, delimiter, _LF, _CR):
                offset += _STRIDE
            while offset < size and not _ends_field(data[offset], delimiter):
                offset += 1
            if offset == size or data[offset] != delimiter:
                break
            offset += 1
            fields += 1
        if offset + 1 >= size and not final:
            break
        is_empty_text = n_fields == 1 and fields == 1 and offset > start
        is_blank[n_records] = not is_empty_text and _is_blank(data, start, offset, delimiter, quoted)
        if fields != n_fields and not is_blank[n_records]:
            return n_records, n_lines, fields
        is_crlf = offset + 1 < size and data[offset] == _CR and data[offset + 1] == _LF
        start = min(offset + 1 + is_crlf, size)
        n_records += 1
        n_lines += line_breaks
        starts[n_records] = start
    return n_records, n_lines, FINE


@inlined
def _ends_field(byte: int, delimiter: int) -> bool:
    return (byte == delimiter) | (byte == _LF) | (byte == _CR)


@inlined
def _is_blank(data: Bytes, start: int, end: int, delimiter: int, quoted: bool) -> bool:
    """Whether every field of a record is empty or white space."""
    in_quotes = False
    offset = start
    while offset < end:
        byte = data[offset]
        if quoted and byte == _QUOTE and (in_quotes or offset == start or data[offset - 1] == delimiter):
            in_quotes = not in_quotes
        elif not ((byte == _SPACE) | (_TAB <= byte <= _CR) | (byte == delimiter and not in_quotes)):
            break
        offset += 1
    return offset == end


@inlined
def _skip_quoted(data: Bytes, offset: int) -> tuple[int, int]:
    """The offset after the closing quote (past the end if there is none), and the line breaks on the way."""
    line_breaks = 0
    while True:
        while offset + _STRIDE <= len(data) and not _count(data, offset, _QUOTE, _QUOTE, _QUOTE):
            line_breaks += _count(data, offset, _LF, _LF, _LF)
            offset += _STRIDE
        while offset < len(data) and data[offset] != _QUOTE:
            line_breaks += data[offset] == _LF
            offset += 1
        if offset + 1 >= len(data) or data[offset + 1] != _QUOTE:
            return offset + 1, line_breaks
        offset += 2


@inlined
def _count(data: Bytes, start: int, a: int, b: int, c: int) -> int:
    """How many of the next `_STRIDE` bytes are `a`, `b` or `c`."""
    count = np.uint8(0)
    for offset in range(_STRIDE):
        byte = data[np.uint64(start + offset)]
        count = np.uint8(count + np.uint8((byte == np.uint8(a)) | (byte == np.uint8(b)) | (byte == np.uint8(c))))
    return int(np.int64(count))
