"""The result of a tipping-point analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from ..results.base import Result
from ..results.findings import Findings
from ..sweep.words import Words
from . import format_1
from .text.findings import tipping_findings
from .text.models import words_of
from .text.subjects import Subjects

if TYPE_CHECKING:
    from .sensitivity_result import SensitivityResult


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TippingResult(Result):
    """Where a conclusion tips as one parameter moves, and how probable that is.

    Frames name the swept parameter's column after it. A network's frames add ``treatment`` and
    ``comparator``, and a multivariate analysis's add ``outcome``. A frame that does not apply has
    no rows.
    """

    kind: ClassVar[str] = "tipping"
    migrations: ClassVar = {1: format_1.TIPPING}

    original: pd.DataFrame
    """Each measure's posterior median and interval, with their Monte Carlo errors."""
    curve: pd.DataFrame
    """The same with the parameter fixed, the relative change, and whether the conclusion flips."""
    ranges: pd.DataFrame
    """A row for each stretch that tips."""
    density: pd.DataFrame
    """The parameter's posterior density, and its cumulative probability."""
    models: pd.DataFrame
    """The DIC of each SD structure, and the verdict of each that was swept."""
    conclusions: pd.DataFrame
    """The conclusion, verdict and tipping probability of each measure that is judged."""
    prediction: pd.DataFrame
    """The effect in a new study: the original first, with the parameter missing, then the curve."""
    absolute: pd.DataFrame
    """Differences per 1,000 and numbers needed to treat, laid out as `prediction` is."""
    ranks: pd.DataFrame
    """For a network, the probability of each rank, and each treatment's SUCRA."""
    diagnostics: pd.DataFrame
    """How well each anchor of the sweep was computed."""
    data: pd.DataFrame

    verdict: str
    probability: float | None
    """The posterior probability of the values at which the conclusion tips."""
    conclusion: str | None
    """Where the original interval lies: ``below``, ``across`` or ``above`` the null."""
    parameter: str
    fit: dict[str, Any] | None
    """The estimate of the user's own R fit."""
    cautions: list[str]
    """The notes that qualify the verdict, which the paragraphs have too."""

    def findings(self) -> Findings:
        return tipping_findings(self, self.subjects())

    def words(self) -> Words:
        """The model's axis and words.

        :meta private:
        """
        return words_of(self.settings, self.tables())

    def subjects(self) -> Subjects:
        """The frames, sorted by what each row is about, with the model's words.

        :meta private:
        """
        return Subjects(self.words(), self.tables())

    def sensitivity(self, checks: str | Sequence[str] | None = None) -> "SensitivityResult":  # noqa: UP037 (quoted, so that inspect.signature can read it)
        """Repeat the analysis under other assumptions, and without each study.

        Parameters
        ----------
        checks
            Which to run, among ``"priors"``, ``"sd"``, ``"link"``, ``"single_arm"``,
            ``"double_zero"`` and ``"leave_one_out"``. By default, all that apply.
        """
        from .sensitivity import sensitivity

        return sensitivity(self, checks)
