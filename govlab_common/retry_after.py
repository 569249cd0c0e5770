"""HTTP's `Retry-After`, in both its forms."""

import re
import time
from datetime import UTC
from email.utils import parsedate_to_datetime


def parse_retry_after(value: object, now: str | None = None) -> float | None:
    """Seconds to wait, from a number or an HTTP date. `now` is the date on the server's clock."""
    text = str(value).strip()
    if re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", text):
        return float(text)
    then = _timestamp(text)
    return None if then is None else max(0.0, then - (_timestamp(now or "") or time.time()))


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError, IndexError):
        return None
