"""What a solver uses in place of a loss that has a corner, and so no curvature."""

import numpy as np

from ..losses import Array, Loss

NEAREST = 1e-3  # to the corner, that a slack counts as; on it, a parabola's curvature is infinite


def rounded(loss: Loss, width: float) -> Loss:
    """The loss with its corner replaced by a parabola, whose slope is slack / width."""
    corner = loss.corner
    assert corner

    def value(scores: Array, signs: Array) -> Array:
        slack = corner.slack(scores, signs)
        slope = _slope(loss, slack, width)
        return slope * (slack - slope * (width / 2))

    def derivative(scores: Array, signs: Array) -> Array:
        return corner.chain_rule(_slope(loss, corner.slack(scores, signs), width), signs)

    def in_slacks(scores: Array, signs: Array) -> Array:
        slack = corner.slack(scores, signs)
        return ((corner.slope_below * width <= slack) & (slack <= width)) / width

    def coupling(scores: Array, signs: Array) -> tuple[Array, Array]:
        return in_slacks(scores, signs), 2.0 * (signs > 0)  # each rival with the right class

    return Loss(
        value,
        derivative,
        f"rounded {loss.name}",
        convex=True,
        has_support_vectors=loss.has_support_vectors,
        couples_classes=loss.couples_classes,
        curvature=lambda s, y: _in_scores(loss, in_slacks(s, y), y),
        coupling=coupling if loss.couples_classes else None,
    )


def tangent(loss: Loss, width: float) -> Loss:
    """α·slack, where α is the slope of the rounded loss. It is never above the loss itself."""
    corner = loss.corner
    assert corner

    def value(scores: Array, signs: Array) -> Array:
        slack = corner.slack(scores, signs)
        return _slope(loss, slack, width) * slack

    return Loss(value, rounded(loss, width).derivative, f"tangent to {loss.name}")


def parabola_curvature(loss: Loss, scores: Array, signs: Array) -> Array:
    """Of the parabola that lies above the loss and touches it at these scores."""
    corner = loss.corner
    assert corner
    nearest = corner.width if np.any(corner.width) else NEAREST
    distance = np.maximum(np.abs(corner.slack(scores, signs)), nearest)
    curvature = (1 - corner.slope_below) / 2 / distance
    return _in_scores(loss, curvature * (signs < 0) if loss.couples_classes else curvature, signs)


def _slope(loss: Loss, slack: Array, width: float) -> Array:
    assert loss.corner
    return np.minimum(np.maximum(slack / width, loss.corner.slope_below), 1.0)


def _in_scores(loss: Loss, curvature: Array, signs: Array) -> Array:
    """A curvature in each slack, as one in each score. A right class has those of its rivals."""
    assert loss.corner
    return np.abs(loss.corner.chain_rule(curvature, signs))
