"""Sentence embeddings from an ONNX model, in a local folder or on the Hugging Face Hub."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from topicset.core.progress import Progress, silent
from topicset.core.rows import Floats
from topicset.core.threads import thread_map
from topicset.errors import InputError, missing_extra
from topicset.features import encoder_files
from topicset.features.encoder_files import GRAPHS, IMPLIED_SETTINGS, TOKENIZER, checksum_of, file_digests, graphs_in
from topicset.features.pooling import POOLED_OUTPUT, EncoderSettings, pool, read_settings

_MOST_TOKENS = 256
_MOST_CHARACTERS = 10_000  # more than those tokens cover
_TOKENS_PER_BATCH = 512


class DifferentEncoderError(InputError):
    """An encoder's files are not those that were recorded."""


class EncoderRecord(NamedTuple):
    """What a model keeps of its encoder, so as to get the same vectors again."""

    checksum: str
    settings: EncoderSettings | None  # None if the checksum implies them


class _Found(NamedTuple):
    folder: Path
    graph: Path
    settings: EncoderSettings
    checksum: str


class Encoder:
    """A sentence encoder, which turns texts into unit vectors.

    Args:
        name: a folder, or a model on the Hub.
        revision: the Hub's commit. It is empty for a folder, and by default the cached one or else the latest.
        record: of an earlier use. Its settings then apply, and other files raise a `DifferentEncoderError`.

    Attributes:
        checksum: covers the files and the settings that shape the vectors.
        width: the length of a vector.
    """

    def __init__(self, name: str, revision: str = "", record: EncoderRecord | None = None) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        with missing_extra("embeddings"):
            import onnxruntime
            import tokenizers

            found = _find_new(name, revision) if record is None else _find_recorded(name, revision, record)
        is_local = Path(name).is_dir()
        self.name = str(found.folder) if is_local else name
        self.revision = "" if is_local else found.folder.name
        self.settings = found.settings
        self.checksum = found.checksum

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # threads take whole texts, so their number cannot change a vector
        with _using(name):
            self._session = onnxruntime.InferenceSession(found.graph, options, providers=["CPUExecutionProvider"])
            self._inputs = [node.name for node in self._session.get_inputs()]
            self._output = self._output_name()
            tokenizer = tokenizers.Tokenizer.from_file(str(found.folder / TOKENIZER))
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._n_skipped = 0 if self.settings.pools_prefix else self._prefix_length()
            self.width = self._embed_batch([self._token_ids("a")]).shape[1]

    def __reduce__(self) -> tuple[type["Encoder"], tuple[str, str, EncoderRecord]]:
        return Encoder, (self.name, self.revision, EncoderRecord(self.checksum, self.settings))

    def embed(self, texts: Sequence[str], n_jobs: int | None = None, progress: Progress = silent) -> Floats:
        """A unit vector for each text, or zeros for a blank one."""
        token_ids = {}
        for position, text in enumerate(texts):
            beginning = text[:_MOST_CHARACTERS].encode(errors="replace").decode().strip()
            if beginning and (ids := self._token_ids(beginning)):
                token_ids[position] = np.array(ids, np.int32)
        batches = _batches_of_equal_length(token_ids)
        results = thread_map(lambda batch: self._embed_batch([token_ids[row] for row in batch]), batches, n_jobs)
        vectors = np.zeros((len(texts), self.width), np.float32)
        for n_done, (batch, result) in enumerate(zip(batches, results, strict=True), 1):
            vectors[batch] = result
            progress("Embedding", n_done / len(batches))
        return vectors

    def _output_name(self) -> str:
        outputs = [node.name for node in self._session.get_outputs()]
        if not self.settings.other_modules:
            return outputs[0]
        if POOLED_OUTPUT not in outputs:
            modules = ", ".join(self.settings.other_modules)
            raise ValueError(f"its graph lacks the modules {modules}; export it with the output {POOLED_OUTPUT}")
        return POOLED_OUTPUT

    def _prefix_length(self) -> int:
        """The tokens before a text's first: the prefix, and any special token that opens every text."""
        ids = self._token_ids("")
        special_ids = self._tokenizer.encode("").ids
        return len(ids) - 1 if ids and ids[-1] in special_ids else len(ids)

    def _token_ids(self, text: str) -> list[int]:
        text = self.settings.prefix + text
        return list(self._tokenizer.encode(text.lower() if self.settings.lowercase else text).ids)

    def _embed_batch(self, token_ids: Sequence[Any]) -> Floats:
        ids = np.array(token_ids, np.int64)
        feeds = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.tile(np.arange(ids.shape[1]), (len(ids), 1)),
        }
        [vectors] = self._session.run([self._output], {name: feeds[name] for name in self._inputs})
        if vectors.ndim == 3:
            vectors = pool(vectors, self.settings.pooling, self._n_skipped)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def as_encoder(encoder: str | os.PathLike[str] | Encoder) -> Encoder:
    """Load an encoder by its name or folder, unless it is loaded already."""
    return encoder if isinstance(encoder, Encoder) else Encoder(os.fspath(encoder))


def _batches_of_equal_length(token_ids: Mapping[int, Any]) -> list[list[int]]:
    """The texts' positions in batches that need no padding, which would make a vector depend on its batch."""
    by_length = defaultdict(list)
    for position, ids in token_ids.items():
        by_length[len(ids)].append(position)
    batches = []
    for length, positions in by_length.items():
        size = max(1, _TOKENS_PER_BATCH // length)
        batches += [positions[first : first + size] for first in range(0, len(positions), size)]
    return batches


def _find_new(name: str, revision: str) -> _Found:
    """The encoder as its own files describe it."""
    folder = _whole_folder(name, revision)
    if not Path(name).is_dir():
        encoder_files.check_pooling_is_known(name, folder)
    with _using(name):
        settings = read_settings(folder, name)
    graph = graphs_in(folder)[0]
    return _Found(folder, graph, settings, checksum_of(file_digests(folder, graph), settings))


def _find_recorded(name: str, revision: str, record: EncoderRecord) -> _Found:
    """The files that match the record. The Hub is asked only if its cache has none that do."""
    cached = None if Path(name).is_dir() else encoder_files.cached_snapshot(name, revision)
    found = (cached and _matching(cached, record)) or _matching(_whole_folder(name, revision), record)
    if found is None:
        raise DifferentEncoderError(f"The files of the encoder {name} are different from those used before.")
    return found


def _matching(folder: Path, record: EncoderRecord) -> _Found | None:
    for graph in graphs_in(folder):
        digests = file_digests(folder, graph)
        for settings in IMPLIED_SETTINGS if record.settings is None else [record.settings]:
            if checksum_of(digests, settings) == record.checksum:
                return _Found(folder, graph, settings, record.checksum)
    return None


def _whole_folder(name: str, revision: str) -> Path:
    folder = Path(name).resolve() if Path(name).is_dir() else encoder_files.download(name, revision)
    if not graphs_in(folder):
        raise InputError(f"The encoder {name} needs the files {TOKENIZER} and {' or '.join(GRAPHS)}.")
    return folder


@contextmanager
def _using(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # neither ONNX Runtime nor tokenizers has a base class for its errors
        reason = str(error).partition("\n")[0]
        raise InputError(f"Cannot use the encoder {name}: {reason:.300}") from None
