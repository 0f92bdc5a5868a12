"""Reads Cochrane's formats: RevMan 5 files, their CSV export, and data packages."""

import html
import re
from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element, ParseError
from zipfile import ZipFile

import pandas as pd
from defusedxml import DefusedXmlException, ElementTree

from ...data.cells import is_absent, label, part_of
from ...data.columns import key, require_column
from ...errors import InputError
from ..files import formats
from .outcomes import Outcome
from .rows import BINARY, CONTINUOUS, GENERIC, OBSERVED_EXPECTED

Record = dict[str, str]

_RM5_FIELDS = {
    f"{ours}_{arm}": f"{theirs}_{number}"
    for ours, theirs in (("events", "EVENTS"), ("n", "TOTAL"), ("mean", "MEAN"), ("sd", "SD"))
    for arm, number in (("t", 1), ("c", 2))
}
_PRINTED_FIELDS = {"lower": "cistart", "upper": "ciend", "weight": "weight"}
_EXPORT_FIELDS = {ours: key(theirs) for ours, theirs in _RM5_FIELDS.items()} | _PRINTED_FIELDS
_EXPORT_FIELDS |= {"shown": "effectestimate", "se": "se", "o_e": "oe", "variance": "var"}
_RM5_ESTIMATES = {"estimate": "ESTIMATE", "se": "SE", "o_e": "O_E", "variance": "VAR"}
_RM5_ESTIMATES |= {"shown": "EFFECT_SIZE", "lower": "CI_START", "upper": "CI_END"}
_PACKAGE_FIELDS = {
    f"{ours}_{arm}": group + theirs
    for ours, theirs in (("events", "cases"), ("n", "n"), ("mean", "mean"), ("sd", "sd"))
    for arm, group in (("t", "experimental"), ("c", "control"))
}
_PACKAGE_FIELDS |= _PRINTED_FIELDS | {"shown": "mean", "estimate": "givmean", "se": "givse"}
_PACKAGE_FIELDS |= {"o_e": "oe", "variance": "variance"}
_ROWS, _SETTINGS = "data-rows.csv", "overall-estimates-and-settings.csv"
_SUBGROUPS = "subgroup-estimates.csv"
_DATA_TYPES = {
    BINARY: ("dic", "dich", "dichotomous"),
    CONTINUOUS: ("con", "cont", "continuous"),
    GENERIC: ("iv", "inv", "giv", "genericinversevariance", "contrastlevel"),
    OBSERVED_EXPECTED: ("ipd", "oe", "oev", "oeandvariance"),
}


def rm5_outcomes(data: bytes) -> list[Outcome]:
    """The outcomes of a RevMan 5 file."""
    try:
        review = ElementTree.fromstring(data.lstrip())
    except DefusedXmlException as error:
        raise InputError(
            "The file declares XML entities, of which the limit is none. RevMan writes none."
        ) from error
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"The RevMan file is damaged ({error}). Save it again.") from error
    if review.tag != "COCHRANE_REVIEW":
        raise InputError("The file is XML, but not a RevMan 5 review. Save the table as CSV.")
    names = {study.get("ID"): study.get("NAME") for study in review.iter("STUDY")}
    return [
        _rm5_outcome(comparison, outcome, names)
        for comparison in review.iterfind("ANALYSES_AND_DATA/COMPARISON")
        for outcome in comparison
        if outcome.tag.endswith("_OUTCOME")
    ]


def package_outcomes(data: bytes, inner: bool = False) -> list[Outcome]:
    """The outcomes of a data package, or of the download that holds one."""
    archive = formats.open_zip(data)
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    rows, settings, subgroups, packages = (
        [name for name in names if name.lower().endswith(ending)]
        for ending in (_ROWS, _SETTINGS, _SUBGROUPS, "-data.zip")
    )
    if len(rows) == 1:
        return _package_outcomes(
            *(_member(archive, found) for found in (rows, settings, subgroups))
        )
    if len(packages) == 1 and not rows and not inner:
        return package_outcomes(formats.unzip(archive, packages[0]), inner=True)
    raise InputError(
        f"A Cochrane data package holds one file named *-{_ROWS}, and this zip file holds "
        f"{len(rows)}. Unzip it and pass the table itself, as CSV or .xlsx."
    )


def _member(archive: ZipFile, names: list[str]) -> pd.DataFrame:
    """The first of the tables called `names`; an empty one if there is none, or it has no rows."""
    data = formats.unzip(archive, names[0]) if names else b""
    return formats.csv_table(data).table if b"\n" in data.strip() else pd.DataFrame()


def table_outcomes(table: pd.DataFrame) -> list[Outcome] | None:
    """The outcomes of a CSV export or a package's data rows; None for any other table."""
    names = set(map(key, table.columns))
    if {"comparisonnumber", "outcomenumber", "subgroupnumber"} <= names:
        require_column(table, "Name", "A RevMan export")
        return _export_outcomes(table)
    if {"analysisgroup", "analysisnumber", "study", "controln"} <= names:
        return _package_outcomes(table, pd.DataFrame(), pd.DataFrame())
    return None


def _rm5_outcome(comparison: Element, outcome: Element, names: Mapping[Any, Any]) -> Outcome:
    prefix = outcome.tag.removesuffix("_OUTCOME")
    fields = _RM5_ESTIMATES if _data_type(prefix) in (GENERIC, OBSERVED_EXPECTED) else _RM5_FIELDS
    rows = [
        {
            "study": label(names.get(row.get("STUDY_ID")) or _name_in_id(row.get("STUDY_ID", ""))),
            "subgroup": "" if parent is outcome else _text(parent, "NAME"),
            "subgroup_number": "" if parent is outcome else parent.get("NO", ""),
            "footnote": _text(row, "FOOTNOTE"),
            **{ours: row.get(theirs, "") for ours, theirs in fields.items()},
        }
        for parent in [outcome, *outcome.iterfind(f"{prefix}_SUBGROUP")]
        for row in parent.iterfind(f"{prefix}_DATA")
    ]
    return Outcome(
        number=f"{comparison.get('NO')}.{outcome.get('NO')}",
        comparison=_text(comparison, "NAME"),
        name=_text(outcome, "NAME"),
        data_type=_data_type(prefix),
        measure=outcome.get("EFFECT_MEASURE") or _text(outcome, "EFFECT_MEASURE"),
        subtotals=outcome.get("TOTALS") != "NO",
        pooled=outcome.get("TOTALS", "YES") == "YES",
        swapped=outcome.get("SWAP_EVENTS") == "YES",
        rows=rows,
    )


def _text(element: Element, child: str) -> str:
    found = element.find(child)
    return "" if found is None else label("".join(found.itertext()))


def _name_in_id(identifier: str) -> str:
    """RevMan writes "MRC-1 1974" as STD-MRC_x002d_1-1974."""
    spaced = identifier.removeprefix("STD-").replace("-", " ")
    return re.sub(r"_x([0-9a-f]{4})_", lambda code: chr(int(code[1], 16)), spaced)


def _records(table: pd.DataFrame, *numbering: str) -> Iterator[tuple[list[str], Record]]:
    """Each row by its columns' keys, after the numbers that place it in the review."""
    names = [key(name) for name in table.columns]
    for cells in table.itertuples(index=False):
        record = dict(
            zip(names, (part_of(c, label(html.unescape(label(c)))) for c in cells), strict=True)
        )
        place = [re.sub(r"\.0+$", "", record.get(name, "")) for name in numbering]
        if not all(map(str.isdecimal, place)):
            raise InputError(
                f'The row "{record.get("study") or record.get("name")}" is not numbered as part '
                "of an analysis. Remove it, or export the file from RevMan again."
            )
        yield [str(int(number)) for number in place], record


def _fields(record: Record, names: Mapping[str, str]) -> Record:
    """The record under our names. An arm's fields are always there, if only as blanks."""
    kept = (ours for ours, theirs in names.items() if theirs in record or ours in _RM5_FIELDS)
    return {ours: record.get(names[ours], "") for ours in kept}


def _export_outcomes(table: pd.DataFrame) -> list[Outcome]:
    """The first row of a comparison, outcome or subgroup is its heading; the rest are studies."""
    headings: dict[tuple[str, ...], str] = {}
    outcomes: dict[str, Outcome] = {}
    for place, record in _records(table, "comparisonnumber", "outcomenumber", "subgroupnumber"):
        comparison, outcome, subgroup = place
        number, is_heading = f"{comparison}.{outcome}", tuple(place) not in headings
        heading = headings.setdefault(tuple(place), record["name"])
        if outcome == "0":
            continue
        if number not in outcomes:
            if subgroup != "0" or is_absent(record.get("datatype")):
                raise InputError(
                    f"Analysis {number} does not start with a heading that gives its Data Type. "
                    "Export the file from RevMan again with that field, and keep its row order."
                )
            title = headings.get((comparison, "0", "0"), "")
            outcomes[number] = _export_outcome(number, title, record)
        elif not is_heading:
            outcomes[number].rows.append(
                {
                    "study": record["name"],
                    "subgroup": "" if subgroup == "0" else heading,
                    "subgroup_number": "" if subgroup == "0" else subgroup,
                    "footnote": record.get("footnotes") or record.get("footnote", ""),
                    **_fields(record, _EXPORT_FIELDS),
                }
            )
    return list(outcomes.values())


def _export_outcome(number: str, comparison: str, heading: Record) -> Outcome:
    estimate = heading.get("effectestimate")
    return Outcome(
        number=number,
        comparison=comparison,
        name=heading["name"],
        data_type=_data_type(heading["datatype"]),
        measure=heading.get("effectmeasure", ""),
        pooled=None if is_absent(estimate) else bool(re.search("[1-9]", str(estimate))),
        swapped=_is_yes(heading.get("swapeventandnonevent")),
    )


def _package_outcomes(
    rows: pd.DataFrame, settings: pd.DataFrame, subgroups: pd.DataFrame
) -> list[Outcome]:
    numbering = ("analysisgroup", "analysisnumber")
    options = {".".join(place): record for place, record in _records(settings, *numbering)}
    numbers = {
        (".".join(place), record.get("subgroup")): record.get("subgroupnumber", "")
        for place, record in _records(subgroups, *numbering)
    }
    members: dict[str, list[Record]] = {number: [] for number in options}
    for place, record in _records(rows, *numbering):
        number = ".".join(place)
        if is_absent(record.get("subgroupnumber")):
            record["subgroupnumber"] = numbers.get((number, record.get("subgroup")), "")
        members.setdefault(number, []).append(record)
    return [_package_outcome(n, options.get(n, {}), found) for n, found in members.items()]


def _package_outcome(number: str, options: Record, records: list[Record]) -> Outcome:
    # Older packages leave subgroups unnumbered in their rows, and list them in order.
    named = dict.fromkeys(filter(None, (record.get("subgroup") for record in records)))
    places = {name: str(place) for place, name in enumerate(named, 1)}
    rows = [
        {
            "study": record["study"],
            "subgroup": (subgroup := record.get("subgroup", "")),
            "subgroup_number": subgroup
            and (record["subgroupnumber"].removesuffix(".0") or places[subgroup]),
            "scope": key(record.get("applicability")),
            "footnote": record.get("footnotes", ""),
            **_fields(record, _PACKAGE_FIELDS),
        }
        for record in records
    ]
    return Outcome(
        number=number,
        comparison=options.get("analysisgroupname", ""),
        name=(options or records[0]).get("analysisname", ""),
        data_type=_data_type(options["datatype"]) if "datatype" in options else None,
        measure=options.get("effectmeasure", ""),
        pooled=_is_yes(options.get("overallestimates")),
        subtotals=_is_yes(options.get("subgroupestimates")),
        swapped=_is_yes(options.get("swapeventandnonevent")),
        patients=options.get("experimentaln", ""),
        rows=rows,
    )


def _data_type(word: str) -> str:
    return next((name for name, words in _DATA_TYPES.items() if key(word) in words), "")


def _is_yes(cell: str | None) -> bool | None:
    return None if cell is None else key(cell) in ("yes", "true")
