"""Search a sample for groups of texts that earlier periods lack."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Flags, Integers
from topicset.core.run import Run
from topicset.discovery.discover import discover
from topicset.timeline.sample import Sample, some_of

LESS_FAMILIAR = 0.35
"""Most texts of a topic that the tagger does not know have less familiarity than this."""

_MOST_WINDOWS = 12  # runs of periods
_LONG_WEIGHT = 3  # the part of the error rate for a search of all later windows, against one of a single window
_FEWEST_TEXTS = 20  # on each side of a search
_MOST_TEXTS = 3_000
_MOST_TRAINED_ON = 0.1  # of any window, for its familiarity to be comparable with the others'
_OVERLAP = 0.2  # of the smaller of two findings, that makes them one
_MOST_FINDINGS = 12


class ProvedGroup(NamedTuple):
    """A group that `discover` proved."""

    members: Integers  # in the sample
    start: int  # the first period that was searched for it
    p_value: float  # corrected for the number of searches
    keywords: list[str]

    def joined(self, other: "ProvedGroup") -> "ProvedGroup":
        """The union of two groups, with the keywords and the p-value of this one."""
        return self._replace(members=np.union1d(self.members, other.members), start=min(self.start, other.start))


def search(sample: Sample, n_periods: int, alpha: float, run: Run) -> list[ProvedGroup]:
    """The findings, best first. If no period has anything new, the chance of any is at most `alpha`."""
    windows = sample.periods * min(n_periods, _MOST_WINDOWS) // n_periods
    return _merged(_findings(sample, windows, _are_searched(sample, windows), alpha, run))


def _are_searched(sample: Sample, windows: Integers) -> Flags:
    """A new topic's texts are among the less familiar, and a search of those alone is quicker and keener.

    But texts that the tagger learnt from look more familiar than their like, so then all are searched.
    """
    trained_shares = np.bincount(windows, sample.may_be_trained_on) / np.bincount(windows).clip(1)
    if trained_shares.max(initial=0) > _MOST_TRAINED_ON:
        return np.ones(len(windows), np.bool_)
    return ~(sample.familiarity >= LESS_FAMILIAR)


def _findings(sample: Sample, windows: Integers, is_searched: Flags, alpha: float, run: Run) -> Iterator[ProvedGroup]:
    """Search each window alone, for a burst, and all later ones together, for a group that is small but stays."""
    n_windows = int(windows.max(initial=0)) + 1
    batches = [(window, window + 1, 1) for window in range(1, n_windows)]
    batches += [(window, n_windows, _LONG_WEIGHT) for window in range(n_windows - 2, 0, -2)]
    for number, (first, end, weight) in enumerate(batches):
        part = weight / sum(weight for _, _, weight in batches)
        run.progress("Looking for new groups", number / len(batches))
        batch = some_of(is_searched & (windows >= first) & (windows < end), _MOST_TEXTS, run)
        reference = some_of(is_searched & (windows < first), _MOST_TEXTS, run)
        if min(len(batch), len(reference)) < _FEWEST_TEXTS:
            continue
        texts, known = ([sample.texts[row] for row in rows.tolist()] for rows in (batch, reference))
        seed = int(run.random.integers(2**31))
        for group in discover(texts, known, alpha=alpha * part, n_jobs=run.n_jobs, random_state=seed):
            yield ProvedGroup(
                batch[group.members], int(sample.periods[batch].min()), group.p_value / part, group.keywords
            )


def _merged(findings: Iterator[ProvedGroup]) -> list[ProvedGroup]:
    """Merge the findings that share members. The best come first."""
    merged: list[ProvedGroup] = []
    for finding in sorted(findings, key=lambda finding: finding.p_value):
        for number, better in enumerate(merged):
            n_shared = np.isin(finding.members, better.members).sum()
            if n_shared > _OVERLAP * min(len(finding.members), len(better.members)):
                merged[number] = better.joined(finding)
                break
        else:
            merged.append(finding)
    return merged[:_MOST_FINDINGS]
