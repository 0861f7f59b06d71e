import datetime
import enum
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import noisy_classes
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, train_test_split

import linlearn as ll

pytestmark = pytest.mark.filterwarnings("ignore::linlearn.ConvergenceWarning")
VERSION_1 = Path(__file__).parent / "version-1" / "perceptron.npz"
# The rows on which the other stored models were trained.
SIX_X, SIX_Y = np.array([[0, 10], [1, 30], [2, 20], [3, 60], [4, 40], [5, 50]]), [0, 0, 1, 0, 1, 1]


@pytest.fixture
def again(tmp_path):
    def again(model):
        ll.save(model, tmp_path / "model")
        return ll.load(tmp_path / "model")

    return again


@pytest.mark.parametrize(
    "model",
    [
        ll.Perceptron(epochs=5, order="shuffle"),
        ll.LinearRegression(l2=np.float32(0.5)),
        ll.LogisticRegression(class_weight={np.int64(1): 2.0}),
        ll.LinearSVM("hinge", batch_size=8, epochs=3),
        ll.LinearClassifier(ll.losses.SQUARED),
        ll.LinearRegression(rule="adam", batch_size=8, epochs=3),
        ll.LogisticRegression(fit_intercept=False),
    ],
    ids=repr,
)
def test_a_model_comes_back_whole(again, model):
    X, y = noisy_classes(50, 3, 3)
    X = pd.DataFrame(X, columns=["$a$", "<b>", "ü\n"])
    model = clone(model).fit(X, y, validation=(X[:9], y[:9]))
    loaded = again(model)
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    assert (str(loaded.scorer_), str(loaded.history_)) == (str(model.scorer_), str(model.history_))
    reordered = X.iloc[:, ::-1]
    assert_array_equal(loaded.predict(reordered), model.predict(reordered), strict=True)
    assert loaded.history_.to_frame().equals(model.history_.to_frame())
    assert_array_equal(loaded.history_.weights, model.history_.weights)
    assert_array_equal(loaded.partial_fit(X, y).coef_, model.partial_fit(X, y).coef_)


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "ü"],
        [True, False],
        np.array([1, 2], "u1"),
        [0.5, 1.5],
        [b"a", b"b"],
        pd.Series(["a", "b"]),
        np.array([1, "1"], object),
        np.array(["2020", "2021"], "M8[Y]"),
        [datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)],
        [datetime.datetime(2020, 1, 1, hour, tzinfo=datetime.UTC) for hour in (1, 2)],
        [datetime.time(9), datetime.time(17, 30)],
    ],
    ids=str,
)
def test_labels_keep_their_types(again, labels):
    model = ll.Perceptron().fit([[-1.0], [1.0]], labels)
    assert_array_equal(again(model).predict([[-1], [1]]), np.asarray(labels), strict=True)
    assert again(model).margin_ == model.margin_
    assert_array_equal(again(model.scorer_).labels, model.classes_, strict=True)


def test_a_loaded_model_labels_a_photo_from_its_path(again, tmp_path):
    paths = [tmp_path / f"{shade}.png" for shade in range(0, 256, 32)]
    for path in paths:
        Image.new("L", (9, 7), int(path.stem)).save(path)
    X, y = ll.images_to_matrix(paths, (3, 2), invert=True), ["dark"] * 4 + ["light"] * 4
    X, _, y, _ = train_test_split(X, y, random_state=0)
    loaded = again(ll.LogisticRegression().fit(X, y))
    assert (loaded.predict(paths[0]), loaded.predict(str(paths[-1]))) == ("dark", "light")
    assert loaded.predict_proba(paths[:3]).shape == (3, 2)


def test_a_students_loss_is_saved_by_name(again):
    X, y = noisy_classes(50, 3, 2)
    model = ll.LinearClassifier(ll.Loss(lambda s, y: (s - y) ** 2, lambda s, y: 2 * (s - y))).fit(
        X, y
    )
    assert_array_equal(again(again(model)).predict(X), model.predict(X))
    with pytest.raises(ValueError, match="saved by name only"):
        again(model).fit(X, y)


def test_version_1_still_opens():
    """A perceptron on two grey pixels, checkable by hand: w = [0, 200] − [200, 0], b = −1 + 1."""
    model = ll.load(VERSION_1)
    assert_allclose(model.scorer_.weights, [[0, -200, 200]])
    assert model.predict(Image.fromarray(np.array([[9, 90]], np.uint8))) == "right"
    assert (model.epochs, model.n_updates_, model.history_.mistakes.tolist()) == (5, 2, [2, 2, 0])
    assert (model.history_.reason, model.scorer_.recipe) == ("separated", ll.Recipe((2, 1), True))


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def disk_full(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    ll.save(ll.LinearScorer([7.0], 0), path := tmp_path / "model.npz")
    with pytest.raises(TypeError, match="without pickle"):
        ll.save(ll.LinearScorer([1.0], 0, list(enum.Enum("Pet", ["CAT", "DOG"]))), path)
    with pytest.raises(ValueError, match="not fitted"):
        ll.save(ll.Perceptron(), path)
    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(OSError, match="No space"):
        ll.save(ll.LinearScorer([1.0], 0), path)
    assert (ll.load(path).W.item(), list(tmp_path.iterdir())) == (7, [path])


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


def test_foreign_newer_and_pickled_files_are_refused(tmp_path):
    arrays, path = dict(np.load(VERSION_1)), tmp_path / "other.npz"
    newer = json.dumps(json.loads(arrays["meta"].tobytes()) | {"version": 99}).encode()
    for content, cause in [
        ({"W": np.ones(3)}, "not a linlearn model"),
        (arrays | {"meta": np.frombuffer(newer, "u1")}, "version 99.*Upgrade"),
        (arrays | {"labels": np.array([Trap(), Trap()])}, "damaged"),
    ]:
        np.savez(path, **content)
        with pytest.raises(ValueError, match=cause):
            ll.load(path)
    with pytest.raises(ValueError, match="not a linlearn model"):
        ll.load(__file__)


@settings(max_examples=500)
@given(st.integers(0, VERSION_1.stat().st_size - 1), st.integers(0, 255))
def test_cut_or_altered_bytes_give_the_same_model_or_a_clear_error(tmp_path_factory, k, flip):
    content, path = VERSION_1.read_bytes(), tmp_path_factory.getbasetemp() / "damaged.npz"
    path.write_bytes(content[:k] + (bytes([content[k] ^ flip]) + content[k + 1 :] if flip else b""))
    try:
        loaded = ll.load(path)
    except ValueError as error:
        assert str(error).startswith(f"Cannot load {path}: ")
    else:
        whole = ll.load(VERSION_1)
        assert (str(loaded), loaded.margin_) == (str(whole), whole.margin_)
        assert_array_equal(loaded.history_.weights, whole.history_.weights)


@pytest.mark.parametrize(
    "kind", ["logistic", "svm", "classifier", "regression", "mini-batch-regression"]
)
def test_version_1_of_every_kind_opens_whole_and_trains_on(again, kind):
    path = VERSION_1.with_stem(kind)
    model, stored = again(ll.load(path)), np.load(path)
    history = json.loads(stored["meta"].tobytes())["history"]
    assert_array_equal(model.scorer_.weights, stored["weights"])
    assert model.history_.to_frame()["loss"].tolist() == [
        row[2] for row in history["rows"]["items"]
    ]
    assert model.history_.message == history["message"]
    model.partial_fit(SIX_X, SIX_Y)
    assert len(model.history_) == len(history["rows"]["items"]) + 1
    assert_allclose(model.scorer_.weights, stored["weights"], atol=0.3)


def test_a_version_1_scorer_opens():
    scorer = ll.load(VERSION_1.with_stem("scorer"))
    assert (scorer.scores([1, 1]).tolist(), scorer.predict([1, 1])) == ([8, 13], "b")


def test_a_version_1_perceptron_goes_on_averaging():
    model = ll.load(VERSION_1.with_stem("averaged-perceptron"))  # after three epochs
    with_a_fourth = ll.Perceptron(epochs=4, keep="average").fit(SIX_X, SIX_Y)
    assert_allclose(model.partial_fit(SIX_X, SIX_Y).coef_, with_a_fourth.coef_)


def test_a_version_1_regression_still_knows_its_rows():
    model, other_y = ll.load(VERSION_1.with_stem("regression")), [3, 1, 4, 1, 5, 9]
    both = np.linalg.lstsq(np.c_[np.ones(12), np.tile(SIX_X, (2, 1))], SIX_Y + other_y)[0]
    assert_allclose(model.partial_fit(SIX_X, other_y).scorer_.weights[0], both)


def test_a_version_2_stream_goes_on_as_if_it_had_not_been_saved():
    model = ll.load(VERSION_1.parent.with_name("version-2") / "logistic-stream.npz")
    unbroken = ll.LogisticRegression()
    for _ in range(9):  # the file was saved after eight
        unbroken.partial_fit(SIX_X, SIX_Y)
    assert_allclose(model.partial_fit(SIX_X, SIX_Y).coef_, unbroken.coef_)


def margin_rule(score, y):
    return y if y * score <= 1 else 0.0


def sign_step(w, gradient, rate, memory):
    memory["steps"] = memory.get("steps", 0) + 1
    return w - rate / memory["steps"] * np.sign(gradient)


@pytest.mark.parametrize(
    "model",
    [
        ll.Perceptron(rule=margin_rule, epochs=3),
        ll.LinearRegression(rule=sign_step, epochs=3),
        ll.LinearSVM(rule=sign_step, epochs=3, batch_size=8),
    ],
    ids=repr,
)
def test_a_students_rule_is_saved_by_name(again, model):
    X, y = noisy_classes(50, 3, 2)
    model = clone(model).fit(X, y)
    loaded = again(again(model))
    assert (str(loaded), loaded.predict(X).tolist()) == (str(model), model.predict(X).tolist())
    with pytest.raises(ValueError, match=f"{model.rule.__name__}, was saved by name only"):
        loaded.partial_fit(X, y)
    loaded.set_params(rule=model.rule)
    assert_array_equal(loaded.partial_fit(X, y).coef_, model.partial_fit(X, y).coef_)


@pytest.mark.parametrize(
    ("name", "feature_map", "X"),
    [
        (
            "table",
            [ll.Standardize(), ll.Polynomial()],
            pd.DataFrame(
                {
                    "age": [20, None, 40, 50, 25, 35, 60, 45],
                    "town": ["Ulm", "Bonn", None, "Jena", "Ulm", "Bonn", "Jena", "Ulm"],
                }
            ),
        ),
        (
            "pictures",
            ll.HOG(4, 4, 2) + ll.ColorHistogram(2),
            (np.arange(4 * 192).reshape(4, 192) ** 2 % 251).astype(np.uint8),
        ),
    ],
)
def test_version_3_opens_with_its_features(name, feature_map, X):
    model = ll.load(VERSION_1.parent.with_name("version-3") / f"{name}.npz")
    assert repr(model) == repr(ll.LinearRegression(l2=0.1, feature_map=feature_map))
    # The file holds the ridge regression of 0, 1, 2, … on the features that it makes.
    ridge = Ridge(0.1 * len(X) / 2).fit(features := model.features(X), range(len(X)))
    assert_allclose(model.coef_, ridge.coef_, atol=1e-9)
    assert_allclose(model.predict(X), ridge.predict(features), atol=1e-9)


@pytest.mark.filterwarnings("ignore:Column")
@pytest.mark.parametrize("name", ["table-ridge", "table-polynomial", "table-no-bias"])
def test_a_version_4_table_model_gives_the_scores_that_it_gave(again, name):
    """Its rows hold a new level and new missing values, for which it used the baseline."""
    folder = VERSION_1.parent.with_name("version-4")
    known = json.loads((folder / "table-scores.json").read_text())
    model = ll.load(folder / f"{name}.npz")
    for each in (model, again(model)):
        assert_allclose(each.scorer_.scores(known["rows"])[:, 0], known[name], atol=1e-12)
    if name == "table-ridge":  # the same rows once more leave the optimum where it is
        model.partial_fit(pd.DataFrame(known["rows"][:8]), known["y"])
        assert_allclose(model.predict(known["rows"][:8]), known[name][:8])


VERSION_4 = {
    "lasso": ll.LinearRegression(l1="cv", cv=3),
    "huber": ll.LinearRegression(loss="huber", l2=0.1),
    "svm": ll.LinearSVM("multiclass_hinge", l2="cv", cv=2),
}


@pytest.mark.parametrize("name", VERSION_4)
def test_version_4_keeps_what_fit_chose(again, name):
    fresh = clone(VERSION_4[name]).fit(SIX_X, SIX_Y)
    for model in (again(fresh), ll.load(VERSION_1.parent.with_name("version-4") / f"{name}.npz")):
        assert repr(model) == repr(fresh)
        assert_allclose(model.scorer_.weights, fresh.scorer_.weights, atol=1e-5)
        for found in ("l1_", "l2_", "delta_", "support_"):
            assert_allclose(getattr(model, found, -1), getattr(fresh, found, -1), rtol=1e-5)
        if name != "huber":
            assert repr(model.path_) == repr(fresh.path_)
            assert_allclose(model.path_.errors, fresh.path_.errors, atol=1e-3)


@pytest.mark.parametrize("cv", [KFold(3), list(KFold(3).split(SIX_X))])
def test_own_folds_are_saved_by_name(again, cv):
    model = ll.LinearRegression(l2="cv", cv=cv).fit(SIX_X, SIX_Y)
    loaded = again(again(model))
    assert_array_equal(loaded.path_.W, model.path_.W)
    with pytest.raises(ValueError, match=r"set_params\(cv=…\)"):
        loaded.fit(SIX_X, SIX_Y)
