"""One MCP session, from the handshake to its end, over any transport."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import IO, Any, Self, TypeGuard

import anyio
import httpx2
from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError
from mcp.types import (
    PARSE_ERROR,
    UNSUPPORTED_PROTOCOL_VERSION,
    CallToolResult,
    Implementation,
    Tool,
)

from agent.connections.addresses import shown
from agent.connections.children import last_words, output_file
from agent.connections.config import ServerConfig
from agent.connections.faults import SEE_ITS_LOG, Fault, Retry, check_address
from agent.connections.half_characters import TOO_LARGE
from agent.connections.http import McpHttp
from agent.connections.network import Network, too_large
from agent.connections.oauth.tokens import Tokens
from agent.connections.repairs import Repairs
from agent.connections.secrets import Secrets
from agent.connections.transports import Watched, over_http, over_stdio

MAX_TOOLS = 1000
MAX_PAGES = 200
LONGEST_CALL_SECONDS = 3600  # for a caller with no deadline of its own
_CHECK_COMMAND = "Run its command from mcp.yaml by hand: it must write only MCP to standard output."

log = logging.getLogger("govlab")


class Progress:
    """A call's timeout, which starts again each time that its server reports progress."""

    def __init__(self) -> None:
        self._started = self._last_heard = time.monotonic()

    async def hear(self, progress: float, total: float | None, message: str | None) -> None:
        self._last_heard = time.monotonic()

    def left_of(self, timeout: float) -> float:
        ends = min(self._last_heard + timeout, self._started + LONGEST_CALL_SECONDS)
        return ends - time.monotonic()


class Session:
    """It lives in a task of its own, so that its failure is nobody else's."""

    def __init__(
        self,
        name: str,
        server: ServerConfig,
        network: Network,
        tokens: Tokens | None,
        secrets: Secrets,
    ) -> None:
        self.tools: list[Tool] = []
        self.version = ""
        self.instructions = ""
        self.fault: Fault | None = None  # why it takes no more calls
        self._cut_by: Fault | None = None
        self._name = name
        self._server = server
        self._secrets = secrets
        self._where = shown(server.url) or f"The server {name!r}"
        self._http = McpHttp(server, network, tokens, secrets, on_broken=self._retire)
        self._repairs = Repairs(name, secrets)
        self._client: Client | None = None
        self._stderr: IO[bytes] | None = None
        self._printed_junk = False
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._calls: set[asyncio.Task[CallToolResult | Exception]] = set()
        self.task = asyncio.create_task(self._live())

    async def ready(self) -> Self:
        await self._settled.wait()
        if self._client is None and self.fault:
            raise self.fault.before_sending()
        return self

    async def call(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        """Raises `Fault`, or `MCPError` when the server itself turns the call down."""
        # In a task that we need not wait for: the SDK's own cancellation can take seconds.
        progress = Progress()
        call = asyncio.create_task(self._call(tool, arguments, progress))
        self._calls.add(call)
        call.add_done_callback(self._after_call)
        try:
            while not call.done() and (left := progress.left_of(self._server.timeout_seconds)) > 0:
                await asyncio.wait([call], timeout=left)
        finally:
            unanswered = call.cancel()
        if unanswered:
            fault = self._silence(f"the call of {tool}", "timeout_seconds")
            self._retire(fault)  # a connection can be dead without either side having closed it
            raise fault
        if isinstance(outcome := call.result(), Exception):
            raise outcome
        return outcome

    async def aclose(self) -> None:
        self._end(Fault(f"The connection to {self._name!r} is closed.", "Connect again."))
        await asyncio.wait([self.task, *self._calls])

    async def _call(
        self, tool: str, arguments: dict[str, Any], progress: Progress
    ) -> CallToolResult | Exception:
        assert self._client
        if self.fault:
            return self._lost().before_sending()
        try:
            return await self._client.call_tool(tool, arguments, progress_callback=progress.hear)
        except Exception as error:
            return error if _is_servers_answer(error) else self._explain(error)

    async def _live(self) -> None:
        deadline = asyncio.get_running_loop().call_later(
            self._server.connect_timeout_seconds,
            lambda: self._end(self._silence("the handshake", "connect_timeout_seconds")),
        )
        try:
            with self._scope:
                async with AsyncExitStack() as stack:
                    try:
                        client = await self._shake_hands(stack)
                        self.tools = await self._list_tools(client)
                    except Exception as error:
                        self._end(self._explain(error))
                        return
                    self.version = client.server_info.version if client.server_info else ""
                    self.instructions = client.instructions or ""
                    self._client = client
                    deadline.cancel()
                    self._settled.set()
                    await anyio.sleep_forever()
        except Exception as error:
            self._end(self._explain(error))
        finally:
            deadline.cancel()
            self._end(self._lost())
            if self._stderr:
                self._stderr.close()

    def _end(self, fault: Fault) -> None:
        """Close now. The calls under way fail with `fault`."""
        self._cut_by = self._cut_by or fault
        self._retire(fault)
        self._scope.cancel()

    def _retire(self, fault: Fault) -> None:
        """Take no more calls, and close once those under way have their own outcome."""
        self.fault = self.fault or fault
        self._settled.set()
        if not self._calls:
            self._scope.cancel()

    def _after_call(self, call: "asyncio.Task[CallToolResult | Exception]") -> None:
        self._calls.discard(call)
        if self.fault:
            self._retire(self.fault)

    async def _shake_hands(self, stack: AsyncExitStack) -> Client:
        if self._server.handshake == "initialize":
            try:
                return await stack.enter_async_context(self._new_client("legacy"))
            except* MCPError as group:
                if getattr(_innermost(group), "code", None) != UNSUPPORTED_PROTOCOL_VERSION:
                    raise
        return await stack.enter_async_context(self._new_client("auto"))

    def _new_client(self, mode: str) -> Client:
        return Client(
            self._streams(),
            mode=mode,
            client_info=Implementation(name="govlab", version="1"),
            cache=None,
            middleware=[self._repairs],
            validate_tool_results=False,  # `tools.py` does, without compiling a metaschema first
        )

    @asynccontextmanager
    async def _streams(self) -> AsyncIterator[Any]:
        if self._server.transport == "stdio":
            self._stderr = self._stderr or output_file()
            transport = over_stdio(self._server, self._stderr)
        else:
            transport = over_http(self._server, self._http)
        async with transport as (read, write):
            yield Watched(read, self._on_junk, lambda: self._end(self._lost())), write

    async def _list_tools(self, client: Client) -> list[Tool]:
        tools: list[Tool] = []
        cursor = None
        if client.server_capabilities.tools is None:
            return tools
        for _ in range(MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            if len(tools) > MAX_TOOLS:
                break
            if not (cursor := page.next_cursor):
                return tools
        cause = f"{self._where} lists over {MAX_TOOLS} tools or {MAX_PAGES} pages, our limits."
        raise Fault(cause, "Have it offer fewer, or check that its list ends.")

    def _on_junk(self, error: Exception) -> None:
        if self._server.transport != "stdio":
            self._end(self._explain(error))  # it stood where a reply was due
        elif TOO_LARGE in str(error):
            self._end(too_large(self._where))
        elif not self._printed_junk:
            self._printed_junk = True
            log.warning("%s prints lines that are not MCP; they are skipped", self._name)

    def _explain(self, error: BaseException) -> Fault:
        error = _innermost(error)
        if isinstance(error, Fault):
            return error
        if isinstance(error, ConnectionClosedError | httpx2.NetworkError | httpx2.ProtocolError):
            return self._cut_by or self._lost()
        if isinstance(error, RuntimeError) and "started()" in str(error):
            return self._lost()  # an SSE stream that ended before its first event
        if isinstance(error, OSError) and self._server.command:
            where = f" in {self._server.cwd}" if self._server.cwd else ""
            cause = f"Cannot run {self._server.command!r}{where} for {self._name!r}"
            remedy = "Check its command and any cwd in mcp.yaml. Arguments go under args."
            return Fault(f"{cause}: {error.strerror}.", remedy)
        if _is_servers_answer(error):
            said = self._secrets.quote(error.message)
            return Fault(f"{self._where} answered with an error: {said}", SEE_ITS_LOG)
        cause = f"{self._where} sent something that is not valid MCP ({type(error).__name__})."
        return Fault(cause, self._remedy())

    def _lost(self) -> Fault:
        if self._server.transport != "stdio":
            return Fault(
                f"The connection to {self._where} was lost.", SEE_ITS_LOG, Retry.IF_READ_ONLY
            )
        said = last_words(self._stderr) if self._stderr and not self._stderr.closed else ""
        cause = f"{self._where} exited" + (f": {self._secrets.quote(said)}" if said else ".")
        return Fault(cause, _CHECK_COMMAND, Retry.IF_READ_ONLY, absent=True)

    def _silence(self, what: str, key: str) -> Fault:
        seconds = getattr(self._server, key)
        cause = f"Timed out: {self._where} did not answer {what} in {seconds:g} s."
        if self._printed_junk:
            cause += " It printed lines that are not MCP."
        remedy = self._remedy() if self._client is None else SEE_ITS_LOG
        return Fault(cause, f"{remedy} If it is only slow, raise {key} in mcp.yaml.")

    def _remedy(self) -> str:
        return check_address(self._server.url) if self._server.url else _CHECK_COMMAND


def _is_servers_answer(error: BaseException) -> TypeGuard[MCPError]:
    # A parse error is the SDK's stand-in for a reply that it could not read.
    return type(error) is MCPError and error.code != PARSE_ERROR


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
