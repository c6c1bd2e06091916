"""Install the peers apart from topicset, run them, and score them with topicset's own measures."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.corpora import Split
from benchmarks.peers import PEERS
from benchmarks.timing import ONE_THREAD, ROOT
from topicset.metrics import evaluate

HOME = Path(os.environ.get("TOPICSET_PEERS", ROOT / "benchmarks" / ".peers"))
RESULTS = HOME / "results.json"

_INSTALLS = {
    "current": [["scikit-learn", "libmultilabel", "omikuji", "napkinxc", "fasttext"]],
    "numpy1": [["--no-deps", "libpecos"], ["numpy<2", "scipy<1.14", "scikit-learn", "libmultilabel"]],
    "annif": [["annif[fasttext,omikuji]"]],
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


def _run(name: str, data: Path, corpus: str, *options: str) -> dict[str, Any]:
    python = python_of(PEERS[name].environment)
    print(f"{corpus}: {name}", *options, file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "result.json")
        command = [python, "-m", "benchmarks.run_peer", name, data.resolve(), corpus, out, *options]
        finished = subprocess.run(command, cwd=ROOT, env=os.environ | ONE_THREAD, capture_output=True, text=True)
        if finished.returncode:
            raise RuntimeError(f"{name} failed on {corpus}:\n{finished.stderr[-2000:]}")
        return json.loads(out.read_text())


def peer_figures(name: str, data: Path, corpus: str, test: Split, *, reuse: bool) -> dict[str, Any]:
    """A peer's measures, the parameter that it chose for each, and its timings from a single lap.

    With `reuse`, those of an earlier run are taken if there are any.
    """
    path = HOME / "tagging" / f"{corpus}-{name}.json"
    if not (reuse and path.exists()):
        figures = _run(name, data, corpus)
        for measure, predicted in figures.pop("predictions").items():
            figures[measure] = getattr(evaluate(test.topics, predicted), measure)
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(figures))
    return json.loads(path.read_text())


def peer_timings(name: str, data: Path, corpus: str, parameter: Any, *, with_tuning: bool) -> dict[str, float]:
    """A peer's timings at one value of its parameter, each the best of three."""
    return _run(name, data, corpus, "--time", json.dumps(parameter), *["--with-tuning"] * with_tuning)
