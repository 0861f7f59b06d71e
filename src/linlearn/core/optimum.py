"""The quick ways to the optimum of a smooth objective. Both use its curvature."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from scipy.linalg import lapack

from .blocks import one_blas_thread
from .checks import non_finite_error
from .losses import BY_NAME, HINGE, SOFTMAX, check_gradient, rounded_hinge, softmax
from .objective import Evaluation, Objective
from .standard import Standard
from .step import Outcome, Step, Trainer
from .whitening import Whitening, full_whitening, rough_whitening, whitening_cost

MAX_EPOCHS = 5000

Point = tuple[np.ndarray, Evaluation]
Path = Iterator[tuple[np.ndarray, Evaluation, str]]


def minimise(
    objective: Objective, weights: np.ndarray, standard: Standard, tol: float, epochs: int | None
) -> Trainer:
    """The default trainer of classifiers."""
    if objective.loss not in BY_NAME.values():
        check_gradient(objective.loss)  # a line search cannot survive a wrong derivative
    objective.suit_precision(standard)
    here = objective.evaluate(weights)
    if not math.isfinite(here.loss):
        raise non_finite_error(objective.X)
    yield (step := Step(0, 0, weights, here.loss, here.mistakes))
    route = round_the_corner if objective.loss is HINGE else path_to_optimum
    for weights, here, rule in route(objective, (weights, here), standard, tol):  # noqa: B020
        n = step.number + 1
        yield (step := Step(n, n, weights, here.loss, here.mistakes, step.weights, rule=rule))
        if ending := separable(objective, step):
            return ending
        if n == (epochs or MAX_EPOCHS):
            message = (
                f"After {n:,} epochs the loss is {here.loss:.6g} and still falling. "
                "Allow more epochs, or use a larger l2."
            )
            return Outcome(weights, "epoch_limit", message, warn=True)
    message = f"The optimum was reached in {step.number} steps: the loss is {step.loss:.6g}."
    return Outcome(step.weights, "converged", message, optimum=step.loss)


def separable(objective: Objective, step: Step) -> Outcome | None:
    """The ending for data that can be classified perfectly, when nothing holds W back."""
    if objective.penalised or step.mistakes or abs(step.loss) * len(objective.X) > 0.01:
        return None
    message = (
        "The classes are separable and there is no penalty, so no weights are the best: longer "
        f"ones always do at least as well. Training stopped at epoch {step.epoch}, with no "
        "mistakes. Use l2 > 0 for a unique answer."
    )
    return Outcome(step.weights, "separable", message, warn=True, optimum=0.0)


def round_the_corner(objective: Objective, start: Point, standard: Standard, tol: float) -> Path:
    """The hinge has a corner, and so no curvature. Round it off, then less and less."""
    weights, lowest = start[0], start[1].loss
    for width in 4.0 ** -np.arange(16):
        smooth = replace(objective, loss=rounded_hinge(width))
        if width < 0.01:
            smooth.dtype = np.float64
        near = smooth.evaluate(weights)
        path = path_to_optimum(smooth, (weights, near), standard, max(tol, 1e-3 * width))
        for weights, near, _ in islice(path, 300):  # noqa: B007
            pass
        here = replace(smooth, loss=HINGE).evaluate(weights, with_gradient=False)
        gain, lowest = lowest - here.loss, min(lowest, here.loss)
        if gain > 0:
            yield weights, here, f"the hinge, rounded over a width of {width:.2g}"
        if abs(gain) <= tol * lowest and width < 1e-3:
            return


def path_to_optimum(objective: Objective, start: Point, standard: Standard, tol: float) -> Path:
    """Ever lower points, until the objective is estimated to be within `tol` of its minimum."""
    n, size = len(objective.X), start[0].size
    if objective.loss.curvature is not None and size**2 * (n + size) <= 2e7:
        yield from newton(objective, start, standard, tol)
        return
    if n > 20_000 and n > 100 * start[0].shape[1] and not start[0].any():
        start = yield from _head_start(objective, start, standard)
    yield from quasi_newton(objective, start, standard, tol)


def newton(objective: Objective, start: Point, standard: Standard, tol: float) -> Path:
    """Newton's method, weights ← weights − H⁻¹·gradient, for when the Hessian H is small."""
    weights, here = start
    Z, signs = standard.rows(objective.X), objective.targets.astype(float)
    (n, width), outputs = Z.shape, len(weights)
    ridge = np.diag(np.tile(standard.penalty(objective.l2) + 1e-11, outputs))
    assert objective.loss.curvature is not None
    while True:
        scores = objective.scored(slice(None), weights)[1]
        bends = objective.weighted(objective.loss.curvature(scores, signs), slice(None)) / n
        H = np.zeros_like(ridge)
        if objective.loss is SOFTMAX:  # raising one class's probability lowers the others'
            shared = (softmax(scores)[:, :, None] * Z[:, None]).reshape(n, -1)
            H -= objective.weighted(shared, slice(None)).T @ shared / n
        for k in range(outputs):
            own = slice(k * width, (k + 1) * width)
            H[own, own] = (Z.T * bends[:, k]) @ Z
        gradient = standard.gradient(here.gradient).ravel()
        solved = lapack.dgesv(H + ridge, gradient)[2]
        gain = float(gradient @ solved)  # twice the fall in the loss, if the bowl is a parabola
        if gain <= tol * here.loss:
            return
        move, length = standard.to_raw(solved.reshape(outputs, width)), 1.0
        while not (there := objective.evaluate(weights - length * move)).loss < here.loss:
            length /= 2 if length > 0.1 else 4
            if length * gain < 1e-15 * here.loss:
                return
        weights, here = weights - length * move, there
        yield weights, here, "Newton"


def quasi_newton(objective: Objective, start: Point, standard: Standard, tol: float) -> Path:
    """SciPy's L-BFGS in whitened coordinates, renewed now and then as the curvature changes."""
    cost = whitening_cost(objective)
    passes = 0
    while True:
        # Whitening is bought once its price has been spent in passes: easy data never pays it.
        whiten = full_whitening if passes >= cost / 2 or cost < 1 else rough_whitening
        length = int(
            np.clip(max(cost * (1 if whiten is full_whitening else 0.5), passes / 3), STAGE, 100)
        )
        with one_blas_thread():
            whitening = whiten(objective, start[0], standard)
            points, arrived = _lbfgs(objective, start, whitening, length, tol)
        for start in points:
            yield *start, "L-BFGS"
        passes += length
        if arrived or (not points and objective.dtype is np.float64):
            return
        if not points:  # float32 products have taken it as far as they can
            objective = replace(objective, dtype=np.float64)
            start = start[0], objective.evaluate(start[0])


STAGE = 10


def _lbfgs(
    objective: Objective, start: Point, whitening: Whitening, length: int, tol: float
) -> tuple[list[Point], bool]:
    """Up to `length` iterations. Returns the points reached, and whether the last is optimal."""
    from scipy.optimize import minimize

    origin, here = start
    slope = whitening.gradient(here.gradient)
    # SciPy's first trial step has length 1; in these units that is Newton's step.
    unit = float(np.linalg.norm(slope))
    if unit**2 <= 1e-4 * tol * here.loss:
        return [], True
    points: list[Point] = []
    trial, last = (start, slope.ravel() / unit), (np.zeros(origin.size), slope.ravel() / unit)
    flatness, arrived = [1.0], False

    def evaluate(u: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal trial
        if u.any():
            weights = origin + whitening.to_raw(unit * u.reshape(origin.shape))
            there = objective.evaluate(weights)
            trial = (weights, there), whitening.gradient(there.gradient).ravel() / unit
        return trial[0][1].loss / unit**2, trial[1]

    def accept(u: np.ndarray) -> None:
        nonlocal last, arrived
        point, gradient = trial
        points.append(point)
        move, change = u - last[0], gradient - last[1]
        last = u.copy(), gradient
        # In a bowl, the loss still to lose is at most gradient² / (2 × the lowest curvature).
        flatness.append(move @ move / max(move @ change, 1e-300))
        arrived = gradient @ gradient * unit**2 * max(flatness[-5:]) / 2 <= tol * point[1].loss
        if arrived:
            raise StopIteration

    options = {"maxiter": length, "ftol": 0.0, "gtol": 0.0, "maxcor": min(length, 20)}
    minimize(evaluate, last[0], jac=True, method="L-BFGS-B", callback=accept, options=options)
    return [point for point in points if point[1].loss < here.loss], bool(arrived)


def _head_start(objective: Objective, start: Point, standard: Standard) -> Any:
    """Where rows are plentiful, the optimum for every 16th is most of the way there."""
    sample = objective.subset(np.arange(0, len(objective.X), 16))
    weights = start[0]
    path = path_to_optimum(sample, (weights, sample.evaluate(weights)), standard, 1e-4)
    for _, (weights, _, _) in zip(range(30), path):
        pass
    there = objective.evaluate(weights)
    if not there.loss < start[1].loss:
        return start
    yield weights, there, "a fit to every 16th row"
    return weights, there
