"""The record that every loader returns."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..support.tagged import is_table
from .preview import as_html


@dataclass(frozen=True, repr=False, eq=False)
class Dataset:
    """Samples and their targets.

    Attributes:
        X: (samples, features): an array, or for `load_table` a pandas DataFrame.
        y: A label or a number for each sample, or a row of numbers.
        feature_names: The columns of X, for a table with a header.
        target_names: The columns of y, likewise.
        size: (width, height), if the rows are pictures.
        paths: The file behind each row, for a folder.
        skipped: The files, lines or columns that were left out, each with its reason.
        is_test: Which rows belong to the published test set, if there is one.
    """

    X: Any
    y: Any
    feature_names: list[str] | None = None
    target_names: list[str] | None = None
    size: tuple[int, int] | None = None
    paths: list[Path] | None = None
    skipped: dict[Any, str] = field(default_factory=dict)
    is_test: np.ndarray | None = None

    @property
    def labels(self) -> list[Any]:
        """The distinct values of y, sorted as a model's `classes_` are."""
        return np.unique(self.y).tolist()

    def take(self, rows: Any) -> "Dataset":
        """Some rows, by position, slice or mask."""
        rows = np.arange(len(self))[rows]
        return replace(
            self,
            X=self.X.iloc[rows].reset_index(drop=True) if is_table(self.X) else self.X[rows],
            y=None if self.y is None else self.y[rows],
            paths=self.paths and [self.paths[row] for row in rows],
            is_test=None if self.is_test is None else self.is_test[rows],
        )

    def only(self, *labels: Any) -> "Dataset":
        """The rows that have one of these labels: `digits.only(0, 1)`."""
        known = self.labels
        if not labels or any(label not in known for label in labels):
            raise ValueError(f"Choose among the labels {known[:50]}; got {labels}.")
        return self.take(np.isin(self.y, labels))

    def split(self, test: float | None = None, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """A training set and a test set.

        Args:
            test: The share of rows to test on, taken evenly from each class. By default the
                published test set if there is one, and otherwise a quarter.
            seed: Chooses the rows.
        """
        if test is None and self.is_test is not None and 0 < self.is_test.mean() < 1:
            return self.take(~self.is_test), self.take(self.is_test)
        test, n = 0.25 if test is None else test, len(self)
        if not (0 < test < 1 and 0 < round(test * n) < n):
            raise ValueError(f"test must be a share of the {n} rows that leaves some on each side.")
        order = np.random.default_rng(seed).permutation(n)
        # Every so many rows of the list sorted by y: each class gives its share.
        ranks = np.argsort(self.y[order], kind="stable") if np.ndim(self.y) == 1 else np.arange(n)
        chosen = np.zeros(n, bool)
        count = round(test * n)
        chosen[ranks[((np.arange(count) + 0.5) * n / count).astype(int)]] = True
        return self.take(order[~chosen]), self.take(order[chosen])

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        skipped = f", {len(self.skipped)} skipped" if self.skipped else ""
        return f"Dataset({len(self):,} samples, {self.X.shape[1]:,} features{skipped})"

    def _repr_html_(self) -> str:
        return as_html(self)
