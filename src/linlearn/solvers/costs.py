"""What each method costs, and so which one a problem gets. A wrong guess here only costs time.

Costs are counted in passes over X. The constants are rough, and were tuned on two cores.
"""

from dataclasses import replace

import numpy as np

from ..core.blocks import BLOCK_SIZE, MAX_COPY, row_blocks
from ..core.columns import ColumnStatistics
from ..core.moments import MAX_RANK
from ..core.scores import WORTH_FLOAT32
from ..core.sparse import is_sparse, stored
from ..core.vectors import is_ready_for_loops
from ..objective import Objective
from ..penalties import of_features

# Memory, in numbers.
MAX_SIZE = 20_000_000  # in the matrices that are held at once: 160 MB
ROWS_PER_SQUARE = 4  # in a block, for each row of the square that it adds to a total
PRODUCT_BLOCK = 2**20  # in a block that is multiplied by itself, which BLAS does best in bulk

# Time, in the multiplications that a large matrix product makes meanwhile.
NEGLIGIBLE = 1e7  # a fraction of a millisecond
PASS_OVERHEAD, SQUARE_OVERHEAD = 5e6, 4e6  # the calls to NumPy in a pass, and in a factorisation
PER_VALUE, PER_OUTPUT = 20, 4  # of a pass: to read a value of X, and to use it for each output
PER_ROW = 40  # a row's loss and slopes cost as much as this many more features
TO_STANDARDISE = 150  # one value, on its way into a Hessian
SMALL_PER_ROW = 200  # the work on each row of a small Hessian, besides its products
NEWTON_PASSES = 3  # in each step: for the curvatures, the new gradient and the line search

# L-BFGS goes first, for this share of a Newton step's cost. It gets less on an SVM, whose
# curvature jumps at the margin. That slows L-BFGS, and leaves Newton's method few rows to read.
LBFGS_SHARE, LBFGS_SHARE_IF_SVM = 3.0, 0.4
SHORTEST_RUN, LONGEST_RUN = 6, 60  # of L-BFGS: a restart loses its memory, but renews the whitening
RUNS_SO_FAR = 3  # a run is at least one in this many of the passes made, so restarts grow rarer
# Whitening may cost this many passes at the start, and this many more for each pass made since.
AT_THE_START, FOR_EACH_PASS = 12, 6
PRODUCTS_SAVED = 10  # by whitening, in one step of Newton's method on sparse X
MANY_FEATURES = 100  # beyond this, each class's Hessian is worth a thread of its own
FEW_ROWS = 0.7  # for each feature; below this, a square of the rows is the quicker to factor
# The rows from which a Hessian is estimated: fewer are too noisy, and more would not help. Between
# these limits, the Hessians of all the classes may cost this share of a pass.
FEWEST_PER_FEATURE, MOST_PER_FEATURE, SAMPLE_PASSES = 8, 200, 0.4

# The most weights whose Hessian is formed with l1. On sparse X, products by it are soon cheaper.
WORKING_SET, SPARSE_WORKING_SET = 4400, 150

# A fit to a sample of the rows comes first, where there are this many in all and for each weight.
PLENTY_OF_ROWS, PLENTY_PER_WEIGHT = 20_000, 100
SAMPLE_STRIDE, SAMPLE_NUMBERS = 17, 1_200_000  # the sample is a small share of X, and at most 10 MB

# Gradient descent whitens if a matrix costs less than this, and by class if theirs together do.
DEAREST_WHITENING, DEAREST_BY_CLASS = 1000, 100

# Forming a regression's moments costs an epoch of mini-batches for each EPOCH_SIDE features, and
# factoring them as much as FACTORING more rows for each. With few features, they come first.
EPOCH_SIDE, FACTORING, FEW_FEATURES = 140, 10, 250

# An SVM's dual gets so many epochs. Newton's method then takes over, which on text is far slower.
DUAL_EPOCHS, SPARSE_DUAL_EPOCHS, ROUND_PRODUCTS = 1000, 5000, 5e8
WORTH_COMPILING = 2000  # numbers in X; with fewer, the fit takes less time than loading Numba

# Wide data is solved in the span of its samples, which takes an eigendecomposition of their square.
WIDE_FEATURES, WIDE_SAMPLES = 200, 3000  # the fewest features, and the most samples, worth that

# float32 keeps seven digits, so it needs means within this many deviations of zero, and scales
# whose squares stay far from its limits. Outliers must lie within the third number of deviations.
FLOAT32_OFFSET, FLOAT32_SCALE, FLOAT32_FAR = 100, 1e9, 1000


def product_type(X: np.ndarray, stats: ColumnStatistics | None) -> type:
    """float32, at twice the speed, where X is large and loses nothing by it. Otherwise float64."""
    is_worth = X.dtype in (np.uint8, np.float32) and X.size >= WORTH_FLOAT32
    is_safe = stats is None or (_fits_float32(X, stats) and not stats.has_outliers.any())
    return np.float32 if is_worth and is_safe else np.float64


def in_float32(objective: Objective, stats: ColumnStatistics) -> Objective:
    """The objective for steps whose result will be checked in its own type; or else itself.

    Rounding X on the way in only pays where each value then meets several classes.
    """
    X, far, is_copied = objective.X, stats.has_outliers, objective.X.size <= MAX_COPY
    is_worth = objective.classifies and objective.targets.shape[1] > 1 and objective.loss.curvature
    if not is_worth or objective.dtype is np.float32 or is_sparse(X) or not _fits_float32(X, stats):
        return objective
    if far.any() and not (is_copied and np.abs(X[:, far] * stats.unit[far]).max() < FLOAT32_FAR):
        return objective
    return replace(objective, X=X.astype(np.float32) if is_copied else X, dtype=np.float32)


def _fits_float32(X: np.ndarray, stats: ColumnStatistics) -> bool:
    return bool(
        (stats.one or X.dtype == np.uint8)  # with no bias, `stats` does not tell the offsets
        and (np.abs(stats.mean * stats.unit) < FLOAT32_OFFSET).all()
        and 1 / FLOAT32_SCALE < stats.scale.min() <= stats.scale.max() < FLOAT32_SCALE
    )


def square_blocks(n_rows: int, width: int, side: int) -> list[slice]:
    """Blocks to multiply by themselves. Each adds a whole square to a total, so it must be tall."""
    return row_blocks(n_rows, width, min(max(BLOCK_SIZE, ROWS_PER_SQUARE * side * width), MAX_COPY))


def is_small(objective: Objective) -> bool:
    """Whether the Hessian of all the weights together costs next to nothing."""
    n, d = objective.X.shape
    size = (1 + d) * objective.targets.shape[1]
    return bool(objective.loss.curvature) and (size**2 + SMALL_PER_ROW) * (n + size) <= NEGLIGIBLE


def is_hessian_free(objective: Objective) -> bool:
    """Whether Newton's method only multiplies by the Hessian, which for sparse X is far cheaper."""
    return is_sparse(objective.X) and bool(objective.loss.curvature) and not is_small(objective)


def whitens_products(objective: Objective) -> bool:
    """Whether a matrix for each class costs less than the products by the Hessian that it saves."""
    return whitening_cost(objective) * objective.targets.shape[1] < PRODUCTS_SAVED


def is_wide(objective: Objective) -> bool:
    """Whether to solve in the span of the samples."""
    n, d = objective.X.shape
    wide = d >= max(2 * n, WIDE_FEATURES) and n <= WIDE_SAMPLES
    return wide and objective.has_l2 and not objective.has_l1 and not is_sparse(objective.X)


def forms_hessian(objective: Objective, side: int) -> bool:
    """With l1: whether to form the Hessian of so many weights, or only to multiply by it."""
    return side <= (SPARSE_WORKING_SET if is_sparse(objective.X) else WORKING_SET)


def dual_visits(objective: Objective) -> int:
    """How many visits to a sample an SVM's dual may make; zero if Newton's method is quicker."""
    X, loss = objective.X, objective.loss
    if not loss.has_support_vectors or objective.has_l1 or not np.all(of_features(objective.l2)):
        return 0
    if is_sparse(X) and not whitens_products(objective):
        return SPARSE_DUAL_EPOCHS * objective.targets.size * (stored(X) >= WORTH_COMPILING)
    has_few_rows = len(X) <= PLENTY_PER_WEIGHT * (1 + X.shape[1])
    is_worth = loss.corner and has_few_rows and stored(X) >= WORTH_COMPILING
    fits = is_ready_for_loops(X) or X.size <= MAX_COPY
    return DUAL_EPOCHS * objective.targets.size if is_worth and fits else 0


def visits_per_round(objective: Objective) -> int:
    """Compiled code cannot hear Ctrl-C, so the sweeps return after about a second."""
    return int(ROUND_PRODUCTS / (stored(objective.X) / len(objective.X) + PER_ROW))


def is_worth_threads(objective: Objective) -> bool:
    """Whether each class's sweeps take longer than starting a thread does."""
    return stored(objective.X) > BLOCK_SIZE // 4


def head_start_stride(objective: Objective) -> int | None:
    """Every how many rows to take for a first fit; None if there are too few to sample."""
    n, d = objective.X.shape
    if n <= max(PLENTY_OF_ROWS, PLENTY_PER_WEIGHT * (1 + d)):
        return None
    stride = stored(objective.X) // SAMPLE_NUMBERS | 1  # odd, because classes may alternate
    return max(SAMPLE_STRIDE, stride)


def newton_cost(objective: Objective) -> float:
    """The cost of one step; infinity if it cannot be made."""
    n, d = objective.X.shape
    rows, outputs = n if n < 2 * d else n // 2, objective.targets.shape[1]  # those with curvature
    if is_hessian_free(objective):
        return 0.0  # L-BFGS then gets no passes: on sparse X it is the slower from the start
    if not objective.loss.curvature or objective.targets.size > MAX_SIZE:
        return np.inf
    if objective.loss.couples_classes:
        side = (1 + d) * outputs
        return NEWTON_PASSES + _square_cost(objective, side, n) if side**2 <= MAX_SIZE else np.inf
    if min(rows, d) * d > MAX_SIZE:
        return np.inf
    return NEWTON_PASSES + outputs * _square_cost(objective, min(rows, d), max(rows, d))


def lbfgs_budget(objective: Objective) -> float:
    """The passes that L-BFGS may make before Newton's method takes over."""
    share = LBFGS_SHARE_IF_SVM if objective.loss.has_support_vectors else LBFGS_SHARE
    return share * newton_cost(objective)


def next_lbfgs_run(objective: Objective, passes: int) -> tuple[int, int]:
    """How many whitening matrices to form after so many passes, and how long to run with them.

    The longer a fit has taken, the longer it is likely to go on, and the more a matrix will save.
    """
    outputs = objective.targets.shape[1]
    cost = whitening_cost(objective)
    budget = lbfgs_budget(objective)
    afforded = (AT_THE_START + FOR_EACH_PASS * passes) / cost
    # For classes that learn apart, a matrix each costs as much as Newton's method, which is better.
    by_class = budget == np.inf or objective.loss.couples_classes
    matrices = outputs if passes and outputs <= afforded and by_class else int(afforded >= 1)
    length = max(matrices and matrices * cost, passes / RUNS_SO_FAR)
    return matrices, int(max(SHORTEST_RUN, min(length, LONGEST_RUN, budget - passes)))


def whitening_cost(objective: Objective) -> float:
    """The cost of one whitening matrix; infinity if it is too large."""
    n, d = objective.X.shape
    return (
        _square_cost(objective, d, min(n, sample_size(objective))) if d * d <= MAX_SIZE else np.inf
    )


def whitening_schedule(objective: Objective) -> tuple[int, int]:
    """How many whitening matrices a descent keeps, and after how many epochs it renews them."""
    outputs, cost = objective.targets.shape[1], whitening_cost(objective)
    if cost >= DEAREST_WHITENING:
        return 0, 0
    matrices = outputs if outputs * cost < DEAREST_BY_CLASS else 1
    return matrices, int(matrices * cost / 2 + 1)  # renewing takes at most two thirds of the time


def epochs_worth_the_moments(n: int, d: int) -> float:
    """After how many epochs of mini-batches least squares has cost as much as its moments would."""
    side = min(n, d)
    if side <= FEW_FEATURES:
        return 0
    return np.inf if side > MAX_RANK else side * (1 + FACTORING * side**2 / (n * d)) / EPOCH_SIDE


def sample_size(objective: Objective) -> int:
    """How many rows to estimate a Hessian from: enough, or as many as cost little beside a pass."""
    d, outputs = objective.X.shape[1], objective.targets.shape[1]
    per_row = outputs * d * (d + TO_STANDARDISE)
    affordable = min(SAMPLE_PASSES * _pass_cost(objective) / per_row, MOST_PER_FEATURE * d)
    return int(max(FEWEST_PER_FEATURE * d, affordable, NEGLIGIBLE / per_row))


def _square_cost(objective: Objective, side: int, depth: int) -> float:
    """The cost of forming a square from `depth` vectors, and factoring it."""
    square = side * (depth * (side + TO_STANDARDISE) + 2 * side**2) + SQUARE_OVERHEAD
    return square / _pass_cost(objective)


def _pass_cost(objective: Objective) -> float:
    """In multiplications."""
    n, outputs = objective.targets.shape
    return (stored(objective.X) + n * PER_ROW) * (PER_VALUE + PER_OUTPUT * outputs) + PASS_OVERHEAD
