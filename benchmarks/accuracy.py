"""Test accuracy with default settings, on raw data, beside scikit-learn's after a StandardScaler.

python benchmarks/accuracy.py

LinearSVC is left out on 60,000 pictures, where its defaults take over half an hour.
"""

import warnings

import numpy as np
from harness import DATA
from sklearn import datasets, linear_model, svm
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linlearn as ll


def splits():
    """A name, and one or more of (X, X_test, y, y_test)."""

    def quarters(X, y, count):
        return [train_test_split(X, y, stratify=y, random_state=seed) for seed in range(count)]

    for name in ("digits", "wine", "breast_cancer"):
        yield name, quarters(*getattr(datasets, f"load_{name}")(return_X_y=True), 5)
    for name in ("mnist", "fashion-mnist"):
        train, test = ll.datasets.load_mnist(DATA / name).split()
        yield name, [(train.X, test.X, train.y, test.y)]
    photos = np.load(DATA / "animals-32x32.npz")
    yield "animals", quarters(photos["X"], photos["y"], 1)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| data | logistic | scikit-learn | SVM | scikit-learn | perceptron | scikit-learn |")
    print("|---|" + "--:|" * 6)
    for name, parts in splits():
        cells = []
        for ours, theirs in [
            (ll.LogisticRegression, linear_model.LogisticRegression),
            (ll.LinearSVM, svm.LinearSVC),
            (ll.Perceptron, linear_model.Perceptron),
        ]:
            for model in (ours(), make_pipeline(StandardScaler(), theirs())):
                if theirs is svm.LinearSVC and "mnist" in name and not isinstance(model, ours):
                    cells.append("")
                    continue
                scores = [model.fit(X, y).score(X_test, y_test) for X, X_test, y, y_test in parts]
                cells.append(f"{np.mean(scores):.3f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
