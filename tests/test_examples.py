"""The examples and the notebook, with no display and no real data."""

import re
import runpy
import sys

import nbformat
import pytest
from conftest import ROOT
from nbclient import NotebookClient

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


@pytest.mark.parametrize(
    "name", sorted({p.stem for p in (ROOT / "examples").glob("*.py")} - {"common"})
)
def test_an_example_saves_its_figures(name, example, desk):
    assert example(name)
    assert {path.name for path in desk.glob("output/*")} >= set(FIGURES[name].split())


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


def test_the_homework_answers(example):
    printed = re.sub(r"\(.* s\)", "", example("learning_from_data"))
    answers = [float(number) for number in re.findall(r"\d+\.\d+", printed)]
    assert answers == pytest.approx([10, 0.11, 110, 0.013, 0.039, 0.049, 5], rel=0.15)


def test_the_notebook_runs_in_a_real_kernel(desk, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = NotebookClient(nbformat.read(ROOT / "examples" / "first_steps.ipynb", 4)).execute()
    equation, plot, film = (
        [o for o in c.outputs if "data" in o] for c in notebook.cells if c.get("outputs")
    )
    assert "score(1) = " in equation[0].data["text/html"]
    assert "image/png" in plot[-1].data
    assert len(film) == 1 and 'type="range"' in film[0].data["text/html"]
