"""Multilabel LIBSVM, and the Extreme Classification Repository's form of it with a line of sizes on top."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from topicset.core import limits
from topicset.files.cells import TEXT
from topicset.files.source import Batch, Source

_SIZES = re.compile(r"(\d{1,12}) (\d{1,12}) \d+\s*")
_PAIR = r"\d{1,12}:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LINE = rf"^(?P<topics>(?:[^\s:,]+(?:, ?[^\s:,]+)*)?)(?P<pairs>(?:\s+{_PAIR})*)\s*$"


def read_libsvm(source: Source) -> Iterator[Batch]:
    """The file says neither how many features it has nor whether it counts from 0, so a first pass finds out.

    A model's layout takes precedence: features outside it are ones that training never saw.
    """
    layout = source.layout
    sizes = _SIZES.fullmatch(next(source.line_batches())[1][0])
    source.header_row = 1 if sizes else 0
    if layout.first_feature is None:
        ranges = [
            (matrix.indices.min(), matrix.indices.max()) for _, matrix in _parsed(source, bool(sizes)) if matrix.nnz
        ]
        layout.first_feature = 0 if sizes or any(low == 0 for low, _ in ranges) else 1
        seen = max((int(high) + 1 - layout.first_feature for _, high in ranges), default=1)
        layout.n_features = layout.n_features or max(seen, min(int(sizes[2]), limits.FEATURES) if sizes else 0)
    first = layout.first_feature
    n_rows = 0
    for table, matrix in _parsed(source, bool(sizes)):
        n_rows += table.num_rows
        matrix.resize((table.num_rows, first + (layout.n_features or 1)))
        yield Batch(table, matrix[:, first:], table["line"].to_numpy())
    if sizes and n_rows != int(sizes[1]):
        raise source.error(f"its first line promises {int(sizes[1]):,} rows, but it has {n_rows:,}.")


def _parsed(source: Source, has_sizes: bool) -> Iterator[tuple[pa.Table, csr_array]]:
    for first, lines in source.line_batches():
        kept = {at: line.partition("#")[0] for at, line in enumerate(lines, first) if line and line[0] != "#"}
        if has_sizes:
            kept.pop(1, None)
        numbers = list(kept)
        spaced = pc.replace_substring_regex(pa.array(kept.values(), TEXT), r"^(\d+:)", r" \1")  # a row with no topic
        parts = pc.extract_regex(spaced, _LINE)
        if parts.null_count:
            line = numbers[pc.index(pc.is_null(parts), True).as_py()]
            raise source.error("a LIBSVM line is topics and index:value pairs, such as '2,5 1:0.5 7:1'.", line)
        pairs = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(parts.field("pairs"))).flatten()
        halves = pc.split_pattern(pairs.filter(pc.not_equal(pairs, "")), ":").flatten()
        columns, values = pc.ascii_ltrim(halves, "+").cast(pa.float64()).to_numpy().reshape(-1, 2).T
        if len(columns) and columns.max() >= limits.FEATURES:
            raise source.error(f"it has the feature {columns.max():,.0f}; the limit is {limits.FEATURES:,}.")
        starts = np.append(0, np.cumsum(pc.count_substring(parts.field("pairs"), ":").to_numpy())).astype(np.int32)
        topics: list[list[str]] = [
            cell.replace(" ", "").split(",") if cell else [] for cell in parts.field("topics").to_pylist()
        ]
        table = pa.table({"line": pa.array(numbers, pa.int64()), "topics": pa.array(topics, pa.list_(TEXT))})
        yield table, csr_array((values.copy(), columns.astype(np.int32), starts), (len(numbers), limits.FEATURES))
