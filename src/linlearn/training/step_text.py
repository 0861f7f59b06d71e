"""A step's arithmetic, written out so that it can be checked by hand."""

from typing import Any

import numpy as np

from ..core.sparse import dense
from ..penalties import l2_penalty
from ..scorer import linear_scores
from ..support.equations import NOISE, counted, number, terms_shown


def array(values: np.ndarray) -> str:
    """A vector or a matrix on one line, cut short if it is long."""
    if len(values) == 1 and values.ndim == 2:
        values = values[0]
    write = number if values.ndim == 1 else array
    shown = [write(value) for value in values[: len(values) if len(values) <= 8 else 3]]
    return f"[{', '.join(shown + ['…'] * (len(shown) < len(values)))}]"


def _without_noise(values: np.ndarray, size: Any = 0.0) -> np.ndarray:
    """0 for what is only the rounding of terms of this `size`, or of the other classes' values."""
    return np.where(
        np.abs(values) < NOISE * np.maximum(size, np.abs(values).max(axis=0)), 0.0, values
    )


def _factor(value: float) -> str:
    return f"({number(value)})" if value < 0 else number(value)


def _score(weights: np.ndarray, x: np.ndarray) -> str:
    products = [f"{_factor(weights[1 + j])}×{_factor(x[j])}" for j in terms_shown(len(x))]
    terms = [*products, *["…"] * (len(products) < len(x)), _factor(weights[0])]
    return f"w·x + b = {' + '.join(terms)} = {number(linear_scores(x[None], weights[None]).item())}"


def step_in_words(step: Any) -> str:
    title = f"Step {step.number} (epoch {step.epoch})"
    if step.amounts is not None:
        return "\n  ".join(_perceptron(step, title))
    if step.learning_rate is None:
        lines = [f"{title}: {step.rule or 'a pass over the data'}."]
        lines += [f"W = {array(_without_noise(step.W))}", f"b = {array(_without_noise(step.b))}"]
    else:
        rows = "all rows" if step.rows is None else f"rows {array(step.rows)}"
        way = "whitened " * step.whitened + "gradient" + f" with {step.rule}" * bool(step.rule)
        lines = [f"{title}: down the {way}, on {rows}.", *_descent(step)]
    if step.rows is None:
        wrong = "" if step.mistakes is None else f", with {counted(step.mistakes, 'mistake')}"
        lines.append(f"loss now = {number(step.loss)}{wrong}")
    return "\n  ".join(lines)


def _perceptron(step: Any, title: str) -> list[str]:
    row, lines, is_mistake = step.rows[0], [], False
    x, signs = step.objective.X[row].astype(float), step.objective.targets[row]
    for k in np.flatnonzero(step.amounts):
        old, new, y, amount = step.before[k], step.weights[k], signs[k], step.amounts[k]
        is_mistake |= (wrong := step.margins[k] <= 0)
        name, why = "y", f"y = {number(y)}, so y·s ≤ 0"
        if amount != y or not wrong:  # not what the textbook's rule does
            name, why = "amount", f"amount = {step.rule}(s, y = {number(y)}) = {number(amount)}"
        if len(step.weights) > 1:
            lines.append(f"{step.scorer.score_names[k]} against the rest:")
        added = f"{_factor(amount)}×{array(x)}"
        lines += [
            f"s = {_score(old, x)}",
            why,
            f"w ← w + {name}·x = {array(old[1:])} + {added} = {array(new[1:])}",
            f"b ← b + {name} = {number(old[0])} + {_factor(amount)} = {number(new[0])}",
        ]
    return [f"{title}: row {row} {'is a mistake' if is_mistake else 'moves the weights'}.", *lines]


def _descent(step: Any) -> list[str]:
    seen = step.objective if step.rows is None else step.objective.subset(step.rows)
    X, scores, targets, _ = seen.batch(step.before, slice(9))  # one more than is ever written out
    X = dense(X)
    slopes, plain = seen.loss.derivative(scores, targets), not (step.rule or step.whitened)
    # Sums that should cancel leave rounding, in proportion to their terms.
    terms = np.abs(slopes).max() * np.append(1.0, np.abs(X).max(axis=0))
    gradient, moves = _without_noise(step.gradient, terms), step.learning_rate * terms * plain
    before, after = _without_noise(step.before, moves), _without_noise(step.weights, moves)
    scores = _without_noise(linear_scores(X, before).T).T
    count = len(seen.X) * seen.terms_per_row
    slope = "weight·slope" if seen.sample_weight is not None else "slope"
    lines = [
        f"first score = {_score(before[0], X[0])}",
        f"scores s = {array(scores.T)}",
        *_loss_and_slopes(seen, step.before, scores, targets),
        f"∂loss/∂W = Σ {slope}·x / {count}{' + l2·W' * seen.penalised} = {array(gradient[:, 1:])}",
    ]
    for_b = f"∂loss/∂b = Σ {slope} / {count} = {array(gradient[:, 0])}"
    lines.append(for_b if seen.fit_intercept else "b stays 0, because fit_intercept is False")
    direction = gradient if plain else _without_noise((before - after) / step.learning_rate)
    for name, part in (("W", np.s_[:, 1:]), ("b", np.s_[:, 0]))[: 1 + seen.fit_intercept]:
        lines += [
            f"{name} ← {name} − rate·{f'∂loss/∂{name}' if plain else 'direction'}",
            f"  = {array(before[part])} − {number(step.learning_rate)}×{array(direction[part])}",
            f"  = {array(after[part])}",
        ]
    return lines


def _loss_and_slopes(
    seen: Any, weights: np.ndarray, scores: np.ndarray, targets: np.ndarray
) -> list[str]:
    lines = [f"targets y = {array(targets.T)}"]
    formula = "∂loss/∂s" if seen.classifies else "2·(s − y)"
    if seen.loss.probabilities:  # the textbook writes these losses with targets of 0 and 1
        name, p = "softmax" if seen.loss.couples_classes else "σ", seen.loss.probabilities(scores)
        lines = [
            f"probabilities p = {name}(s) = {array(p.T)}",
            f"targets y = {array(targets.T > 0)}",
        ]
        formula = "p − y"
    total, cost = seen.evaluate(weights, with_gradient=False).loss, l2_penalty(weights, seen.l2)
    lines.append(f"loss = {number(total - cost)} ({seen.loss.name})")
    if seen.penalised:
        lines[-1] += f" + {number(cost)} (penalty) = {number(total)}"
        l2 = array(seen.l2[1:]) if np.ptp(seen.l2[1:]) else number(seen.l2[1])
        lines.append(f"penalty = Σ l2/2·W², with l2 = {l2}")
    return [*lines, f"slopes = {formula} = {array(seen.loss.derivative(scores, targets).T)}"]
