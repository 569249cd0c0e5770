"""Environment variables: from the process, then from `.env` in the working directory."""

import io
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from govlab_common.errors import ConfigError
from govlab_common.textfiles import decode, read_text

if TYPE_CHECKING:
    from pydantic_settings import BaseSettings

SettingsT = TypeVar("SettingsT", bound="BaseSettings")


def load_env_file() -> None:
    """Add the variables of `./.env` that the process does not already have."""
    path = Path(".env")
    if not path.is_file():
        return
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    text = read_text(path)
    for entry in parse_stream(io.StringIO(text)):
        if entry.error or (entry.key and entry.value is None):
            source = entry.original.string
            line = entry.original.line + source[: len(source) - len(source.lstrip())].count("\n")
            # The line itself is not quoted, since it may hold a secret.
            raise ConfigError(
                f"{path}, line {line}: not a variable.",
                "Write NAME=value, close any quote, or start a comment with #.",
            )
    for name, value in dotenv_values(stream=io.StringIO(text)).items():
        if re.match(r"(govlab|langsmith)_", name, re.IGNORECASE):
            name = name.upper()
        os.environ.setdefault(name, value or "")


def typed_text(value: str) -> str:
    """An argument, variable or file name as text: some terminals and zips are not in UTF-8."""
    return decode(value.encode("utf-8", "surrogateescape"))


def home_dir(required: bool = True) -> Path:
    """The folder for traces, the store, keys, tokens and logs. It is created if missing.

    Where it is not `required`, each file that cannot be written gives its own warning.
    """
    if configured := os.environ.get("GOVLAB_HOME"):
        home = Path(configured).expanduser().absolute()
    else:
        from platformdirs import user_data_path

        home = user_data_path("govlab", appauthor=False)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        if required:
            raise ConfigError(
                f"Cannot use {home} as govlab's folder: {error.strerror}.",
                "Set GOVLAB_HOME to a folder that you can write to.",
            ) from None
    return home


def store_path() -> Path:
    """The official data, which may not exist yet."""
    return home_dir(required=False) / "store" / "official.sqlite3"


def program_in(folders: Iterable[Path], name: str) -> str | None:
    """Never from the working folder, where `shutil.which` looks first on Windows."""
    file = f"{name.removesuffix('.exe')}.exe" if sys.platform == "win32" else name
    paths = (folder / file for folder in folders if folder.is_absolute())
    return next((str(path) for path in paths if os.access(path, os.X_OK) and path.is_file()), None)


def read_settings(kind: type[SettingsT]) -> SettingsT:
    """Build a settings class from the environment, naming each variable that is wrong."""
    from pydantic import ValidationError

    try:
        return kind()
    except ValidationError as error:
        prefix = kind.model_config.get("env_prefix", "")
        problems = [
            f"{prefix}{str(item['loc'][0]).upper()}: {item['msg']}" if item["loc"] else item["msg"]
            for item in error.errors()
        ]
        raise ConfigError(
            "; ".join(problems) + ".", "Correct it in the environment or in .env."
        ) from None
