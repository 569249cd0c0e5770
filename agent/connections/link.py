"""One entry of `mcp.yaml`: its token, and a session that is opened again when it dies."""

from pathlib import Path
from typing import Any

from mcp.types import CallToolResult

from agent.connections.backoff import back_off
from agent.connections.config import ServerConfig
from agent.connections.faults import Fault, Retry
from agent.connections.network import Network
from agent.connections.oauth.issuer import Issuer
from agent.connections.oauth.tokens import Tokens
from agent.connections.secrets import Secrets
from agent.connections.session import Session
from govlab_common.retries import Attempts, RetryPolicy


class Link:
    def __init__(
        self, name: str, server: ServerConfig, home: Path, network: Network, secrets: Secrets
    ) -> None:
        self.name = name
        self._secrets = secrets
        self._server = server
        self._network = network
        self._tokens = self._token_source(home)
        self._sessions: list[Session] = []  # the last is current; others are still closing
        self._closed = False

    async def open(self, policy: RetryPolicy) -> Session:
        """The first session. A server that is busy gets a wait, one that is not there does not."""
        attempts = Attempts(policy)
        while True:
            try:
                return await self._session().ready()
            except Fault as fault:
                if self._may_be_legacy(fault):
                    self._server = self._server.model_copy(update={"transport": "sse"})
                    continue
                if fault.retry is Retry.NEVER or fault.absent:
                    raise
                await back_off(self.name, fault, attempts)

    async def call(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        """One attempt. Trying again is up to `RetryMiddleware`."""
        session = await self._session().ready()
        return await session.call(tool, arguments)

    async def aclose(self) -> None:
        self._closed = True
        for session in self._sessions:
            await session.aclose()
        if self._tokens:
            await self._tokens.aclose()

    def _may_be_legacy(self, fault: Fault) -> bool:
        """With no transport named, the specification has us try Streamable HTTP, and then SSE."""
        return "transport" not in self._server.model_fields_set and fault.status in (400, 404, 405)

    def _session(self) -> Session:
        if self._closed:
            raise Fault(f"The connection to {self.name!r} is closed.", "Connect again.")
        if not self._sessions or self._sessions[-1].fault:
            new = Session(self.name, self._server, self._network, self._tokens, self._secrets)
            self._sessions = [*(old for old in self._sessions if not old.task.done()), new]
        return self._sessions[-1]

    def _token_source(self, home: Path) -> Tokens | None:
        if (oauth := self._server.oauth) is None:
            return None
        issuer = Issuer(self._server, self._network, self._secrets)
        if oauth.grant_type == "client_credentials":
            return Tokens(issuer.client_credentials, oauth.refresh_skew_seconds)
        from agent.connections.oauth.login import Login  # brings the keyring and its locks

        login = Login(self.name, self._server, issuer, home, self._secrets)
        return Tokens(login.renew, oauth.refresh_skew_seconds)
