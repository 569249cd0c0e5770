"""One server's access token: renewed early, and once for any number of callers."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from agent.connections.faults import Fault

_PAUSE_AFTER_FAILURE = 5
_EARLY_RENEWAL_WAIT = 2


@dataclass(frozen=True)
class Token:
    """Times are on the wall clock, which goes on while a laptop sleeps."""

    access: str = field(repr=False)
    issued_at: float
    expires_at: float
    refresh: str | None = field(default=None, repr=False)

    def is_fresh(self, skew: float) -> bool:
        # A token that lives less than the skew would otherwise be renewed for every call.
        return time.time() < self.expires_at - min(skew, (self.expires_at - self.issued_at) / 2)


# Gets a token other than the one that it is given.
Grant = Callable[[str | None], Awaitable[Token]]


class Tokens:
    def __init__(self, grant: Grant, skew: float) -> None:
        self._grant = grant
        self._skew = skew
        self._token: Token | None = None
        self._renewal: asyncio.Task[Token | Exception] | None = None
        self._no_early_renewal_until = 0.0

    async def get(self, rejected: str | None = None) -> str:
        """A token to send. Pass the one that the server has just answered 401 to."""
        token = self._token
        if token is None or token.access == rejected or not token.is_fresh(skew=0):
            outcome = await asyncio.shield(self._renew())
            if isinstance(outcome, Exception):
                raise outcome.before_sending() if isinstance(outcome, Fault) else outcome
            return outcome.access
        if not token.is_fresh(self._skew) and time.time() >= self._no_early_renewal_until:
            # This is what renewing early buys: if the issuer is down or slow, the old one serves.
            wait = min(_EARLY_RENEWAL_WAIT, (token.expires_at - time.time()) / 2)
            await asyncio.wait([self._renew()], timeout=wait)
            if self._token is token:
                self._no_early_renewal_until = time.time() + _PAUSE_AFTER_FAILURE
        return (self._token or token).access

    async def aclose(self) -> None:
        if self._renewal:
            self._renewal.cancel()
            await asyncio.wait([self._renewal])

    def _renew(self) -> "asyncio.Task[Token | Exception]":
        if self._renewal is None or self._renewal.done():
            self._renewal = asyncio.create_task(self._fetch())
        return self._renewal

    async def _fetch(self) -> Token | Exception:
        """A failure is returned, since every caller may have left by then."""
        try:
            self._token = await self._grant(self._token.access if self._token else None)
        except Exception as error:
            return error
        return self._token
