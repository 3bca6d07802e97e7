"""Cross-validation of a whole analysis: each fold fills gaps, selects and fits in its training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from knockbench.analysis.selection import run_method
from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.checks import check_count
from knockbench.config.specs import MethodSpec
from knockbench.covariates.imputation import completed
from knockbench.data.design import Design
from knockbench.data.folds import folds_of
from knockbench.errors import InputError
from knockbench.tables.dataset import Dataset
from knockbench.validation.cohort import Cohort, classes_of, codes_of, outcome_in, outcomes_of
from knockbench.validation.score import Predictions
from knockbench.validation.training import Training

_STREAM = 0x666F6C64  # so that the folds share no random numbers with a method


@dataclass(frozen=True)
class HeldOut:
    """Each row's predictions from the analysis that left it out."""

    fold: IntArray  # (n,)
    predictions: Predictions
    cohort: Cohort  # without columns
    columns: list[list[int]]  # those in each fold's score


def deal(data: Dataset, count: int, seed: int) -> IntArray:
    """Each row's fold. Subjects and matched sets stay whole; strata, classes and events are spread."""
    check_count("--folds", count, 2)
    y, subject, strata = data.response.outcome, codes_of(data.subject), codes_of(data.strata)
    design = Design(np.empty((len(y), 0)), subject=subject, strata=strata)
    if count > len(y) // 2:
        raise InputError(f"--folds can be at most {len(y) // 2:,} here, as a fold needs two rows to compare")
    if design.matched is None and (y.is_classes or y.is_timed):
        cells = y.parts[-1] if strata is None else strata * (y.parts[-1].max() + 1) + y.parts[-1]
        if (finer := replace(design, strata=cells.astype(np.intp))).matched is None:
            design = finer
    fold = folds_of(design, count, np.random.default_rng([seed, _STREAM])).argmin(axis=0)
    outcomes = outcomes_of(data.response, classes_of(data.response))
    if any(each is None or outcome_in(each, fold != k) is None for each in outcomes for k in range(count)):
        raise InputError(
            "--folds needs more events, or more rows of the rarest outcome: one fold holds them all"
        )
    return fold


def cross_validate(
    data: Dataset,
    spec: MethodSpec,
    fdr: float,
    seed: int,
    fold: IntArray,
    done: Callable[[], object] = lambda: None,
) -> HeldOut:
    """Repeat the analysis without each fold, on all cores, and call `done` after each."""
    from joblib import Parallel, cpu_count, delayed

    count, y = fold.max() + 1, data.response.outcome
    tasks = (delayed(_hold_out)(data, spec, fdr, seed, fold == k) for k in range(count))
    results = []
    for result in Parallel(n_jobs=min(count, cpu_count()), return_as="generator")(tasks):
        results.append(result)
        done()
    by_fold, columns = zip(*results, strict=True)
    places = np.argsort(np.argsort(fold, kind="stable"))
    predictions = Predictions(*(np.hstack(parts)[:, places] for parts in zip(*by_fold, strict=True)))
    outcomes = outcomes_of(data.response, classes_of(data.response))
    cohort = Cohort(np.empty((len(y), 0)), outcomes, codes_of(data.subject), codes_of(data.strata))
    return HeldOut(fold, predictions, cohort, list(columns))


def _hold_out(
    data: Dataset, spec: MethodSpec, fdr: float, seed: int, held: BoolArray
) -> tuple[Predictions, list[int]]:
    """The predictions for the `held` rows, and the columns of the score that made them."""
    if data.transform == "clr":
        data = replace(data, covariates=replace(data.covariates, X=_with_own_zero(data, ~held)))
    design, y = data.design, outcome_in(data.response.outcome, ~held)
    assert y is not None
    # A column without values in the training rows cannot be filled in.
    seen = np.flatnonzero(~np.isnan(np.fmin.reduce(design.X, where=~held[:, None], initial=np.nan)))
    rows = completed(design.take(np.flatnonzero(~held), seen))
    try:
        found = run_method(spec.build(), spec.name, rows, y, fdr, seed).among(design.X.shape[1], seen)
    except InputError as error:
        raise InputError(f"in a fold of {len(y):,} training rows, {error}; try more --folds") from None
    training = Training.of(data, found, fdr)
    predictions = training.score_of(training.cohort.take(~held)).predictions(training.cohort)
    return Predictions._make(part[:, held] for part in predictions), training.columns


def _with_own_zero(data: Dataset, training: BoolArray) -> FloatArray:
    """Centred log ratios in which zeros lie just below the least value of the `training` rows.

    That is all that a transform learns from other rows.
    """
    X, numeric = data.covariates.X, np.ones(len(data.covariates.names), bool)
    numeric[list(data.covariates.levels)] = False
    assert data.covariates.zero is not None
    present = numeric & training[:, None] & (data.covariates.zero < X)
    return np.where(numeric, np.maximum(X, X[present].min() - np.log(2)), X)
