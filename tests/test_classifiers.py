import warnings

import numpy as np
import pytest
from conftest import noisy_classes, slow
from numpy.testing import assert_allclose
from oracles import Problem, default_l2
from scipy import optimize, special
from sklearn import datasets, linear_model, metrics, svm
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linlearn as ll
from linlearn.solvers.rounding import rounded

EXPONENTIAL = ll.Loss(lambda s, y: np.exp(-y * s), lambda s, y: -y * np.exp(-y * s), "exponential")
# Small enough for the whole Hessian; many classes; tall; wide.
SHAPES = [(80, 3, 2), (150, 4, 3), (1500, 40, 6), (30_000, 8, 2), (60, 300, 3)]


def log_loss(model, X, y, l2, weight=None):
    loss = metrics.log_loss(y, model.predict_proba(X), sample_weight=weight)
    return loss + l2 / 2 * np.sum(model.coef_**2)


def hinge_loss(W, b, X, signs, l2, power=1):
    return np.sum(np.maximum(0, 1 - signs * (X @ W + b)) ** power) / len(X) + l2 / 2 * W @ W


def one_against_the_rest(model, y):
    for W, b, label in zip(model.coef_, model.intercept_, model.classes_[-len(model.coef_) :]):
        yield W, b, np.where(y == label, 1, -1)


@pytest.mark.parametrize(
    "loss", [*ll.losses.BY_NAME.values(), rounded(ll.losses.HINGE, 0.5)], ids=repr
)
def test_every_loss_has_the_right_derivative_and_survives_huge_scores(loss):
    assert ll.check_gradient(loss) < 1e-6
    scores, signs = np.array([[1e4, -1e4], [-1e4, 1e4]]), np.array([[1.0, -1], [1, -1]])
    assert np.isfinite(loss.value(scores, signs)).all()
    assert np.isfinite(loss.derivative(scores, signs)).all()


def test_a_wrong_derivative_is_caught():
    wrong = ll.Loss(EXPONENTIAL.value, lambda s, y: y * np.exp(-y * s))
    with pytest.raises(ValueError, match="does not match its value"):
        ll.LinearClassifier(wrong).fit(*noisy_classes(50, 2, 2))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("l2", [1e-3, 1.0])
def test_the_logistic_optimum_is_scikit_learns(shape, l2):
    X, y = noisy_classes(*shape)
    ours = ll.LogisticRegression(l2=l2).fit(X, y)
    theirs = linear_model.LogisticRegression(
        C=1 / (l2 * len(X)), solver="newton-cholesky", tol=1e-10
    )
    assert log_loss(ours, X, y, l2) == pytest.approx(log_loss(theirs.fit(X, y), X, y, l2), rel=1e-6)
    assert ours.history_.loss[-1] == pytest.approx(log_loss(ours, X, y, l2))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_squared_hinge_optimum_is_scikit_learns(shape):
    X, y = noisy_classes(*shape)
    X = StandardScaler().fit_transform(X)
    # With a huge constant feature, liblinear's penalty on the intercept vanishes.
    theirs = svm.LinearSVC(
        C=100 / len(X), dual=False, tol=1e-12, intercept_scaling=300, max_iter=10**5
    )
    ours, best = (
        sum(hinge_loss(W, b, X, signs, 0.01, 2) for W, b, signs in one_against_the_rest(model, y))
        for model in (ll.LinearSVM(l2=0.01).fit(X, y), theirs.fit(X, y))
    )
    assert ours == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("shape", [(80, 3, 2), (150, 4, 3), (700, 40, 4), (60, 300, 3)])
def test_the_hinge_optimum_is_libsvms(shape):
    X, y = noisy_classes(*shape)
    X = StandardScaler().fit_transform(X)
    ours = best = 0
    for W, b, signs in one_against_the_rest(ll.LinearSVM("hinge", l2=0.05).fit(X, y), y):
        theirs = svm.SVC(kernel="linear", C=20 / len(X), tol=1e-9).fit(X, signs)
        ours += hinge_loss(W, b, X, signs, 0.05)
        best += hinge_loss(theirs.coef_[0], theirs.intercept_[0], X, signs, 0.05)
    assert best - 1e-6 < ours < best * (1 + 1e-6)


def test_a_students_loss_reaches_its_optimum():
    X, y = noisy_classes(200, 3, 2)

    def objective(w):
        return np.exp(-(2 * y - 1) * (X @ w[1:] + w[0])).mean() + 0.05 * w[1:] @ w[1:]

    best = optimize.minimize(objective, np.zeros(4), method="Powell", tol=1e-12).fun
    model = ll.LinearClassifier(EXPONENTIAL, l2=0.1).fit(X, y)
    assert objective(model.scorer_.weights[0]) == pytest.approx(best, rel=1e-6)
    assert not hasattr(model, "predict_proba")


def test_a_loss_that_compares_classes_works_for_two():
    X, y = noisy_classes(200, 3, 2)
    own = ll.Loss(ll.losses.cross_entropy, ll.losses.cross_entropy_derivative)
    assert_allclose(
        ll.LinearClassifier(own).fit(X, y).coef_, ll.LogisticRegression().fit(X, y).coef_, rtol=0.01
    )


def test_a_bounded_loss_that_overflows_still_learns():
    X, y = noisy_classes(2000, 30, 2)
    bounded = ll.Loss(
        lambda s, y: 1 / (1 + np.exp(y * s)),
        lambda s, y: -y * np.exp(y * s) / (1 + np.exp(y * s)) ** 2,
    )
    assert ll.LinearClassifier(bounded).fit(X, y).score(X, y) >= ll.LogisticRegression().fit(
        X, y
    ).score(X, y)


def test_a_loss_with_no_margin_says_that_nothing_was_learnt():
    with pytest.warns(ll.ConvergenceWarning, match="nothing was learnt"):
        ll.LinearClassifier(ll.losses.PERCEPTRON).fit(*noisy_classes(50, 2, 2))


@pytest.mark.parametrize("batch_size", [1, 8, 64])
def test_a_few_auto_epochs_are_already_good(batch_size):
    X, y = noisy_classes(3000, 30, 2)
    few = ll.LogisticRegression(batch_size=batch_size, epochs=3).fit(X, y)
    assert few.score(X, y) > ll.LogisticRegression().fit(X, y).score(X, y) - 0.03


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5.0}])
def test_sample_and_class_weights(rng, class_weight):
    X, y = noisy_classes(300, 4, 3)
    weight = rng.integers(0, 4, 300)
    per_class = 1 / np.bincount(y, weight) if class_weight == "balanced" else np.ones(3)
    per_class[0] *= 5 if isinstance(class_weight, dict) else 1
    total = weight * per_class[y]
    ours = ll.LogisticRegression(l2=0.1, class_weight=class_weight).fit(X, y, sample_weight=weight)
    theirs = linear_model.LogisticRegression(C=10 / total.sum(), solver="newton-cg", tol=1e-10)
    assert_allclose(ours.predict_proba(X), theirs.fit(X, y, total).predict_proba(X), atol=1e-3)


@pytest.mark.parametrize(("batch_size", "momentum"), [(None, 0), (None, 0.9), (7, 0.5), (1, 0)])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_numeric_rate_gives_the_textbook_iterates(batch_size, momentum, classes):
    X, y = noisy_classes(20, 3, classes)
    Z, truth = np.c_[np.ones(20), X], np.eye(classes)[y][:, classes == 2 :]
    w, velocity = np.zeros((truth.shape[1], 4)), 0
    for start in list(range(0, 20, batch_size or 20)) * 3:
        z, t = (part[start : start + (batch_size or 20)] for part in (Z, truth))
        p = special.expit(z @ w.T) if classes == 2 else special.softmax(z @ w.T, axis=1)
        velocity = momentum * velocity + (p - t).T @ z / len(z) + 0.2 * w * [0, 1, 1, 1]
        w = w - 1e-4 * velocity
    model = ll.LogisticRegression(
        l2=0.2,
        learning_rate=1e-4,
        epochs=3,
        batch_size=batch_size,
        momentum=momentum,
        shuffle=False,
    )
    assert_allclose(model.fit(X, y).scorer_.weights, w, atol=1e-14)


@pytest.mark.parametrize("loss", ["logistic", "squared_hinge", "hinge"])
@pytest.mark.parametrize("settings", [{"solver": "gd"}, {"batch_size": 32}, {"momentum": 0.9}])
def test_auto_descent_arrives_on_raw_data_or_says_that_it_has_not(loss, settings):
    X, y = datasets.load_breast_cancer(return_X_y=True)
    problem = Problem(loss, X, y, np.ones(len(X)), default_l2(X, np.ones(len(X))))
    model, best = ll.LinearClassifier(loss, **settings), problem.lowest()
    if model.batch_size and loss != "logistic":
        with pytest.warns(ll.ConvergenceWarning, match="has not arrived.* default solver reaches"):
            assert 1.01 * best < problem.of_model(model.fit(X, y)) < 1.1 * best
    else:
        found = problem.of_model(model.fit(X, y))
        assert best * (1 - 1e-6) < found < best * (1.01 if model.batch_size else 1.001)
        assert model.history_.reason == "converged"
    assert model.history_.optimum == pytest.approx(best, rel=1e-5)


def test_a_rate_too_small_to_move_has_not_converged():
    X, y = noisy_classes(100, 3, 2)
    with pytest.warns(ll.ConvergenceWarning, match="has not arrived"):
        model = ll.LogisticRegression(learning_rate=1e-12, epochs=50).fit(X, y)
    assert model.history_.reason == "epoch_limit"


def test_a_rate_that_climbs_says_so():
    X, y = datasets.load_wine(return_X_y=True)
    with pytest.warns(ll.ConvergenceWarning, match="above the .* learning_rate <"):
        ll.LogisticRegression(l2=0, learning_rate=1e-3, epochs=9).fit(X, y)
    with pytest.raises(ll.DivergenceError, match="learning_rate <"):
        ll.LinearSVM(learning_rate=1e-3).fit(X, y)


@pytest.mark.parametrize("shape", SHAPES[1:3])
@pytest.mark.parametrize("solver", ["auto", "gd"])
def test_the_optimum_does_not_depend_on_the_start(shape, solver):
    X, y = noisy_classes(*shape)
    start = ll.LinearScorer.random(range(shape[2]), shape[1])
    a, b = (ll.LogisticRegression(l2=0.1, solver=solver).fit(X, y, init) for init in (None, start))
    assert b.history_.loss[-1] == pytest.approx(a.history_.loss[-1], rel=1e-4)


def test_the_default_does_not_depend_on_units():
    X, y = noisy_classes(300, 5, 3)
    other = X * [1e-6, 1, 1e6, 3, 1] + [0, 0, 0, 0, 1.7e9]
    a, b = (ll.LogisticRegression().fit(Z, y).predict_proba(Z) for Z in (X, other))
    assert_allclose(a, b, atol=1e-4)


@pytest.mark.parametrize("name", [slow("digits"), "wine", "breast_cancer"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(ll.LogisticRegression, linear_model.LogisticRegression), (ll.LinearSVM, svm.LinearSVC)],
)
def test_raw_data_does_as_well_as_scikit_learn_with_a_scaler(name, ours, theirs):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    splits = StratifiedShuffleSplit(5, test_size=0.25, random_state=0)
    peer = make_pipeline(StandardScaler(), theirs(max_iter=10_000))
    raw, scaled = (cross_val_score(model, X, y, cv=splits).mean() for model in (ours(), peer))
    assert raw >= scaled - 0.005


@pytest.mark.filterwarnings("ignore:The perceptron has not separated")
@pytest.mark.parametrize(
    ("name", "published"),
    [("mnist", (0.887, 0.917, 0.917)), ("fashion-mnist", (0.782, 0.842, 0.836))],
)
def test_published_accuracy(data, name, published):
    """Xiao, Rasul and Vollgraf (2017), table 3."""
    train, test = ll.datasets.load_mnist(data / name).split()
    for model, accuracy in zip((ll.Perceptron, ll.LogisticRegression, ll.LinearSVM), published):
        assert round(model().fit(train.X, train.y).score(test.X, test.y), 3) >= accuracy


def test_the_animal_photos(data):
    photos = np.load(data / "animals-32x32.npz")
    X, X_test, y, y_test = train_test_split(
        photos["X"], photos["y"], stratify=photos["y"], random_state=0
    )
    assert ll.LogisticRegression().fit(X, y).score(X_test, y_test) >= 0.585


@pytest.mark.parametrize("loss", ["logistic", "hinge", "squared_hinge"])
def test_separable_data_with_no_penalty_ends_and_says_why(loss):
    points = ll.datasets.make_separable(100)
    with pytest.warns(ll.ConvergenceWarning, match="separable and there is no penalty"):
        model = ll.LinearClassifier(loss, l2=0).fit(points.X, points.y)
    assert (model.history_.reason, model.score(points.X, points.y)) == ("separable", 1)


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_of_huge_scores(classes):
    X, y = noisy_classes(100, 3, classes)
    model = ll.LogisticRegression().fit(X, y)
    assert_allclose(
        model.predict_proba(X * 1e9), np.eye(classes)[model.predict(X * 1e9)], atol=1e-20
    )


def test_validation_is_recorded_and_can_stop_training():
    X, y = noisy_classes(260, 30, 2)
    model = ll.LogisticRegression(l2=0, solver="gd", patience=3)
    history = model.fit(X[:60], y[:60], validation=(X[60:], y[60:])).history_
    assert (history.reason, history.validation_loss.argmin()) == ("validation", len(history) - 4)
    assert history.validation_loss.min() == pytest.approx(log_loss(model, X[60:], y[60:], 0))
    assert history.validation_mistakes[-4] == np.sum(model.predict(X[60:]) != y[60:])


@pytest.mark.parametrize("model", [ll.LogisticRegression, ll.LinearSVM])
def test_one_streamed_pass_nears_the_full_fit(model):
    X, y = noisy_classes(10_000, 10, 3)
    streamed = model()
    for rows in np.split(np.arange(10_000), [1, *range(200, 10_000, 200)]):
        streamed.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
    assert streamed.score(X, y) > model().fit(X, y).score(X, y) - 0.02


@pytest.mark.parametrize("outlier", [0.0, 1e6, 1e60])
def test_steps_in_float32_end_at_the_float64_optimum(outlier):
    X, y = noisy_classes(1500, 40, 6)
    X[0, 0] += outlier
    problem = Problem("logistic", X, y, np.ones(1500), np.full(40, 1e-3))
    model = ll.LogisticRegression(l2=1e-3)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        assert outlier or {step.rule for step in model.steps(X, y)} == {"L-BFGS"}
        history = model.fit(X, y).history_
    assert history.loss[-1] == pytest.approx(problem.of_model(model), rel=1e-11)
    assert history.reason == "converged" or outlier > 1e6
    assert history.reason != "converged" or history.loss[-1] <= problem.lowest(model) * (1 + 1e-6)
