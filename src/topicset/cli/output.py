"""Send a table to a file, or to standard output in the manner of its input."""

import sys
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from topicset.files.writing import check_output, encoded, output_format, write_file

_DELIMITERS = {"semicolon": ";", "tab": "\t", "pipe": "|"}


def check_table_output(output: Path, inputs: Iterable[Path]) -> None:
    output_format(output)
    check_output(output, inputs)


def send(tables: Iterable[pa.Table], output: Path | None, found: dict[str, str]) -> None:
    """`found` describes the input."""
    if output is not None:
        write_file(output, tables, found)
        return
    format = "jsonl" if found["format"] in ("json", "jsonl") else "csv"
    for block in encoded(tables, format, _DELIMITERS.get(found.get("delimiter", ""), ",")):
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()
