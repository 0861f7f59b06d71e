"""Test accuracy with default settings, on raw data, beside scikit-learn's after a StandardScaler.

python benchmarks/accuracy.py

LinearSVC is left out on 60,000 pictures, where its defaults take over half an hour.
"""

import warnings

import numpy as np
import pandas as pd
from data import DATA, animals, bundled
from sklearn import linear_model, svm
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linlearn as ll


def quarters(X, y, count=10):
    return [train_test_split(X, y, stratify=y, random_state=seed) for seed in range(count)]


def published(name):
    train, test = ll.datasets.load_mnist(DATA / name, names=False).split()
    return [(train.X, test.X, train.y, test.y)]


def table(name, target, **options):
    """Complete rows, with a 0/1 column for each category."""
    frame = pd.read_csv(DATA / "tables" / name, **options).dropna()
    return pd.get_dummies(frame.drop(columns=target)).to_numpy(float), frame[target].to_numpy(str)


def splits():
    """A name, and one or more of (X, X_test, y, y_test). A * marks those that chose the penalty."""
    yield "penguins", quarters(*table("penguins.csv", "species"))
    yield "Heart", quarters(*table("Heart.csv", "AHD", index_col=0))
    yield "glass", quarters(*table("glass.data", 10, header=None, index_col=0))
    yield "red wine quality", quarters(*table("winequality-red.csv", "quality", sep=";"))
    yield "Hitters' league", quarters(*table("Hitters.csv", "League", index_col=0))
    yield "adult", quarters(*table("adult-train.csv", 14, header=None), count=1)
    yield "Fashion-MNIST", published("fashion-mnist")
    for name in ("iris", "wine", "breast_cancer", "digits"):
        yield f"{name} *", quarters(*bundled(name))
    yield "MNIST *", published("mnist")
    yield "animals *", quarters(*animals(), count=1)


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
                if theirs is svm.LinearSVC and "MNIST" in name and not isinstance(model, ours):
                    cells.append("")
                    continue
                scores = [model.fit(X, y).score(X_test, y_test) for X, X_test, y, y_test in parts]
                cells.append(f"{np.mean(scores):.3f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print("\n| animals, mean of ten splits | logistic |\n|---|--:|")
    parts = quarters(*animals())
    edges, colours = ll.HOG(size=(32, 32)), ll.ColorHistogram(size=(32, 32))
    for feature_map in (None, edges, edges + colours):
        model = ll.LogisticRegression(feature_map=feature_map)
        scores = [model.fit(X, y).score(X_test, y_test) for X, X_test, y, y_test in parts]
        print(f"| {feature_map or 'pixels'} | {np.mean(scores):.3f} |", flush=True)
