"""Find an encoder's files, in a folder or on the Hugging Face Hub, and tell whether they are the ones a model knew."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from topicset.errors import InputError
from topicset.features.pooling import CONFIG_FILES, POOLING_FILE, EncoderSettings

TOKENIZER = "tokenizer.json"
GRAPHS = "onnx/model.onnx", "model.onnx"  # never a quantised one, whose vectors depend on the rest of the batch

# A model file that records no settings has one of these. Its checksum tells which.
IMPLIED_SETTINGS = EncoderSettings(("mean",)), EncoderSettings(("cls",))


def graphs_in(folder: Path) -> list[Path]:
    """The folder's ONNX graphs, the preferred one first. Without a tokenizer, none is of use."""
    if not (folder / TOKENIZER).is_file():
        return []
    return [folder / graph for graph in GRAPHS if (folder / graph).is_file()]


def file_digests(folder: Path, graph: Path) -> bytes:
    """The SHA-256 of the graph, of its weights if they are a file apart, and of the tokenizer."""
    digests = b""
    for file in graph, *graph.parent.glob("model.onnx?data"), folder / TOKENIZER:
        with file.open("rb") as stream:
            digests += hashlib.file_digest(stream, "sha256").digest()
    return digests


def checksum_of(digests: bytes, settings: EncoderSettings) -> str:
    """A checksum of everything that shapes an encoder's vectors."""
    implied = settings in IMPLIED_SETTINGS
    description = bytes([IMPLIED_SETTINGS.index(settings)]) if implied else settings.to_json().encode()
    return hashlib.sha256(description + digests).hexdigest()


def cached_snapshot(name: str, revision: str) -> Path | None:
    """The encoder's folder in the Hub's cache, found without the network. Some of its files may be missing."""
    import huggingface_hub

    with _fetching(name):
        tokenizer = huggingface_hub.try_to_load_from_cache(name, TOKENIZER, revision=revision or None)
    return Path(tokenizer).parent if isinstance(tokenizer, str) else None


def download(name: str, revision: str) -> Path:
    """Complete the encoder's folder in the cache. The Hub is not asked if the cached list of files shows it whole."""
    import huggingface_hub

    cached = cached_snapshot(name, revision)
    commit = cached.name if cached and graphs_in(cached) else revision or None
    files = [TOKENIZER, *CONFIG_FILES, *GRAPHS, *(f"{graph}?data" for graph in GRAPHS)]
    fetch = partial(huggingface_hub.snapshot_download, name, revision=commit, allow_patterns=files)
    with _fetching(name):
        if commit and _has_file_list(name, commit):
            with suppress(FileNotFoundError):
                return Path(str(fetch(local_files_only=True)))
        return Path(str(fetch()))


def check_pooling_is_known(name: str, snapshot: Path) -> None:
    """Refuse a cache that may lack the pooling file. Offline, the Hub's client returns whatever is cached."""
    import huggingface_hub

    file_or_its_absence = huggingface_hub.try_to_load_from_cache(name, POOLING_FILE, revision=snapshot.name)
    if file_or_its_absence is None and not _has_file_list(name, snapshot.name):
        raise InputError(
            f"The cache may lack {POOLING_FILE} of the encoder {name}, and the Hub cannot be reached. Run this once "
            f"with a network. If the encoder has no such file, give its folder instead: {snapshot}"
        )


def _has_file_list(name: str, commit: str) -> bool:
    from huggingface_hub import errors, get_cached_repo_tree

    try:
        return bool(get_cached_repo_tree(name, revision=commit))
    except errors.CachedRepoTreeNotFoundError:
        return False


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client lets its transport's errors through
        raise InputError(f"The encoder {name} is not a folder, and cannot be downloaded: {error!s:.200}") from None
