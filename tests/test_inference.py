"""Standard errors and intervals: against statsmodels, NIST, ISLR and simulation."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from conftest import noisy_classes
from numpy.testing import assert_allclose
from scipy import sparse, special
from test_encoding import table
from test_lasso import few_that_matter
from test_regression import NIST

import linlearn as ll


def summarised(model, X, y, **options):
    weights = {"sample_weight": options.get("sample_weight")}
    return ll.summary(model.fit(X, y, **weights), X, y, **options)


def table_of(result, confidence=0.95):
    parts = result.params, result.bse, result.tvalues, result.pvalues
    return np.column_stack([*parts, result.conf_int(1 - confidence)])


def words(report):
    return " ".join(str(report).split())


@pytest.mark.parametrize("n", [8, 5000])
@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_regression_is_statsmodels(n, bias, weighted):
    X, y = few_that_matter(n, 5)
    weight, A = np.linspace(0.5, 30, n) if weighted else None, sm.add_constant(X) if bias else X
    model = ll.LinearRegression(fit_intercept=bias)
    report = summarised(model, X, y, sample_weight=weight, confidence=0.9)
    theirs = sm.WLS(y, A, weights=weight if weighted else 1.0).fit()
    assert list(report.table) == ["weight", "standard_error", "statistic", "p_value", "low", "high"]
    assert list(report.table.index) == ["bias"] * bias + ["x0", "x1", "x2", "x3", "x4"]
    assert_allclose(report.table, table_of(theirs, 0.9), rtol=1e-7, atol=1e-300)
    measures = report.r_squared, report.residual_error**2, report.f_statistic
    assert_allclose(measures, [theirs.rsquared, theirs.scale, theirs.fvalue])
    bands = theirs.get_prediction(2 * A - A[0], weights=1.0)
    for kind in ("mean", "new"):
        assert_allclose(report.interval(2 * X - X[0], kind), bands.conf_int(kind == "new", 0.1))
    assert "not the model's" not in words(report)


@pytest.mark.parametrize("n", [60, 5000])
@pytest.mark.parametrize(
    "model",
    [
        ll.LogisticRegression(),
        ll.LogisticRegression(l2=0),
        ll.LogisticRegression(l1=10),
        ll.LogisticRegression(learning_rate=1e-4, epochs=2),
        ll.LogisticRegression(l2=0, class_weight={1: 5}),
        ll.LogisticRegression(fit_intercept=False),
    ],
    ids=repr,
)
def test_a_logistic_table_is_that_of_maximum_likelihood_whatever_the_model(n, model):
    X, y = noisy_classes(n, 3, 2)
    A = sm.add_constant(X) if model.fit_intercept else X
    before = model.fit(X, y).scorer_.weights.copy()
    report, theirs = ll.summary(model, X, y), sm.GLM(y, A, sm.families.Binomial()).fit(tol=1e-13)
    assert_allclose(report.table.drop(columns="p_value"), np.delete(table_of(theirs), 3, 1), 1e-4)
    assert_allclose(np.log(report.table.p_value + 1e-300), np.log(theirs.pvalues + 1e-300), 1e-4)
    assert report.deviance == pytest.approx(theirs.deviance)
    assert report.null_deviance == pytest.approx(
        theirs.null_deviance if model.fit_intercept else 2 * n * np.log(2)
    )
    assert_allclose(report.interval(X), theirs.get_prediction(A).conf_int(), rtol=1e-4)
    is_the_models = model.l2 == 0 and not model.class_weight
    assert ("its weights are not the model's" in words(report)) != is_the_models
    assert (model.scorer_.weights == before).all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"l2": 1e-9}, "has a penalty"),
        ({"l1": "cv"}, "has a penalty"),
        ({"learning_rate": 1e-3, "epochs": 3}, "stopped short"),
    ],
)
@pytest.mark.filterwarnings("ignore::linlearn.ConvergenceWarning")
def test_penalised_or_unfinished_weights_get_no_p_values(settings, cause):
    X, y = few_that_matter(50, 4)
    report = summarised(ll.LinearRegression(**settings), X, y)
    assert_allclose(report.table, table_of(sm.OLS(y, sm.add_constant(X)).fit()), rtol=1e-7)
    assert cause in words(report)


@pytest.mark.parametrize("kind", [ll.LinearRegression, ll.LogisticRegression])
def test_whole_weights_are_repeated_rows_and_sparse_rows_are_dense_ones(kind):
    (X, y), weight = noisy_classes(90, 3, 2), np.arange(90) % 4
    repeated = summarised(kind(), X.repeat(weight, axis=0), y.repeat(weight))
    report = summarised(kind(), sparse.csr_array(X), y, sample_weight=weight, counts=True)
    assert_allclose(report.table, repeated.table, rtol=1e-4)
    assert report.rows == repeated.rows == weight.sum()


@pytest.mark.parametrize("kind", [ll.LinearRegression, ll.LogisticRegression])
@pytest.mark.parametrize("n", [80, 4000])
@pytest.mark.parametrize(
    ("extra", "redundant", "bias_is_decided"),
    [
        (lambda f: {"inches": f.a / 2.54}, ["a", "inches"], True),
        (lambda f: {"rest": 100 - f.a - f.b}, ["a", "b", "rest"], False),
        (lambda f: {"total": 1e8 * f.a + f.b}, ["a", "b", "total"], True),
        (lambda f: {"year": 2020.0}, ["year"], False),
        (lambda f: {"never": 0.0}, ["never"], True),
    ],
)
def test_redundant_columns_are_named_and_the_rest_keep_their_errors(
    kind, n, extra, redundant, bias_is_decided
):
    X, y = noisy_classes(n, 3, 2)
    plain = pd.DataFrame(X, columns=["a", "b", "c"])
    frame = plain.assign(**extra(plain))
    report, without = summarised(kind(), frame, y), summarised(kind(), plain, y)
    assert report.redundant == redundant and redundant[-1] in str(report).split("\n\n")[1]
    undecided = ["bias"] * (not bias_is_decided) + redundant
    assert report.table.loc[undecided].iloc[:, 1:].isna().all(axis=None)
    others = report.table.drop(undecided)
    assert_allclose(others, without.table.loc[others.index], rtol=1e-3, atol=1e-12)
    assert_allclose(report.interval(frame), without.interval(plain), rtol=1e-4)
    frame.iloc[0, -1] += 1 + frame.iloc[:, -1].std()  # a row that breaks the dependence
    assert np.isnan(report.interval(frame[:2])).tolist() == [[True, True], [False, False]]


@pytest.mark.parametrize("seed", range(10))
def test_a_constant_column_beside_an_exact_copy(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(900, 10))
    X, y = np.c_[X, np.full(900, 0.1), X[:, 0]], rng.random(900) < 0.5
    assert summarised(model := ll.LinearRegression(), X, y).redundant == ["x0", "x10", "x11"]
    assert "because x0 and x11 are linearly dependent" in model.history_.message


@pytest.mark.parametrize("l2", ["auto", 0, 1e-12])
@pytest.mark.parametrize(
    "how",
    [
        "wholly",
        "a rare level",
        "the baseline",
        pytest.param("among many weights", marks=pytest.mark.slow),
    ],
)
@pytest.mark.filterwarnings("ignore::linlearn.ConvergenceWarning")
def test_separation_is_named_and_the_other_weights_keep_their_errors(how, l2, rng):
    n, d = (4000, 410) if how == "among many weights" else (100, 2)
    X, y = rng.normal(size=(n, d)), rng.random(n) < 0.5
    rare = y & (np.arange(n) < 10)
    if how == "wholly":
        y = X[:, 0] > X[:, 1]
    elif how == "among many weights":
        X[:, 0] = X[:, 1] + rare
    else:
        X[:, 0] = rare if how == "a rare level" else ~rare
    if how == "wholly":
        with pytest.raises(ValueError, match="separable, wholly"):
            summarised(ll.LogisticRegression(l2=l2), X, y)
        return
    report = summarised(ll.LogisticRegression(l2=l2), X, y)
    theirs = table_of(sm.Logit(y[~rare], sm.add_constant(X[~rare, 1:])).fit(disp=0))
    assert report.infinite == ["x0", "x1"][: 1 + (d > 2)] and not report.redundant
    assert "No finite weight: x0" in words(report) and report.table.loc["x0"].isna().all()
    assert_allclose(report.table[2 + (d > 2) :], theirs[1 + (d > 2) :], rtol=1e-4, atol=1e-7)
    assert report.table.loc["bias"].isna().all() == (how == "the baseline")


def test_a_missing_value_that_has_one_class_has_no_finite_weight():
    X, y = pd.DataFrame({"x": [*range(1, 9), np.nan]}), [0, 1, 0, 0, 1, 0, 1, 1, 1]
    report, theirs = (
        summarised(ll.LogisticRegression(), X, y),
        sm.Logit(y[:8], sm.add_constant(X[:8])),
    )
    assert report.infinite == ["missing(x)"]
    assert_allclose(report.table[:2], table_of(theirs.fit(disp=0)), rtol=1e-5)
    assert report.predict_proba({"x": None})[1] == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:Column 'name'")
@pytest.mark.parametrize("feature_map", [None, ll.Polynomial(2)])
def test_a_penalised_tables_summary_has_baselines_and_raw_powers(rng, feature_map):
    X = pd.DataFrame({"town": rng.choice(list("uvw"), 200), "x": rng.normal(3, 1, 200)})
    X, y = X.assign(name=[f"person {k}" for k in range(200)]), 1 * (rng.random(200) < 0.5)
    formula = "y ~ town * x + I(x**2)" if feature_map else "y ~ town + x"
    theirs = sm.Logit.from_formula(formula, X.assign(y=y)).fit(disp=0)
    report = summarised(ll.LogisticRegression(feature_map=feature_map), X, y)
    assert_allclose(np.sort(report.table, axis=0), np.sort(table_of(theirs), axis=0), rtol=1e-5)
    plain = summarised(ll.LinearRegression(feature_map=feature_map), X, y)
    assert "not the model's" not in words(plain) and "unused" not in str(plain)


def test_adult_has_a_summary(data):
    adult = ll.datasets.load_table(data / "tables" / "adult-train.csv")
    X = adult.X.drop(columns=4)  # the years of education, which its level decides
    report, y = summarised(ll.LogisticRegression(), X, adult.y), adult.y == ">50K"
    words = X.select_dtypes(exclude="number")
    pure = {f"x{j}={x}" for j in words for x in words[j][y == 0].dropna()}
    pure -= {f"x{j}={x}" for j in words for x in words[j][y].dropna()}
    assert set(report.infinite) == pure and "x3=Preschool" in pure
    whole = summarised(ll.LogisticRegression(), adult.X, adult.y)
    assert set(whole.infinite) == pure and "x4" in whole.redundant and "Constant" not in str(whole)
    features = pd.DataFrame(report.scorer.rows(X)[0].csr.toarray(), columns=report.table.index[1:])
    rows = ~features[[*pure]].any(axis=1)
    A = sm.add_constant(features[rows].drop(columns=[*pure, "missing(x6)"]))
    theirs = sm.GLM(y[rows], A, sm.families.Binomial()).fit(tol=1e-12)
    ours = report.table.dropna().drop("bias")
    assert len(ours) > 85
    assert_allclose(ours.weight, theirs.params[ours.index], rtol=1e-4, atol=1e-7)
    assert_allclose(ours.standard_error, theirs.bse[ours.index], rtol=1e-4)


def test_whole_weights_are_not_taken_for_counts(rng):
    sd, x = np.resize([0.25, 0.5, 1], 12), rng.normal(size=(12, 1))
    y = 0.2 * x[:, 0] + sd * rng.normal(size=12)
    theirs = sm.WLS(y, sm.add_constant(x), 1 / sd**2).fit()
    for factor in (1, 1.01):
        report = summarised(ll.LinearRegression(), x, y, sample_weight=factor / sd**2)
        assert_allclose(report.table, table_of(theirs))
    with pytest.raises(ValueError, match="pass counts=True"):
        summarised(ll.LogisticRegression(), x, y > 0, sample_weight=1 / sd**2)
    with pytest.raises(ValueError, match="whole number"):
        summarised(ll.LinearRegression(), x, y, sample_weight=sd, counts=True)


@pytest.mark.parametrize("n", [50, 9000])
@pytest.mark.parametrize("constant", ["ones", "every level", "none"])
def test_r_squared_is_centred_wherever_the_features_make_a_constant(rng, constant, n):
    extra = {"ones": np.ones(n), "every level": np.eye(3)[np.arange(n) % 3], "none": rng.random(n)}
    X, y = np.c_[rng.normal(size=n), extra[constant]], 100 + rng.normal(size=n)
    report, theirs = summarised(ll.LinearRegression(fit_intercept=False), X, y), sm.OLS(y, X).fit()
    assert_allclose([report.r_squared, report.f_statistic], [theirs.rsquared, theirs.fvalue], 1e-6)
    assert ("uncentred R²" in str(report)) == (constant == "none")
    if constant != "none":
        report = summarised(ll.LogisticRegression(fit_intercept=False), X, y > 101)
        assert report.null_deviance == pytest.approx(-2 * sm.Logit(y > 101, X).fit(disp=0).llnull)


def test_an_exact_fit_gets_no_p_values_from_its_rounding(rng):
    X = rng.normal(size=(60, 3))
    report = summarised(ll.LinearRegression(), X, X @ [1, 2, 0])
    assert report.table.p_value.isna().all() and "exact but for rounding" in words(report)


def test_what_has_no_classical_errors_is_refused():
    X, y = noisy_classes(60, 3, 3)
    for model, targets, cause in [
        (ll.LogisticRegression(), y, "one class against the rest"),
        (ll.LinearSVM(), y > 0, "squared_hinge loss"),
        (ll.LinearRegression(loss="huber"), y, "huber loss"),
        (ll.LinearRegression(), np.c_[y, y], "one column of y"),
    ]:
        with pytest.raises(ValueError, match=cause):
            summarised(model, X, targets)
    with pytest.raises(TypeError, match="got Perceptron"):
        ll.summary(ll.Perceptron(), X, y)
    with pytest.raises(ValueError, match="4 rows for 4"):
        summarised(ll.LinearRegression(), X[:4], y[:4])
    with pytest.raises(ValueError, match="no likelihood"):
        summarised(ll.LogisticRegression(), X, y > 0, sample_weight=np.full(60, 0.5))
    with pytest.raises(ValueError, match=r"such as 0\.95"):
        summarised(ll.LinearRegression(), X, y, confidence=95)
    with pytest.raises(ValueError, match="has a label"):
        summarised(ll.LogisticRegression(), X, y > 0).interval(X, "new")


def test_names_stay_text_in_a_notebook():
    X, y = few_that_matter(30, 4)
    report = summarised(ll.LinearRegression(), pd.DataFrame(X, columns=["<b>", *"xyz"]), y)
    assert "&lt;b&gt;" in report._repr_html_() and "<b>" not in report._repr_html_()


def holds(interval, truth):
    return (interval[..., 0] <= truth) & (truth <= interval[..., 1])


@pytest.mark.slow
def test_linear_intervals_cover_95_in_100(rng, record_property):
    """With 8 rows, intervals from the normal curve in place of t would cover about 89."""
    X, new, truth = rng.normal(size=(8, 2)) * [1, 50], np.array([[2.0, -30]]), np.array([3, 1, 0])
    covered = []
    for _ in range(5000):
        report = summarised(ll.LinearRegression(), X, 3 + X[:, 0] + 2 * rng.normal(size=8))
        ends = [report.table.to_numpy()[:, 4:], report.interval(new), report.interval(new, "new")]
        covered.append(holds(np.vstack(ends), np.r_[truth, 5, 5 + 2 * rng.normal()]))
    record_property("coverage", np.mean(covered, axis=0).tolist())
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.01)


@pytest.mark.slow
def test_logistic_intervals_cover_95_in_100(rng, record_property):
    X, truth, covered = rng.normal(size=(400, 2)) * [1, 50], np.array([-0.5, 1, 0]), []
    chances = special.expit(X[:, 0] - 0.5)
    for _ in range(4000):
        report = summarised(ll.LogisticRegression(), X, rng.random(400) < chances)
        ends = np.vstack([report.table.to_numpy()[:, 4:], report.interval(X[:1])])
        covered.append(holds(ends, np.r_[truth, chances[0]]))
    record_property("coverage", np.mean(covered, axis=0).tolist())
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.01)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
@pytest.mark.parametrize("name", NIST)
def test_nist_certified_errors_to_as_many_digits_as_statsmodels(data, name, record_property):
    path, bias = data / "nist" / f"{name}.dat", "NoInt" not in name
    certified = np.array(re.findall(r"^\s*B\d+\s+\S+\s+(\S+)", path.read_text(), re.M), float)
    y, X = np.split(np.loadtxt(path, skiprows=60), [1], axis=1)
    X = X ** np.arange(1, NIST[name][0] + 1)

    def digits(errors):
        worst = np.max(np.abs(errors - certified) / np.where(certified, certified, 1))
        return -np.log10(max(worst, 1e-14))  # the fifteenth digit of a certified value is rounded

    ours = digits(summarised(ll.LinearRegression(fit_intercept=bias), X, y).table.standard_error)
    record_property("digits", float(ours))
    assert ours >= max(7, digits(sm.OLS(y, sm.add_constant(X) if bias else X).fit().bse))


def rounded(report, *columns):
    return report.table[["weight", "standard_error", *columns]].round(4).to_numpy().tolist()


def test_advertising(data):
    sales = table(data, "Advertising.csv", "Sales")
    report = summarised(ll.LinearRegression(), sales.X, sales.y)
    assert rounded(report) == [
        [2.9389, 0.3119],
        [0.0458, 0.0014],
        [0.1885, 0.0086],
        [-0.001, 0.0059],
    ]
    assert re.search(r"Newspaper .* 0\.8599 ", str(report))
    assert "R² 0.8972; residual error 1.686 on 196 degrees of freedom; F 570.3" in str(report)
    two, row = sales.X[["TV", "Radio"]], {"TV": 100, "Radio": 20}
    report = summarised(ll.LinearRegression(), two, sales.y)
    assert report.scorer.predict(row) == pytest.approx(11.256, abs=5e-4)
    assert report.interval(row).round(3).tolist() == [[10.985, 11.528]]
    assert report.interval(row, "new").round(3).tolist() == [[7.930, 14.583]]
    crossed = ll.LinearRegression(feature_map=ll.Polynomial(2, crosses_only=True))
    assert summarised(crossed, two, sales.y).r_squared == pytest.approx(0.9678, abs=5e-5)


def test_auto_and_credit(data):
    cars = table(data, "Auto.csv", "mpg", features=["horsepower"], drop_missing=True)
    report = summarised(ll.LinearRegression(feature_map=ll.Polynomial(2)), cars.X, cars.y)
    assert report.rows == 392
    assert rounded(report) == [[56.9001, 1.8004], [-0.4662, 0.0311], [0.0012, 0.0001]]
    credit = table(data, "Credit.csv", "Balance", features=["Income", "Student"])
    assert rounded(summarised(ll.LinearRegression(), credit.X, credit.y))[2] == [382.6705, 65.3108]


def test_default(data):
    loans = table(data, "Default.xlsx", "default")
    report = summarised(ll.LogisticRegression(), loans.X[["balance"]], loans.y)
    assert rounded(report) == [[-10.6513, 0.3612], [0.0055, 0.0002]]
    report = summarised(ll.LogisticRegression(), loans.X, loans.y)
    assert rounded(report, "p_value")[:2] == [[-10.8690, 0.4923, 0], [-0.6468, 0.2363, 0.0062]]
    assert report.table.index[1] == "student=Yes" and "log-odds of Yes" in words(report)
