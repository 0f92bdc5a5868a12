"""What a borrowing-of-strength result says."""

import math
from typing import TYPE_CHECKING, Any

from ..results import references
from ..results.findings import Findings, Phrased, Statement, Table
from ..results.measures import Quantity, quantity
from ..results.tables import records
from ..results.text import counted, figure, interval, listing
from ..sweep.rules import conclusion
from .verdict import CUT_OFFS, NOTHING_TO_BORROW, rating

if TYPE_CHECKING:
    from .result import BorrowingResult

_MODELS = {
    "common": "a common-effect model",
    "ml": "a random-effects model fitted by maximum likelihood",
    "reml": "a random-effects model fitted by REML",
    "bayes": "a Bayesian random-effects model",
    "riley": "the overall-correlation model of Riley et al. (2008), fitted by REML",
}
_INTERVALS = {
    "t": "Intervals use the t distribution.",
    "robust": "Standard errors are cluster-robust.",
    "Knapp-Hartung": "Intervals have the Knapp-Hartung adjustment.",
}
_MOST_ROWS, _MOST_SENTENCES = 45, 10
_NOTICEABLE = 1
"""In percent: a variance that grows by less has not changed."""


def findings(result: BorrowingResult) -> Findings:
    """Everything that the result says."""
    singular = "The estimated between-study covariance matrix was singular."
    borrows = result.verdict != NOTHING_TO_BORROW
    return Findings(
        title="Borrowing of strength (BoS)" if borrows else "Study weights",
        verdict=result.verdict,
        meaning=[*_borrowing(result), *_changes(result), Phrased(CUT_OFFS, "")]
        if borrows
        else _no_borrowing(result),
        cautions=[
            *result.cautions,
            _cap_remark(result),
            Phrased(result.boundary, singular) if result.boundary else "",
        ],
        facts=_facts(result),
        tables=[_joint_table(result), _alone_table(result)] if borrows else _own_tables(result),
        notes=result.notes,
        methods=_methods(result),
        narrative=_narrative(result),
        citations=_citations(result),
    )


def measure_of(result: BorrowingResult) -> Quantity:
    """What the estimates are."""
    data = result.data
    variances = data[[c for c in data if c == "vi" or c.startswith("var_")]].to_numpy()
    return quantity(result.settings["measure"] or "estimate", variances)


def natural_interval(measure: Quantity, row: Any, slope: bool) -> str:
    """An estimate with its interval: on the natural scale, unless it is a slope."""
    values = [row[name] for name in ("estimate", "lower", "upper")]
    if math.isnan(row["lower"]):
        return "-"
    return interval(*values) if slope else measure.interval(*map(measure.scale.natural, values))


def fit_names(result: BorrowingResult) -> tuple[str, str]:
    """What the joint fit and the separate ones are called."""
    return ("network", "direct") if _is_network(result) else ("multivariate", "univariate")


def _is_network(result: BorrowingResult) -> bool:
    return "comparator" in result.summary


def _name(row: Any) -> str:
    """Inside a sentence, where a bare number would be taken for a count."""
    name = row["outcome"]
    return f"outcome {name}" if name.replace(".", "").isdigit() else name


def _pairs(result: BorrowingResult) -> list[tuple[Any, Any]]:
    return list(zip(records(result.summary), records(result.univariate), strict=True))


def _borrowing(result: BorrowingResult) -> list[Statement]:
    """How much is borrowed, and whether that bought precision."""
    pairs, separate = _pairs(result), fit_names(result)[1]
    others = "indirect evidence" if _is_network(result) else "the other outcomes"
    said: list[Statement] = []
    if mixed := [pair for pair in pairs if pair[0]["evidence"] == "mixed"]:
        best, alone = max(mixed, key=lambda pair: pair[0]["bos"])
        said.append(
            f"Borrowing is greatest for {_name(best)}: {_bos(best)} of its precision comes "
            f"from {others}, like adding {best['extra_studies']:.1f} studies to its "
            f"{best['studies']}."
        )
        if (reduction := alone["variance_reduction"]) <= -_NOTICEABLE:
            said.append(
                f"Yet it is not more precise: its variance is {-reduction:.0f}% larger than the "
                f"{separate} one, because BoS holds the heterogeneity fixed and the two fits "
                "estimate that differently."
            )
        elif reduction >= _NOTICEABLE:
            said.append(f"Its variance is {reduction:.0f}% smaller than the {separate} one.")
        elif not math.isnan(reduction):
            said.append(f"Its variance is within {_NOTICEABLE}% of the {separate} one.")
    if indirect := [row["outcome"] for row, _ in pairs if row["evidence"] == "indirect"]:
        said.append(f"BoS is 100% where direct evidence gives no estimate: {listing(indirect, 4)}.")
    return said


def _changes(result: BorrowingResult) -> list[Statement]:
    """Whether the joint fit concludes otherwise than the separate ones."""
    measure, (joint, separate) = measure_of(result), fit_names(result)
    judged = [
        (row, alone)
        for row, alone in _pairs(result)
        if row["evidence"] == "mixed" and not math.isnan(alone["lower"])
        if row["slope"] or measure.null is not None
    ]
    changed = [(row, alone) for row, alone in judged if alone["conclusion_changes"]]
    said: list[Statement] = []
    for row, alone in changed[:_MOST_SENTENCES]:
        null = "0" if row["slope"] or measure.null is None else measure.exact(measure.null)
        before, after = (
            f"{natural_interval(measure, fit, row['slope'])}, {_lies(fit, null)}"
            for fit in (alone, row)
        )
        said.append(
            f"The conclusion on {_name(row)} changes: the {separate} result, {before}, and "
            f"the {joint} one, {after}."
        )
    if rest := [row["outcome"] for row, _ in changed[_MOST_SENTENCES:]]:
        said.append(f"It changes for {listing(rest)} too.")
    if len(changed) < len(judged):
        which = "No other conclusion" if changed else "No conclusion"
        said.append(f"{which} differs between the {joint} and the {separate} results.")
    return said


def _lies(row: Any, null: str) -> str:
    side = conclusion(row["lower"], row["upper"], 0)
    return f"includes {null}" if side == "across" else f"lies {side} {null}"


def _no_borrowing(result: BorrowingResult) -> list[Statement]:
    why = "has one comparison" if _is_network(result) else "has one outcome"
    if result.settings["outcomes"] > 1:
        why = "gives no outcome a coefficient of its own"
    first = records(result.summary)[0]["outcome"]
    heaviest = max(records(result.weights, outcome=first), key=lambda row: row["total"])
    about = f" in {first}" if len(result.summary) > 1 else ""
    return [
        f"This analysis {why}, so it has nothing to borrow from.",
        f"The greatest weight{about} is that of study {heaviest['study']}, "
        f"{heaviest['total']:.1f}%.",
    ]


def _analysed(result: BorrowingResult) -> str:
    data, outcomes = result.data, result.settings["outcomes"]
    studies = counted(len(set(result.weights["study"])), "study", "studies")
    if _is_network(result):
        treatments = {*result.summary["treatment"], *result.summary["comparator"]}
        return f"a network of {len(treatments)} treatments in {studies}"
    what = counted(outcomes, "outcome", "outcomes")
    if "yi" in data and len(data) > len(set(data["study"])):
        return f"{len(data):,} estimates of {what} from {studies}"
    return f"{what} from {studies}"


def _model(result: BorrowingResult) -> str:
    settings, levels = result.settings, list(dict.fromkeys(result.components["level"]))
    method = settings["method"]
    model = _MODELS.get(method, f'a random-effects model fitted by the estimator "{method}"')
    origin = f" in {settings['fit']}" if settings["fit"] and not settings["refitted"] else ""
    return model + origin + (f", with random effects for {listing(levels)}" if levels[1:] else "")


def _facts(result: BorrowingResult) -> dict[str, str]:
    facts = {"Data": _analysed(result), "Model": _model(result)}
    if sds := records(result.components):
        several = len({row["level"] for row in sds}) > 1
        names = [
            " ".join(filter(None, [row["level"] if several else "", row["outcome"]])) for row in sds
        ]
        listed = (
            f"{name} {figure(row['sd'])}".strip() for name, row in zip(names, sds, strict=True)
        )
        scale = " (on the scale of the fit)" if measure_of(result).scale.natural(0.5) != 0.5 else ""
        facts["SD"] = listing(listed, 20) + scale
    if known := result.between["correlation"].dropna().tolist():
        ends = dict.fromkeys(f"{value:.2f}" for value in (min(known), max(known)))
        kind = "overall" if result.settings["method"] == "riley" else "between studies"
        facts["Correlation"] = f"{' to '.join(ends)}, {kind}"
    if result.settings["method"] == "bayes":
        facts["Posterior"] = (
            "SDs and correlations are medians, and BoS is a mean (Monte Carlo error "
            f"{result.summary['bos_mc_error'].max():.2f}, R-hat {result.diagnostics['rhat']:.3f}, "
            f"{result.diagnostics['divergent']:.1%} divergent). {_priors(result)}"
        )
    return facts


def _estimate_header(result: BorrowingResult) -> str:
    return f"{measure_of(result).title} ({100 * result.settings['level']:g}% interval)"


def _slope_key(result: BorrowingResult) -> str:
    if not result.summary["slope"].any():
        return ""
    pooled = "Pooled effects are those where the moderators are 0."
    if measure_of(result).scale.natural(0.5) == 0.5:
        return pooled
    return f"{pooled} Slopes are on the scale of the fit."


def _cut(table: Table, frame: str) -> Table:
    if len(table.rows) <= _MOST_ROWS:
        return table
    rest = f"The frame {frame} has {len(table.rows) - _MOST_ROWS} more rows."
    return Table(table.title, table.header, table.rows[:_MOST_ROWS], f"{table.key} {rest}".strip())


def _joint_table(result: BorrowingResult) -> Table:
    measure, rows = measure_of(result), []
    for row in records(result.summary):
        extra = f"{row['extra_studies']:.1f}" if row["evidence"] == "mixed" else "-"
        bos = "shared" if row["evidence"] == "direct" else _bos(row)
        estimate = natural_interval(measure, row, row["slope"])
        rows.append([row["outcome"], str(row["studies"]), estimate, bos, extra])
    first = "Comparison" if _is_network(result) else "Outcome"
    header = [first, "Studies", _estimate_header(result), "BoS", "Extra studies"]
    title = f"The {fit_names(result)[0]} fit"
    return _cut(Table(title, header, rows, _slope_key(result)), "summary")


def _alone_table(result: BorrowingResult) -> Table:
    measure = measure_of(result)
    rows = [
        [
            row["outcome"],
            natural_interval(measure, alone, row["slope"]),
            f"{alone['variance_reduction']:z.1f}%",
            _change_word(measure, row, alone),
        ]
        for row, alone in _pairs(result)
        if row["evidence"] == "mixed" and not math.isnan(alone["lower"])
    ]
    each = "comparison's direct evidence" if _is_network(result) else "outcome"
    title = f"Each {each} alone, and what the {fit_names(result)[0]} fit does to it"
    header = ["", measure.title, "Variance reduction", "Conclusion"]
    return _cut(Table(title, header, rows), "univariate")


def _change_word(measure: Quantity, row: Any, alone: Any) -> str:
    if not row["slope"] and measure.null is None:
        return "-"
    return "changes" if alone["conclusion_changes"] else "same"


def _own_tables(result: BorrowingResult) -> list[Table]:
    """The estimates and the heaviest studies, where there is no BoS to show."""
    measure, summary = measure_of(result), records(result.summary)
    rows = [[row["outcome"], natural_interval(measure, row, row["slope"])] for row in summary]
    names = [row["outcome"] for row in summary[:4]]
    weights = [records(result.weights, outcome=name) for name in names]
    heaviest = sorted(zip(*weights, strict=True), key=lambda own: -own[0]["total"])
    cells = [[own[0]["study"], *(f"{row['total']:.1f}%" for row in own)] for own in heaviest[:10]]
    whole = len(cells) == len(heaviest) and len(names) == len(summary)
    return [
        _cut(Table("The fit", ["", _estimate_header(result)], rows, _slope_key(result)), "summary"),
        Table(
            "The heaviest studies",
            ["Study", *names],
            cells,
            "" if whole else "The frame weights has them all.",
        ),
    ]


def _methods(result: BorrowingResult) -> list[str]:
    settings = result.settings
    calculated = "We calculated each study's percentage weight (Riley et al. 2018)."
    if result.verdict != NOTHING_TO_BORROW:
        source = "indirect evidence" if _is_network(result) else "the other outcomes"
        each = "comparison's direct evidence" if _is_network(result) else "outcome"
        calculated = (
            "For each pooled estimate we calculated the borrowing of strength (BoS), the "
            f"percentage of its precision that comes from {source}, and each study's direct and "
            "borrowed weight (Jackson et al. 2017; Riley et al. 2018), and expressed BoS as a "
            "number of extra studies (Copas et al. 2018)."
        )
        if result.univariate["lower"][result.summary["evidence"] == "mixed"].notna().any():
            calculated += f" We also fitted each {each} alone."
    return [
        f"We analysed {_analysed(result)} with {_model(result)}.",
        _correlation_source(result),
        _priors(result),
        _INTERVALS.get(settings["intervals"], ""),
        calculated,
        f"Calculations used pymetatip {result.versions['pymetatip']}.",
    ]


def _narrative(result: BorrowingResult) -> list[str]:
    measure, (joint, separate), pairs = measure_of(result), fit_names(result), _pairs(result)
    said = []
    for row, alone in pairs[:_MOST_SENTENCES]:
        name = "slope" if row["slope"] else measure.words
        value = natural_interval(measure, row, row["slope"])
        subject = f"For {_name(row)}, the" if len(pairs) > 1 else "The pooled"
        if row["evidence"] != "mixed":
            said.append(f"{subject} {name} was {value}.")
            continue
        own = natural_interval(measure, alone, row["slope"])
        beside = "" if own == "-" else f" and the {separate} one {own}"
        said.append(
            f"{subject} {joint} {name} was {value}{beside}; BoS was {_bos(row)}, worth "
            f"{row['extra_studies']:.1f} extra studies beyond the {row['studies']} with direct "
            "evidence."
        )
    if len(pairs) > _MOST_SENTENCES:
        bos = result.summary["bos"]
        said.append(
            f"Over all {len(bos)} estimates, BoS ran from {bos.min():.1f}% to {bos.max():.1f}%."
        )
    kind = "credible" if result.settings["method"] == "bayes" else "confidence"
    level = f"Intervals are {100 * result.settings['level']:g}% {kind} intervals."
    return [*said, level, _slope_key(result)]


def _citations(result: BorrowingResult) -> list[str]:
    cited = [references.RILEY_WEIGHTS]
    if result.verdict != NOTHING_TO_BORROW:
        cited = [references.JACKSON, *cited, references.COPAS]
    if result.settings["relation"]:
        cited.append(references.HATTLE)
    if result.settings["method"] == "riley":
        cited.append(references.RILEY_OVERALL)
    return cited


def _priors(result: BorrowingResult) -> str:
    if not (priors := result.settings["priors"]):
        return ""
    scales = [f"{figure(v)} for {k[4:]}" for k, v in priors.items() if k.startswith("tau_")]
    return (
        "Priors were flat for the pooled effects, half-normal for the between-study SDs "
        f"(scale {listing(scales, 20)}) and LKJ({priors['lkj']:g}) for their correlations."
    )


def _correlation_source(result: BorrowingResult) -> str:
    if result.settings["method"] == "riley":
        return "That model needs no within-study correlations."
    if (assumed := result.settings["within_correlation"]) is not None:
        return f"We assumed a within-study correlation of {assumed:g}."
    if not (relation := result.settings["relation"]):
        return ""
    why = "one is a subset of the other" if relation == "subset" else "they exclude each other"
    return (
        f"Within-study correlations of the outcomes follow from the counts, since {why} "
        "(Hattle et al. 2022). We added 0.5 to each cell of a table with a zero cell, and "
        "replaced correlations of ±1 by ±0.99."
    )


def _cap_remark(result: BorrowingResult) -> str:
    if not (rows := records(result.cap)):
        return ""
    values = [f"{r['bos']:.1f}% for {r['outcome']} ({r['bos_change']:+.1f} points)" for r in rows]
    other = rating(result.cap["bos"].max())
    change = f" That would count as {other}." if other != result.verdict else ""
    cap = rows[0]["cap"]
    return f"With correlations capped at {cap:g}, not 0.99, BoS is {listing(values)}.{change}"


def _bos(row: Any) -> str:
    ends = f" ({row['bos_lower']:.1f} to {row['bos_upper']:.1f})" if "bos_lower" in row else ""
    return f"{row['bos']:.1f}%{ends}"
