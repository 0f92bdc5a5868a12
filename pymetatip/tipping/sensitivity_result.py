"""The result of a sensitivity analysis."""

from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from ..results.base import Result
from ..results.text import columns, listing, paragraph, percent
from .text import manuscript, wording


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SensitivityResult(Result):
    """A tipping-point analysis repeated under other assumptions, and without each study."""

    kind: ClassVar[str] = "sensitivity"

    summary: pd.DataFrame
    """A row for each variation: its estimate, verdict, tipping range and probability.

    ``start`` and ``end`` span all stretches that tip, and ``tips`` lists each. ``changed`` says
    whether the conclusion or verdict differs from the original's.
    """
    ranges: pd.DataFrame
    """A row for each stretch in which a variation's conclusion tips."""
    data: pd.DataFrame
    verdict: str
    """``stable``, or ``sensitive`` if any variation changes a conclusion or a verdict."""
    parameter: str

    def __str__(self) -> str:
        sections = [f"Sensitivity of the tipping points of {self.parameter}"]
        computed = self.summary[self.summary["error"] == ""]
        for _, rows in computed.groupby(self.subjects(), sort=False):
            lines = [["", "Estimate", "Tips from", "Probability", "Verdict"]]
            for row in rows.to_dict("records"):
                tips = (
                    [row["tips"], percent(row["probability"])] if row["tips"] else ["nowhere", ""]
                )
                verdict = row["verdict"] + " (!)" * row["changed"]
                lines.append([row["variation"], wording.estimate(row), *tips, verdict])
            sections.append(f"{wording.subject(row)}\n{columns(lines)}")
        failed = self.summary[self.summary["error"] != ""]
        notes = [f"{row['variation']}: {row['error']}" for row in failed.to_dict("records")]
        sections.append("\n".join(paragraph(note, "* ") for note in notes + self.notes))
        marked = " They are marked (!)." * bool(computed["changed"].any())
        sections.append(paragraph(f"Verdict: {self.verdict}. {self._finding()}{marked}"))
        return "\n\n".join(filter(None, sections))

    def subjects(self) -> list[str]:
        """The columns that say what a row's estimate is of."""
        return [key for key in ("treatment", "comparator", "measure") if key in self.summary]

    def paragraphs(self, digits: int = 3) -> dict[str, str]:
        """Methods and results, ready to paste into a paper."""
        varied = self.summary[~self.summary["check"].isin(["original", "leave_one_out"])]
        ways = list(varied["variation"].unique())
        ways += ["leaving out each study in turn"] * ("leave_one_out" in set(self.summary["check"]))
        methods = (
            f"We repeated the tipping-point analysis of {self.parameter} with these changes, one "
            f"at a time: {'; '.join(ways)}."
        )
        return {"methods": methods, "results": self._finding()}

    def citations(self) -> list[str]:
        """The works that the methods paragraph relies on."""
        return [manuscript.HAN]

    def _finding(self) -> str:
        varied = self.summary[
            (self.summary["check"] != "original") & self.summary["verdict"].notna()
        ]
        count = wording.counted(varied["variation"].nunique(), "variation", "variations")
        changed = varied.loc[varied["changed"], "variation"].unique()
        if not len(changed):
            return f"The conclusion and verdict are the same in {count}."
        return (
            f"The conclusion or verdict changes in {len(changed)} of {count}: {listing(changed)}."
        )
