"""A model fitted on a table learns its own indicators and fills its own missing values."""

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score

import linlearn as ll

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore::linlearn.ConvergenceWarning")
COLUMNS = {
    "age": [20, None, 40, 50, 25, 35, 60, 45],
    "smoker": [True, False, True, False, False, True, False, False],
    "town": ["Ulm", "Bonn", None, "Jena", "Ulm", "Bonn", "Jena", "Ulm"],
}
NAMES = ("age", "smoker=True", "town=Jena", "missing(age)", "town=Ulm", "missing(town)")
BY_HAND = np.array(
    [
        [20, 40, 40, 50, 25, 35, 60, 45],
        [1, 0, 1, 0, 0, 1, 0, 0],
        [0, 0, 0, 1, 0, 0, 1, 0],
        [0, 1, 0, 0, 0, 0, 0, 0],
        [1, 0, 0, 0, 1, 0, 0, 1],
        [0, 0, 1, 0, 0, 0, 0, 0],
    ],
    float,
).T
FRAME, Y = pd.DataFrame(COLUMNS), BY_HAND @ [1, 30, 4, 2, 5, 6] + 7
TABLES = {
    "pandas": lambda: FRAME,
    "objects": lambda: FRAME.astype(object),
    "nullable": FRAME.convert_dtypes,
    "Arrow-backed": lambda: FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda: FRAME.astype({"town": "category"}),
    "blank for a gap": lambda: FRAME.fillna({"town": ""}),
    "polars": lambda: polars.DataFrame(COLUMNS),
    "polars categorical": lambda: polars.DataFrame(COLUMNS).cast({"town": polars.Categorical}),
    "Arrow": lambda: pyarrow.table(COLUMNS),
    "Arrow dictionary": lambda: pyarrow.table(
        COLUMNS | {"town": pyarrow.array(COLUMNS["town"]).dictionary_encode()}
    ),
}


@pytest.fixture
def model():
    return ll.LinearRegression().fit(FRAME, Y)


def people(n, seed=0, towns=4):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(40, 9, n)),
            "town": rng.choice(np.array([*map("t{}".format, range(towns)), None]), n),
            "smoker": rng.random(n) < 0.3,
        }
    )
    effect = frame.age.fillna(60) / 9 + 2 * (frame.town == "t1") - 3 * frame.smoker
    return frame, (effect + rng.normal(size=n)).to_numpy()


@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_of_table_gives_the_features_worked_by_hand(kind):
    model = ll.LinearRegression().fit(TABLES[kind](), Y)
    assert model.scorer_.feature_names == NAMES
    assert_allclose(model.scorer_.weights, [[7, 1, 30, 4, 2, 5, 6]])
    assert (model.n_features_in_, list(model.feature_names_in_)) == (3, list(COLUMNS))
    for other in TABLES.values():
        assert_array_equal(model.features(other()), BY_HAND)


def test_the_callers_table_is_not_changed(model):
    model.partial_fit(FRAME, Y).predict(FRAME)
    assert FRAME.equals(pd.DataFrame(COLUMNS))


def test_the_printed_model_says_what_was_done(model):
    assert str(model).splitlines()[1:] == [
        "y = 1·age + 30·smoker=True + 4·town=Jena + 2·missing(age) + 5·town=Ulm"
        " + 6·missing(town) + 7",
        "baselines: smoker=False, town=Bonn",
        "missing values filled with the median: age = 40",
    ]
    assert "30 (smoker=True)" in str(model.explain(FRAME.iloc[0]))


@pytest.mark.parametrize(
    "row",
    [
        {"town": "Ulm", "age": 20, "smoker": True},
        {"Town": "ULM ", "age": "20", "smoker": 1},
        FRAME.iloc[0, ::-1],
    ],
)
def test_one_raw_row(model, row):
    assert model.predict(row) == pytest.approx(Y[0])
    assert_allclose(model.predict([row, row]), Y[[0, 0]])


def test_rows_without_names_are_taken_in_order(model):
    assert_allclose(model.predict([[20, True, "Ulm"], [None, False, "Bonn"]]), Y[:2])
    with pytest.raises(ValueError, match="6 columns, but the model was fitted on 3"):
        model.predict(BY_HAND)


def test_an_unseen_level_is_an_average_row_and_is_warned_of(model):
    rows = pd.DataFrame({"age": 30, "smoker": False, "town": ["Kiel", "Bonn"]})
    with pytest.warns(UserWarning, match="'town' holds 'Kiel'.*an average of the training rows"):
        assert_allclose(model.predict(rows), [37 + (2 * 4 + 3 * 5 + 1 * 6) / 8, 37])
    with pytest.warns(UserWarning, match="'town' holds 'Kiel'.*count as 'Bonn'"):
        model.fit(FRAME.assign(town="Bonn"), Y).predict(rows)


def test_an_unseen_missing_value_is_the_median_or_an_average_row(recwarn):
    model = ll.LinearRegression().fit(FRAME.dropna(), Y[FRAME.notna().all(axis=1)])
    assert_allclose(model.features(dict.fromkeys(COLUMNS)), [40, 2 / 6, 2 / 6, 3 / 6])
    numbers = ll.LinearRegression().fit(pd.DataFrame({"x": [1, 2, 9]}), [2, 4, 18])
    assert_allclose(numbers.predict(pd.DataFrame({"x": [np.nan, 3]})), [4, 6])
    with pytest.raises(ValueError, match="NaN at row 0, column 0"):
        numbers.predict(np.array([[np.nan]]))


def test_declared_categories_choose_the_baseline():
    sizes = pd.Categorical(["S", "L", "M", "S"], ["XS", "S", "M", "L"])
    frame = pd.DataFrame({"size": sizes, "zip": pd.Categorical([10, 2, 2, 10])})
    model = ll.LinearRegression().fit(frame, [1, 2, 3, 4])
    assert model.scorer_.feature_names == ("size=M", "zip=10", "size=L")
    assert_array_equal(model.features({"size": "L", "zip": 10.0}), [0, 1, 1])
    enum = polars.DataFrame({"size": list(sizes)}, {"size": polars.Enum(["S", "M", "L"])})
    assert model.fit(enum, [1, 2, 3, 4]).scorer_.feature_names == ("size=M", "size=L")


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ([f"person {k}" for k in range(8)], "unique strings"),
        ([np.nan] * 8, "empty"),
        ([None] * 8, "empty"),
        ([[1, 2]] * 8, "nested"),
    ],
)
def test_a_column_that_is_left_out_is_said_and_not_needed_again(values, why):
    frame = FRAME.assign(other=values)[["other", *COLUMNS]]
    with pytest.warns(UserWarning, match=rf"'other' is left out \({why}\)"):
        model = ll.LinearRegression().fit(frame, Y)
    assert f"left out: other ({why})" in str(model)
    for rows in (frame, FRAME, frame.iloc[:, ::-1]):
        assert_allclose(model.predict(rows), Y)


@pytest.mark.parametrize("other", ["ULM", "Ulm.", "Ｕｌｍ"])
def test_levels_and_labels_that_are_spelt_alike_are_named_and_kept_apart(other):
    frame = pd.DataFrame({"town": ["Bonn", "Ulm", other] * 2})
    with pytest.warns(UserWarning, match=f"levels .*{other!r}"):
        assert_allclose(ll.LinearRegression().fit(frame, [1, 2, 3] * 2).coef_.sum(), 3)
    with pytest.warns(UserWarning, match=f"y holds both .*{other!r}"):
        assert len(ll.LogisticRegression().fit(np.eye(6), frame.town).classes_) == 3
    ll.LogisticRegression().fit(frame.astype("category"), ["a", "A"] * 3)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (
            {"hp": [*map(str, range(19)), "?"]},
            r"'hp' holds numbers and text, such as '\?'.*to_numeric",
        ),
        ({"zip": [*map(str, range(20))]}, "numbers written as text.*category"),
        ({"x": [np.inf] + [1.0] * 19, "c": ["a", "b"] * 10}, "'x' contains infinity at row 0"),
        ({"name": [f"n{k}" for k in range(20)]}, "no numbers.*'name' is left out"),
    ],
)
def test_a_refusal_names_the_column_and_leaves_the_model_whole(model, frame, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(pd.DataFrame(frame), np.arange(20))
    assert_allclose(model.predict(FRAME), Y)


def test_bad_rows_at_prediction_are_named(model):
    with pytest.raises(ValueError, match="Column 'age' must hold only numbers"):
        model.predict(FRAME.assign(age="old"))
    with pytest.raises(ValueError, match=r"Missing: \['town'\]"):
        model.predict(FRAME[["age", "smoker"]])
    with pytest.raises(ValueError, match="empty"):
        model.predict(FRAME[:0])


def test_nothing_is_learnt_from_the_validation_rows():
    (frame, y), (held_out, y_held) = people(60), people(40, 1)
    model = ll.LinearRegression(epochs=3).fit(frame, y, validation=(held_out, y_held))
    assert_array_equal(model.features(held_out)[held_out.age.isna(), 0], frame.age.median())
    expected = np.mean((model.predict(held_out) - y_held) ** 2)
    assert model.history_.validation_loss[-1] == pytest.approx(expected)


def test_many_levels_are_held_sparse_to_the_same_result():
    frame, y = people(12_000, towns=150)
    dummies = pd.get_dummies(frame.town, dummy_na=True, dtype=float).to_numpy()
    age = frame.age.fillna(frame.age.median())
    X = np.c_[age, dummies[:, 0], frame.smoker, frame.age.isna(), dummies[:, 1:]]
    for model, target in ((ll.LinearRegression(), y), (ll.LogisticRegression(), y > 4)):
        expected = clone(model).fit(X, target).history_.optimum
        assert model.fit(frame, target).history_.optimum == pytest.approx(expected, rel=1e-6)
    assert sparse.issparse(model.features(frame))
    assert_array_equal(model.features(frame).toarray(), X)
    frame.loc[:1, "town"], towns = "new", [1, *range(4, X.shape[1])]
    X[:2, towns] = dummies.mean(axis=0)
    with pytest.warns(UserWarning, match="never saw"):
        assert_allclose(model.features(frame).toarray(), X)


@pytest.mark.slow
@given(st.integers(0, 10**6), st.integers(1, 9))
def test_a_stream_that_meets_its_levels_late_equals_the_whole_fit(seed, size):
    frame, y = people(50, seed)
    frame.iloc[0] = 33.0, "t2", True
    model = ll.LinearRegression()
    for start in [0, *range(1, 50, size)]:
        rows = slice(start, start + size if start else 1)
        model.partial_fit(frame[rows], y[rows])
    assert_allclose(model.predict(frame), ll.LinearRegression().fit(frame, y).predict(frame))
    assert model.history_.weights.shape[1:] == model.scorer_.weights.shape


@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize("seed", range(5))
def test_a_penalised_stream_that_meets_its_levels_late_equals_the_whole_fit(penalty, seed):
    frame, y = people(30, seed)
    frame, model = frame.fillna({"age": 30}), ll.LinearRegression(**{penalty: 0.05})
    frame.iloc[0] = 33.0, "t2", True
    for row in range(30):
        model.partial_fit(frame[row : row + 1], y[row : row + 1])
    rows = frame.assign(town=["new", *frame.town[1:]])
    with pytest.warns(UserWarning, match="never saw"):
        assert_allclose(model.predict(rows), clone(model).fit(frame, y).predict(rows), atol=1e-5)


@pytest.mark.parametrize(
    "model",
    [
        ll.Perceptron(keep="average"),
        ll.LogisticRegression(),
        ll.LinearSVM(rule="adam", learning_rate=0.01, batch_size=8),
    ],
    ids=repr,
)
def test_a_late_level_trains_as_one_that_was_declared(model):
    frame, y = people(200)
    frame = frame.fillna({"age": 30, "town": "t0"})
    frame.loc[:99, "town"] = frame.town[:100].replace("t3", "t0")
    late, declared = clone(model), clone(model)
    for rows in np.split(np.arange(200), 4):
        late.partial_fit(frame.iloc[rows], y[rows] > 4)
        declared.partial_fit(frame.astype({"town": "category"}).iloc[rows], y[rows] > 4)
    assert late.scorer_.feature_names == declared.scorer_.feature_names
    assert_allclose(late.scorer_.weights, declared.scorer_.weights, rtol=1e-6)


def test_a_failed_batch_adds_no_level(model):
    with pytest.raises(ValueError, match="y contains NaN"):
        model.partial_fit(FRAME.assign(town="Kiel"), Y * np.nan)
    assert model.scorer_.feature_names == NAMES and model.history_.weights.shape[-1] == 7
    assert_allclose(model.partial_fit(FRAME, Y).predict(FRAME), Y)


def reloaded(model, tmp_path):
    ll.save(model, tmp_path / "model.npz")
    return ll.load(tmp_path / "model.npz")


def test_a_saved_model_predicts_from_raw_rows_and_learns_on(model, tmp_path):
    loaded = reloaded(model, tmp_path)
    assert str(loaded) == str(model)
    assert_allclose(reloaded(model.scorer_, tmp_path).predict(FRAME), Y)
    for each in (model, loaded):
        each.partial_fit(FRAME.assign(town="Kiel"), Y)
    assert_array_equal(loaded.predict(FRAME), model.predict(FRAME))


def table(data, name, target, **options):
    return ll.datasets.load_table(data / "tables" / name, target, **options)


def test_insurance(data, tmp_path):
    costs = table(data, "insurance.csv", "charges")
    model = reloaded(ll.LinearRegression().fit(costs.X, costs.y), tmp_path)
    raw = pd.read_csv(data / "tables" / "insurance.csv")
    assert model.score(raw.drop(columns="charges"), raw.charges) == pytest.approx(0.7509, abs=5e-5)
    assert "·smoker=yes" in str(model)


def test_credit(data, tmp_path):
    credit = table(data, "Credit.csv", "Balance", features=["Income", "Student"])
    model = reloaded(ll.LinearRegression().fit(credit.X, credit.y), tmp_path)
    assert model.scorer_.feature_names == ("Income", "Student=Yes")
    assert_allclose(model.scorer_.weights, [[211.143, 5.9843, 382.6705]], atol=5e-5)
    assert model.predict({"Income": 0, "Student": "Yes"}) == pytest.approx(593.8135, abs=1e-3)


def test_default_from_its_spreadsheet(data):
    loans = table(data, "Default.xlsx", "default")
    model = ll.LogisticRegression(l2=0).fit(loans.X, loans.y)
    assert model.scorer_.feature_names[0] == "student=Yes"
    assert_allclose(model.scorer_.weights[0, :2], [-10.8690, -0.6468], atol=5e-5)


@pytest.mark.parametrize(
    ("name", "target", "accuracy"),
    [("penguins.csv", "species", 0.988), ("Heart.csv", "AHD", 0.838)],
)
def test_tables_with_gaps(data, tmp_path, name, target, accuracy):
    rows, folds = table(data, name, target), KFold(5, shuffle=True, random_state=0)
    scores = cross_val_score(ll.LogisticRegression(), rows.X, rows.y, cv=folds)
    assert accuracy - 0.01 < scores.mean() < accuracy + 0.015
    model = ll.LogisticRegression().fit(rows.X, rows.y)
    raw = pd.read_csv(data / "tables" / name)[rows.feature_names]
    assert_array_equal(reloaded(model, tmp_path).predict_proba(raw), model.predict_proba(rows.X))


def test_adult(data, tmp_path):
    train, test = (table(data, f"adult-{part}.csv", -1) for part in ("train", "test"))
    model = reloaded(ll.LogisticRegression().fit(train.X, train.y), tmp_path)
    assert model.score(test.X, test.y) == pytest.approx(0.853, abs=0.002)
