"""At most N data requests from a caller in any one second."""

import time
from collections import Counter, deque

from internal_api.gateway.oauth.state import State


class RateLimiter:
    def __init__(self, limit: int, state: State) -> None:
        self.limit = limit
        self._state = state
        self._oldest_first: deque[tuple[float, str]] = deque()
        self._counts: Counter[str] = Counter()

    async def admits(self, caller: str) -> bool:
        if not self.limit:
            return True
        shared = await self._state.count_request(caller, self.limit)
        return self._admits_here(caller) if shared is None else shared

    def _admits_here(self, caller: str) -> bool:
        """The window of `limits` in memory is swept by threads, at many times this cost."""
        now, entries, counts = time.monotonic(), self._oldest_first, self._counts
        while entries and entries[0][0] <= now - 1:
            _, old = entries.popleft()
            counts[old] -= 1
            if not counts[old]:
                del counts[old]
        if counts[caller] >= self.limit:
            return False
        counts[caller] += 1
        entries.append((now, caller))
        return True
