"""`select` as a scikit-learn transformer."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from knockbench.api.selection import select
from knockbench.arrays import BoolArray


class KnockoffSelector(SelectorMixin, BaseEstimator):
    """Keep the features that `knockbench.select` selects at a target false discovery rate.

    Of each set of features that cannot be told apart, it keeps the one with the highest score.

    Parameters
    ----------
    fdr, method, groups, categorical, keep
        As in `select`.
    random_state : int, RandomState or None
        An integer gives the selection of `select` with that seed.
    settings : dict, optional
        The method's settings, such as `{"offset": 0}`.

    Attributes
    ----------
    support_ : mask of shape (n_features_in_,)
    sets_ : list of arrays of positions
        Findings that say only that at least one of their features matters.
    scores_ : array of shape (n_features_in_,)
    details_ : dict
        Whatever else the method reports.
    """

    def __init__(
        self,
        fdr: float = 0.2,
        *,
        method: Any = None,
        random_state: Any = 0,
        groups: Any = None,
        categorical: Any = None,
        keep: Any = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.fdr = fdr
        self.method = method
        self.random_state = random_state
        self.groups = groups
        self.categorical = categorical
        self.keep = keep
        self.settings = settings

    def fit(
        self,
        X: Any,
        y: Any,
        adjust: Any = None,
        treatment: Any = None,
        subject: Any = None,
        strata: Any = None,
        transform: str | None = None,
    ) -> Self:
        """Select columns of X (n, p). The arguments are those of `select`.

        For survival, y may also be a structured array of (event, time). A `transform` serves the selection
        only: the columns come out as they went in.
        """
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        # A data frame goes through as it is, with its labels, text columns and index.
        X = validate_data(
            self, X, skip_check_array=hasattr(X, "iloc") or np.ma.is_masked(X), ensure_all_finite="allow-nan"
        )
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        known = {
            "adjust": adjust,
            "treatment": treatment,
            "subject": subject,
            "strata": strata,
            "transform": transform,
            "groups": self.groups,
            "categorical": self.categorical,
            "keep": self.keep,
        }
        found = select(X, y, self.fdr, int(seed), self.method, **known, **(self.settings or {}))
        assert found.scores is not None
        leaders = [members[found.scores[members].argmax()] for members in found.sets]
        self.support_ = np.isin(np.arange(self.n_features_in_), [*found.selected, *leaders])
        self.sets_ = list(found.sets)
        self.scores_, self.details_ = found.scores, found.details
        return self

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
