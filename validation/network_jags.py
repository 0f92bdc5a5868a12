"""Writes the JAGS fits for the network tests: ``python -m validation.network_jags``."""

import json
from pathlib import Path

from benchmarks.networks import jags_fit

from .networks import network

CASES = [
    ("hasselblad1998", 0.5),
    ("hasselblad1998", "free"),
    ("hasselblad1998", -0.3),
    ("pagliaro1992", "free"),
    ("pagliaro1992", -0.45),
    ("dogliotti2014", "free"),
    ("dogliotti2014", -0.1),
]

if __name__ == "__main__":
    fits = [{"network": name, "rho": rho, **jags_fit(network(name), rho)} for name, rho in CASES]
    lines = [json.dumps({k: v for k, v in fit.items() if k != "seconds"}) for fit in fits]
    path = Path(__file__).parents[1] / "tests" / "models" / "network_jags.json"
    path.write_text("[\n" + ",\n".join(lines) + "\n]\n")
