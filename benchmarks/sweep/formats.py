"""The readers and writers."""

import bz2
import gzip
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import arff
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
import xlsxwriter
from python_calamine import CalamineWorkbook
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import MultiLabelBinarizer

import topicset
from benchmarks.sweep.bench import LARGE, LONG, SMALL, WIDE, Bench, Feature, Part, seconds
from topicset.files.writing import write_file

_CASES = SMALL, LARGE, LONG, "Chinese", WIDE


class Format(NamedTuple):
    """`write` and `read` are the peer's. Like `topicset.read`, `read` ends with Python's own texts and topics."""

    peer: str
    write: Callable[[Path, Part], Any]
    read: Callable[[Path], Any]
    smaller: dict[str, int] = {}  # noqa: RUF012
    cases: tuple[str, ...] = _CASES


def _flat(part: Part) -> pa.Table:
    return part.table.set_column(1, "topics", pc.binary_join(part.table["topics"], "; "))


def _write_csv(path: Path, part: Part) -> None:
    options = pyarrow.csv.WriteOptions(delimiter="\t" if path.suffix == ".tsv" else ",")
    opener = {".gz": partial(gzip.open, compresslevel=6), ".bz2": bz2.open}.get(path.suffix, open)
    with opener(path, "wb") as file:
        pyarrow.csv.write_csv(_flat(part), file, options)


def _read_csv(path: Path) -> Any:
    options = pyarrow.csv.ParseOptions(delimiter="\t" if path.suffix == ".tsv" else ",", newlines_in_values=True)
    table = pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False), options)
    return table["text"].to_pylist(), pc.split_pattern(table["topics"], "; ").to_pylist()


def _write_lines(line: Callable[[str, list[str]], str], path: Path, part: Part) -> None:
    path.write_text("".join(f"{text}\n" for text in map(line, part.texts, part.topics)), "utf-8")


def _read_lines(parse: Callable[[str], Any], path: Path) -> list[Any]:
    with path.open(encoding="utf-8") as file:
        return list(map(parse, file))


def _write_jsonl(path: Path, part: Part) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    path.write_text("".join(f"{encode(record)}\n" for record in part.table.to_pylist()), "utf-8")


def _write_xlsx(path: Path, part: Part) -> None:
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for row, cells in enumerate([("text", "topics"), *zip(*_flat(part).to_pydict().values(), strict=True)]):
            for column, cell in enumerate(cells):
                sheet.write_string(row, column, cell)


def _write_folder(path: Path, part: Part) -> None:
    path.mkdir()
    for number, text in enumerate(part.texts):
        (path / f"{number}.txt").write_text(text, "utf-8")


def _matrices(part: Part) -> tuple[Any, Any]:
    return CountVectorizer().fit_transform(part.texts), MultiLabelBinarizer().fit_transform(part.topics)


def _write_arff(path: Path, part: Part) -> None:
    counts, truth = _matrices(part)
    n_topics = truth.shape[1]
    counts = counts.tolil()
    header = [f"@relation 'generated: -C {n_topics}'", *(f"@attribute t{at} {{0,1}}" for at in range(n_topics))]
    header += [*(f"@attribute w{at} numeric" for at in range(counts.shape[1])), "@data"]
    rows = (
        [f"{at} 1" for at in np.flatnonzero(topics)]
        + [f"{n_topics + at} {n}" for at, n in sorted(zip(*row, strict=True))]
        for topics, *row in zip(truth, counts.rows, counts.data, strict=True)
    )
    path.write_text("\n".join([*header, *(f"{{{','.join(row)}}}" for row in rows), ""]))


def _write_numbers(path: Path, part: Part) -> None:
    columns = np.random.default_rng(0).normal(size=(10, len(part.texts))).round(4)
    pyarrow.csv.write_csv(pa.table(list(columns), [f"x{at}" for at in range(10)]), path)


_CSV = Format("pyarrow", _write_csv, _read_csv)
FORMATS = {
    "csv": _CSV,
    "tsv": _CSV,
    "csv.gz": _CSV,
    "csv.bz2": _CSV._replace(smaller={LARGE: 10_000}),
    "jsonl": Format("json", _write_jsonl, partial(_read_lines, json.loads)),
    "json": Format(
        "json",
        lambda path, part: path.write_text(json.dumps(part.table.to_pylist(), ensure_ascii=False), "utf-8"),
        lambda path: json.loads(path.read_bytes()),
    ),
    "parquet": Format(
        "pyarrow",
        lambda path, part: pyarrow.parquet.write_table(part.table, path),
        lambda path: pyarrow.parquet.read_table(path, use_threads=False).to_pydict(),
    ),
    "xlsx": Format(
        "calamine or xlsxwriter",
        _write_xlsx,
        lambda path: CalamineWorkbook.from_path(path).get_sheet_by_name("Sheet1", load_merged_cells=False).to_python(),
    ),
}
READ_ONLY = {
    "lines": Format("str.rstrip", partial(_write_lines, lambda text, _: text), partial(_read_lines, str.rstrip)),
    "fasttext": Format(
        "str.split (a floor)",
        partial(_write_lines, lambda text, topics: "".join(f"__label__{topic} " for topic in topics) + text),
        partial(_read_lines, lambda line: line.split("__label__")),
    ),
    "annif": Format(
        "str.split (a floor)",
        partial(_write_lines, lambda text, topics: f"{text}\t{' '.join(f'<urn:{topic}>' for topic in topics)}"),
        partial(_read_lines, lambda line: line.split("<")),
    ),
    "folder": Format(
        "Path.read_text",
        _write_folder,
        lambda path: [file.read_text("utf-8") for file in sorted(path.iterdir())],
        {LARGE: 10_000},
    ),
    "libsvm": Format(
        "scikit-learn",
        lambda path, part: dump_svmlight_file(*_matrices(part), str(path), multilabel=True),
        partial(load_svmlight_file, multilabel=True),
        {LARGE: 10_000, WIDE: 1_000},
    ),
    "arff": Format(
        "liac-arff",
        _write_arff,
        lambda path: arff.loads(path.read_text(), encode_nominal=True, return_type=arff.LOD),
        {LARGE: 10_000, WIDE: 1_000},
    ),
    "numbers.csv": Format(
        "pyarrow",
        _write_numbers,
        lambda path: np.column_stack(pyarrow.csv.read_csv(path).columns),
        cases=(SMALL, LARGE),
    ),
}


def written(bench: Bench, name: str, part: str = "test") -> tuple[Path, float]:
    """A part of the corpus as the peer writes it, and how long that takes."""
    path = bench.folder / f"{part}.{name}"
    write = partial((FORMATS | READ_ONLY)[name].write, path, getattr(bench, part))
    return path, bench.once(path, lambda: seconds(write) if name in FORMATS else write())


def peer_reading(bench: Bench, name: str) -> float:
    read = partial((FORMATS | READ_ONLY)[name].read, written(bench, name)[0])
    return bench.once(("read", name), lambda: seconds(read))


def _read(name: str, bench: Bench) -> tuple[float, float]:
    def read(path: Path) -> Any:
        dataset = topicset.read(path)
        return dataset.texts, dataset.topics

    return seconds(partial(read, written(bench, name)[0])), peer_reading(bench, name)


def _write(name: str, bench: Bench) -> tuple[float, float]:
    tables = [pa.table(batch) for batch in bench.test.table.to_batches()]
    return seconds(lambda: write_file(bench.folder / f"ours.{name}", tables)), written(bench, name)[1]


FEATURES = [
    Feature(f"{verb} {name}", format.peer, partial(measure, name), format.cases, format.smaller)
    for verb, measure, formats in (("read", _read, FORMATS | READ_ONLY), ("write", _write, FORMATS))
    for name, format in formats.items()
]
