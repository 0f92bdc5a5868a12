"""The example data sets."""

from importlib.resources import as_file, files

import pandas as pd

from .. import checks

EXAMPLES = ("mers", "masks")


def example(name: str) -> pd.DataFrame:
    """One of the two meta-analyses that Han et al. (2024) examine for tipping points.

    Parameters
    ----------
    name
        ``"mers"``: MERS infections by physical distance, in 8 studies. ``"masks"``: infections
        by mask use in health care, in 26 studies.

    Returns
    -------
    pandas.DataFrame
        ``study, events_t, n_t, events_c, n_c``.

    Notes
    -----
    The counts are from Chu et al., Lancet 2020;395:1973-87. They were not checked row by row
    against the article. They reproduce its pooled random-effects risk ratios, 0.24 (0.05, 1.24)
    and 0.30 (0.22, 0.41), and the tipping results of Han et al. 2024.
    """
    resource = files(__package__) / "examples" / f"{checks.choice('name', name, EXAMPLES)}.csv"
    with as_file(resource) as path:
        return pd.read_csv(path)
