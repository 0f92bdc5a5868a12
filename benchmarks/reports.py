"""Times a review of random Cochrane analyses with reports and without, beside another release.

./run python -m benchmarks.reports 500 CHECKOUT_OF_THE_OTHER_RELEASE
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from validation.cochrane_corpus import sample

REVIEW = """
import sys, pymetatip
if __name__ == "__main__":
    table, out, reports = sys.argv[1:]
    pymetatip.run_review(table, out=out, reports=reports == "True", progress=False)
"""


def seconds(checkout: Path, table: Path, reports: bool) -> tuple[float, float]:
    """The wall-clock and CPU seconds of a whole review, in the checkout's own environment."""
    with tempfile.TemporaryDirectory() as out:
        start, before = time.perf_counter(), os.times()
        command = [checkout / "run", "python", "-c", REVIEW, table, out, str(reports)]
        subprocess.run(command, cwd=checkout, check=True)
        after = os.times()
        return time.perf_counter() - start, sum(after[2:4]) - sum(before[2:4])


if __name__ == "__main__":
    count, *others = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        warming, table = Path(folder, "warming.csv"), Path(folder, "review.csv")
        sample(2, seed=1).to_csv(warming, index=False)
        sample(int(count), seed=7).to_csv(table, index=False)
        ours = Path(__file__).resolve().parents[1]
        for checkout in (ours, *(Path(path).resolve() for path in others)):
            seconds(checkout, warming, False)  # so that nothing is compiled while it is timed
            for reports in (True, False) if checkout == ours else (True,):
                wall, cpu = seconds(checkout, table, reports)
                print(
                    f"{checkout.name}, reports={reports}: {wall:.1f} s, {cpu:.1f} s of CPU",
                    flush=True,
                )
