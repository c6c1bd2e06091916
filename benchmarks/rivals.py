"""Install the peers apart from topicset, run them, and score them with topicset's own measures."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.corpora import Split, fit_and_validation
from benchmarks.peers import PEERS
from benchmarks.timing import ONE_THREAD, ROOT
from topicset.metrics import MEASURES, evaluate

HOME = Path(os.environ.get("TOPICSET_PEERS", ROOT / "benchmarks" / ".peers"))
RESULTS = HOME / "results.json"

_INSTALLS = {
    "current": [["scikit-learn", "libmultilabel", "omikuji", "napkinxc", "fasttext"]],
    "numpy1": [["--no-deps", "libpecos"], ["numpy<2", "scipy<1.14", "scikit-learn", "libmultilabel"]],
    "bertopic": [["scikit-learn", "umap-learn", "hdbscan"]],
    "setfit": [["torch==2.13.0"], ["setfit"]],
    "quapy": [["quapy"]],
}


def python_of(environment: str) -> Path:
    folder = HOME / environment
    if not (folder / "ready").exists():
        print(f"Installing peers into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for packages in _INSTALLS[environment]:
            subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "--quiet", *packages], check=True)
        (folder / "ready").touch()
    return folder / "bin" / "python"


def run_peer(name: str, data: Path, corpus: str, *, reuse: bool) -> dict[str, Any]:
    """With `reuse`, an earlier run's scores are taken if there are any. Their timings are then dropped."""
    out = HOME / f"{corpus}-{name}.npz"
    fresh = not (reuse and out.exists())
    if fresh:
        print(f"{corpus}: {name}", file=sys.stderr)
        command = [python_of(PEERS[name].environment), "-m", "benchmarks.run_peer", name, data.resolve(), corpus, out]
        subprocess.run(command, check=True, cwd=ROOT, env=os.environ | ONE_THREAD, capture_output=True)
    with np.load(out) as stored:
        return {key: value for key, value in stored.items() if fresh or value.ndim}


def peer_quality(result: dict[str, Any], train: Split, test: Split) -> dict[str, float]:
    """Each measure, with the threshold that is best for it on validation data."""
    may_be_empty = not all(train.topics)

    def quality(scores: np.ndarray, topics: np.ndarray, truth: Split, threshold: float) -> Any:
        chosen = scores > threshold
        chosen[np.arange(len(scores)), scores.argmax(axis=1)] |= not may_be_empty
        return evaluate(truth.topics, [topics[row].tolist() for row in chosen])

    thresholds = dict.fromkeys(MEASURES, 0.0)
    if "validation_scores" in result:
        scores = result["validation_scores"]
        validation = fit_and_validation(train)[1]
        leaders = np.sort(scores)[:, -(2 * int(np.ceil(np.mean(list(map(len, validation.topics))))) + 1) :]
        grid = np.unique(np.quantile(leaders, np.linspace(0, 1, 101)))
        tried = {threshold: quality(scores, result["validation_topics"], validation, threshold) for threshold in grid}
        thresholds = {name: max(tried, key=lambda at, name=name: getattr(tried[at], name)) for name in MEASURES}
    return {
        name: getattr(quality(result["scores"], result["topics"], test, threshold), name)
        for name, threshold in thresholds.items()
    }
