"""A folder with one text in each .txt file. The folders directly inside it, if any, name the topics."""

from collections.abc import Iterator

import pyarrow as pa

from topicset.files.cells import TEXT
from topicset.files.parts import is_text_file, visible_files
from topicset.files.source import BLOCK, Batch, Source


def read_folder(source: Source) -> Iterator[Batch]:
    files = list(filter(is_text_file, visible_files(source.path)))
    if not files:
        raise source.error("this folder has no .txt files, and no CSV, JSONL or Parquet parts.")
    nested = any(len(file) > 1 for file in files)
    schema = pa.schema({"file": TEXT, "text": TEXT} | ({"topics": pa.list_(TEXT)} if nested else {}))
    rows = []
    size = 0
    for done, file in enumerate(files, 1):
        path = source.path.joinpath(*file)
        text = Source(path, str(path), source.options, source.layout).whole_text()
        name = "/".join(file).encode(errors="backslashreplace").decode()
        rows.append({"file": name, "text": text, "topics": name.split("/")[:-1][:1] or None})
        size = size + len(text)
        source.done = done / len(files)
        if size > BLOCK or done == len(files):
            yield Batch(pa.Table.from_pylist(rows, schema))
            rows = []
            size = 0
