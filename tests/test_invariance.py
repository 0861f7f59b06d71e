"""At its optimum, a model's predictions do not depend on how a table happens to be written."""

import numpy as np
import pandas as pd
import pytest
from conftest import seeds
from numpy.testing import assert_allclose
from sklearn.base import clone

import linlearn as ll

pytestmark = pytest.mark.filterwarnings("ignore:Column")
TOWNS, ROWS = ["Bonn", "Jena", "Kiel", "Ulm"], 240
LR, LG, SQUARES = ll.LinearRegression, ll.LogisticRegression, ll.Polynomial(2)
# A numeric penalty is in the columns' units, so these are not asked to ignore them.
IN_UNITS = [
    LR(l2=0.3),
    LR(l1=0.05),
    LR(l1=0.02, l2=0.1, loss="huber", delta=1.0),
    LR(l2=0.3, fit_intercept=False),
    LR(fit_intercept=False),
    LR(l2=0.3, feature_map=[ll.Standardize(), SQUARES]),
    LG(l1=0.01),
    ll.LinearSVM("hinge", l2=0.05),
]
FREE_OF_UNITS = [
    LR(),
    LR(l2="cv"),
    LR(l1="cv"),
    LR(feature_map=SQUARES),
    LR(l2="cv", feature_map=SQUARES),
    LG(),
    LG(l2=0),
    LG(feature_map=SQUARES),
    ll.LinearSVM(),
    ll.LinearSVM(feature_map=ll.Polynomial(3)),
]


def drawn(rng, n):
    """Numbers, whole numbers, dates, booleans and categories, some with missing values."""
    X = pd.DataFrame(
        {
            "town": rng.choice(np.array([*TOWNS, None]), n),
            "heat": np.where(rng.random(n) < 0.15, np.nan, rng.normal(37, 1, n)),
            "rooms": rng.integers(1, 7, n),
            "sex": rng.choice(["f", "m"], n),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(30, size=n), "D"),
            "owner": rng.random(n) < 0.4,
        }
    )
    effects = 2 * (X.town == "Bonn") + (X.heat.fillna(38) - 37) + (X.sex == "f") * X.rooms / 3
    return X, (effects + X.day.dt.day / 20 - X.owner + 2 * rng.normal(size=n)).to_numpy()


def renamed(X, rng):
    names = dict(zip([*TOWNS, "f", "m"], [*rng.permutation([*"pqrs"]), "woman", "man"]))
    return X.assign(**{c: [names.get(x, x) for x in X[c]] for c in ("town", "sex")})


def levels_reordered(X, rng):
    towns, sexes = [*rng.permutation(TOWNS), "Graz"], ["m", "f"]
    return X.assign(town=pd.Categorical(X.town, towns), sex=pd.Categorical(X.sex, sexes))


def columns_reordered(X, rng):
    return X[rng.permutation(X.columns)]


def with_unused_columns(X, rng):
    X = X.assign(name=[f"person {k}" for k in range(len(X))], nothing=np.nan)
    return X[["name", *X.columns.drop("name")]]


def dates_as_text(X, rng):
    return X.assign(day=X.day.dt.strftime("%Y-%m-%d"))


def shifted(X, rng):
    heat, rooms = rng.choice([-37, 273.15, 1e4], 2)
    return X.assign(
        heat=X.heat + heat, rooms=X.rooms + rooms, day=X.day - pd.Timedelta(days=19_000)
    )


def rescaled(X, rng):
    heat, rooms = rng.choice([-1.8, 1e-3, 0.1, 1e4], 2)
    return X.assign(heat=X.heat * heat + 32, rooms=X.rooms * rooms)


@pytest.mark.parametrize("seed", seeds(6, quick=1))
@pytest.mark.parametrize("model", IN_UNITS + FREE_OF_UNITS, ids=repr)
def test_predictions_do_not_depend_on_how_the_table_is_written(model, seed):
    X, y = drawn(np.random.default_rng(seed), ROWS + 20)
    y = y if isinstance(model, LR) else y > np.median(y)
    X.loc[ROWS, "town"], X.loc[ROWS + 1, "sex"], X.loc[ROWS + 2, "day"] = "Graz", None, None

    def fitted(X):
        return clone(model).fit(X[:ROWS], y[:ROWS]).scorer_

    scorer, new = fitted(X), X[ROWS:]
    expected = scorer.scores(new)
    changes = [renamed, levels_reordered, columns_reordered, with_unused_columns, dates_as_text]
    for change in changes + [shifted, rescaled] * (model in FREE_OF_UNITS):
        other = change(X, np.random.default_rng(seed))
        found = fitted(other).scores(other[ROWS:])
        assert_allclose(found, expected, atol=2e-3, err_msg=change.__name__)
    assert_allclose(scorer.scores(new.assign(Id=1).iloc[:, ::-1]), expected, atol=1e-9)
    assert_allclose([scorer.scores(row) for row in new.to_dict("records")], expected, atol=1e-9)
    assert_allclose(scorer.scores(new.iloc[0]), expected[0], atol=1e-9)
