"""Finds CmdStan, compiles each program once, runs it and returns arrays."""
