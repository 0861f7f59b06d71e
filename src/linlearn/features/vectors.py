"""A picture as a vector: resize it, then read its pixels row by row. And the way back."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ..core.threads import in_threads
from ..support.checks import require_number
from ..support.errors import PictureError
from ..support.tagged import Tagged, recipe_of, with_recipe
from ..training.progress import Progress
from .decoding import MAX_PIXELS, read_image


@dataclass(frozen=True)
class Recipe:
    """How pictures become vectors. Every function that reads pictures takes these options.

    Attributes:
        size: (width, height) after resizing.
        gray: One value for each pixel, in place of blue, green and red.
        area: Average the pixels that each new one covers. OpenCV's default looks at only four
            of them, so a thin stroke in a large photo can vanish.
        crop: Cut the centre to the shape of `size` first, so that nothing is squashed.
        invert: Swap dark and light, to make ink on paper look like MNIST.
        reduced: Decode large JPEGs at a fraction of their size: faster, with other pixel values.
        white: The value of white in pictures that are not 8-bit; see `read_image`.
    """

    size: tuple[int, int] = (32, 32)
    gray: bool = False
    area: bool = False
    crop: bool = False
    invert: bool = False
    reduced: bool = False
    white: float | None = None

    def __post_init__(self) -> None:
        sides = np.asarray(self.size)
        whole = sides.shape == (2,) and sides.dtype.kind in "iu"
        if not whole or sides.min() < 1 or sides.prod(dtype=float) > MAX_PIXELS:
            raise ValueError(f"size must be (width, height), such as (32, 32); got {self.size!r}.")
        object.__setattr__(self, "size", tuple(sides.tolist()))
        if self.white is not None:
            require_number("white", self.white)

    def vector(self, picture: Any, rgb: bool = False) -> np.ndarray:
        at_least = 2 * max(self.size) if self.reduced else None
        pixels = read_image(picture, rgb=rgb, white=self.white, at_least=at_least)
        if self.crop:
            pixels = _centre(pixels, *self.size)
        if self.gray:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        method = cv2.INTER_AREA if self.area else cv2.INTER_LINEAR
        x = cv2.resize(pixels, self.size, interpolation=method).ravel()
        return 255 - x if self.invert else x

    def matrix(
        self, pictures: Sequence[Any], rgb: bool = False
    ) -> tuple[np.ndarray, dict[int, str]]:
        """A row for each picture, and what was wrong with the rows that could not be filled."""
        n, problems = len(pictures), {}
        X = np.empty((n, self.size[0] * self.size[1] * (1 if self.gray else 3)), np.uint8)

        def fill(rows: range) -> int:
            for row in rows:
                try:
                    X[row] = self.vector(pictures[row], rgb)
                except (PictureError, OSError) as error:
                    problems[row] = str(error) if _is_path(pictures[row]) else f"[{row}]: {error}"
            return len(rows)

        share = min(max(n // 64, 1), 16)
        parts = [range(n)[first : first + share] for first in range(0, n, share)]
        with Progress("pictures", n) as progress:
            in_threads(parts, fill, progress.advance, cv2.getNumberOfCPUs())
        return with_recipe(X, self), dict(sorted(problems.items()))

    def vectors_if_pictures(self, x: Any) -> Any:
        """One picture as a vector, several as a matrix, and numbers as they are."""
        if _is_picture(x):
            return self.vector(x)
        listed = isinstance(x, list | tuple) or getattr(x, "ndim", 0) in (1, 4)
        if listed and len(x) and _is_picture(next(iter(x))):
            return images_to_matrix(x, **vars(self))
        claimed = getattr(x.tag, "recipe", None) if isinstance(x, Tagged) else None
        if claimed and self._differences(claimed) and recipe_of(x):
            raise ValueError(
                f"These pictures were read with {claimed._differences(self)}, but the model's with "
                f"{self._differences(claimed)}. Read them the same way, or pass their paths. If "
                "the difference is meant, pass np.asarray(X)."
            )
        return x

    def _differences(self, other: "Recipe") -> str:
        """The options that give a feature another meaning than in the other recipe, as code."""
        options = ("size", "gray", "crop", "invert")
        ours, theirs = vars(self), vars(other)
        return ", ".join(f"{name}={ours[name]}" for name in options if ours[name] != theirs[name])


def image_to_vector(
    picture: Any, size: tuple[int, int] = (32, 32), *, rgb: bool = False, **options: Any
) -> np.ndarray:
    """A picture as a uint8 vector: `cv2.resize(cv2.imread(path), size).flatten()`.

    Args:
        picture: A path, a Pillow image, or an array: grey, BGR or BGRA.
        size: (width, height).
        rgb: True if an array is RGB, as those of matplotlib and scikit-learn are.
        **options: Those of `Recipe`: gray, area, crop, invert, reduced, white.
    """
    return Recipe(size, **options).vector(picture, rgb)


def images_to_matrix(
    pictures: Iterable[Any], size: tuple[int, int] = (32, 32), *, rgb: bool = False, **options: Any
) -> np.ndarray:
    """`image_to_vector` of many pictures, on all cores. A model fitted on it keeps the recipe."""
    if _is_path(pictures):
        raise TypeError("Pass a list of pictures. For a folder, use ll.datasets.load_image_folder.")
    X, problems = Recipe(size, **options).matrix(list(pictures), rgb)
    if problems:
        raise unreadable(problems, len(X))
    return X


def unreadable(problems: dict[int, str], total: int, cure: str = "") -> PictureError:
    lines = "\n".join(problems.values())
    return PictureError(f"{len(problems)} of {total} pictures cannot be read.{cure}\n{lines}")


def vector_to_image(x: Any, size: tuple[int, int] = (32, 32)) -> np.ndarray:
    """A copy of a vector as a picture: (height, width) if grey, else (height, width, 3) in BGR."""
    x, (width, height) = np.array(x), Recipe(size).size
    if x.ndim not in (1, 2) or x.shape[-1] not in (width * height, 3 * width * height):
        raise ValueError(
            f"A {width} × {height} picture has {width * height} values, or {3 * width * height} "
            f"in colour, but x has shape {x.shape}. Pass the size that it was made with."
        )
    return x.reshape(*x.shape[:-1], height, width, *[3] * (x.shape[-1] != width * height))


def draw_label(picture: Any, label: Any, *, rgb: bool = False) -> np.ndarray:
    """A BGR copy of a picture with "Label: …" written on it in green."""
    pixels = read_image(picture, rgb=rgb).copy()
    cv2.putText(pixels, f"Label: {label}", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (0, 255, 0), 2)
    return pixels


def _centre(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """The largest central part whose sides are in this proportion."""
    rows, columns = pixels.shape[:2]
    scale = min(rows / height, columns / width)
    tall, wide = max(1, round(scale * height)), max(1, round(scale * width))
    top, left = (rows - tall) // 2, (columns - wide) // 2
    return pixels[top : top + tall, left : left + wide]


def _is_path(x: Any) -> bool:
    return isinstance(x, str | os.PathLike)


def _is_picture(x: Any) -> bool:
    if isinstance(x, np.ndarray):
        return x.ndim == 3 and x.shape[2] <= 4
    return _is_path(x) or hasattr(type(x), "getbands")
