"""The model file: named arrays and a JSON description in one safetensors file. See docs/model-file.md."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from topicset.errors import ModelFileError
from topicset.files.atomic import replacing
from topicset.files.migrations import MIGRATIONS

FORMAT = len(MIGRATIONS) + 1

_BLANK = b"0" * 64
_OPENING = re.compile(rb'.{8}\{"__metadata__":\{"topicset":"\{\\"sha256\\":\\"(?P<checksum>[0-9a-f]{64})', re.DOTALL)
_LARGEST_NUMBER = 1e12  # far above any real weight, and too small for a sum of them to overflow

Scalar = TypeVar("Scalar", bound=np.generic)
Value = TypeVar("Value")


@dataclass
class Contents:
    """What a model file holds. Everything read back passes through a check of its type and shape."""

    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    def value(self, name: str, kind: type[Value]) -> Value:
        value = self.values.get(name)
        require(type(value) is kind, f"{name} is missing or has the wrong type")
        assert isinstance(value, kind)
        return value

    def array(self, name: str, dtype: type[Scalar], *shape: int | None) -> NDArray[Scalar]:
        """A stored array of this type and shape. None in `shape` allows any length."""
        require(name in self.arrays, f"{name} is missing")
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
        require(array.dtype == dtype and fits, f"{name} has the wrong type or shape")
        if array.dtype.kind == "f" and array.size:
            require(float(np.abs(array).max()) < _LARGEST_NUMBER, f"{name} is out of range")
        return array


def require(condition: object, otherwise: str) -> None:
    """Refuse the model file that is being read, unless `condition` holds."""
    if not condition:
        raise ModelFileError(otherwise)


def write_model(path: Path, contents: Contents) -> None:
    """Write the file whole or not at all, with a checksum of its bytes."""
    description = json.dumps({"sha256": _BLANK.decode(), "format": FORMAT, **contents.values}, separators=(",", ":"))
    arrays = {name: np.ascontiguousarray(array) for name, array in contents.arrays.items()}
    data = safetensors.numpy.save(arrays, {"topicset": description})
    at = data.index(_BLANK)
    with replacing(path) as stream:
        stream.writelines([data[:at], hashlib.sha256(data).hexdigest().encode(), memoryview(data)[at + len(_BLANK) :]])


@contextmanager
def reading_model(path: Path) -> Iterator[Contents]:
    """The file's contents. A `ModelFileError` raised while taking them apart is given the file's name."""
    try:
        yield _read(path)
    except ModelFileError as error:
        raise ModelFileError(f"Cannot load the model {path}: {error}.") from None


def _read(path: Path) -> Contents:
    with path.open("rb") as stream:
        opening = _OPENING.match(stream.read(256))
        if opening is None:
            raise ModelFileError("it is not a topicset model, or its start is damaged")
        stream.seek(0)
        data = stream.read()
    checksum = hashlib.sha256(data[: opening.start("checksum")] + _BLANK)
    checksum.update(memoryview(data)[opening.end("checksum") :])
    require(checksum.hexdigest().encode() == opening["checksum"], "it is damaged or cut short (the checksum differs)")
    try:
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        contents = Contents(json.loads(header["__metadata__"]["topicset"]), safetensors.numpy.load(data))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, safetensors.SafetensorError) as error:
        raise ModelFileError(f"its contents are malformed ({error})") from None
    version = contents.value("format", int)
    require(version <= FORMAT, f"it has format {version} and this topicset reads up to {FORMAT}; upgrade topicset")
    require(version >= 1, f"format {version} does not exist")
    for migrate in MIGRATIONS[version - 1 :]:
        migrate(contents.values, contents.arrays)
    return contents
