"""`config/redaction.yaml`: a user's additions to the redaction list."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

from govlab_common.yamlfiles import FormatVersion, load_yaml


def _field_name(name: str) -> str:
    if not re.search(r"[^\W_]", name):
        raise ValueError("a key needs a letter or a digit")
    return name


def _pattern(pattern: str) -> str:
    try:
        matches_nothing = re.search(pattern, "")
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression ({error})") from None
    if matches_nothing:
        raise ValueError("this pattern matches empty text, and so every text")
    return pattern


class Additions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: FormatVersion = 1
    keys: list[Annotated[str, AfterValidator(_field_name)]] | None = None
    patterns: list[Annotated[str, AfterValidator(_pattern)]] | None = None
    variables: list[str] | None = None


def load_additions(path: Path) -> Additions:
    """The file is optional."""
    return load_yaml(path, Additions) if path.exists() else Additions()
