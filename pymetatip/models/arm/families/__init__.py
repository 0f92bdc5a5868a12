"""The likelihoods of an arm. ``stan/functions/families.stan`` is the other half."""

from .... import checks
from ....data.tables import Arms
from ....errors import InputError
from .base import Family
from .beta_binomial import BetaBinomial
from .binomial import Binomial
from .normal import Gaussian
from .poisson import Poisson

FAMILIES: dict[str, type[Family]] = {
    kind.name: kind for kind in (Binomial, BetaBinomial, Poisson, Gaussian)
}
"""By name. Of those that take the same kind of outcome, the first is the default."""


def family_of(arms: Arms, name: str | None, link: str | None, marginal: str) -> Family:
    """The family called `name`, or the default for these arms, once it has been found to apply."""
    fitting = [known for known, kind in FAMILIES.items() if kind.kind == arms.kind]
    chosen = FAMILIES[checks.choice("family", name or fitting[0], FAMILIES)]
    if chosen.name not in fitting:
        raise InputError(
            f'family="{chosen.name}" needs {chosen.needs} for each arm, and study '
            f'"{arms.table["study"].iloc[0]}" has {FAMILIES[fitting[0]].needs}. Use '
            f'family="{fitting[0]}", or name the right columns with columns=.'
        )
    return chosen(arms, link, marginal)
