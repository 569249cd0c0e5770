"""Asks an official API politely: one request a second, retries, and a deadline."""

import asyncio
import hashlib
import json
import math
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

import httpx2
from filelock import FileLock, Timeout
from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from govlab_common.bodies import read_at_most
from govlab_common.retries import Attempts, RetryPolicy
from govlab_common.retry_after import parse_retry_after
from internal_api.sources.protocol import SourceUnavailable

MAX_REPLY_BYTES = 16 * 1024 * 1024
INTERVAL = 1.1  # seconds: a tenth to spare, since one request may travel slower than the next
_CONNECTIONS = 3  # attempts at a host that cannot be reached


class LiveSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GOVLAB_", env_ignore_empty=True, frozen=True, str_strip_whitespace=True
    )

    siconfi_url: str = "https://apidatalake.tesouro.gov.br/ords/cdwhprd/siconfi/tt"
    ibge_url: str = "https://servicodados.ibge.gov.br/api"
    live_deadline: float = Field(default=20, gt=0, le=600)
    live_max_age: float = Field(default=7 * 86400, ge=0, allow_inf_nan=False)

    @field_validator("siconfi_url", "ibge_url")
    @classmethod
    def _a_base(cls, value: str) -> str:
        url = urlsplit(value)
        # The URL is cited beside every figure, so it can hold no secret.
        has_more = url.query or url.fragment or "@" in url.netloc or re.search(r"\s", value)
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or has_more:
            raise ValueError("give an http or https URL, with no password and no query")
        return value.rstrip("/").removesuffix("/dca")


class Download(NamedTuple):
    url: str
    body: bytes
    etag: str | None

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.body).hexdigest()

    def json(self, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
        """Money arrives as JSON numbers, which must never pass through a float."""
        return json.loads(self.body, parse_float=Decimal, object_hook=object_hook)


class Pace:
    """Spaces requests out, across every process that shares the store."""

    def __init__(self, path: Path, interval: float) -> None:
        self._path = path
        self.interval = interval
        self._queue = asyncio.Lock()

    async def wait(self) -> None:
        async with self._queue:
            while pause := self._take_turn():  # noqa: ASYNC110 (other processes set no event)
                await asyncio.sleep(pause)

    def _take_turn(self) -> float:
        """Zero, or how long to wait before trying again."""
        self._path.parent.mkdir(exist_ok=True)
        with suppress(Timeout), FileLock(f"{self._path}.lock", timeout=0):
            with suppress(FileNotFoundError, ValueError):
                passed = time.time() - float(self._path.read_text(encoding="ascii"))
                if 0 <= passed < self.interval:
                    return self.interval - passed
            self._path.write_text(repr(time.time()), encoding="ascii")
            return 0
        return 0.01


class Api:
    def __init__(
        self, name: str, base: str, http: httpx2.AsyncClient, pace: Pace, deadline: float
    ) -> None:
        self.name = name
        self._base = base
        self._http = http
        self.pace = pace
        self.deadline = deadline
        self._policy = RetryPolicy(deadline, deadline, first_wait=pace.interval, longest_wait=3)

    async def get(
        self, path: str, query: dict[str, Any], etag: str | None, until: float
    ) -> Download | None:
        """None if `etag` still holds. `until` is the deadline, on the event loop's clock."""
        parameters = urlencode(query, quote_via=quote, safe="[],")
        url = f"{self._base}{path}?{parameters}".removesuffix("?")
        failure = self.failure("is asked once a second, and the queue is too long")
        attempts = Attempts(self._policy)
        with suppress(TimeoutError):
            async with asyncio.timeout_at(until):
                await self.pace.wait()
                failure = self.failure(f"did not answer within {self.deadline:g} s")
                while True:
                    try:
                        return await self._request(url, etag)
                    except _Transient as transient:
                        failure = transient.failure
                        pause = attempts.next_wait(failure.retry_after)
                        hopeless = transient.unreachable and attempts.failures >= _CONNECTIONS
                    if hopeless or pause is None:
                        break
                    await asyncio.sleep(pause)
                    await self.pace.wait()
        raise failure

    def failure(self, what: str, status: int = 503, wait: int | None = None) -> SourceUnavailable:
        remedy = "This says nothing about the figure. Try again later, or import the official file."
        return SourceUnavailable(f"The {self.name} API {what}.", remedy, status, wait)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A reply of the wrong shape is the publisher's fault, and never an absence of data."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            detail = str(error)[:200] if type(error) is ValueError else "not the expected JSON"
            raise self.failure(f"sent an unusable reply ({detail})", 502) from None

    async def _request(self, url: str, etag: str | None) -> Download | None:
        headers = {"If-None-Match": etag} if etag else {}
        try:
            async with self._http.stream("GET", url, headers=headers) as response:
                if response.status_code == 304 and etag:
                    return None
                self._check_status(response)
                body = await read_at_most(response.aiter_bytes(), MAX_REPLY_BYTES)
        except httpx2.RequestError as error:
            failure = self.failure(f"could not be reached ({type(error).__name__})")
            raise _Transient(failure, unreachable=True) from None
        if body is None:
            raise self.failure(f"sent over {MAX_REPLY_BYTES >> 20} MB", 502)
        tag = response.headers.get("ETag", "")
        return Download(url, body, tag if re.fullmatch("[ -~]{1,200}", tag) else None)

    def _check_status(self, response: httpx2.Response) -> None:
        status = response.status_code
        if status == 429 or status >= 500:
            headers = response.headers
            asked = parse_retry_after(headers.get("Retry-After"), headers.get("Date"))
            wait = None if asked is None else math.ceil(asked)
            ours = 503 if status in (429, 503) else 502
            raise _Transient(self.failure(f"keeps answering HTTP {status}", ours, wait))
        if status != 200:
            # Redirects too: SICONFI's own links name a host inside its network.
            raise self.failure(f"answered HTTP {status}", 502)


class _Transient(Exception):
    def __init__(self, failure: SourceUnavailable, unreachable: bool = False) -> None:
        self.failure = failure
        self.unreachable = unreachable
