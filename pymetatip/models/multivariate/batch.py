"""Fits any number of meta-analyses in one call of ``stan/borrowing.stan``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ... import engine
from ...data.blocks import BlockLayout
from ...data.linear_model import LinearModel
from ...data.outcomes import Outcomes
from ...data.targets import ALL, estimable
from ...errors import EngineError, InputError
from . import components
from .components import TermEstimate

BOS, FIT, WEIGHTS = range(3)
"""How much is returned. Each includes those before it."""
MOST_WORK = 3e9
"""For a search: the blocks' sizes cubed, summed over the blocks and the values swept."""
_NOTHING = np.empty(0)
_NOT_CONVERGED = (
    "The search for the between-study covariance did not converge. Look for a mistyped estimate "
    'or variance, or use method="bayes".'
)


class Problem(NamedTuple):
    """One meta-analysis, in one version or several."""

    model: LinearModel
    method: str
    """ "common", "ml" or "reml"."""
    detail: int = FIT
    as_fitted: bool = False
    """Whether the variance components are held at those of the user's fit."""
    correlations: np.ndarray | None = None
    """A version for each of these within-study correlations, which should be close together."""
    psi: np.ndarray | None = None
    """A version for each of these covariances of the model's one unstructured term."""
    within: np.ndarray | None = None
    """A version for each row: other values of the model's sampling covariances. No search."""


@dataclass(frozen=True, eq=False)
class ModelFit:
    """One version's answer. The first three have an entry for each quantity."""

    estimate: np.ndarray
    se: np.ndarray
    bos: np.ndarray
    log_likelihood: float
    """The restricted one under "reml", without metafor's term in the design alone."""
    problem: Problem
    components: np.ndarray
    split: np.ndarray
    """What `WEIGHTS` adds, averaged over the versions."""

    @property
    def terms(self) -> list[TermEstimate]:
        """What was found of each random term; nothing under a common effect."""
        model = self.problem.model
        if self.problem.as_fitted:
            return [TermEstimate(term.fitted) for term in model.terms if term.fitted is not None]
        return components.estimates(model, self.components) if len(self.components) else []

    @property
    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """Their estimates, and their covariance under the model."""
        count = self.problem.model.x.shape[1]
        return self.split[:count], self.split[count : count + count**2].reshape(count, count)

    @property
    def weights(self) -> np.ndarray:
        """The direct and the total ones, in percent, each as quantities by studies."""
        count = self.problem.model.x.shape[1]
        return self.split[count + count**2 :].reshape(2, len(self.bos), -1)

    def limits(self, level: float) -> np.ndarray:
        """The lower and the upper ends of the confidence intervals."""
        return self.problem.model.inference.limits(self.estimate, self.se, level)


def fit_all(problems: Sequence[Problem]) -> list[ModelFit]:
    """Fit each version of each problem, estimating any variance components that are not given."""
    packed = [_packed(problem) for problem in problems]
    found = _run(packed)
    ends = np.cumsum([each.lengths for each in packed], axis=0)[:-1].T
    parts = map(np.split, (found["bos"], found["fits"], found["splits"]), ends, strict=True)
    fits = []
    for problem, each, bos, rows, split in zip(problems, packed, *parts, strict=True):
        versions = each.settings["versions"]
        for own, row in zip(bos.reshape(versions, -1), rows.reshape(versions, -1), strict=True):
            estimate, variance = row[2 : 2 + 2 * len(own)].reshape(2, -1)
            if not row[1] < 1e-3 or not np.isfinite(row).all():
                raise EngineError(_NOT_CONVERGED)
            rest = row[2 + 2 * len(own) :]
            fits.append(ModelFit(estimate, np.sqrt(variance), own, row[0], problem, rest, split))
    return fits


def common_effect_bos(within: np.ndarray) -> np.ndarray:
    """BoS under a common effect, for covariances shaped (..., study, outcome, outcome).

    They are zero where an outcome is not reported, which must be at the same places throughout.
    """
    *shape, studies, outcomes, _ = within.shape
    versions = within.reshape(-1, studies, outcomes, outcomes)
    ones = np.where(np.diagonal(versions[0], 0, 1, 2) > 0, 1, np.nan)  # the estimates play no part
    model = LinearModel.of(Outcomes([""] * studies, [""] * outcomes, ones, ones, versions[0]))
    a, b, _ = model.within
    values = versions[:, model.study[a], model.outcome[a], model.outcome[b]]
    found = _run([_packed(Problem(model, "common", BOS, within=values))])
    return found["bos"].reshape(*shape, outcomes)


def direct_arrays(model: LinearModel) -> dict[str, np.ndarray]:
    """All the direct evidence as one design, under the names that Stan gives its arrays."""
    targets = model.targets
    designs, matrices, sizes, studies, links = [], [], [], [], []
    cells_before = 0
    for source, evidence in enumerate(targets.evidence):
        layout = BlockLayout(model.layout.block[evidence.rows[:, 0]])
        x, matrix = estimable(evidence.of(model.x), targets.matrix)
        cells, origin = model.covariance_of(evidence)
        designs.append(x[layout.order])
        matrices.append(matrix * (targets.source == source)[:, None])
        sizes.append(layout.sizes)
        studies.append(model.study[evidence.rows[layout.order, 0]])
        links.append((cells_before + layout.cell(cells.first, cells.second), origin, cells.value))
        cells_before += layout.cell_count
    matrix = np.hstack([targets.matrix[:, :0], *matrices])
    x = np.zeros((sum(map(len, designs)), matrix.shape[1]))
    row = column = 0
    for design in designs:
        x[row : row + len(design), column : column + design.shape[1]] = design
        row, column = row + len(design), column + design.shape[1]
    to, sources, weight = ([link[part] for link in links] for part in range(3))
    return {
        "evidence": np.where(targets.source == ALL, 2, matrix.any(axis=1)),
        "direct_sizes": _joined(sizes, int),
        "direct_study": _joined(studies, int) + 1,
        "direct_to": _joined(to, int) + 1,
        "direct_from": _joined(sources, int) + 1,
        "direct_weight": _joined(weight),
        "direct_x": x.T.ravel(),
        "direct_targets": matrix.T.ravel(),
    }


def search_work(model: LinearModel) -> float:
    """What one search costs, in the unit of `MOST_WORK`."""
    return float((model.layout.sizes.astype(float) ** 3).sum())


def start_count(spare_groups: int, variances: int) -> int:
    """Rival maxima arise where few studies inform each variance component."""
    most = 6 if variances == 1 else 24 if variances <= 6 else 8
    return min(most, 3 + 60 * variances // spare_groups)


class _Packed(NamedTuple):
    settings: dict[str, int]
    integers: list[np.ndarray]
    reals: list[np.ndarray]
    lengths: tuple[int, int, int]


def _run(packed: Sequence[_Packed]) -> dict[str, Any]:
    data: dict[str, Any] = {"problems": len(packed)}
    data |= {name: [each.settings[name] for each in packed] for name in packed[0].settings}
    for pool, kind in (("integer", int), ("real", float)):
        parts = [getattr(each, f"{pool}s") for each in packed]
        lengths = np.array([[0, *(part.size for part in own)] for own in parts])
        data[f"{pool}_ends"] = np.cumsum(lengths).reshape(lengths.shape)
        data[f"{pool}s"] = _joined([part for own in parts for part in own], kind)
    data["lengths"] = np.sum([each.lengths for each in packed], axis=0)
    found = engine.run("borrowing", data)
    return {name: found.get(name, _NOTHING) for name in ("bos", "fits", "splits")}


def _packed(problem: Problem) -> _Packed:
    """A problem's parts, in the order in which ``borrowing.stan`` takes them."""
    model, steps = problem.model, problem.correlations
    layout, order = model.layout, model.layout.order
    within = layout.filled((model if steps is None else model.with_correlation(0)).within)
    along = (
        0 * within if steps is None else layout.filled(model.with_correlation(1).within) - within
    )
    versions = max(len(v) for v in (steps, problem.psi, problem.within, [0]) if v is not None)
    found: list[components.TermSearch] = []
    if problem.within is not None:
        within = np.zeros((versions, layout.cell_count))
        within[:, layout.cell(model.within.first, model.within.second)] = problem.within
    elif problem.as_fitted:
        fitted = [(term, term.fitted) for term in model.terms if term.fitted is not None]
        within = sum((layout.filled(term.covariances(own)) for term, own in fitted), within)
    elif problem.method != "common":
        found = components.searches(model)
    searched = bool(found) and problem.psi is None
    if searched and search_work(model) * (versions + 5) > MOST_WORK:
        raise InputError(
            f"The random effects tie {layout.sizes.max():,} estimates into one block, which is too "
            "large to refit here. Pass the fit as it is, refit it without the crossed or outermost "
            "random effect, or sweep it with assumption_tipping."
        )
    to, origin, weight, recipe, maps, known = _search_arrays(found, layout)
    direct, cluster = direct_arrays(model), model.inference.cluster
    clusters, coefficients = 0 if cluster is None else cluster.max() + 1, model.x.shape[1]
    correction = clusters / max(1, clusters - coefficients) if model.inference.corrected else 1
    integers = [layout.sizes, model.study[order] + 1, direct["evidence"]]
    integers += [_NOTHING if cluster is None else cluster[order] + 1, to, origin, *recipe]
    integers += [direct[f"direct_{name}"] for name in ("sizes", "study", "to", "from")]
    reals = [np.column_stack([model.x, model.y])[order].T, model.targets.matrix.T, within, along]
    reals += [np.zeros(versions) if steps is None else steps, maps if searched else _NOTHING]
    reals += [known if problem.psi is None else problem.psi, weight]
    reals += [direct[f"direct_{name}"] for name in ("weight", "x", "targets")]
    settings = {
        "versions": versions,
        "restricted": int(problem.method == "reml"),
        "starts": _starts(model) if searched else 0,
        "detail": problem.detail,
    }
    count = len(model.targets.names)
    fit = 2 + 2 * count + (maps.shape[1] if searched else 0)
    split = coefficients + coefficients**2 + 2 * count * len(model.studies)
    lengths = (
        versions * count,
        versions * fit if problem.detail >= FIT else 0,
        split if problem.detail >= WEIGHTS else 0,
    )
    return _Packed(settings, integers, [*reals, np.array([correction])], lengths)


def _search_arrays(found: Sequence[components.TermSearch], layout: BlockLayout) -> list[np.ndarray]:
    """The terms' arrays as one set, counting from 1."""
    first_component = np.cumsum([1, *(each.maps.shape[1] for each in found)])
    first_entry = np.cumsum([1, *(each.known.shape[1] for each in found)])
    shifted = np.array([[1], [1], [0], [1]])  # the third row is no position
    recipes = [each.recipe + shifted * at for each, at in zip(found, first_component, strict=False)]
    return [
        _joined([layout.cell(each.cells.first, each.cells.second) + 1 for each in found], int),
        _joined([each.entry + at for each, at in zip(found, first_entry, strict=False)], int),
        _joined([each.cells.value for each in found]),
        np.hstack([np.empty((4, 0), int), *recipes]),
        np.hstack([np.empty((5, 0)), *(each.maps for each in found)]),
        np.hstack([np.empty((3, 0)), *(each.known for each in found)]),
    ]


def _starts(model: LinearModel) -> int:
    variances = sum(len(t.pattern.fixed_sd if t.pattern else t.levels) for t in model.terms)
    informing = [own.rows[:, 0] for own in model.targets.evidence if not model.is_network]
    fewest = min([len(model.studies), *(len(np.unique(model.study[rows])) for rows in informing)])
    return start_count(max(1, fewest - model.x.shape[1] // max(1, len(informing))), variances)


def _joined(arrays: Sequence[np.ndarray], kind: type = float) -> np.ndarray:
    return np.concatenate([_NOTHING, *arrays], axis=None).astype(kind)
