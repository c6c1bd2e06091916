"""Sentence embeddings from an ONNX model, in a local folder or on the Hugging Face Hub."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from topicset.core.progress import Progress, silent
from topicset.core.rows import Floats
from topicset.core.threads import thread_map
from topicset.errors import InputError, missing_extra

_GRAPHS = "onnx/model.onnx", "model.onnx"  # never a quantised one, whose vectors depend on the rest of the batch
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_MOST_TOKENS = 256
_MOST_CHARACTERS = 10_000  # more than those tokens cover
_TOKENS_PER_RUN = 512


class Encoder:
    """`revision` is the Hub's commit, or empty for a folder. `checksum` covers every file that shapes the vectors."""

    def __init__(self, name: str, revision: str = "") -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        with missing_extra("embeddings"):
            import onnxruntime
            import tokenizers

            local = Path(name).is_dir()
            folder = Path(name).resolve() if local else _download(name, revision)
        self.name, self.revision = (str(folder), "") if local else (name, folder.name)
        graph = next((folder / graph for graph in _GRAPHS if (folder / graph).is_file()), None)
        if graph is None or not (folder / _TOKENIZER).is_file():
            raise InputError(f"The encoder {name} needs the files {_TOKENIZER} and {' or '.join(_GRAPHS)}.")
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        self._first_token_only = bool(pooling.get("pooling_mode_cls_token"))
        self.checksum = _checksum(
            [graph, *graph.parent.glob("model.onnx?data"), folder / _TOKENIZER], self._first_token_only
        )

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # threads take whole texts, so their number cannot change a vector
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / _TOKENIZER))
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self.width = self._run([self._tokenizer.encode("a").ids]).shape[1]
        except Exception as error:  # neither library has a base class for its errors
            raise InputError(f"Cannot use the encoder {name}: {str(error).splitlines()[0]:.200}") from None

    def __reduce__(self) -> tuple[type["Encoder"], tuple[str, str], str]:
        return Encoder, (self.name, self.revision), self.checksum

    def __setstate__(self, checksum: str) -> None:
        if checksum != self.checksum:
            raise InputError(f"The files of the encoder {self.name} are different on another machine.")

    def embed(self, texts: Sequence[str], n_jobs: int | None = None, progress: Progress = silent) -> Floats:
        """Unit vectors, and zeros for blank texts. Only texts of one length share a run, so none is padded."""
        by_length = defaultdict(list)
        tokens = {}
        for position, text in enumerate(texts):
            if text := text[:_MOST_CHARACTERS].encode(errors="replace").decode().strip():
                tokens[position] = np.array(self._tokenizer.encode(text).ids, np.int32)
                by_length[len(tokens[position])].append(position)
        by_length.pop(0, None)
        sizes = {length: max(1, _TOKENS_PER_RUN // length) for length in by_length}
        runs = [same[at : at + sizes[n]] for n, same in by_length.items() for at in range(0, len(same), sizes[n])]
        vectors = np.zeros((len(texts), self.width), np.float32)
        results = thread_map(lambda run: self._run([tokens[position] for position in run]), runs, n_jobs)
        for done, (run, result) in enumerate(zip(runs, results, strict=True), 1):
            vectors[run] = result
            progress("Embedding", done / len(runs))
        return vectors

    def _run(self, tokens: Sequence[Any]) -> Floats:
        ids = np.array(tokens, np.int64)
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feeds[name] for name in self._inputs})[0]
        if states.ndim == 3:
            states = states[:, 0] if self._first_token_only else states.mean(axis=1)
        return np.asarray(states / np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1e-12), np.float32)


def _download(name: str, revision: str) -> Path:
    """The Hub is asked only if the files are not in its cache yet."""
    import huggingface_hub

    options: dict[str, Any] = {"revision": revision or None}
    cached = (huggingface_hub.try_to_load_from_cache(name, file, **options) for file in (_TOKENIZER, *_GRAPHS))
    try:
        tokenizer, *graphs = cached
        if isinstance(tokenizer, str) and any(isinstance(graph, str) for graph in graphs):
            return Path(tokenizer).parent
        files = [_TOKENIZER, _POOLING, *_GRAPHS, *(f"{graph}?data" for graph in _GRAPHS)]
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=files, **options))
    except Exception as error:  # the client lets its transport's errors through
        raise InputError(f"The encoder {name} is not a folder, and cannot be downloaded: {error!s:.200}") from None


def _checksum(files: list[Path], first_token_only: bool) -> str:
    whole = hashlib.sha256(bytes([first_token_only]))
    for file in files:
        with file.open("rb") as stream:
            whole.update(hashlib.file_digest(stream, "sha256").digest())
    return whole.hexdigest()
