"""The one place where a result's model is looked up."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from ...models.arm.words import arm_words
from ...models.assumption_words import AssumptionWords
from ...models.contrast_words import contrast_words
from ...models.within_words import WithinWords
from ...sweep.words import Words

_WORDS: dict[str, Callable[[Any, Any], Words]] = {
    "arm": arm_words,
    "assumption": AssumptionWords,
    "contrast": contrast_words,
    "multivariate": WithinWords,
}


def words_of(settings: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Words:
    """The axis and words of the model that these settings name."""
    return _WORDS[settings["model"]](settings, tables)
