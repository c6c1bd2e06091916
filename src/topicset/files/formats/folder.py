"""A folder with one text in each .txt file. The folders directly inside it, if any, name the topics."""

import dataclasses
from collections.abc import Iterator
from functools import cache

import pyarrow as pa

from topicset.files.cells import TEXT
from topicset.files.encodings import SAMPLE_SIZE, detect_encoding, is_unicode
from topicset.files.parts import is_text_file, visible_files
from topicset.files.source import BLOCK, Batch, Source


def read_folder(source: Source) -> Iterator[Batch]:
    """A row for each text, with its file's name and its folder's."""
    files = list(filter(is_text_file, visible_files(source.path)))
    if not files:
        raise source.error("this folder has no .txt files, and no CSV, JSONL or Parquet parts.")
    has_topics = any(len(names) > 1 for names in files)
    schema = pa.schema({"file": TEXT, "text": TEXT} | ({"topics": pa.list_(TEXT)} if has_topics else {}))
    shared_encoding = cache(lambda: _shared_encoding(source, files))
    rows = []
    size = 0
    for n_read, names in enumerate(files, 1):
        file = _file(source, names)
        if source.options.encoding is None and not is_unicode(file.encoding_sample):
            source.found["encoding"] = shared_encoding()
            file.options = dataclasses.replace(source.options, encoding=shared_encoding())
        text = file.whole_text()
        name = "/".join(names).encode(errors="backslashreplace").decode()
        rows.append({"file": name, "text": text, "topics": name.split("/")[:1] if len(names) > 1 else None})
        size += len(text)
        source.done = n_read / len(files)
        if size > BLOCK or n_read == len(files):
            yield Batch(pa.Table.from_pylist(rows, schema))
            rows = []
            size = 0


def _file(folder: Source, names: tuple[str, ...]) -> Source:
    path = folder.path.joinpath(*names)
    return Source(path, "/".join([folder.name.rstrip("/"), *names]), folder.options, folder.layout)


def _shared_encoding(folder: Source, files: list[tuple[str, ...]]) -> str:
    """One short text is too little to detect an encoding from, so those that are not Unicode are taken together."""
    pooled = bytearray()
    for names in files:
        if not is_unicode(sample := _file(folder, names).encoding_sample):
            pooled += sample + b"\n"
        if len(pooled) > SAMPLE_SIZE:
            break
    return detect_encoding(bytes(pooled))
