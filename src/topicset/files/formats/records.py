"""Check the structure of delimited text at the speed it is parsed, and find where its whole records end."""

import numpy as np
from numpy.typing import NDArray

from topicset.core.compiling import in_place, inlined

Bytes = NDArray[np.uint8]

FINE = 0  # any other status is the number of fields in a ragged record
OPEN_QUOTE = -1
BAD_QUOTE = -2
_STRIDE = 16  # bytes that one vector instruction compares
_QUOTE, _SPACE, _CR, _LF = b'" \r\n'


@in_place
def scan_records(data: Bytes, delimiter: int, n_fields: int, quoted: bool, final: bool) -> tuple[int, int, int]:
    """The bytes and lines that good records take up from the start, and the status of the record after them.

    A blank record may have any number of fields. Unless the data is `final`, its last record may be unfinished.
    """
    size = len(data)
    end = 0
    lines = 0
    while end < size:
        at = end
        fields = 1
        breaks = 1
        while True:
            if quoted and at < size and data[at] == _QUOTE:
                at, inner = _skip_quoted(data, at + 1)
                breaks += inner
                if at > size:
                    return end, lines, OPEN_QUOTE if final else FINE
                if at < size and data[at] != delimiter and data[at] != _LF and data[at] != _CR:
                    return end, lines, BAD_QUOTE
            while at + _STRIDE <= size and not _count(data, at, delimiter, _LF, _CR):
                at += _STRIDE
            while at < size and data[at] != delimiter and data[at] != _LF and data[at] != _CR:
                at += 1
            if at == size or data[at] != delimiter:
                break
            at = at + 1
            fields = fields + 1
        if at + 1 >= size and not final:
            break
        if fields != n_fields:
            for byte in range(end, at):
                if data[byte] != delimiter and data[byte] != _SPACE:
                    return end, lines, fields
        at += 2 if at + 1 < size and data[at] == _CR and data[at + 1] == _LF else 1
        end = min(at, size)
        lines = lines + breaks
    return end, lines, FINE


@inlined
def _skip_quoted(data: Bytes, at: int) -> tuple[int, int]:
    """The position after the closing quote (past the end if there is none), and the line breaks on the way."""
    breaks = 0
    while True:
        while at + _STRIDE <= len(data) and not _count(data, at, _QUOTE, _QUOTE, _QUOTE):
            at, breaks = at + _STRIDE, breaks + _count(data, at, _LF, _LF, _LF)
        while at < len(data) and data[at] != _QUOTE:
            breaks += data[at] == _LF
            at += 1
        if at + 1 >= len(data) or data[at + 1] != _QUOTE:
            return at + 1, breaks
        at += 2


@inlined
def _count(data: Bytes, at: int, a: int, b: int, c: int) -> int:
    count = np.uint8(0)
    for offset in range(_STRIDE):
        byte = data[np.uint64(at + offset)]
        count = np.uint8(count + np.uint8((byte == np.uint8(a)) | (byte == np.uint8(b)) | (byte == np.uint8(c))))
    return int(np.int64(count))
