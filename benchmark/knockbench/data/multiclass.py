"""Classes in no order, and the softmax model, which has a linear predictor for each."""

import numpy as np
from numpy.typing import ArrayLike

from knockbench.arrays import FloatArray
from knockbench.data.outcomes import Derivatives, Outcome, as_labels, row_labels
from knockbench.data.valued import Binary, Valued
from knockbench.errors import InputError

MOST_CLASSES = 50  # the cost grows with their number, and more are likelier to be identifiers or free text


class Multiclass(Valued):
    """Unordered classes, such as subtypes. The loss is the softmax's, and `eta` has shape (..., K, n).

    Parameters
    ----------
    values : array of shape (n,)
        Numbers or labels.

    Attributes
    ----------
    levels : array of shape (K,)
        The classes in order of first appearance, so that no result depends on their names or numbers.
    values : array of shape (n,)
        Each row's position in `levels`.
    """

    kind, scale = "multiclass", "log odds"
    has_dispersion = False
    is_classes = True

    def __init__(self, values: ArrayLike) -> None:
        labels = as_labels("the outcome", values).tolist()
        place = {level: k for k, level in enumerate(dict.fromkeys(labels))}
        if len(place) == 1:
            raise InputError(f"the outcome is constant: every value is {labels[0]!r}")
        if len(place) > MOST_CLASSES:
            raise InputError(f"an outcome has at most {MOST_CLASSES} classes, not {len(place):,}")
        super().__init__([place[label] for label in labels])
        self.levels, self.index = np.array(list(place)), row_labels(values)
        self.members = (self.values == np.arange(len(place))[:, None]).astype(float)  # (K, n)

    @property
    def needs(self) -> frozenset[str]:
        return frozenset({"multiclass"})

    @property
    def predictors(self) -> int:
        return len(self.levels)

    def informative_rows(self) -> tuple[int, str]:
        return int(self.members.sum(axis=1).min()), "rows of the rarest class"

    def offset(self, weights: FloatArray) -> FloatArray:
        shares = weights @ self.members.T / weights.sum(axis=-1, keepdims=True)
        return np.log(np.maximum(shares, 1e-9))  # a fold may lack a class

    def derivatives(self, eta: FloatArray, weights: FloatArray) -> Derivatives:
        from scipy.special import log_softmax

        log_chance = log_softmax(eta, axis=-2)
        chance, each = np.exp(log_chance), weights[..., None, :]
        loss = -np.vecdot(weights, (self.members * log_chance).sum(axis=-2))
        return Derivatives(loss, each * (self.members - chance), each * chance * (1 - chance))

    def null_fit(self) -> Derivatives:
        ones = np.ones(len(self))
        return self.derivatives(np.outer(self.offset(ones), ones), ones)

    def one_at_a_time(self) -> list[Outcome]:
        return [Binary(member) for member in self.members]
