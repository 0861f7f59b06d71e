import enum

import numpy as np
import pytest
from conftest import noisy_classes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, linear_model

import linlearn as ll

unseparated = pytest.mark.filterwarnings("ignore::linlearn.ConvergenceWarning")


def naive(X, y, epochs):
    """The weights after every visit."""
    w, visits = np.zeros(1 + X.shape[1]), []
    for _ in range(epochs):
        for x, sign in zip(np.c_[np.ones(len(X)), X], y):
            if sign * (w @ x) <= 0:
                w = w + sign * x
            visits.append(w)
    return np.array(visits)


def test_the_mnist_lesson(mnist):
    train, test = mnist[0], mnist[1].only(0, 1)
    X = np.vstack([train.X[train.y == 0][:50], train.X[train.y == 1][:50]])
    model = ll.Perceptron().fit(X, np.repeat([1, -1], 50))
    assert (model.n_updates_, model.history_.mistakes[1:].tolist()) == (3, [3, 0])
    assert (np.sum(model.predict(test.X) == 1 - 2 * test.y), len(test)) == (2091, 2115)


@unseparated
@given(st.integers(0, 999), st.sampled_from(["u1", "i2", "f4", "f8"]), st.sampled_from("CF"))
def test_last_average_and_pocket_equal_a_naive_loop(seed, dtype, layout):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 256, (30, 3)).astype(dtype, order=layout), np.resize([1, -1], 30)
    visits = naive(X, y, 4)
    wrong = (y * (visits[:, 1:] @ X.T + visits[:, :1]) <= 0).sum(axis=1)
    kept = {"last": visits[-1], "average": visits.mean(axis=0), "pocket": visits[wrong.argmin()]}
    for keep, expected in kept.items():
        model = ll.Perceptron(epochs=4, keep=keep).fit(X, y)
        assert_allclose(model.scorer_.weights[0], expected, atol=1e-9)


@unseparated
@pytest.mark.parametrize("layout", "CF")
@pytest.mark.parametrize(("n", "classes"), [(300, 2), (300, 4), (40_000, 10)])
def test_cyclic_weights_equal_scikit_learns(rng, n, classes, layout):
    X, y = rng.integers(0, 256, (n, 100), np.uint8).copy(layout), rng.integers(classes, size=n)
    ours = ll.Perceptron(epochs=2, keep="last").fit(X, y)
    theirs = linear_model.Perceptron(max_iter=2, shuffle=False, tol=None).fit(X, y)
    assert_array_equal(ours.coef_, theirs.coef_)
    assert_array_equal(ours.intercept_, theirs.intercept_)


@unseparated
@pytest.mark.parametrize("order", ["shuffle", "random_mistake"])
def test_a_large_shuffled_run_does_not_depend_on_the_layout(order):
    X, y = noisy_classes(70_000, 8, 3)
    a, b = (ll.Perceptron(epochs=2, order=order).fit(Z, y) for Z in (X, np.asfortranarray(X)))
    assert_allclose(a.scorer_.weights, b.scorer_.weights)


@pytest.mark.parametrize("order", ["cyclic", "shuffle", "random_mistake"])
def test_it_separates_within_the_mistake_bound(order):
    points = ll.datasets.make_separable(200, margin=0.05, seed=3)
    model = ll.Perceptron(order=order).fit(points.X, points.y)
    w, Z = model.scorer_.weights[0], np.c_[np.ones(200), points.X]
    gamma = (points.y * (Z @ w)).min() / np.linalg.norm(w)
    assert model.history_.reason == "separated" and gamma > 0
    assert model.margin_ == pytest.approx(gamma)
    assert model.mistake_bound_ == pytest.approx((Z**2).sum(axis=1).max() / gamma**2)
    assert 0 < model.n_updates_ <= model.mistake_bound_


def test_random_mistake_draws_evenly_from_the_mistakes():
    X, y, init = [[1.0], [2.0], [3.0], [-1.0], [-2.0]], [1, -1, -1, 1, -1], ll.LinearScorer([1], 0)
    firsts = [
        next(ll.Perceptron(order="random_mistake", random_state=seed).steps(X, y, init)).rows[0]
        for seed in range(600)
    ]
    assert_allclose(np.bincount(firsts, minlength=5), [0, 200, 200, 200, 0], rtol=0.2)


def test_inseparable_data_says_so_and_keeps_good_weights():
    points = ll.datasets.make_noisy(100, noise=0.1, seed=8)
    with pytest.warns(ll.ConvergenceWarning, match="has not separated") as caught:
        default, last = (
            ll.Perceptron(epochs=100, **keep).fit(points.X, points.y)
            for keep in ({}, {"keep": "last"})
        )
    assert caught[0].filename == __file__
    assert (default.history_.reason, default.margin_) == ("epoch_limit", None)
    assert last.score(points.X, points.y) < 0.7 < 0.85 < default.score(points.X, points.y)


Pet = enum.Enum("Pet", ["CAT", "DOG"])


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [2.5, 7.5], [10, 2], list(Pet)])
def test_any_labels_come_back(labels):
    assert ll.Perceptron().fit([[-1.0], [1.0]], labels).predict([[-3], [3]]).tolist() == labels


def test_init_is_matched_by_label_and_left_unchanged():
    init = ll.LinearScorer([[-1.0], [1.0]], [0, 0], ["b", "a"])
    model = ll.Perceptron().fit([[1.0], [-1.0]], ["a", "b"], init=init)
    assert model.n_updates_ == 0
    assert init.W.tolist() == [[-1], [1]]


@unseparated
@pytest.mark.parametrize("keep", ["last", "average"])
def test_batches_in_turn_are_one_epoch(keep):
    X, y = noisy_classes(90, 4, 3)
    streamed = ll.Perceptron(keep=keep)
    for rows in np.split(np.arange(90), [1, 40]):
        streamed.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
    assert_allclose(streamed.coef_, ll.Perceptron(keep=keep, epochs=1).fit(X, y).coef_)


def test_a_step_in_words():
    step = next(ll.Perceptron().steps([[3, 4], [0, 0]], [-1, 1], ll.LinearScorer([2, -1], 1)))
    assert str(step).splitlines() == [
        "Step 1 (epoch 1): row 0 is a mistake.",
        "  s = w·x + b = 2×3 + (−1)×4 + 1 = 3",
        "  y = −1, so y·s ≤ 0",
        "  w ← w + y·x = [2, −1] + (−1)×[3, 4] = [−1, −5]",
        "  b ← b + y = 1 + (−1) = 0",
    ]


def test_a_raw_table_is_told_about_its_scales_and_its_order():
    wine = datasets.load_wine(as_frame=True)
    with pytest.warns(ll.ConvergenceWarning, match="scale .proline varies by about 202, nonflav"):
        assert "sorted by class" in ll.Perceptron().fit(wine.data, wine.target).history_.message
    scaled = (wine.data - wine.data.mean()) / wine.data.std()
    assert ll.Perceptron().fit(scaled, wine.target).history_.reason == "separated"


@unseparated
def test_scales_are_blamed_only_where_they_are_uneven():
    points, digits = ll.datasets.make_noisy(100), ll.datasets.load_digits()
    for X, y, blamed in [
        (points.X, points.y, False),
        (points.X + 50, points.y, True),
        (digits.X, digits.y, False),
    ]:
        assert ("StandardScaler" in ll.Perceptron(epochs=3).fit(X, y).history_.message) == blamed


@unseparated
@pytest.mark.parametrize("classes", [2, 3, 10])
def test_the_order_is_blamed_only_where_rows_are_sorted(classes):
    X, y = np.random.default_rng(0).normal(size=(300, 2)), np.arange(300) * classes // 300
    for labels, blamed in [(y, True), (y[::-1], True), (np.arange(300) % classes, False)]:
        message = ll.Perceptron(epochs=2).fit(X, labels).history_.message
        assert ("sorted by class" in message) == blamed


@unseparated
def test_one_large_column_is_found_among_thousands():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 10_000)), rng.integers(2, size=500)
    assert "scale" not in ll.Perceptron(epochs=1).fit(X, y).history_.message
    X[:, 77] *= 100
    assert "scale (x77 varies" in ll.Perceptron(epochs=1).fit(X, y).history_.message
