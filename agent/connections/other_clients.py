"""Puts `mcp.yaml` in our words, from those of Claude Code, Cursor, VS Code, Cline or DeerFlow."""

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from govlab_common.errors import ConfigError
from govlab_common.textfiles import read_text
from govlab_common.variables import VariableError, expand_variables

Section = dict[str, Any]
Place = tuple[str | int, ...]

_PASTED = "mcpServers"
_SYNONYMS = {
    "type": "transport", "transportType": "transport", "serverUrl": "url", "httpUrl": "url",
    "auth": "oauth", "clientId": "client_id", "CLIENT_ID": "client_id", "scopes": "scope",
    "clientSecret": "client_secret", "CLIENT_SECRET": "client_secret",
}  # fmt: skip
_NEED_NO_WARNING = ("description", "name", "$schema")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


class Translation:
    """Under `mcpServers` a key that we do not know gets a warning; under `servers`, an error."""

    def __init__(
        self,
        server_keys: Collection[str],
        oauth_keys: Collection[str],
        is_valid_server: Callable[[object], bool],
    ) -> None:
        self.warnings: list[str] = []
        self._server_keys = server_keys
        self._oauth_keys = oauth_keys
        self._is_valid_server = is_valid_server

    def file(self, data: Section) -> Section:
        if _PASTED in data:
            data = self._known(data, ("version", "servers", _PASTED, "autostart"), "the file")
        translated = {
            key: self._servers(value, key)
            if key in ("servers", _PASTED) and isinstance(value, dict)
            else _expanded(value, (key,))
            for key, value in data.items()
        }
        if isinstance(data.get("servers"), dict) and isinstance(data.get(_PASTED), dict):
            if twice := translated["servers"].keys() & translated[_PASTED].keys():
                raise _error((_PASTED, min(twice)), "servers has an entry of this name too")
            translated["servers"] |= translated.pop(_PASTED)
        return translated

    def _servers(self, entries: Section, section: str) -> Section:
        servers: Section = {}
        for written, entry in entries.items():
            name = _plain_name(written, servers) if section == _PASTED else written
            place = (section, written)
            if not isinstance(entry, dict):
                servers[name] = entry
            elif not _is_disabled(entry, place):
                servers[name] = self._server(entry, place)
            elif kept := self._disabled_server(entry, place):
                servers[name] = kept
        return servers

    def _disabled_server(self, entry: Section, place: Place) -> Section | None:
        """Nothing in it can be a mistake. If it is whole, `govlab logout` can still use it."""
        warnings_before = len(self.warnings)
        try:
            server = self._server(entry, place) | {"enabled": False}
        except ValidationError:
            return None
        finally:
            del self.warnings[warnings_before:]
        return server if self._is_valid_server(server) else None

    def _server(self, entry: Section, place: Place) -> Section:
        is_pasted = place[0] == _PASTED
        server = _in_our_words(entry)
        server.pop("disabled", None)
        if is_pasted:
            stray = ("url", "headers", "oauth") if server.get("command") else ("args", "env", "cwd")
            keys = {*self._server_keys, "envFile"}.difference(stray)
            server = self._known(server, keys, str(place[1]))
        if isinstance(server.get("oauth"), dict):
            server["oauth"] = self._oauth(server["oauth"], place)
        server = dict(_expanded(server, place))
        if env_file := server.pop("envFile", None):
            server["env"] = _variables_in(env_file, place) | dict(server.get("env") or {})
        if server.get("command"):
            server.setdefault("transport", "stdio")
        return server

    def _oauth(self, written: Section, place: Place) -> Section | None:
        oauth = _in_our_words(written)
        if str(oauth.pop("enabled", "")).lower() in _NO:
            return None
        if port := oauth.pop("callbackPort", None):
            oauth["redirect_uri"] = f"http://localhost:{port}/callback"
        if "clientId" in written or "CLIENT_ID" in written:  # the editors always log in
            oauth.setdefault("grant_type", "refresh_token")
        if place[0] == _PASTED:
            return self._known(oauth, self._oauth_keys, f"{place[1]}.oauth")
        return oauth

    def _known(self, section: Section, keys: Collection[str], where: str) -> Section:
        unknown = [key for key, value in section.items() if value and key not in keys]
        if unknown := [key for key in unknown if key not in _NEED_NO_WARNING]:
            self.warnings.append(f"mcp.yaml: {where}: not used here: {', '.join(unknown)[:200]}")
        return {key: value for key, value in section.items() if key in keys}


def _in_our_words(section: Section) -> Section:
    return {
        _SYNONYMS.get(key, key): value for key, value in section.items() if key != "description"
    }


def _is_disabled(entry: Section, place: Place) -> bool:
    def said(key: str) -> str:
        return str(_expanded(entry.get(key), (*place, key))).strip().lower()

    return said("enabled") in _NO or said("disabled") in _YES


def _plain_name(written: str, taken: Collection[str]) -> str:
    """Others take any name, but ours begins the name of each tool."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", written)[-40:].lstrip("-_") or "server"
    return f"{name[:36]}-{len(taken)}" if name in taken else name


def _expanded(value: Any, place: Place) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(item, (*place, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, (*place, at)) for at, item in enumerate(value)]
    if not isinstance(value, str):
        return value
    if "${userHome}" in value:
        value = value.replace("${userHome}", str(Path.home()))
    value = value.replace("${workspaceFolder}", os.getcwd())  # noqa: PTH109
    value = value.replace("${pathSeparator}", os.sep).replace("${/}", os.sep)
    try:
        return expand_variables(value, bare_only_alone=place[0] == _PASTED)
    except VariableError as error:
        raise _error(place, ". ".join(error.args)) from None


def _variables_in(env_file: object, place: Place) -> Section:
    from io import StringIO

    from dotenv import dotenv_values

    try:
        return dict(dotenv_values(stream=StringIO(read_text(Path(str(env_file)).expanduser()))))
    except ConfigError as error:
        raise _error((*place, "envFile"), error.cause) from None


def _error(place: Place, message: str) -> ValidationError:
    """With its place, from which the reader of YAML finds the line."""
    context = {"error": ValueError(message)}
    return ValidationError.from_exception_data(
        "mcp.yaml", [{"type": "value_error", "loc": place, "input": None, "ctx": context}]
    )
