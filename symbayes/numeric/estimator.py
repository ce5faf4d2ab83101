"""A scikit-learn meta-estimator that takes the action of least conditional risk. It needs `symbayes[sklearn]`."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from symbayes.messages import InputError, say
from symbayes.numeric.backends.kernel import Array
from symbayes.numeric.rules.observations import row_error

TIE = 2.0**-50  # risks that differ by less than this share of their terms differ only by rounding


class MinimumRiskClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Turns any classifier that has `predict_proba` into a minimum-risk rule.

    `estimator` is a logistic regression by default. Wrap one that is fitted already in `FrozenEstimator`.
    `loss[i][j]` is the loss of deciding class i when the truth is class j: a table in the order of `classes_`, or
    `{decided: {true: loss}}`. It is the 0-1 loss by default.
    `reject_loss` adds an action of that loss, one number or one for each class, which is predicted as `reject_label`.
    `priors` are the classes' shares where the rule will be used: a list or `{class: share}`. The posteriors are
    corrected from `training_priors`, which are by default the weighted shares in y. Give these too if the estimator
    reweights the classes, or was fitted on other data.

    >>> X, y = [[0.0], [1.0], [2.0], [3.0]], ["well", "well", "ill", "ill"]
    >>> MinimumRiskClassifier(reject_loss=0.3).fit(X, y).predict([[-2], [1.5], [5]]).tolist()
    ['well', 'reject', 'ill']
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        loss: Any = None,
        reject_loss: Any = None,
        reject_label: Any = None,
        priors: Any = None,
        training_priors: Any = None,
    ) -> None:
        self.estimator = estimator
        self.loss = loss
        self.reject_loss = reject_loss
        self.reject_label = reject_label
        self.priors = priors
        self.training_priors = training_priors

    def _inner(self) -> Any:
        return LogisticRegression() if self.estimator is None else self.estimator

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self._inner())
        tags.input_tags = inner.input_tags
        tags.classifier_tags.multi_class = inner.classifier_tags is None or inner.classifier_tags.multi_class
        return tags

    @property
    def n_features_in_(self) -> int:
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Array:
        return np.asarray(self.estimator_.feature_names_in_)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **fit_params: Any) -> Self:
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        if not hasattr(self._inner(), "predict_proba"):
            raise InputError(say("The estimator has no predict_proba. Wrap it in CalibratedClassifierCV."))
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.estimator_ = clone(self._inner()).fit(X, y, **weights, **fit_params)
        self.classes_ = np.asarray(self.estimator_.classes_)
        self.loss_, self.actions_ = self._losses(), self._actions()
        self.prior_ratio_ = self._prior_ratio(y, sample_weight)
        return self

    def predict_proba(self, X: Any) -> Array:
        """The posteriors under `priors`, a column for each of `classes_`."""
        check_is_fitted(self)
        joint = np.asarray(self.estimator_.predict_proba(X), dtype=float) * self.prior_ratio_
        evidence = joint.sum(axis=1, keepdims=True)
        if len(lost := np.flatnonzero(~(evidence > 0))):
            raise row_error(lost[0], say("The estimator gives no probability to any class whose prior is above 0."))
        posterior: Array = joint / evidence
        return posterior

    def risk(self, X: Any) -> Array:
        """The conditional risks, a column for each of `actions_`."""
        risks: Array = self.predict_proba(X) @ self.loss_.T
        return risks

    def predict(self, X: Any) -> Array:
        """The action of least conditional risk. A tie goes to the first, so a class goes before a rejection."""
        posterior = self.predict_proba(X)
        risks, slack = posterior @ self.loss_.T, posterior @ np.abs(self.loss_.T) * TIE
        actions: Array = self.actions_[np.argmax(risks - slack <= (risks + slack).min(axis=1, keepdims=True), axis=1)]
        return actions

    def average_loss(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The mean loss of the rule on labelled data. Unlike `score`, it does not count a rejection as an error."""
        taken = self.predict(X)[:, None] == self.actions_
        true = column_or_1d(y)[:, None] == self.classes_
        if len(unknown := np.flatnonzero(~true.any(axis=1))):
            raise row_error(unknown[0], say("This label is none of the classes."))
        return float(np.average(self.loss_[taken.argmax(axis=1), true.argmax(axis=1)], weights=sample_weight))

    def _by_class(self, given: Any, name: str, dimensions: int = 1) -> Array:
        """Numbers in the order of the classes, from a list or a mapping."""
        labels = self.classes_.tolist()

        def listed(entries: Any) -> Any:
            if isinstance(entries, Mapping) or hasattr(entries, "loc"):  # pandas goes by its labels too
                keys, rows = (entries, entries) if isinstance(entries, Mapping) else (entries.index, entries.loc)
                return [listed(rows[label]) for label in labels] if set(keys) == set(labels) else np.nan
            return [listed(entry) for entry in entries] if isinstance(entries, list | tuple) else entries

        try:
            numbers = np.asarray(listed(given), dtype=float)
        except (TypeError, ValueError):
            numbers = np.array(np.nan)
        if numbers.shape != (len(labels),) * dimensions or not np.isfinite(numbers).all():
            classes, shape = tuple(map(str, labels)), str((len(labels),) * dimensions)
            message = say(
                "{name} must hold finite numbers in the shape {shape}, for the classes {classes}.",
                name=name,
                shape=shape,
                classes=classes,
            )
            raise InputError(message)
        return numbers

    def _losses(self) -> Array:
        count = len(self.classes_)
        if (isinstance(self.loss, Mapping | list | tuple) or np.ndim(self.loss)) and len(self.loss) > count:
            raise InputError(
                say(
                    "loss has more rows than there are classes. "
                    "Give an action that decides no class as reject_loss, and its name as reject_label."
                )
            )
        table = 1 - np.eye(count) if self.loss is None else self._by_class(self.loss, "loss", 2)
        if self.reject_loss is None:
            return table
        row = [self.reject_loss] * count if np.isscalar(self.reject_loss) else self.reject_loss
        return np.vstack([table, self._by_class(row, "reject_loss")])

    def _actions(self) -> Array:
        if self.reject_loss is None:
            return self.classes_
        labels = self.classes_.tolist()
        is_text = isinstance(labels[0], str)
        label = ("reject" if is_text else -1) if self.reject_label is None else self.reject_label
        if label in labels:
            raise InputError(say("{label} is a class. Choose another reject_label.", label=repr(label)))
        return np.array([*labels, label], dtype=None if isinstance(label, str) == is_text else object)

    def _shares(self, given: Any, name: str) -> Array:
        shares = self._by_class(given, name)
        if (shares < 0).any() or not np.isclose(shares.sum(), 1):
            raise InputError(say("{name} must not be negative, and must add up to 1.", name=name))
        return shares

    def _prior_ratio(self, y: Array, sample_weight: Any) -> Array:
        if self.priors is None:
            return np.ones(len(self.classes_))
        if self.training_priors is not None:
            before = self._shares(self.training_priors, "training_priors")
        elif any(value is not None for key, value in self._inner().get_params().items() if _sets_priors(key)):
            raise InputError(
                say("The estimator weighs the classes itself. Give the shares it assumes as training_priors.")
            )
        else:
            before = np.average(y[:, None] == self.classes_, axis=0, weights=sample_weight)
        after = self._shares(self.priors, "priors")
        if ((before == 0) & (after > 0)).any():
            raise InputError(say("A class with no share of the training data cannot be given a prior."))
        ratio: Array = after / np.where(before > 0, before, 1)
        return ratio


def _sets_priors(parameter: str) -> bool:
    return parameter.rpartition("__")[2] in ("class_weight", "priors", "class_prior")
