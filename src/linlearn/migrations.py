"""Bringing an older file's contents up to today's format, in place. See docs/saving.md."""

from typing import Any

import numpy as np


def upgrade(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    if meta["version"] < 2:
        _to_version_2(meta, arrays)
    if meta["version"] < 5 and (phi := meta.get("phi")):
        if phi["encoding"]:
            _list_the_features(phi["encoding"])
        _give_origins(phi["feature_map"])


def _to_version_2(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    for row in meta["history"]["rows"]["items"] if "history" in meta else []:
        row += [None, None]  # the training set's loss and mistakes were not measured
    if "state_variance" in arrays:  # with no spread known, the standard deviation stands in
        arrays["state_spread"] = arrays["state_share"] = 0 * arrays["state_variance"]
        arrays["state_has_outliers"] = np.zeros(len(arrays["state_variance"]), bool)


def _list_the_features(encoding: dict[str, Any]) -> None:
    """Each column's features stood together, and a new level counted as the baseline."""
    encoding["features"] = []
    for j, column in enumerate(encoding["columns"]):
        levels, has_missing = column["levels"], column.pop("has_gaps")
        column["missing_share"] = float(has_missing)
        column["counts"] = levels and [1] + [0] * len(levels)
        own = (levels[1:] if levels else [None]) + [""] * has_missing
        for level in [] if column["left_out"] else own:
            encoding["features"].append({"kind": "Feature", "column": j, "level": level})


def _give_origins(feature_map: dict[str, Any] | None) -> None:
    """A polynomial always multiplied the raw columns."""
    if feature_map and feature_map["kind"] == "Polynomial":
        feature_map["origin_"] = {"kind": "array", "type": "float64", "values": [0.0]}
    for part in (feature_map or {}).get("parts", []):
        _give_origins(part)
