"""The user's own analysis, swept over a value that it assumed, in words."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..results.text import counted
from ..sweep.words import Axis, Words


class AssumptionWords(Words):
    """All that is known of the model is what made the fits."""

    interval_kind = "confidence"

    def __init__(self, settings: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> None:
        super().__init__(settings, tables)
        self.axis = Axis(settings["name"], settings["name"], f"assumed {settings['name']}")

    def facts(self) -> dict[str, str]:
        made_by = self.settings["made_by"] or "your own"
        return {
            "Model": f"{made_by}, made afresh at {self.settings['calls']} values",
            "Assumed": self._assumption(),
        }

    def methods(self) -> list[str]:
        using = f", by {made_by}," if (made_by := self.settings["made_by"]) else ""
        return [
            f"The original analysis{using} assumed that {self._assumption()}. We repeated it at "
            f"{self.settings['calls'] - 1} other values, closest together where the result "
            "changed, and interpolated between them."
        ]

    def sample(self) -> str:
        count = self.settings["estimates"]
        return "the pooled results" if count is None else counted(count, "estimate", "estimates")

    def searched(self) -> str:
        """Only where the analysis could be made."""
        return " and ".join(self.axis.stretch(*ends) for ends in self.settings["examined"])

    def _assumption(self) -> str:
        return f"{self.axis.symbol} = {self.assumed():g}"
