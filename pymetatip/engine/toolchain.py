"""Where CmdStan and its compiler are, whether or not their environment is activated."""

import os
import re
import sys
from pathlib import Path

from ..errors import EngineError

_CONDA_BIN = Path(sys.prefix) / "bin"


def cmdstan_path() -> Path:
    """CmdStan's folder: $CMDSTAN, else this Python's conda environment, else cmdstanpy's own."""
    if not os.environ.get("CMDSTAN") and (_CONDA_BIN / "cmdstan").is_dir():
        return _CONDA_BIN / "cmdstan"
    import cmdstanpy

    try:
        return Path(cmdstanpy.cmdstan_path())
    except ValueError as error:
        raise EngineError(
            f"CmdStan was not found ({error}). Install it with `conda install -c conda-forge "
            "cmdstan` or `install_cmdstan`, or set CMDSTAN to its folder."
        ) from error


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


def wide_vector_flags() -> str:
    """Compiler flags for AVX2 where this processor has it."""
    from numpy._core._multiarray_umath import __cpu_features__ as features

    # CmdStan's prebuilt main.o aligns vectors to 16 bytes, and the program must agree with it.
    wide = features.get("AVX2") and features.get("FMA3")
    return "-mavx2 -mfma -DEIGEN_MAX_ALIGN_BYTES=16" if wide else ""
