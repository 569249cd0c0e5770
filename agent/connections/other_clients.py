"""Puts `mcp.yaml` in our words, from those of Claude Code, Cursor, VS Code, Cline or DeerFlow."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Collection
from io import StringIO
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from govlab_common.errors import ConfigError
from govlab_common.textfiles import read_text
from govlab_common.variables import VariableError, expand_variables
from govlab_common.yamlfiles import Document, Place

Section = dict[str, Any]

_PASTED = "mcpServers"
_SYNONYMS = {
    "type": "transport", "transportType": "transport", "serverUrl": "url", "httpUrl": "url",
    "auth": "oauth", "clientId": "client_id", "CLIENT_ID": "client_id", "scopes": "scope",
    "clientSecret": "client_secret", "CLIENT_SECRET": "client_secret",
    "tool_call_timeout": "timeout_seconds",
}  # fmt: skip
_THEIRS_ONLY = {
    "autoApprove", "alwaysAllow", "timeout", "trust", "tools", "routing", "dev", "inputs",
    "token_type_field", "default_token_type",
}  # fmt: skip
_NEED_NO_WARNING = {"description", "name", "$schema", "disabled"}
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|(?<!:)//.*|/\*(?s:.*?)(?:\*/|\Z)')
_ESCAPED_EMOJI = re.compile(r"(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)


class Translation:
    """Under `servers` a mistake is an error. Under `mcpServers` it costs one entry at most."""

    def __init__(self, path: Path, server: type[BaseModel], oauth: type[BaseModel]) -> None:
        self.document = Document(_as_yaml(read_text(path)), path)
        self.warnings: list[str] = []
        self._server_model = server
        self._oauth_model = oauth

    def file(self) -> Any:
        data = self.document.data
        if not isinstance(data, dict):
            return data
        data = self._known(data, ("version", "servers", _PASTED, "autostart"), ())
        file = {
            key: self._servers(value, key)
            if key in ("servers", _PASTED) and isinstance(value, dict)
            else self._expanded(value, (key,))
            for key, value in data.items()
        }
        if isinstance(file.get("servers"), dict) and isinstance(file.get(_PASTED), dict):
            if twice := file["servers"].keys() & file[_PASTED].keys():
                cause = "servers has an entry of this name too"
                raise self.document.error_at((_PASTED, min(twice)), cause, "Rename one.")
            file["servers"] |= file.pop(_PASTED)
        return file

    def _servers(self, entries: Section, section: str) -> Section:
        servers: Section = {}
        for written, entry in entries.items():
            name = _plain_name(written, servers) if section == _PASTED else written
            place, warnings_before = (section, written), len(self.warnings)
            is_disabled = False
            try:
                if isinstance(entry, dict):
                    is_disabled = self._is_disabled(entry, place)
                    entry = self._server(entry, place) | {"enabled": not is_disabled}
                servers[name] = self.document.checked(entry, self._server_model, place)
            except ConfigError as error:
                if section != _PASTED and not is_disabled:
                    raise
                self.warnings.append(f"{error.cause} {error.remedy} The server is left out.")
            if is_disabled:  # nothing in it is a mistake; if it is whole, `govlab logout` uses it
                del self.warnings[warnings_before:]
        return servers

    def _server(self, entry: Section, place: Place) -> Section:
        server = _in_our_words(entry)
        keys = {*self._server_model.model_fields, "envFile"}
        if place[0] == _PASTED:
            is_local = server.get("command") and server.get("transport") in (None, "stdio")
            keys -= {"url", "headers", "oauth"} if is_local else {"command", "args", "env", "cwd"}
        server = self._known(server, keys, place)
        if isinstance(server.get("oauth"), dict):
            server["oauth"] = self._oauth(server["oauth"], (*place, "oauth"))
        server = dict(self._expanded(server, place))
        if (env_file := server.pop("envFile", None)) and isinstance(server.get("env") or {}, dict):
            server["env"] = self._variables_in(env_file, place) | (server.get("env") or {})
        if isinstance(command := server.get("command"), str) and command:
            server["transport"] = server.get("transport") or "stdio"
            if place[0] == _PASTED and not server.get("args"):
                server["command"], *server["args"] = _words_of(command)
        return server

    def _oauth(self, written: Section, place: Place) -> Section | None:
        oauth = _in_our_words(written)
        if not oauth or str(oauth.pop("enabled", "")).lower() in _NO:
            return None
        if port := oauth.pop("callbackPort", None):
            oauth["redirect_uri"] = f"http://localhost:{port}/callback"
        if "clientId" in written or "CLIENT_ID" in written:  # the editors always log in
            oauth.setdefault("grant_type", "refresh_token")
        return self._known(oauth, self._oauth_model.model_fields, place)

    def _known(self, section: Section, keys: Collection[str], place: Place) -> Section:
        """Without the keys of other programs. Outside `mcpServers`, any other may be a slip."""
        is_pasted = _PASTED in (place[:1] or section)
        unknown = [key for key in section if key not in keys]
        theirs = [key for key in unknown if is_pasted or key in _THEIRS_ONLY | _NEED_NO_WARNING]
        if told := [key for key in theirs if section[key] and key not in _NEED_NO_WARNING]:
            cause = ", nor ".join(["not used here", *told[1:]])[:200]
            self.warnings.append(str(self.document.error_at((*place, told[0]), cause)))
        return {key: value for key, value in section.items() if key not in theirs}

    def _is_disabled(self, entry: Section, place: Place) -> bool:
        def said(key: str) -> str:
            return str(self._expanded(entry.get(key), (*place, key))).strip().lower()

        if (enabled := said("enabled")) not in (*_YES, *_NO, "none", ""):
            raise self.document.error_at(
                (*place, "enabled"), "not a yes or a no", "Write true or false."
            )
        return enabled in _NO or said("disabled") in _YES

    def _expanded(self, value: Any, place: Place) -> Any:
        if isinstance(value, dict):
            return {key: self._expanded(item, (*place, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._expanded(item, (*place, at)) for at, item in enumerate(value)]
        if not isinstance(value, str) or "$" not in value:
            return value

        def warn(fault: VariableError) -> None:
            error = self.document.error_at(place, *fault.args)
            self.warnings.append(f"{error.cause} {error.remedy}")

        for name, meaning in _editors_variables().items():
            value = value.replace(f"${{{name}}}", meaning)
        try:
            return expand_variables(value, warn if place[0] == _PASTED else None)
        except VariableError as fault:
            raise self.document.error_at(place, *fault.args) from None

    def _variables_in(self, env_file: object, place: Place) -> Section:
        from dotenv import dotenv_values

        try:
            return dict(dotenv_values(stream=StringIO(read_text(Path(str(env_file)).expanduser()))))
        except ConfigError as error:
            cause = error.cause.rstrip(".")
            raise self.document.error_at((*place, "envFile"), cause, error.remedy) from None


def _as_yaml(text: str) -> str:
    """JSON is YAML, but for the editors' comments and an emoji as Python escapes it."""
    text = _ESCAPED_EMOJI.sub(lambda pair: str(json.loads(f'"{pair[0]}"')), text)
    bare = _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return bare if re.match(r'\s*\{\s*"', bare) else text


def _in_our_words(section: Section) -> Section:
    return {_SYNONYMS.get(key, key): value for key, value in section.items()}


def _editors_variables() -> dict[str, str]:
    here = Path.cwd()
    return {
        "userHome": os.path.expanduser("~"),  # noqa: PTH111 - Path.home() raises if there is none
        "workspaceFolder": str(here),
        "workspaceFolderBasename": here.name,
        "CLAUDE_PROJECT_DIR": os.environ.get("CLAUDE_PROJECT_DIR", str(here)),
        "pathSeparator": os.sep,
        "/": os.sep,
    }


def _words_of(command: str) -> list[str]:
    """Cursor takes a whole command line as the command."""
    first = command.partition(" ")[0]
    if first == command or not shutil.which(first) or shutil.which(command):
        return [command]
    try:
        return [word.strip('"') for word in shlex.split(command, posix=os.name == "posix")]
    except ValueError:
        return [command]


def _plain_name(written: str, taken: Collection[str]) -> str:
    """Others take any name, but ours begins the name of each tool."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", written)[-40:].lstrip("-_") or "server"
    return f"{name[:36]}-{len(taken)}" if name in taken else name
