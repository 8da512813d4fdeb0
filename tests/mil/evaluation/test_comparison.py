"""A comparison's statistics, against the textbook formulas, and its tables."""

import csv
import io

import numpy as np
import pytest
from scipy import stats

from mil.evaluation import MEASURES, Comparison, Fold, escape_formula

SCORES_A, SCORES_B = np.random.default_rng(0).normal(80, 8, (2, 30))


def make_comparison(scores_by_set_and_method, protocol="accuracy"):
    folds = [
        Fold(set_name, method, repeat=0, fold=index, score=score)
        for (set_name, method), scores in scores_by_set_and_method.items()
        for index, score in enumerate(scores)
    ]
    return Comparison(folds, 0, {}, MEASURES[protocol])


def test_intervals_and_tests_over_folds_follow_nadeau_and_bengio():
    comparison = make_comparison({("s", "a"): SCORES_A, ("s", "b"): SCORES_B})
    widening = np.sqrt(1 + 30 / 9)  # of the plain standard error
    mean = SCORES_A.mean()
    plain_margin = stats.t.interval(0.95, 29, mean, stats.sem(SCORES_A))[1] - mean
    assert comparison.scores()["s", "a"] == pytest.approx((mean, plain_margin * widening))

    (test,) = comparison.tests()
    paired = stats.ttest_rel(SCORES_A, SCORES_B)
    assert test.p == pytest.approx(2 * stats.t.sf(abs(paired.statistic) / widening, 29))
    assert test.high - test.low == pytest.approx(np.ptp(paired.confidence_interval()) * widening)


def test_draws_get_a_standard_deviation_and_a_plain_paired_test():
    comparison = make_comparison({("s", "a"): SCORES_A, ("s", "b"): SCORES_B}, "auc")
    assert comparison.scores()["s", "a"][1] == pytest.approx(SCORES_A.std(ddof=1))
    assert comparison.tests()[0].p == pytest.approx(stats.ttest_rel(SCORES_A, SCORES_B).pvalue)


def test_the_plot_shows_each_method_less_the_baseline():
    comparison = make_comparison({("s", "a"): SCORES_A, ("s", "b"): SCORES_B})
    (trace,) = comparison.plot_differences("a").data
    assert trace.name == "b"
    assert trace.y[0] == pytest.approx(SCORES_B.mean() - SCORES_A.mean())


def test_tables_rank_and_flag_methods_and_keep_names_as_text():
    odd_name = "=a_b|50% & {c}"
    comparison = make_comparison(
        {
            ("s", odd_name): [90, 91],
            ("s", "b"): [50, 51],
            ("t", odd_name): [70, 72],
            ("t", "b"): [72, 70],
            ("u", "b"): [60],
        }
    )
    assert comparison.mean_ranks() == {odd_name: 1.25, "b": 1.75}
    header, first, *_, last = csv.reader(io.StringIO(comparison.to_csv()))
    assert header[1:3] == [f"'{odd_name}: Accuracy, %", f"'{odd_name}: ± corrected 95% interval"]
    assert first[1] == "90.5"
    assert last == ["mean rank", "1.25", "", "1.75", ""]
    assert r"| set | =a\_b\|50% \& {c} | b |" in comparison.to_markdown()
    assert "| s | **90.5** ± 7.0 | 50.5 ± 7.0† |" in comparison.to_markdown()
    assert r"set & =a\_b$|$50\% \& \{c\} & b \\" in comparison.to_latex()
    assert r"u & - & \textbf{60.0} \\" in comparison.to_latex()
    assert comparison.to_latex().isascii()


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", " \t=1"])
def test_text_that_starts_like_a_formula_gets_an_apostrophe(text):
    assert escape_formula(text) == f"'{text}"
