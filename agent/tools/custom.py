"""A user's own `@tool` functions and middleware, named in `tools.yaml`."""

import importlib
import importlib.util
import re
import sys
import traceback
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import ModuleType

from langchain_core.tools import BaseTool
from pydantic import BaseModel, ConfigDict, field_validator

from agent.graph import Middleware
from govlab_common.errors import ConfigError
from govlab_common.yamlfiles import FormatVersion, load_yaml


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    use: str

    @field_validator("use")
    @classmethod
    def _check_form(cls, use: str) -> str:
        if not re.fullmatch(r".+:\w+", use):
            raise ValueError("write FILE.py:NAME or package.module:NAME")
        return use


class _ToolEntry(_Entry):
    always: bool = True


class _ToolsFile(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    version: FormatVersion = 1
    tools: list[_ToolEntry] | None = None
    middleware: list[_Entry] | None = None


@dataclass(frozen=True)
class Extensions:
    tools: list[BaseTool]
    middleware: list[Middleware]


def load_extensions(config_dir: Path, taken: set[str]) -> Extensions:
    """Import what `tools.yaml` lists. No tool may have a name in `taken`."""
    path = config_dir / "tools.yaml"
    listed = load_yaml(path, _ToolsFile, expand=True) if path.exists() else _ToolsFile()
    module = cache(partial(_import, config=path))  # a file with several entries runs once

    def named(entry: _Entry) -> object:
        source, _, name = entry.use.rpartition(":")
        return getattr(module(source), name, None)

    tools: dict[str, BaseTool] = {}
    for entry in listed.tools or []:
        found = _tool(named(entry), entry, path)
        if found.name in taken or found.name in tools:
            raise ConfigError(f"{path}: a second tool named {found.name}.", "Rename one of them.")
        tools[found.name] = found
    middleware = [_middleware(named(entry), entry, path) for entry in listed.middleware or []]
    return Extensions(list(tools.values()), middleware)


def _tool(found: object, entry: _ToolEntry, config: Path) -> BaseTool:
    if not isinstance(found, BaseTool):
        source, _, name = entry.use.rpartition(":")
        raise ConfigError(
            f"{config}: {source} has no tool named {name}.",
            "Check the name, and put LangChain's @tool above a function with a docstring.",
        )
    metadata = (found.metadata or {}) | {"always": entry.always}
    return found.model_copy(update={"metadata": metadata})


def _middleware(found: object, entry: _Entry, config: Path) -> Middleware:
    if isinstance(found, type) and issubclass(found, Middleware):
        try:
            return found()
        except Exception as error:
            raise ConfigError(
                f"{config}: cannot make {entry.use}: {type(error).__name__}: {error}.",
                "If it takes arguments, make one in that file and give that object's name.",
            ) from None
    if not isinstance(found, Middleware):
        raise ConfigError(
            f"{config}: {entry.use} is no middleware.",
            "Check the name, and derive the class from agent.graph.Middleware.",
        )
    return found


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
