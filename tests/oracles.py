"""Awkward problems drawn at random, and their optima by lstsq, SciPy and libsvm."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse, special
from sklearn.svm import SVC


def awkward_columns(rng, n, d):
    """X, and the plain columns behind it, from which targets are made."""
    Z = rng.normal(size=(n, d))
    if rng.random() < 0.3:
        Z += rng.normal(size=(n, 1)) * rng.choice([1, 10])
    X = Z.copy()
    for j in range(d):
        kind = rng.choice(["plain", "skew", "counts", "rare"], p=[0.6, 0.2, 0.1, 0.1])
        z = Z[:, j] / Z[:, j].std()
        if kind == "skew":
            X[:, j] = np.exp(rng.choice([1, 2, 3]) * z)
        elif kind != "plain":
            X[:, j] = np.round(2 * z) if kind == "counts" else z > 1.5
    if rng.random() < 0.3:
        for _ in range(rng.integers(1, 4)):
            X[rng.integers(n), rng.integers(d)] = rng.choice([-1, 1]) * 10 ** rng.uniform(2, 8)
    if rng.random() < 0.4:
        X += rng.choice([0, 10, 2000, 1e6], d)
    if rng.random() < 0.6:
        X *= 10 ** rng.uniform(-3, 3, d)
    extras = {
        "constant": np.full(n, rng.choice([0, 0.1, 1, 2020.7])),
        "duplicate": X[:, 0] * rng.choice([1, 2.54]),
        "sum": X.sum(axis=1),
        "one-hot": np.eye(3)[rng.choice(3, n, p=[0.6, 0.3, 0.1])],
    }
    return np.column_stack([X, *(each for each in extras.values() if rng.random() < 0.25)]), Z


def awkward_labels(rng, Z, classes):
    n, d = Z.shape
    scores = Z @ rng.normal(size=(d, classes)) * rng.choice([0.5, 2, 8]) / d**0.5
    y = (scores + rng.gumbel(size=(n, classes))).argmax(axis=1)
    if rng.random() < 0.25:  # a rare class
        y[y == 0] = 1
    y[:classes] = range(classes)
    return y


def default_l2(X, weight):
    """The documented rule for a table, column by column. The weights are whole numbers."""
    X, spreads, differing = np.repeat(X, weight.astype(int), axis=0), [], 0
    for x in X.T:
        distances = np.abs(x - np.median(x))
        distances = distances[distances > 1e-15 * abs(np.median(x))]
        spreads.append(np.median(distances) if len(distances) else 1.0)
        differing += len(distances) / len(X)
    return np.clip((differing / 100) ** 2, 2, 1000) * np.square(spreads) / len(X)


@dataclass
class Problem:
    """mean loss + Σ l2/2·W², written without linlearn."""

    loss: str
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    l2: np.ndarray

    def __post_init__(self):
        classes = self.y.max() + 1
        self.truth = np.eye(classes)[self.y][:, int(classes == 2) :]
        self.signs, self.share = 2 * self.truth - 1, self.weight[:, None] / self.weight.sum()
        self.centre = np.median(self.X, axis=0)
        distances = np.abs(self.X - self.centre)
        self.scale = np.array([np.median(x[x > 0]) if x.any() else 1.0 for x in distances.T])
        self.Z = np.c_[np.ones(len(self.X)), (self.X - self.centre) / self.scale]
        self.ridge = np.r_[0, self.l2 / self.scale**2]

    def of_scores(self, scores):
        """The mean loss, and its gradient in the scores."""
        slack = 1 - self.signs * scores
        if self.loss == "logistic" and scores.shape[1] > 1:
            log_p = special.log_softmax(scores, axis=1)
            value, slope = -log_p * self.truth, np.exp(log_p) - self.truth
        elif self.loss == "logistic":
            value, slope = np.logaddexp(0, slack - 1), -self.signs * special.expit(slack - 1)
        elif self.loss == "hinge":
            value, slope = np.maximum(slack, 0), -self.signs * (slack > 0)
        else:
            slack = slack if self.loss == "squared" else np.maximum(slack, 0)
            value, slope = slack**2, -2 * self.signs * slack
        return np.sum(value * self.share), slope * self.share

    def of_model(self, model):
        scores = self.X @ model.coef_.T + model.intercept_
        return self.of_scores(scores)[0] + np.sum(self.l2 * model.coef_**2) / 2

    def of_weights(self, flat):
        V = flat.reshape(-1, self.Z.shape[1])
        value, slopes = self.of_scores(self.Z @ V.T)
        return value + np.sum(self.ridge * V**2) / 2, (slopes.T @ self.Z + self.ridge * V).ravel()

    def lowest(self, model=None):
        """The lowest objective that other solvers find, from zeros and from a model's weights."""
        starts = [np.zeros(self.truth.shape[1] * self.Z.shape[1])]
        if model is not None:
            bias = model.intercept_ + model.coef_ @ self.centre
            starts.append(np.c_[bias, model.coef_ * self.scale].ravel())
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            if self.loss == "hinge":
                found = [np.concatenate([self._hinge(signs) for signs in self.signs.T])]
            elif self.loss == "squared":
                rows = np.vstack([self.Z * self.share**0.5, np.diag(self.ridge / 2) ** 0.5])
                targets = np.pad(self.signs * self.share**0.5, ((0, len(self.ridge)), (0, 0)))
                size = np.linalg.norm(rows, axis=0) + ~rows.any(axis=0)
                found = [(np.linalg.lstsq(rows / size, targets, rcond=1e-8)[0].T / size).ravel()]
            else:
                found = [self._descend(start) for start in starts]
            return np.nanmin([self.of_weights(weights)[0] for weights in found])

    def is_separable(self):
        """Whether some weights give no row a negative margin, and some row a positive one."""
        Z = (self.Z / np.linalg.norm(self.Z, axis=1, keepdims=True))[self.weight > 0]
        signs, classes = self.signs[self.weight > 0], np.eye(self.signs.shape[1])
        leads = (
            signs * Z
            if len(classes) == 1
            else np.array(
                [np.kron((row > 0) - rival, z) for row, z in zip(signs, Z) for rival in classes]
            )
        )
        best = optimize.linprog(-leads.sum(axis=0), -leads, np.zeros(len(leads)), bounds=(-1, 1))
        return -best.fun > 1e-4

    def _descend(self, start):
        method = "BFGS" if len(start) < 100 else "L-BFGS-B"
        return optimize.minimize(self.of_weights, start, jac=True, method=method, tol=1e-13).x

    def _hinge(self, signs):
        n, width = self.Z.shape
        if not self.ridge.any():  # a linear programme in the weights and each row's slack
            limits = sparse.hstack([-signs[:, None] * self.Z, -sparse.eye(n)])
            bounds = [(None, None)] * width + [(0, None)] * n
            best = optimize.linprog(
                np.r_[np.zeros(width), self.share[:, 0]], limits, -np.ones(n), bounds=bounds
            )
            return best.x[:width] if best.success else np.zeros(width)
        unit, kept = self.ridge[1:] ** -0.5, self.weight > 0
        candidates = [np.zeros(width)]
        try:
            svc = SVC(kernel="linear", C=1, tol=1e-9, max_iter=200_000)
            svc.fit(self.Z[kept, 1:] * unit, signs[kept], self.share[kept, 0])
            candidates.append(np.r_[svc.intercept_, svc.coef_[0] * unit])
        except ValueError:  # its weights overflowed
            pass
        if n <= 60:  # libsvm crawls on badly scaled columns
            candidates.append(self._quadratic_programme(signs))

        def objective(v):
            return (
                self.share[:, 0] @ np.maximum(0, 1 - signs * (self.Z @ v)) + self.ridge @ v**2 / 2
            )

        return min(candidates, key=objective)

    def _quadratic_programme(self, signs):
        n, width = self.Z.shape
        limits = np.c_[signs[:, None] * self.Z, np.eye(n)]
        ridge, costs = np.r_[self.ridge, np.zeros(n)], np.r_[np.zeros(width), self.share[:, 0]]
        return optimize.minimize(
            lambda v: (costs @ v + ridge @ v**2 / 2, costs + ridge * v),
            np.r_[np.zeros(width), np.ones(n)],
            jac=True,
            method="SLSQP",
            bounds=[(None, None)] * width + [(0, None)] * n,
            constraints=optimize.LinearConstraint(limits, 1),
            tol=1e-13,
        ).x[:width]


def least_squares_loss(X, y, l2):
    """The lowest mean squared error + l2/2·‖w‖², where rounding does not count as a column."""
    x, y = X - np.median(X, axis=0), y - y.mean()
    x -= x.mean(axis=0)
    rows = np.vstack([x, (l2 * len(X) / 2) ** 0.5 * np.eye(X.shape[1])])
    noise = 1e-13 * np.linalg.norm(X, axis=0) + 1e-300
    targets = np.r_[y, np.zeros(X.shape[1])]
    rcond = min(1 / (np.linalg.norm(rows / noise, 2) + 1e-300), 0.99) if not l2 else 1e-13
    size = np.linalg.norm(rows, axis=0) if l2 else noise
    w = np.linalg.lstsq(rows / size, targets, rcond=rcond)[0] / size
    return np.sum((rows @ w - targets) ** 2) / len(X)


@dataclass
class AnyProblem:
    """mean loss + l1·‖W‖₁ + l2/2·‖W‖² for any built-in loss, written without linlearn.

    y is labels from 0 up, or floats for regression.
    """

    loss: str
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    l1: float
    l2: float
    delta: float = 0.0

    def __post_init__(self):
        self.regresses = self.y.dtype.kind == "f"
        labels = np.arange(len(self.y)) % 2 if self.regresses else self.y
        self.base = Problem(
            self.loss, self.X, labels, self.weight, np.full(self.X.shape[1], self.l2)
        )
        self.Z, self.share, self.ridge = self.base.Z, self.base.share, self.base.ridge
        self.outputs, self.lasso = self.base.signs.shape[1], np.r_[0, self.l1 / self.base.scale]
        if self.loss in ("hinge", "multiclass_hinge", "absolute"):
            self.lines = self._lines()

    def _lines(self):
        """A, c and shares, such that the mean loss is shares @ max(0, A @ weights + c)."""
        Z, signs, each = self.Z, self.base.signs, np.eye(self.outputs)
        if self.regresses:
            return np.r_[Z, -Z], np.r_[-self.y, self.y], np.tile(self.share[:, 0], 2)
        if self.loss == "hinge" or self.outputs == 1:
            terms = [(i, -signs[i, k] * each[k]) for i, k in np.ndindex(signs.shape)]
        else:
            terms = [(i, each[k] - each[self.y[i]]) for i, k in np.argwhere(signs < 0)]
        A = np.array([np.outer(mix, Z[i]).ravel() for i, mix in terms])
        return A, np.ones(len(A)), self.share[[i for i, _ in terms], 0]

    def loss_and_gradient(self, V, width=0.0):
        """A corner is rounded over `width`."""
        if hasattr(self, "lines"):
            A, c, shares = self.lines
            slack = A @ V.ravel() + c
            slope = np.clip(slack / width, 0, 1) if width else slack > 0
            value = shares @ (slope * (slack - slope * width / 2))
            return value, ((shares * slope) @ A).reshape(V.shape)
        if not self.regresses:
            value, slopes = self.base.of_scores(self.Z @ V.T)
            return value, slopes.T @ self.Z
        r = self.Z @ V.T - self.y[:, None]
        value, slopes = r**2, 2 * r
        if self.loss == "huber":
            value = special.huber(self.delta, r) / self.delta
            slopes = np.clip(r / self.delta, -1, 1)
        return np.sum(self.share * value), (self.share * slopes).T @ self.Z

    def objective(self, V):
        return self.loss_and_gradient(V)[0] + np.sum(self.lasso * abs(V) + self.ridge * V**2 / 2)

    def weights_of(self, model):
        W, b = np.atleast_2d(model.coef_), model.intercept_
        return np.c_[b + W @ self.base.centre, W * self.base.scale]

    def lowest(self, model):
        """The lowest objective that SciPy finds, from zeros and from the model's weights."""
        ours = self.weights_of(model)
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            if hasattr(self, "lines") and not self.l2:
                return self.objective(self._linear_programme().reshape(ours.shape))
            widths = [1e-2, 1e-4, 1e-6] if hasattr(self, "lines") else [0.0]
            found = []
            for V in (0 * ours, ours):
                for width in widths:
                    found.append(self.objective(V := self._descend(V, width)))
            return np.nanmin(found)

    def _descend(self, start, width):
        """L-BFGS-B on the weights' positive and negative parts, in which l1·|w| is smooth."""

        def value_and_gradient(parts):
            plus, minus = parts.reshape(2, *start.shape)
            value, gradient = self.loss_and_gradient(V := plus - minus, width)
            value += np.sum(self.lasso * (plus + minus) + self.ridge * V**2 / 2)
            gradient = gradient + self.ridge * V
            return value, np.ravel([self.lasso + gradient, self.lasso - gradient])

        parts = np.ravel([start.clip(0), (-start).clip(0)])
        settings = {"jac": True, "tol": 1e-14, "options": {"maxiter": 500}}
        best = optimize.minimize(
            value_and_gradient, parts, bounds=optimize.Bounds(0, np.inf), **settings
        )
        return np.subtract(*best.x.reshape(2, *start.shape))

    def _linear_programme(self):
        A, c, shares = self.lines
        costs = np.r_[np.tile(self.lasso, 2 * self.outputs), shares]
        best = optimize.linprog(costs, sparse.hstack([A, -A, -sparse.eye(len(A))]), -c)
        width = A.shape[1]
        return best.x[:width] - best.x[width : 2 * width] if best.success else np.zeros(width)
