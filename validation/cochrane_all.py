"""Runs every distinct Cochrane analysis under the defaults, to find any that cannot be computed.

./run python -m validation.cochrane_all FOLDER

Run it again with the same folder to resume.
"""

import sys

import pandas as pd

import pymetatip as mt

from .cochrane_corpus import BY, distinct_analyses

if __name__ == "__main__":
    corpus = pd.concat(distinct_analyses(), ignore_index=True)
    summary = mt.run_review(corpus, by=BY, out=sys.argv[1], reports=False).summary
    print(summary["verdict"].value_counts().to_string())
    if len(failed := summary[summary["error"] != ""]):
        sys.exit(failed[[*BY, "error"]].to_string())
