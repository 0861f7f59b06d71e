"""A student's own perceptron rule, compiled or interpreted, in the library's own loop."""

import math
import os
import subprocess
import sys
import types
from functools import cache

import numba
import numpy as np
import pytest
from conftest import noisy_classes, slow
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV

import linlearn as ll
from linlearn.training import perceptron_run

pytestmark = pytest.mark.filterwarnings("ignore:The perceptron has not separated")
POINTS = ll.datasets.make_separable(60, margin=0.1, seed=1)
RATE = 0.5


def margin_rule(score, y, margin=1.0):
    return y if y * score <= margin else 0.0


def logistic_rule(score, y):
    return RATE * y / (1 + math.exp(min(y * score, 50.0)))


jitted = cache(numba.njit)
each_way = pytest.mark.parametrize("way", [jitted, lambda rule: rule], ids=["njit", "plain"])


def naive(rule, X, y, epochs):
    """The weights after every visit, and each epoch's mistakes and updates."""
    signs = np.where(y[:, None] == np.unique(y), 1.0, -1.0)[:, int(len(set(y)) == 2) :]
    w, visits, counts = np.zeros((signs.shape[1], 1 + X.shape[1])), [], np.zeros((epochs, 2), int)
    for epoch in range(epochs):
        for x, sign in zip(np.c_[np.ones(len(X)), X], signs):
            amounts = np.array([rule(*pair) for pair in zip(w @ x, sign)])
            counts[epoch] += [(sign * (w @ x) <= 0).any(), amounts.any()]
            visits.append(w := w + np.outer(amounts, x))
    return np.array(visits), counts


@pytest.mark.parametrize("classes", [2, 3])
@each_way
@pytest.mark.parametrize("rule", [margin_rule, logistic_rule])
def test_last_average_pocket_and_history_equal_a_naive_loop(rule, way, classes):
    X, y = noisy_classes(40, 3, classes)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    visits, counts = naive(rule, X, y, 3)
    scores = np.einsum("vkj,ij->vik", visits, np.c_[np.ones(40), X])
    wrong = ((scores.argmax(axis=2) if classes == 3 else scores[..., 0] > 0) != y).sum(axis=1)
    kept = {"last": visits[-1], "average": visits.mean(axis=0), "pocket": visits[wrong.argmin()]}
    for keep, expected in kept.items():
        model = ll.Perceptron(rule=way(rule), epochs=3, keep=keep).fit(X, y)
        assert_allclose(model.scorer_.weights, expected, atol=1e-9)
        assert model.history_.mistakes[1:].tolist() == counts[:, 0].tolist()
        assert np.diff(model.history_.step).tolist() == counts[:, 1].tolist()
    assert len(list(model.steps(X, y))) == counts[:, 1].sum()


def test_classes_in_threads_count_as_they_do_in_turn(rng):
    X, y = rng.integers(0, 3, (20_000, 100), np.uint8), rng.integers(6, size=20_000)
    model = ll.Perceptron(rule=jitted(margin_rule), epochs=1, keep="last")
    visits, counts = naive(margin_rule, X, y, 1)
    assert_array_equal(model.fit(X, y).scorer_.weights, visits[-1])
    assert [model.history_.mistakes[1], model.n_updates_] == counts[0].tolist()


def test_a_learning_rate_gives_scikit_learns_weights(rng):
    X, y = rng.integers(0, 256, (300, 20), np.uint8), rng.integers(3, size=300)
    ours = ll.Perceptron(rule=lambda s, y: y / 4 if y * s <= 0 else 0, epochs=2, keep="last")
    theirs = linear_model.Perceptron(eta0=0.25, max_iter=2, shuffle=False, tol=None)
    assert_array_equal(ours.fit(X, y).coef_, theirs.fit(X, y).coef_)


@pytest.mark.parametrize("rule", [None, jitted(margin_rule), jitted(logistic_rule)])
def test_the_built_in_rule_and_an_njit_rule_are_compiled(rule, monkeypatch):
    monkeypatch.setattr(perceptron_run, "_interpreted", lambda *_: pytest.fail("not compiled"))
    assert ll.Perceptron(rule=rule).fit(POINTS.X, POINTS.y).score(POINTS.X, POINTS.y) == 1


def test_a_rule_that_prints_or_remembers_runs_once_for_each_visit(capsys):
    seen = []

    def printing(score, y):
        print(f"{score}", y)
        return y if y * score <= 0 else 0.0

    def remembering(score, y):
        seen.append(score)
        return y if y * score <= 0 else 0.0

    for rule in (printing, remembering):
        assert ll.Perceptron(rule=rule).fit([[1], [-2]], [1, 0]).coef_.item() == 1
    assert capsys.readouterr().out == "0.0 1.0\n-1.0 -1.0\n2.0 1.0\n-1.0 -1.0\n"
    assert seen == [0, -1, 2, -1]


def test_a_plain_rule_gives_pythons_result():
    visits, k = 0, 2

    def counting(score, y):
        nonlocal visits
        visits += 1
        return y / visits

    assert ll.Perceptron(rule=counting, epochs=2, keep="last").fit([[1], [-1]], [1, 0]).coef_ == (
        pytest.approx(1 + 1 / 2 + 1 / 3 + 1 / 4)
    )
    assert visits == 4
    assert first_update(lambda score, y: y * 10**-k) == 0.01
    assert first_update(lambda score, y, rates=(1, 2, 3): y * sum(rates[:2])) == 3


def test_a_plain_rule_gives_pythons_error():
    rates = np.ones(3)

    def unset(score, y):
        if score > 0:
            amount = y
        return amount

    with pytest.raises(IndexError):
        first_update(lambda score, y: rates[10**9] * y)
    with pytest.raises(UnboundLocalError):
        first_update(unset)


def test_an_own_derivative_is_called_as_python_for_single_samples():
    shapes, squared = [], ll.losses.SQUARED

    def derivative(scores, targets):
        shapes.append(scores.shape)
        return 2 * (scores - targets)

    loss = ll.Loss(squared.value, derivative, couples_classes=False)
    model = ll.LinearRegression(loss=loss, learning_rate=0.25, epochs=1, batch_size=1)
    assert model.fit([[1.0], [0.0]], [4, 0]).coef_ == 2 and (1, 1) in shapes


def first_update(rule):
    return next(ll.Perceptron(rule=rule).steps([[1], [-1]], [1, 0])).W.item()


@pytest.mark.parametrize(
    ("before", "edit"),
    [
        ("def rule(s, y): return 2 * y", "def rule(s, y): return 3 * y"),
        ("R = 2\ndef rule(s, y): return R * y", "R = 3"),
        ("R = np.array([2.0])\ndef rule(s, y): return R[0] * y", "R[0] = 3"),
        ("def r(): return 2\ndef rule(s, y): return r() * y", "def r(): return 3"),
        ("def rule(s, y, r=2): return r * y", "rule.__defaults__ = (3,)"),
        ("make = lambda r: lambda s, y: r * y\nrule = make(2)", "rule = make(3)"),
        ("settings.R = 2\ndef rule(s, y): return settings.R * y", "settings.R = 3"),
        ("R = 2\ndef rule(s, y): return (lambda: R)() * y", "R = 3"),
    ],
    ids=["code", "global", "array", "helper", "default", "closure", "module", "nested"],
)
def test_an_edited_rule_is_never_served_from_memory(before, edit):
    names = {"np": np, "settings": types.ModuleType("settings")}
    for code, expected in ((before, 2), (edit, 3)):
        exec(code, names)
        assert first_update(names["rule"]) == expected


def first_update_in_a_new_process(cache_folder, setup, rule="None"):
    code = f"import linlearn as ll, numba\n{setup}\n"
    code += f"print(next(ll.Perceptron(rule={rule}).steps([[1], [-1]], [1, 0])).W.item())"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache_folder)}
    return float(subprocess.check_output([sys.executable, "-B", "-c", code], env=environment))


@pytest.mark.slow
def test_an_edited_rule_is_never_served_from_the_disk(tmp_path):
    def run(rate):
        edit = f"rule = lambda score, y: {rate} * y\nimport linlearn.perceptron as chapter\n"
        edit += "chapter.perceptron_rule.__code__ = rule.__code__"
        return first_update_in_a_new_process(tmp_path, edit), len(list(tmp_path.rglob("*.nbc")))

    # The third run compiles nothing, so the cache is in use.
    assert [run(2), run(3), run(2)] == [(2, 1), (3, 2), (2, 2)]
    assert first_update_in_a_new_process(tmp_path, "", "numba.njit(lambda s, y: 4 * y)") == 4
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sets a POSIX limit")
def test_a_cache_that_cannot_be_written_or_read_stops_no_fit(tmp_path):
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    assert first_update_in_a_new_process(tmp_path, full_disk) == 1
    assert first_update_in_a_new_process(tmp_path, "") == 1
    files = list(tmp_path.rglob("*.nb[ci]"))
    assert len(files) == 2
    for path in files:
        path.write_bytes(b"")
    assert first_update_in_a_new_process(tmp_path, "") == 1


def forgets_to_return(score, y):
    if y * score <= 0:
        return y


@pytest.mark.parametrize("way", [slow(jitted), lambda rule: rule], ids=["njit", "plain"])
@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (forgets_to_return, "forgets_to_return returned None.* return 0.0"),
        (lambda s, y: np.array([y, y]), r"an array of shape \(2,\).* one number"),
        (lambda s, y: (y, y), "type tuple"),
        (lambda s, y: np.sqrt(s - 1), r"returned NaN for a sample with y·score = 0\."),
        (lambda s, y: np.inf, "returned infinity"),
        (lambda s, y: 10 * (y - s), "grow until the scores overflowed"),
    ],
)
def test_a_wrong_result_names_its_cause_and_leaves_the_model_whole(rule, cause, way):
    model = ll.Perceptron().fit(POINTS.X, POINTS.y)
    before = model.coef_.copy()
    with pytest.raises(ValueError, match=cause):
        model.set_params(rule=way(rule)).fit(POINTS.X, POINTS.y)
    assert_array_equal(model.coef_, before)


@pytest.mark.parametrize("rule", ["adam", lambda w, x, y: w])
def test_a_rule_must_take_a_score_and_a_label(rule):
    with pytest.raises(TypeError, match=r"function of \(score, y\)"):
        ll.Perceptron(rule=rule).fit(POINTS.X, POINTS.y)


@pytest.mark.parametrize("rule", [logistic_rule, jitted(logistic_rule)])
def test_nan_in_the_data_is_not_blamed_on_the_rule(rule):
    with pytest.raises(ValueError, match="X contains NaN at row 1"):
        ll.Perceptron(rule=rule).fit([[1], [np.nan]], [0, 1])


def test_each_ending_is_true_of_the_rule():
    model = ll.Perceptron(rule=margin_rule).fit(POINTS.X, POINTS.y)
    assert model.history_.reason == "separated"
    assert (POINTS.y * model.decision_function(POINTS.X)).min() > 1
    with pytest.warns(ll.ConvergenceWarning, match="no update in epoch 1, although it met 60"):
        model.set_params(rule=lambda s, y: y if y * s < 0 else 0.0).fit(POINTS.X, POINTS.y)
    assert (model.history_.reason, model.margin_) == ("stalled", None)
    model.set_params(rule=logistic_rule, epochs=20).fit(POINTS.X, POINTS.y)
    assert "had no mistake, but the rule logistic_rule still made 60" in model.history_.message


def test_an_update_that_is_no_mistake_in_words():
    model = ll.Perceptron(rule=lambda s, y: 0.5 * y if y * s <= 4 else 0.0)
    step = next(model.steps([[3, 4], [0, 0]], [1, -1], ll.LinearScorer([2, -1], 1)))
    assert str(step).splitlines() == [
        "Step 1 (epoch 1): row 0 moves the weights.",
        "  s = w·x + b = 2×3 + (−1)×4 + 1 = 3",
        "  amount = <lambda>(s, y = 1) = 0.5",
        "  w ← w + amount·x = [2, −1] + 0.5×[3, 4] = [3.5, 1]",
        "  b ← b + amount = 1 + 0.5 = 1.5",
    ]


def test_a_film_has_a_frame_for_each_update_of_the_rule(tmp_path):
    model = ll.Perceptron(rule=margin_rule)
    film = ll.plots.animate_perceptron(model, POINTS.X, POINTS.y, frames=999)
    film.save(tmp_path / "film.gif")
    updates = model.fit(POINTS.X, POINTS.y).n_updates_
    with Image.open(tmp_path / "film.gif") as gif:
        assert gif.n_frames == updates > ll.Perceptron().fit(POINTS.X, POINTS.y).n_updates_
    legend = film.figure.axes[0].get_legend()
    assert "the update's sample" in [text.get_text() for text in legend.texts]


def test_rules_can_be_searched_over():
    rules = [lambda s, y: -y, margin_rule]
    search = GridSearchCV(ll.Perceptron(epochs=9), {"rule": rules}, cv=2).fit(POINTS.X, POINTS.y)
    assert repr(search.best_estimator_) == "Perceptron(rule=margin_rule, epochs=9)"
