"""Mends `\\ud83d` on its own, which a server writes when it cuts a text inside an emoji.

The SDK would refuse the whole message, so this is done to the bytes on their way to it.
"""

import codecs
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx2

from agent.connections.network import MAX_REPLY_BYTES, is_event_stream, too_large

MENDED_UTF8 = "govlab_mended_utf8"  # an encoding: the SDK's only way into what a child prints
TOO_LARGE = "govlab_too_large"
_ESCAPE = re.compile(
    rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>\\ud[89a-f][0-9a-f]{2})", re.I
)


class LineMender(codecs.IncrementalDecoder):
    """Gives whole lines only, since an escape may be split between two chunks."""

    def __init__(self, errors: str = "replace") -> None:
        super().__init__(errors)
        self._held = bytearray()

    def decode(self, input: Any, final: bool = False) -> str:
        searched = len(self._held)
        self._held += input
        last_break = max(self._held.rfind(b"\n", searched), self._held.rfind(b"\r", searched))
        end = len(self._held) if final else last_break + 1
        lines = bytes(self._held[:end])
        del self._held[:end]
        if len(self._held) > MAX_REPLY_BYTES:
            self._held.clear()
            return self._in_place_of_too_much()
        if b"\\ud" in lines or b"\\uD" in lines:
            lines = _ESCAPE.sub(lambda found: rb"\ufffd" if found["half"] else found[0], lines)
        return lines.decode("utf-8-sig", "replace")  # .NET starts a stream with a byte order mark

    def _in_place_of_too_much(self) -> str:
        raise too_large("A server")


class _ChildsLines(LineMender):
    def _in_place_of_too_much(self) -> str:
        """The SDK would take an exception for the child's exit. A junk line reaches the session."""
        return f"{TOO_LARGE}\n"


class _MendedEvents(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        mender = LineMender()
        async for chunk in self._response.aiter_bytes():
            yield mender.decode(chunk).encode()

    async def aclose(self) -> None:
        await self._response.aclose()


def with_whole_characters(response: httpx2.Response) -> httpx2.Response:
    headers = response.headers.copy()
    for outdated in ("content-encoding", "content-length"):
        headers.pop(outdated, None)
    if response.is_success and is_event_stream(response):
        return httpx2.Response(
            response.status_code, headers=headers, stream=_MendedEvents(response)
        )
    content = LineMender().decode(response.content, final=True).encode()
    return httpx2.Response(response.status_code, headers=headers, content=content)


def _find_codec(name: str) -> codecs.CodecInfo | None:
    if name != MENDED_UTF8:
        return None
    utf8 = codecs.lookup("utf-8")
    return codecs.CodecInfo(utf8.encode, utf8.decode, incrementaldecoder=_ChildsLines, name=name)


codecs.register(_find_codec)
