"""A score taken apart into the shares of its features."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .equations import shares_in_words


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """A score taken apart: scores = shares summed over the features + b. Print it to read it.

    Attributes:
        shares: Weight times value: (outputs, features), or (samples, outputs, features).
        b: The share that belongs to no feature.
    """

    shares: np.ndarray
    b: np.ndarray
    score_names: tuple[str, ...]
    feature_names: tuple[str, ...] | None

    @property
    def scores(self) -> np.ndarray:
        """The scores that the shares and b add up to."""
        return self.shares.sum(axis=-1) + self.b

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each score and a column for each feature."""
        import pandas as pd

        index: Any = pd.Index(self.score_names)
        if self.shares.ndim == 3:
            index = pd.MultiIndex.from_product([range(len(self.shares)), index])
        return pd.DataFrame(self.shares.reshape(len(index), -1), index, self.feature_names)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.shares, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        samples = self.shares.reshape(-1, *self.shares.shape[-2:])
        paragraphs = [
            "\n".join(
                shares_in_words(*row, self.feature_names)
                for row in zip(self.score_names, sample, self.b)
            )
            for sample in samples[:3]
        ]
        more = [f"… and {len(samples) - 3} more samples"] * (len(samples) > 3)
        return "\n\n".join(paragraphs + more)
