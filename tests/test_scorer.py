import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import linlearn as ll

ANIMALS = ["dog", "cat", "panda"]


@pytest.mark.parametrize(
    ("seed", "scores", "label"),
    [(1, [7963.93, -2930.99, 3362.47], "dog"), (2020, [-4217.35, 6197.59, 9767.76], "panda")],
)
def test_the_beagle_lesson(data, seed, scores, label):
    scorer, x = ll.LinearScorer.random(ANIMALS, 3072, seed), ll.image_to_vector(data / "beagle.png")
    assert_allclose(scorer.scores(x), scores, atol=0.005)
    assert scorer.predict(x) == label


def test_random_draws_as_numpy_does_without_touching_its_state():
    np.random.seed(7)
    scorer = ll.LinearScorer.random(ANIMALS, 5, seed=7)
    assert_array_equal(scorer.W, np.random.randn(3, 5))
    assert_array_equal(scorer.b, np.random.randn(3))


@given(st.integers(1, 6), st.integers(1, 9), st.sampled_from(["u1", "i8", "f4", "f8", "?"]))
def test_scores_equal_a_naive_loop(outputs, d, dtype):
    rng = np.random.default_rng(d)
    W, b = rng.integers(-255, 255, (outputs, d)), rng.integers(-9, 9, outputs)
    X = rng.integers(0, 256, (4, d)).astype(dtype)
    naive = [[sum(int(p) * int(q) for p, q in zip(w, x)) + c for w, c in zip(W, b)] for x in X]
    scorer = ll.LinearScorer(W, b)
    assert_array_equal(scorer.scores(X), naive)
    assert_array_equal(scorer.scores(X[1]), naive[1])
    assert_array_equal(scorer.explain(X).scores, naive)


@pytest.mark.parametrize("outputs", [1, 3])
def test_close_calls_on_many_pixels_are_decided_in_float64(rng, outputs):
    X = rng.integers(0, 256, (6000, 400), np.uint8)
    X[:, 1] = X[:, 0]
    W = rng.normal(size=(outputs, 400)) * 1e-9 + np.r_[1, -1, np.zeros(398)] + (outputs > 1)
    scores = X @ W.T
    expected = scores.argmax(axis=1) if outputs > 1 else np.where(scores[:, 0] > 0, 1, -1)
    assert len(set(expected)) > 1
    assert_array_equal(ll.LinearScorer(W, np.zeros(outputs)).predict(X), expected)


def test_a_score_of_zero_is_the_negative_class():
    assert ll.LinearScorer([1, -1], 0).predict([[2, 2], [3, 2]]).tolist() == [-1, 1]


def test_explain_names_each_share():
    scorer = ll.LinearScorer([2, -3], 1, outputs=["y"], feature_names=["a", "b"])
    explanation = scorer.explain(pd.Series({"b": 10, "a": 1}))
    assert str(explanation) == "y: −27 = −30 (b) + 2 (a) + 1 (bias)"
    assert explanation.to_frame().loc["y"].to_dict() == {"a": 2, "b": -30}


def test_weights_are_a_copy_that_can_be_stepped_by_hand():
    W = np.ones((1, 2))
    scorer = ll.LinearScorer(W, [0])
    scorer.W -= 0.5
    assert scorer.scores([2, 2]) == [2]
    assert (W == 1).all()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ll.LinearScorer(np.ones((5, 3)), np.ones(3)), "transposed"),
        (lambda: ll.LinearScorer(np.ones((3, 5)), np.ones(3), ["a", "b"]), "3 labels"),
        (lambda: ll.LinearScorer([np.nan], 0), "NaN"),
        (lambda: ll.LinearScorer([1, 0], 0).scores([1, np.inf]), "infinity at row 0, column 1"),
        (lambda: ll.LinearScorer([1, 2], 0).scores([[1, 2, 3]]), "3 features"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_the_label_is_drawn_on_a_copy():
    picture = np.zeros((60, 200, 3), np.uint8)
    expected = cv2.putText(picture.copy(), "Label: dog", (10, 30), 0, 0.9, (0, 255, 0), 2)
    assert_array_equal(ll.draw_label(picture, "dog"), expected)
    assert expected.any() and not picture.any()
    picture[..., 0] = 200
    assert ll.draw_label(picture, "dog", rgb=True)[-1, -1].tolist() == [0, 0, 200]


def test_a_scorers_loss_whether_two_classes_share_a_score_or_not():
    X, y = [[1.0], [-2.0]], ["b", "b"]
    shared, apart = (
        ll.LinearScorer([1], 0, ["a", "b"]),
        ll.LinearScorer([[3], [2]], [0, 0], ["b", "a"]),
    )
    for scorer in (shared, apart):
        assert scorer.loss(X, y) == pytest.approx(np.logaddexp(0, [-1, 2]).mean())
        assert scorer.loss(X, y, "multiclass_hinge") == 1.5
        assert scorer.accuracy(X, y) == 0.5
    assert shared.loss(X, y, ll.losses.PERCEPTRON) == 1
    with pytest.raises(ValueError, match="'c' is not among"):
        shared.loss(X, ["a", "c"])
    with pytest.raises(ValueError, match="must be one of"):
        shared.loss(X, y, "absolute")


def test_the_loss_of_a_regressions_scorer():
    crops = ll.datasets.load_crops()
    W = [[-0.2531, 1.7432, -0.3501], [0.6592, 0.7444, 1.1021]]
    scorer = ll.LinearScorer(W, [-0.0525, 0.0095], outputs=["mango", "lychee"])
    X, Y = np.asarray(crops.X), np.asarray(crops.y)
    assert scorer.loss(X, Y) == pytest.approx(81_784.99, rel=1e-4)
    assert scorer.loss(X[0], Y[0], "absolute") == np.abs(scorer.scores(X[0]) - Y[0]).mean()
    with pytest.raises(ValueError, match="no labels"):
        scorer.accuracy(X, Y)
