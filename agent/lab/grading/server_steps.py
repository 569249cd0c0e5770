"""Steps 1 and 2, and the limiter of the bonus, as a submission's code shows them."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from agent.lab.data_calls import WORDS, Role
from agent.lab.grading.bodies import body_of
from agent.lab.grading.finding import Finding, Flag, Link, failed, passed, say, unchecked
from agent.lab.grading.mock import Mock
from agent.lab.grading.source import Handler, Module, Source
from agent.lab.grading.starting import would_not_start
from agent.lab.grading.submission import Submission
from agent.review.keys import words_of

Placed = tuple[Module, Handler]

_FRAMEWORKS = ("flask", "quart", "sanic", "bottle", "litestar")  # with the same decorators
_LIMITERS = ("limits", "slowapi", "fastapi_limiter", "pyrate_limiter", "aiolimiter")
_LIMITER_CLASS = re.compile(r"RateLimit\w*Middleware")
_DERIVES_TOOLS = {"from_fastapi", "from_openapi", "FastApiMCP"}
_SSE_OPTION = re.compile(r"""(?:--transport|-t|transport)["', =:]+sse\b""", re.IGNORECASE)
_LAUNCHERS = (
    r".*\.(md|txt|sh|bat|ps1|toml|ya?ml)|\.env.*|makefile|dockerfile|procfile|fastmcp\.json"
)
_TELLING_WORD = re.compile(r"/(?!api\b|v\d)[^\W\d]")
_BEST_FIRST = ("real", "canned", "empty")


def lab_routes(source: Source) -> dict[Role, Placed]:
    return _by_role(sorted(source.routes, key=lambda placed: placed[1].method != "GET"))


def mcp_module(source: Source) -> Module | None:
    """The one that serves on SSE, or else any that builds a server."""
    servers = [module for module in source.modules if module.serves_mcp]
    on_sse = (module for module in source.modules if "sse" in module.transports)
    return next(on_sse, servers[0]) if servers else None


def check_api(source: Source, mock: Mock, calls: Sequence[Link]) -> Iterator[Finding]:
    """`calls` are a trace's budget and population calls, if it has both."""
    found = lab_routes(source)
    is_another_s = any(
        one.uses(*_FRAMEWORKS) and not one.uses("fastapi") for one, _ in found.values()
    )
    if is_another_s or not any(module.uses("fastapi") for module in source.modules):
        yield unless_unparsed(source, "fastapi", failed("api.no_fastapi"))
        return
    # Routes under other words will do once a trace shows them in use.
    others = [one for one in source.routes if "{" in one[1].name and one[1].method == "GET"]
    others = [one for one in others if one not in found.values()]
    others = [one for one in others if all(one[0] is module for module, _ in found.values())]
    for position, role in enumerate(WORDS):
        placed = found.get(role) or (others.pop(0) if others else None)
        if placed is None:
            yield unless_unparsed(source, "/", failed("api.no_route", route=f"/{role}/…"))
        elif role not in found and not calls:
            yield unchecked(
                "api.unsure_route", route=placed[1].name, place=_place(placed), role=role
            )
        else:
            links = calls[position : position + 1]
            shown = f"{placed[1].method} {placed[1].name}"
            route = passed("api.route", *links, route=shown, place=_place(placed))
            yield _unless_hollow(placed) or route
    yield mock.finding if mock.readings else unless_unparsed(source, "json", mock.finding)


def check_mcp(submission: Submission, source: Source, calls: Sequence[Link]) -> Iterator[Finding]:
    if (module := mcp_module(source)) is None:
        scripts = submission.work(r".*\.(m?js|ts)")
        other = next((one for one in scripts if "@modelcontextprotocol" in one.text_if_any()), None)
        missing = unchecked("mcp.not_python", path=other.path) if other else failed("mcp.no_server")
        yield unless_unparsed(source, "mcp", missing)
        return
    yield _check_transport(submission, source, module, calls)
    yield from filter(None, map(_unless_hollow, _by_role(source.tools).values()))
    count = len({tool.name for _, tool in source.tools})
    if count < 2 and not any(map(_makes_tools_from_a_list, source.modules)):
        judge = unchecked if calls else failed
        yield unless_unparsed(source, "tool", judge("mcp.few_tools", path=module.path, count=count))
    yield from would_not_start(submission, source, {module, *(one for one, _ in _handlers(source))})


def flag_hollow(source: Source) -> Iterator[Flag]:
    places = [_place(placed) for placed in _handlers(source) if placed[1].body != "real"]
    for module in source.modules:
        helpers = [one for one in module.functions.values() if one in module.tree.body]
        used = [one for one in helpers if module.serves and one.name in module.called]
        places += [f"{module.path}:{one.lineno}" for one in used if body_of(one) == "empty"]
    if places:
        yield Flag("hollow", say("flag.hollow", places=", ".join(places[:6])))


def check_limiter(source: Source) -> Finding:
    for module in source.modules:
        refuses = module.refuses_with_429 and (module.serves or "limit" in module.path)
        if refuses or module.uses(*_LIMITERS) or any(map(_LIMITER_CLASS.search, module.called)):
            return passed("bonus.limiter", path=module.path)
    return failed("bonus.no_limiter")


def unless_unparsed(source: Source, word: str, failure: Finding) -> Finding:
    """What is missing may be in a file that only a newer Python can read."""
    for place, text in source.unparsed.items():
        if word in text.lower():
            return unchecked("source.unparsed", place=place)
    return failure


def _handlers(source: Source) -> list[Placed]:
    return [*lab_routes(source).values(), *_by_role(source.tools).values()]


def _by_role(handlers: Sequence[Placed]) -> dict[Role, Placed]:
    """By its own name, its function's or its file's. A draft may lie beside the real one."""
    found: dict[Role, Placed] = {}
    for placed in sorted(handlers, key=lambda placed: _BEST_FIRST.index(placed[1].body)):
        module, handler = placed
        has_a_word = " " not in handler.name and _TELLING_WORD.search(handler.name)
        others = [] if has_a_word else [handler.function, posixpath.basename(module.path)]
        for name in (handler.name, *others):
            roles = [role for role in WORDS if WORDS[role].search(words_of(name))]
            # Of two in one path, as in /financas/{m}/populacao, the population is the narrower.
            if len(roles) == 1 or (roles and has_a_word):
                found.setdefault(roles[-1], placed)
                break
    return found


def _makes_tools_from_a_list(module: Module) -> bool:
    """From the routes, in a loop or from schemas, so that they cannot be counted."""
    in_a_loop = any(tool.function not in module.functions for tool in module.tools)
    return bool(module.called & _DERIVES_TOOLS) or "inputSchema" in module.strings or in_a_loop


def _unless_hollow(placed: Placed) -> Finding | None:
    name, body = placed[1].name, placed[1].body
    if body == "empty":
        return failed("source.empty", name=name, place=_place(placed))
    return unchecked("source.canned", name=name, place=_place(placed)) if body == "canned" else None


def _check_transport(
    submission: Submission, source: Source, module: Module, calls: Sequence[Link]
) -> Finding:
    if "sse" in module.transports:
        return passed("mcp.sse", *calls[:1], place=f"{module.path}:{module.transports['sse']}")
    transports = {name for one in source.modules for name in one.transports}
    if "http" in transports and "chosen" not in transports:
        return unchecked("mcp.streamable", path=module.path)
    if "chosen" in transports and any("sse" in one.strings for one in source.modules):
        return passed("mcp.sse", *calls[:1], place=module.path)
    if not any("stdio" in one.strings for one in source.modules) or "chosen" in transports:
        for file in submission.work(_LAUNCHERS):
            text = file.text_if_any()
            is_a_command = "chosen" in transports or re.search(r"mcp run|\"source\"", text)
            if is_a_command and _SSE_OPTION.search(text) and not file.name.startswith("mcp."):
                return passed("mcp.sse", *calls[:1], place=file.path)
    if "chosen" in transports:
        return unchecked("mcp.chosen", path=module.path)
    return unless_unparsed(source, "sse", failed("mcp.no_sse", path=module.path))


def _place(placed: Placed) -> str:
    return f"{placed[0].path}:{placed[1].line}"
