"""Choose the bytes from which chardet detects a file's encoding."""

import codecs
import re
from collections.abc import Iterator

import chardet

SAMPLE_SIZE = 1 << 18  # bytes

_JAPANESE_SHIFT = b"\x1b$"  # ISO-2022 spells its characters with ASCII bytes, after this
_TELLING = re.compile(rb"[\x00\x80-\xff]|\x1b\$")
_CONTEXT = 4096  # bytes before the first telling one. A multiple of 4, which keeps UTF-16 and UTF-32 in step


def telling_sample(blocks: Iterator[bytes]) -> bytes:
    """The stretch that starts just before the first byte that is not plain ASCII. Empty if there is none."""
    for block in blocks:
        if not block.isascii() or b"\0" in block or (b"\x1b" in block and _JAPANESE_SHIFT in block):
            telling = _TELLING.search(block)
            start = max(telling.start() // _CONTEXT - 1, 0) * _CONTEXT if telling else 0
            return (block[start:] + next(blocks, b""))[:SAMPLE_SIZE]
    return b""


def detect_encoding(sample: bytes) -> str:
    """The name of the Python codec that the sample is most likely in."""
    guess = chardet.detect(sample, max_bytes=SAMPLE_SIZE, prefer_superset=True, compat_names=False)
    return guess["encoding"] or "utf-8"


def is_unicode(sample: bytes) -> bool:
    """Whether a sample is UTF-8, UTF-16 or UTF-32, which even a short one shows."""
    if b"\0" in sample or sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return True
    try:
        codecs.getincrementaldecoder("utf-8")().decode(sample, final=len(sample) < SAMPLE_SIZE)
    except UnicodeDecodeError:
        return False
    return True
