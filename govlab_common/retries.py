"""How long to wait before another attempt, and when to give up."""

import math
import random
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class RetryPolicy:
    """Seconds. Both deadlines count from the first failure, and cut no attempt short."""

    rate_limit_deadline: float = 30
    fault_deadline: float = 10
    first_wait: float = 0.2
    longest_wait: float = 2
    max_attempts: float = math.inf

    def deadline(self, rate_limited: bool) -> float:
        return self.rate_limit_deadline if rate_limited else self.fault_deadline


class Attempts:
    """The attempts at one thing. The caller does the waiting."""

    def __init__(self, policy: RetryPolicy) -> None:
        self.policy = policy
        self.failures = 0
        self.seconds_spent = 0.0
        self._first_failure = 0.0

    def next_wait(self, retry_after: float | None, *, rate_limited: bool = False) -> float | None:
        """Count a failure. The seconds to wait, or None if it is time to give up."""
        policy = self.policy
        self._first_failure = self._first_failure or time.monotonic()
        self.seconds_spent = time.monotonic() - self._first_failure
        pause = min(policy.first_wait * 2.0 ** min(self.failures, 16), policy.longest_wait)
        self.failures += 1
        least = max(retry_after or 0, pause / 2)
        is_too_late = self.seconds_spent + least > policy.deadline(rate_limited)
        if is_too_late or self.failures >= policy.max_attempts:
            return None
        # Jitter only adds: callers that were refused together must not return together, or early.
        return least + random.uniform(0, pause / 2)
