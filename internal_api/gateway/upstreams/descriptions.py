"""Gets a description from a file or a URL, with the files beside it that it refers to."""

import time
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import httpx2

from govlab_common.errors import ConfigError, GovlabError
from govlab_common.textfiles import decode_text, read_text
from internal_api.gateway.openapi.document import Document, as_dict, as_list, as_text
from internal_api.gateway.openapi.model import PLACEHOLDER
from internal_api.gateway.openapi.parsing import parse_description
from internal_api.gateway.upstreams.protocol import Headers

MAX_DESCRIPTION_BYTES = 64 * 1024 * 1024
FETCH_SECONDS = 30
MAX_REDIRECTS = 3

_OTHER_HOST = "nothing is fetched from another host"


def load_file(path: Path) -> Document:
    folder = path.resolve().parent

    def parse(file: Path) -> Any:
        return parse_description(read_text(file, MAX_DESCRIPTION_BYTES), file)

    def read_other(uri: str) -> Any:
        url = urlsplit(uri)
        if url.scheme != "file" or url.netloc:
            raise GovlabError(_OTHER_HOST)
        if not (other := Path(url2pathname(url.path)).resolve()).is_relative_to(folder):
            raise GovlabError("it is outside the description's folder")
        return parse(other)

    return Document(parse(path), str(path), path.resolve().as_uri(), read_other)


def load_url(url: str, headers: Headers) -> Document:
    """Every request, with its headers, stays on the URL's origin."""
    deadline = time.monotonic() + FETCH_SECONDS

    def read(uri: str) -> Any:
        if origin_of(uri) != origin_of(url):
            raise GovlabError(_OTHER_HOST)
        text = decode_text(_fetch(uri, headers, deadline), _shown(uri))
        return parse_description(text, _shown(uri))

    return Document(read(url), _shown(url), url, read)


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


def _fetch(url: str, headers: Headers, deadline: float) -> bytes:
    remedy = "Check the URL and any --header, or save the description and give its file."
    try:
        with httpx2.Client(verify=httpx2.create_ssl_context(), trust_env=False) as http:
            request = http.build_request("GET", url, headers=headers, timeout=FETCH_SECONDS)
            for _ in range(MAX_REDIRECTS + 1):
                response = http.send(request, stream=True)
                following = response.next_request
                if following is None or origin_of(str(following.url)) != origin_of(url):
                    break
                request = following
            if not response.is_success:
                raise GovlabError(f"{_shown(url)} answered {response.status_code}.", remedy)
            return _body(response, deadline)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = str(error).rstrip(".") or type(error).__name__
        raise GovlabError(f"Cannot get {_shown(url)}: {cause}.", remedy) from None


def _body(response: httpx2.Response, deadline: float) -> bytes:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_DESCRIPTION_BYTES:
            cause = f"The description is over the limit of {MAX_DESCRIPTION_BYTES:,} bytes."
            raise ConfigError(cause, "Make it smaller.")
        if time.monotonic() > deadline:
            raise httpx2.ReadTimeout(f"it took over {FETCH_SECONDS} s")
    return bytes(body)


def _shown(url: str) -> str:
    """Less its password and query, which may be secrets."""
    return origin_of(url) + urlsplit(url).path
