"""Starts the `isobit` program that lies in the package, without the wait for importing that."""

import importlib.util
import os
import sys
from pathlib import Path
from typing import NoReturn


def program() -> Path:
    """Where the program is."""
    spec = importlib.util.find_spec("isobit")
    for folder in (spec and spec.submodule_search_locations) or ():
        if (path := Path(folder) / "bin" / "isobit").exists():
            return path
    raise FileNotFoundError("the package isobit has no program; install it again")


def main() -> NoReturn:
    # The program goes by its name: a link that is named vmaf stands in for libvmaf's.
    os.execv(program(), sys.argv)
