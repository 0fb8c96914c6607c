"""Least squares on sparse columns. Student's t-test and the analysis of variance are its simplest cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from apps.analysis.statistics.observations import Observations
from apps.analysis.statistics.results import UPPER_QUANTILE, SignificanceTest, Undefined

Columns = Any  # a sparse array with one row per item
_NEGLIGIBLE = 1e-10


def indicators(codes: np.ndarray, of: Sequence[int] | np.ndarray | None = None) -> Columns:
    """One column for each code in `of`, or for each that occurs."""
    rows = np.arange(len(codes))
    every = scipy.sparse.csc_array((np.ones(len(codes)), (rows, codes)))
    return every[:, np.flatnonzero(np.bincount(codes)) if of is None else of]


def linear_term(numbers: np.ndarray) -> Columns:
    return scipy.sparse.csc_array(((numbers - numbers.mean()) / (numbers.std() or 1))[:, None])


@dataclass(frozen=True)
class LinearFit:
    """The coefficients of the tested columns."""

    data: Observations
    coefficients: np.ndarray
    covariance: np.ndarray
    df: int
    explained: float  # partial eta squared

    def one(self, column: int, method: str) -> SignificanceTest:
        value, error = float(self.coefficients[column]), float(self.covariance[column, column]) ** 0.5
        reach = error * float(scipy.special.stdtrit(self.df, UPPER_QUANTILE))
        return SignificanceTest(
            method,
            len(self.data),
            self.data.cluster_count,
            p=2 * float(scipy.special.stdtr(self.df, -abs(value / error))),
            symbol="t",
            statistic=value / error,
            df=(self.df,),
            difference=value,
            interval=(value - reach, value + reach),
        )

    def together(self, method: str) -> SignificanceTest:
        count = len(self.coefficients)
        if np.linalg.matrix_rank(self.covariance, rtol=_NEGLIGIBLE, hermitian=True) < count:
            raise Undefined("There are too few clusters that differ for so many groups.")
        statistic = max(0.0, float(self.coefficients @ np.linalg.solve(self.covariance, self.coefficients)) / count)
        p = float(scipy.special.fdtrc(count, self.df, statistic))
        n, clusters = len(self.data), self.data.cluster_count
        return SignificanceTest(method, n, clusters, p=p, symbol="F", statistic=statistic, df=(count, self.df))


def fit(data: Observations, tested: Columns, given: Sequence[Columns] = (), *, whole: bool = True) -> LinearFit:
    """With `whole`, every tested column must add something to the given ones; else those that do not are dropped."""
    n = len(data)
    if not np.ptp(data.values):
        raise Undefined("Every item has the same outcome, so there is no difference to test.")
    design = scipy.sparse.hstack([scipy.sparse.csc_array(np.ones((n, 1))), *given, tested], format="csc")
    gram = (design.T @ design).toarray()
    kept = independent_columns(gram)
    count = sum(column >= len(gram) - tested.shape[1] for column in kept)
    if not count or (whole and count < tested.shape[1]):
        raise Undefined("The two columns overlap so far that their effects cannot be told apart.")
    if n <= len(kept):
        raise Undefined("There are too few items for so many groups.")
    design, bread = design[:, kept], np.linalg.inv(gram[np.ix_(kept, kept)])
    centred = data.values - data.values.mean()
    coefficients = bread @ (design.T @ centred)
    residuals = centred - design @ coefficients
    unexplained = float(residuals @ residuals)
    if unexplained <= _NEGLIGIBLE**2 * float(centred @ centred):
        raise Undefined("The outcome does not vary within any group, so its spread cannot be estimated.")
    own, df = slice(-count, None), n - len(kept)
    covariance = bread[own, own] * unexplained / df
    if data.clusters is not None:
        # Liang and Zeger's estimate, with the small-sample factor of Stata and statsmodels.
        scores = indicators(data.clusters).T @ design.multiply(residuals[:, None])
        factor = data.independent / (data.independent - 1) * (n - 1) / df
        robust = factor * bread[own] @ (scores.T @ scores).toarray() @ bread[:, own]
        if (np.diag(robust) <= _NEGLIGIBLE * np.diag(covariance)).any():
            raise Undefined("The clusters do not vary, so the spread between them cannot be estimated.")
        covariance, df = robust, data.independent - 1
    gained = max(0.0, float(coefficients[own] @ np.linalg.solve(bread[own, own], coefficients[own])))
    return LinearFit(data, coefficients[own], covariance, df, gained / (gained + unexplained))


def independent_columns(gram: np.ndarray) -> list[int]:
    """The columns that are no combination of earlier ones."""
    left, kept = gram.copy(), []
    for column in range(len(gram)):
        if left[column, column] > _NEGLIGIBLE * gram[column, column]:
            kept.append(column)
            left -= np.outer(left[column], left[column]) / left[column, column]
    return kept
