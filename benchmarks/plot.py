"""Draw accuracy against speed from the last run of benchmarks.tagging: python -m benchmarks.plot OUT.png"""

import json
import statistics
import sys

import matplotlib.pyplot as plt
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from benchmarks.peers import PEERS
from benchmarks.rivals import RESULTS
from benchmarks.timing import geometric_mean

LIBRARIES = {
    "sk": ("scikit-learn", "#e08a1e", "s"),
    "ridge": ("ridge regression", "#b3261e", "<"),
    "annif": ("Annif", "#8e44ad", ">"),
    "lml": ("LibMultiLabel", "#159a78", "^"),
    "pecos": ("PECOS", "#d6478c", "D"),
    "fasttext": ("fastText", "#2b9fd0", "v"),
    "napkinxc": ("napkinXC", "#8a6a4a", "P"),
    "omikuji": ("Omikuji", "#70758a", "X"),
}
PANELS = {"per_second": "Documents tagged a second, on one core", "fit": "Seconds to train, with any tuning"}
OURS = "#4353d8"


def main(out: str) -> None:
    """Only corpora on which every peer ran are used."""
    runs = {corpus: run for corpus, run in json.loads(RESULTS.read_text()).items() if run.keys() >= PEERS.keys()}

    def point(tagger: str, speed: str) -> tuple[float, float]:
        figures = [run[tagger] for run in runs.values()]
        key = "tuned_fit" if speed == "fit" and "tuned_fit" in figures[0] else speed
        return geometric_mean(one[key] for one in figures), statistics.fmean(one["example_f1"] for one in figures)

    figure, panels = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    for axes, (speed, label) in zip(panels, PANELS.items(), strict=True):
        for prefix, (library, colour, marker) in LIBRARIES.items():
            points = (point(peer, speed) for peer in PEERS if peer.split("-")[0] == prefix)
            axes.scatter(*zip(*points, strict=True), color=colour, marker=marker, label=library)
        axes.scatter(*(ours := point("auto", speed)), s=130, color=OURS)
        axes.annotate("topicset", ours, (-10, -4), textcoords="offset points", ha="right", color=OURS, weight="bold")
        axes.set(xscale="log", xlabel=f"{label} (faster →)")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(0.08)
        axes.grid(alpha=0.25)
    panels[1].invert_xaxis()
    panels[0].set_ylabel("Example F1")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle(f"Means over {', '.join(runs)}. Each mark is one setting of a peer.", fontsize=10)
    figure.savefig(out, dpi=130)


if __name__ == "__main__":
    main(sys.argv[1])
