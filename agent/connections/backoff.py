"""The wait before another attempt at a server, as the log and the trace show it."""

import asyncio
import logging

from agent.connections.faults import Fault
from agent.tracing.record import step
from govlab_common.retries import Attempts

log = logging.getLogger("govlab")


async def back_off(what: str, fault: Fault, attempts: Attempts) -> None:
    """If the wait would pass the deadline, raise at once."""
    seconds = attempts.next_wait(fault.retry_after, rate_limited=fault.status == 429)
    if seconds is None:
        raise _giving_up(fault, attempts) from None
    reason = f"HTTP {fault.status}" if fault.status else "a lost connection"
    log.info("%s: %s; trying again in about %.0f s", what, reason, max(seconds, 1))
    inputs = {"seconds": round(seconds, 3), "reason": str(fault.status or "lost connection")}
    facts = {"attempt": attempts.failures, "retry_after": fault.retry_after, "cause": fault.cause}
    with step(f"wait {seconds:.2f} s after {reason}", inputs=inputs, metadata=facts, kind="wait"):
        await asyncio.sleep(seconds)


def _giving_up(fault: Fault, attempts: Attempts) -> Fault:
    deadline = attempts.policy.deadline(rate_limited=fault.status == 429)
    if (fault.retry_after or 0) > deadline:
        why = f"It asks for a wait of {fault.retry_after:.0f} s; the limit is {deadline:g} s."
    else:
        why = f"Gave up after {attempts.failures} attempts in {attempts.seconds_spent:.0f} s."
    return Fault(f"{fault.cause} {why}", fault.remedy, status=fault.status)
