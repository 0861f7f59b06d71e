"""The examples and the notebook, with no display and no real data."""

import re
import runpy
import sys

import cv2
import nbformat
import numpy as np
import pytest
import statsmodels.api as sm
from conftest import ROOT, frames_of
from nbclient import NotebookClient
from PIL import Image
from sklearn import datasets, linear_model

import linlearn as ll

pytestmark = pytest.mark.slow
FIGURES = {
    "tour": "scorer.png perceptron-digits.png crops.png",
    "pictures_as_vectors": "vectors.png",
    "score_picture": "scorer.png",
    "perceptron_digits": "perceptron-digits.png",
    "crop_yields": "crops.png",
    "handwriting": "perceptron.gif handwriting.png",
    "no_line": "pocket.png xor.png",
    "learning_rate": "rates.png descent.gif fit.png",
    "softmax_and_svm": "losses.png mistakes.png weights.gif",
    "overfitting": "overfitting.png",
    "own_loss": "own-loss.png",
    "animals": "confusion.png edge-weights.png photos.npz",
    "table": "table.png table-weights.png table.npz",
    "lasso_path": "lasso-path.png ridge-path.png",
    "how_sure": "bands.png robust.png",
    "probabilities": "probabilities.png thresholds.png sigmoid.gif",
    "learning_from_data": "",
    "playground": "",
    "least_squares": "least-squares.png",
    "interaction": "interaction.png",
    "own_loop": "own-loop.png",
}
DECAY = "".join(
    f"weight decay, λ = {decay}: {inside} of 35, {outside} of 250\n"
    for decay, inside, outside in [(0, 1, 21), (0.001, 1, 20), (0.1, 1, 14), (1000, 13, 109)]
)


@pytest.fixture
def example(desk, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.syspath_prepend(ROOT / "examples")
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def numbers(printed, pattern):
    """What stands at each # of the pattern, at its first place in the output."""
    number = r" *([-+] ?[\d.,]*\d|[\d.,]*\d(?:e-\d+)?)"
    found = re.search(re.escape(pattern).replace(r"\#", number), printed.replace("−", "-"))
    assert found, f"{pattern!r} is not in:\n{printed}"
    return [float(re.sub("[ ,]", "", each)) for each in found.groups()]


def photo(name):
    path = next(path for path in datasets.load_sample_images().filenames if name in path)
    return cv2.resize(cv2.imread(path), (32, 32)).ravel()


def diabetes():
    return datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)


# What each example must print. Numbers are worked out again without linlearn, or come from the
# published lesson. Where a number is the result of a whole experiment, its lesson must hold.


def score_picture(printed):
    draws = np.random.RandomState(1)
    scores = draws.randn(3, 3072) @ photo("flower") + draws.randn(3)
    assert numbers(printed, "dog:#\n    cat:#\n  panda:#") == pytest.approx(scores, abs=0.006)
    assert f"The highest wins: {['dog', 'cat', 'panda'][scores.argmax()]}." in printed


def perceptron_digits(printed):
    (updates,) = numbers(printed, "had no mistake, after # updates")
    assert printed.count(" was wrong, in epoch") == updates > 1
    assert "update 1: picture 0 was wrong" in printed  # zero weights get every sample wrong
    right, unseen = numbers(printed, "it gets # of # right")
    assert right >= 0.98 * unseen


def crop_yields(printed):
    for published in ("loss = 81784.99", "loss now = 43232.02", "learning_rate < 4.75e-05"):
        assert published in printed
    assert "After 101 epochs the loss is 15,452.19; the optimum is 34.28445." in printed
    assert "the loss is 34.28445; the optimum is 34.28445." in printed


def tour(printed):
    for lesson in (score_picture, perceptron_digits, crop_yields):
        lesson(printed)


def pictures_as_vectors(printed):
    assert numbers(printed, "blue, green and red [#,#,#]") == photo("china")[:3].tolist()


def handwriting(printed):
    assert "The perceptron reads a 0." in printed


def no_line(printed):
    assert numbers(printed, "'last': #%") < numbers(printed, "'pocket': #%")
    assert numbers(printed, "the pocket's line: #%")[0] < 80 and "x1²: 100% right" in printed


def learning_rate(printed):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 4, 40)
    line = np.polyfit(x, 2 * x + 3 + rng.normal(size=40), 1)
    assert numbers(printed, "y = #·x0 #") == pytest.approx(line, rel=1e-3)


def softmax_and_svm(printed):
    assert min(numbers(printed, "SVM(): #%") + numbers(printed, "Regression(): #%")) > 95
    chances = np.fromstring(re.search(r"digit: \[(.*)\]", printed)[1], sep=" ")
    assert len(chances) == 10 and chances.sum() == pytest.approx(1, abs=0.005)


def overfitting(printed):
    assert numbers(printed, "stopped early: #%")[0] > numbers(printed, "2,000 epochs: #%")[0] + 5


def own_loss(printed):
    assert numbers(printed, "right, to within #")[0] < 1e-6
    assert 0 < numbers(printed, "The gradient vanished at a loss of #")[0] < 1  # e⁰ at the start


def animals(printed):
    china, china_as_flower, flower_as_china, flower = numbers(printed, "china# #\nflower# #")
    share = (china + flower) / (china + china_as_flower + flower_as_china + flower)
    assert numbers(printed, "#% of the others right") == [round(100 * share)] and share > 0.8


def table(printed):
    curved, straight = map(float, re.findall(r"R² on the other rows: (\S+)", printed))
    assert curved > straight > 0.8
    assert numbers(printed, "#·age²") == pytest.approx([3], rel=0.1)  # as it was simulated


def lasso_path(printed):
    X, y = diabetes()
    Z = (X - X.mean()) / X.std(ddof=0)
    swept = linear_model.Lasso(5, max_iter=1)
    with pytest.warns(match="did not converge"):
        swept.fit(Z, y)
    assert numbers(printed, "W = [#,#,#, …]") == pytest.approx(swept.coef_[:3], rel=1e-6)


def how_sure(printed):
    X, y = diabetes()
    fit = sm.OLS(y[:40], sm.add_constant(X.bmi[:40])).fit()
    expected = [fit.params.bmi, fit.bse.bmi, fit.tvalues.bmi]
    assert numbers(printed, "\nbmi# # #") == pytest.approx(expected, rel=1e-3)


def probabilities(printed):
    assert 85 < numbers(printed, "#% of the other tumours")[0] < 95


def learning_from_data(printed):
    answers = re.findall(r"\d+\.\d+", re.sub(r"\(.* s\)", "", printed))
    published = [10, 0.11, 110, 0.013, 0.039, 0.049, 5]
    assert [*map(float, answers)] == pytest.approx(published, rel=0.15)


def playground(printed):
    import matplotlib.pyplot as plt

    assert "60 points" in printed and plt.gcf().axes[0].get_xlabel() == "x0"


def least_squares(printed):
    X, y = diabetes()
    assert numbers(printed, "= #·bmi #") == pytest.approx(np.polyfit(X.bmi, y, 1), rel=1e-3)


def interaction(printed):
    slopes = numbers(printed.split("baselines")[1], "= #·age #·smoker=yes #·age·(smoker=yes)")
    assert slopes[::2] == pytest.approx([100, 200], rel=0.1)  # as they were simulated


def own_loop(printed):
    assert "Update 1 is the first that differs." in printed
    assert "Likely slip (bias from updated weights)" in printed


@pytest.mark.parametrize(
    "name", sorted({p.stem for p in (ROOT / "examples").glob("*.py")} - {"common"})
)
def test_an_example_prints_the_right_answers_and_draws_its_figures(name, example, desk):
    globals()[name](example(name))
    for path in (desk / "output" / each for each in FIGURES[name].split()):
        if path.suffix == ".gif":
            assert len(frames_of(path)) > 5
        elif path.suffix == ".png":
            with Image.open(path) as picture:
                assert np.asarray(picture.convert("L")).std() > 10  # it is not blank
        else:
            assert ll.load(path).coef_.any()


@pytest.mark.parametrize(
    ("name", "paths", "expected"),
    [
        ("score_picture", ["beagle.png"], "dog:   7963.93"),
        ("perceptron_digits", ["mnist"], "2,091 of 2,115"),
        ("crop_yields", ["tables/Advertising.csv"], "Sales = 0.04576·TV + 0.1885·Radio"),
        ("table", ["tables/insurance.csv"], "·smoker=yes"),
        ("lasso_path", ["tables/insurance.csv"], "z(smoker=yes): z = 0 − "),
        ("animals", ["animals", "beagle.png"], "predicted  cats  dogs  panda"),
        (
            "learning_from_data",
            ["lfd"],
            DECAY,
        ),
    ],
)
def test_an_example_on_the_users_own_files(data, example, name, paths, expected):
    assert expected in example(name, *(data / path for path in paths))


def test_the_notebook_runs_in_a_real_kernel(desk, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = NotebookClient(nbformat.read(ROOT / "examples" / "first_steps.ipynb", 4)).execute()
    equation, plot, film = (
        [o for o in c.outputs if "data" in o] for c in notebook.cells if c.get("outputs")
    )
    assert "score(1) = " in equation[0].data["text/html"]
    assert "image/png" in plot[-1].data
    assert len(film) == 1 and 'type="range"' in film[0].data["text/html"]
