"""A call's timeout, which starts again each time that its server reports progress."""

import time

LONGEST_CALL_SECONDS = 3600  # for a caller with no deadline of its own


class Progress:
    def __init__(self) -> None:
        self._started = self._last_heard = time.monotonic()

    async def hear(self, progress: float, total: float | None, message: str | None) -> None:
        self._last_heard = time.monotonic()

    def left_of(self, timeout: float) -> float:
        ends = min(self._last_heard + timeout, self._started + LONGEST_CALL_SECONDS)
        return ends - time.monotonic()
