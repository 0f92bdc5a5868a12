"""The random effects of a linear model, and the structure of their covariance."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .blocks import Cells, pairs_within


class CovariancePattern(NamedTuple):
    """Covariances that are two SDs times a power of one correlation. Matrices are by level."""

    fixed_sd: np.ndarray
    """One SD for all levels, or one for each; NaN where it is estimated."""
    correlation: tuple[float, float] = (0, 0)
    """Its least and greatest values."""
    lag: np.ndarray | None = None
    """The powers; by default 1 between different levels."""
    known: np.ndarray | None = None
    """A matrix that multiplies it all, cell by cell."""
    overall: bool = False
    """Whether the correlation is of whole estimates, sampling error included."""


ONE_SD = CovariancePattern(np.array([np.nan]))


@dataclass(frozen=True, eq=False)
class RandomTerm:
    """Independent groups, each with a random effect for every level."""

    name: str
    """Of the grouping."""
    group: np.ndarray
    """Of each estimate."""
    levels: list[str]
    level: np.ndarray
    """A row for each estimate: the levels whose effects enter it, each times its `loading`."""
    loading: np.ndarray
    pattern: CovariancePattern | None = None
    """None if the covariance is unstructured."""
    fitted: np.ndarray | None = None
    """The covariance that the user's fit found."""
    obstacle: str = ""
    """What keeps us from estimating it afresh, if anything does."""

    @classmethod
    def by_level(
        cls, name: str, group: np.ndarray, levels: list[str], level: np.ndarray
    ) -> RandomTerm:
        """The usual term, in which an estimate has the effect of its own level."""
        return cls(name, group, levels, level[:, None], np.ones((len(group), 1)))

    @classmethod
    def intercept(cls, name: str, group: np.ndarray) -> RandomTerm:
        """One effect for each group."""
        return dataclasses.replace(cls.by_level(name, group, [""], 0 * group), pattern=ONE_SD)

    def of_rows(self, rows: np.ndarray) -> RandomTerm:
        """The term for some of the estimates, with the levels that they have."""
        used, level = np.unique(self.level[rows], return_inverse=True)

        def among(matrix: np.ndarray | None) -> np.ndarray | None:
            return None if matrix is None else matrix[np.ix_(used, used)]

        pattern = self.pattern and self.pattern._replace(
            fixed_sd=self.pattern.fixed_sd[used if len(self.pattern.fixed_sd) > 1 else [0]],
            lag=among(self.pattern.lag),
            known=among(self.pattern.known),
        )
        return dataclasses.replace(
            self,
            group=self.group[rows],
            levels=[self.levels[r] for r in used],
            level=level.reshape(len(rows), -1),
            loading=self.loading[rows],
            pattern=pattern,
            fitted=among(self.fitted),
        )

    def together(self) -> np.ndarray:
        """For each two levels, how many groups have both."""
        has = np.zeros((self.group.max() + 1, len(self.levels)), int)
        has[self.group[:, None], self.level] = 1
        return has.T @ has

    def reach(self) -> tuple[Cells, np.ndarray, np.ndarray]:
        """What each covariance of two levels adds to that of two estimates: the pair of estimates
        with a multiplier, and the two levels."""
        a, b = pairs_within(self.group)
        weight = self.loading[a, :, None] * self.loading[b, None, :]
        pair, r, s = np.nonzero(weight)
        a, b = a[pair], b[pair]
        return Cells(a, b, weight[pair, r, s]), self.level[a, r], self.level[b, s]

    def covariances(self, between: np.ndarray) -> Cells:
        """What the term adds to the estimates' covariance, if `between` is that of its levels."""
        cells, r, s = self.reach()
        return cells._replace(value=cells.value * between[r, s])

    def variances(self, between: np.ndarray) -> np.ndarray:
        """The diagonal of `covariances`."""
        own = between[self.level[:, :, None], self.level[:, None, :]]
        return np.einsum("ar,ars,as->a", self.loading, own, self.loading)

    def is_absorbed(self, x: np.ndarray, levels: np.ndarray) -> bool:
        """Whether the coefficients of `x` take up all the effects of the `levels` marked, so that
        the data say nothing of their variance."""
        row, slot = np.nonzero(levels[self.level] & (self.loading != 0))
        if len(np.unique(self.group[row])) > x.shape[1]:
            return False
        _, effect = np.unique(
            self.group[row] * len(levels) + self.level[row, slot], return_inverse=True
        )
        z = np.zeros((len(x), effect.max(initial=0) + 1))
        z[row, effect] = self.loading[row, slot]
        return spans(x, z)


def spans(x: np.ndarray, columns: np.ndarray) -> bool:
    """Whether `columns` are combinations of those of `x`."""
    basis = np.linalg.qr(x)[0]
    rest = columns - basis @ (basis.T @ columns)
    return bool(abs(rest).max(initial=0) <= 1e-8 * abs(columns).max(initial=0))
