"""A user's own `@tool` functions, named in `tools.yaml`."""

import importlib
import importlib.util
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType

from langchain_core.tools import BaseTool
from pydantic import BaseModel, ConfigDict, field_validator

from govlab_common.errors import ConfigError
from govlab_common.yamlfiles import FormatVersion, load_yaml


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    use: str
    always: bool = True

    @field_validator("use")
    @classmethod
    def _check_form(cls, use: str) -> str:
        if not re.fullmatch(r".+:\w+", use):
            raise ValueError("write FILE.py:NAME or package.module:NAME")
        return use


class _ToolsFile(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    version: FormatVersion = 1
    tools: list[_Entry] | None = None


def load_custom_tools(config_dir: Path, taken: set[str]) -> list[BaseTool]:
    """Import each listed tool. None may have a name in `taken`."""
    path = config_dir / "tools.yaml"
    if not path.exists():
        return []
    tools: dict[str, BaseTool] = {}
    modules: dict[str, ModuleType] = {}
    for entry in load_yaml(path, _ToolsFile, expand=True).tools or []:
        source, _, name = entry.use.rpartition(":")
        if source not in modules:
            modules[source] = _import(source, path)
        found = getattr(modules[source], name, None)
        if not isinstance(found, BaseTool):
            raise ConfigError(
                f"{path}: {source} has no tool named {name}.",
                "Check the name, and put LangChain's @tool above a function with a docstring.",
            )
        if found.name in taken or found.name in tools:
            raise ConfigError(f"{path}: a second tool named {found.name}.", "Rename one of them.")
        metadata = (found.metadata or {}) | {"always": entry.always}
        tools[found.name] = found.model_copy(update={"metadata": metadata})
    return list(tools.values())


def _import(source: str, config: Path) -> ModuleType:
    """A file in the configuration's folder or the one above it, or else an installed module."""
    relative = source if source.endswith(".py") else source.replace(".", "/") + ".py"
    folder = config.absolute().parent
    file = next(filter(Path.is_file, [folder / relative, folder.parent / relative]), None)
    if file is None and source.endswith(".py"):
        raise ConfigError(f"{config}: there is no file {source}.", f"Give its path from {folder}.")
    try:
        return _run_file(file) if file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(file)]
        raise ConfigError(
            f"{config}: cannot load {source}{''.join(lines[-1:])}: "
            f"{type(error).__name__}: {error}.",
            "Correct it, or remove its entry.",
        ) from None


def _run_file(file: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"govlab_custom_{file.stem}", file)
    assert spec and spec.loader
    # Dataclasses and pydantic look a class's module up by name.
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
