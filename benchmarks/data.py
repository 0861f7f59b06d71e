"""The data that the benchmarks share: real tables, pictures and text, and random numbers."""

import ast
import importlib.util
import os
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn import datasets
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import linlearn as ll

DATA = Path(os.environ.get("LINLEARN_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@cache
def pictures(name, rows=60_000):
    """The first training rows of "mnist" or "fashion-mnist", as uint8."""
    train, _ = ll.datasets.load_mnist(DATA / name, names=False).split()
    return train.X[:rows], train.y[:rows]


def bundled(name):
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def animals():
    photos = np.load(DATA / "animals-32x32.npz")
    return photos["X"], photos["y"]


def frame(name, target=-1, **options):
    rows = ll.datasets.load_table(DATA / "tables" / name, target, **options)
    return rows.X, np.asarray(rows.y)


def encoded(name, target=-1, **options):
    """A table as an array, with 0/1 columns for its categories. Labels become 0, 1, 2, …."""
    X, y = frame(name, target, **options)
    y = np.unique(y, return_inverse=True)[1] if y.dtype.kind in "OUT" else y
    X = ll.LinearRegression().fit(X, y).features(X)
    return X.toarray() if sparse.issparse(X) else X, y


@cache
def text(tfidf=False):
    """Real text that is always at hand: which of five libraries does a docstring come from?"""
    documents, labels = [], []
    for label, package in enumerate(["numpy", "scipy", "sklearn", "pandas", "matplotlib"]):
        for path in sorted(Path(importlib.util.find_spec(package).origin).parent.rglob("*.py")):
            for node in ast.walk(ast.parse(path.read_bytes())):
                is_definition = isinstance(node, ast.FunctionDef | ast.ClassDef)
                if is_definition and (docstring := ast.get_docstring(node)):
                    documents.append(docstring)
                    labels.append(label)
    vectoriser = TfidfVectorizer() if tfidf else CountVectorizer(binary=True, dtype=float)
    return vectoriser.fit_transform(documents).sorted_indices(), np.array(labels)


def table(n, d, classes=0, correlated=True):
    """Noisy linear data: labels if `classes` is given, else numbers. Columns differ in scale."""
    rng = np.random.default_rng(n + d)
    X = rng.standard_normal((n, d))
    if correlated:
        X += rng.standard_normal((n, min(d, 5))) @ rng.standard_normal((min(d, 5), d)) / 2
    scores = X @ rng.standard_normal((d, classes or 1)) * (2 / d**0.5)
    scores += rng.gumbel(size=scores.shape)
    if correlated:
        X *= rng.uniform(0.5, 20, d)
    return X, scores.argmax(axis=1) if classes else scores[:, 0]


def few_that_matter(n, d, used=30):
    """Each column has a correlation of 0.6 with the last. The noise is a third of the signal."""
    rng = np.random.default_rng(n + d)
    X = rng.standard_normal((n, d))
    for j in range(1, d):
        X[:, j] = 0.6 * X[:, j - 1] + 0.8 * X[:, j]
    signal = X[:, rng.choice(d, used, replace=False)] @ rng.standard_normal(used)
    return X, signal + signal.std() / 3 * rng.standard_normal(n)


def word_counts(n, d, length, zipf):
    """Documents whose words follow Zipf's law, as real ones do, or else are equally common."""
    rng = np.random.default_rng(0)
    chances = 1 / np.arange(10, d + 10) ** zipf
    words = rng.permutation(d)[rng.choice(d, n * length, p=chances / chances.sum())]
    cells = np.repeat(np.arange(n, dtype=np.int32), length), words.astype(np.int32)
    X = sparse.csr_array((np.ones(n * length), cells), shape=(n, d))
    scores = X @ rng.normal(size=d)
    return X, 1 * (4 * (scores - scores.mean()) / scores.std() + rng.logistic(size=n) > 0)
