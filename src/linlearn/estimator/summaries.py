"""The moments of all the rows that a regression has seen, and what they show of its columns."""

import numpy as np

from ..core.moments import MAX_RANK, compact, is_summed, merge, summarise
from ..core.sparse import is_sparse
from ..solvers.costs import epochs_worth_the_moments
from ..solvers.least_squares import LeastSquares
from ..support.equations import listed
from ..training.descent_plan import Settings
from .task import Task

MAX_KEPT_FEATURES = 1000  # after fit, the moments of more would far outweigh the model


def has_moments(task: Task) -> bool:
    """False for a sparse X whose moments, which are dense, would far outweigh it."""
    X = task.objective.X
    if not is_sparse(X) or X.shape[1] <= MAX_KEPT_FEATURES or task.state.moments:
        return True
    return X.size <= MAX_KEPT_FEATURES**2 and not task.partial


def sweeps_on_moments(task: Task) -> bool:
    """Whether the lasso can afford XᵀX whole. Wider data needs only the part of it in use."""
    return task.objective.X.shape[1] <= MAX_KEPT_FEATURES


def least_squares_so_far(task: Task) -> LeastSquares:
    """The problem on every row seen. Its moments are also kept, for partial_fit to go on from."""
    X, earlier = task.objective.X, task.state.moments
    if task.epochs_done and earlier is None:
        raise ValueError(
            "partial_fit cannot go on in this way, because the model kept no summary of its rows, "
            "as with many features, another loss, or l1 and descent. Give a batch_size, or use "
            "partial_fit with these settings from the first rows on."
        )
    moments = task.moments or summarise(X, task.objective.targets, task.sample_weight)
    moments = merge(earlier, moments) if earlier else moments
    if task.partial or X.shape[1] <= MAX_KEPT_FEATURES:
        if earlier or task.moments:  # a merged table has more rows than it needs
            moments = compact(moments)
        task.state.moments = moments if is_summed(X) else compact(moments)
        task.state.columns = None
    return LeastSquares(task.objective, moments)


def epochs_before_the_moments(task: Task, settings: Settings) -> float:
    """Steps on all rows are quickest on the moments. Mini-batches do not need them."""
    n, d = task.objective.X.shape
    if not has_moments(task):
        return np.inf
    if not settings.batch_size and not (settings.partial and settings.rate):
        return 0 if min(n, d) <= MAX_RANK else np.inf
    if not task.partial:
        return epochs_worth_the_moments(n, d)
    # A stream has moments from its first rows on, or never.
    starts_with_them = not task.epochs_done and not epochs_worth_the_moments(d, d)
    return 0 if task.state.moments or starts_with_them else np.inf


def redundant_columns(problem: LeastSquares, task: Task) -> str:
    """The sentences that name the columns whose weights the data does not decide."""
    constant, dependent = problem.factored.constant, problem.factored.dependent
    sentences = ""
    if len(constant):
        sentences += f" Constant, and so of no use: {listed(task.scorer.feature_names, constant)}."
    if len(dependent) and not problem.objective.penalised:
        cause = f"{listed(task.scorer.feature_names, dependent)} are linearly dependent"
        if len(dependent) >= len(problem.Z):
            cause = "there are too few rows for so many columns"
        sentences += f" Other weights fit equally well, because {cause}."
    return sentences
