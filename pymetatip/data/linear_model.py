"""Any meta-analysis as a linear model: estimates, a design, covariances and random effects."""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtri, stdtrit

from ..errors import InputError
from .blocks import BlockLayout, Cells, leaders, linked, nests_in, pairs_within, renumbered
from .outcomes import Outcomes, check_outcome_count, refuse_singular
from .random_terms import CovariancePattern, RandomTerm
from .targets import ALL, DirectEvidence, Targets, estimable

MOST_COEFFICIENTS, MOST_IN_A_BLOCK, MOST_CELLS = 400, 2_000, 10_000_000
HIGHEST_OVERALL_CORRELATION = 0.999
"""At 1, the covariance of the overall-correlation model is singular."""


@dataclass(frozen=True, eq=False)
class OwnFit:
    """What the user's R fit found."""

    package: str
    method: str
    """ "common", "ml", "reml", or the package's name for another estimator."""
    coefficients: np.ndarray
    vcov: np.ndarray
    level: float | None = None
    adjustment: str = ""
    """What was done to `vcov`: "CR0", "CR1" or another sandwich's name, or "Knapp-Hartung"."""
    inflation: float = 1
    """The factor of the Knapp-Hartung adjustment."""


@dataclass(frozen=True, eq=False)
class Inference:
    """How intervals are made."""

    df: np.ndarray | None = None
    """Of each quantity's t distribution; None for normal intervals."""
    cluster: np.ndarray | None = None
    """Of each estimate, for robust variances."""
    corrected: bool = False
    """Whether those are scaled up for the number of clusters."""

    def limits(self, estimate: np.ndarray, se: np.ndarray, level: float) -> np.ndarray:
        """The lower and the upper ends of the confidence intervals."""
        upper = (1 + level) / 2
        reach = se * (ndtri(upper) if self.df is None else stdtrit(self.df, upper))
        return np.array([estimate - reach, estimate + reach])


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearModel:
    """Estimates in long form, and what is assumed of them. Arrays have a row for each estimate."""

    y: np.ndarray
    within: Cells
    """The sampling covariances, in both triangles."""
    x: np.ndarray
    terms: tuple[RandomTerm, ...]
    targets: Targets
    study: np.ndarray
    """What is given a weight: a study, or the outermost cluster of a multilevel fit."""
    studies: list[str]
    sample: np.ndarray
    """The sets of estimates that come from the same participants."""
    outcome: np.ndarray
    outcomes: list[str]
    """In a network, the comparisons or arms that the estimates are of."""
    measure: str | None = None
    inference: Inference = Inference()
    fit: OwnFit | None = None
    counts: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: Outcomes, measure: str | None = None) -> LinearModel:
        """A mean for each outcome, and an unstructured between-study covariance."""
        study, outcome = np.nonzero(data.reported)
        a, b = pairs_within(study)
        means = np.eye(len(data.names))
        rows = [np.flatnonzero(outcome == r)[:, None] for r in range(len(means))]
        evidence = [DirectEvidence(own, np.ones(own.shape)) for own in rows]
        return cls(
            y=data.y[study, outcome],
            within=Cells(a, b, data.within[study[a], outcome[a], outcome[b]]),
            x=means[outcome],
            terms=(RandomTerm.by_level("study", study, data.names, outcome),),
            targets=Targets(
                data.names, means, np.arange(len(means)), evidence, np.zeros(len(means), bool)
            ),
            study=study,
            studies=data.studies,
            sample=study,
            outcome=outcome,
            outcomes=data.names,
            measure=measure,
            counts=data.counts,
            notes=data.notes,
        )

    @functools.cached_property
    def variance(self) -> np.ndarray:
        own = self.within.first == self.within.second
        return np.bincount(self.within.first[own], self.within.value[own], len(self.y))

    @property
    def within_matrix(self) -> csr_array:
        """The sampling covariance of all the estimates."""
        first, second, value = self.within
        return csr_array((value, (first, second)), shape=(len(self.y),) * 2)

    @property
    def correlations(self) -> Cells:
        """The sampling correlation of each two estimates of a sample."""
        a, b = pairs_within(self.sample)
        a, b = a[a != b], b[a != b]
        layout = self.layout
        covariance = layout.filled(self.within)[layout.cell(a, b)]
        product = self.variance[a] * self.variance[b]
        return Cells(a, b, covariance / np.sqrt(np.where(product > 0, product, 1)))

    @functools.cached_property
    def layout(self) -> BlockLayout:
        """The independent sets of estimates. Refuses any that is too large to invert."""
        first, second, _ = self.within
        groups = [self.sample, *(term.group for term in self.terms)]
        block = self.sample
        if (block[first] != block[second]).any() or not all(nests_in(g, block) for g in groups[1:]):
            rows = np.tile(np.arange(len(block)), len(groups))
            block = linked(
                len(block), np.append(first, rows), np.append(second, [*map(leaders, groups)])
            )
        layout = BlockLayout(block)
        if layout.sizes.max() > MOST_IN_A_BLOCK or layout.cell_count > MOST_CELLS:
            raise InputError(
                f"The random effects and V tie {layout.sizes.max():,} estimates into one block, "
                f"and the blocks hold {layout.cell_count:,} covariances. That is too large to "
                f"invert: the limits are {MOST_IN_A_BLOCK:,} and {MOST_CELLS:,}. Refit without "
                "the crossed or outermost random effect that joins the studies."
            )
        return layout

    @property
    def is_network(self) -> bool:
        return self.targets.comparisons is not None

    @property
    def is_grid(self) -> bool:
        """Whether it is a plain multivariate analysis: independent studies, each with at most one
        estimate of each of several outcomes."""
        cells = self.study * len(self.outcomes) + self.outcome
        plain = not self.is_network and len(self.outcomes) > 1
        return (
            plain
            and len(np.unique(cells)) == len(cells)
            and nests_in(self.layout.block, self.study)
        )

    def with_correlation(self, correlation: float | np.ndarray) -> LinearModel:
        """One sampling correlation for all the samples, or one for each study; not checked."""
        a, b = pairs_within(self.sample)
        own = np.broadcast_to(correlation, len(self.studies))[self.study[a]]
        value = np.where(a == b, 1, own) * np.sqrt(self.variance[a] * self.variance[b])
        return dataclasses.replace(self, within=Cells(a, b, value))

    def unstructured(self) -> LinearModel:
        """With an effect for each outcome in each study, in place of its own random effects."""
        check_outcome_count(self.outcomes)
        term = RandomTerm.by_level("study", self.study, self.outcomes, self.outcome)
        return dataclasses.replace(self, terms=(term,))

    def with_overall_correlation(self) -> LinearModel:
        """The model of Riley et al. (2008), which needs no within-study correlation."""
        (term,) = self.unstructured().terms
        most = HIGHEST_OVERALL_CORRELATION
        ends = (-most / max(1, int(np.bincount(self.study).max()) - 1), most)
        pattern = CovariancePattern(np.full(len(self.outcomes), np.nan), ends, overall=True)
        terms = (dataclasses.replace(term, pattern=pattern),)
        return dataclasses.replace(self.with_correlation(0), terms=terms)

    def alone(self, source: int) -> LinearModel:
        """The meta-analysis of one set of direct evidence, reporting the quantities it measures."""
        evidence, chosen = self.targets.evidence[source], self.targets.source == source
        rows = evidence.rows[:, 0]
        x, matrix = estimable(evidence.of(self.x), self.targets.matrix[chosen])
        cells, source_cells = self.covariance_of(evidence)
        value = cells.value * self.layout.filled(self.within)[source_cells]
        study = renumbered(self.study[rows])
        terms = tuple(term.of_rows(rows) for term in self.terms)
        if self.is_network and terms:
            terms = (RandomTerm.intercept("study", study),)
        names = [name for name, own in zip(self.targets.names, chosen, strict=True) if own]
        return LinearModel(
            y=evidence.of(self.y),
            within=Cells(*(part[value != 0] for part in cells._replace(value=value))),
            x=x,
            terms=terms,
            targets=Targets(
                names, matrix, np.full(len(names), ALL), [], self.targets.is_slope[chosen]
            ),
            study=study,
            studies=[self.studies[i] for i in self.study[rows][np.unique(leaders(study))]],
            sample=renumbered(self.sample[rows]),
            outcome=0 * rows,
            outcomes=names[:1],
            inference=self._inference_of(rows, x.shape[1], len(names)),
        )

    def covariance_of(self, evidence: DirectEvidence) -> tuple[Cells, np.ndarray]:
        """The covariance of direct evidence, as multiples of cells of that of the estimates."""
        c, d = pairs_within(self.layout.block[evidence.rows[:, 0]])
        weight = evidence.loading[c, :, None] * evidence.loading[d, None, :]
        pair, r, s = np.nonzero(weight)
        c, d = c[pair], d[pair]
        cells = self.layout.cell(evidence.rows[c, r], evidence.rows[d, s])
        return Cells(c, d, weight[pair, r, s]), cells

    def _inference_of(self, rows: np.ndarray, coefficients: int, count: int) -> Inference:
        """For fewer rows, with degrees of freedom that count what the whole fit's count."""
        df, cluster = self.inference.df, self.inference.cluster
        if df is None:
            return self.inference
        by_rows = cluster is None and (df == len(self.y) - self.x.shape[1]).all()
        units = rows if by_rows else renumbered((self.study if cluster is None else cluster)[rows])
        spare = len(np.unique(units)) - coefficients
        own = np.full(count, spare if spare > 0 else np.nan)
        return Inference(own, None if cluster is None else units, self.inference.corrected)

    def to_table(self) -> pd.DataFrame:
        """The wide table if there can be one, and otherwise ``study, outcome, yi, vi``."""
        if not self.is_grid:
            studies, outcomes = (np.array(v, dtype=str) for v in (self.studies, self.outcomes))
            labels = {"study": studies[self.study], "outcome": outcomes[self.outcome]}
            return pd.DataFrame(labels | {"yi": self.y, "vi": self.variance})
        shape = (len(self.studies), len(self.outcomes))
        y, variance = np.full((2, *shape), np.nan)
        y[self.study, self.outcome], variance[self.study, self.outcome] = self.y, self.variance
        correlation = np.zeros((*shape, shape[1]))
        a, b, value = self.correlations
        correlation[self.study[a], self.outcome[a], self.outcome[b]] = value
        table = Outcomes(self.studies, self.outcomes, y, variance, correlation).to_table()
        if self.targets.is_slope.any():
            covariates = np.zeros((shape[0], self.x.shape[1]))
            plain = (self.x @ np.linalg.inv(self.targets.matrix)).round(12)
            row, p = np.nonzero(plain)
            covariates[self.study[row], p] = plain[row, p]
            table[[f"x_{name}" for name in self.targets.names]] = covariates
        return table


def check_size(x: np.ndarray) -> None:
    """Refuse a design with too many coefficients."""
    if x.shape[1] > MOST_COEFFICIENTS:
        raise InputError(f"{x.shape[1]:,} coefficients are past the limit of {MOST_COEFFICIENTS}.")


def check_within(model: LinearModel) -> None:
    """Refuse sampling covariances that no data could have."""
    if faulty := singular_studies(model):
        refuse_singular(faulty)


def singular_studies(model: LinearModel) -> list[str]:
    """Those whose sampling covariances are not positive definite."""
    layout = model.layout
    cells, faulty = layout.filled(model.within), []
    starts, firsts = (np.cumsum(v) - v for v in (layout.sizes**2, layout.sizes))
    for size in np.unique(layout.sizes):
        own = np.flatnonzero(layout.sizes == size)
        blocks = cells[starts[own, None] + np.arange(size**2)].reshape(-1, size, size)
        sd = np.sqrt(np.diagonal(blocks, 0, 1, 2).clip(1e-300))
        values, vectors = np.linalg.eigh(blocks / sd[:, :, None] / sd[:, None, :])
        worst = firsts[own] + abs(vectors[:, :, 0]).argmax(axis=1)
        faulty += layout.order[worst[values[:, 0] < 1e-9]].tolist()
    return [model.studies[i] for i in np.unique(model.study[faulty])]
