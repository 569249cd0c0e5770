"""What a submission's Python says. It is parsed and never run, so comments count for nothing."""

import ast
import re
import warnings
from dataclasses import dataclass, field

from agent.lab.grading.submission import MB, Submission
from govlab_common.errors import ConfigError

MCP_SERVERS = ("mcp.server", "fastmcp", "fastapi_mcp")
_WORTH_PARSING = re.compile(r"fastapi|FastAPI|starlette|mcp|\.json\b|\.get\(\s*[\"']/|limits")
_SSE_CALLS = {"sse_app", "SseServerTransport", "run_sse_async", "mount_sse", "create_sse_app"}
_SSE_NAMES = {"sse", "http-sse"}
_OTHER_RUNNERS = ("uvicorn", "asyncio", "anyio", "subprocess")
_TRANSPORT_CALLS = {"run", "run_async", "http_app", "run_http_async", "mount"}


@dataclass
class Module:
    path: str
    imports: set[str] = field(default_factory=set)
    strings: set[str] = field(default_factory=set)
    routes: dict[str, int] = field(default_factory=dict)  # what names a GET route: its line
    tools: set[str] = field(default_factory=set)
    sse_line: int | None = None
    refuses_with_429: bool = False

    @property
    def speaks_mcp_by_hand(self) -> bool:
        """A server on SSE, written without an SDK."""
        streams = "text/event-stream" in self.strings or self.uses("sse_starlette")
        methods = {"initialize", "tools/list", "tools/call"}
        return streams and bool(self.routes) and methods <= self.strings

    def uses(self, *packages: str) -> bool:
        prefixes = tuple(f"{package}." for package in packages)
        return any(f"{name}.".startswith(prefixes) for name in self.imports)


@dataclass
class Source:
    modules: list[Module] = field(default_factory=list)
    unparsed: dict[str, str] = field(default_factory=dict)  # where parsing stopped: the file's text


def read_source(submission: Submission) -> Source:
    source = Source()
    for file in submission.work(r".*\.py"):
        try:
            text = file.text()
        except ConfigError:
            continue  # the hygiene row reports it
        if not _WORTH_PARSING.search(text):
            continue
        try:
            if len(text) > MB:
                raise MemoryError
            with warnings.catch_warnings(action="ignore"):
                source.modules.append(_describe(file.path, ast.parse(text)))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            source.unparsed[f"{file.path}:{getattr(error, 'lineno', None) or 1}"] = text
    return source


def _describe(path: str, tree: ast.Module) -> Module:
    module = Module(path)
    calls: list[ast.Call] = []
    decorated: dict[ast.expr, str] = {}
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                module.imports.update(alias.name for alias in names)
            case ast.ImportFrom(module=str(package), names=names, level=0):
                module.imports.update([package, *(f"{package}.{alias.name}" for alias in names)])
            case ast.Constant(value=429) | ast.Attribute(attr="HTTP_429_TOO_MANY_REQUESTS"):
                module.refuses_with_429 = True
            case ast.Constant(value=str(text)):
                module.strings.add(text)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                decorated |= dict.fromkeys(node.decorator_list, node.name)
            case ast.Call():
                calls.append(node)
    module.tools = {name for decorator, name in decorated.items() if _name(decorator) == "tool"}
    prefixes = " ".join(_keyword(call, "prefix") for call in calls)
    for call in calls:
        _note_call(module, call, decorated.get(call), prefixes)
    if module.speaks_mcp_by_hand:
        module.sse_line = module.sse_line or min(module.routes.values())
    return module


def _note_call(module: Module, call: ast.Call, function: str | None, prefixes: str) -> None:
    name = _name(call.func)
    first = _text(call.args[0]) if call.args else ""
    if (function and name in ("get", "api_route")) or name == "add_api_route":
        route = first or _keyword(call, "path")
        # A router's prefix may be all that names the route.
        named = route if re.search(r"(^|/)\w", route) else f"{prefixes.strip()}{route}"
        module.routes[named] = call.lineno
        module.tools.update(filter(None, [_keyword(call, "operation_id")]))
    elif name in ("tool", "Tool", "add_tool"):
        given = _name(call.args[0]) if call.args else function
        module.tools.update(filter(None, [_keyword(call, "name") or first or given]))
    elif name in _SSE_CALLS or (name in _TRANSPORT_CALLS and _chooses_sse(call, module)):
        module.sse_line = call.lineno


def _chooses_sse(call: ast.Call, module: Module) -> bool:
    if _name(call.func) == "mount" and not call.args and module.uses("fastapi_mcp"):
        return True
    given = [keyword.value for keyword in call.keywords if keyword.arg == "transport"]
    if module.uses(*MCP_SERVERS) and _name(getattr(call.func, "value", call)) not in _OTHER_RUNNERS:
        given += call.args[:1]
    # A transport that comes from an option counts if SSE is among the file's choices.
    return any(_SSE_NAMES & ({_text(node)} if _text(node) else module.strings) for node in given)


def _name(node: ast.expr) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text, node.values))
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _keyword(call: ast.Call, name: str) -> str:
    return next((_text(keyword.value) for keyword in call.keywords if keyword.arg == name), "")
