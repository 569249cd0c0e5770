"""The state of `state.py` and the rate limit, in Valkey or Redis, for several processes."""

import asyncio
import logging
import re
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from limits import RateLimitItemPerSecond
from limits.aio.storage import RedisStorage
from limits.aio.strategies import MovingWindowRateLimiter
from redis import RedisError
from redis.asyncio import BlockingConnectionPool, Redis

from govlab_common.errors import ConfigError, GovlabError
from internal_api.gateway.oauth.errors import UnavailableError
from internal_api.gateway.oauth.state import FORMAT_VERSION, LOGIN_SECONDS, REVOKED

DEADLINE_SECONDS = 2
HEARTBEAT_SECONDS = 1

_KEY = "govlab:signing-key"
_LOGIN = "govlab:login:"
_OFFER_KEY = "redis.call('SETNX', KEYS[1], ARGV[1]) return redis.call('GET', KEYS[1])"
_ADVANCE = f"""
    local link, next_link = tonumber(ARGV[1]), {REVOKED}
    if link >= 0 and link == tonumber(redis.call('GET', KEYS[1]) or 0) then next_link = link + 1 end
    redis.call('SET', KEYS[1], next_link, 'EX', {LOGIN_SECONDS})
    return next_link
"""

log = logging.getLogger("govlab")


@asynccontextmanager
async def open_shared_state(url: str) -> AsyncIterator["SharedState"]:
    try:
        pool = BlockingConnectionPool.from_url(re.sub("^valkey", "redis", url), max_connections=32)
    except ValueError:
        # The URL is not quoted, since it may hold a password.
        raise ConfigError(
            "GOVLAB_REDIS_URL is not a Valkey or Redis URL.",
            "Write it as redis://[:password@]host:6379/0.",
        ) from None
    async with Redis.from_pool(pool) as redis:
        state = SharedState(redis)
        try:
            async with asyncio.timeout(DEADLINE_SECONDS * 3):
                await state.agree_on_key()
        except (RedisError, OSError) as error:
            raise GovlabError(
                f"Cannot use the Valkey or Redis of GOVLAB_REDIS_URL: {_cause(error)}",
                "Start it, correct the variable, or unset it to run a single process.",
            ) from None
        heartbeat = asyncio.create_task(state.keep_in_touch())
        try:
            yield state
        finally:
            heartbeat.cancel()
            await asyncio.wait([heartbeat], timeout=DEADLINE_SECONDS)


class SharedState:
    """After one failure, calls are refused at once until the heartbeat gets an answer."""

    def __init__(self, redis: Redis) -> None:
        self.signing_key = secrets.token_bytes(32)
        self.available = True
        self._redis: Any = redis  # its stubs mix the sync and async clients
        pool: Any = redis.connection_pool
        self._window = MovingWindowRateLimiter(
            RedisStorage(
                "async+redis://",
                implementation="redispy",
                key_prefix="govlab",
                connection_pool=pool,
            )
        )

    async def advance(self, login: str, link: int) -> bool:
        return int(await self._call(self._redis.eval, _ADVANCE, 1, _LOGIN + login, link)) > 0

    async def is_active(self, login: str) -> bool:
        return int(await self._call(self._redis.get, _LOGIN + login) or REVOKED) > 0

    async def count_request(self, caller: str, limit: int) -> bool | None:
        try:
            return bool(await self._call(self._window.hit, RateLimitItemPerSecond(limit), caller))
        except UnavailableError:
            return None

    async def agree_on_key(self) -> None:
        """Take the stored key, or store ours: an emptied Valkey gets the old one back."""
        ours = f"{FORMAT_VERSION}:{self.signing_key.hex()}"
        stored = await self._redis.eval(_OFFER_KEY, 1, _KEY, ours)
        if not (key := re.fullmatch(rb"%d:([0-9a-f]{64})" % FORMAT_VERSION, stored)):
            raise RedisError(f"{_KEY} is in a newer format; upgrade govlab or use another database")
        self.signing_key = bytes.fromhex(key[1].decode())

    async def keep_in_touch(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            with suppress(UnavailableError):
                await self._attempt(self.agree_on_key())
                if not self.available:
                    log.warning("Valkey is back")
                self.available = True

    async def _call(self, command: Callable[..., Awaitable[Any]], *arguments: object) -> Any:
        if not self.available:
            raise _unavailable()
        return await self._attempt(command(*arguments))

    async def _attempt(self, command: Awaitable[Any]) -> Any:
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                return await command
        except (RedisError, OSError) as error:
            if self.available:
                log.warning(
                    "Valkey is down, so logins wait and each process limits the rate alone: %s",
                    _cause(error),
                )
            self.available = False
            raise _unavailable() from None


def _unavailable() -> UnavailableError:
    return UnavailableError("The server cannot reach Valkey, where logins are kept")


def _cause(error: Exception) -> str:
    return str(error) or "it did not answer in time."
