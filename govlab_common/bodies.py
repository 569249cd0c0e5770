"""Reads the body of an HTTP reply, up to a limit."""

from collections.abc import AsyncIterable


async def read_at_most(chunks: AsyncIterable[bytes], max_bytes: int) -> bytes | None:
    """The whole body, or None as soon as it is over the limit."""
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > max_bytes:
            return None
    return bytes(body)
