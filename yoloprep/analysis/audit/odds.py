"""Measure how rare a disagreement between labels and a model is, on this dataset.

Fixed thresholds suit only one model: a confidence of 0.6 is nearly a certainty for some, and a
guess for others. So what to expect is fitted to the dataset itself, by logistic regression.
"""

from dataclasses import dataclass

import numpy as np

from yoloprep.core.arrays import Array

_NEWTON_STEPS = 10
_LARGEST_STEP = 1.0  # keeps Newton's method from overshooting
_PRIOR_WEIGHT = 1.0  # the precision of the normal prior on each coefficient


def logistic(log_odds: Array) -> Array:
    """Turn log odds into probabilities."""
    probabilities: Array = 0.5 + 0.5 * np.tanh(log_odds / 2)
    return probabilities


def logit(probabilities: Array) -> Array:
    """Turn probabilities into log odds, which stay finite for 0 and 1."""
    inside = probabilities.clip(1e-4, 1 - 1e-4)
    log_odds: Array = np.log(inside / (1 - inside))
    return log_odds


@dataclass(frozen=True)
class Cases:
    """Labels or predictions, and what makes two of them alike."""

    features: Array  # (N, F)
    prior: Array  # (F,): the coefficients to keep while there are too few cases to learn from
    label: Array  # (N,): the class
    agrees: Array  # (N,): whether the labels and the model agree about it

    def log_odds(self, disagrees: Array) -> Array:
        """Return for each case how much commoner agreement is than this kind of disagreement.

        The result is (N,) natural logarithms of that ratio among like cases.
        """
        rows = np.flatnonzero(self.agrees | disagrees)
        outcome = ~disagrees[rows]
        shared = self.features @ _fit_coefficients(outcome, self.features[rows], self.prior)
        class_count = self.label.max(initial=0) + 1
        offsets = _fit_offsets(outcome, shared[rows], self.label[rows], class_count)
        log_odds: Array = shared + offsets[self.label]
        return log_odds


def _fit_coefficients(outcome: Array, features: Array, prior: Array) -> Array:
    """Fit the log odds of the outcome as a weighted sum of the features."""
    coefficients = prior.astype(float)
    for _ in range(_NEWTON_STEPS):
        expected = logistic(features @ coefficients)
        gradient = (outcome - expected) @ features - _PRIOR_WEIGHT * (coefficients - prior)
        curvature = (features.T * (expected * (1 - expected))) @ features
        step = np.linalg.solve(curvature + _PRIOR_WEIGHT * np.eye(len(prior)), gradient)
        coefficients += step / max(1, np.abs(step).max() / _LARGEST_STEP)
    return coefficients


def _fit_offsets(outcome: Array, shared: Array, label: Array, class_count: int) -> Array:
    """Fit what each class adds to the `shared` log odds. A class with few cases adds little."""
    offsets = np.zeros(class_count)
    for _ in range(_NEWTON_STEPS):
        expected = logistic(shared + offsets[label])
        gradient = np.bincount(label, outcome - expected, class_count) - _PRIOR_WEIGHT * offsets
        curvature = np.bincount(label, expected * (1 - expected), class_count) + _PRIOR_WEIGHT
        offsets += (gradient / curvature).clip(-_LARGEST_STEP, _LARGEST_STEP)
    return offsets
