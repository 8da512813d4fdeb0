"""The fold cache computes each fold once, and never serves another key's or version's."""

import pytest

from mil.evaluation import FoldCache


def run_squares(cache, key="squares", n_folds=4, progress=lambda done, total: None):
    """Return the results of a run, and the indices that it had to compute."""
    computed = []

    def compute(indices):
        for index in reversed(indices):
            computed.append(index)
            yield None
            yield index, index**2

    return cache.run(key, n_folds, compute, progress), sorted(computed)


def test_a_cancelled_run_resumes_with_the_folds_that_it_saved(tmp_path):
    def cancel_after_three(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_squares(FoldCache(tmp_path), progress=cancel_after_three)
    assert run_squares(FoldCache(tmp_path)) == ([0, 1, 4, 9], [0])
    assert run_squares(FoldCache(tmp_path), n_folds=5) == ([0, 1, 4, 9, 16], [4])


def test_another_key_or_version_is_computed_anew_and_leaves_the_first(tmp_path):
    run_squares(FoldCache(tmp_path, version="1"))
    assert run_squares(FoldCache(tmp_path, version="1"), key="other")[1] == [0, 1, 2, 3]
    assert run_squares(FoldCache(tmp_path, version="2"))[1] == [0, 1, 2, 3]
    assert run_squares(FoldCache(tmp_path, version="1"))[1] == []


def test_a_damaged_fold_is_computed_again(tmp_path):
    run_squares(FoldCache(tmp_path))
    next(tmp_path.rglob("*.pkl")).write_bytes(b"junk")
    results, computed = run_squares(FoldCache(tmp_path))
    assert results == [0, 1, 4, 9]
    assert len(computed) == 1
    assert run_squares(FoldCache(tmp_path))[1] == []
