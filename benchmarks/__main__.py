"""``python -m benchmarks [AREA...]`` prints a Markdown table, a row at a time."""

import argparse
import importlib
import pkgutil

import benchmarks

from .harness import Timing


def row(timing: Timing) -> str:
    """One line of the table."""
    peer = ratio = target = ""
    if timing.peer_seconds is not None:
        speed_up = timing.peer_seconds / timing.seconds
        peer = f"{timing.peer}: {timing.peer_seconds:,.4g}"
        ratio = f"{speed_up:,.0f}" if speed_up >= 100 else f"{speed_up:.3g}"
        if timing.target is not None:
            target = f"{timing.target:,.4g}" + ("" if speed_up >= timing.target else " (missed)")
    cells = [timing.case, timing.interface, f"{timing.seconds:.3g}", peer, ratio, target]
    return "| " + " | ".join([*cells, timing.remark]) + " |"


def main() -> None:
    """Run the chosen areas, or all of them."""
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    modules = {n: importlib.import_module(f"benchmarks.{n}") for n in names if n != "__main__"}
    areas = {name: module.cases for name, module in modules.items() if hasattr(module, "cases")}
    parser = argparse.ArgumentParser(description=benchmarks.__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(areas))
    chosen = parser.parse_args().areas or list(areas)
    if unknown := set(chosen) - set(areas):
        parser.error(f"no such area: {', '.join(unknown)}")
    print("| Case | Interface | Seconds | Peer, seconds | Ratio | Target | Remark |")
    print("| --- " * 7 + "|")
    for area in chosen:
        for timing in areas[area]():
            print(row(timing), flush=True)


main()
