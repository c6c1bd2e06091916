"""The table search against its targets: python -m benchmarks.tables DATA [--parts ...]"""

import argparse
import time
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.ensemble import IsolationForest

from benchmarks import table_trials as draw
from benchmarks.discovery_trials import satellite_pairs
from benchmarks.table_trials import TableTrial
from benchmarks.timing import print_table
from topicset import discover

TWELVE = *draw.TUNED, *draw.HELD_OUT


def groups_of(trial: TableTrial, seed: int = 0, **options: Any) -> Any:
    return discover(trial.table, trial.reference, n_jobs=1, random_state=seed, **options)


def mean_f1(trials: list[TableTrial], first: int | None) -> float:
    return float(np.mean([trial.f1(groups_of(trial, seed)[:first]) for seed, trial in enumerate(trials)]))


def real_tables(data: Path, n_seeds: int) -> None:
    scores = np.empty((len(TWELVE), n_seeds, 3))
    for row, name in enumerate(TWELVE):
        for seed in range(n_seeds):
            trial = draw.real_table(data, name, np.random.default_rng(seed))
            start = time.process_time()
            f1 = trial.f1(groups_of(trial, seed)[:3])
            seconds = time.process_time() - start
            outliers = IsolationForest(random_state=seed).fit(trial.table).score_samples(trial.table).argsort()
            scores[row, seed] = f1, np.isin(outliers[: len(trial.members)], trial.members).mean(), seconds
    names = [name + " (held out)" * (name in draw.HELD_OUT) for name in TWELVE]
    rows = [(name, *means) for name, means in zip(names, scores.mean(axis=1).tolist(), strict=True)]
    rows.append(("Mean", *scores.mean(axis=(0, 1)).tolist()))
    print_table("Best F1 of the first three groups", ("Table", "discover", "Isolation Forest", "Seconds"), rows)
    by_seed = scores[:, :, 0].mean(axis=0)
    print(f"\nBy seed: {by_seed.min():.3f} to {by_seed.max():.3f}, with a standard deviation of {by_seed.std():.3f}")


def suites(data: Path, n_seeds: int) -> dict[str, tuple[list[TableTrial], int | None]]:
    """Each set of trials, with the number of groups among which the best counts."""
    randoms = [np.random.default_rng(1000 + seed) for seed in range(n_seeds)]
    satellite = [TableTrial(trial.data, np.flatnonzero(trial.truth)) for trial in satellite_pairs(data)]
    rules = [draw.planted_rule(draw.mixed_table(data, name), random) for name in draw.MIXED for random in randoms * 4]
    shifted = [shifted_payments(random) for random in randoms * 2]
    twelve = [draw.real_table(data, name, random) for name in TWELVE for random in randoms]
    return {
        "Twelve tables": (twelve, 3),
        "scikit-learn's": ([trial for random in randoms for trial in draw.bundled_tables(random)], 3),
        "Satellite": (satellite * n_seeds, 1),
        "Plain cases": ([trial for random in randoms for trial in draw.plain_cases(random).values()], 1),
        "Shifted payments": (shifted, 1),
        "Rules": ([trial._replace(reference=None) for trial in rules], None),
        "Rules, reference": (rules, 1),
        "Twelve, reference": ([with_reference(trial) for trial in twelve[::n_seeds]], 1),
    }


def shifted_payments(random: np.random.Generator) -> TableTrial:
    """A group that neither its categories nor any one range defines: 80 payments, bunched in amount and in age."""
    frame = draw.payments(random).table.assign(score=random.normal(size=3000))
    frame.loc[:79, ["amount", "age", "score"]] = random.normal([120, 55, 1], [12, 1.5, 0.12], (80, 3))
    frame.loc[:79, "channel"] = "App"
    return TableTrial(frame, np.arange(80))


def with_reference(trial: TableTrial) -> TableTrial:
    """Every second row of the majority becomes the reference."""
    rows = np.arange(len(trial.table))
    is_member = np.isin(rows, trial.members)
    in_batch = is_member | (rows % 2 == 0)
    return TableTrial(trial.table[in_batch], np.flatnonzero(is_member[in_batch]), trial.table[~in_batch])


def planted(data: Path, n_seeds: int) -> None:
    randoms = [np.random.default_rng(seed) for seed in range(4 * n_seeds)]
    cases = [draw.plain_cases(random) for random in randoms[:n_seeds]]
    rows = [(name, mean_f1([case[name] for case in cases], 1)) for name in cases[0]]
    for name in draw.MIXED:
        trials = [draw.planted_rule(draw.mixed_table(data, name), random) for random in randoms]
        rows.append((f"A rule in {name}, with a reference", mean_f1(trials, 1)))
        alone = [trial._replace(reference=None) for trial in trials]
        rows.append((f"A rule in {name}, without one (best of all groups)", mean_f1(alone, None)))
    satellite = [TableTrial(trial.data, np.flatnonzero(trial.truth)) for trial in satellite_pairs(data)]
    rows.append(("The minority paper's satellite pairs", mean_f1(satellite * n_seeds, 1)))
    print_table("Planted groups", ("Group", "F1 of the first group"), rows)


def null_trials(data: Path, n_runs: int) -> Iterator[tuple[str, Iterator[TableTrial]]]:
    sizes = [300, 1000, 1000, 1000, 3000, 3000, 3000, 10_000, 10_000, 50_000]
    random = np.random.default_rng(0)
    for name, null in draw.NULLS.items():
        yield name, (TableTrial(null(random, sizes[run % len(sizes)]), np.arange(0)) for run in range(n_runs))
    real = [draw.real_table(data, name, random).table for name in TWELVE]
    yield "halves of the twelve tables", (draw.halves(real[run % len(real)], random) for run in range(n_runs))
    for name in draw.MIXED:
        yield f"halves of {name}", (draw.halves(draw.mixed_table(data, name), random) for _ in range(n_runs))


def false_alarms(data: Path, n_runs: int) -> None:
    def row(name: str, trials: Iterator[TableTrial]) -> tuple[Any, ...]:
        results = (groups_of(trial, seed) for seed, trial in enumerate(trials))
        least = np.array([min((group.p_value for group in groups + groups.leads), default=1) for groups in results])
        return name, *(int((least <= alpha).sum()) for alpha in (0.01, 0.05, 0.2))

    rows = (row(name, trials) for name, trials in null_trials(data, n_runs))
    print_table(f"Runs in {n_runs} whose least p-value is within", ("Null", "0.01", "0.05", "0.2"), rows)


def ablation(data: Path, n_seeds: int) -> None:
    from topicset.discovery.tables import clusters, evidence, populations, with_reference, without_reference

    def nothing(*arguments: Any) -> list[Any]:
        return []

    removals = {
        "Nothing": nullcontext(),
        "Outlying branches": patch.object(without_reference, "outlying_branches", nothing),
        "Crowded neighbourhoods": patch.object(without_reference, "crowded_neighbourhoods", nothing),
        "EM after its first step": patch.object(clusters, "N_STEPS", 1),
        "Categories in EM": patch.object(clusters.Refiner, "_categorical", lambda self, posteriors: {}),
        "Several populations": patch.object(populations, "MAX_POPULATIONS", 1),
        "Fixed margins in small tables": patch.object(evidence, "SMALL_TABLE", 0),
        "Gaps": patch.object(without_reference, "beyond_gaps", nothing),
        "Rules": patch.object(without_reference, "surprising_rules", nothing),
        "Rules, with a reference": patch.object(with_reference, "new_rules", nothing),
        "Branches, with a reference": patch.object(with_reference, "all_branches", nothing),
    }
    trials = suites(data, n_seeds)

    def row(name: str) -> tuple[Any, ...]:
        """A stage serves searches with a reference or those without, so it is measured only on those."""
        served = [suite for suite in trials if name == "Nothing" or ("reference" in suite) == ("reference" in name)]
        with removals[name]:
            return name, *(mean_f1(*trials[suite]) if suite in served else "" for suite in trials)

    print_table("Mean F1 without each stage", ("Removed", *trials), map(row, removals))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--runs", type=int, default=100, help="of each null")
    parser.add_argument("--parts", nargs="+", default=["real", "planted", "false-alarms", "ablation"])
    arguments = parser.parse_args()
    parts = {
        "real": lambda: real_tables(arguments.data, arguments.seeds),
        "planted": lambda: planted(arguments.data, arguments.seeds),
        "false-alarms": lambda: false_alarms(arguments.data, arguments.runs),
        "ablation": lambda: ablation(arguments.data, arguments.seeds),
    }
    for part in arguments.parts:
        parts[part]()
