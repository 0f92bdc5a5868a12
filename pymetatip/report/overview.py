"""A review's page, which links to the report of each analysis that has one."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..files import PathLike
from ..review.findings import cells_of, headings, is_mixed


def overview(result: Any, path: PathLike) -> dict[str, Any]:
    """The template and its values, for a page that will be at `path`."""
    folder = Path(path).expanduser().resolve().parent
    groups = [name for name in result.settings["by"] if result.summary[name].any()]

    def link(report: str) -> str:
        target = os.path.relpath(Path(result.settings["out"], report), folder)
        return quote(os.fsencode(Path(target).as_posix()))

    mixed = is_mixed(result.summary)
    rows = [
        {
            "labels": [row[name] for name in groups],
            "link": row["report"] and link(row["report"]),
            "look": row["verdict"].replace("_", "-"),
            "cells": cells_of(row, mixed),
            "error": row["error"],
            "notes": row["notes"],
        }
        for row in result.summary.to_dict("records")
    ]
    return {"template": "overview.html", "rows": rows, "headings": [*groups, *headings(result)]}
