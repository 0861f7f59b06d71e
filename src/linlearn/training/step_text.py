"""A step's arithmetic, written out so that it can be checked by hand."""

from typing import Any

import numpy as np

from ..core.sparse import dense
from ..penalties import of_features
from ..scorer import linear_scores
from ..support.equations import NOISE, counted, feature_name, number, terms_shown

MAX_OUTPUTS = 3  # whose sweeps are written out
NO_BIAS = "b stays 0, because fit_intercept is False"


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
    if step.hessian is not None:
        lines = [f"{title}: {step.rule}.", *_sweep(step)]
    elif step.learning_rate is None:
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
    slopes = seen.loss.derivative(scores, targets)
    plain = not step.whitened and (seen.has_l1 or not step.rule)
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
        f"∂loss/∂W = Σ {slope}·x / {count}{' + l2·W' * seen.has_l2} = {array(gradient[:, 1:])}",
    ]
    for_b = f"∂loss/∂b = Σ {slope} / {count} = {array(gradient[:, 0])}"
    lines.append(for_b if seen.fit_intercept else NO_BIAS)
    direction = gradient if plain else _without_noise((before - after) / step.learning_rate)
    for name, part in (("W", np.s_[:, 1:]), ("b", np.s_[:, 0]))[: 1 + seen.fit_intercept]:
        formula = f"{name} − rate·{f'∂loss/∂{name}' if plain else 'direction'}"
        numbers = f"{array(before[part])} − {number(step.learning_rate)}×{array(direction[part])}"
        if plain and seen.has_l1 and name == "W":
            formula = f"soft_threshold({formula}, rate·l1)"
            numbers = f"soft_threshold({numbers}, {_strength(step.learning_rate * seen.l1)})"
        lines += [f"{name} ← {formula}", f"  = {numbers}", f"  = {array(after[part])}"]
    return lines


def _sweep(step: Any) -> list[str]:
    """Each weight's turn. Its slope is measured once the weights before it have had theirs."""
    H, l1, names = step.hessian, step.objective.l1[1:], step.scorer.feature_names
    lines = ["for each weight: z = w − slope/curvature, and w ← soft_threshold(z, l1/curvature)"]
    shown = terms_shown(len(H))
    for k, (before, after) in enumerate(zip(step.before[:MAX_OUTPUTS, 1:], step.W)):
        lines += [f"{step.scorer.score_names[k]}:"] * (len(step.W) > 1)
        for j in shown:
            name, curvature = feature_name(names, j), H[j, j]
            slope = step.gradient[k, j] + H[j, :j] @ (after - before)[:j]
            z = number(before[j] - slope / curvature)
            lines.append(
                f"{name}: z = {number(before[j])} − {_factor(slope)}/{number(curvature)} = {z}; "
                f"w ← soft_threshold({z}, {number(l1[j] / curvature)}) = {number(after[j])}"
            )
        lines += [f"… and {len(H) - len(shown):,} more"] * (len(shown) < len(H))
    bias = f"b ← ȳ − W·x̄ = {array(step.b)}"
    return [*lines, f"W = {array(step.W)}", bias if step.objective.fit_intercept else NO_BIAS]


def _strength(strengths: np.ndarray) -> str:
    return array(each) if np.ndim(each := of_features(strengths)) else number(each)


def _loss_and_slopes(
    seen: Any, weights: np.ndarray, scores: np.ndarray, targets: np.ndarray
) -> list[str]:
    lines = [f"targets y = {array(targets.T)}"]
    formula = "2·(s − y)" if seen.is_mse else "∂loss/∂s"
    if seen.loss.probabilities:  # the textbook writes these losses with targets of 0 and 1
        name, p = "softmax" if seen.loss.couples_classes else "σ", seen.loss.probabilities(scores)
        lines = [
            f"probabilities p = {name}(s) = {array(p.T)}",
            f"targets y = {array(targets.T > 0)}",
        ]
        formula = "p − y"
    total, cost = seen.evaluate(weights, with_gradient=False).loss, seen.penalty(weights)
    lines.append(f"loss = {number(total - cost)} ({seen.loss.name})")
    if seen.penalised:
        lines[-1] += f" + {number(cost)} (penalty) = {number(total)}"
        used = [("l1·|W|", "l1")] * seen.has_l1 + [("l2/2·W²", "l2")] * seen.has_l2
        terms = " + ".join(f"Σ {term}" for term, _ in used)
        strengths = " and ".join(f"{name} = {_strength(getattr(seen, name))}" for _, name in used)
        lines.append(f"penalty = {terms}, with {strengths}")
    return [*lines, f"slopes = {formula} = {array(seen.loss.derivative(scores, targets).T)}"]
