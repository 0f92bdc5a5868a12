"""The steps that bring results saved in format 1, by release 0.2.0, to format 2."""

from typing import Any


def _cautions(fields: dict[str, Any]) -> None:
    fields["cautions"] = []


TIPPING = (_cautions,)
