"""Lists a description's operations, names them, and serves or skips each one with a reason."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from internal_api.gateway.openapi.document import Document, FlawError, as_dict, as_list, as_text
from internal_api.gateway.openapi.model import READ_METHODS, WRITE_METHODS, Operation, Skipped
from internal_api.gateway.openapi.operations import Entry, OperationReader, Rules

_METHODS = (*READ_METHODS, *WRITE_METHODS, "TRACE", "QUERY", "CONNECT")
_MCP_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_MAX_MADE_NAME = 48  # clients add the server's name, and model providers take 64 characters


@dataclass(frozen=True)
class Selection:
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    writes: bool = False


@dataclass(frozen=True)
class Catalog:
    title: str
    operations: list[Operation]
    skipped: list[Skipped]
    warnings: list[str]


def read_catalog(document: Document, selection: Selection, rules: Rules) -> Catalog:
    catalog = Catalog(as_text(as_dict(document.root.get("info")).get("title"), 200), [], [], [])
    entries = list(_entries(document, catalog.skipped))
    reader = OperationReader(document, rules)
    for entry, name in zip(entries, _names(entries), strict=True):
        try:
            _check_selected(entry, name, selection)
            catalog.operations.append(reader.read(entry, name))
        except FlawError as flaw:
            label = entry.id or f"{entry.method} {entry.path}"
            catalog.skipped.append(Skipped(label, entry.method, entry.path, str(flaw)))
    labels = [(each.id, each.path, *each.tags) for each in entries]
    labels.append((*(each.name for each in catalog.operations), ""))
    for pattern in (*selection.include, *selection.exclude):
        if not any(_matches(pattern, each) for each in labels):
            catalog.warnings.append(f"The pattern {pattern!r} matches no operation.")
    if as_dict(document.root.get("webhooks")):
        catalog.warnings.append("Its webhooks are requests that the API sends, so none is a tool.")
    return catalog


def _entries(document: Document, skipped: list[Skipped]) -> Iterator[Entry]:
    paths = as_dict(document.root.get("x-ms-paths")) | as_dict(document.root.get("paths"))
    for written, raw_item in paths.items():
        path = as_text(written)
        if path.startswith("x-"):
            continue
        try:
            item = document.follow(raw_item)
        except FlawError as flaw:
            skipped.append(Skipped(path, "", path, str(flaw)))
            continue
        for key, raw in (item | as_dict(item.get("additionalOperations"))).items():
            method = as_text(key).upper()
            if method not in _METHODS and not as_dict(raw).keys() & {"operationId", "responses"}:
                continue
            try:
                if not isinstance(raw, dict):
                    raise FlawError("it holds no keys and values")
                operation = document.follow(raw)
            except FlawError as flaw:
                skipped.append(Skipped(f"{method} {path}", method, path, str(flaw)))
                continue
            tags = tuple(filter(None, (as_text(t, 80) for t in as_list(operation.get("tags")))))
            yield Entry(method, path, as_text(operation.get("operationId")), tags, operation, item)


def _check_selected(entry: Entry, name: str, selection: Selection) -> None:
    labels = (name, entry.id, entry.path, *entry.tags)
    if selection.include and not any(_matches(each, labels) for each in selection.include):
        raise FlawError("no --include matches it")
    for pattern in selection.exclude:
        if _matches(pattern, labels):
            raise FlawError(f"--exclude {pattern} matches it")
    if entry.method not in (*READ_METHODS, *WRITE_METHODS):
        raise FlawError(f"the method {entry.method} is never served")
    if entry.method in WRITE_METHODS and not selection.writes:
        raise FlawError("it writes, and --writes is off")


def _matches(pattern: str, labels: Sequence[str]) -> bool:
    return any(fnmatchcase(label.casefold(), pattern.casefold()) for label in labels if label)


def _names(entries: list[Entry]) -> list[str]:
    """Given before any is left out, so that no option changes what a name stands for."""

    def precedence(index: int) -> tuple[bool, bool]:
        return not _MCP_NAME.fullmatch(entries[index].id), entries[index].method != "GET"

    wanted = [_wanted_name(entry) for entry in entries]
    spoken_for = set(wanted)
    given: dict[str, int] = {}
    tried: Counter[str] = Counter()
    for index in sorted(range(len(entries)), key=precedence):
        name = first = wanted[index]
        while name in given or (name != first and name in spoken_for):
            tried[first] += 1
            name = f"{first[:120]}_{tried[first] + 1}"
        given[name] = index
    return sorted(given, key=given.__getitem__)


def _wanted_name(entry: Entry) -> str:
    if _MCP_NAME.fullmatch(entry.id):
        return entry.id
    name = _as_name(entry.id) or _as_name(f"{entry.method.lower()} {entry.path}")
    if len(name) <= _MAX_MADE_NAME:
        return name
    return f"{name[: _MAX_MADE_NAME - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _as_name(text: str) -> str:
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "_".join(re.findall(r"[A-Za-z0-9-]+", unaccented))
