import pytest

from govlab_common.retries import Attempts, RetryPolicy


def test_waits_double_up_to_the_longest_and_end_with_the_attempts():
    attempts = Attempts(RetryPolicy(first_wait=1, longest_wait=4, max_attempts=5))
    for pause in (1, 2, 4, 4):
        assert pause / 2 <= attempts.next_wait(None) <= pause
    assert attempts.next_wait(None) is None


@pytest.mark.parametrize(("rate_limited", "limit"), [(True, 30), (False, 10)])
def test_a_wait_that_is_asked_for_is_never_cut_short(rate_limited, limit):
    assert Attempts(RetryPolicy()).next_wait(limit - 1, rate_limited=rate_limited) >= limit - 1
    assert Attempts(RetryPolicy()).next_wait(limit + 1, rate_limited=rate_limited) is None
