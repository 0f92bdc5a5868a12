"""Finds the columns of a table of estimates, and what their names say of the scale."""

import re
from dataclasses import dataclass

import pandas as pd

from ...data.cells import label
from ...data.columns import Columns, key, match_columns, require_column
from ...data.names import EFFECT_NAMES, MEASURE_WORDS
from ...data.tables import LOG_MEASURES
from ...errors import InputError
from ...results.text import listing

_MEASURE_OF = {key(word): measure for measure, words in MEASURE_WORDS.items() for word in words}
_OTHER_ESTIMATES = ("effect", "es", "est", "effectestimate", "pointestimate", "beta", "coef")
_CORRELATIONS = ("ri", "cor", "correlation")
_LEVEL = re.compile(r"(?<![\d.])([5-9]\d(?:\.\d+)?) ?(?:%|(?=[ _]?ci)|$)", re.IGNORECASE)
_INTERVAL = "(?:ci|cri|cl|confidenceinterval|confidencelimit|conf)"
_LIMIT = f"{_INTERVAL}?({{}})(limit|bound)?{_INTERVAL}?|{_INTERVAL}({{}})"
_ROLES = {
    "lower": _LIMIT.format("lower|low|lo|lb|ll|lwr|lci|lcl", "start|l|min"),
    "upper": _LIMIT.format("upper|up|high|hi|ub|ul|upr|uci|ucl", "end|u|max"),
    "interval": _INTERVAL,
    "sei": "se|standarderror|stderr(or)?",
    "vi": "var|variance",
}
_SUBJECT = "(?:log|ln)?(?:{})?".format(
    "|".join(["te", "yi", "effect", *sorted(_MEASURE_OF, key=len, reverse=True)])
)
_KNOWN = EFFECT_NAMES | {
    "lower": (),
    "upper": (),
    "interval": (),
    "measure": ("sm", "effect measure", "effect type", "metric"),
    "ri": (),
    "ni": (),
}


@dataclass(frozen=True)
class EstimateColumns:
    """The columns by role, and what the estimate's name says."""

    roles: dict[str, str]
    """``yi`` or else ``ri`` with ``ni``, and any of the others that ``columns=`` can name."""
    asked: frozenset[str]
    measure: str
    logged: bool | None
    """Whether a ratio is given as its log; None if the name leaves that open."""
    level: float

    @property
    def estimate(self) -> str:
        return self.roles.get("yi") or self.roles["ri"]


def measure_called(words: object) -> str:
    """metafor's name for the measure that `words` name; empty if they name none."""
    return _MEASURE_OF.get(key(words), "")


def named_measure(name: object) -> tuple[str, bool]:
    """The measure in a name such as "Adjusted log OR (95% CI)", and whether it is a log."""
    bare = re.sub(rf"^(adjusted|adj|crude|unadjusted)|{_INTERVAL}$", "", _without_level(name))
    unlogged = re.sub("^(log|ln)", "", bare)
    return measure_called(unlogged), unlogged != bare


def estimate_columns(
    table: pd.DataFrame, columns: Columns | None, by_measure: bool = True
) -> EstimateColumns | None:
    """The table's estimates, or None. Those named for a measure count only if `by_measure`."""
    roles, asked = match_columns(table, _KNOWN, columns), frozenset(columns or ())
    free = [name for name in table.columns.unique() if name not in roles.values()]
    if "yi" not in roles and by_measure and (estimate := _estimate(free)):
        roles["yi"] = estimate
    if "yi" in roles and "ri" not in asked:
        roles = {role: name for role, name in roles.items() if role not in ("ri", "ni")}
    elif by_measure:
        roles = match_columns(table, _KNOWN | {"ri": _CORRELATIONS, "ni": ("n",)}, columns)
        if not {"ri", "ni"} <= set(roles):
            return None
        kept: dict[str, str] = {
            role: roles[role] for role in ("study", "ri", "ni") if role in roles
        }
        return EstimateColumns(kept, asked, "ZCOR", None, 0.95)
    else:
        return None
    for role, pattern in _ROLES.items():
        wanted = re.compile(f"{_SUBJECT}(?:{pattern})(?:of)?{_SUBJECT}")
        found = [name for name in free if wanted.fullmatch(_without_level(name))]
        found = [name for name in found if name != "ci" or "ai" not in free]  # metafor's count
        if role not in roles and not asked & {"vi", "sei"}:
            roles |= {role: _only(found, role)} if found else {}
    if asked & set(_ROLES):
        roles = {role: name for role, name in roles.items() if role in asked or role not in _ROLES}
    roles = {role: require_column(table, name, "columns=") for role, name in roles.items()}
    measure, is_log = named_measure(roles["yi"])
    by_convention = key(roles["yi"]) in ("yi", "te") or "yi" in asked
    logged = is_log if measure in LOG_MEASURES else True if is_log or by_convention else None
    limits = [roles[role] for role in ("lower", "upper", "interval", "yi") if role in roles]
    levels = [float(said[1]) / 100 for name in limits if (said := _LEVEL.search(label(name)))]
    level = next((level for level in levels if level != 0.975), 0.95)
    return EstimateColumns(roles, asked, measure, logged, level)


def _without_level(name: object) -> str:
    return key(re.sub(r"\d+(\.\d+)?", "", label(name)))


def _estimate(names: list[str]) -> str | None:
    """The one column of estimates. A ratio's log, which is not rounded as much, comes first."""
    measures = {name: named_measure(name) for name in names}
    named = [name for name, (measure, _) in measures.items() if measure]
    if len({measures[name][0] for name in named}) == 1:
        named = [name for name in named if measures[name][1]] or named
    generic = [
        name
        for name in names
        if re.sub(f"^(log|ln)|{_INTERVAL}$", "", _without_level(name))
        in ("estimate", "effectsize", *_OTHER_ESTIMATES)
    ]
    return _only(named or generic, "yi") if named or generic else None


def _only(names: list[str], role: str) -> str:
    if len(names) > 1:
        raise InputError(
            f"Each of the columns {listing(names)} could be {role}. "
            f'Say which with columns={{"{role}": "{names[0]}"}}.'
        )
    return names[0]
