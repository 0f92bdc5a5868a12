"""Compiles the text of a Stan program into an executable."""

import json
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..errors import EngineError
from . import children, toolchain

# In a process of its own, because cmdstanpy takes CmdStan and the compiler from os.environ.
_COMPILE = (
    "import cmdstanpy, json, sys; "
    "cmdstanpy.compile_stan_file(sys.argv[1], cpp_options=json.loads(sys.argv[2]))"
)


def compile_program(
    name: str, source: str, flags: str, target: Path, environment: Mapping[str, str]
) -> None:
    """Make `target`, with the CmdStan and compiler that `environment` names."""
    options = {
        "CXXFLAGS_PROGRAM": flags,
        # With these three, make writes nothing into CmdStan's folder, which may be read-only.
        "PRECOMPILED_HEADERS": "false",
        "--old-file": "src/cmdstan/main.o",
        "--assume-old": "src/cmdstan/main.d",
    }
    with tempfile.TemporaryDirectory(
        prefix="pymetatip-", dir=toolchain.build_parent(), ignore_cleanup_errors=True
    ) as scratch:
        folder = Path(scratch)
        stan_file = folder / f"{name}.stan"
        stan_file.write_text(source, encoding="utf-8")
        command = [sys.executable, "-c", _COMPILE, str(stan_file), json.dumps(options)]
        status, said = children.call(command, folder, environment)
        if status:
            raise EngineError(
                f"The Stan program {name} did not compile. `pymetatip doctor` checks the "
                f"compiler and CmdStan. The build ended:\n{said[-2000:].decode(errors='replace')}"
            )
        # On Windows, make leaves beside a program the libraries that it must find there.
        for library in folder.glob("*.dll"):
            if not (target.parent / library.name).exists():
                shutil.copy2(library, target.parent)
        # The final name appears in one step, so an interrupted compile leaves nothing to trust.
        partial = target.with_name(target.name + ".partial")
        shutil.copy2(stan_file.with_suffix(target.suffix), partial)
        partial.replace(target)
