"""The result plots, given anything with `predict`."""

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model, neighbors, svm, tree

import linlearn as ll

POINTS = ll.datasets.make_noisy(60, seed=3)
X, Y = POINTS.X, POINTS.y


class Mine:
    def __init__(self, predict):
        self.predict = predict


def drawn(ax, gid):
    return next(line for line in ax.lines if line.get_gid() == gid)


@pytest.mark.parametrize("form", [np.asarray, lambda X: pd.DataFrame(X, columns=["a", "b"])])
@pytest.mark.parametrize(
    "model",
    [
        linear_model.LogisticRegression(),
        svm.SVC(),
        neighbors.KNeighborsClassifier(),
        Mine(lambda X: np.sign(np.asarray(X) @ [1, 1])),
        Mine(lambda X: np.where(np.asarray(X) @ [[1], [1]] > 0, 1, -1)),
        Mine(lambda X: [1 for _ in range(len(X))]),
    ],
)
@pytest.mark.filterwarnings("error", "ignore:scipy.optimize:DeprecationWarning:sklearn")
def test_a_classifiers_mistakes_are_ringed_counted_and_shown(model, form):
    if hasattr(model, "fit"):
        model.fit(form(X), Y)
    wrong = np.ravel(model.predict(form(X))) != Y
    ax = ll.plots.decision_boundary(model, form(X), Y)
    assert drawn(ax, "mistakes").get_xydata().tolist() == X[wrong].tolist()
    counts = ll.plots.confusion_matrix(model, form(X), Y).images[0].get_array()
    assert counts.sum() - np.trace(counts) == wrong.sum()
    panels = ll.plots.worst_mistakes(model, form(X), Y, count=3)
    rows = [int(panel.get_title().split()[1]) for panel in panels]
    assert wrong[rows].all() and f"{abs(X[rows[0], 0]):.5g}" in panels[0].texts[0].get_text()


def test_a_students_probabilities_of_one_class_shade_and_rank():
    model = Mine(lambda X: np.where(X[:, 0] > 0, 1, -1))
    with pytest.raises(TypeError, match="decision_function"):
        ll.plots.threshold_curves(model, X, Y)
    model.predict_proba = lambda X: 1 / (1 + np.exp(-X[:, 0]))
    roc = ll.plots.threshold_curves(model, X, Y)[1]
    assert drawn(roc, "threshold").get_ydata() == pytest.approx(np.mean(X[Y > 0, 0] > 0))
    assert len(np.unique(ll.plots.decision_boundary(model, X, Y).images[0].get_array())) > 100
    x, p = drawn(ll.plots.fit_line(model, X[:, :1], Y), "fit").get_data()
    assert p == pytest.approx(1 / (1 + np.exp(-x)))


@pytest.mark.parametrize("model", [tree.DecisionTreeRegressor(max_depth=2), Mine(lambda X: 2 * X)])
def test_a_regression(model):
    x, y = X[:, :1], X @ [2, 1]
    predicted = np.ravel((model.fit(x, y) if hasattr(model, "fit") else model).predict(x))
    grid, line = drawn(ll.plots.fit_line(model, x, y), "fit").get_data()
    assert line == pytest.approx(np.ravel(model.predict(grid[:, None])))
    assert ll.plots.residuals(model, x, y).collections[0].get_offsets()[
        :, 1
    ].tolist() == pytest.approx(y - predicted)
    title = ll.plots.worst_mistakes(model, x, y)[0].get_title()
    assert title.startswith(f"row {np.abs(y - predicted).argmax()}\n")


def test_pictures_are_ranked_by_the_models_own_scores():
    train, test = ll.datasets.load_digits().split()
    model = linear_model.RidgeClassifier().fit(train.X, train.y)
    scores = model.decision_function(test.X)
    worst = (scores.max(axis=1) - scores[np.arange(len(test)), test.y]).argmax()
    shown = ll.plots.worst_mistakes(model, test.X, test.y)[0].images[0].get_array()
    assert shown[..., 0].ravel().tolist() == test.X[worst].tolist()


@pytest.mark.parametrize(
    ("predict", "cure"),
    [(lambda X: 1 * (X[:, 0] > 0) + 1, "one label of y"), (lambda X: 1, "many rows at once")],
)
def test_a_predict_that_gives_no_labels_is_explained(predict, cure):
    with pytest.raises(ValueError, match=cure):
        ll.plots.decision_boundary(Mine(predict), X, Y)
    with pytest.raises(TypeError, match="LinearScorer"):
        ll.plots.weight_maps(Mine(predict))


def test_a_pipelines_wrong_texts_are_written_out():
    texts = ["good fun", "so dull", "not good"]
    model = Mine(lambda texts: ["+" if "good" in text else "-" for text in texts])
    (panel,) = ll.plots.worst_mistakes(model, texts, ["+", "-", "-"])
    assert panel.texts[0].get_text() == "not good"
