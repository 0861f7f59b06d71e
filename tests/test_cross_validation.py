"""l1="cv" and l2="cv", against pipelines, which learn nothing from a held-out fold."""

import numpy as np
import pandas as pd
import pytest
from conftest import noisy_classes, slow
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_iris
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, TimeSeriesSplit
from sklearn.model_selection import cross_val_score as scores
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from test_lasso import few_that_matter

import linlearn as ll

FOLDS = KFold(5, shuffle=True, random_state=0)
MODELS = [
    ll.LinearRegression(l1="cv"),
    ll.LinearRegression(l2="cv"),
    slow(ll.LinearRegression(l1="cv", loss="huber")),
    ll.LogisticRegression(l1="cv"),
    ll.LinearSVM(l2="cv"),
]


def some_of(path):
    """Three of a path's strengths, with their errors."""
    chosen = [len(path.strengths) // 4, path.errors.mean(axis=1).argmin(), -1]
    return zip(path.strengths[chosen], path.errors[chosen])


def lasso(l1):
    return linear_model.Lasso(l1 / 2, tol=1e-10, max_iter=100_000)


def squared_errors(steps, X, y, cv=FOLDS):
    return -scores(make_pipeline(*steps), X, y, cv=cv, scoring="neg_mean_squared_error")


def data_for(model):
    X, y = few_that_matter(80, 6)
    return X, y if isinstance(model, ll.LinearRegression) else y > 0


@pytest.mark.parametrize("shape", [(60, 8), (4000, 12), (40, 100), (40, 1100)])
def test_the_lassos_errors_are_those_of_a_pipeline(shape):
    X, y = few_that_matter(*shape)
    model = ll.LinearRegression(l1="cv").fit(X, y)
    for strength, errors in some_of(model.path_):
        assert_allclose(
            errors, squared_errors([StandardScaler(), lasso(strength)], X, y), rtol=2e-2
        )
    final = make_pipeline(StandardScaler(), lasso(model.l1_)).fit(X, y)
    assert_allclose(model.predict(X), final.predict(X), atol=1e-4)
    assert model.l2_ == 0


@pytest.mark.parametrize("shape", [(60, 8), (4000, 12), (40, 1100)])
def test_ridges_errors_are_those_of_a_pipeline(shape):
    X, y = few_that_matter(*shape)
    model, n = ll.LinearRegression(l2="cv").fit(X, y), len(y)
    for strength, errors in some_of(model.path_):
        ridge = linear_model.Ridge(strength * 0.8 * n / 2)
        assert_allclose(errors, squared_errors([StandardScaler(), ridge], X, y), rtol=1e-6)
    final = make_pipeline(StandardScaler(), linear_model.Ridge(model.l2_ * n / 2)).fit(X, y)
    assert_allclose(model.predict(X), final.predict(X), atol=1e-7)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_classifiers_errors_are_those_of_a_pipeline():
    X, y = noisy_classes(150, 5, 3)
    folds = StratifiedKFold(3)
    for strength, errors in some_of(ll.LogisticRegression(l2="cv", cv=folds).fit(X, y).path_):
        peer = linear_model.LogisticRegression(C=1 / (strength * 100), tol=1e-9, max_iter=1000)
        theirs = scores(
            make_pipeline(StandardScaler(), peer), X, y, cv=folds, scoring="neg_log_loss"
        )
        assert_allclose(errors, -theirs, rtol=2e-3)


def test_medians_and_maps_are_learnt_within_each_fold(rng):
    X, y = few_that_matter(50, 4)
    X[:, 0] = np.where(rng.random(50) < 0.3, np.nan, np.exp(X[:, 0] / 5))
    model = ll.LinearRegression(l2="cv").fit(pd.DataFrame(X), y)
    for strength, errors in some_of(model.path_):
        filled = SimpleImputer(strategy="median", add_indicator=True)
        steps = [filled, StandardScaler(), linear_model.Ridge(strength * 20)]
        assert_allclose(errors, squared_errors(steps, X, y))
    model.set_params(feature_map=[ll.Standardize(), ll.Polynomial(2)]).fit(X[:, 1:], y)
    for strength, errors in some_of(model.path_):
        maps = [StandardScaler(), PolynomialFeatures(2, include_bias=False), StandardScaler()]
        steps = [*maps, linear_model.Ridge(strength * 20)]
        assert_allclose(errors, squared_errors(steps, X[:, 1:], y))


def test_hubers_threshold_is_learnt_within_each_fold():
    X, y = few_that_matter(60, 4)
    path = ll.LinearRegression(l2="cv", loss="huber").fit(X, y).path_
    (training, held_out), k = next(FOLDS.split(X)), len(path.strengths) // 2
    fold = ll.LinearRegression(l2=path.strengths[k], loss="huber", feature_map=ll.Standardize())
    fold.fit(X[training], y[training], validation=(X[held_out], y[held_out]))
    assert path.errors[k, 0] == pytest.approx(fold.history_.validation_loss[-1], rel=1e-3)


@pytest.mark.parametrize("splitter", [TimeSeriesSplit(3), GroupKFold(4)])
def test_own_folds(splitter):
    X, y = few_that_matter(80, 6)
    groups = np.arange(80) // 10 if isinstance(splitter, GroupKFold) else None
    folds = list(splitter.split(X, y, groups))
    for strength, errors in some_of(ll.LinearRegression(l1="cv", cv=folds).fit(X, y).path_):
        theirs = squared_errors([StandardScaler(), lasso(strength)], X, y, folds)
        assert_allclose(errors, theirs, rtol=1e-3)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_units_storage_and_rows_of_no_weight_make_no_difference(model):
    X, y = data_for(model)
    first, units = clone(model).fit(X, y), 10.0 ** np.arange(-3, 3)
    for other, rows, weight in [
        (X * units + 7, slice(None), None),
        (sparse.csr_array(X), slice(None), None),
        (np.r_[X, 50 * X[:9]], np.r_[:80, 20:29], np.arange(89) < 80),
    ]:
        second = clone(model).fit(other, y[rows], sample_weight=weight)
        assert second.path_.best == pytest.approx(first.path_.best, rel=1e-4)
        assert_allclose(second.scorer_.scores(other)[:80], first.scorer_.scores(X), atol=1e-3)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_folds_are_seeded_and_steps_end_where_fit_does(model):
    X, y = data_for(model)
    state, first, second = np.random.get_state()[1].copy(), clone(model).fit(X, y), clone(model)
    *_, last = second.steps(X, y)
    assert_array_equal(last.weights, first.scorer_.weights)
    assert_array_equal(second.path_.errors, first.path_.errors)
    assert (
        second.set_params(random_state=1).fit(X, y).path_.errors[-1, 0] != first.path_.errors[-1, 0]
    )
    assert_array_equal(np.random.get_state()[1], state)


def test_the_order_in_which_the_diabetes_features_enter():
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    model = ll.LinearRegression(l1="cv").fit(X, y)
    order = ["bmi", "s5", "bp", "s3", "sex", "s6", "s1", "s4", "s2", "age"]
    assert list(X.columns[(model.path_.W[:, 0] != 0).argmax(axis=0).argsort()]) == order
    weights, errors = ll.plots.penalty_path(model)
    assert [text.get_text() for text in weights.get_legend().texts] == order
    assert_allclose(weights.lines[0].get_ydata(), model.path_.W[:, 0, 2] * X.bmi.std(ddof=0))
    x, height = errors.lines[0].get_xydata().T
    assert x[height.argmin()] == errors.lines[1].get_xdata()[0] == model.l1_


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_the_search_goes_on_past_a_level_stretch(penalty, rng):
    """Far from zero, x and x² are almost one column, and only a weak penalty tells them apart."""
    Z = rng.normal(size=(200, 2))
    X, y = np.add(Z, [50, 80]), (Z**2).sum(axis=1) + 0.3 * rng.normal(size=200) > 1.4
    model = ll.LogisticRegression(feature_map=ll.Polynomial(2), **{penalty: "cv"})
    assert model.fit(X, y).score(X, y) > 0.9


def test_a_class_with_one_row_is_never_held_out():
    X, y = noisy_classes(60, 3, 2)
    y[0] = 2
    assert ll.LogisticRegression(l2="cv").fit(X, y).path_.errors.max() < 2


def test_what_cannot_be_done_is_refused():
    X, y = few_that_matter(30, 4)
    model = ll.LinearRegression(l1="cv")
    with pytest.raises(ValueError, match="all the rows at once"):
        model.partial_fit(X, y)
    with pytest.raises(ValueError, match="no row to hold out"):
        model.fit(X[:1], y[:1])
    with pytest.raises(ValueError, match='only after a fit with l1="cv"'):
        ll.plots.penalty_path(model.fit(X, y).set_params(l1=0.1).partial_fit(X, y))
    X[27, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 27, column 2"):
        ll.LinearRegression(l2="cv").fit(X, y)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize("kind", [ll.LinearRegression, ll.LogisticRegression])
def test_a_chosen_strength_gives_the_same_model_again(kind, penalty, tmp_path):
    X, y = noisy_classes(80, 4, 2)
    chosen = kind(**{penalty: "cv"}).fit(X, y)
    strength = getattr(chosen, f"{penalty}_")
    assert str(strength) == f"{float(strength)} (on standardised features)"
    ll.save(clone(kind(**{penalty: 2 * strength / 2})).fit(X, y), tmp_path / "model.npz")
    again = ll.load(tmp_path / "model.npz")
    for model in (again, clone(again).fit(X, y)):
        assert_allclose(model.coef_, chosen.coef_, rtol=1e-6)
        assert repr(getattr(model, f"{penalty}_")) == repr(strength)


def test_hitters_lasso_is_repeated_and_printed_without_its_zeros(data):
    with pytest.warns(UserWarning, match="target is missing"):
        players = ll.datasets.load_table(data / "tables" / "Hitters.csv", "Salary")
    X, y = players.X, np.asarray(players.y)
    chosen = ll.LinearRegression(l1="cv").fit(X, y)
    Z = StandardScaler().fit_transform(chosen.features(X))
    expected = linear_model.Lasso(chosen.l1_ / 2, tol=1e-12, max_iter=10**5).fit(Z, y)
    again = ll.LinearRegression(l1=chosen.l1_).fit(X, y)
    assert_allclose(again.predict(X), expected.predict(Z), rtol=1e-5)
    assert np.count_nonzero(again.coef_) == np.count_nonzero(expected.coef_) == 13
    printed = str(ll.LinearRegression(l1=400, feature_map=ll.Standardize()).fit(X, y).scorer_)
    assert np.count_nonzero(linear_model.Lasso(200).fit(Z, y).coef_) == printed.count("·z(") == 2
    assert "(17 of 19 weights are 0)" in printed


def test_folds_that_cannot_work_are_refused_with_the_cure():
    X, y = load_iris(return_X_y=True)
    with pytest.raises(ValueError, match=r"Fold 1 .* never trains on.*sorted by class.*cv=5"):
        ll.LogisticRegression(l2="cv", cv=KFold(3)).fit(X, y)
    with pytest.raises(ValueError, match=r"cv=list\(GroupKFold\(\).split\(X, y, groups\)\)"):
        ll.LogisticRegression(l2="cv", cv=GroupKFold()).fit(X, y)
