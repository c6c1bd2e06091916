"""Write a folder of parts with the names of the input's, so that a run that was cut short can go on.

A receipt in the hidden folder `.topicset` ties each part's bytes to its input's and to the settings that made it. A
part is kept only while all three are unchanged.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from topicset.core.progress import Progress
from topicset.core.run import Run
from topicset.core.shards import Sharded, Shards
from topicset.errors import InputError
from topicset.files.atomic import check_writable, discard_drafts, replacing
from topicset.files.dataset import Dataset, read_batches
from topicset.files.options import Layout, Options
from topicset.files.parts import tables_in
from topicset.files.reading import opened
from topicset.files.writing import write_file

Extend = Callable[[Dataset, Counter[str]], pa.Table]
"""Adds columns to a batch. The counter holds the `rows` of its part so far, and whatever else it counts there."""


class Copying(NamedTuple):
    source: Path  # folders
    target: Path
    options: Options
    layout: Layout
    settings: object  # its `repr` covers all else that the output depends on


def check_folders(source: Path, target: Path, parts: Iterable[Path]) -> None:
    if target.resolve().is_relative_to(source.resolve()) or source.resolve().is_relative_to(target.resolve()):
        raise InputError(f"The output {target} and the input {source} must be separate folders.")
    if not target.exists():
        check_writable(target)
    elif not target.is_dir():
        raise InputError(f"A folder of parts is written to a folder, but {target} is a file.")
    elif others := set(tables_in(target)) - {target / part.relative_to(source) for part in parts}:
        raise InputError(
            f"{min(others)} has no part in {source}, and would mix with the output. Move it, or choose another folder."
        )


def write_parts(parts: Shards[Path], copying: Copying, extend: Sharded[Extend], progress: Progress) -> Counter[str]:
    """The parts' counts, added up; and how many were `kept` from an earlier run."""
    (copying.target / ".topicset").mkdir(parents=True, exist_ok=True)
    report = parts.within(Run.of(0, 1, progress)).progress
    shares = Shards[float]([at / len(parts) for at in range(len(parts))])

    def write(part: Path, extend: Extend, share: float) -> Counter[str]:
        report("Writing parts", share)
        return _write(part, copying, extend)

    counts = parts.map(write, extend, shares).waited(lambda done: progress("Writing parts", done)).values()
    discard_drafts(copying.target)
    return sum(counts, Counter())


def _write(part: Path, copying: Copying, extend: Extend) -> Counter[str]:
    name = part.relative_to(copying.source)
    output = copying.target / name
    receipt = copying.target / ".topicset" / hashlib.sha256(bytes(name)).hexdigest()
    made_from = hashlib.sha256(repr((version("topicset"), _digest(part), *copying[2:])).encode()).hexdigest()
    with suppress(OSError, ValueError, LookupError, TypeError):
        earlier = json.loads(receipt.read_bytes())
        if earlier["from"] == made_from and earlier["sha256"] == _digest(output):
            return Counter(earlier["counts"], kept=1)

    output.parent.mkdir(parents=True, exist_ok=True)
    counts = _extend_file(part, output, copying, extend)
    with replacing(receipt) as stream:
        stream.write(json.dumps({"from": made_from, "sha256": _digest(output), "counts": counts}).encode())
    return counts


def _extend_file(part: Path, output: Path, copying: Copying, extend: Extend) -> Counter[str]:
    counts = Counter[str]()
    if not part.stat().st_size:
        with replacing(output):
            return counts
    with opened(part, copying.options, copying.layout) as source:
        tables = extended(read_batches(source), extend, counts)
        first = next(tables)  # which settles what is found
        write_file(output, chain([first], tables), source.found)
    return counts


def extended(batches: Iterable[Dataset], extend: Extend, counts: Counter[str]) -> Iterator[pa.Table]:
    for batch in batches:
        yield extend(batch, counts)
        counts["rows"] += len(batch)


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
