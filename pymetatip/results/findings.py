"""What a result found, as data. The console, the paragraphs, the report and R all render this."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .text import columns, paragraph


class Phrased(NamedTuple):
    """A statement that is put one way to the user, and another in their paper."""

    to_user: str
    for_paper: str


Statement = str | Phrased


@dataclass(frozen=True)
class Table:
    """Cells that are ready to be read."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    key: str = ""
    """What its marks mean, and what it leaves out."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """Everything that a result says. Empty statements and tables are passed over."""

    title: str
    verdict: str
    meaning: Sequence[Statement]
    """What the verdict means here. Every rendering has all of it."""
    cautions: Sequence[Statement] = ()
    """What qualifies it. Every rendering has all of these too."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """What was analysed and how, under labels such as Data, Model and Priors."""
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    """For the user alone: what was assumed in reading, and what to try next."""
    methods: Sequence[str] = ()
    narrative: Sequence[Statement] = ()
    """What the facts and tables say, in sentences. It opens the paragraph of results."""
    citations: Sequence[str] = ()

    def lead(self) -> str:
        """The verdict's meaning, as it is put to the user."""
        return " ".join(_to_user(self.meaning))

    def warnings(self) -> list[str]:
        """The cautions, as they are put to the user."""
        return _to_user(self.cautions)

    def remarks(self) -> list[str]:
        """The notes that are not cautions too."""
        said = self.warnings()
        return [note for note in self.notes if note and note not in said]

    def filled_tables(self) -> list[Table]:
        """The tables that have rows."""
        return [table for table in self.tables if table.rows]

    def paragraphs(self) -> dict[str, str]:
        """Methods and results for a paper."""
        results = [*self.narrative, *self.meaning, *self.cautions]
        return {"methods": _for_paper(self.methods), "results": _for_paper(results)}

    def as_text(self) -> str:
        """For a console."""
        width = max(map(len, self.facts), default=0) + 2
        facts = [paragraph(text, label.ljust(width)) for label, text in self.facts.items()]
        sections = [
            paragraph(f"Verdict: {self.verdict}. {self.lead()}"),
            "\n".join(paragraph(caution, "! ") for caution in self.warnings()),
            "\n".join([paragraph(self.title), *facts]),
            *map(_text_table, self.filled_tables()),
            "\n".join(paragraph(note, "* ") for note in self.remarks()),
        ]
        return "\n\n".join(filter(None, sections))

    def as_markdown(self) -> str:
        """For knitr, Quarto and notebooks."""
        facts = (f"- {_escaped(label)}: {_escaped(text)}" for label, text in self.facts.items())
        sections = [
            f"**Verdict: {verdict_in_words(self.verdict)}.** {_escaped(self.lead())}",
            *map(_escaped, self.warnings()),
            f"**{_escaped(self.title)}**",
            "\n".join(facts),
            *map(_markdown_table, self.filled_tables()),
            "\n".join(f"- {_escaped(note)}" for note in self.remarks()),
        ]
        return "\n\n".join(filter(None, sections)) + "\n"


def verdict_in_words(verdict: str) -> str:
    """A verdict's name for a reader who writes no programs."""
    spelt = {"tips_outside": "tips only if implausible", "no_null": "no null value"}
    return spelt.get(verdict, verdict.replace("_", " "))


def _to_user(statements: Iterable[Statement]) -> list[str]:
    texts = (each if isinstance(each, str) else each.to_user for each in statements)
    return list(filter(None, texts))


def _for_paper(statements: Iterable[Statement]) -> str:
    texts = (each if isinstance(each, str) else each.for_paper for each in statements)
    return " ".join(filter(None, texts))


def _text_table(table: Table) -> str:
    rows = [table.header, *table.rows] if any(table.header) else table.rows
    return "\n".join(
        filter(None, [paragraph(table.title), columns(rows), paragraph(table.key, "  ")])
    )


def _markdown_table(table: Table) -> str:
    header, *rows = ([_escaped(cell) for cell in row] for row in [table.header, *table.rows])
    # Pandoc shares the page's width among the columns as it finds their rules.
    rule = [":" + "-" * max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    title = f"*{_escaped(table.title)}*" if table.title else ""
    return "\n\n".join(filter(None, [title, lines, _escaped(table.key)]))


def _escaped(text: str) -> str:
    """Text that Markdown, with Pandoc's additions, shows as it is."""
    return re.sub(r"([\\`*_{}\[\]<>|#$@~^&])", r"\\\1", " ".join(text.split()))
