"""The fast fitters must give what the plain estimators give."""

import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVC

from mil.evaluation._fitters.gram_svc import GramSVC
from mil.evaluation._fitters.refit import GridFitter
from mil.evaluation._methods import make_method
from mil.evaluation._protocols import AccuracyProtocol, AucProtocol
from tests.mil.helpers import make_small_set


@pytest.fixture(params=["dense", "text"])
def data(request):
    return make_small_set(request.param)


@pytest.mark.parametrize(
    "protocol",
    [AccuracyProtocol(seed=0), AucProtocol(0, marks=5), AucProtocol(0, marks=3, n_unmarked=9)],
)
@pytest.mark.parametrize(
    "name", ["rw-svm-linear", "rw-svm-poly", "rw-svm-rbf", "il-smil", "il-smil-as-written"]
)
def test_a_fast_fitter_equals_the_estimator(data, name, protocol):
    method = make_method(name, name, None, data, protocol)
    split = protocol.split(data.y, 3)
    points = [point for stage in method.stages for point in stage[1 :: 1 + len(stage) // 4]]
    fast_fitter = method.make_fitter(data)
    assert type(fast_fitter) is not GridFitter

    fast = fast_fitter.fit_predict(split, points)
    plain = GridFitter(data, method.estimator).fit_predict(split, points)
    for actual, expected in zip(fast, plain, strict=True):
        assert_allclose(actual.scores, expected.scores, atol=1e-5 if "il-smil" in name else 5e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_gram_svm_equals_scikit_learns(data, kernel):
    rows = data.stack.instances
    y = data.y[data.stack.bag_index]
    actual = GramSVC(kernel=kernel, C=3, gamma=2).fit(rows, y).decision_function(rows)
    expected = SVC(kernel=kernel, C=3, gamma=2).fit(rows, y).decision_function(rows)
    assert_allclose(actual, expected, atol=5e-3)
