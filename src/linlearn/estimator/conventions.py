"""What scikit-learn asks of an estimator, for a dataclass of settings.

Inheriting from its BaseEstimator would add a second of importing to every script, so
scikit-learn is imported only when it is the caller.
"""

import inspect
from copy import copy, deepcopy
from dataclasses import fields
from typing import Any, ClassVar, Self

from ..features.maps import setting_in_words, single_maps
from ..support.errors import Unavailable

NESTED = "feature_map__"


class Conventions:
    _kind: ClassVar[str]  # "classifier", "regressor" or "transformer"

    def _settings(self) -> dict[str, Any]:
        """The name and the default of each setting, in the order of the constructor's arguments."""
        settings = sorted(fields(self), key=lambda each: each.kw_only is True)  # type: ignore[arg-type]
        return {each.name: each.default for each in settings if each.init}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, also the settings of the feature map, such as `feature_map__degree`."""
        settings = {name: getattr(self, name) for name in self._settings()}
        for each in single_maps(settings.get("feature_map") if deep else None):
            settings |= {NESTED + field.name: getattr(each, field.name) for field in fields(each)}  # type: ignore[arg-type]
        return settings

    def set_params(self, **settings: Any) -> Self:
        changed = copy(self)  # so that a wrong name changes nothing
        vars(changed).update({k: v for k, v in settings.items() if not k.startswith(NESTED)})
        if unknown := settings.keys() - (known := changed.get_params()).keys():
            raise ValueError(
                f"Invalid parameter {unknown.pop()!r} for {type(self).__name__}. "
                f"Its settings are {', '.join(known)}."
            )
        for name in filter(lambda name: name.startswith(NESTED), settings):
            maps = deepcopy(vars(changed)["feature_map"])  # the caller's map stays as it is
            for each in single_maps(maps):
                if hasattr(each, setting := name.removeprefix(NESTED)):
                    setattr(each, setting, settings[name])
            vars(changed)["feature_map"] = maps
        vars(self).update(vars(changed))
        return self

    def __repr__(self) -> str:
        shown = {k: setting_in_words(v) for k, v in self.get_params(deep=False).items()}
        changed = (f"{k}={shown[k]}" for k, v in self._settings().items() if shown[k] != repr(v))
        return f"{type(self).__name__}({', '.join(changed)})"

    def get_metadata_routing(self) -> Any:
        """With scikit-learn's routing switched on, a pipeline hands on only what is asked for.

        A method that takes weights always asks for them. Any other leaves them unrequested, which
        makes it an error to pass them, so that no model trains without them unnoticed.
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        if self._kind != "transformer":
            trains_on_weights = "sample_weight" in inspect.signature(self.fit).parameters  # type: ignore[attr-defined]
            request.score.add_request(param="sample_weight", alias=True)
            for method in (request.fit, request.partial_fit):
                method.add_request(param="sample_weight", alias=trains_on_weights or None)
        return request

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        tags = utils.Tags(estimator_type=self._kind, target_tags=utils.TargetTags(required=True))
        tags.input_tags.sparse = self._kind != "transformer"
        if self._kind == "classifier":
            tags.classifier_tags = utils.ClassifierTags()
        elif self._kind == "regressor":
            tags.regressor_tags, tags.target_tags.multi_output = utils.RegressorTags(), True
        else:
            tags.estimator_type, tags.transformer_tags = None, utils.TransformerTags([])
            tags.target_tags.required = tags.requires_fit = tags.input_tags.two_d_array = False
            tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags


class if_streams:
    """Hides partial_fit where the settings rule it out, because scikit-learn asks `hasattr`."""

    def __init__(self, method: Any) -> None:
        self.method = method

    def __get__(self, model: Any, owner: type) -> Any:
        if model is not None and (reason := model._why_no_stream()):
            raise Unavailable(reason)
        return self.method.__get__(model, owner)


def not_fitted(model: object) -> Exception:
    from sklearn.exceptions import NotFittedError

    return NotFittedError(f"This {type(model).__name__} is not fitted yet. Call fit(X, y) first.")
