"""How long to wait before another attempt, and when to give up."""

import asyncio
import logging
import random
import time
from dataclasses import dataclass

from agent.connections.faults import Fault
from agent.tracing.record import step

log = logging.getLogger("govlab")


@dataclass(frozen=True)
class RetryPolicy:
    """Seconds. Both deadlines count from the first failure."""

    rate_limit_deadline: float = 30
    fault_deadline: float = 10
    first_wait: float = 0.2
    longest_wait: float = 2


class Backoff:
    """The attempts at one thing."""

    def __init__(self, what: str, policy: RetryPolicy) -> None:
        self._what = what
        self._policy = policy
        self._failures = 0
        self._first_failure = 0.0

    async def wait(self, fault: Fault) -> None:
        """Wait, as a run of the trace. If the wait would pass the deadline, raise at once."""
        policy = self._policy
        self._failures += 1
        self._first_failure = self._first_failure or time.monotonic()
        spent = time.monotonic() - self._first_failure
        deadline = policy.rate_limit_deadline if fault.status == 429 else policy.fault_deadline
        pause = min(policy.first_wait * 2 ** min(self._failures - 1, 16), policy.longest_wait)
        # Jitter only adds: callers that were refused together must not return together, or early.
        least = max(fault.retry_after or 0, pause / 2)
        seconds = least + random.uniform(0, pause / 2)
        if spent + least > deadline:
            raise self._give_up(fault, spent, deadline) from None

        reason = f"HTTP {fault.status}" if fault.status else "a lost connection"
        log.info("%s: %s; trying again in about %.0f s", self._what, reason, max(seconds, 1))
        inputs = {"seconds": round(seconds, 3), "reason": str(fault.status or "lost connection")}
        facts = {"attempt": self._failures, "retry_after": fault.retry_after, "cause": fault.cause}
        with step(
            f"wait {seconds:.2f} s after {reason}", inputs=inputs, metadata=facts, kind="wait"
        ):
            await asyncio.sleep(seconds)

    def _give_up(self, fault: Fault, spent: float, deadline: float) -> Fault:
        if (fault.retry_after or 0) > deadline:
            why = f"It asks for a wait of {fault.retry_after:.0f} s; the limit is {deadline:g} s."
        else:
            why = f"Gave up after {self._failures} attempts in {spent:.0f} s."
        return Fault(f"{fault.cause} {why}", fault.remedy, status=fault.status)
