"""What the arm-based model asks of a family."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from ....data.tables import Arms
from ....errors import InputError
from ....sweep.measures import Measure
from ...priors import Priors


class Family(ABC):
    """An arm's likelihood, with its checks, default priors, measures and words.

    Stan works on the link's scale less `origin` and divided by `unit`, so that no number there
    depends on the unit of time or measurement. Priors are stated without that change.
    """

    name: ClassVar[str]
    kind: ClassVar[str]
    """Of the `Arms` that it takes."""
    needs: ClassVar[str]
    """Their columns, in words."""
    links: ClassVar[dict[str, int]]
    """Each link's number in ``families.stan``; the first is the default."""
    prior_source: ClassVar[str]
    """Where the default priors of the SDs and rho come from."""
    model_words: ClassVar[str]
    """The model, for a paper; ``{link}`` stands for the link."""
    marginal_words: ClassVar[str]
    """What its effects compare."""
    is_quadratic: ClassVar[bool] = False
    """Whether the log likelihood is, so that a study integrates exactly."""
    beta_margins: ClassVar[bool] = False
    """Whether the study effects are warped as in ``beta_margins.stan``, which NUTS cannot do."""
    within_study: ClassVar[str]
    """The measure of a typical study's own effect, under the default link."""
    origin, unit = 0.0, 1.0

    def __init__(self, arms: Arms, link: str | None, marginal: str) -> None:
        self.link = link or next(iter(self.links))
        if self.link not in self.links:
            raise InputError(
                f'link="{link}" does not go with the {self.name} family. Use one of: '
                f"{', '.join(self.links)}."
            )
        self.approximate = marginal == "paper"

    @abstractmethod
    def outcomes(self, arms: Arms) -> tuple[np.ndarray, np.ndarray]:
        """Each arm's y and n, as Stan takes them: studies by treatments, 0 for an absent arm."""

    @abstractmethod
    def room(self, y: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many events bound each arm from below, and how many non-events from above."""

    @abstractmethod
    def default_priors(self) -> Priors:
        """Every prior, set."""

    @abstractmethod
    def comparisons(self) -> list[Measure]:
        """The measures of a pair of treatments: first that which decides, last a new study's."""

    @abstractmethod
    def compare(
        self, control: np.ndarray, treated: np.ndarray, contrast: np.ndarray, new_study: np.ndarray
    ) -> list[np.ndarray]:
        """Their working values, from the marginal values and the differences that Stan prints."""

    @abstractmethod
    def arm_measure(self) -> Measure:
        """That of one treatment."""

    def arm_values(self, marginal: np.ndarray) -> np.ndarray:
        """Its working values."""
        return marginal

    @abstractmethod
    def interaction(self) -> Measure:
        """The measure of a change in the effect between two settings of the covariates."""

    def effect(self, control: np.ndarray, treated: np.ndarray, contrast: np.ndarray) -> np.ndarray:
        """The effect whose change that is, on the same working scale."""
        return contrast
