"""Each map against an independent source, and φ through everything that a model does."""

import numpy as np
import pandas as pd
import pytest
from conftest import noisy_classes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import sparse
from skimage.feature import hog
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import linlearn as ll

pytestmark = pytest.mark.filterwarnings("ignore::linlearn.ConvergenceWarning")


def names(feature_map, X):
    model = ll.LinearRegression(feature_map=feature_map).fit(X, np.arange(len(X)))
    return " ".join(model.scorer_.feature_names)


def reloaded(model, tmp_path):
    ll.save(model, tmp_path / "model.npz")
    return ll.load(tmp_path / "model.npz")


@given(st.integers(1, 5), st.integers(1, 5), st.booleans(), st.booleans())
def test_polynomial_is_scikit_learns(d, degree, crosses_only, is_sparse):
    X = np.random.default_rng(d).integers(0, 256, (9, d), np.uint8) * (np.eye(9, d) == 0)
    theirs = PolynomialFeatures(degree, interaction_only=crosses_only, include_bias=False)
    ours = ll.Polynomial(degree, crosses_only=crosses_only)(sparse.csr_array(X) if is_sparse else X)
    assert_allclose(ours.toarray() if is_sparse else ours, theirs.fit_transform(X.astype(float)))


def test_standardize_is_scikit_learns(rng):
    X, y = noisy_classes(50, 3, 2)
    X, weight = np.c_[X, np.full(50, 0.1)], rng.integers(0, 3, 50)
    model = ll.LinearSVM(feature_map=ll.Standardize()).fit(X, y, sample_weight=weight)
    expected = StandardScaler().fit(X, sample_weight=weight).transform(X[:5] + 1)
    assert_allclose(model.features(X[:5] + 1), expected, atol=1e-12)


def test_names_follow():
    X = pd.DataFrame({"TV": [1.0, 2, 4], "Radio": [3.0, 1, 2]})
    assert (
        names(ll.Polynomial(3), X) == "TV Radio TV² TV·Radio Radio² TV³ TV²·Radio TV·Radio² Radio³"
    )
    assert names(ll.Polynomial(crosses_only=True), X.to_numpy()) == "x0 x1 x0·x1"
    assert names([ll.Standardize(), ll.Polynomial()], X[["TV"]]) == "z(TV) z(TV)²"
    assert names([ll.Polynomial()] * 2, X[["TV"]]) == "TV TV² TV² TV·(TV²) (TV²)²"
    assert names(np.log + ll.Polynomial(1), X) == "log(TV) log(Radio) TV Radio"
    assert names(lambda X: {"ratio": X[:, 0] / X[:, 1]}, X) == "ratio"
    assert names(lambda X: X.sum(axis=1), X) == "φ[0]"


def test_products_of_indicators_that_add_nothing_are_left_out():
    X = pd.DataFrame({"age": [1.0, None, 3, 4], "town": list("abca")})
    assert names(ll.Polynomial(), X).split() == [
        *("age", "town=b", "missing(age)", "town=c", "age²", "age·(town=b)", "age·(town=c)"),
        *("(town=b)·missing(age)", "missing(age)·(town=c)"),
    ]


@given(
    st.sampled_from([(32, 32, 3), (28, 28), (19, 41, 3), (24, 17)]),
    st.sampled_from([4, 7, 8, 9, 12]),
    st.sampled_from([(8, 2), (5, 3), (4, 1)]),
    st.sampled_from(["bytes", "few shades", "floats"]),
)
def test_hog_is_scikit_images(shape, orientations, sides, kind):
    rng, (cell, block) = np.random.default_rng(orientations), sides
    pictures = rng.integers(0, 3 if kind == "few shades" else 256, (3, *shape), np.uint8)
    pictures[0] = 7
    pictures = rng.random(pictures.shape) if kind == "floats" else pictures
    settings = orientations, (cell, cell), (block, block)
    expected = [hog(x, *settings, channel_axis=-1 if x.ndim == 3 else None) for x in pictures]
    ours = ll.HOG(orientations, cell, block, size=shape[1::-1])(pictures.reshape(3, -1))
    assert_allclose(ours, expected, atol=1e-6)


@pytest.mark.parametrize("bins", [1, 5, 8, 256])
@pytest.mark.parametrize("channels", [1, 3])
def test_the_colour_histogram_is_numpys(rng, bins, channels):
    pictures = rng.integers(0, 256, (4, 400, channels), np.uint8)
    expected = [[np.histogram(c, bins, (0, 256))[0] / 400 for c in x.T] for x in pictures]
    for X in (pictures, pictures / 255, pictures.astype(np.float32) / 255):
        assert_allclose(
            ll.ColorHistogram(bins, size=(20, 20))(X.reshape(4, -1)), np.reshape(expected, (4, -1))
        )


@pytest.mark.parametrize(
    "model",
    [
        ll.Perceptron(epochs=3),
        ll.LinearRegression(),
        ll.LinearRegression(batch_size=8, epochs=2),
        ll.LogisticRegression(),
        ll.LinearSVM(learning_rate=0.01, epochs=4),
    ],
    ids=repr,
)
def test_a_map_in_the_model_equals_the_map_before_it(model, tmp_path):
    X, y = noisy_classes(90, 2, 3)
    scaler = StandardScaler().fit(X[:60])
    Z = PolynomialFeatures(3, include_bias=False).fit_transform(scaler.transform(X))
    plain = clone(model).fit(Z[:60], y[:60], validation=(Z[60:], y[60:]))
    setting = [ll.Standardize(), ll.Polynomial(3)]
    mapped = clone(model).set_params(feature_map=setting)
    for step in mapped.steps(X[:60], y[:60], validation=(X[60:], y[60:])):
        assert_allclose(step.scorer.scores(X), Z @ step.W.T + step.b, atol=1e-8)
    assert "z(x0)²·z(x1)" in str(mapped) and vars(setting[0]) == {}
    assert_allclose(mapped.history_.validation_loss, plain.history_.validation_loss)
    assert_allclose(mapped.explain(X[0]), plain.explain(Z[0]), atol=1e-8)
    assert mapped.score(X, y) == pytest.approx(plain.score(Z, y))
    loaded = reloaded(mapped, tmp_path)
    assert (str(loaded), loaded.feature_map, loaded.n_features_in_) == (str(mapped), setting, 2)
    loaded.partial_fit(X[60:], y[60:])
    assert_allclose(loaded.scorer_.W, plain.partial_fit(Z[60:], y[60:]).scorer_.W, atol=1e-8)


def test_a_search_chooses_the_degree():
    xor, grid = ll.datasets.make_xor(), {"feature_map": [None, ll.Polynomial(2)]}
    search = GridSearchCV(ll.LinearSVM(), grid).fit(xor.X, xor.y)
    assert repr(search.best_estimator_) == "LinearSVM(feature_map=Polynomial(degree=2))"


@pytest.mark.parametrize("setting", [ll.Polynomial(1), [ll.Standardize(), ll.Polynomial(1)]])
def test_a_search_reaches_a_maps_own_settings(setting):
    xor, before = ll.datasets.make_xor(), repr(setting)
    search = GridSearchCV(ll.LinearSVM(feature_map=setting), {"feature_map__degree": [1, 2]})
    best = search.fit(xor.X, xor.y).best_estimator_
    assert best.get_params()["feature_map__degree"] == 2 and "Polynomial(degree=2)" in repr(best)
    with pytest.raises(ValueError, match=r"'feature_map__power'.*feature_map__degree"):
        best.set_params(l2=1.0, feature_map__power=3)
    assert (best.l2, repr(setting)) == ("auto", before)


@pytest.mark.parametrize("kind", [ll.LogisticRegression, ll.LinearSVM])
def test_a_parabola_learns_from_body_temperatures(kind, rng):
    x = rng.normal(37, 1, (300, 1))
    y = abs(x[:, 0] - 37) > 0.8
    model = kind(feature_map=ll.Polynomial(2)).fit(x, y)
    assert model.score(x, y) >= 0.98
    assert model.scorer_.feature_names == ("x0", f"(x0 − {np.median(x):.6g})²")
    fahrenheit = clone(model).fit(1.8 * x + 32, y)
    assert_allclose(fahrenheit.decision_function(1.8 * x + 32), model.decision_function(x), 1e-4)


@pytest.mark.parametrize("degree", range(1, 12))
def test_a_polynomial_in_the_year_is_numpys(degree, tmp_path):
    x = np.arange(1990.0, 2021)
    y = np.sin(7 * (x - 2005) / 15)
    model = ll.LinearRegression(feature_map=ll.Polynomial(degree)).fit(x[:, None], y)
    expected = np.polynomial.Polynomial.fit(x, y, degree)(x + 0.5)
    assert_allclose(reloaded(model, tmp_path).predict(x[:, None] + 0.5), expected, atol=1e-6)
    assert "dependent" not in model.history_.message


@pytest.mark.parametrize(
    "function",
    [
        lambda X: (X - X.mean(0)) / X.std(0),
        lambda X: X / X.max(0),
        lambda X: X + np.random.default_rng().normal(size=X.shape),
        lambda X: X @ np.random.default_rng().normal(size=(2, 5)),
        lambda X: X.cumsum(axis=0),
    ],
)
def test_an_own_map_must_give_a_row_the_same_features_in_any_batch(function, rng):
    X = rng.random((30, 2))
    with pytest.raises(ValueError, match="must not depend on the other rows"):
        ll.LinearRegression(feature_map=function).fit(X, X[:, 0])
    fixed = rng.normal(size=(2, 5)).astype(np.float32)
    model = ll.LinearRegression(feature_map=lambda Z: (Z - X.mean(0)).astype(np.float32) @ fixed)
    assert model.fit(X, X[:, 0]).score(X, X[:, 0]) == pytest.approx(1)


def test_a_saved_model_with_picture_maps_takes_paths(tmp_path, rng):
    paths = [tmp_path / f"{k}.png" for k in range(8)]
    for k, path in enumerate(paths):
        stripes = np.tile(np.arange(60) % 20 * 12, (60, 1)) + rng.integers(0, 9, (60, 60))
        Image.fromarray((stripes.T if k % 2 else stripes).astype(np.uint8)).save(path)
    X, y = ll.images_to_matrix(paths, (40, 24)), ["upright", "level"] * 4
    model = ll.LogisticRegression(feature_map=ll.HOG() + ll.ColorHistogram()).fit(X[:6], y[:6])
    loaded = reloaded(model, tmp_path)
    assert repr(loaded) == "LogisticRegression(feature_map=HOG() + ColorHistogram())"
    assert (loaded.predict(paths[6]), loaded.predict(paths).tolist()) == (y[6], y)
    assert_array_equal(loaded.features(paths[7]), model.features(X)[7])
    assert loaded.scorer_.feature_names[::266] == ("HOG(block 0,0; cell 0,0; 10°)", "red(224–255)")


def test_an_own_function_gets_a_float_copy_and_is_refused_at_save(tmp_path):
    def squares(X):
        X **= 2
        return X

    X = np.array([[100], [200], [250]], np.uint8)
    model = ll.LinearRegression(feature_map=[squares, ll.Standardize()]).fit(X, [1, 4, 6.25])
    assert model.predict([[300]]) == pytest.approx([9]) and X[0, 0] == 100
    (path := tmp_path / "model.npz").write_text("earlier")
    for each in (model, model.scorer_):
        with pytest.raises(ValueError, match="squares is your own function, a file holds no code"):
            ll.save(each, path)
    assert path.read_text() == "earlier"


def test_a_stream_with_a_map_refuses_a_new_level():
    model = ll.LinearRegression(feature_map=ll.Polynomial())
    model.partial_fit(pd.DataFrame({"x": [1, 2], "c": ["a", "b"]}), [1, 2])
    with pytest.raises(ValueError, match=r"'c' holds 'z'.*pd.Categorical"):
        model.partial_fit(pd.DataFrame({"x": [1], "c": ["z"]}), [1])


@pytest.mark.parametrize(
    ("feature_map", "X", "cause"),
    [
        (ll.Polynomial(3), np.ones((2, 784)), "up to 80,931,144 features.*limit of 100,000"),
        (ll.Polynomial(100), np.ones((2, 3072)), "limit of 100,000"),
        (ll.Polynomial(), np.broadcast_to(1, (10**5, 300)), "45,450 features for each of 100,000"),
        (ll.Polynomial(10**9), np.ones((2, 1)), "degree must be a whole number from 1 to 100"),
        (ll.Polynomial(50), [[0], [1e9]], "overflows.*Standardize"),
        (ll.Polynomial(), [[1.0, 2.0], [1.0, np.nan]], "NaN at row 1, column 1"),
        (ll.Standardize(), sparse.eye_array(2), "fill in all the zeros"),
        (ll.HOG(), np.ones((2, 64)), "at least 24 × 24, and these are 8 × 8"),
        (ll.HOG(), np.ones((2, 1000)), "not a square picture.*size="),
        (ll.HOG(), np.ones((2, 3072)), "32 × 32 in colour or 64 × 48 in grey.*size="),
        (ll.ColorHistogram(), np.ones((2, 1200)), "40 × 30 in grey.*size="),
        (ll.HOG(pixels_per_cell=1, size=(100, 100)), np.ones((2, 10_000)), "limit of 100,000"),
        (ll.HOG(0), np.ones((2, 784)), "orientations must be"),
        (ll.ColorHistogram(), -np.ones((2, 64)), "pixels from 0 to"),
        (ll.HOG, np.ones((2, 64)), r"ll.HOG\(\)"),
        (StandardScaler(), np.ones((2, 1)), "in a pipeline"),
        ("square", np.ones((2, 1)), "feature_map must be"),
        (lambda X: X[0], np.ones((2, 3)), "a row of features for each"),
        (lambda X: X * np.nan, np.ones((2, 3)), "feature map <lambda> contains NaN"),
    ],
)
def test_a_refusal_names_its_cause(feature_map, X, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        ll.LinearRegression(feature_map=feature_map).fit(X, np.zeros(np.shape(X)[0]))


@pytest.mark.parametrize("drop_missing", [False, True])
def test_autos_parabola(data, tmp_path, drop_missing):
    path, options = data / "tables" / "Auto.csv", {"drop_missing": drop_missing}
    auto = ll.datasets.load_table(path, "mpg", features="horsepower", **options)
    model = reloaded(ll.LinearRegression(feature_map=ll.Polynomial()).fit(auto.X, auto.y), tmp_path)
    weights = dict(zip(("b", *model.scorer_.feature_names), model.scorer_.weights[0]))
    found = [weights[name] for name in ("b", "horsepower", "horsepower²")]
    assert_allclose(found, [56.9001, -0.4662, 0.0012], atol=5e-5)
    assert model.predict({"horsepower": 0}) == pytest.approx(56.9001, abs=5e-5)


def test_advertising_with_its_interaction(data):
    sales = ll.datasets.load_table(data / "tables" / "Advertising.csv", features=["TV", "Radio"])
    model = ll.LinearRegression(feature_map=ll.Polynomial(crosses_only=True)).fit(sales.X, sales.y)
    assert model.score(sales.X, sales.y) == pytest.approx(0.9678, abs=5e-5)
    assert "·TV·Radio" in str(model)


def test_ngs_curved_boundary(data, tmp_path):
    chips = ll.datasets.load_table(data / "tables" / "ex2data2.txt")
    model = ll.LogisticRegression(feature_map=ll.Polynomial(6), l2=1 / 118).fit(chips.X, chips.y)
    assert reloaded(model, tmp_path).score(chips.X, chips.y) == pytest.approx(0.831, abs=5e-4)


def test_hog_and_colours_lift_the_animal_photos(data):
    with np.load(data / "animals-32x32.npz") as photos:
        pictures, y = photos["X"].reshape(-1, 32, 32, 3), photos["y"]
    X, edges = pictures.reshape(len(y), -1), ll.HOG(size=(32, 32))
    assert_allclose(edges(X[::10]), [hog(x, channel_axis=-1) for x in pictures[::10]], atol=1e-6)
    train, test = ll.datasets.Dataset(X, y).split()
    model = ll.LogisticRegression(feature_map=edges + ll.ColorHistogram(size=(32, 32))).fit(
        train.X, train.y
    )
    assert model.score(test.X, test.y) >= 0.65
