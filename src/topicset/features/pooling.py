"""How an encoder's token vectors become one vector, and what it expects before a text.

Both are read from the files that sentence-transformers saves beside a model.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Floats

POOLING_FILE = "1_Pooling/config.json"
_MODULES_FILE = "modules.json"
_PROMPTS_FILE = "config_sentence_transformers.json"
_TRANSFORMER_FILE = "sentence_bert_config.json"
_MODEL_FILE = "config.json"
CONFIG_FILES = "*Pooling/config.json", _MODULES_FILE, _PROMPTS_FILE, _TRANSFORMER_FILE, _MODEL_FILE

POOLED_OUTPUT = "sentence_embedding"  # of a graph that was exported with all its modules

# Each takes texts x tokens x width, and the tokens' positions counted from 1.
_MODES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "cls": lambda vectors, positions: vectors[:, 0],
    "max": lambda vectors, positions: vectors.max(axis=1),
    "mean": lambda vectors, positions: vectors.mean(axis=1),
    "mean_sqrt_len_tokens": lambda vectors, positions: vectors.sum(axis=1) / len(positions) ** 0.5,
    "weightedmean": lambda vectors, positions: np.average(vectors, axis=1, weights=positions),
    "lasttoken": lambda vectors, positions: vectors[:, -1],
}
# Before version 5.4, each mode had a flag. Several are concatenated in this order.
_MODE_OF_FLAG = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize", "Dropout"}
_E5 = re.compile(r"(?<![a-z0-9])e5[-_](small|base|large)(?!.*instruct)", re.IGNORECASE)
_E5_PREFIX = "query: "  # also for texts that are used as features


class EncoderSettings(NamedTuple):
    """What shapes an encoder's vectors, besides its graph and tokenizer."""

    pooling: tuple[str, ...] = ("mean",)  # their results are concatenated
    prefix: str = ""
    pools_prefix: bool = True
    lowercase: bool = False
    other_modules: tuple[str, ...] = ()  # such as Dense, which only the graph's `POOLED_OUTPUT` can include

    def to_json(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def from_json(cls, text: str) -> "EncoderSettings":
        """The inverse of `to_json`. Anything else raises a `ValueError` or a `TypeError`."""
        settings = cls(**json.loads(text))
        return settings._replace(pooling=tuple(settings.pooling), other_modules=tuple(settings.other_modules))


def read_settings(folder: Path, name: str) -> EncoderSettings:
    """The settings saved in an encoder's folder. Without any, it is the mean of the tokens' vectors."""
    modules = {module["type"].rpartition(".")[2]: module for module in _read(folder / _MODULES_FILE)}
    if "Pooling" in modules:
        pooling = json.loads((folder / modules["Pooling"]["path"] / "config.json").read_bytes())
    else:
        pooling = _read(folder / POOLING_FILE)
    prefix = _prefix(folder, name)
    return EncoderSettings(
        pooling=_pooling_modes(pooling),
        prefix=prefix,
        pools_prefix=not prefix or bool(pooling.get("include_prompt", True)),
        lowercase=bool(_read(folder / _TRANSFORMER_FILE).get("do_lower_case")),
        other_modules=tuple(kind for kind in modules if kind not in _PLAIN_MODULES),
    )


def pool(token_vectors: Floats, modes: tuple[str, ...], n_skipped: int) -> Floats:
    """One vector for each text, from unpadded texts x tokens x width, without the first `n_skipped` tokens."""
    n_tokens = token_vectors.shape[1]
    first = min(n_skipped, n_tokens - 1)
    positions = np.arange(first + 1, n_tokens + 1, dtype=np.float32)
    return np.hstack([_MODES[mode](token_vectors[:, first:], positions) for mode in modes])


def _pooling_modes(config: dict[str, Any]) -> tuple[str, ...]:
    flagged = [mode for flag, mode in _MODE_OF_FLAG.items() if config.get(flag)]
    flagged += [key for key in config if key.startswith("pooling_mode_") and key not in _MODE_OF_FLAG and config[key]]
    chosen = config.get("pooling_mode") or flagged or "mean"
    modes = (chosen,) if isinstance(chosen, str) else tuple(chosen)
    for mode in modes:
        if mode not in _MODES:
            raise ValueError(f"its pooling mode {mode!r} is unknown")
    return modes


def _prefix(folder: Path, name: str) -> str:
    """The default prompt, or that for classification; or that for queries, if the encoder never sees bare text."""
    config = _read(folder / _PROMPTS_FILE)
    prompts = {task.lower(): prompt for task, prompt in (config.get("prompts") or {}).items() if prompt}
    if default := config.get("default_prompt_name"):
        return config["prompts"][default] or ""
    if "classification" in prompts:
        return prompts["classification"]
    if "query" in prompts and ("document" in prompts or "passage" in prompts):
        return prompts["query"]
    return _E5_PREFIX if _is_e5(folder, name) else ""


def _is_e5(folder: Path, name: str) -> bool:
    """e5 models save no prompts, so only a name tells: the given one, the folder's, or the one that they came from."""
    home = folder.parent.parent if folder.parent.name == "snapshots" else folder  # as the Hub's cache is laid out
    origin = _read(folder / _MODEL_FILE).get("_name_or_path") or ""
    return any(_E5.search(Path(path).name) for path in (name, home, origin))


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}
