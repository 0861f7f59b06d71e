import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import linlearn as ll

CROPS = ll.datasets.load_crops()
START = ll.LinearScorer([[-0.2531, 1.7432, -0.3501], [0.6592, 0.7444, 1.1021]], [-0.0525, 0.0095])
unfinished = pytest.mark.filterwarnings("ignore::linlearn.ConvergenceWarning")


def mse(model, X, y):
    return np.mean((model.predict(X) - y) ** 2)


def test_the_crop_lesson():
    model = ll.LinearRegression(learning_rate=1e-5, epochs=101)
    with pytest.warns(ll.ConvergenceWarning, match=r"15,452\.19; the optimum is 34\.284"):
        steps = list(model.steps(CROPS.X, CROPS.y, START))
    assert_allclose(model.history_.loss[[0, 1, 101]], [81784.99, 43232.02, 15452.19], atol=0.01)
    gradient = [[14719.68, 59908.36, -996.84], [9225.14, 31273.46, -657.44]]
    assert_allclose(steps[0].gradient[:, 1:], gradient, atol=1)
    expected = [[84.95, 172.96], [81.09, 154.36], [40.02, 76.20], [23.81, 41.97], [68.60, 130.13]]
    assert_allclose(model.predict(CROPS.X), expected, atol=0.01)


@pytest.mark.parametrize("settings", [{}, {"solver": "gd"}, {"batch_size": 1}, {"batch_size": 2}])
def test_defaults_reach_the_optimum_on_raw_data(settings):
    model = ll.LinearRegression(**settings).fit(CROPS.X, CROPS.y)
    assert mse(model, CROPS.X, CROPS.y) == pytest.approx(
        34.284445, rel=1e-5 if model.batch_size else 1e-7
    )
    line = ll.LinearRegression(**settings).fit([[100], [200], [300]], [201, 401, 601])
    assert_allclose([line.coef_[0], line.intercept_], [2, 1], rtol=1e-6)


@pytest.mark.parametrize("batch_size", [None, 1, 64])
def test_auto_descent_arrives_on_correlated_columns(rng, batch_size):
    X = rng.normal(size=(2000, 1)) * 100 + rng.normal(size=(2000, 6)) * np.geomspace(0.01, 1e3, 6)
    y = X @ rng.normal(size=6) + rng.normal(size=2000)
    best = np.linalg.lstsq(np.c_[X, np.ones(2000)], y)[1][0] / 2000
    model = ll.LinearRegression(solver="gd", batch_size=batch_size).fit(X + 1e4, y)
    assert mse(model, X + 1e4, y) == pytest.approx(best, rel=1e-4)


@unfinished
@given(st.sampled_from([None, 1, 4]), st.sampled_from([0.0, 0.3]), st.booleans(), st.integers(1, 3))
def test_a_numeric_rate_gives_the_textbook_iterates(batch_size, l2, intercept, outputs):
    rng = np.random.default_rng(outputs)
    X, Y = rng.normal(size=(10, 3)), rng.normal(size=(10, outputs))
    W, b = np.zeros((outputs, 3)), np.zeros(outputs)
    for start in list(range(0, 10, batch_size or 10)) * 5:
        x, y = (part[start : start + (batch_size or 10)] for part in (X, Y))
        slope = 2 * (x @ W.T + b - y) / y.size
        W, b = W - 0.03 * (slope.T @ x + l2 * W), b - 0.03 * slope.sum(axis=0) * intercept
    model = ll.LinearRegression(
        learning_rate=0.03,
        epochs=5,
        batch_size=batch_size,
        l2=l2,
        fit_intercept=intercept,
        shuffle=False,
    ).fit(X, Y)
    assert_allclose(model.scorer_.weights, np.c_[b, W], atol=1e-12)


@pytest.mark.parametrize("rate", [4.8e-5, 1e-3, 1e6, 1e300])
def test_divergence_names_the_largest_stable_rate(rate):
    model = ll.LinearRegression().fit(CROPS.X, CROPS.y)
    with pytest.raises(ll.DivergenceError, match=r"learning_rate < 4\.75e-05"):
        model.set_params(learning_rate=rate, epochs=100).fit(CROPS.X, CROPS.y)
    assert mse(model, CROPS.X, CROPS.y) == pytest.approx(34.284445)


@unfinished
@pytest.mark.parametrize("batch_size", [1, 2])
def test_the_rate_advised_for_mini_batches_works(batch_size):
    model = ll.LinearRegression(learning_rate=1e-3, batch_size=batch_size, epochs=50)
    with pytest.raises(ll.DivergenceError) as error:
        model.fit(CROPS.X, CROPS.y)
    model.learning_rate = float(re.search(r"< (\S+)", str(error.value))[1])
    assert model.fit(CROPS.X, CROPS.y).history_.loss[-1] < model.history_.loss[0]


# The polynomial's degree, and the most correct digits among scikit-learn and two ways of lstsq.
NIST = {"Norris": (1, 13.3), "Pontius": (2, 12.4), "NoInt1": (1, 14.5), "NoInt2": (1, 14.8)}
NIST |= {"Filip": (10, 7.1), "Longley": (1, 13.8), "Wampler1": (5, 9.3), "Wampler2": (5, 13.3)}
NIST |= {"Wampler3": (5, 9.6), "Wampler4": (5, 7.9), "Wampler5": (5, 5.9)}


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_values(data, name):
    path, (degree, digits) = data / "nist" / f"{name}.dat", NIST[name]
    certified = np.array(re.findall(r"^\s*B\d+\s+(\S+)", path.read_text(), re.M), float)
    table = np.loadtxt(path, skiprows=60)
    model = ll.LinearRegression(fit_intercept="NoInt" not in name)
    model.fit(table[:, 1:] ** np.arange(1, degree + 1), table[:, 0])
    assert_allclose(model.scorer_.weights[0, -len(certified) :], certified, rtol=10 ** (1 - digits))


@given(
    st.sampled_from([(3, 1), (20, 4), (5, 30), (3000, 12), (60, 400)]),
    st.sampled_from(["plain", "repeated", "constant", "sum"]),
    st.sampled_from([0.0, 0.5]),
    st.booleans(),
)
def test_the_exact_fit_is_the_shortest_best_one(shape, kind, l2, intercept):
    rng = np.random.default_rng(shape)
    X, Y = rng.normal(size=shape) + 3, rng.normal(size=(shape[0], 2))
    extra = {"repeated": 2 * X[:, 0], "constant": 0 * X[:, 0] + 0.1, "sum": X.sum(axis=1)}
    X = np.c_[X, extra[kind]] if kind in extra else X
    x, y = X - X.mean(axis=0) * intercept, Y - Y.mean(axis=0) * intercept
    W = np.linalg.lstsq(x, y, rcond=1e-11)[0].T
    if l2:
        W = Ridge(l2 * Y.size / 2, fit_intercept=intercept, solver="svd").fit(X, Y).coef_
    model = ll.LinearRegression(l2=l2, fit_intercept=intercept).fit(X, Y)
    assert_allclose(model.coef_, W, atol=1e-8)
    assert model.history_.loss[-1] == pytest.approx(mse(model, X, Y) + l2 / 2 * np.sum(W**2))


@pytest.mark.parametrize("n", [50, 50_000])
@pytest.mark.parametrize("origin", [1.7e9, 1.7e12])
def test_timestamps(rng, n, origin):
    t, other = rng.integers(0, 1000, n), rng.normal(size=n) * 1e-4
    model = ll.LinearRegression().fit(np.c_[t + origin, other], 3 * t + 5e4 * other)
    assert_allclose(model.coef_, [3, 5e4], rtol=1e-8)


@pytest.mark.parametrize("n", [50, 50_000])
def test_the_loss_of_a_near_perfect_fit(rng, n):
    X = rng.normal(size=(n, 5))
    y = X @ [1e3, 2, 3, 4, 5] + 1e-7 * rng.normal(size=n)
    model = ll.LinearRegression().fit(X, y)
    assert model.history_.loss[-1] == pytest.approx(mse(model, X, y), rel=1e-3, abs=0)


@pytest.mark.parametrize("name", ["Filip", "Longley"])
def test_nist_repeated_to_many_rows(data, name):
    """Tall data is summarised by its products, which must not cost the digits."""
    path, (degree, digits) = data / "nist" / f"{name}.dat", NIST[name]
    certified = np.array(re.findall(r"^\s*B\d+\s+(\S+)", path.read_text(), re.M), float)
    table = np.tile(np.loadtxt(path, skiprows=60), (500, 1))
    model = ll.LinearRegression().fit(table[:, 1:] ** np.arange(1, degree + 1), table[:, 0])
    assert_allclose(model.scorer_.weights[0], certified, rtol=10 ** (3 - digits))


def test_bytes_do_not_wrap(rng):
    X = rng.integers(0, 256, (5000, 9), np.uint8)
    assert_allclose(ll.LinearRegression().fit(X, X @ np.arange(9.0)).coef_, range(9), atol=1e-10)


@given(st.lists(st.integers(1, 2999), max_size=5, unique=True), st.sampled_from([0.0, 0.1]))
def test_streaming_equals_one_fit(cuts, l2):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 6)) + np.linspace(0, 1e3, 3000)[:, None]
    y, model = X @ rng.normal(size=6) + rng.normal(size=3000), ll.LinearRegression(l2=l2)
    for rows in np.split(np.arange(3000), sorted(cuts)):
        model.partial_fit(X[rows], y[rows])
    assert_allclose(
        model.scorer_.weights, ll.LinearRegression(l2=l2).fit(X, y).scorer_.weights, 1e-7
    )


@pytest.mark.parametrize("settings", [{"solver": "gd"}, {"learning_rate": 0.1}, {"batch_size": 5}])
def test_streamed_descent_learns(rng, settings):
    model = ll.LinearRegression(**settings)
    for _ in range(80):
        X = rng.normal(size=(20, 2))
        model.partial_fit(X, X @ [2, -1] + 3)
    assert_allclose(model.scorer_.weights, [[3, 2, -1]], atol=0.02)


def test_a_step_in_words():
    step = next(ll.LinearRegression(learning_rate=0.1).steps([[1], [2]], [2, 4]))
    for line in (
        "loss = 10",
        "= [−4, −8]",
        "Σ slope·x / 2 = [−10]",
        "[0] − 0.1×[−10]",
        "now = 1.06",
    ):
        assert line in str(step)


@pytest.mark.parametrize("n", [30, 5000])
@pytest.mark.parametrize("way", ["exact", "gd", "stream"])
def test_a_constant_and_a_total_column(rng, n, way):
    A = rng.normal(size=(n, 3))
    y = A @ [1, 2, 3] + 0.1 * rng.normal(size=n)
    X = np.c_[A, np.full(n, 0.1), A.sum(1), rng.normal(size=n)]
    model = ll.LinearRegression(solver="gd" if way == "gd" else "auto")
    for rows in np.array_split(np.arange(n), 3 if way == "stream" else 1):
        (model.partial_fit if way == "stream" else model.fit)(X[rows], y[rows])
    shortest = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=1e-10)[0]
    assert_allclose(model.coef_, shortest, atol=1e-6)
    assert model.score(X, y) > 0.999
    assert "of no use: x3." in model.history_.message
    assert "x0, x1, x2 and x4 are linearly dependent" in model.history_.message


def test_the_penalty_clears_a_start_of_its_redundant_weight(rng):
    A = rng.normal(size=(40, 2))
    X, y, start = np.c_[A, np.ones(40)], rng.normal(size=40), ll.LinearScorer([1, 2, 30], 0)
    model = ll.LinearRegression(solver="gd", l2=0.1).fit(X, y, start)
    assert_allclose(model.coef_, Ridge(0.1 * 40 / 2).fit(X, y).coef_, atol=1e-6)


@pytest.mark.parametrize(
    "setting",
    [{"learning_rate": 0.1}, {"epochs": 5}, {"batch_size": 2}, {"rule": "adam"}, {"patience": 2}],
)
def test_the_exact_solver_refuses_the_settings_of_descent(setting):
    with pytest.raises(ValueError, match="takes no steps"):
        ll.LinearRegression(solver="exact", **setting).fit(CROPS.X, CROPS.y)


@unfinished
def test_ngs_food_trucks(data):
    table = np.loadtxt(data / "tables" / "ex1data1.txt", delimiter=",")
    model = ll.LinearRegression(learning_rate=0.005, epochs=1500).fit(table[:, :1], table[:, 1])
    assert model.scorer_.weights[0].round(4).tolist() == [-3.6303, 1.1664]


def test_many_collinear_bytes_give_the_shortest_exact_answer(rng):
    """Their products are added up in float32, which the extremes would soon overflow."""
    X = rng.choice(np.array([0, 1, 254, 255], np.uint8), (2500, 260), p=[0.1, 0.1, 0.1, 0.7])
    X[:, 0], X[:, 1], X[:, 2], X[:, 3] = 0, X[:, 5], 255 - X[:, 6], np.arange(2500) == 7
    y = X @ rng.normal(size=260) + rng.normal(size=2500)
    expected = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=1e-10)[0]
    assert_allclose(ll.LinearRegression().fit(X, y).coef_, expected, atol=1e-7)
