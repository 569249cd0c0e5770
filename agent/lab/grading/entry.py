"""Step 4: the `internal-api` entry, in `mcp.yaml` or in DeerFlow's `extensions_config.json`.

Variables are never expanded: the grader's environment is not the learner's.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from agent.lab.grading.finding import Finding, failed, passed, unchecked
from agent.lab.grading.submission import File, Submission
from govlab_common.errors import ConfigError
from govlab_common.yamlfiles import parse_yaml_data

SERVER_NAME = r"internal[-_]api"
_CONFIG_FILES = r"mcp\.ya?ml|mcp\.json|extensions_config\.json"
_USUAL_PLACE = re.compile(r"(config/)?[^/]+", re.IGNORECASE)
_NOT_THE_PLACE = re.compile(r"(^|/)(docs?|deploy)/")
_DEFAULTED = re.compile(r"\$\{\w+:?-([^{}]*)\}")
_BROAD_SCOPE = re.compile(
    r"\*|(?<![a-z])(admin|all|full|root|rw|(read)?write|delete|manage|update|escrita)(?![a-z])"
)
_HARMLESS_SCOPE = re.compile(r"read|leitura|^openid$|^offline_access$")


@dataclass(frozen=True)
class Credentials:
    client_id: str = "lab-client"
    client_secret: str = "lab-secret"
    scope: str = ""
    literal: bool = False  # no variable could have changed them


@dataclass(frozen=True)
class Entry:
    finding: Finding
    oauth: dict[str, Any] | None = None  # None when no entry could be read

    @property
    def credentials(self) -> Credentials:
        """What the file itself gives; for a variable with no default, the lab's published ones."""
        written = {
            key: str((self.oauth or {}).get(key) or "$") for key in ("client_id", "client_secret")
        }
        known = {key: value for key in written if "$" not in (value := _default(written[key]))}
        scope = " ".join(scope for scope in self.scopes if "$" not in scope)
        return Credentials(**known, scope=scope, literal="$" not in "".join(written.values()))

    @property
    def scopes(self) -> list[str]:
        scope = (self.oauth or {}).get("scope") or (self.oauth or {}).get("scopes") or ""
        written = " ".join(map(str, scope)) if isinstance(scope, list) else str(scope)
        return _default(written).replace(",", " ").split()


def read_entry(submission: Submission) -> Entry:
    files = [
        file for file in submission.work(_CONFIG_FILES) if not _NOT_THE_PLACE.search(file.path)
    ]
    files = [file for file in files if _USUAL_PLACE.fullmatch(file.path)] or files
    entries = [_entry_in(file) for file in files[:10]]
    return min(
        entries,
        key=lambda entry: (entry.finding.status != "pass", entry.oauth is None),
        default=Entry(failed("config.absent")),
    )


def check_scope(entry: Entry) -> Finding:
    scopes, shown = [scope.lower() for scope in entry.scopes], " ".join(entry.scopes)
    if entry.oauth is None or "$" in shown:
        return unchecked("scope.unknown")
    if not scopes:
        return passed("scope.none")
    # A single scope may have any name. Beside one that reads, another is more than is needed.
    reads = [bool(_HARMLESS_SCOPE.search(scope)) for scope in scopes]
    if any(map(_BROAD_SCOPE.search, scopes)) or (any(reads) and not all(reads)):
        return failed("scope.broad", scope=shown)
    return passed("scope.least", scope=shown)


def _entry_in(file: File) -> Entry:
    try:
        text = file.text()
        data = json.loads(text) if file.name.endswith(".json") else parse_yaml_data(text, file.path)
    except (ConfigError, ValueError, RecursionError) as error:
        cause = error.cause if isinstance(error, ConfigError) else f"{file.path}: {error}."
        line = re.search(r"line (\d+)", cause)
        place = f"{file.path}:{line[1]}" if line else file.path
        return Entry(failed("config.unreadable", place=place, cause=cause))
    server = _server_in(data)
    if server is None:
        return Entry(failed("config.no_entry", path=file.path))
    oauth = server.get("oauth") or server.get("auth")
    oauth = oauth.get("oauth", oauth) if isinstance(oauth, dict) else None
    oauth = oauth if isinstance(oauth, dict) else {}
    fault = _fault_in(server, oauth)
    finding = failed(fault, path=file.path) if fault else passed("config.entry", path=file.path)
    return Entry(finding, oauth)


def _server_in(data: Any, depth: int = 0) -> dict[str, Any] | None:
    """The entry under its name or in a list, below whatever keys the harness uses."""
    if isinstance(data, list):
        data = {str(item.get("name")): item for item in data if isinstance(item, dict)}
    if not isinstance(data, dict) or depth > 2:
        return None
    for name, value in data.items():
        if re.fullmatch(SERVER_NAME, name, re.IGNORECASE) and isinstance(value, dict):
            return value
    return next(filter(None, (_server_in(value, depth + 1) for value in data.values())), None)


def _fault_in(server: dict[str, Any], oauth: dict[str, Any]) -> str | None:
    def word(holder: dict[str, Any], *keys: str) -> str:
        return _default(str(next((holder[key] for key in keys if key in holder), ""))).lower()

    if {word(server, "enabled"), word(oauth, "enabled")} & {"false", "no", "off"}:
        return "config.disabled"
    if not re.match(r"https?://.|\$", word(server, "url")):
        return "config.no_url"
    if not re.search(r"sse|http|^$", word(server, "transport", "type")):
        return "config.no_url"
    if not oauth:
        return "config.no_oauth"
    if word(oauth, "grant_type", "flow", "grant").replace("-", "_") not in (
        "client_credentials",
        "",
    ):
        return "config.wrong_grant"
    for key in ("client_id", "client_secret"):
        if not (oauth.get(key) or oauth.get(f"{key}_env")):
            return "config.no_credentials"
    return None


def _default(written: str) -> str:
    return _DEFAULTED.sub(r"\1", written)
