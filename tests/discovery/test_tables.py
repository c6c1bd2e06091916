from math import exp

import numpy as np
import pandas as pd
import pytest
from planted import f1
from scipy.stats import multivariate_t

from benchmarks.table_trials import NULLS, payments, plain_cases
from topicset import discover
from topicset.discovery.student import fit_student
from topicset.discovery.tables import evidence
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.families.categories import Categories
from topicset.discovery.tables.families.numbers import number_binnings
from topicset.discovery.tables.rules import Conditions

PLAIN = plain_cases(np.random.default_rng(0))


def least_p_value(groups):
    return min((group.p_value for group in groups + groups.leads), default=1)


def assert_rules_are_filters(frame, groups):
    for group in groups + groups.leads:
        matched = frame.query(group.rule).index
        hits = np.isin(matched, group.members).sum()
        assert (group.rule.precision, group.rule.recall) == pytest.approx((hits / len(matched), hits / len(group)))


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_group_is_found_alone(name):
    [group] = discover(PLAIN[name].table)
    assert f1(group, PLAIN[name].members) > 0.9


@pytest.mark.parametrize("has_reference", [False, True])
def test_a_lone_extreme_row_joins_no_group(has_reference):
    reference = np.random.default_rng(1).normal(size=(3000, 5)) if has_reference else None
    [group] = discover(PLAIN["60 rows 8 SD out, beside one cell of 9999"].table, reference)
    assert f1(group, range(60)) > 0.9
    assert 2999 not in group.members


def test_a_large_group_does_not_make_the_rest_look_like_another():
    rows = np.random.default_rng(0).normal(size=(300, 5))
    rows[:60] += 8
    assert [f1(group, range(60)) > 0.95 for group in discover(rows)] == [True]


@pytest.mark.parametrize("has_reference", [False, True])
@pytest.mark.parametrize("types", [{}, {"paid at": str}, {"country": "category"}], ids=["typed", "text", "category"])
def test_a_rule_over_categories_and_times_is_found_and_can_be_pasted(types, has_reference):
    random = np.random.default_rng(0)
    frame = payments(random, size=45).table.astype(types)
    groups = discover(frame, payments(random).table.astype(types) if has_reference else None)
    assert [f1(group, range(45)) > 0.9 for group in groups] == [True]
    assert "country == 'MT' and channel == 'Phone order' and `paid at`" in groups[0].rule
    assert "channel is Phone order (100% against" in groups[0].description
    assert_rules_are_filters(frame, groups)


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d.%m.%Y %H:%M", "%d %b %Y %H:%M"])
def test_a_rule_on_a_weekday_reads_dates_as_the_table_writes_them(form):
    random = np.random.default_rng(0)
    frame, reference = payments(random, size=150).table, payments(random, n_rows=6000).table
    frame.loc[:149, "paid at"] = frame["paid at"][frame["paid at"].dt.day_of_week == 1].to_numpy()[-150:]
    for table in frame, reference:
        table["paid at"] = table["paid at"].dt.strftime(form)
    groups = discover(frame, reference)
    assert "day_of_week == 1" in groups[0].rule
    assert_rules_are_filters(frame, groups)


def test_a_rule_is_found_though_a_third_of_all_rows_meet_one_of_its_conditions():
    random = np.random.default_rng(0)
    frame = payments(random, size=45).table
    frame.loc[45:, "country"] = random.choice(["DE", "FR", "GB", "US", "MT"], len(frame) - 45)
    frame.loc[45:, "channel"] = random.choice(["Web", "App", "Phone order"], len(frame) - 45)
    assert f1(discover(frame)[0], range(45)) > 0.85


def test_descriptions_use_real_cells_and_plain_digits():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"yearly pay": random.normal(40_000, 8000, 2000).round(), "from": random.normal(size=2000)})
    frame.loc[:39, "yearly pay"] = 120_000 + 100 * (np.arange(40) // 2 * (-1) ** np.arange(40))
    frame.loc[:39, "from"] = np.nan
    groups = discover(frame)
    assert "yearly pay is higher (120000 against" in groups[0].description
    assert [str(found) for found in groups[0].differences if found.column == "from"] == [
        "from is empty (100% against 0%)"
    ]
    assert "e+" not in groups[0].description + groups[0].rule
    assert_rules_are_filters(frame, groups)


def test_a_placeholder_in_a_column_of_whole_numbers_is_a_group():
    rows = np.random.default_rng(0).normal(40, 12, (2000, 3)).round()
    rows[:30, 1] = 999
    assert [f1(group, range(30)) for group in discover(rows)] == [1]


def test_cells_that_are_empty_together_are_a_group():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2000, 4)), columns=list("abcd")).mask(random.random((2000, 4)) < 0.05)
    frame.loc[:39, ["a", "b", "c"]] = np.nan
    assert [group.rule for group in discover(frame)] == ["a.isna() and b.isna() and c.isna()"]


def test_a_group_that_the_reference_is_too_small_to_prove_is_a_lead():
    rows = np.random.default_rng(0).normal(size=(700, 3))
    rows[:15] += 6
    groups = discover(rows[:500], rows[500:])
    assert groups == []
    assert groups.smallest_provable > 15
    assert max(f1(lead, range(15)) for lead in groups.leads) > 0.8


@pytest.mark.parametrize("has_reference", [False, True])
@pytest.mark.parametrize("null", NULLS)
def test_p_values_are_no_smaller_than_uniform_under_each_null(null, has_reference):
    least = []
    for seed in range(8):
        table = NULLS[null](np.random.default_rng(seed), 600)[:600]
        half = len(table) // 2
        least.append(least_p_value(discover(table[:half], table[half:]) if has_reference else discover(table)))
    # The k-th smallest of 8 uniform values is under these with a probability of about 0.02.
    assert (np.sort(least)[:4] > [0.0025, 0.03, 0.08, 0.15]).all()


def test_the_marginal_likelihood_is_the_product_of_each_rows_prediction(monkeypatch):
    variance, strength, width = 0.5, 10, 3
    monkeypatch.setattr(evidence, "_VARIANCES", np.array([variance]))
    monkeypatch.setattr(evidence, "_STRENGTHS", np.array([strength]))
    rows = np.random.default_rng(0).normal(size=(12, width))
    mean, scatter, count, degrees = np.zeros(width), variance * strength * np.eye(width), variance / 2, strength + 2
    expected = 0.0
    for row in rows:
        expected += multivariate_t(mean, scatter * (count + 1) / (count * degrees), degrees).logpdf(row)
        scatter = scatter + count / (count + 1) * np.outer(row - mean, row - mean)
        mean = (count * mean + row) / (count + 1)
        count += 1
        degrees += 1
    found = evidence._log_marginal(evidence._moments(rows, np.ones(12)), width) - rows.size / 2 * np.log(np.pi)
    assert found == pytest.approx(expected)


def test_students_density_matches_scipys():
    rows = np.random.default_rng(0).normal(size=(50, 3))
    student = fit_student(rows, np.ones(50), None, np.eye(3), 4.0).student
    scatter = np.linalg.inv(student.whitener @ student.whitener.T)
    assert student.log_density(rows) == pytest.approx(multivariate_t(student.mean, scatter, 4).logpdf(rows))


def test_conditions_are_counted_rightly_and_their_costs_are_bonferroni_weights():
    random = np.random.default_rng(0)
    numbers = np.where(random.random((200, 2)) < 0.1, np.nan, random.poisson(2, (200, 2)))
    cells = TypedRows(np.arange(200), numbers, random.integers(-2, 3, (200, 1)), *[numbers[:, :0]] * 3)
    conditions = Conditions([*number_binnings(["a", "b"], cells), Categories("c", 0, 3, [[0], [1], [2]])], cells)
    frame = pd.DataFrame(np.column_stack([numbers, cells.categories]), columns=list("abc"))
    numbered = range(len(conditions.costs))
    assert conditions.totals.tolist() == [len(frame.query(str(conditions.conjunction((one,))))) for one in numbered]
    assert sum(exp(-conditions.cost((one,))) for one in numbered) == pytest.approx(1 / 3)  # of three lengths
