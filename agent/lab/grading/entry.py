"""Step 4: the `internal-api` entry. The course gives no schema, so its values are known by name.

Variables are never expanded: the grader's environment is not the learner's.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from agent.lab.data_calls import SERVER_NAME
from agent.lab.grading.finding import (
    Finding,
    Flag,
    failed,
    note,
    passed,
    say,
    unchecked,
    why_unreadable,
)
from agent.lab.grading.source import Source
from agent.lab.grading.submission import File, Submission
from agent.review.keys import words_of
from govlab_common.errors import ConfigError, ParseError
from govlab_common.yamlfiles import parse_yaml_data

MAX_DEPTH = 7
MAX_DOCUMENTS = 20

_CONFIG_FILES = (
    r".*(mcp|config|serv|internal).*\.(ya?ml|json|toml)(\.(example|sample|template|dist|txt))?"
)
_USUAL_NAMES = re.compile(r"mcp\.(ya?ml|json)|extensions_config\.json")
_AN_EXAMPLE = re.compile(r"example|exemplo|sample|template|\.dist$|(^|/)(docs?|deploy)/")
_DEFAULTED = re.compile(r"\$\{\w+:?-([^{}]*)\}")
_BLANK = re.compile(r"$|TODO|FIXME|[.?_]{3}")
_VARIABLE = re.compile(r"\$|\{\{|%\w+%|^env[:.(]|^<|^[A-Z]+(_[A-Z]+)+$")
_BROAD_SCOPE = re.compile(
    r"\*|(?<![a-z])(admin|(?<!read.)all|full|root|rw|(read)?write|delete|manage|update|send|escrita)(?![a-z])"
)
_OTHER_GRANT = re.compile(r"authorization code|password|implicit|device|refresh|pkce|api ?key")
_AUTH = r"\b(?:o?auth|authentication|authorization|autenticacao|security|credenti?als)"
_COURSE_PORT, _DEFAULT_PORT = "8765", "8000"  # the second is uvicorn's and the SDK's
_SETS_A_PORT = r"\.env.*|.*compose\.ya?ml|dockerfile|makefile|.*\.(sh|bat|ps1)"
_NAME_KEYS = ("name", "nome", "id", "server", "key", "alias")
# These fit the words of a value's keys, as in "oauth client id".
_NOT_THE_URL = "token|auth|autentica|issuer|doc"
_URL = rf"^(?!.*(?:{_NOT_THE_URL})).*\b(?:url|uri|endpoint|host|address|endereco)$"
_TOKEN_URL = r"token (?:url|uri|endpoint|path)$"
_CLIENT_ID = r"\b(?:client|cliente|credentials) ?id$"
_ANY_CLIENT_ID = r"(?:cliente?|credentials|auth2?) ?id|\bid (?:do )?cliente"
_CLIENT_SECRET = r"(?:secret|segredo)$"
_GRANT = r"grant|flow|fluxo|auth2? type$"
_SCOPE = r"\b(?:scopes?|escopos?)$"


@dataclass(frozen=True)
class Client:
    """How to reach a running server. Of the file's addresses, only the paths are used."""

    id: str = "lab-client"
    secret: str = field(default="lab-secret", repr=False)
    scope: str = ""
    token_path: str = ""
    mcp_path: str = ""
    is_as_written: bool = False  # no variable could have changed the id or the secret


@dataclass(frozen=True)
class Entry:
    finding: Finding
    values: dict[str, str] = field(default_factory=dict)  # by the words of the keys above each

    def value(self, keys: str) -> str:
        """The first whose keys fit a pattern, with the default of any variable in it."""
        found = (value for name, value in self.values.items() if re.search(keys, name))
        return _DEFAULTED.sub(r"\1", next((one for one in found if not _BLANK.match(one)), ""))

    @property
    def url(self) -> str:
        """Under a key that says so, or else the first that is not for the token or for people."""
        others = (self.values[key] for key in self.values if not re.search(_NOT_THE_URL, key))
        return self.value(_URL) or next((one for one in others if re.match("https?:", one)), "")

    def known(self, keys: str) -> str:
        """The same, unless it is a variable or names one."""
        return "" if _VARIABLE.search(self.value(keys)) else self.value(keys)

    def client(self, given_id: str | None, given_secret: str | None) -> Client:
        """The teacher's values, else the file's, else the lab's published ones."""
        its_id, secret = self.known(_CLIENT_ID), self.known(_CLIENT_SECRET)
        is_literal = {its_id, secret} <= set(self.values.values()) - {""}
        return Client(
            given_id or its_id or Client.id,
            given_secret or secret or Client.secret,
            self.known(_SCOPE) and self.scope,
            _path_of(self.value(_TOKEN_URL)),
            _path_of(self.url),
            is_as_written=is_literal and not (given_id or given_secret),
        )

    @property
    def scope(self) -> str:
        return " ".join(self.value(_SCOPE).replace(",", " ").split())


def read_entry(submission: Submission) -> Entry:
    """The best counts. An example counts only where the real file was left out of git."""
    files = submission.work(_CONFIG_FILES)[:30]
    real = [file for file in files if not _AN_EXAMPLE.search(file.path)]
    for group in (real, files):
        naming = [file for file in group if re.search(f"(?i){SERVER_NAME}", file.text_if_any())]
        entries = [(file, _entry_in(file)) for file in naming]
        if found := [one for file, one in entries if one.values or _USUAL_NAMES.match(file.name)]:
            return min(found, key=_rank)
    usual = [_entry_in(file) for file in real if _USUAL_NAMES.fullmatch(file.name)]
    return min(usual, key=_rank, default=Entry(failed("config.absent")))


def flag_port(entry: Entry, submission: Submission, source: Source) -> Iterator[Flag]:
    """The entry may point where the server never listens."""
    port = re.search(r":(\d{2,5})(?:/|$)", entry.url)
    texts = [module.text for module in source.modules if not module.is_an_agent]
    texts += [file.text_if_any() for file in submission.work(_SETS_A_PORT)]
    text = " ".join(texts)
    unsaid = () if _COURSE_PORT in text else (_COURSE_PORT, _DEFAULT_PORT)
    if port and port[1] not in unsaid and port[1] not in text:
        yield Flag("review", say("flag.port", port=port[1]))


def check_scope(entry: Entry) -> Finding:
    if not entry.values:
        return unchecked("scope.no_entry")
    if _VARIABLE.search(entry.scope):
        return note("scope.unknown")
    if _BROAD_SCOPE.search(entry.scope.lower()):
        return failed("scope.broad", scope=entry.scope)
    return passed("scope.least", scope=entry.scope) if entry.scope else passed("scope.none")


def _path_of(url: str) -> str:
    path = re.search(r"(?<![:/])(/[\w-]+)+/?$", url)
    return path[0] if path else ""


def _rank(entry: Entry) -> tuple[bool, bool, bool]:
    return entry.finding.status != "pass", entry.finding.status == "fail", not entry.values


def _entry_in(file: File) -> Entry:
    try:
        data = _data_in(file)
    except (ConfigError, ValueError, RecursionError) as error:
        # Most YAML readers take the last of two equal keys, and govlab's refuses them.
        judge = unchecked if isinstance(error, ParseError) and error.fault == "repeated" else failed
        return Entry(judge("config.unreadable", path=file.path, cause=why_unreadable(error)))
    sections = dict(_sections(data, "", 0))
    names = [name for name in sections if re.fullmatch(SERVER_NAME, name, re.IGNORECASE)]
    entries = [_judged(file, sections[name], sections) for name in names]
    if entries:
        return min(entries, key=_rank)
    for name, section in reversed(sections.items()):
        entry = _judged(file, section, {})
        if entry.finding.status == "pass":
            return Entry(unchecked("config.other_name", path=file.path, name=name), entry.values)
    return Entry(failed("config.no_entry", path=file.path))


def _data_in(file: File) -> Any:
    if ".json" in file.name:
        return json.loads(file.text())
    if ".toml" in file.name:
        return tomllib.loads(file.text())
    # `!env NAME`, `${NAME}` and `{{ NAME }}` become `$NAME`, which YAML reads as text anywhere.
    text = re.sub(r"\$\{(\w+)\}|(?<= )!\w+ +(?=\w)|\{\{[^{}\n]*\}\}", r"$\1", file.text())
    # Blank lines before each document keep the lines of an error true.
    starts = [0, *(found.start() for found in re.finditer(r"(?m)^---", text))][:MAX_DOCUMENTS]
    parts = ("\n" * text.count("\n", 0, a) + text[a:b] for a, b in pairwise([*starts, len(text)]))
    return [parse_yaml_data(part, file.path) for part in parts]


def _sections(data: Any, name: str, depth: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every mapping, under its key and under the name that it gives itself."""
    if isinstance(data, dict):
        for one in {
            name,
            *(str(data[key]) for key in _NAME_KEYS if isinstance(data.get(key), str)),
        }:
            yield one, data
    if isinstance(data, dict | list) and depth < MAX_DEPTH:
        for key, item in data.items() if isinstance(data, dict) else (("", one) for one in data):
            yield from _sections(item, str(key), depth + 1)


def _judged(file: File, server: dict[str, Any], sections: dict[str, dict[str, Any]]) -> Entry:
    values = dict(_values(server, "", 0))
    # The client may stand elsewhere in the file, by name or for every server.
    shared = [value for key, value in values.items() if re.search(_AUTH, key)]
    if not any(re.search(_CLIENT_ID, key) for key in values):
        shared += [name for name in sections if name in ("oauth", "oauth2", "auth")]
    for name in shared:
        section = sections.get(name.rpartition("/")[2], {})
        if section not in server.values():
            values = dict(_values(section, "oauth", 0)) | values
    fault = _fault_in(Entry(passed("config.entry"), values))
    # The flow is right, and some harnesses take the client from the environment.
    judge = unchecked if fault == "config.no_credentials" else failed
    finding = judge(fault, path=file.path) if fault else passed("config.entry", path=file.path)
    return Entry(finding, values)


def _values(data: Any, keys: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(data, dict) and depth < MAX_DEPTH:
        for key, item in data.items():
            yield from _values(item, f"{keys} {words_of(key)}".strip(), depth + 1)
    elif isinstance(data, list) and any(isinstance(item, dict) for item in data):
        for item in data if depth < MAX_DEPTH else ():
            yield from _values(item, keys, depth + 1)
    else:
        yield (
            keys,
            " ".join(map(str, data))
            if isinstance(data, list)
            else str("" if data is None else data),
        )


def _fault_in(entry: Entry) -> str | None:
    transport = entry.value(r"^(?:transporte?|type|transport (?:type|kind|name))$").lower()
    has_address = entry.url or entry.value(r"^(?!.*(?:token|auth)).*\burl env")
    if not has_address or "stdio" in transport:
        return "config.no_url"
    switches = [entry.value(keys).lower() for keys in ("^enabled$", "auth2? enabled$")]
    if {"false", "no", "off"} & {*switches} or entry.value("^disabled$").lower() == "true":
        return "config.disabled"
    client = entry.value(r"^(?!header).*\bcliente?\b|credentials (?:id|env|file|ref)")
    told = words_of([one for one in entry.values.items() if not one[0].startswith("header")])
    if not client and not re.search("oauth|client ?credentials", told):
        return "config.no_oauth"
    grants = [value for key, value in entry.values.items() if re.search(_GRANT, key)]
    if _OTHER_GRANT.search(words_of(grants)) and not re.search("client ?credentials", told):
        return "config.wrong_grant"
    has_both = entry.value(_ANY_CLIENT_ID) and entry.value("secret|segredo")
    is_kept_elsewhere = entry.value(r"credentials (?:env|file|ref)")
    return None if has_both or is_kept_elsewhere else "config.no_credentials"
