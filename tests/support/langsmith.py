"""A LangSmith stand-in on loopback. It decodes the SDK's real uploads, refuses those that the
service refuses, and serves the rest back."""

import io
import json
import socket
import threading
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import zstandard

API_KEY = "collector-key-7f3a91"
TENANT = "11111111-1111-4111-8111-111111111111"
PAGE_SIZE = 5
MAX_BATCH_BYTES = 20_971_520


class Refusal(Exception):
    """An HTTP status, and the text of its error."""


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs = {}
        self.received = b""  # every request's target and body, decompressed
        self.status = None  # set it to answer every request with that error
        self.key_is_an_organisation_s = False
        self.quota_is_spent = False
        self.shared = {}  # a trace's id, by the token of its link
        self.keys_sent_to_links = set()

    @property
    def env(self):
        return variables(self.url)

    def ingest(self, content_type, body):
        if self.quota_is_spent:
            raise Refusal(429, "Too many requests: Monthly unique traces usage limit exceeded")
        if len(body) > MAX_BATCH_BYTES:
            raise Refusal(413, "Request entity too large")
        form = BytesParser().parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
        batch = {}
        for part in form.get_payload():
            _, run_id, *field = part.get_param("name", header="content-disposition").split(".")
            value = json.loads(part.get_payload(decode=True))
            batch.setdefault(run_id, {}).update({field[0]: value} if field else value)
        for run in (run for run in batch.values() if "run_type" in run):
            start = datetime.fromisoformat(run["start_time"])
            if abs(datetime.now(UTC) - start) > timedelta(hours=24):
                raise Refusal(422, "start_time must be within ±24 hours of current time")
            if not run["dotted_order"].endswith(f"{start:%Y%m%dT%H%M%S%fZ}{run['id']}"):
                raise Refusal(400, "dotted_order does not match the run")
        for run_id, run in batch.items():
            self.runs.setdefault(run_id, {}).update(run)

    def served(self, trace_id):
        runs = [run for run in self.runs.values() if run["trace_id"] == trace_id]
        return [run | {"session_id": project_id(run["session_name"])} for run in reversed(runs)]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "zstd":
            body = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(body)).read()
        self.server.received += self.path.encode() + body
        try:
            status, reply = 200, self._answer(urlsplit(self.path), body)
        except Refusal as refusal:
            status, reply = refusal.args[0], {"error": refusal.args[1]}
        encoded = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    do_POST = do_GET

    def _answer(self, target, body):
        collector, path, query = self.server, target.path.strip("/"), parse_qs(target.query)
        if collector.status:
            raise Refusal(collector.status, "refused")
        match path.split("/"):
            case ["info"]:
                return {"version": "0.18.0", "instance_flags": {"zstd_compression_enabled": True}}
            case ["api", "v2", "public", token, *rest] if token in collector.shared:
                collector.keys_sent_to_links |= set(self.headers.get_all("x-api-key", ()))
                return self._public(collector.served(collector.shared[token]), rest, query, body)
            case ["api", "v2", "public", *_]:
                raise Refusal(404, "Not found")
        if self.headers.get("x-api-key") != API_KEY:
            raise Refusal(401, "Invalid token")
        if collector.key_is_an_organisation_s and self.headers.get("X-Tenant-Id") != TENANT:
            raise Refusal(403, "org_scoped_key_requires_workspace")
        return self._private(path, query, body)

    def _private(self, path, query, body):
        """The routes that are due for removal are gone already."""
        collector = self.server
        project = query.get("project_id", [None])[0]
        match path.split("/"):
            case ["runs", "multipart"]:
                collector.ingest(self.headers["Content-Type"], body)
                return {}
            case ["sessions"]:
                names = {run["session_name"] for run in collector.runs.values()}
                known = {"tenant_id": TENANT, "reference_dataset_id": None}
                names &= set(query.get("name", names))
                return [known | {"id": project_id(name), "name": name} for name in names]
            case ["api", "v2", "traces", trace_id, "runs"]:
                runs = [run for run in collector.served(trace_id) if run["session_id"] == project]
                at = int(query.get("cursor", [0])[0])
                following = str(at + PAGE_SIZE) if at + PAGE_SIZE < len(runs) else None
                page = [_selected(run, query["selects"]) for run in runs[at : at + PAGE_SIZE]]
                return {"items": page, "next_cursor": following}
            case ["api", "v2", "runs", run_id] if run := collector.runs.get(run_id):
                if project_id(run["session_name"]) == project:
                    return _selected(run, query["selects"])
        raise Refusal(404, "Not found")

    def _public(self, runs, rest, query, body):
        match rest:
            case ["runs", "query"]:
                selects = json.loads(body)["selects"]
                if {"INPUTS", "OUTPUTS"} & set(selects):
                    raise Refusal(400, "selects: only previews can be listed")
                return {"items": [_selected(run, selects) for run in runs]}
            case ["run", run_id]:
                [run] = [run for run in runs if run["id"] == run_id]
                starts = {
                    datetime.fromisoformat(t) for t in (run["start_time"], *query["start_time"])
                }
                if len(starts) == 1:
                    return _selected(run, query["selects"])
        raise Refusal(404, "Not found")

    def log_message(self, *arguments):
        pass


def project_id(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def _selected(run, selects):
    spelt = as_v2(run) | {"project_id": run.get("session_id")}
    return {name: field for name, field in spelt.items() if name.upper() in ("ID", *selects)}


def as_v2(run):
    """A run as the v2 API spells it."""
    ancestors = [part[-36:] for part in run["dotted_order"].split(".")[:-1]]
    kept = {name: field for name, field in run.items() if name != "parent_run_id"}
    return kept | {"parent_run_ids": ancestors, "run_type": run["run_type"].upper()}


def variables(url):
    return {"LANGSMITH_TRACING": "true", "LANGSMITH_API_KEY": API_KEY, "LANGSMITH_ENDPOINT": url}


@contextmanager
def running_collector():
    with Collector() as collector:
        threading.Thread(target=collector.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield collector
        finally:
            collector.shutdown()


@contextmanager
def silent_endpoint():
    """The URL of a socket that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
