"""Pictures to vectors, as the first step of a scikit-learn pipeline."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from ..features.vectors import images_to_matrix
from .conventions import Conventions


@dataclass(repr=False, eq=False)
class ImageVectorizer(Conventions):
    """`images_to_matrix` as a transformer. It takes paths, arrays or Pillow images.

    The settings are those of `Recipe`, and `rgb` for arrays in RGB order. It learns nothing.
    """

    size: tuple[int, int] = (32, 32)
    _: KW_ONLY
    gray: bool = False
    area: bool = False
    crop: bool = False
    invert: bool = False
    reduced: bool = False
    white: float | None = None
    rgb: bool = False

    _kind = "transformer"

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A uint8 row for each picture."""
        if getattr(X, "shape", ())[1:] == (1,):  # one column of paths, as from a ColumnTransformer
            X = np.asarray(X)[:, 0]
        return images_to_matrix(X, **self.get_params())

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.transform(X)
