"""Blocking work that its caller may stop waiting for."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def on_daemon_thread(work: Callable[[], T]) -> Future[T]:
    """An executor's thread, as in `asyncio.to_thread`, would hold up the exit while it hangs."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()  # so that a caller who gives up does not cancel it

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome
