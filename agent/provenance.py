"""What a trace must record for its question to be repeated."""

import hashlib
import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

from agent.settings import Settings
from agent.skills import Skill
from agent.tracing.redact import Redactor
from govlab_common.textfiles import read_text

_PACKAGES = ("govlab", "mcp", "langchain-core", "langgraph", "langsmith")
_CONFIG_FILES = ("mcp.yaml", "tenants.yaml", "tools.yaml")


def provenance(
    settings: Settings, skills: Mapping[str, Skill], servers: Mapping[str, str], redactor: Redactor
) -> dict[str, Any]:
    paths = (settings.config_dir / name for name in _CONFIG_FILES)
    # Redacted first: the hash of a short secret could be guessed.
    config = (redactor.text(read_text(path)) for path in paths if path.is_file())
    versions = {name: version(name) for name in _PACKAGES}
    return {
        "versions": {"python": platform.python_version(), **versions, **servers},
        "hashes": {"skills": _digest(map(repr, skills.values())), "config": _digest(config)},
    }


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()
