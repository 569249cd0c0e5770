"""What both commands do around their work: `.env`, UTF-8, and failures without a traceback."""

import io
import os
import re
import sys
from collections.abc import Callable, Collection

from govlab_common.environment import load_env_file
from govlab_common.errors import GovlabError

INTERRUPTED = 130
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal. Tabs and line ends stay."""
    return _CONTROLS.sub("\ufffd", text)


def run_commands(app: Callable[..., object], taking_paths: Collection[str] = ()) -> None:
    """On Windows Typer expands `*`, `~` and `${NAME}`, quoted or not. Only paths want that."""
    expand = any(command in taking_paths for command in sys.argv[1:2])
    run(lambda: app(windows_expand_args=expand))


def run(app: Callable[[], object]) -> None:
    """Run a program. An expected failure prints its cause and remedy, and sets the status."""
    _settle_locale()
    try:
        load_env_file()
        app()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        expected = expected_failure(error)
        if expected is None:
            raise
        print(f"error: {printable(str(expected))}", file=sys.stderr)
        sys.exit(expected.exit_status)


def _settle_locale() -> None:
    """From here on, paths, arguments, variables and output are UTF-8, whatever the locale."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def expected_failure(error: BaseException) -> GovlabError | None:
    """The failure that a user can act on, even from inside a task group's exception."""
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, map(expected_failure, error.exceptions)), None)
    if isinstance(error, OSError) and error.strerror:
        path = error.filename2 or error.filename  # of a rename, the one that the user named
        where = f"{path}: " if path else ""
        remedy = "Check the path, its permissions and the free space."
        if sys.platform == "win32" and isinstance(error, PermissionError):
            remedy = "Close any program that has it open, such as Excel, or check its permissions."
        return GovlabError(f"{where}{error.strerror}.", remedy)
    return error if isinstance(error, GovlabError) else None
