"""A folder of pictures with one subfolder for each class."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..features.vectors import Recipe, unreadable
from ..support.errors import warn
from .dataset import Dataset

# Formats that cannot be decoded are listed too, so that they are reported and not passed over.
PICTURES = {"jpg", "jpeg", "jpe", "jfif", "png", "bmp", "tif", "tiff", "webp", "gif", "avif"}
PICTURES |= {"pbm", "pgm", "ppm", "heic", "heif", "jxl", "jp2", "svg", "dng", "cr2", "nef", "arw"}
CLUTTER = {"__macosx", "__pycache__", "@eadir", "thumbs.db", "desktop.ini", "icon\r"}


def load_image_folder(
    root: str | os.PathLike[str],
    size: tuple[int, int] = (32, 32),
    *,
    skip_unreadable: bool = False,
    **options: Any,
) -> Dataset:
    """Every picture under `root`, labelled with the name of its top subfolder.

    Hidden files and folders are ignored. Other files that are not pictures, and pictures that
    lie in no class folder, are listed in `skipped`. So is a class folder with no readable
    picture, with a warning.

    Args:
        root: The folder that holds the class folders.
        size: (width, height).
        skip_unreadable: List damaged pictures in `skipped`, in place of raising an error.
        **options: Those of `ll.Recipe`: gray, area, crop, invert, reduced, white.
    """
    root, recipe = Path(root).expanduser(), Recipe(size, **options)
    if not root.is_dir():
        raise FileNotFoundError(f"There is no folder at {root.absolute()}. Check the path.")
    paths, labels, skipped = [], [], {}
    entries = _visible(root)
    for entry in entries:
        if not entry.is_dir():
            skipped[Path(entry)] = "It lies in no class folder."
            continue
        for path in _files(Path(entry), {root.resolve()}):
            if path.suffix[1:].lower() in PICTURES or (not path.suffix and _reads(recipe, path)):
                paths.append(path)
                labels.append(_plain_name(entry))
            else:
                skipped[path] = "Its name is not a picture's."
    if not paths:
        raise ValueError(
            f"There are no pictures in the subfolders of {root}. Give each class its own, "
            "as in cats/1.jpg and dogs/1.jpg. For unlabelled pictures, use ll.images_to_matrix."
        )
    _refuse_splits_as_classes(root, set(labels))
    X, problems = recipe.matrix(paths)
    if problems and (not skip_unreadable or len(problems) == len(paths)):
        raise unreadable(problems, len(paths), " Mend them, or pass skip_unreadable=True.")
    skipped |= {paths[row]: problem for row, problem in problems.items()}
    good = [row for row in range(len(paths)) if row not in problems]
    for new, old in enumerate(good if problems else []):
        X[new] = X[old]  # closing the gaps in place needs no second array
    X, y = X[: len(good)], np.array(labels)[good]
    filled = set(y.tolist())
    if empty := [e for e in entries if e.is_dir() and _plain_name(e) not in filled]:
        skipped |= {Path(entry): "It holds no readable picture." for entry in empty}
        warn(
            f"These folders of {root} hold no readable picture, and so are not among the classes: "
            f"{[_plain_name(entry) for entry in empty]}. Add pictures to them, or remove them."
        )
    return Dataset(X, y, size=recipe.size, paths=[paths[row] for row in good], skipped=skipped)


def _plain_name(entry: os.DirEntry[str]) -> str:
    return unicodedata.normalize("NFC", entry.name)  # macOS stores é as e and an accent


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        shown = [e for e in entries if e.name[0] != "." and e.name.lower() not in CLUTTER]
    return sorted(shown, key=_plain_name)


def _files(folder: Path, above: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back to a folder that holds it
        return
    for entry in _visible(folder):
        if entry.is_dir():
            yield from _files(folder / entry.name, above | {real})
        else:
            yield folder / entry.name


def _reads(recipe: Recipe, path: Path) -> bool:
    try:
        recipe.vector(path)
    except (ValueError, OSError):
        return False
    return True


def _refuse_splits_as_classes(root: Path, labels: set[str]) -> None:
    names = {label.lower() for label in labels}
    splits = {"train", "training", "test", "testing", "val", "valid", "validation"}
    if len(names) > 1 and names <= splits:
        raise ValueError(
            f"The subfolders of {root} are {sorted(labels)}, which are splits and not classes. "
            f"Load each on its own, as in load_image_folder({str(root / max(labels))!r})."
        )
