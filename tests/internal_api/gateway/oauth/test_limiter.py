from types import SimpleNamespace
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from internal_api.gateway.oauth.limiter import RateLimiter
from internal_api.gateway.oauth.state import LocalState

REQUESTS = st.lists(st.tuples(st.sampled_from([0, 0.125, 0.5, 1]), st.sampled_from("ab")))


@given(limit=st.integers(0, 3), requests=REQUESTS)
async def test_a_request_passes_unless_its_caller_has_used_up_the_last_second(
    home, limit, requests
):
    state = LocalState(home / "oauth.sqlite3")
    state.close()
    limiter, now, passed = RateLimiter(limit, state), 0, []
    with patch("internal_api.gateway.oauth.limiter.time", SimpleNamespace(monotonic=lambda: now)):
        for pause, caller in requests:
            now += pause
            recent = sum(who == caller and now - when < 1 for when, who in passed)
            expected = limit == 0 or recent < limit
            assert await limiter.admits(caller) == expected
            passed += [(now, caller)] * expected
