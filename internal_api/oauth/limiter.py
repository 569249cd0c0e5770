"""At most N data requests from a caller in any one second."""

from limits import RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from internal_api.oauth.state import State


class RateLimiter:
    def __init__(self, limit: int, state: State) -> None:
        self.limit = limit
        self._state = state
        self._rate = RateLimitItemPerSecond(limit)
        # This storage never waits. Its async twin goes to a thread and back for every request.
        self._window = MovingWindowRateLimiter(MemoryStorage())

    async def admits(self, caller: str) -> bool:
        if not self.limit:
            return True
        shared = await self._state.count_request(caller, self.limit)
        return self._window.hit(self._rate, caller) if shared is None else shared
