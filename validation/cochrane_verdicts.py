"""Runs `pymetatip review` on 500 random Cochrane analyses, watching its memory, and tabulates them.

./run python -m validation.cochrane_verdicts FOLDER [OPTIONS OF pymetatip review]

Run it again with the same folder to resume.
"""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil

import pymetatip as mt
from pymetatip.review.result import verdicts_by_size

from .cochrane_corpus import BY, sample

COUNT, SEED = 500, 2024
FIGURE = Path(__file__).resolve().parents[1] / "docs" / "figures" / "cochrane-verdicts.svg"


def run_watched(folder: Path, options: list[str]) -> None:
    """Run the command, logging each second the analyses done and all its processes' memory."""
    command = [sys.executable, "-m", "pymetatip", "review", str(folder / "sample.csv"), *options]
    command += ["--by", ",".join(BY), "--out", str(folder), "--json"]
    with (folder / "review.json").open("w") as printed, (folder / "memory.csv").open("a") as log:
        process = psutil.Popen(command, stdout=printed)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                used = sum(p.memory_info().rss for p in [process, *process.children(True)])
                print(len(list(folder.glob("results/*.json"))), used >> 20, file=log, flush=True)
            time.sleep(1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


def shares(counts: pd.DataFrame) -> str:
    """Counts with their share of each row, as a Markdown table."""
    lines = [["", "Analyses", *counts.columns], ["---"] * (2 + counts.shape[1])]
    for name, row in counts.iterrows():
        lines.append([name, row.sum(), *(f"{n} ({n / row.sum():.0%})" for n in row)])
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n"


def main(folder: Path, options: list[str]) -> None:
    """Run, print the manual's tables, and fail if any analysis did."""
    folder.mkdir(parents=True, exist_ok=True)
    sample(COUNT, SEED).to_csv(folder / "sample.csv", index=False)
    run_watched(folder, options)
    review = mt.load(folder / "review.json")
    review.plot(path=FIGURE)
    summary = review.summary
    by_size = verdicts_by_size(summary)
    print(shares(pd.concat([by_size, by_size.sum().to_frame("All").T])))
    excludes = summary["conclusion"].map(
        {"below": "Excludes 1", "above": "Excludes 1", "across": "Includes 1"}
    )
    print(shares(pd.crosstab(excludes, summary["verdict"])))
    print(summary.loc[summary["verdict"] == "fragile", "probability"].describe(), end="\n\n")
    memory = pd.read_csv(folder / "memory.csv", sep=" ", names=["done", "megabytes"])
    print(memory.groupby(memory["done"] // 100 * 100)["megabytes"].agg(["median", "max"]))
    if len(failed := summary[summary["error"] != ""]):
        sys.exit(failed[[*BY, "error"]].to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
