"""Multilabel LIBSVM, and the Extreme Classification Repository's form of it with a line of sizes on top."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from topicset.core import limits
from topicset.core.rows import starts_of
from topicset.files.cells import TEXT
from topicset.files.source import Batch, Source

_SIZES = re.compile(r"(\d{1,12}) (\d{1,12}) \d+\s*")
_PAIR = r"\d{1,12}:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LINE = rf"^(?P<topics>(?:[^\s:,]+(?:, ?[^\s:,]+)*)?)(?:\s+qid:\d+)?(?P<pairs>(?:\s+{_PAIR})*)\s*$"


def read_libsvm(source: Source) -> Iterator[Batch]:
    """Rows of topics and sparse features.

    The file says neither how many features it has nor whether it counts from 0, so a first pass finds out. A model's
    layout takes precedence: features outside it are ones that training never saw.
    """
    layout = source.layout
    sizes = _SIZES.fullmatch(next(source.line_batches())[1][0])
    source.header_row = 1 if sizes else 0
    if layout.first_feature is None:
        indices = (matrix.indices for _, matrix in _parsed(source, bool(sizes)) if matrix.nnz)
        ranges = [(int(features.min()), int(features.max())) for features in indices]
        layout.first_feature = 0 if sizes or any(lowest == 0 for lowest, _ in ranges) else 1
        n_seen = max((highest + 1 - layout.first_feature for _, highest in ranges), default=1)
        n_promised = min(int(sizes[2]), limits.FEATURES) if sizes else 0
        layout.n_features = layout.n_features or max(n_seen, n_promised)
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
        rows = {number: line.partition("#")[0] for number, line in enumerate(lines, first) if _is_row(line, has_sizes)}
        if has_sizes:
            rows.pop(1, None)
        line_numbers = list(rows)
        spaced = pc.replace_substring_regex(pa.array(rows.values(), TEXT), r"^\s*((?:\d+|qid):)", r" \1")  # no topic
        fields = pc.extract_regex(pc.replace_substring_regex(spaced, r"^\s+([^\s:]+(?:\s|$))", r"\1"), _LINE)
        if fields.null_count:
            line = line_numbers[pc.index(pc.is_null(fields), True).as_py()]
            raise source.error("a LIBSVM line is topics and index:value pairs, such as '2,5 1:0.5 7:1'.", line)
        cells: list[str] = fields.field("topics").to_pylist()
        topics = [cell.replace(" ", "").split(",") if cell else [] for cell in cells]
        table = pa.table({"line": pa.array(line_numbers, pa.int64()), "topics": pa.array(topics, pa.list_(TEXT))})
        yield table, _matrix(source, fields.field("pairs"))


def _is_row(line: str, has_sizes: bool) -> bool:
    """Under a line of sizes, a line of spaces is a row with no topic and no feature, and is counted there."""
    content = line.lstrip()
    return not content.startswith("#") if content else has_sizes and bool(line)


def _matrix(source: Source, rows: pa.Array) -> csr_array:
    """A matrix from each row's index:value pairs."""
    pairs = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(rows)).flatten()
    halves = pc.split_pattern(pairs.filter(pc.not_equal(pairs, "")), ":").flatten()
    columns, values = pc.ascii_ltrim(halves, "+").cast(pa.float64()).to_numpy().reshape(-1, 2).T
    if len(columns) and columns.max() >= limits.FEATURES:
        raise source.error(f"it has the feature {columns.max():,.0f}; the limit is {limits.FEATURES:,}.")
    starts = starts_of(pc.count_substring(rows, ":").to_numpy()).astype(np.int32)
    return csr_array((values.copy(), columns.astype(np.int32), starts), (len(rows), limits.FEATURES))
