"""The rest of the Cochrane Library: reviews that have nothing in common with the Cochrane file.

They are read from ``Cochrane.rds`` of BEAR (GitHub ``wwiecek/BEAR_data``, 94ef495), which is not
distributed with pymetatip. A third may guide our choices. The others only judge them.
"""

import hashlib

import pandas as pd

from .cochrane_corpus import BY, CORPUS, COUNTS, distinct, has_information

_READ = """function(path) with(
  subset(as.data.frame(readRDS(path)), outcome.flag == "DICH" & !withdrawn),
  data.frame(review = cochrane_id, analysis = paste(comparison.nr, outcome.nr, sep = "-"),
             study = study.name, events_t = events1, n_t = total1,
             events_c = events2, n_c = total2))"""


def unseen_analyses(path: str, judging: bool, fewest: int) -> list[pd.DataFrame]:
    """One part's analyses of `fewest` studies or more, prepared as the Cochrane file's were."""
    from rpy2 import robjects
    from rpy2.robjects import pandas2ri

    rows = pandas2ri.rpy2py(robjects.r(_READ)(path)).dropna().reset_index(drop=True)
    rows = rows.query("events_t <= n_t and events_c <= n_c and n_t > 0 and n_c > 0")
    rows = rows.astype(dict.fromkeys(COUNTS, int))
    people = rows["n_t"] + rows["n_c"]
    largest_first = rows.loc[people.sort_values(ascending=False, kind="stable").index]
    rows = largest_first.drop_duplicates([*BY, "study"]).sort_index()

    seen = pd.read_csv(CORPUS, keep_default_na=False)
    sharing = rows.merge(seen[["study", "n_t", "n_c"]].drop_duplicates())["review"]
    reviews = set(rows["review"]) - set(seen["review"]) - set(sharing)
    part = [r for r in reviews if (hashlib.sha256(r.encode()).digest()[1] % 3 > 0) == judging]
    large = rows.groupby(BY)["study"].transform("size") >= fewest
    return list(filter(has_information, distinct(rows[rows["review"].isin(part) & large])))
