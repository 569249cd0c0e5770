"""Runs each fetch once for all who need it, keeps what it brings, and remembers when."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Sequence
from typing import Any, NamedTuple

from internal_api.sources.official.reader import LocalSource
from internal_api.sources.official.writer import Writer, now, writing
from internal_api.sources.protocol import SourceUnavailable

STALE_WAIT = 3  # seconds that a caller waits for a revalidation, with the old figure at hand
_REST = 60  # seconds before a failed revalidation is tried again
_WRITE_PATIENCE = 10

logger = logging.getLogger("govlab.live")


class Fetched(NamedTuple):
    keep: Callable[[Writer], None]
    url: str
    etag: str | None


# Takes the last ETag and a deadline. Gives None if nothing has changed.
Fetch = Callable[[str | None, float], Awaitable[Fetched | None]]


class Fetches:
    """A subject is what one request is about, such as `filing/4205407/2024`."""

    def __init__(self, local: LocalSource, deadline: float) -> None:
        self._local = local
        self._deadline = deadline
        self._running: dict[Hashable, asyncio.Task[None]] = {}
        self._resting_until: dict[Hashable, float] = {}

    async def close(self) -> None:
        tasks = list(self._running.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def age(self, subject: str) -> float:
        """Seconds since the publisher last answered, or infinity."""
        rows = self._local.query("SELECT checked_at FROM fetches WHERE subject = ?", subject)
        return abs(time.time() - rows[0][0]) if rows else float("inf")

    def shared(
        self, key: Hashable, work: Callable[[], Coroutine[Any, Any, None]]
    ) -> asyncio.Task[None]:
        """One task for a key. It outlives a caller who leaves, so that its result is kept."""
        if key not in self._running:
            self._running[key] = asyncio.create_task(work())
            self._running[key].add_done_callback(lambda task: self._finished(key, task))
        return self._running[key]

    async def run(self, subjects: Sequence[str], fetch: Fetch) -> None:
        """Raises SourceUnavailable if the publisher does not answer."""
        await asyncio.shield(self.shared(tuple(subjects), lambda: self._fetch(subjects, fetch)))
        self._local.refresh()

    async def revalidate(self, subject: str, fetch: Fetch) -> bool:
        """For what can be served as it is. False if the publisher did not confirm it in time."""
        if self.rests(subject):
            return False
        try:
            await asyncio.wait_for(self.run([subject], fetch), STALE_WAIT)
        except (SourceUnavailable, TimeoutError):
            self.rest(subject)
            return False
        return True

    def rest(self, key: Hashable) -> None:
        self._resting_until[key] = time.monotonic() + _REST

    def rests(self, key: Hashable) -> bool:
        """Whether a revalidation failed too recently to be tried again."""
        return time.monotonic() < self._resting_until.get(key, 0)

    def _finished(self, key: Hashable, task: asyncio.Task[None]) -> None:
        del self._running[key]
        if not task.cancelled() and (error := task.exception()):
            logger.warning("%s", error.cause if isinstance(error, SourceUnavailable) else error)

    async def _fetch(self, subjects: Sequence[str], fetch: Fetch) -> None:
        sql = "SELECT etag FROM fetches WHERE subject = ?"
        known = self._local.query(sql, subjects[0]) if len(subjects) == 1 else []
        until = asyncio.get_running_loop().time() + self._deadline
        try:
            fetched = await fetch(known[0][0] if known else None, until)
            await asyncio.to_thread(self._keep, subjects, fetched)
        except OSError as error:
            cause = f"Cannot write to {self._local.path.parent}: {error.strerror}."
            raise SourceUnavailable(cause, "Check the free space and the permissions.") from None
        for subject in subjects:
            self._resting_until.pop(subject, None)

    def _keep(self, subjects: Sequence[str], fetched: Fetched | None) -> None:
        with writing(self._local.path, _WRITE_PATIENCE) as writer:
            if fetched is None:
                sql = "UPDATE fetches SET checked_at = ? WHERE subject = ?"
                writer.db.execute(sql, (time.time(), subjects[0]))
            else:
                fetched.keep(writer)
                rows = [(subject, fetched.url, fetched.etag, time.time()) for subject in subjects]
                writer.db.executemany("REPLACE INTO fetches VALUES (?, ?, ?, ?)", rows)
            writer.db.execute(
                "UPDATE sources SET retrieved_at = ? WHERE fetched"
                " AND reference = (SELECT url FROM fetches WHERE subject = ?)",
                (now(), subjects[0]),
            )
