"""At most N data requests from a caller in any one second."""

import time
from collections import Counter, deque

from limits import RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from internal_api.oauth.state import State


class RateLimiter:
    def __init__(self, limit: int, state: State) -> None:
        self.limit = limit
        self._state = state
        self._rate = RateLimitItemPerSecond(limit)
        self._window = MovingWindowRateLimiter(_LoopStorage())

    async def admits(self, caller: str) -> bool:
        if not self.limit:
            return True
        shared = await self._state.count_request(caller, self.limit)
        return self._window.hit(self._rate, caller) if shared is None else shared


class _LoopStorage(MemoryStorage):
    """Drops old entries as it goes, for one event loop and one length of window.

    The stock storages do that in threads, at many times the cost of the check itself.
    """

    def __init__(self) -> None:
        super().__init__()
        self._oldest_first: deque[tuple[float, str]] = deque()
        self._counts: Counter[str] = Counter()

    def acquire_entry(self, key: str, limit: int, expiry: int, amount: int = 1) -> bool:
        now, entries, counts = time.monotonic(), self._oldest_first, self._counts
        while entries and entries[0][0] <= now - expiry:
            _, old = entries.popleft()
            counts[old] -= 1
            if not counts[old]:
                del counts[old]
        if counts[key] + amount > limit:
            return False
        counts[key] += amount
        entries.extend([(now, key)] * amount)
        return True
