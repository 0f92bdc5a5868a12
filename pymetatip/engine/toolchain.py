"""Where CmdStan and its compiler are, whether or not their environment is activated."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from ..errors import EngineError

CMDSTAN_CURE = (
    "Install it with `conda install -c conda-forge cmdstan` or `install_cmdstan`, or set CMDSTAN "
    "to its folder."
)
COMPILER_CURE = (
    "Stan needs make and a C++17 compiler: `apt install g++ make` on Debian, `xcode-select "
    "--install` on macOS. conda-forge's cmdstan brings its own."
)
_CONDA_CMDSTAN = Path(sys.prefix, "Library/bin" if os.name == "nt" else "bin", "cmdstan")


def cmdstan_path() -> Path:
    """CmdStan's folder: $CMDSTAN, else this Python's conda environment, else cmdstanpy's own."""
    chosen = Path(os.environ.get("CMDSTAN") or _CONDA_CMDSTAN)
    if (chosen / "makefile").exists():
        return chosen.absolute()
    import cmdstanpy  # slow to import

    try:
        return Path(cmdstanpy.cmdstan_path())
    except ValueError as error:
        raise EngineError(f"CmdStan was not found ({error}). {CMDSTAN_CURE}") from error


def cmdstan_version() -> str:
    """The version that CmdStan's makefile declares."""
    makefile = (cmdstan_path() / "makefile").read_text(encoding="utf-8")
    found = re.search(r"CMDSTAN_VERSION := (\S+)", makefile)
    return found[1] if found else "unknown"


def build_environment() -> dict[str, str]:
    """Environment variables for a compile; conda's CmdStan needs the compiler it was built with."""
    cmdstan = cmdstan_path()
    environment = os.environ | {"CMDSTAN": str(cmdstan)}
    compilers = sorted([*cmdstan.parent.glob("*-conda-*-c++"), *cmdstan.parent.glob("*-clang++")])
    if compilers:
        environment["CXX"] = str(compilers[0])
        environment["PATH"] = os.pathsep.join([str(cmdstan.parent), environment.get("PATH", "")])
        # Activation sets these to conservative, slower values.
        for name in ("CXXFLAGS", "CPPFLAGS"):
            environment.pop(name, None)
    return environment


def build_parent() -> str:
    """A folder for temporary files whose path make can use: it has no space and no tilde."""
    usual = tempfile.gettempdir()
    return "/tmp" if os.name == "posix" and re.search(r"[\s~]", usual) else usual


def make() -> str:
    """The name of the make program, chosen as cmdstanpy chooses it."""
    return os.environ.get("MAKE") or ("mingw32-make" if os.name == "nt" else "make")


def compiler() -> list[str]:
    """The command of the C++ compiler that a build would use. Fails if it or make is missing."""
    environment = build_environment()
    usual = "clang++" if sys.platform == "darwin" else "g++"
    cxx = shlex.split(environment.get("CXX") or usual, posix=os.name == "posix")
    found = {name: shutil.which(name, path=environment.get("PATH")) for name in (cxx[0], make())}
    if missing := [name for name, path in found.items() if path is None]:
        raise EngineError(f"Cannot find {' or '.join(missing)}. {COMPILER_CURE}")
    return [str(found[cxx[0]]), *cxx[1:]]
