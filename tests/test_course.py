"""The lessons, their notebooks and solutions, the translations of conventions, and the site."""

import ast
import builtins
import json
import re
import runpy
import subprocess
import sys

import nbformat
import numpy as np
import pytest
import sklearn
from conftest import ROOT, noisy_classes
from nbclient import NotebookClient
from pages import BLOCK, run_page
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

import linlearn as ll

LESSONS = sorted((ROOT / "docs" / "lessons").glob("*.md"))
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
# For each lesson, an edit that makes its solution wrong.
SLIPS = {
    1: (".ravel()", ".T.ravel()"),
    2: (" + b", ""),
    3: ("b + label", "b"),
    4: ("min(weights", "min(weights[:9]"),
    5: ("y.mean() - w", "y.mean() + w"),
    6: ("slopes.mean()", "slopes.sum()"),
    7: ("set(training_words)", "set(words)"),
    8: ("exp(-(", "exp(("),
    9: ("scores -= scores.max(axis=1, keepdims=True)", "pass"),
    10: ("slopes.mean()", "(slopes.mean() + l2 * b)"),
    11: ("l1 / curvature", "l1"),
    12: (" - A.shape[1]", ""),
    13: ("-signs * loss", "-loss"),
}


def solutions_of(lesson):
    """The page of solutions, and its first block, which takes the place of the lesson's stub."""
    page = (ROOT / "course" / "solutions" / lesson.name).read_text("utf-8")
    return page, BLOCK.search(page)[3]


@each_lesson
def test_a_lesson_runs_with_its_solutions_and_its_check_refuses_a_slip(lesson, capsys):
    page, names = lesson.read_text("utf-8"), {}
    answers, solution = solutions_of(lesson)
    *_, stub, check = (code for _, language, code in BLOCK.findall(page) if language == "python")
    run_page(page.replace(stub, solution), names, capsys)
    run_page(answers, names.copy(), capsys)
    assert re.findall(r"^\*\*(\d)\.\*\*", answers, re.M) == re.findall(r"^(\d)\. ", page, re.M)
    old, new = SLIPS[int(lesson.stem.split("-")[0])]
    exec(solution.replace(old, new), names)
    with np.errstate(all="ignore"), pytest.raises((AssertionError, ValueError)) as refusal:
        exec(check, names)
    assert "Mismatch" not in str(refusal.value) and len(str(refusal.value).split()) > 8


@pytest.mark.parametrize(
    ("lesson", "old", "new", "sentence"),
    [
        (
            "9-softmax-and-svm",
            "-(log_p * one_hot).sum() / len(X)",
            "-np.log(np.exp(log_p)[np.arange(len(X)), y]).mean()",
            "your loss is inf.*log 0 is −∞",
        ),
        ("12-how-sure", "len(A) - A.shape[1]", "len(A) - 10", "RSS by 30. .* bias included: 29"),
    ],
)
def test_a_check_explains_a_common_slip(lesson, old, new, sentence, capsys):
    path = ROOT / "docs" / "lessons" / f"{lesson}.md"
    page, wrong = path.read_text("utf-8"), solutions_of(path)[1].replace(old, new)
    *_, stub, _ = (code for _, language, code in BLOCK.findall(page) if language == "python")
    with pytest.raises(AssertionError, match=sentence):
        run_page(page.replace(stub, wrong), {}, capsys)


@pytest.mark.slow
@each_lesson
def test_a_notebook_fails_only_its_check_and_passes_once_it_is_solved(
    lesson, monkeypatch, tmp_path
):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.chdir(tmp_path)
    path = ROOT / "docs" / "notebooks" / f"{lesson.stem}.ipynb"
    made = runpy.run_path(str(ROOT / "course" / "notebooks.py"))["notebook"](lesson)
    assert json.loads(made) == json.loads(path.read_text("utf-8")), "Run course/notebooks.py."
    notebook = nbformat.read(path, 4)
    check = [cell for cell in notebook.cells if cell.cell_type == "code"][-1]
    notebook.cells += map(nbformat.v4.new_code_cell, (solutions_of(lesson)[1], check.source))
    NotebookClient(notebook, allow_errors=True).execute()
    outputs = [(cell.id, output) for cell in notebook.cells for output in cell.get("outputs", [])]
    errors = [(cell, output.ename) for cell, output in outputs if output.output_type == "error"]
    assert errors == [(check.id, "NotImplementedError")]
    assert notebook.cells[-1].outputs[0].text.startswith("Right")
    for link in re.findall(
        r"\]\(([^)#]+)",
        "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown"),
    ):
        assert (path.parent / link).exists()


@pytest.mark.parametrize("lesson", ["3-perceptron.md", "6-gradient-descent.md"])
def test_a_lesson_quotes_a_whole_loop_and_explains_every_name_in_it(lesson):
    page = (ROOT / "docs" / "lessons" / lesson).read_text("utf-8")
    quoted = "".join(code for source, _, code in BLOCK.findall(page) if source)
    nodes = list(ast.walk(ast.parse(quoted)))
    assert len(quoted.splitlines()) <= 25 and any(isinstance(node, ast.For) for node in nodes)
    names = {node.id for node in nodes if isinstance(node, ast.Name)} - set(dir(builtins))
    prose = BLOCK.sub("", page)
    assert {name for name in names if f"`{name}`" not in prose} == set()


N, LAMBDA = 30, 3.0
TRANSLATIONS = {
    "Ng, regression": (
        lambda s, y, w: (np.sum((s - y) ** 2) + LAMBDA * w @ w) / (2 * N),
        ll.LinearRegression(l2=2 * LAMBDA / N),
    ),
    "Ng, logistic": (
        lambda s, y, w: np.mean(np.log1p(np.exp(-y * s))) + LAMBDA / (2 * N) * w @ w,
        ll.LogisticRegression(l2=LAMBDA / N),
    ),
    "ISLR, ridge": (
        lambda s, y, w: np.sum((s - y) ** 2) + LAMBDA * w @ w,
        ll.LinearRegression(l2=2 * LAMBDA / N),
    ),
    "ISLR, lasso": (
        lambda s, y, w: np.sum((s - y) ** 2) + LAMBDA * np.abs(w).sum(),
        ll.LinearRegression(l1=LAMBDA / N),
    ),
    "ISLR, SVM": (
        lambda s, y, w: np.maximum(0, 1 - y * s).sum() + LAMBDA * w @ w,
        ll.LinearSVM("hinge", l2=2 * LAMBDA / N),
    ),
}


@pytest.mark.parametrize("name", TRANSLATIONS)
def test_a_translated_penalty_gives_the_courses_own_optimum(name):
    (objective, model), data = TRANSLATIONS[name], ll.datasets.make_noisy(N)
    X, y = data.X[:, :1], data.y
    theirs = minimize(
        lambda v: objective(X @ v[1:] + v[0], y, v[1:]), [0.1, 0.1], method="Nelder-Mead", tol=1e-10
    )
    assert model.fit(X, y).scorer_.W[0] == pytest.approx(theirs.x[1:], rel=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("share", "l2"),
    [(1, {2: LAMBDA, 3: 2 * LAMBDA}), (1 / 2, {2: LAMBDA / 2, 3: LAMBDA})],
    ids=["CS231n", "PyTorch's weight_decay"],
)
def test_a_softmax_with_a_row_for_each_class_is_translated(share, l2, classes):
    X, y = noisy_classes(N, 1, classes)
    X = 3 * X / X.std()

    def log_p(v):
        return log_softmax(X * v[:classes] + v[classes:], axis=1)

    def objective(v):
        return -log_p(v)[range(N), y].mean() + share * LAMBDA * v[:classes] @ v[:classes]

    theirs = np.exp(log_p(minimize(objective, np.zeros(2 * classes), tol=1e-9).x))
    ours = ll.LogisticRegression(l2=l2[classes]).fit(X, y)
    assert ours.predict_proba(X) == pytest.approx(theirs, abs=1e-4)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_l1_recipe_is_right_for_the_installed_scikit_learn():
    X, y = noisy_classes(200, 5, 2)
    X, strength = (X - X.mean(axis=0)) / X.std(axis=0), 0.05
    is_early = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8)
    settings = {"penalty": "l1"} if is_early else {"l1_ratio": 1}
    theirs = LogisticRegression(C=1 / (strength * 200), solver="saga", tol=1e-9, **settings)
    ours = ll.LogisticRegression(l1=strength).fit(X, y)
    assert ours.coef_ == pytest.approx(theirs.fit(X, y).coef_, abs=1e-4) and not ours.coef_.all()


@pytest.mark.slow
def test_the_site_fetches_nothing_and_every_formula_is_set(tmp_path):
    pytest.importorskip("mkdocs", reason="The site's tools are in the dev group.")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--quiet", "-d", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    for path in [*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")]:
        assert not re.search(
            r"""(src=|<link[^>]*href=|url\()["']?(https?:)?//""", path.read_text("utf-8")
        )
    for lesson in LESSONS:
        page = (tmp_path / "lessons" / f"{lesson.stem}.html").read_text("utf-8")
        text = re.sub(r"<(script|pre).*?</\1>", "", page, flags=re.S)
        assert 'display="block"' in text and "$" not in text and "\\" not in text
