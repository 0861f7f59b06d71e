"""A model as one .npz file of plain arrays and JSON. The format is in docs/saving.md."""

import datetime
import json
import os
import zipfile
from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

import linlearn

from .core.columns import ColumnStatistics
from .core.moments import Moments
from .features.records import from_record, to_record
from .losses import BY_NAME, Loss
from .migrations import upgrade
from .scorer import LinearScorer
from .support.checks import as_seed
from .support.equations import Display
from .support.files import replacing
from .training.history import History, Thinned
from .training.own_rules import is_numeric, name_of
from .training.penalty_path import PenaltyPath, StandardisedStrength
from .training.state import ColumnHistory, Margin, PerceptronState, RuleMemory, State

VERSION = 5
MAX_BYTES = 4 * 2**30  # of arrays, unpacked
MODELS = ("Perceptron", "LinearRegression", "LinearClassifier", "LogisticRegression", "LinearSVM")
DATES: dict[str, Any] = {
    "datetime": datetime.datetime,
    "date": datetime.date,
    "time": datetime.time,
}
PLAIN_STATE = ("class_counts", "strengths", "delta", "support")  # each is one array


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model or a `LinearScorer`. If it fails, an earlier file stays whole."""
    kind = type(model).__name__
    if kind not in (*MODELS, "LinearScorer") or type(model) is not getattr(linlearn, kind):
        raise TypeError(
            f"save(model, path) takes a linlearn model or a LinearScorer, not a {kind}. After an "
            "ImageVectorizer alone, save pipeline[-1]; it remembers how pictures were read."
        )
    scorer = model if kind == "LinearScorer" else model._fitted()
    arrays = {"weights": scorer.weights}
    meta = {"format": "linlearn", "version": VERSION, "kind": kind, "flat": scorer.flat}
    meta |= {"outputs": scorer.outputs, "feature_names": scorer.feature_names}
    meta["recipe"] = scorer.recipe and asdict(scorer.recipe)
    meta["phi"] = to_record(scorer.phi)
    if scorer.labels is not None and scorer.labels.dtype.kind in "OT":
        meta["labels"] = scorer.labels.tolist()
    elif scorer.labels is not None:
        arrays["labels"] = scorer.labels
    if scorer._display:
        meta["digits"], arrays["scales"] = scorer._display
    if scorer is not model:
        history = model.history_
        settings = model.get_params(deep=False) | {"random_state": as_seed(model.random_state)}
        meta["feature_map"] = to_record(settings.pop("feature_map"))
        meta["settings"] = {name: _encode(value) for name, value in settings.items()}
        meta["history"] = {
            **{name: getattr(history, name) for name in ("reason", "message", "optimum")},
            "rows": vars(history.rows),
            "snapshots": vars(history.snapshots) | {"items": history.weights_epoch.tolist()},
        }
        arrays["snapshots"] = history.weights
        arrays |= {f"state_{name}": np.asarray(v) for name, v in _flatten(model._state).items()}
        if (memory := model._state.memory) and _is_storable(memory.values):
            meta["memory"] = {"owner": memory.owner, "keys": list(memory.values)}
            arrays |= {f"memory_{k}": np.asarray(v) for k, v in enumerate(memory.values.values())}
    meta["arrays"] = list(arrays)
    arrays["meta"] = np.frombuffer(json.dumps(meta, default=_plain).encode(), np.uint8)
    if sum(array.nbytes for array in arrays.values()) > MAX_BYTES - 2**20:
        raise ValueError("The model is over the limit of 4 GB. Save its scorer_ alone.")
    with replacing(path) as file:
        np.savez(file, **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote. No code in the file is ever run."""
    with Path(path).expanduser().open("rb") as file:
        try:
            meta, arrays = _unpack(file)
            upgrade(meta, arrays)
            return _rebuild(meta, arrays)
        except _Refusal as refusal:
            raise ValueError(f"Cannot load {path}: {refusal}.") from None
        except Exception as error:  # zip, NumPy and JSON report damage in a dozen types
            raise ValueError(
                f"Cannot load {path}: the file is cut short or damaged. Copy or save it again."
            ) from error


class _Refusal(Exception):
    """A file that may be whole, but is not for this release to read."""


def _unpack(file: Any) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    foreign = _Refusal("it is not a linlearn model. ll.load reads only what ll.save wrote")
    if not b"PK\3\4".startswith(file.read(4)):
        raise foreign
    with zipfile.ZipFile(file) as archive:

        def read(name: str) -> np.ndarray:
            with archive.open(f"{name}.npy") as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # the checksum is tested on reaching the end
                    raise ValueError(f"{name} is longer than its header says")
                return array

        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise _Refusal("it unpacks to more than the limit of 4 GB")
        if "meta.npy" not in archive.namelist():
            raise foreign
        meta = json.loads(read("meta").tobytes(), object_hook=_with_dates)
        if meta.get("format") != "linlearn":
            raise foreign
        if meta["version"] > VERSION:
            raise _Refusal(
                f"it has format version {meta['version']}, and this linlearn reads up to "
                f"{VERSION}. Upgrade linlearn"
            )
        return meta, {name: read(name) for name in meta["arrays"]}


def _rebuild(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    weights = arrays["weights"]
    scorer = LinearScorer(
        weights[:, 1:],
        weights[:, 0],
        np.array(meta["labels"], dtype=object) if "labels" in meta else arrays.get("labels"),
        outputs=meta["outputs"],
        feature_names=meta["feature_names"],
        recipe=meta["recipe"] and linlearn.Recipe(**meta["recipe"]),
        flat=meta["flat"],
    )
    scorer.phi = from_record(meta.get("phi"))  # earlier versions have no φ
    if "digits" in meta:
        scorer._display = Display(meta["digits"], arrays["scales"])
    if meta["kind"] == "LinearScorer":
        return scorer
    settings = {name: _decode(value) for name, value in meta["settings"].items()}
    settings["feature_map"] = from_record(meta.get("feature_map"))
    model = getattr(linlearn, MODELS[MODELS.index(meta["kind"])])(**settings)
    past = meta["history"]
    rows, snapshots = Thinned(**past["rows"]), Thinned(**past["snapshots"])
    rows.items = [tuple(row) for row in rows.items]
    snapshots.items = list(zip(snapshots.items, arrays["snapshots"], strict=True))
    model.scorer_ = scorer
    model.history_ = History(past["reason"], past["message"], past["optimum"], rows, snapshots)
    model._state = _unflatten(_with_prefix("state_", arrays))
    if memory := meta.get("memory"):
        values = dict(zip(memory["keys"], _with_prefix("memory_", arrays).values(), strict=True))
        model._state.memory = RuleMemory(memory["owner"], values)
    return model


def _flatten(state: State) -> dict[str, Any]:
    """The state's parts, by the names that they have in a file."""
    flat: dict[str, Any] = {name: getattr(state, name) for name in PLAIN_STATE}
    flat |= _parts(state.path, "path_") if state.path else {}
    if run := state.perceptron:
        flat |= {"last": run.weights, "timed_updates": run.timed_updates, "clock": run.visits}
        flat["margin"] = run.margin
    if state.moments:
        flat |= _parts(state.moments)
    if columns := state.columns:
        flat |= _parts(columns.older) | {"forgotten": columns.forgotten}
        flat |= _parts(columns.recent, "recent_") if columns.recent else {}
    return {name: value for name, value in flat.items() if value is not None}


def _parts(record: Any, prefix: str = "") -> dict[str, Any]:
    return {prefix + name: getattr(record, name) for name in _stored_fields(record)}


def _stored_fields(record: Any) -> list[str]:
    """A field with a default is not measured from the rows, and is not saved."""
    return [each.name for each in fields(record) if each.default is MISSING]


def _unflatten(flat: dict[str, Any]) -> State:
    def record(kind: type, prefix: str = "") -> Any:
        names = [prefix + name for name in _stored_fields(kind)]
        return kind(*(flat[name] for name in names)) if flat.keys() >= set(names) else None

    plain: dict[str, Any] = {name: flat.get(name) for name in PLAIN_STATE}
    state = State(moments=record(Moments), path=record(PenaltyPath, "path_"), **plain)
    if "last" in flat:
        margin = Margin(*flat["margin"].tolist()) if "margin" in flat else None
        state.perceptron = PerceptronState(
            flat["last"], flat["timed_updates"], flat["clock"], margin
        )
    if older := record(ColumnStatistics):
        recent = record(ColumnStatistics, "recent_")
        state.columns = ColumnHistory(older, recent, flat.get("forgotten", 0.0))
    return state


def _with_prefix(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """The arrays whose names begin so, without the prefix. A single number comes back as one."""
    chosen = {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
    return {name: a if a.ndim else a.item() for name, a in chosen.items()}


def _is_storable(memory: dict[str, Any]) -> bool:
    """Whether a rule has something in its memory, and only numbers and arrays under names."""
    plain = (isinstance(key, str) and is_numeric(value) for key, value in memory.items())
    return bool(memory) and all(plain)


def _encode(setting: Any) -> Any:
    if isinstance(setting, Loss):
        return {"loss": setting.name, "built_in": BY_NAME.get(setting.name) == setting}
    if isinstance(setting, StandardisedStrength):
        return {"standardised": float(setting)}
    if isinstance(setting, _NotSaved) and setting.setting == "cv":
        return {"splitter": setting.__name__}
    if hasattr(setting, "get_n_splits") or isinstance(setting, list | tuple):
        return {"splitter": type(setting).__name__}
    if callable(setting):
        return {"function": name_of(setting)}
    # JSON would turn the keys of class_weight into text.
    return {"pairs": list(setting.items())} if isinstance(setting, dict) else setting


def _decode(setting: Any) -> Any:
    if not isinstance(setting, dict):
        return setting
    if "pairs" in setting:
        return dict(setting["pairs"])
    if "standardised" in setting:
        return StandardisedStrength(setting["standardised"])
    if "splitter" in setting:
        return _NotSaved("cv", setting["splitter"])
    if "function" in setting:
        return _NotSaved("rule", setting["function"])
    if setting["built_in"]:
        return BY_NAME[setting["loss"]]
    return Loss(formula := _NotSaved("loss", setting["loss"]), formula, setting["loss"])


class _NotSaved:
    """What a loaded model has in place of a user's own function."""

    def __init__(self, setting: str, name: str) -> None:
        self.setting, self.__name__ = setting, name

    def __call__(self, *arguments: Any) -> NoReturn:
        raise ValueError(
            f"A file holds no code, so this model's own {self.setting}, {self.__name__}, was saved "
            f"by name only. To train further, give it back: model.set_params({self.setting}=…)."
        )

    split = __call__  # as a splitter is called


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    for name, kind in DATES.items():
        if isinstance(value, kind):
            return {name: value.isoformat()}
    raise TypeError(
        f"Cannot save {value!r} without pickle. Use text, numbers, booleans or dates as labels."
    )


def _with_dates(record: dict[str, Any]) -> Any:
    name = next(iter(record), "")
    return DATES[name].fromisoformat(record[name]) if name in DATES else record
