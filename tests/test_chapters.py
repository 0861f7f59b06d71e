"""What a chapter shows is what runs: edit one of its functions, and `fit` changes."""

import ast
import inspect

import numpy as np
import pytest
from conftest import noisy_classes

import linlearn as ll
from linlearn import (
    classifiers,
    descent,
    inference,
    lasso,
    losses,
    objective,
    penalties,
    perceptron,
    regression,
    robust_losses,
    scorer,
)

pytestmark = pytest.mark.filterwarnings("ignore::linlearn.ConvergenceWarning")
X, Y = noisy_classes(40, 3, 2)
THREE = np.arange(40) % 3
STEPS = {"learning_rate": 1e-6, "epochs": 3, "l2": 1.0}
PLAIN = [
    kind(batch_size=size, **STEPS)
    for kind in (ll.LinearRegression, ll.LogisticRegression)
    for size in (None, 8, 1)
]
BATCHED = [model for model in PLAIN if model.batch_size != 1]

# A function, a slip that a student might make in it, and the models that must then change.
SLIPS = [
    (perceptron.perceptron_rule, "return y if", "return -y if", [ll.Perceptron(epochs=3)]),
    (
        perceptron.visit_samples,
        "add(w, amount, x)",
        "add(w, -amount, x)",
        [ll.Perceptron(epochs=3)],
    ),
    (
        perceptron.into_pocket,
        "mistakes < pocket",
        "mistakes > pocket",
        [ll.Perceptron(keep="pocket")],
    ),
    (perceptron.average_weights, "weights - ", "weights + ", [ll.Perceptron(keep="average")]),
    (regression.squared_error_derivative, "2.0 * ", "", PLAIN[:3]),
    (regression.normal_equations, "mean_y - ", "mean_y + ", [ll.LinearRegression()]),
    (descent.gradient_step, "w - rate", "w + rate", PLAIN),
    (descent.descend, "gradient_at(w, rows)", "gradient_at(w, rows) / 2", BATCHED),
    (
        descent.momentum_step,
        "+ gradient",
        "+ 0.1 * gradient",
        [ll.LinearSVM(momentum=0.9, **STEPS)],
    ),
    (descent.adam_step, "square**0.5", "square", [ll.LinearRegression(rule="adam", **STEPS)]),
    (classifiers.loss_for_scores, "return loss\n", "return losses.HINGE\n", [ll.LinearSVM()]),
    (classifiers.default_penalty, "typical**2", "typical", [ll.LogisticRegression()]),
    (losses.logistic_derivative, "-signs * sigmoid", "signs * sigmoid", PLAIN[3:]),
    (losses.slack, "1.0 - signs", "2.0 - signs", [ll.LinearSVM(), ll.LinearSVM("hinge")]),
    (
        losses.multiclass_slack,
        "right - signs",
        "right - 2 * signs",
        [ll.LinearSVM("multiclass_hinge")],
    ),
    (
        lasso.soft_threshold,
        "- threshold, 0.0",
        "- 2 * threshold, 0.0",
        [ll.LinearRegression(l1=0.01, learning_rate=1e-6, epochs=3)],
    ),
    (
        lasso.sweep,
        "w[j], best\n",
        "w[j], 0.0\n",
        [ll.LinearRegression(l1=0.01), ll.LogisticRegression(l1=0.01)],
    ),
    (robust_losses.huber, "/ delta, -1.0", "/ delta, -0.5", [ll.LinearRegression(loss="huber")]),
    (penalties.l2_gradient, "l2 * weights", "0 * weights", PLAIN),
    (objective.total_gradient, "slopes = ", "slopes = 2 * ", BATCHED),
    (scorer.linear_scores, "np.dot(X, W.T)", "np.dot(X, W.T) / 2", BATCHED),
    (scorer.weight_gradient, "np.dot(slopes.T, X)", "-np.dot(slopes.T, X)", BATCHED),
]


@pytest.mark.parametrize(
    ("function", "right", "wrong", "models"), SLIPS, ids=[s[0].__name__ for s in SLIPS]
)
def test_a_slip_in_a_chapter_changes_the_fit(function, right, wrong, models, monkeypatch):
    def fit_all():
        y = THREE if function is losses.multiclass_slack else Y
        return [model.fit(X, y).scorer_.weights for model in models]

    before, edited = fit_all(), {}
    exec(inspect.getsource(function).replace(right, wrong), dict(function.__globals__), edited)
    with monkeypatch.context() as patch:
        patch.setattr(function, "__code__", edited[function.__name__].__code__)
        assert not any(np.allclose(a, b, rtol=1e-7, atol=0) for a, b in zip(before, fit_all()))
    np.testing.assert_array_equal(fit_all(), before)


@pytest.mark.parametrize(
    ("chapter", "first"),
    [
        (perceptron, "perceptron_rule visit_samples"),
        (regression, "squared_error squared_error_derivative normal_equations"),
        (classifiers, "probabilities loss_for_scores default_penalty"),
        (descent, "gradient_step descend momentum_step adam_step"),
        (lasso, "soft_threshold sweep coordinate_descent"),
        (inference, "linear_fit logistic_fit"),
        (scorer, "linear_scores weight_gradient"),
        (penalties, "l2_penalty l2_gradient"),
    ],
)
def test_a_chapter_opens_with_its_algorithm(chapter, first):
    body = ast.parse(inspect.getsource(chapter)).body
    defined = [node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    assert defined[: len(first.split())] == first.split()
