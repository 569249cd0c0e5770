"""The agent's `GOVLAB_*` variables, and where its configuration and skills are."""

from pathlib import Path
from typing import Literal

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from govlab_common.environment import home_dir

_PACKAGE = Path(__file__).parent
# A wheel carries its own copies; in a checkout they stand beside the package.
PACKAGED = _PACKAGE / "packaged" if (_PACKAGE / "packaged").is_dir() else _PACKAGE.parent


def _project_root() -> Path:
    return Path.cwd() if Path("config/mcp.yaml").exists() else PACKAGED


class Settings(BaseSettings):
    """Get one with `read_settings(Settings)`."""

    model_config = SettingsConfigDict(env_prefix="GOVLAB_", env_ignore_empty=True, frozen=True)

    config_dir: Path = Field(default_factory=lambda: _project_root() / "config")
    skills_dir: Path = Field(default_factory=lambda: _project_root() / "skills")
    workspace: Path = Field(default_factory=Path.cwd)
    model: str = "rules"
    max_tokens: int | None = Field(default=None, ge=1)
    openai_api: Literal["responses", "chat"] | None = None
    max_steps: int = Field(default=12, ge=1, le=100)
    max_result_characters: int = Field(default=100_000, ge=1_000, le=1_000_000)
    question_timeout: float = Field(default=180, gt=0, le=3600)

    @property
    def home(self) -> Path:
        return home_dir(required=False)
