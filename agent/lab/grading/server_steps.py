"""Steps 1 to 3, and the limiter of the bonus, as a submission's files show them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agent.grounding.words import fold
from agent.lab.data_calls import WORDS
from agent.lab.grading.finding import Finding, failed, passed, unchecked
from agent.lab.grading.source import MCP_SERVERS, Module, Source
from agent.lab.grading.submission import File, Submission
from govlab_common.errors import ConfigError

_LIMITERS = ("limits", "slowapi", "fastapi_limiter", "pyrate_limiter", "aiolimiter")
_LAB_TOWN = re.compile(r"florian|floripa|420540", re.IGNORECASE)
_NOT_DATA = re.compile(r"config|package|mcp|langgraph|trace|settings|tools")


def check_api(submission: Submission, source: Source) -> Iterator[Finding]:
    if not any(module.uses("fastapi") for module in source.modules):
        yield _unless_unparsed(source, "fastapi", failed("api.no_fastapi"))
        return
    for example, words in (("/budget/…", WORDS["budget"]), ("/population/…", WORDS["population"])):
        found = (
            passed("api.route", route=route, place=f"{module.path}:{line}")
            for module in source.modules
            for route, line in module.routes.items()
            if words.search(fold(route))
        )
        missing = failed("api.no_route", route=example)
        yield next(found, None) or _unless_unparsed(source, example[:-1], missing)
    yield _check_data(submission, source)


def _check_data(submission: Submission, source: Source) -> Finding:
    named = {
        re.split(r"[/\\]", text)[-1].lower()
        for module in source.modules
        if module.uses("fastapi") or not module.uses("langsmith")  # a harness names its exports
        for text in module.strings
        if text.lower().endswith(".json")
    }
    files = submission.work(r".*\.json")
    # A name that is only an ending, as in f"{name}.json", can be any file's.
    if not named & {".json", "*.json"}:
        files = [file for file in files if file.name in named]
    for file in files:
        data = json_in(file)
        held = f"{file.name} {data}" if data else ""
        if _LAB_TOWN.search(held) and "'run_type'" not in held:
            return passed("api.data", path=file.path)
    if files := [file for file in files if not _NOT_DATA.search(file.name)]:
        return failed("api.bad_data", path=files[0].path)
    return _unless_unparsed(source, ".json", failed("api.no_data"))


def check_mcp(submission: Submission, source: Source) -> Iterator[Finding]:
    servers = [one for one in source.modules if one.uses(*MCP_SERVERS) or one.speaks_mcp_by_hand]
    on_sse = next((module for module in source.modules if module.sse_line), None)
    if not servers:
        yield _unless_unparsed(source, "mcp", failed("mcp.no_server"))
    elif not on_sse:
        yield _unless_unparsed(source, "sse", failed("mcp.no_sse", path=servers[0].path))
    else:
        yield passed("mcp.sse", place=f"{on_sse.path}:{on_sse.sse_line}")
    for module in source.modules:
        if lost := _lost_server_module(module, submission):
            yield failed("mcp.lost_module", path=module.path, module=lost)


def _lost_server_module(module: Module, submission: Submission) -> str | None:
    """The server's own file is easy to leave out of a commit."""
    for name in module.imports:
        if found := re.fullmatch(r"(\w+)\.mcp_server", name):
            inside = {f.path: f for f in submission.files if f.path.startswith(f"{found[1]}/")}
            package = inside.get(f"{found[1]}/__init__.py")
            if package and "mcp_server" not in f"{[*inside]}{package.read(100_000)!r}":
                return f"{found[1]}/mcp_server.py"
    return None


def saved_tool_list(submission: Submission) -> tuple[str, list[str]] | None:
    """The output of step 3's curl, if it was handed in: the file, and the tools' names."""
    for file in submission.work(r".*(tools|curl|ferramentas).*\.(json|txt|log|out)"):
        try:
            text = file.text()
            start = re.search(r"[{\[]\s*[\"{]", text)  # a shell's prompt may come first
            listing = json.JSONDecoder().raw_decode(text, start.start())[0] if start else None
        except (ConfigError, ValueError, RecursionError):
            continue
        if names := tool_names(listing):
            return file.path, names
    return None


def tool_names(listing: Any) -> list[str]:
    for key in ("result", "tools"):
        listing = listing.get(key, listing) if isinstance(listing, dict) else listing
    if not isinstance(listing, list):
        return []
    names = [tool.get("name") if isinstance(tool, dict) else tool for tool in listing[:1000]]
    return list(dict.fromkeys(name for name in names if isinstance(name, str) and name))


def check_tool_list(where: str, names: list[str]) -> Finding:
    judge, message = (passed, "tools.listed") if len(names) > 1 else (failed, "tools.too_few")
    return judge(message, where=where, count=len(names), names=", ".join(names[:6]))


def check_limiter(source: Source) -> Finding:
    for module in source.modules:
        serves = module.uses("fastapi", "starlette", *MCP_SERVERS)
        if module.uses(*_LIMITERS) or (serves and module.refuses_with_429):
            return passed("bonus.limiter", path=module.path)
    return failed("bonus.no_limiter")


def json_in(file: File) -> Any:
    try:
        return json.loads(file.text())
    except (ConfigError, ValueError, RecursionError):
        return None


def _unless_unparsed(source: Source, word: str, failure: Finding) -> Finding:
    """What is missing may be in a file that only a newer Python can read."""
    for place, text in source.unparsed.items():
        if word in text.lower():
            return unchecked("source.unparsed", place=place)
    return failure
