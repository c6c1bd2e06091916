"""Parquet.

A column chunk may store each distinct value once, in a dictionary, so its stored size says little about its size in
memory. Batches are therefore sized by the longest value that a row could repeat.
"""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from topicset.core import limits
from topicset.files.headers import table_with_header
from topicset.files.source import BLOCK, Batch, Source
from topicset.files.topics.cells import FEATURES_METADATA

_MOST_ROWS = 16_384  # in a batch
_WORST_BATCH = 16 * BLOCK  # bytes, if every row of a batch had the longest values
_VALUE_SIZE = 8  # bytes of a number, or of a string's offset


def read_parquet(source: Source) -> Iterator[Batch]:
    """A Parquet file's rows, in batches of bounded size."""
    with source.seekable() as stream:
        try:
            yield from _batches(source, stream)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise source.error(f"it is not a whole Parquet file ({str(error).splitlines()[0]})") from None


def _batches(source: Source, stream: IO[bytes]) -> Iterator[Batch]:
    file = pyarrow.parquet.ParquetFile(stream, buffer_size=BLOCK, pre_buffer=False)
    schema = file.schema_arrow
    n_rows = file.metadata.num_rows
    stored_size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
    source.check_expansion(stored_size)
    source.check_width(len(schema))
    metadata = {key: value for key, value in (schema.metadata or {}).items() if key == FEATURES_METADATA}
    if not n_rows:
        yield Batch(table_with_header(schema.empty_table().columns, schema.names, metadata))
        return

    largest_row = _largest_row(file, stream)
    if largest_row > limits.WHOLE_FILE:
        raise source.error(f"a row unpacks to over {limits.WHOLE_FILE // 10**6} MB, which is the limit.")
    usual_size = 2 * source.batch_size(len(schema))
    usual_rows = usual_size * n_rows // max(stored_size, 1)
    batch_size = max(min(usual_rows, _WORST_BATCH // largest_row, _MOST_ROWS), 1)
    waiting: list[pa.RecordBatch] = []
    waiting_size = 0
    decoded_size = 0
    n_read = 0
    for batch in file.iter_batches(batch_size, use_threads=False):
        batch.validate(full=True)
        waiting.append(batch)
        waiting_size += sum(map(_decoded_size, batch.columns))
        n_read += batch.num_rows
        if waiting_size >= BLOCK or n_read == n_rows:
            decoded_size += waiting_size
            if source.is_read_whole:
                source.check_expansion(decoded_size, "Leave out the columns whose long values repeat.")
            source.done = n_read / n_rows
            table = table_with_header(pa.Table.from_batches(waiting).columns, schema.names, metadata)
            step = max(len(table) * 2 * usual_size // max(waiting_size, 1), 1)
            yield from (Batch(table[start : start + step]) for start in range(0, len(table), step))
            waiting = []
            waiting_size = 0
    if n_read != n_rows:
        raise source.error(f"it is not a whole Parquet file (it has {n_read:,} of its {n_rows:,} rows).")


def _largest_row(file: pyarrow.parquet.ParquetFile, stream: IO[bytes]) -> int:
    """The bytes of a row that has the longest value of each column, as often as the average row has values."""
    columns = [file.schema.column(position) for position in range(len(file.schema))]
    strings = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    undecoded = pyarrow.parquet.ParquetFile(stream, metadata=file.metadata, read_dictionary=strings, buffer_size=BLOCK)
    largest = 1
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        size = 0
        for position, column in enumerate(columns):
            chunk = group.column(position)
            longest = _VALUE_SIZE + max(column.length, 0)
            if column.physical_type == "BYTE_ARRAY":
                longest += _longest_repeated_value(undecoded, number, chunk)
            size += longest * chunk.num_values // max(group.num_rows, 1)
        largest = max(largest, size)
    return largest


def _longest_repeated_value(
    undecoded: pyarrow.parquet.ParquetFile, group: int, chunk: pyarrow.parquet.ColumnChunkMetaData
) -> int:
    """Reading one row brings the whole dictionary. Without one, only values stored as changes can repeat for free."""
    stored_size: int = chunk.total_uncompressed_size
    if "DELTA_BYTE_ARRAY" in chunk.encodings:
        return min(stored_size, BLOCK // 2)
    if not any(encoding.endswith("DICTIONARY") for encoding in chunk.encodings) or not chunk.num_values:
        return 0
    if stored_size < 1000:
        return stored_size
    first_row = next(undecoded.iter_batches(1, [group], [chunk.path_in_schema], use_threads=False))
    dictionaries = [leaf.dictionary for column in first_row.columns for leaf in _encoded_leaves(column)]
    lengths = [pc.max(pc.binary_length(values)).as_py() for values in dictionaries if len(values)]
    return max(lengths, default=min(stored_size, BLOCK // 2))


def _encoded_leaves(column: pa.Array) -> Iterator[pa.DictionaryArray]:
    if pa.types.is_dictionary(column.type):
        if column.type.value_type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
            yield column
    elif pa.types.is_struct(column.type):
        for position in range(column.type.num_fields):
            yield from _encoded_leaves(column.field(position))
    elif hasattr(column, "values"):
        yield from _encoded_leaves(column.values)


def _decoded_size(column: pa.Array) -> int:
    """A column's bytes once decoded. A categorical one stays encoded in a batch until it is used or written."""
    if pa.types.is_dictionary(column.type) and next(_encoded_leaves(column), None) is not None:
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices), min_count=0).as_py())
    return int(column.get_total_buffer_size())
