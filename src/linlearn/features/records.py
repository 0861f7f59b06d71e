"""φ as the lists, numbers and text that JSON can hold, and back. No code is ever stored."""

from dataclasses import fields
from typing import Any

import numpy as np

from .encoding import Encoding, Feature
from .maps import FeatureMap, InTurn, SideBySide, setting_in_words
from .phi import Phi
from .picture_maps import HOG, ColorHistogram
from .polynomial import Polynomial, Standardize
from .table_columns import Column

MAPS = (Polynomial, Standardize, HOG, ColorHistogram, InTurn, SideBySide)
KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Phi, Encoding, Column, Feature, *MAPS)}


def to_record(value: Any) -> Any:
    """Of a φ, or of what was given as `feature_map`."""
    if type(value) in KINDS.values():
        names = [each.name for each in fields(value)] + [x for x in vars(value) if x.endswith("_")]
        return {"kind": type(value).__name__} | {x: to_record(getattr(value, x)) for x in names}
    if isinstance(value, FeatureMap) or callable(value):
        raise ValueError(
            f"Cannot save this model: its feature map {setting_in_words(value)} is your own "
            "function, a file holds no code, and the weights mean nothing without it. Use built-in "
            "maps, or apply the function to X yourself and fit on the result."
        )
    if isinstance(value, np.ndarray):
        return {"kind": "array", "type": value.dtype.name, "values": value.tolist()}
    return [to_record(each) for each in value] if isinstance(value, list | tuple) else value


def from_record(record: Any) -> Any:
    if isinstance(record, list):
        return [from_record(each) for each in record]
    if not isinstance(record, dict):
        return record
    if record["kind"] == "array":
        return np.array(record["values"], record["type"])
    parts = {name: from_record(each) for name, each in record.items() if name != "kind"}
    if parts.get("size"):
        parts["size"] = tuple(parts["size"])
    learnt = {name: parts.pop(name) for name in list(parts) if name.endswith("_")}
    value = KINDS[record["kind"]](**parts)
    vars(value).update(learnt)
    return value
