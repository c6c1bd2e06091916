"""topicset beside the peers on raw text: python -m benchmarks.tagging DATA [--corpora ...] [--reuse]"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.corpora import TEXT, Split, train_and_test
from benchmarks.peers import PEERS
from benchmarks.rivals import RESULTS, peer_quality, run_peer
from benchmarks.timing import best_of_three, geometric_mean, print_table, tagging_speed
from topicset import Tagger, evaluate
from topicset.metrics import MEASURES

# The peers that lead on some timing. They run afresh even with --reuse, so that every ratio comes from one run.
FAST = "pecos", "pecos-text", "napkinxc-plt", "lml-1vsrest", "fasttext", "fasttext-bigram"

# Where the rest take many minutes each: thousands of topics, or long texts without spaces.
ONLY = {
    "cooking": tuple(name for name in PEERS if name != "fasttext"),  # which stops with "Encountered NaN"
    "kirjastonhoitaja": ("pecos", "pecos-text", "napkinxc-plt", "omikuji", "lml-tree"),
    "livedoor": ("sk", "sk-tuned", "sk-char", "pecos", "pecos-text", "fasttext"),
}


def run_topicset(method: str, train: Split, test: Split) -> dict[str, Any]:
    Tagger(method).fit(*train.take(range(300))).predict(test.documents[:2])  # compiles
    tagger, fit = best_of_three(lambda: Tagger(method, n_jobs=1).fit(*train))
    with tempfile.TemporaryDirectory() as folder:
        tagger.save(path := Path(folder, "model"))
        size = path.stat().st_size / 1e6
    predictions = {name: tagger.predict(test.documents, name if method == "auto" else None) for name in MEASURES}
    measures = {name: getattr(evaluate(test.topics, predicted), name) for name, predicted in predictions.items()}
    return {"fit": fit, "size": size, **measures, **tagging_speed(tagger.predict, test.documents)}


def leader(peers: dict[str, dict[str, Any]], key: str, pick: Any = max) -> tuple[float, str]:
    value, name = pick((float(result[key]), name) for name, result in peers.items() if key in result)
    return value, name


def show_accuracy(method: str, results: dict[str, Any]) -> None:
    rows = []
    leads = []
    for corpus, (own, peers) in results.items():
        best = [leader(peers, name) for name in MEASURES]
        leads.append([own[method][name] - value for name, (value, _) in zip(MEASURES, best, strict=True)])
        cells = (f"{own[method][name]:.3f} / {value:.3f}" for name, (value, _) in zip(MEASURES, best, strict=True))
        rows.append((corpus, *cells, best[0][1]))
    rows.append(("mean lead", *(f"{statistics.fmean(column):+.3f}" for column in zip(*leads, strict=True)), ""))
    headers = "Corpus", "Example F1", "Micro F1", "Macro F1", "Exact match", "Best at example F1"
    print_table(f"Accuracy: {method} / the best peer", headers, rows)


def show_speed(method: str, results: dict[str, Any]) -> None:
    """The papers' methods are set against a peer's plain fit; the default, which tunes itself, against a tuned one."""
    rows = []
    ratios = []
    for corpus, (own, peers) in results.items():
        ours = own[method]
        fit = leader(peers, "tuned_fit" if method == "auto" else "fit", min)
        rate = leader(peers, "per_second")
        one = leader(peers, "one", min)
        ratios.append((fit[0] / ours["fit"], ours["per_second"] / rate[0], one[0] / ours["one"]))
        figures = f"{ours['fit']:.2f}", f"{ours['per_second']:,.0f}", f"{ours['one'] * 1e6:.0f}"
        cells = zip(figures, ratios[-1], (fit, rate, one), strict=True)
        rows.append((corpus, *(f"{own} ({ratio:.1f}x {peer[1]})" for own, ratio, peer in cells), f"{ours['size']:.1f}"))
    rows.append(("geometric mean", *(f"{geometric_mean(column):.1f}x" for column in zip(*ratios, strict=True)), ""))
    headers = "Corpus", "Train, s", "Documents/s", "One document, µs", "Model, MB"
    print_table(f"Speed: {method} (and how many times faster than the fastest peer)", headers, rows)


def _figures(results: dict[str, dict[str, Any]]) -> dict[str, dict[str, float]]:
    """What `benchmarks.plot` draws."""
    return {
        name: {"f1": own["example_f1"], "tag": float(own["per_second"]), "fit": float(own.get("tuned_fit", own["fit"]))}
        for name, own in results.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=TEXT)
    parser.add_argument("--methods", nargs="+", default=["auto", "mml"])
    parser.add_argument("--reuse", action="store_true", help="keep the slow peers' scores from an earlier run")
    arguments = parser.parse_args()
    results = {}
    for corpus in arguments.corpora:
        train, test = train_and_test(arguments.data, corpus)
        peers = {}
        for name in ONLY.get(corpus, PEERS):
            result = run_peer(name, arguments.data, corpus, reuse=arguments.reuse and name not in FAST)
            tuned = {"tuned_fit": result["fit"] + result["tune"]} if "tune" in result else {}
            peers[name] = result | peer_quality(result, train, test) | tuned
        results[corpus] = {method: run_topicset(method, train, test) for method in arguments.methods}, peers
    if not arguments.reuse:
        RESULTS.write_text(json.dumps({corpus: list(map(_figures, both)) for corpus, both in results.items()}))
    for method in arguments.methods:
        show_accuracy(method, results)
        show_speed(method, results)


if __name__ == "__main__":
    main()
