"""Weka's ARFF, with its topics marked as Mulan does (an XML file beside it) or as MEKA does (-C in the relation)."""

import re
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import arff
import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, hstack

from topicset.core.rows import starts_of
from topicset.files.cells import TEXT
from topicset.files.source import Batch, Source

Attribute = tuple[str, str | list[str]]  # a name, and a type or the list of its values

_SPARSE = re.compile(r"^@data.*+\s*+(%.*+\s*+)*+\{", re.IGNORECASE | re.MULTILINE)
_DATA = re.compile(r"^[ \t]*@data", re.IGNORECASE | re.MULTILINE)
_VALUE = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}%'"][^\s,{}%]*+)"""
_RELATION = re.compile(rf"@relation\s+({_VALUE})\s*(?:%|$)", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_VALUE})\s*+(?:\{{((?:[\s,]*+{_VALUE})*+)[\s,]*+\}}\s*+(?:%.*)?|([a-z]+)\b.*)", re.IGNORECASE
)
_READ_AS = {"integer": "numeric", "date": "string"}


def read_arff(source: Source) -> Iterator[Batch]:
    """The whole file as one batch. Strings and dates are columns of its table, and the other attributes features."""
    text = _with_plain_header(source, re.sub(r"\r\n?", "\n", source.whole_text()))
    try:
        content = arff.loads(text, encode_nominal=True, return_type=arff.LOD if _SPARSE.search(text) else arff.DENSE)
    except (arff.ArffException, ValueError, IndexError, OverflowError) as error:
        raise source.error(f"it is not valid ARFF. {error!s:.200}") from None
    attributes: list[Attribute] = content["attributes"]
    rows = [row if isinstance(row, dict) else dict(enumerate(row)) for row in content["data"]]
    strings = {index: name for index, (name, kind) in enumerate(attributes) if kind == "STRING"}
    columns = {name: pa.array([row.pop(index, None) for row in rows], TEXT) for index, name in strings.items()}
    values = np.array([value for row in rows for value in row.values()], np.float64)  # a missing value becomes NaN
    indices = np.array([index for row in rows for index in row], np.int32)
    starts = starts_of(np.fromiter(map(len, rows), np.int64)).astype(np.int32)
    matrix = csr_array((values, indices, starts), (len(rows), len(attributes)))

    topics = _topic_attributes(source, content["relation"], attributes)
    if topics:
        columns["topics"] = _topic_cells(source, matrix[:, topics].toarray(), [attributes[index] for index in topics])
    features = sorted(set(range(len(attributes))) - strings.keys() - set(topics))
    table = pa.table({"row": pa.array(range(1, len(rows) + 1), pa.int64()), **columns})
    yield Batch(table, _features(matrix, attributes, features) if features and not source.options.text else None)


def _with_plain_header(source: Source, text: str) -> str:
    """The text with each declaration as liac-arff needs it, and on the same line.

    It refuses tabs and dates, cuts the fraction off integers, and takes exponential time on a list of values that
    does not end the line.
    """
    data = _DATA.search(text)
    end = data.start() if data else len(text)
    lines = [line.strip() for line in text[:end].split("\n")]
    for index, line in enumerate(lines):
        if relation := _RELATION.match(line):
            lines[index] = f"@relation {relation[1]}"
        elif line.lower().startswith("@attribute"):
            if not (attribute := _ATTRIBUTE.fullmatch(line)):
                raise source.error("it is not valid ARFF. An attribute has a name, and a type or {a,b}.", index + 1)
            name, values, kind = attribute.groups()
            if values is not None:
                kind = "{" + ",".join(re.findall(_VALUE, values)) + "}"
            lines[index] = f"@attribute {name} {_READ_AS.get(kind.lower(), kind)}"
    return "\n".join(lines) + text[end:].lstrip(" \t")


def _topic_attributes(source: Source, relation: str, attributes: list[Attribute]) -> list[int]:
    """Mulan's list comes first: its files may keep a -C from before their columns were reordered."""
    stem = Path(source.name).name.partition(".arff")[0]
    lists = (source.path.with_name(f"{name}.xml") for name in (stem, re.sub(r"[-_](train|test|valid)\w*$", "", stem)))
    if listing := next(filter(Path.is_file, lists), None):
        try:
            names = {label.get("name", "") for label in ElementTree.parse(listing).iterfind(".//{*}label")}
        except ElementTree.ParseError as error:
            raise source.error(f"its list of topics, {listing.name}, is not valid XML ({error}).") from None
        if missing := names - {name for name, _ in attributes}:
            raise source.error(f"{listing.name} lists the topic {min(missing)!r}, which is not an attribute.")
        source.found["topics listed in"] = listing.name
        return [index for index, (name, _) in enumerate(attributes) if name in names]
    if "-weka.filters" not in relation and (marked := re.search(r"-[Cc] (-?\d{1,9})", relation)):
        positions = list(range(len(attributes)))
        count = int(marked[1])
        return positions[:count] if count >= 0 else positions[count:]
    source.found["topics listed in"] = f"neither {stem}.xml nor a -C option in the relation"
    return []


def _topic_cells(source: Source, marks: Any, attributes: list[Attribute]) -> pa.Array:
    for name, kind in attributes:
        if sorted(kind) != ["0", "1"]:
            raise source.error(f"the topic {name!r} must have the values {{0,1}}.")
    present = marks == [kind.index("1") for _, kind in attributes]
    unknown = np.isnan(marks).any(axis=1)
    names = [name for name, _ in attributes]
    cells = [
        None if is_unknown else list(compress(names, row)) for row, is_unknown in zip(present, unknown, strict=True)
    ]
    return pa.array(cells, pa.list_(TEXT))


def _features(matrix: csr_array, attributes: list[Attribute], chosen: list[int]) -> csr_array:
    """An attribute with more than two named values becomes one 0/1 feature for each."""
    kinds = {index: attributes[index][1] for index in chosen}
    n_values = {index: len(kind) for index, kind in kinds.items() if isinstance(kind, list) and len(kind) > 2}
    indicators = [csr_array(matrix[:, [index]].toarray() == np.arange(count)) for index, count in n_values.items()]
    return hstack([matrix[:, [index for index in chosen if index not in n_values]], *indicators], format="csr")
