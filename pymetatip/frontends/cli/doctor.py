"""``pymetatip doctor``."""

import argparse
import dataclasses
import json
import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...engine.health import Finding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--compile",
        action="store_true",
        help="first compile every Stan program, so that no compiler is needed again",
    )
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def run(arguments: argparse.Namespace) -> int:
    from ... import engine
    from ...engine import health as stan_health
    from ...rlink import health as r_health

    if arguments.compile and not _problems(list(stan_health.examine())):
        engine.compile_all()
    findings = [*stan_health.examine(), *r_health.examine()]
    problems = _problems(findings)
    if arguments.json:
        print(json.dumps([dataclasses.asdict(finding) for finding in findings]))
    else:
        verdict = f"Not ready. To cure: {', '.join(problems)}." if problems else "Ready."
        print(*map(_paragraph, findings), "", verdict, sep="\n")
    return 1 if problems else 0


def _problems(findings: list[Finding]) -> list[str]:
    return [finding.part for finding in findings if finding.needed and not finding.ok]


def _paragraph(finding: Finding) -> str:
    state = "ok" if finding.ok else "PROBLEM" if finding.needed else "optional"
    head = f"{finding.part:<12}{state:<10}"
    return textwrap.fill(
        finding.text,
        100,
        initial_indent=head,
        subsequent_indent=" " * len(head),
        break_long_words=False,
        break_on_hyphens=False,
    )
