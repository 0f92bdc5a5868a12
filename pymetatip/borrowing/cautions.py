"""What can go wrong with a multivariate fit: the refusals, and the notes for the reader."""

import numpy as np

from ..data.outcomes import Outcomes, OwnFit
from ..errors import InputError
from ..models.multivariate.batch import Problem, fit_all
from ..results.text import listing
from .fitting import METHODS


def check_reading(data: Outcomes, fit: OwnFit) -> None:
    """Refuse a fitted object unless what was read from it gives back its own answer."""
    (rebuilt,) = fit_all([Problem.of(data, "common", fit.psi)])
    se = rebuilt.se
    differences = {
        "covariance matrix": (rebuilt.vcov - fit.vcov) / np.outer(se, se),
        "coefficients": (rebuilt.estimate - fit.coefficients) / se,
    }
    for part, difference in differences.items():
        if not abs(difference).max() < 1e-5:
            raise InputError(
                f"The {part} (vcov, coef) of this {fit.package} fit cannot be rebuilt from "
                "its data and between-study covariance, so its precision cannot be split. It has "
                "been edited, or has adjusted standard errors or a structure that is not one "
                "random effect for each outcome in each study. Refit it plainly, or pass the table."
            )


def boundary(data: Outcomes, psi: np.ndarray) -> str | None:
    """Why the between-study covariance is singular and what that means, if it is."""
    tau = np.sqrt(np.diag(psi))
    varying = np.flatnonzero(tau > 0)
    correlation = psi[np.ix_(varying, varying)] / np.outer(tau[varying], tau[varying])
    linked = data.together.any(axis=0)[np.ix_(varying, varying)]
    found = []
    if len(varying) < len(tau):
        names = listing(f'"{name}"' for name, sd in zip(data.names, tau, strict=True) if sd == 0)
        found.append(f"the between-study SD of {names} is 0")
    perfect = [
        f'"{data.names[varying[r]]}" and "{data.names[varying[s]]}" is {correlation[r, s]:.0f}'
        for r, s in np.argwhere(np.triu(linked & (abs(correlation) > 0.9995), 1))
    ]
    if perfect:
        found.append(f"the between-study correlation of {listing(perfect, 3)}")
    elif len(varying) > 2 and linked.all() and np.linalg.eigvalsh(correlation)[0] < 5e-4:
        found.append("one outcome's true effect is an exact combination of the others'")
    if not found:
        return None
    return (
        f"The between-study covariance is singular, on the boundary of what is possible: "
        f"{'; '.join(found)}. This is common when studies are few or heterogeneity is small, and "
        "is not a failure to converge. BoS takes that estimate as known, and a correlation of 1 "
        'or -1 can overstate it; method="bayes" allows for the uncertainty.'
    )


def notes(data: Outcomes, method: str, as_it_is: bool) -> list[str]:
    """Sentences on what the data cannot show, and on any refit."""
    found = []
    spare = Problem.of(data, method).spare_studies()
    if method != "common" and not as_it_is and not spare.all():
        names = listing(f'"{n}"' for n, count in zip(data.names, spare, strict=True) if count == 0)
        found.append(
            f"Too few studies report {names} to estimate a between-study SD, so it "
            + ("comes from its prior alone." if method == "bayes" else "was fixed at 0.")
        )
    apart = np.argwhere(np.triu(~data.together.any(axis=0)))
    if apart.size:
        pairs = listing(f'"{data.names[r]}" and "{data.names[s]}"' for r, s in apart)
        found.append(f"No study reports both {pairs}, so their correlation cannot be estimated.")
    paired = data.together & ~np.eye(len(data.names), dtype=bool)
    if paired.any() and not data.correlation[paired].any():
        found.append(
            "Every within-study correlation is 0. If the outcomes come from the same patients, "
            "try a plausible value with within_correlation=."
        )
    if data.fit and not as_it_is:
        found.append(
            f"The data of the {data.fit.package} fit were refitted"
            + ("." if method == "common" else ", with an unstructured between-study covariance.")
        )
    if method not in METHODS:
        found.append(f'The fit used the estimator "{method}"; the univariate fits use REML.')
    return found
