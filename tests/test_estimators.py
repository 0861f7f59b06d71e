"""What every model promises."""

import os
import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow
import pytest
from conftest import noisy_classes
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import RANSACRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

import linlearn as ll

pytestmark = pytest.mark.filterwarnings("ignore::linlearn.ConvergenceWarning")

MODELS = [
    ll.Perceptron(epochs=3, order="shuffle"),
    ll.LinearRegression(),
    ll.LinearRegression(batch_size=16, epochs=3),
    ll.LinearRegression(batch_size=1, epochs=2),
    ll.LinearRegression(rule="adam", epochs=9),
    ll.LogisticRegression(),
    ll.LogisticRegression(batch_size=16, epochs=3, momentum=0.5),
    ll.LinearSVM("hinge"),
    ll.LinearRegression(l1=0.01),
    ll.LinearRegression(loss="huber", delta=1.0),
    ll.LogisticRegression(l1=0.01),
    ll.LinearSVM("multiclass_hinge"),
]


@pytest.fixture(params=MODELS, ids=repr)
def model(request):
    return clone(request.param)


@parametrize_with_checks(
    [
        ll.Perceptron(),
        ll.LinearRegression(),
        ll.LinearRegression(solver="gd"),
        ll.LogisticRegression(),
        ll.LinearSVM(),
        ll.LinearSVM("hinge"),
        ll.LinearClassifier("squared"),
        ll.LinearRegression(l1=0.01),
        ll.LinearRegression(l1="cv"),
        ll.LinearRegression(l2="cv"),
        ll.LinearRegression(loss="huber"),
        ll.LinearRegression(loss="absolute"),
        ll.LogisticRegression(l1=0.01),
        ll.LinearSVM("multiclass_hinge"),
        ll.ImageVectorizer(),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@parametrize_with_checks([ll.LogisticRegression(l2="cv")])
def test_scikit_learns_checks_of_a_cross_validated_classifier(estimator, check):
    check(estimator)


@pytest.mark.slow
def test_parallel_search_in_a_pipeline_equals_the_serial_one():
    X, y = noisy_classes(40_000, 50, 3)
    pipeline, grid = make_pipeline(StandardScaler(), ll.LogisticRegression()), [1e-3, 1e3]
    search = GridSearchCV(pipeline, {"logisticregression__l2": grid}, cv=2, n_jobs=2).fit(X, y)
    assert search.best_params_ == {"logisticregression__l2": 1e-3}
    serial = cross_val_score(search.best_estimator_, X, y, cv=2).mean()
    assert search.best_score_ == pytest.approx(serial, abs=1e-4)


def test_a_pipeline_scores_with_metadata_routing_on():
    X, y = noisy_classes(60, 3, 2)
    pipeline = make_pipeline(StandardScaler(), ll.LinearSVM())
    with config_context(enable_metadata_routing=True):
        routed = cross_val_score(pipeline, X, y, error_score="raise")
    assert_array_equal(routed, cross_val_score(pipeline, X, y))


def test_watching_changes_nothing(model):
    X, y = noisy_classes(60, 3, 3)
    X.flags.writeable = y.flags.writeable = False
    state, unwatched = np.random.get_state()[1].copy(), clone(model).fit(X, y)
    for step in model.steps(X, y):
        assert_array_equal(model.scorer_.W, step.W)
        assert str(step).startswith(f"Step {step.number} ")
    assert_array_equal(model.scorer_.weights, unwatched.scorer_.weights)
    assert_allclose(model.history_.to_frame(), unwatched.history_.to_frame())
    assert_array_equal(np.random.get_state()[1], state)


def spoiled(X, value):
    X = X.copy()
    X[7, 1] = value
    return X


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda X, y: (spoiled(X, np.nan), y), "NaN at row 7, column 1"),
        (lambda X, y: (spoiled(X, -np.inf), y), "infinity at row 7, column 1"),
        (lambda X, y: (X * 1e200, y), "overflow"),
        (lambda X, y: (X, np.r_[np.nan, y[1:]]), "y contains NaN"),
        (lambda X, y: (X[:0], y[:0]), "empty"),
        (lambda X, y: (X, y[1:]), "60 rows but y has 59"),
        (lambda X, y: (X[:, 0], y), "Reshape your data"),
        (lambda X, y: (spoiled(X.astype(object), "?"), y), "only numbers"),
        (lambda X, y: (sparse.csr_array(spoiled(X, np.nan)), y), "NaN at row 7, column 1"),
    ],
)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_bad_data_names_its_cause_and_leaves_the_model_whole(model, spoil, cause, method):
    X, y = noisy_classes(60, 3, 3)
    before, rows = model.fit(X, y).scorer_.weights.copy(), len(model.history_)
    with pytest.raises((ValueError, TypeError), match=cause):
        getattr(model, method)(*spoil(X, y))
    assert_array_equal(model.scorer_.weights, before)
    assert len(model.history_) == rows


def test_an_abandoned_run_can_be_resumed_but_not_streamed_onto():
    X, y, model = [[1], [2]], [2, 4], ll.LinearRegression(learning_rate=0.1, epochs=1)
    next(model.steps(X, y))
    with pytest.raises(ValueError, match="unfinished"):
        model.partial_fit(X, y)
    assert model.fit(X, y, init=model).history_.loss[0] == pytest.approx(1.06)


def test_a_watched_fit_that_fails_leaves_the_model_whole():
    model = ll.LinearRegression().fit([[1], [2]], [2, 4]).set_params(learning_rate=1.0)
    with pytest.raises(ll.DivergenceError):
        list(model.steps([[1], [2]], [5, 0]))
    assert model.coef_ == pytest.approx([2])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ll.Perceptron().predict([[1]]), "not fitted"),
        (lambda: ll.Perceptron().fit([[1], [2]], [1, 1]), "only one class"),
        (lambda: ll.Perceptron().fit([[1], [2]], ["a", None]), "missing label"),
        (lambda: ll.Perceptron().fit([[1], [2]], ["a", np.nan]), "missing label"),
        (lambda: ll.Perceptron(order="random").fit([[1], [2]], [0, 1]), "order must be one of"),
        (lambda: ll.LinearSVM(l2=-1).fit([[1], [2]], [0, 1]), "l2 must be"),
        (lambda: ll.LinearSVM(patience=2).fit([[1], [2]], [0, 1]), "validation="),
        (lambda: ll.LinearSVM().fit([[1], [2]], [0, 1]).score([[1]], ["0"]), "not among"),
        (lambda: ll.LinearSVM().fit([[1], [2]], [0, 1]).partial_fit([[1]], [2]), "not among"),
        (lambda: ll.LinearRegression().fit([[1], [2]], [0, 1]).predict([[1, 2]]), "2 features"),
        (
            lambda: ll.LinearRegression().fit(np.broadcast_to(0, (20_000,) * 2), range(20_000)),
            "at most",
        ),
    ],
)
def test_misuse_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_columns_are_matched_by_name(model):
    X, y = noisy_classes(60, 3, 2)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    expected = model.fit(frame, y).predict(X)
    assert_allclose(model.predict(frame[["c", "a", "b"]]), expected)
    shares = model.explain(frame.iloc[0, ::-1]).to_frame()
    assert shares["c"].item() == pytest.approx(model.scorer_.W[0, 2] * X[0, 2])
    with pytest.raises(ValueError, match=r"Missing: \['a'\]. Not seen in fit: \['z'\]"):
        model.predict(frame.rename(columns={"a": "z"}))


def test_numbered_columns_are_not_misread_either():
    frame = pd.DataFrame([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])
    model = ll.LinearRegression().fit(frame, [1, 10, 11])
    assert_allclose(model.predict(frame[[1, 0]]), [1, 10, 11])


def test_a_model_prints_as_an_equation_with_its_names_as_text():
    X = pd.DataFrame({"<b>TV": [0, 1, 0, 2], "radio": [0, 0, 1, 2]})
    model = ll.LinearRegression().fit(X, (X @ [0.04581, -0.1887] + 2.941).rename("sales"))
    assert "sales = 0.04581·<b>TV − 0.1887·radio + 2.941" in str(model)
    assert "0.04581·&lt;b&gt;TV" in model._repr_html_()


def test_r_squared_is_scikit_learns(rng):
    X, Y, weight = rng.normal(size=(30, 2)), rng.normal(size=(30, 3)), rng.random(30)
    model = ll.LinearRegression().fit(X, Y)
    expected = r2_score(Y, model.predict(X), sample_weight=weight)
    assert model.score(X, Y, weight) == pytest.approx(expected)


def test_a_long_history_is_thinned_and_keeps_its_ends():
    model = ll.LinearRegression(learning_rate=1e-6, epochs=10_001).fit([[1], [2]], [2, 4])
    epochs = model.history_.epoch
    assert len(epochs) <= 4097 and (epochs[0], epochs[-1]) == (0, 10_001)
    assert len(set(np.diff(epochs[:-1]))) == 1
    assert_array_equal(model.history_.weights[-1], model.scorer_.weights)


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        lambda: ll.Perceptron(epochs=1),
        ll.LinearRegression,
        ll.LogisticRegression,
        lambda: ll.LinearSVM(batch_size=256, epochs=1),
    ],
)
def test_a_memory_map_is_never_loaded_whole(tmp_path, rng, make):
    np.save(tmp_path / "X.npy", rng.integers(0, 256, (400_000, 200), np.uint8))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    y = (X[:, 0] + rng.normal(size=len(X)) * 60 > 128).astype(float)
    make().fit(X[:9000], y[:9000])  # imports and compiles

    with threadpool_limits(2):  # each thread holds a block
        tracemalloc.start()
        make().fit(X, y).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < X.nbytes / 4


def python(code, **options):
    return subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, **options
    )


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "model", ["Perceptron(epochs=10**9)", "LogisticRegression(learning_rate=1e-3, epochs=10**9)"]
)
def test_ctrl_c_stops_an_endless_fit(model):
    process = python(
        "import signal, numpy as np, linlearn as ll\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"X = np.random.rand(99_000, 99); y = np.arange(99_000) % 5; model = ll.{model}\n"
        "ll.Perceptron().fit(X[:2], y[:2])\n"  # so that the signal meets training, not the compiler
        "try: print(flush=True); model.fit(X, y)\n"
        "except KeyboardInterrupt: print(hasattr(model, 'scorer_'))"
    )
    process.stdout.readline()
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    try:
        assert process.communicate(timeout=60)[0] == "False\n"
    finally:
        process.kill()


@pytest.mark.slow
@pytest.mark.parametrize(
    "environment",
    # The second leaves Numba nowhere to write its cache, as in a read-only install.
    [{"NUMBA_DISABLE_JIT": "1"}, {"NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator"}],
)
def test_the_per_sample_loops_run_uncompiled_and_uncached(environment):
    code = (
        "import linlearn as ll; X = [[-1.0], [1.0]]\n"
        "for m in ll.Perceptron(), ll.LinearSVM(l2=0, learning_rate=0.1, batch_size=1, epochs=3):\n"
        "    print(m.fit(X, [0, 1]).predict(X))"
    )
    assert python(code, env=os.environ | environment).communicate()[0] == "[0 1]\n[0 1]\n"


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_in_a_terminal(monkeypatch, capsys, terminal):
    monkeypatch.setattr("linlearn.training.progress.PATIENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    ll.LinearRegression(solver="gd").fit([[1], [2]], [2, 4])
    assert ("epochs" in capsys.readouterr().err) == terminal


def test_a_target_that_hardly_repeats_is_not_taken_for_classes(rng):
    X = rng.normal(size=(40, 2))
    for X_any, y in [
        (X, np.arange(40)),
        (X[:9], rng.integers(9999, size=9)),
        load_diabetes(return_X_y=True),
    ]:
        with pytest.raises(ValueError, match=r"LinearRegression; or choose another target"):
            ll.LogisticRegression().fit(X_any, y)
    with pytest.warns(UserWarning, match="If it is an ID"):
        assert len(ll.LogisticRegression().fit(X, np.arange(40).astype(str)).classes_) == 40
    assert len(ll.LogisticRegression().fit(X[:10], np.arange(10)).classes_) == 10


@pytest.mark.parametrize(
    ("trained", "scored"),
    [
        (["lo", "hi"], ["lo.", "hi."]),
        (["lo", "hi"], ["Lo", "Lo"]),
        ([0, 1], [-1, 1]),
        ([0, 1], ["a", "b"]),
    ],
)
def test_labels_written_another_way_are_not_scored(trained, scored):
    model = ll.LogisticRegression().fit([[0], [1]], trained)
    with pytest.raises(ValueError, match="not among") as error:
        model.score([[0], [1]], scored)
    assert repr(trained[0]) in str(error.value) and repr(scored[0]) in str(error.value)


def test_a_class_left_out_of_training_counts_as_a_mistake():
    model = ll.LogisticRegression().fit([[0], [1]], ["a", "b"])
    with pytest.warns(UserWarning, match="never saw"):
        assert model.score([[0], [1], [1], [0]], ["a", "b", "c", "a"]) == 0.75


def test_routed_weights_are_used_or_refused(rng):
    (X, y), weight = noisy_classes(60, 3, 2), rng.integers(0, 4, 60)
    repeated = ll.LogisticRegression().fit(X.repeat(weight, axis=0), y.repeat(weight))
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        pipeline = make_pipeline(scaler, ll.LogisticRegression()).fit(X, y, sample_weight=weight)
        assert_allclose(pipeline.predict_proba(X), repeated.predict_proba(X), atol=1e-7)
        assert pipeline.score(X, y, sample_weight=weight) == repeated.score(X, y, weight)
        with pytest.raises(ValueError, match="sample_weight"):
            make_pipeline(scaler, ll.Perceptron()).fit(X, y, sample_weight=weight)


@pytest.mark.parametrize("settings", [{}, {"batch_size": 4}])
def test_ransac_finds_the_line_among_outliers(tmp_path, rng, settings):
    X = rng.normal(size=(100, 1))
    y = 2 * X[:, 0] + 1 + 50 * (np.arange(100) < 10)
    ransac = RANSACRegressor(ll.LinearRegression(**settings), min_samples=10, random_state=0)
    ll.save(ransac.fit(X, y).estimator_, tmp_path / "line.npz")
    assert_allclose(ll.load(tmp_path / "line.npz").scorer_.weights, [[1, 2]], atol=1e-6)


@pytest.mark.parametrize("name", ["filled", "mask", "tocsr", "columns", "column_names", "name"])
def test_a_column_may_have_any_name(name):
    frame = pd.DataFrame({name: [1.0, 0.0, 1.0], "other": [0.0, 1.0, 1.0]})
    model = ll.LinearRegression().fit(frame, [1, 10, 11])
    assert_allclose(model.predict(frame.iloc[:, ::-1]), [1, 10, 11])
    assert model.scorer_.predict(frame.iloc[0, ::-1]) == pytest.approx(1)


def test_an_arrow_table_is_matched_by_name():
    table = pyarrow.table({"a": [1.0, 0.0, 1.0], "b": [0.0, 1.0, 1.0]})
    model = ll.LinearRegression().fit(table, [1, 10, 11])
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert_allclose(model.predict(table.select(["b", "a"])), [1, 10, 11])


def test_bagging_a_perceptron_with_routing_on():
    X, y = noisy_classes(60, 3, 2)
    bagging = BaggingClassifier(ll.Perceptron(epochs=3), 3, random_state=0)
    expected = bagging.fit(X, y).predict(X)
    with config_context(enable_metadata_routing=True):
        assert_array_equal(bagging.fit(X, y).predict(X), expected)


def test_selecting_from_a_lasso_keeps_every_weight_that_is_not_zero(rng):
    X = rng.normal(size=(80, 5))
    lasso, y = ll.LinearRegression(l1=0.1), X @ [100, 1, 0, 0.5, 0]
    assert SelectFromModel(lasso).fit(X, y).get_support().tolist() == [1, 1, 0, 1, 0]
