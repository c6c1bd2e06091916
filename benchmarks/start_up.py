"""Whole processes beside one that imports scikit-learn: python -m benchmarks.start_up"""

import os
import statistics
import sys
import tempfile
from importlib import resources
from pathlib import Path

from benchmarks.timing import TOPICSET, print_table, whole_process

YARDSTICK = 'python -c "import sklearn.svm"'


def main(folder: Path) -> None:
    demo = resources.files("topicset") / "demo"
    model = folder / "shop.topicset"
    ten = folder / "ten.csv"
    ten.write_bytes(b"".join((demo / "inbox.csv").read_bytes().splitlines(keepends=True)[:11]))
    whole_process([*TOPICSET, "train", demo / "tagged.csv", "-o", model])
    warm = {
        YARDSTICK: [sys.executable, "-c", "import sklearn.svm"],
        "topicset --help": [*TOPICSET, "--help"],
        "topicset tag, ten documents": [*TOPICSET, "tag", model, ten],
        "topicset demo": [*TOPICSET, "demo"],
    }
    laps = [[whole_process(command)[0] for command in warm.values()] for _ in range(7)]
    seconds = dict(zip(warm, map(statistics.median, zip(*laps, strict=True)), strict=True))
    for number, name in enumerate(list(warm)[2:]):
        uncached = os.environ | {"NUMBA_CACHE_DIR": str(folder / f"cache-{number}")}
        seconds[f"{name}, first run"] = whole_process(warm[name], env=uncached)[0]
    rows = ((name, f"{lap:.2f}", f"{lap / seconds[YARDSTICK]:.2f}x") for name, lap in seconds.items())
    print_table("Start-up", ("Command", "Seconds", "Ratio"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
