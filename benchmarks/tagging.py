"""topicset beside the peers on raw text: python -m benchmarks.tagging DATA [--corpora ...] [--reuse]"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.corpora import TEXT, Split, train_and_test
from benchmarks.peers import PEERS
from benchmarks.rivals import RESULTS, peer_figures, peer_timings
from benchmarks.timing import best_of_three, geometric_mean, print_table, tagging_speed
from topicset import Tagger, evaluate
from topicset.metrics import MEASURES

Figures = dict[str, dict[str, Any]]  # by the name of a peer, or of one of topicset's methods

# The peers that are left out of a corpus. docs/benchmarks.md gives the reasons.
LEFT_OUT = {
    "cooking": {"fasttext"},
    "kirjastonhoitaja": {name for name in PEERS if name.startswith(("sk", "fasttext", "lml"))} - {"lml-tree"},
    "livedoor": {"annif", "sk-balanced", "lml-thresholding", "lml-tree", "napkinxc-plt", "omikuji", "fasttext-bigram"},
}
# How to pick the leader on each timing.
TIMINGS = {"fit": min, "tuned_fit": min, "per_second": max, "one": min}
NEAR = 1.5  # a peer whose single lap is within this factor of the leader's may be the fastest


def run_topicset(method: str, train: Split, test: Split) -> dict[str, Any]:
    """One method's measures and timings. The default is timed with `tag`, which adds probabilities and familiarity."""
    Tagger(method).fit(*train.take(range(300))).tag(test.documents[:2])  # compiles
    tagger, fit = best_of_three(lambda: Tagger(method, n_jobs=1).fit(*train))
    with tempfile.TemporaryDirectory() as folder:
        tagger.save(path := Path(folder, "model"))
        size = path.stat().st_size / 1e6
    predictions = {name: tagger.predict(test.documents, name if method == "auto" else None) for name in MEASURES}
    measures = {name: getattr(evaluate(test.topics, predicted), name) for name, predicted in predictions.items()}
    figures = {"fit": fit, "size": size, **measures}
    predict_speed = tagging_speed(tagger.predict, test.documents)
    if method != "auto":
        return figures | predict_speed
    wall_times = [training_wall_time(train, n_jobs) for n_jobs in (1, 2)]
    return figures | tagging_speed(tagger.tag, test.documents) | {"predict": predict_speed, "wall_times": wall_times}


def training_wall_time(train: Split, n_jobs: int) -> float:
    return best_of_three(lambda: Tagger(n_jobs=n_jobs).fit(*train), time.perf_counter)[1]


def leader(peers: Figures, key: str) -> tuple[float, str]:
    """The best value of a measure or timing, and the peer that has it."""
    pick = TIMINGS.get(key, max)
    return pick((figures[key], name) for name, figures in peers.items() if key in figures)


def time_fastest(peers: Figures, data: Path, corpus: str) -> Figures:
    """Fresh timings of the peers that may lead on one, so that every ratio comes from one run."""
    best = {key: leader(peers, key)[0] for key in TIMINGS}
    timings = {}
    for name, figures in peers.items():
        near = {key for key in TIMINGS if key in figures and 1 / NEAR < figures[key] / best[key] < NEAR}
        if near:
            parameter = figures["parameters"]["example_f1"]
            timings[name] = peer_timings(name, data, corpus, parameter, with_tuning="tuned_fit" in near)
    return timings


def show_accuracy(method: str, ours: Figures, peers: dict[str, Figures]) -> None:
    """`ours` and `peers` are by corpus."""
    rows = []
    leads = []
    for corpus, figures in ours.items():
        best = {name: leader(peers[corpus], name) for name in MEASURES}
        leads.append([figures[name] - value for name, (value, _) in best.items()])
        cells = (f"{figures[name]:.3f} / {value:.3f}" for name, (value, _) in best.items())
        rows.append((corpus, *cells, best["example_f1"][1]))
    rows.append(("mean lead", *(f"{statistics.fmean(column):+.3f}" for column in zip(*leads, strict=True)), ""))
    headers = "Corpus", "Example F1", "Micro F1", "Macro F1", "Exact match", "Best at example F1"
    print_table(f"Accuracy: {method} / the best peer", headers, rows)


def tagging_cells(speed: dict[str, float], peers: Figures) -> list[tuple[str, float, str]]:
    """For batches and for one document: topicset's figure, how many times faster that is, and than which peer."""
    rate, batch_leader = leader(peers, "per_second")
    seconds, single_leader = leader(peers, "one")
    return [
        (f"{speed['per_second']:,.0f}", speed["per_second"] / rate, batch_leader),
        (f"{speed['one'] * 1e6:.0f}", seconds / speed["one"], single_leader),
    ]


def show_ratios(title: str, headers: list[str], cells: dict[str, list[tuple[str, float, str]]]) -> None:
    """A row of cells for each corpus, and the geometric mean of each column's ratios."""
    rows = [
        [corpus, *(f"{figure} ({ratio:.1f}x {baseline})" for figure, ratio, baseline in row)]
        for corpus, row in cells.items()
    ]
    means = [geometric_mean(ratio for _, ratio, _ in column) for column in zip(*cells.values(), strict=True)]
    print_table(title, ["Corpus", *headers], [*rows, ["geometric mean", *(f"{mean:.1f}x" for mean in means)]])


def show_speed(method: str, ours: Figures, peers: dict[str, Figures]) -> None:
    """The papers' methods are set against a peer's plain fit; the default, which tunes itself, against a tuned one."""
    cells = {}
    for corpus, figures in ours.items():
        seconds, name = leader(peers[corpus], "tuned_fit" if method == "auto" else "fit")
        training = f"{figures['fit']:.3f}", seconds / figures["fit"], name
        cells[corpus] = [training, *tagging_cells(figures, peers[corpus])]
    call = "tag" if method == "auto" else "predict"
    title = f"Speed: {method} with `{call}` (and how many times faster than the fastest peer)"
    show_ratios(title, ["Train, s", "Documents/s", "One document, µs"], cells)


def show_predict_and_threads(ours: Figures, peers: dict[str, Figures]) -> None:
    cells = {}
    for corpus, figures in ours.items():
        one_thread, two_threads = figures["wall_times"]
        training = f"{two_threads:.3f}", one_thread / two_threads, "one thread"
        cells[corpus] = [training, *tagging_cells(figures["predict"], peers[corpus])]
    headers = ["Train on two threads, wall s", "Documents/s", "One document, µs"]
    show_ratios("Speed: auto on two threads, and with `predict`", headers, cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=TEXT)
    parser.add_argument("--methods", nargs="+", default=["auto", "mml"])
    parser.add_argument("--reuse", action="store_true", help="keep the peers' measures and tuning from an earlier run")
    arguments = parser.parse_args()
    ours = {method: {} for method in arguments.methods}
    peers = {}
    fastest = {}
    for_plot = {}
    for corpus in arguments.corpora:
        train, test = train_and_test(arguments.data, corpus)
        names = [name for name in PEERS if name not in LEFT_OUT.get(corpus, ())]
        peers[corpus] = {
            name: peer_figures(name, arguments.data, corpus, test, reuse=arguments.reuse) for name in names
        }
        fastest[corpus] = time_fastest(peers[corpus], arguments.data, corpus)
        for_plot[corpus] = {name: peers[corpus][name] | fastest[corpus].get(name, {}) for name in names}
        for method in arguments.methods:
            ours[method][corpus] = for_plot[corpus][method] = run_topicset(method, train, test)
    RESULTS.write_text(json.dumps(for_plot))
    for method, figures in ours.items():
        show_accuracy(method, figures, peers)
        show_speed(method, figures, fastest)
        if method == "auto":
            show_predict_and_threads(figures, fastest)
    sizes = ([corpus, *(f"{figures[corpus]['size']:.1f}" for figures in ours.values())] for corpus in peers)
    print_table("Model, MB", ["Corpus", *ours], sizes)


if __name__ == "__main__":
    main()
