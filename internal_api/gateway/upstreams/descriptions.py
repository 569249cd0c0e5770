"""Gets a description from a file or a URL, with the files beside it that it refers to."""
# ruff: noqa: ASYNC240 (nothing is served yet, so a file may block)

import asyncio
from collections.abc import Awaitable, Callable
from os.path import realpath
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import httpx2

from govlab_common.bodies import read_at_most
from govlab_common.errors import ConfigError, GovlabError
from govlab_common.textfiles import decode_text, read_text
from internal_api.gateway.openapi.document import Document, as_dict, as_list, as_text
from internal_api.gateway.openapi.model import PLACEHOLDER
from internal_api.gateway.openapi.parsing import parse_description
from internal_api.gateway.upstreams.protocol import Headers

MAX_DESCRIPTION_BYTES = 64 * 1024 * 1024
FETCH_SECONDS = 30
MAX_REDIRECTS = 3

_FILES_AT_ONCE = 8
_OTHER_HOST = "nothing is fetched from another host"


async def load_file(name: str | Path) -> Document:
    path = Path(name).expanduser()
    real = Path(realpath(path))  # `resolve` would raise on a loop of links

    def parse(file: Path) -> Any:
        return parse_description(read_text(file, MAX_DESCRIPTION_BYTES), file)

    async def read(uri: str) -> Any:
        url = urlsplit(uri)
        if url.scheme != "file" or url.netloc:
            raise GovlabError(_OTHER_HOST)
        if not (other := Path(realpath(url2pathname(url.path)))).is_relative_to(real.parent):
            raise GovlabError("it is outside the description's folder")
        return parse(other)

    return await _with_its_files(Document(parse(path), str(path), real.as_uri()), read)


async def load_url(url: str, headers: Headers) -> Document:
    """Every request, with its headers, stays on the URL's origin."""
    deadline = asyncio.get_running_loop().time() + FETCH_SECONDS
    remedy = "Check the URL and any --header, or save the description and give its file."

    async def read(uri: str) -> Any:
        if origin_of(uri) != origin_of(url):
            raise GovlabError(_OTHER_HOST)
        try:
            async with asyncio.timeout_at(deadline), turns:
                body = await _fetch(http, uri)
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
            late = isinstance(error, TimeoutError)
            cause = f"it took over {FETCH_SECONDS} s" if late else str(error) or repr(error)
            raise GovlabError(f"Cannot get {_shown(uri)}: {cause.rstrip('.')}.", remedy) from None
        return parse_description(decode_text(body, _shown(uri)), _shown(uri))

    turns, tls = asyncio.Semaphore(_FILES_AT_ONCE), httpx2.create_ssl_context()
    async with httpx2.AsyncClient(
        headers=headers, timeout=None, verify=tls, trust_env=False
    ) as http:
        return await _with_its_files(Document(await read(url), _shown(url), url), read)


async def _with_its_files(document: Document, read: Callable[[str], Awaitable[Any]]) -> Document:
    """All are read now, so that no call has to wait for one."""
    known = {document.uri}

    async def add(other: str) -> None:
        try:
            follow(document.add(other, await read(other)))
        except (GovlabError, ValueError) as error:
            document.unread[other] = error.args[0]

    def follow(others: set[str]) -> None:
        for other in others - known:
            known.add(other)
            tasks.create_task(add(other))

    async with asyncio.TaskGroup() as tasks:
        follow(document.add(document.uri, document.root))
    return document


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


def upstream_url(document: Document, upstream: str, description_url: str) -> str:
    """The description may give the base path, and never the host."""
    if upstream and urlsplit(upstream).path:
        return upstream
    server = as_dict(next(iter(as_list(document.root.get("servers"))), None))
    variables = as_dict(server.get("variables"))
    written = PLACEHOLDER.sub(
        lambda found: str(as_dict(variables.get(found[1])).get("default", "")),
        as_text(document.root.get("basePath") if document.is_swagger else server.get("url")),
    )
    _, is_absolute, rest = written.partition("//")
    if upstream and is_absolute:  # that server's whole URL is what --upstream replaces
        return upstream
    path = rest.partition("/")[2] if is_absolute else written.removeprefix(".")
    base_path = quote(path.strip("/"), safe="/%:@")
    return f"{upstream or origin_of(description_url)}/{base_path}".rstrip("/")


async def _fetch(http: httpx2.AsyncClient, url: str) -> bytes:
    target = httpx2.URL(url)
    for _ in range(MAX_REDIRECTS + 1):
        async with http.stream("GET", target) as response:
            if response.is_success:
                body = await read_at_most(response.aiter_bytes(), MAX_DESCRIPTION_BYTES)
                if body is None:
                    cause = f"{_shown(url)} is over the limit of {MAX_DESCRIPTION_BYTES:,} bytes."
                    raise ConfigError(cause, "Make it smaller.")
                return body
        following = response.next_request
        if following is None or origin_of(str(following.url)) != origin_of(url):
            break
        target = following.url
    raise httpx2.HTTPError(f"it answered {response.status_code}")


def _shown(url: str) -> str:
    """Less its password and query, which may be secrets."""
    return origin_of(url) + urlsplit(url).path
