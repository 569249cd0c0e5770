"""What the programs that we start have in common."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import IO, Any


def find_program(command: str) -> str:
    """Look beside govlab first: its environment is seldom on the PATH."""
    own = os.pathsep.join([sysconfig.get_path("scripts"), str(Path(sys.executable).parent)])
    return shutil.which(command, path=own) or os.path.expanduser(command)  # noqa: PTH111


def for_system(text: str) -> str:
    """Under an ASCII locale, arguments and variables take accents only in this form."""
    return os.fsdecode(text.encode("utf-8", "surrogateescape"))


def last_words(output: IO[Any], start: int = 0) -> str:
    """The last lines that a program wrote to `output`, without the frames of a traceback."""
    with open(output.fileno(), "rb", closefd=False) as file:
        file.seek(max(start, file.seek(0, os.SEEK_END) - 8192))
        lines = file.read().decode(errors="replace").splitlines()
    said = [line for line in lines if line[:1].strip() and not line.startswith("Traceback (")]
    return " ".join(said[-2:]).removeprefix("error: ")
