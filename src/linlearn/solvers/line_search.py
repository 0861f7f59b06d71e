"""How far to follow a move, found from the slope of the objective along it."""

import numpy as np

from ..core.blocks import row_blocks, sum_over
from ..objective import Evaluation, Objective, weighted
from ..penalties import l2_gradient
from ..scorer import all_scores

SLOPE_LEFT = 0.1  # a length is good once the slope has fallen to this share of the first
MAX_TRIALS = 150  # enough to double or halve a length through twenty orders of magnitude
# Trials alternate between the secant's guess and this share of the interval, which never sticks.
FIXED_SHARE = 0.3
END_MARGIN = 0.01  # of the interval: a trial any nearer to its ends would hardly narrow it
# What is only rounding: as a share of the loss, of a length, and of the first slope.
NO_SLOPE, SAME_LENGTH, NO_RISE = 1e-15, 1e-14, 1e-12


def best_lengths(
    objective: Objective, weights: np.ndarray, move: np.ndarray, here: Evaluation, there: Evaluation
) -> np.ndarray:
    """How far each class should follow its move: to where the slope along it is zero."""
    both = np.asfortranarray(all_scores(objective.X, np.concatenate([weights, move])))
    scores, change = both[:, : len(move)], both[:, len(move) :]
    blocks = row_blocks(len(scores), 2 * len(move))
    terms = len(scores) * objective.terms_per_row
    penalty_gradient = l2_gradient(move, objective.l2)
    penalty_slope = np.vecdot(penalty_gradient, weights)
    # l1·‖W‖₁ has corners on the way. The straight line between its two ends lies above them all.
    l1_fall = (objective.l1 * (np.abs(weights) - np.abs(weights - move))).sum(axis=1)
    penalty_slope += l1_fall
    penalty_curvature = np.vecdot(penalty_gradient, move)
    penalty_curvature += np.vecdot(l2_gradient(move, objective.rounding), move)

    def downhill(length: np.ndarray) -> np.ndarray:
        def measure(rows: slice) -> tuple[np.ndarray]:
            signs = objective.targets[rows].astype(float)
            slopes = objective.loss.derivative(scores[rows] - length * change[rows], signs)
            return (
                np.vecdot(weighted(slopes, objective.sample_weight_of(rows)).T, change[rows].T),
            )

        return per_length(
            sum_over(blocks, measure)[0] / terms + penalty_slope - length * penalty_curvature
        )

    def per_length(slopes: np.ndarray) -> np.ndarray:
        return slopes.sum(keepdims=True) if objective.loss.couples_classes else slopes

    # Keep a length that is too short and one that is too long, and close in between them.
    first, slope = (per_length(np.vecdot(end.gradient, move) + l1_fall) for end in (here, there))
    short, at_short = 0 * first, first
    length, long, at_long = short + 1, short + np.inf, -first
    flat = first <= NO_SLOPE * abs(here.loss)
    for attempt in range(MAX_TRIALS):
        # Past the lowest point, a small slope is no proof that the loss fell. It did if the most
        # that it can have risen is less than the least that it fell before.
        fell = -slope * (length - short) <= at_short * short + NO_RISE * first
        done = (np.abs(slope) <= SLOPE_LEFT * first) & fell
        done |= objective.has_l1 & (length == 1) & (slope > 0)  # that line ends here
        if (done | flat | (long - short <= SAME_LENGTH * short)).all():
            break
        onward, back = (slope > 0) & ~done, ~(slope > 0) & ~done
        short, at_short = np.where(onward, length, short), np.where(onward, slope, at_short)
        long, at_long = np.where(back, length, long), np.where(back, slope, at_long)
        share = FIXED_SHARE if attempt % 2 else at_short / np.maximum(at_short - at_long, 1e-300)
        share = np.clip(share, END_MARGIN, 1 - END_MARGIN)
        between = short + share * (np.minimum(long, 2 * length) - short)
        length = np.where(done | flat, length, np.where(long < np.inf, between, 2 * length))
        slope = downhill(length)
    return np.where(done, length, short * ~flat)[:, None]
