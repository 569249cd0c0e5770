"""What a submission's Python says. It is parsed and never run, so comments count for nothing."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from agent.lab.grading.archives import MB
from agent.lab.grading.bodies import Body, Function, body_of
from agent.lab.grading.submission import File, Submission

MCP_SERVERS = ("mcp.server", "fastmcp.FastMCP", "fastmcp.server", "fastapi_mcp")
_SSE_CALLS = {"sse_app", "SseServerTransport", "run_sse_async", "mount_sse", "create_sse_app"}
_HTTP_CALLS = {"streamable_http_app", "StreamableHTTPSessionManager", "mount_http", "http_app"}
_TRANSPORT_CALLS = {"run", "run_async", "http_app", "run_http_async", "mount"}
_OTHER_RUNNERS = ("uvicorn", "asyncio", "anyio", "subprocess")
_TRANSPORTS = {"sse": "sse", "http-sse": "sse", "http": "http", "streamable-http": "http"}
_AGENT_TOOLS = ("langchain", "langchain_core", "langsmith")


@dataclass(frozen=True)
class Handler:
    """A route or a tool."""

    name: str  # the route's path, or the tool's name
    function: str
    line: int
    body: Body = "real"
    method: str = "GET"


@dataclass(eq=False)
class Module:
    path: str
    text: str
    tree: ast.Module
    imports: set[str] = field(default_factory=set)
    strings: set[str] = field(default_factory=set)
    called: set[str] = field(default_factory=set)
    functions: dict[str, Function] = field(default_factory=dict)
    routes: list[Handler] = field(default_factory=list)
    tools: list[Handler] = field(default_factory=list)
    transports: dict[str, int] = field(default_factory=dict)  # sse, http or chosen: its line
    refuses_with_429: bool = False

    @property
    def speaks_mcp_by_hand(self) -> bool:
        """A server on SSE, written without an SDK."""
        streams = "text/event-stream" in self.strings or self.uses("sse_starlette")
        methods = {"initialize", "tools/list", "tools/call"}
        return streams and bool(self.routes) and methods <= self.strings

    @property
    def serves_mcp(self) -> bool:
        builds = self.called & {"FastMCP", "MCPServer", "from_fastapi", "from_openapi"}
        return self.uses(*MCP_SERVERS) or bool(builds) or self.speaks_mcp_by_hand

    @property
    def serves(self) -> bool:
        return self.serves_mcp or self.uses("fastapi", "starlette") or bool(self.routes)

    @property
    def is_an_agent(self) -> bool:
        """Its tools are then the harness's own, and no server's."""
        return self.uses(*_AGENT_TOOLS) and not self.serves

    def uses(self, *packages: str) -> bool:
        prefixes = tuple(f"{package}." for package in packages)
        return any(f"{name}.".startswith(prefixes) for name in self.imports)


@dataclass
class Source:
    modules: list[Module] = field(default_factory=list)
    unparsed: dict[str, str] = field(default_factory=dict)  # where parsing stopped: the file's text

    @cached_property
    def tools(self) -> list[tuple[Module, Handler]]:
        return [(one, tool) for one in self.modules if not one.is_an_agent for tool in one.tools]

    @cached_property
    def routes(self) -> list[tuple[Module, Handler]]:
        return [(module, route) for module in self.modules for route in module.routes]


def read_source(submission: Submission) -> Source:
    source = Source()
    for file in submission.work(r".*\.(py|ipynb)"):
        text = _code_in(file)
        try:
            source.modules.append(parse_module(file.path, text))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            source.unparsed[f"{file.path}:{getattr(error, 'lineno', None) or 1}"] = text
    return source


def parse_module(path: str, text: str) -> Module:
    if len(text) > MB:
        raise MemoryError
    with warnings.catch_warnings(action="ignore"):
        module = Module(path, text, ast.parse(text))
    calls: list[ast.Call] = []
    decorated: dict[ast.expr, Function] = {}
    for node in ast.walk(module.tree):
        match node:
            case ast.Import(names=names):
                module.imports.update(alias.name for alias in names)
            case ast.ImportFrom(module=origin, names=names, level=level):
                package = "." * level + origin if origin else "." * (level - 1)
                module.imports.update(f"{package}.{alias.name}" for alias in names)
            case (
                ast.Constant(value=429)
                | ast.Attribute(attr="HTTP_429_TOO_MANY_REQUESTS" | "TOO_MANY_REQUESTS")
            ):
                module.refuses_with_429 = True
            case ast.Constant(value=str(text)):
                module.strings.add(text)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                module.functions[node.name] = node
                decorated |= dict.fromkeys(node.decorator_list, node)
            case ast.Call():
                calls.append(node)
                module.called.add(_name(node.func))
    for decorator, function in decorated.items():
        if _name(decorator) == "tool":
            module.tools.append(
                Handler(function.name, function.name, function.lineno, body_of(function))
            )
    # In `app.get(path)(function)`, the outer call has the function.
    given = {call.func: call.args[0] for call in calls if call.args}
    prefixes = {_keyword(call, "prefix") for call in calls}
    for call in calls:
        named = [given.get(call), *call.args[:2], *(word.value for word in call.keywords)]
        functions = (module.functions.get(_name(node)) for node in named if node)
        handler = decorated.get(call) or next(filter(None, functions), None)
        _note_handler(module, call, handler, call in decorated or call in given, prefixes)
        for transport in _transports_of(call, module):
            module.transports[transport] = call.lineno
    if module.speaks_mcp_by_hand:
        module.transports.setdefault("sse", module.routes[0].line)
    return module


def _code_in(file: File) -> str:
    text = file.text_if_any()
    if not file.name.endswith(".ipynb"):
        return text
    try:
        cells = [
            cell["source"] for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"
        ]
        return re.sub(r"(?m)^[%!].*", "", "\n".join(map("".join, cells)))
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


def _note_handler(
    module: Module, call: ast.Call, function: Function | None, decorates: bool, prefixes: set[str]
) -> None:
    name = _name(call.func)
    first = call.args[0] if call.args else call
    called = function.name if function else _name(first)
    body = body_of(function) if function else "real"
    if (decorates and name in ("get", "post", "api_route")) or name == "add_api_route":
        path = _text(first) or _keyword(call, "path") or _name(first)
        # A router's prefix may be all that names the route.
        prefix = "" if re.match(r"/?\w", path) else " ".join(sorted(prefixes)).strip()
        named = f"{called} {_keyword(call, 'operation_id')}".strip()
        method = "POST" if name == "post" else "GET"
        module.routes.append(Handler(prefix + path, named, call.lineno, body, method))
    elif name in ("tool", "Tool", "add_tool"):
        tool = _keyword(call, "name") or _text(first) or called
        module.tools.append(Handler(tool, called, call.lineno, body))
    elif name in ("FastMCP", "MCPServer"):
        listed = (getattr(one.value, "elts", []) for one in call.keywords if one.arg == "tools")
        module.tools += [Handler(tool, tool, call.lineno) for tool in map(_name, next(listed, []))]


def _transports_of(call: ast.Call, module: Module) -> Iterator[str]:
    name, owner = _name(call.func), _name(getattr(call.func, "value", call))
    is_a_server_s = module.serves_mcp or any(_text(one) in _TRANSPORTS for one in call.args)
    if name in _SSE_CALLS or (name == "mount" and not call.args and module.uses("fastapi_mcp")):
        yield "sse"
    if name in _HTTP_CALLS:
        yield "http"
    if name not in _TRANSPORT_CALLS or owner in _OTHER_RUNNERS:
        return
    given = [keyword.value for keyword in call.keywords if keyword.arg == "transport"]
    takes_it_first = is_a_server_s and name.startswith("run") and len(call.args) == 1
    for node in given + (call.args if takes_it_first else []):
        # A transport that comes from an option counts if it is among the file's choices.
        choices = {_text(node)} if _text(node) else module.strings
        yield from (_TRANSPORTS[choice] for choice in choices & _TRANSPORTS.keys())
        if not _text(node):
            yield "chosen"


def _name(node: ast.expr) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text, node.values))
    if isinstance(node, ast.BinOp):
        return _text(node.left) + _text(node.right)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _keyword(call: ast.Call, name: str) -> str:
    return next((_text(keyword.value) for keyword in call.keywords if keyword.arg == name), "")
