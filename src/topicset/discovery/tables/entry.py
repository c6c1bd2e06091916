"""The way into the table search, and all that it asks of shards.

The search runs on a sample and on the rows that the shards nominate. One more pass finds each candidate's rows in the
whole table, and those confirm it.
"""

import math
from collections.abc import Iterator

import numpy as np

from topicset.core.rows import Integers
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.discovery.groups import MAX_LEADS, Group, Rule, SearchResult
from topicset.discovery.inputs import SearchInput
from topicset.discovery.tables import search
from topicset.discovery.tables.candidates import Chosen, Likely, choose, likely_rows
from topicset.discovery.tables.cells import Cells
from topicset.discovery.tables.differences import differences, notable
from topicset.discovery.tables.families.binning import Conjunction
from topicset.discovery.tables.families.numbers import Ranges, number_binnings
from topicset.discovery.tables.gaps import count_beyond, tails_of
from topicset.discovery.tables.parts import read_cells
from topicset.discovery.tables.populations import Background
from topicset.discovery.tables.rules import closest_rule
from topicset.discovery.tables.search import Survey
from topicset.discovery.tables.seeds import nominees
from topicset.discovery.tables.settings import MAX_SHARE, MIN_MEMBERS, SAMPLE, SEARCHED
from topicset.discovery.tables.space import Space

_NO_GROUP = (
    "the table's main populations, each with its own margins and correlations, no gap in a column's tail, and "
    "categories that are independent of the rest"
)


def search_table(batch: SearchInput, known: SearchInput | None, alpha: float, run: Run) -> SearchResult:
    """The candidates in a table, each described. Members are positions among all rows of `batch`."""
    shards, survey = _survey([batch, known] if known else [batch], run.random)
    if batch.n_rows < MIN_MEMBERS / MAX_SHARE or not survey.binnings:
        return SearchResult([])
    run.progress("Searching", 0.3)
    if known:
        sources = [search.new_regions(survey)]
        turns = [0]
    else:
        tails = tails_of(survey.sample, [binning for binning in survey.binnings if isinstance(binning, Ranges)])
        beyond_gaps = search.gaps(survey, tails, shards.total(count_beyond, tails))
        sources = [*search.clusters(survey), search.rules(survey), beyond_gaps]
        turns = [0, 1, 2, 1, 3, 2, 0]
    run.progress("Searching", 0.7)
    regions = [candidate.region for source in sources for candidate in source]
    found = [
        Likely.joined(parts) for parts in zip(*shards.gather(likely_rows, regions, survey.background), strict=True)
    ]
    read = _fetched(shards, [likely.thinned().positions for likely in found])
    remaining = iter(found)
    queues = [survey.queue(list(zip(source, remaining, strict=False))) for source in sources]
    groups, leads = choose(queues, turns, read, alpha, MAX_LEADS)
    described = list(_described([*groups, *leads], shards, survey, read))
    run.progress("Searching", 1.0)
    if not known:
        return SearchResult(described, relative_to=_NO_GROUP)
    # A member is worth at most log(n_rows / n_batch) nats, and there are about as many regions to try as rows.
    smallest = math.log(search.N_TESTS * min(survey.n_rows, SEARCHED) / alpha) / math.log(survey.n_rows / batch.n_rows)
    return SearchResult(described, max(math.ceil(smallest), MIN_MEMBERS))


def _survey(inputs: list[SearchInput], random: np.random.Generator) -> tuple[Shards[Cells], Survey]:
    """The shards, with their points, and what the search sees of them. The sides share the sample equally."""
    shards, binnings = read_cells(inputs)
    n_batch = inputs[0].n_rows
    n_rows = sum(side.n_rows for side in inputs)
    draws = [random.choice(side.n_rows, min(side.n_rows, SAMPLE // len(inputs)), replace=False) for side in inputs]
    drawn = [positions + first for positions, first in zip(draws, (0, n_batch), strict=False)]
    sample = _fetched(shards, drawn)
    varied = [binning for binning in binnings if np.ptp(binning.bins(sample))]
    binnings = [*number_binnings(inputs[0].schema.table.numbers, sample), *varied]
    background = None
    nominated = sample.take(slice(0))
    if n_batch >= MIN_MEMBERS / MAX_SHARE and (space := Space.of(sample.numbers, random)):
        shards = shards.map(_placed, space, _seeds(shards, random))
        sample = _fetched(shards, drawn).take(random.permutation(sample.n_rows))
        background = Background.of(sample.points[:SEARCHED])
        nominated = sample.take(slice(0))
        if n_rows > SEARCHED:
            nominated = Cells.joined(shards.gather(_nominated, background, n_rows, _seeds(shards, random)))
            nominated = nominated.take(random.permutation(nominated.n_rows))
    return shards, Survey(n_rows, n_batch, sample, nominated, binnings, background, random)


def _described(chosen: list[Chosen], shards: Shards[Cells], survey: Survey, read: Cells) -> Iterator[Group]:
    """Each with its differences and its rule, whose precision and recall are counted on the whole batch."""
    in_batch = survey.sample.positions < survey.n_batch
    batch = survey.sample.take(in_batch)
    rules = list[Conjunction]()
    listed = []
    for region, members, _ in chosen:
        inside = read.at(members)
        outside = batch.take(~np.isin(batch.positions, members))
        compared = outside if in_batch.all() else survey.sample.take(~in_batch)
        ranked = differences(inside, compared.take(slice(SEARCHED)), survey.binnings)
        listed.append(notable(ranked))
        if isinstance(region, Conjunction):
            rules.append(region)
        else:
            weight = (survey.n_batch - len(members)) / max(outside.n_rows, 1) * inside.n_rows / len(members)
            rules.append(closest_rule(inside, outside, weight, survey.binnings, [found.column for found in ranked]))
    matches = zip(*shards.gather(likely_rows, rules, None), strict=True)
    for place, ((_, members, p_value), rule, shown, parts) in enumerate(
        zip(chosen, rules, listed, matches, strict=True)
    ):
        matched = Likely.joined(parts).positions
        matched = matched[matched < survey.n_batch]
        hits = int(np.isin(members, matched).sum())
        filter_ = Rule(str(rule), hits / max(len(matched), 1), hits / len(members))
        yield Group(members, 1 / (place + 1), p_value, "; ".join(map(str, shown)), differences=shown, rule=filter_)


def _fetched(shards: Shards[Cells], positions: list[Integers]) -> Cells:
    """The rows at any of these positions, in the table's order."""
    cells = Cells.joined(shards.gather(Cells.at, np.concatenate([np.empty(0, np.int64), *positions])))
    return cells.take(cells.positions.argsort())


def _seeds(shards: Shards[Cells], random: np.random.Generator) -> Shards[int]:
    return Shards(random.integers(2**63, size=len(shards)).tolist())


def _placed(cells: Cells, space: Space, seed: int) -> Cells:
    smoothed, points = space.smoothed_and_points(cells.numbers, np.random.default_rng(seed))
    return cells._replace(smoothed=smoothed, points=points)


def _nominated(cells: Cells, background: Background, n_rows: int, seed: int) -> Cells:
    return cells.take(nominees(cells.points, background.log_density(cells.points), n_rows, np.random.default_rng(seed)))
