"""Homework from Learning From Data (Abu-Mostafa, Magdon-Ismail and Lin), in 1,000 runs each."""

import time

import numpy as np
from common import arguments

import linlearn as ll

args = arguments(__doc__, folder="holds the course's in.dta and out.dta, for weight decay")
rng = np.random.default_rng(0)
FRESH = rng.uniform(-1, 1, (2000, 2))  # to measure the error out of sample


def problems(n):
    """Points in [−1, 1]², their labels, and the target: the line through two random points."""
    for _ in range(1000):
        while True:
            p, q = rng.uniform(-1, 1, (2, 2))
            w = np.array([p[1] - q[1], q[0] - p[0]])
            target, X = ll.LinearScorer(w, -w @ p), rng.uniform(-1, 1, (n, 2))
            y = target.predict(X)
            if y.min() < y.max():  # a classifier needs both classes
                yield X, y, target
                break


def perceptron(X, y, init=None):
    return ll.Perceptron(
        order="random_mistake", epochs=10**6, random_state=rng.integers(2**31)
    ).fit(X, y, init)


def regression(X, y):
    """Least squares on the labels ±1, read as a classifier."""
    model = ll.LinearRegression().fit(X, y)
    return ll.LinearScorer(model.coef_, model.intercept_)


def error(model, target, X=FRESH):
    return np.mean(model.predict(X) != target.predict(X))


perceptron([[0.0, 0.0], [1.0, 1.0]], [-1, 1])  # loads the compiled loop before the clock starts
for n in (10, 100):
    began = time.perf_counter()
    runs = [(perceptron(X, y), target) for X, y, target in problems(n)]
    updates, wrong = np.mean([(m.n_updates_, error(m, target)) for m, target in runs], axis=0)
    took = time.perf_counter() - began
    print(f"perceptron, N = {n}: {updates:.1f} updates, disagreement {wrong:.3f} ({took:.1f} s)")

lines = [(regression(X, y), target, X) for X, y, target in problems(100)]
inside, outside = np.mean([(error(g, f, X), error(g, f)) for g, f, X in lines], axis=0)
print(f"regression, N = 100: error {inside:.3f} in sample, {outside:.3f} out")

updates = np.mean([perceptron(X, y, regression(X, y)).n_updates_ for X, y, _ in problems(10)])
print(f"perceptron from regression's weights, N = 10: {updates:.1f} updates")


def features(X):
    a, b = X.T
    return np.column_stack([a**0, a, b, a**2, b**2, a * b, abs(a - b), abs(a + b)])


if args.folder:
    train, test = (ll.datasets.load_table(args.folder / name) for name in ("in.dta", "out.dta"))
    for decay in (0, 0.001, 0.1, 1000):
        # The book adds λ‖w‖² to the summed error and penalises the constant too, so l2 = 2λ/N.
        model = ll.LinearRegression(
            l2=2 * decay / len(train), fit_intercept=False, feature_map=features
        )
        model.fit(train.X, train.y)
        wrong = [np.sum(np.sign(model.predict(d.X)) != d.y) for d in (train, test)]
        print(f"weight decay, λ = {decay}: {wrong[0]} of {len(train)}, {wrong[1]} of {len(test)}")
