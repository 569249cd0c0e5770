"""An API's reply as a tool's result: JSON, text, an image, nothing, or an error."""

import base64
import json
import math
import re
import zlib
from contextlib import suppress
from decimal import Decimal
from http.client import responses
from typing import Any

from pydantic_core import from_json, to_json

from govlab_common.cutting import compact, fit, start_of
from govlab_common.retry_after import parse_retry_after
from govlab_common.textfiles import decode
from internal_api.gateway.openapi.document import Json
from internal_api.gateway.secrets import Secrets
from internal_api.gateway.upstreams.protocol import MAX_REPLY_BYTES, Reply

MAX_IMAGE_BYTES = 4 * 1024 * 1024
MAX_ERROR_TEXT = 1000

_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # those that models take
_PAGING = re.compile(
    rb"^(location|link|content-range|retry-after)$|\b(total|next|cursor|continuation|paginat)"
)
_LIMITS = re.compile(rb"rate-?limit")
_MARKUP = re.compile(r"<(script|style)\b.*?(</\1>|\Z)|<[^<>]*>", re.DOTALL | re.IGNORECASE)
_CHARSET = re.compile(r'charset="?([\w-]+)', re.IGNORECASE)
_NOT_JSON = object()


def result_of(reply: Reply, room: int, secrets: Secrets) -> Json:
    """`room` is the characters that a reply may take. Notes follow it in blocks of their own."""
    reply = _decompressed(reply)
    media_type = reply.header(b"content-type").partition(";")[0].strip().lower()
    if not 200 <= reply.status < 300:
        text = secrets.hide(_text_of(reply, media_type) or "").strip()
        if media_type == "text/html":  # a proxy's page has its cause far behind its styles
            text = " ".join(_MARKUP.sub(" ", text).split())
        limits = _notes(reply, _LIMITS, secrets) if reply.status in (403, 429) else []
        return _result([_block(_error_text(reply, text, room, secrets)), *limits], failed=True)
    notes = _notes(reply, _PAGING, secrets)
    if not reply.body:
        return _result([_block(f"{_status_line(reply)}, with an empty reply."), *notes])
    if media_type in _IMAGES and len(reply.body) <= MAX_IMAGE_BYTES:
        data = base64.b64encode(reply.body).decode()
        if secrets.hide(data) == data:
            return _result([{"type": "image", "data": data, "mimeType": media_type}, *notes])
    if (decoded := _text_of(reply, media_type)) is None:
        size = f"{'' if reply.is_whole else 'over '}{len(reply.body):,} bytes"
        notice = (
            f"The reply is a file of {size} ({media_type[:80] or 'no type'}), and is not shown."
        )
        return _result([_block(secrets.hide(notice)), *notes])
    text = secrets.hide(decoded)
    if len(text) > room or not reply.is_whole:
        text, notice = _shortened(text, room, reply.is_whole)
        if notice:
            # With no structured content, which a client could read and miss the notice.
            return _result([_block(text), _block(notice), *notes])
    value = _parsed(text)
    if value is _NOT_JSON and media_type.endswith(("/json", "+json")):
        notes.insert(0, _block("The reply is not valid JSON, so it may have broken off."))
    result = _result([_block(text), *notes])
    if isinstance(value, dict):
        with suppress(ValueError):  # half a character, or nested too deep to be sent
            to_json(value)
            result["structuredContent"] = value
    return result


def json_result(value: Json) -> Json:
    return _result([_block(compact(value))]) | {"structuredContent": value}


def _decompressed(reply: Reply) -> Reply:
    """Some servers compress whatever they are asked."""
    coding = reply.header(b"content-encoding").lower()
    if not reply.body or coding not in ("gzip", "x-gzip", "deflate", "br", "zstd"):
        return reply
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either kind, by its first bytes
    try:
        body = inflater.decompress(reply.body, MAX_REPLY_BYTES)
    except zlib.error:
        cause = f"The API answered {_status_line(reply)}, in {coding} that cannot be read."
        return Reply(502 if reply.status < 300 else reply.status, reply.headers, cause.encode())
    return Reply(reply.status, reply.headers, body, is_whole=inflater.eof)


def _result(content: list[Json], failed: bool = False) -> Json:
    return {"content": content, "isError": failed, "resultType": "complete"}


def _block(text: str) -> Json:
    return {
        "type": "text",
        "text": text if text.isascii() else text.encode(errors="replace").decode(),
    }


def _notes(reply: Reply, names: re.Pattern[bytes], secrets: Secrets) -> list[Json]:
    lines = (b"%s: %s" % header for header in reply.headers.items() if names.search(header[0]))
    return [_block(secrets.hide(line.decode("latin-1"))[:MAX_ERROR_TEXT]) for line in lines][:8]


def _text_of(reply: Reply, media_type: str) -> str | None:
    """None for bytes that are no text."""
    charset = _CHARSET.search(reply.header(b"content-type"))
    is_text = media_type.startswith("text/") or media_type.endswith(("json", "xml", "yaml"))
    is_file = media_type == "application/pdf" or b"\0" in reply.body[:2000]
    if is_file and not (is_text or charset):
        return None
    errors = "strict" if reply.is_whole else "replace"
    with suppress(UnicodeError, LookupError):
        return reply.body.decode(charset[1] if charset else "utf-8", errors).removeprefix("\ufeff")
    return decode(reply.body) if is_text or charset else None


def _exact(digits: str) -> float | str:
    """A number that a float would change stays as its digits, in a string."""
    number = float(digits)
    is_kept = len(digits) < 16 or Decimal(repr(number)) == Decimal(digits)
    return number if is_kept and math.isfinite(number) else digits


_DECODER = json.JSONDecoder(parse_float=_exact, parse_constant=str)


def _parsed(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, ArithmeticError, RecursionError):
        return _NOT_JSON


def _shortened(text: str, room: int, is_whole: bool) -> tuple[str, str]:
    """The text within its room, and the notice, which is empty if only white space went."""
    value = _parsed(text) if is_whole else _parsed_start(text, room)
    cuts: list[str] = []
    try:
        shown = "" if value is _NOT_JSON else compact(fit(value, room, cuts))
    except RecursionError:
        value = _NOT_JSON
    if value is _NOT_JSON:
        line_end = text.rfind("\n", room // 2, room)  # CSV and JSON lines keep their rows whole
        shown = text[: line_end + 1] or start_of(text, room)
    if not is_whole:
        cuts = [f"this is its start, and it has over {MAX_REPLY_BYTES:,} bytes"]
    elif value is _NOT_JSON:
        cuts = [f"these are the first {len(shown)} of {len(text)} characters"]
    told = "; ".join(cuts[:5]) + ("; and more" if cuts[5:] else "")
    advice = "Do not count or add up what is shown: ask for less, by a filter or a page."
    return shown, f"The reply was cut (truncated): {told}. {advice}" if cuts else ""


def _parsed_start(text: str, room: int) -> Any:
    """Far more than will be shown, so that the value that the end falls in is dropped."""
    try:
        return from_json(text[: room * 8], allow_partial="trailing-strings", allow_inf_nan=False)
    except (ValueError, TypeError):
        return _NOT_JSON


def _error_text(reply: Reply, text: str, room: int, secrets: Secrets) -> str:
    """The API's problem, with the status and the wait that HTTP gives outside the body."""
    problem = _parsed(text)
    cuts: list[str] = []
    try:
        problem = fit(problem, room, cuts) if isinstance(problem, dict) else None
    except RecursionError:
        problem = None
    if problem is None:
        problem = {"detail": fit(text, MAX_ERROR_TEXT, cuts, "$.detail")} if text else {}
    if cuts:
        problem["cut"] = cuts[:5]
    if str(problem.get("status", reply.status)) != str(reply.status):
        problem["api_status"] = problem["status"]
    problem["status"] = reply.status
    if location := reply.header(b"location"):
        problem["location"] = secrets.hide(location)[:MAX_ERROR_TEXT]
    if location and reply.status < 400:
        problem["detail"] = "The API redirects to `location`, and no redirect is followed."
    problem.setdefault("detail", f"The API answered {_status_line(reply)}.")
    if reply.status == 401:
        problem["remedy"] = "The gateway's own key for the API is missing or wrong: see --header."
    if (wait := parse_retry_after(reply.header(b"retry-after"), reply.header(b"date"))) is not None:
        problem["retry_after"] = math.ceil(wait)
    return compact(problem)


def _status_line(reply: Reply) -> str:
    return f"{reply.status} {responses.get(reply.status, '')}".strip()
