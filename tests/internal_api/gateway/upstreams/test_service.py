"""Replies as servers really frame them, byte for byte."""

import asyncio
import ssl
import subprocess
from contextlib import asynccontextmanager

import pytest

from internal_api.gateway.openapi.model import ArgumentError, Request
from internal_api.gateway.problems import Problem
from internal_api.gateway.upstreams.routing import DescribedRoutes
from internal_api.gateway.upstreams.service import ServiceUpstream
from tests.support.gateway import operation_of, sent

OK = b"HTTP/1.1 200 OK\r\n"
HELLO = OK + b"Content-Length: 5\r\n\r\nhello"
CLOSE = None


@asynccontextmanager
async def service(*script, tls=None):
    """Each step answers one request. CLOSE hangs up on it, as the end of the script does."""
    steps, seen = list(script), []

    async def answer(reader, writer):
        while steps and (line := await reader.readline()):
            await reader.readuntil(b"\r\n\r\n")
            seen.append((line.split()[0].decode(), writer))
            if (step := steps.pop(0)) is CLOSE:
                break
            writer.write(step)
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=tls) as server:
        url = f"{'https' if tls else 'http'}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        upstream = ServiceUpstream(url, {}, DescribedRoutes([]))

        async def send(method="GET"):
            request = Request(method, "/", "", [], b"", {})
            return (await asyncio.wait_for(upstream.send(request, "request-1"), 30)).body

        async with upstream.lifespan():
            yield send, seen


@pytest.mark.parametrize(
    "reply",
    [
        b"HTTP/1.0 200 OK\r\n\r\nhello",
        OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + HELLO,
    ],
)
async def test_a_whole_reply_in_any_framing(reply):
    async with service(reply) as (send, _):
        assert await send() == b"hello"


@pytest.mark.parametrize(
    "reply",
    [
        HELLO[:-1],
        OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n",
        OK + b"X: " + b"x" * 600_000,
        b"SSH-2.0\r\n",
    ],
    ids=["short", "no last chunk", "endless header", "not HTTP"],
)
async def test_a_broken_reply_is_never_taken_for_a_whole_one(reply):
    async with service(reply) as (send, _):
        with pytest.raises(Problem, match="reply failed"):
            await send()


async def test_what_follows_a_reply_never_reaches_the_next_caller():
    head = OK + b"Content-Length: 5\r\n\r\n"
    async with service(HELLO + head + b"stale", head, head + b"fresh") as (send, _):
        assert [await send(), await send("HEAD"), await send()] == [b"hello", b"", b"fresh"]


async def test_a_read_survives_a_connection_that_closes_and_a_write_is_not_repeated():
    async with service(HELLO, CLOSE, HELLO, CLOSE, HELLO) as (send, seen):
        assert await send() == await send() == b"hello"
        with pytest.raises(Problem, match="may have happened"):
            await send("POST")
    assert [method for method, _ in seen] == ["GET", "GET", "GET", "POST"]
    assert len({connection for _, connection in seen}) == 3


async def test_https_needs_a_certificate_that_is_trusted(tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(command.split(), cwd=tmp_path, capture_output=True, timeout=60, check=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    async with service(HELLO, tls=tls) as (send, seen):
        with pytest.raises(Problem, match="CERTIFICATE_VERIFY_FAILED"):
            await send()
        assert seen == []
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    async with service(HELLO, tls=tls) as (send, _):
        assert await send() == b"hello"


def test_a_value_may_not_make_the_path_fit_another_described_route():
    paths = ["/{kind}/purge", "/{kind}/{id}", "/items/{sku}", "/items/{id}/", "/Items/export"]
    routes, own = DescribedRoutes(("GET", path) for path in paths), operation_of("/items/{sku}")
    routes.check(own, sent(own, sku="exports"))
    for sku in ("purge", "EXPORT", "export\n"):
        with pytest.raises(ArgumentError, match="another route"):
            routes.check(own, sent(own, sku=sku))
