"""What students' tables hold: new levels, dates, units, extra columns and rows in another order."""

import datetime
import decimal
import io

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from pandas import DataFrame
from sklearn import linear_model
from sklearn.model_selection import KFold, cross_val_score

import linlearn as ll

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
LR, LG = ll.LinearRegression, ll.LogisticRegression


@pytest.fixture
def load(tmp_path):
    def load(text, *args, **options):
        (tmp_path / "t.csv").write_text(text)
        return ll.datasets.load_table(tmp_path / "t.csv", *args, **options)

    return load


@pytest.mark.parametrize("roof", [None, "slate"])
def test_an_unknown_level_is_priced_as_an_average_row(roof):
    model = LR().fit(DataFrame({"roof": ["clay"] + ["shingle"] * 19}), [900] + [100] * 19)
    with pytest.warns(UserWarning, match="an average of the training rows"):
        assert model.predict({"roof": roof}) == pytest.approx(140)


@pytest.mark.parametrize("first", "az")
def test_a_shops_name_does_not_change_its_probability(first):
    y, shops = [1] * 18 + [0] * 2 + ([1] * 2 + [0] * 18) * 9, np.repeat([first, *"bcdefghij"], 20)
    one_hot = pd.get_dummies(shops)
    expected = linear_model.LogisticRegression(C=1 / 2, tol=1e-10).fit(one_hot, y)
    model = LG().fit(X := DataFrame({"shop": shops}), y)
    assert_allclose(model.predict_proba(X), expected.predict_proba(one_hot), atol=1e-5)
    assert "baselines" not in str(model) and "baselines" in str(LG(l2=0).fit(X, y))


def test_with_no_bias_one_category_keeps_every_level():
    X, y = DataFrame({"g": list("aabb"), "h": list("uvuv")}), [10, 11, 20, 21]
    model = LR(fit_intercept=False)
    assert_allclose(model.fit(X[["g"]], [10, 10, 20, 20]).predict(X), [10, 10, 20, 20])
    assert model.fit(X, y).scorer_.feature_names == ("g=a", "h=v", "g=b")
    assert_allclose(model.coef_, [10, 1, 20])
    assert_allclose(model.fit(pd.get_dummies(X.g), y).coef_, [10.5, 20.5])
    assert_allclose(model.fit(X.assign(const=1.0), y).coef_, [10, 1, 10])


def test_columns_that_the_model_does_not_use_are_ignored():
    X = DataFrame({"x0": [1.0, 2, 3], "x1": [0.0, 1, 0]})
    more = X.assign(x2=7, Id=list("abc"))
    for model in (
        LR().fit(X, [2, 5, 6]),
        ll.LinearScorer([2, 1], 0, outputs=["y"], feature_names=[*X]),
    ):
        for rows in (more, more.iloc[:, ::-1], more.drop(columns="Id")):
            assert_allclose(np.ravel(model.predict(rows)), [2, 5, 6])


def test_a_column_that_a_slip_has_emptied_is_noticed():
    X = DataFrame({"smoker": ["yes", "no"] * 10, "age": np.arange(20.0)})
    model = LR().fit(X, np.arange(20))
    for name in X:
        with pytest.raises(ValueError, match=f"{name!r} is missing in all 20 rows.*map"):
            model.predict(X.assign(**{name: X[name].map({"Yes": 1})}))
        with pytest.warns(UserWarning, match=f"{name!r} has missing values, the first at row 3"):
            model.predict(X.assign(**{name: X[name].mask(X.age == 3)}))
    model.fit(X.assign(smoker=X.smoker.mask(X.age == 3)), np.arange(20))
    model.predict(X.assign(smoker=None)[:2])
    with pytest.warns(UserWarning, match="all 20 rows, and in few training rows"):
        model.predict(X.assign(smoker=None))


@pytest.mark.parametrize(
    "form", ["${}", "{}%", "{},000", "{} kg", "{}kg", "€{}.5M", "-${}", "{} €"]
)
@pytest.mark.parametrize("repeats", [1, 4])
def test_numbers_with_units_are_no_categories(form, repeats):
    X = DataFrame({"price": [form.format(k) for k in range(10, 60)] * repeats, "x": 1.0})
    with pytest.raises(ValueError, match=r"'price' holds numbers written as text.*to_numeric"):
        LR().fit(X, np.arange(len(X)))


@pytest.mark.parametrize("form", ["{}A", "shop {}", "{}-99", "{} Main Street"])
def test_codes_with_digits_are_categories(form):
    X, y = DataFrame({"code": [form.format(k) for k in range(20)] * 3}), np.arange(60) % 20
    assert_allclose(LR().fit(X, y).predict(X), y, atol=1e-9)


def test_a_files_column_of_units_is_no_category(load):
    table = load("mass,y\n" + "".join(f"{50 + k % 30} kg,{k}\n" for k in range(90)))
    with pytest.raises(ValueError, match="'mass' holds numbers written as text"):
        LR().fit(table.X, table.y)


def test_each_column_keeps_its_position(rng, recwarn):
    X = DataFrame(
        {
            "a": [np.nan, *rng.normal(size=29)],
            "name": [f"person {k}" for k in range(30)],
            "town": rng.choice(list("uvw"), 30),
            "country": "DE",
            "b": rng.normal(size=30),
        }
    )
    model = LR().fit(X, y := 3 * X.b + 2 * X.a.fillna(9))
    expected = {"a": 2, "name": 0, "town": 0, "country": 0, "b": 3}
    assert dict(zip(X, model.coef_)) == pytest.approx(expected, abs=1e-9)
    assert model.scorer_.feature_names[1:4] == ("unused(name)", "town=v", "unused(country)")
    assert LR(feature_map=lambda X: X[:, 4]).fit(X, X.b).score(X, X.b) == pytest.approx(1)
    logs = LR(feature_map=np.log).fit(X[["name"]].assign(b=np.exp(X.b)), 3 * X.b)
    assert logs.coef_ == pytest.approx([0, 3])
    products = model.set_params(feature_map=ll.Polynomial()).fit(X, y).scorer_.feature_names[7:]
    assert "b²" in products and "unused" not in str(products)


def test_the_mean_row_of_dummies_predicts_the_mean(rng):
    X, y = pd.get_dummies(rng.choice(list("abc"), 30), drop_first=True), rng.normal(size=30)
    assert LR().fit(X, y).predict(X.mean()) == pytest.approx(y.mean())


DATES = pd.Series(pd.date_range("2023-12-20", periods=40, freq="3D"))
FORMS = {
    "timestamps": DATES,
    "seconds": DATES.astype("M8[s]"),
    "with a zone": DATES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    "date objects": DATES.dt.date,
    "periods": DATES.dt.to_period("D"),
    "Arrow": DATES.astype(pd.ArrowDtype(pyarrow.timestamp("ms"))),
    **{
        form: DATES.dt.strftime(form)
        for form in ("%Y-%m-%d", "%Y/%m/%d %H:%M", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "%B %d, %Y")
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_a_date_is_a_number_of_days(form, tmp_path):
    X, y = DataFrame({"day": FORMS[form]}), 5 + 2 * 3 * np.arange(40)
    ll.save(LR().fit(X, y), tmp_path / "model.npz")
    model = ll.load(tmp_path / "model.npz")
    assert_allclose(model.features(X)[:, 0], (DATES - pd.Timestamp("1970-01-01")).dt.days)
    assert "2·days(day)" in str(model) and model.score(X, y) == pytest.approx(1)
    assert_allclose([model.predict(X[k : k + 1])[0] for k in range(3, 9)], y[3:9])
    for day in ("2024-01-02", datetime.date(2024, 1, 2), np.datetime64("2024-01-02")):
        assert model.predict({"day": day}) == pytest.approx(5 + 2 * 13)


def test_durations_times_months_and_missing_dates():
    for column, days in [
        (pd.to_timedelta([0, 12, 36], "h"), [0, 0.5, 1.5]),
        ([datetime.time(0), datetime.time(6), datetime.time(18)], [0, 0.25, 0.75]),
        (["1970-01", "1970-02", "1970-03"], [0, 31, 59]),
        (["1970-01-02", None, "1970-01-04"], [1, 2, 3]),
        (pd.to_datetime(["1970-01-02", None, "1970-01-04"]), [1, 2, 3]),
    ]:
        X = DataFrame({"t": column})
        assert_allclose(LR().fit(X, [1, 2, 4]).features(X)[:, 0], days)


def test_a_date_that_cannot_be_told_is_an_error():
    with pytest.raises(ValueError, match=r"'1/2/2024', and does not show.*dayfirst=True"):
        LR().fit(DataFrame({"day": ["1/2/2024", "1/3/2024"]}), [1, 2])
    with pytest.raises(ValueError, match="dates and text, such as 'unknown'"):
        LR().fit(DataFrame({"day": [*DATES.astype(str), "unknown"] * 3}), range(123))
    model = LR().fit(DataFrame({"day": DATES}), range(40))
    for day, cause in [("1/2/2024", "dayfirst"), (2024, "'2024' is no date"), ("soon", "no date")]:
        with pytest.raises(ValueError, match=cause):
            model.predict({"day": day})


def test_a_line_over_dates_is_drawn_on_a_date_axis():
    X = DataFrame({"shop": ["a", "b"] * 20, "day": DATES})
    y = np.arange(40) + 10 * (X.shop == "b")
    ax = ll.plots.fit_line(LR().fit(X, y), X, y)
    first, second = (line.get_ydata() for line in ax.lines if line.get_gid() == "fit")
    assert_allclose([first[[0, -1]], second[[0, -1]]], [[0, 39], [10, 49]], atol=1e-6)
    assert "Feb" in [label.get_text() for label in ax.get_xticklabels()]


@pytest.mark.parametrize("readers", ["load_table, pandas", "pandas, load_table"])
@pytest.mark.parametrize("more", ["", "NA,1\n"])
def test_the_word_none_is_one_level_whichever_reader_meets_it(load, readers, more):
    text = "veneer,y\nBrick,5\nBrick,5\nNone,1\nNone,1\nStone,9\n" + more
    read = {"load_table": load(text).X, "pandas": pd.read_csv(io.StringIO(text))}
    first, second = (read[name][["veneer"]] for name in readers.split(", "))
    assert_allclose(LR().fit(first, y := load(text).y).predict(second), y)


def test_a_level_that_a_test_file_reads_as_something_else(load):
    regions = load("region,x,y\nEU,0,5\nNA,0,1\nAS,0,9\n")
    test = load("region,x\nNA,0\nNA,0\n", None)
    assert_allclose(LR().fit(regions.X, regions.y).predict(test.X), [1, 1])
    model = LR().fit(DataFrame({"code": ["01", "02", "2A"]}), [5, 1, 9])
    assert_allclose(model.predict(load("code,x\n02,0\n01,0\n", None).X), [1, 5])
    model.fit(DataFrame({"code": pd.Categorical(["3.1", "3.10"])}), [5, 1])
    assert model.predict({"code": "3.10"}) == pytest.approx(1)
    with pytest.raises(ValueError, match=r"any of the levels.*dtype=str"):
        model.predict({"code": 3.10})


def test_rows_in_another_order_are_never_paired_by_position(rng):
    d = DataFrame({"x": rng.normal(size=20), "w": 1.0}).eval("y = 2 * x")
    X, model = d[["x"]].sort_values("x"), LR().fit(d[["x"]], d.y)
    for call in (
        lambda: LR().fit(X, d.y),
        lambda: LR().fit(X, d.y[X.index], sample_weight=d.w),
        lambda: LR().fit(d[["x"]], d.y, validation=(X, d.y)),
        lambda: model.score(X, d.y),
        lambda: LG().fit(d[["x"]], d.y > 0).score(X, d.y > 0),
        lambda: model.scorer_.loss(X, d.y),
        lambda: ll.summary(model, X, d.y),
        lambda: ll.plots.fit_line(model, X, d.y),
    ):
        with pytest.raises(ValueError, match=r"different orders.*\.loc\[X.index\]"):
            call()
    assert LR().fit(X, d.y.loc[X.index]).coef_ == pytest.approx([2])
    assert LR().fit(d[["x"]][5:].reset_index(drop=True), d.y[5:]).coef_ == pytest.approx([2])


def test_columns_are_matched_by_label(rng):
    X = DataFrame(rng.normal(size=(9, 3)), columns=[1, 2, 3])
    Y = DataFrame({"y0": X[1], "y1": 5 * X[2]})
    model = LR().fit(X, Y)
    for other in (Y[["y1", "y0"]], Y.to_numpy(), Y.set_axis(["a", "b"], axis=1)):
        assert model.score(X.to_numpy(), other) == pytest.approx(1)
    with pytest.raises(ValueError, match=r"Missing: \['x3'\]"):
        model.predict(X.set_axis([0, 1, 2], axis=1))
    with pytest.raises(ValueError, match="X has 4 columns"):  # perhaps the target comes first
        LR().fit(DataFrame(X.to_numpy()), Y).predict(DataFrame(np.ones((2, 4))))


@pytest.mark.parametrize("blank", ["", " "])
@pytest.mark.parametrize("kind", [list, pd.Series])
def test_a_blank_label_is_missing(blank, kind):
    with pytest.raises(ValueError, match=r"missing label .* at row 2"):
        LG().fit(np.eye(5), kind(["no", "no", blank, "yes", "yes"]))


def test_declared_levels_and_decimals_of_other_libraries():
    y = np.arange(50) % 30
    X = polars.DataFrame({"c": [f"level {k}" for k in y]}).cast({"c": polars.Categorical})
    assert_allclose(LR().fit(X, y).predict(X), y, atol=1e-9)
    prices = pyarrow.table({"price": [decimal.Decimal(k) / 4 for k in (1, 2, 2, 7)]})
    for X in (prices, prices.to_pandas(types_mapper=pd.ArrowDtype), polars.from_arrow(prices)):
        assert LR().fit(X, [1, 2, 2, 7]).coef_ == pytest.approx([4])


def test_a_series_is_many_rows_for_a_model_of_one_column():
    X = DataFrame({"x": [0.0, 1]}, ["p", "q"])
    for model in (LR().fit(X, [0, 2]), LR().fit(X.to_numpy(), [0, 2])):
        for name in ("x", None):
            assert_allclose(model.predict(pd.Series([1, 2, 3], name=name)), [2, 4, 6])
        assert model.predict(X.loc["q"]) == pytest.approx(2)


def test_a_table_of_sentences_is_told_how_to_count_words():
    with pytest.raises(ValueError, match="CountVectorizer"):
        LG().fit(DataFrame({"review": [f"film {k} was good" for k in range(20)]}), [0, 1] * 10)


def test_a_model_starts_from_one_with_other_features(rng):
    X = DataFrame({"x": rng.normal(5, 1, 90), "town": rng.choice(list("uvw"), 90)})
    y = rng.random(90) < 0.5
    first = LG(feature_map=ll.Polynomial()).fit(X, y)
    second = LG(l2=0, feature_map=ll.Polynomial()).fit(X, y, init=first)
    assert first.coef_.size > second.coef_.size
    assert second.history_.loss[0] == pytest.approx(first.scorer_.loss(X, y))


def test_a_table_with_many_levels_is_never_taken_for_pictures(rng):
    X = DataFrame({"town": rng.choice([f"t{k}" for k in range(70)], 400), "x": np.arange(400) % 21})
    y = rng.random(400) < X.x / 20
    in_shares = X.assign(x=X.x / 20)
    assert_allclose(*(LG().fit(each, y).predict_proba(each) for each in (X, in_shares)), atol=1e-6)


def test_ames_from_its_two_files_to_predictions(data, tmp_path, recwarn):
    train = ll.datasets.load_table(data / "tables" / "ames-train.csv")
    model, test = LR().fit(train.X, train.y), pd.read_csv(data / "tables" / "ames-test.csv")
    ll.save(model, tmp_path / "ames.npz")
    prices = ll.load(tmp_path / "ames.npz").predict(test)
    assert_array_equal(prices, model.predict(test))
    loaded = ll.datasets.load_table(data / "tables" / "ames-test.csv", None)
    assert_allclose(model.predict(loaded.X), prices)
    assert prices.shape == (1459,) and np.median(prices) == pytest.approx(163_000, rel=0.03)

    raw = pd.read_csv(data / "tables" / "ames-train.csv").drop(columns=["Id", "SalePrice"])
    numbers = raw.select_dtypes("number")
    words = pd.get_dummies(raw.drop(columns=numbers.columns), dummy_na=True)
    by_pandas = np.c_[words, numbers.fillna(numbers.median()), numbers.isna()].astype(float)
    assert_allclose(model.predict(raw), sm.OLS(train.y, by_pandas).fit().fittedvalues, rtol=1e-5)

    house, shares = dict(raw.iloc[0]), raw.RoofMatl.value_counts(normalize=True)
    average = sum(share * model.predict(house | {"RoofMatl": x}) for x, share in shares.items())
    assert model.predict(house | {"RoofMatl": None}) == pytest.approx(average)
    assert average == pytest.approx(208_542, rel=0.01)
    scores = cross_val_score(LR(), train.X, train.y, cv=KFold(5, shuffle=True, random_state=0))
    assert scores[[1, 3, 4]].min() > 0.835


def test_hearts_weights_stand_under_their_own_columns(data, recwarn):
    heart = ll.datasets.load_table(data / "tables" / "Heart.csv", "MaxHR")
    weights = dict(zip(heart.X.columns, LR().fit(heart.X, heart.y).coef_))
    X = pd.get_dummies(heart.X.fillna({"Ca": 0}), dummy_na=True).assign(lost=heart.X.Ca.isna())
    expected = sm.OLS(np.asarray(heart.y), X.astype(float)).fit().params
    for name in heart.X.select_dtypes("number"):
        assert weights[name] == pytest.approx(expected[name])
