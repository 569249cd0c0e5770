"""A LangSmith stand-in on loopback. It decodes the SDK's real uploads, and serves them back."""

import io
import json
import socket
import threading
from contextlib import contextmanager
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import zstandard

API_KEY = "collector-key-7f3a91"
TENANT = "11111111-1111-4111-8111-111111111111"
PROJECT = "22222222-2222-4222-8222-222222222222"
PAGE_SIZE = 5


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs = {}
        self.received = b""  # every request's target and body, decompressed
        self.status = None  # set it to answer every request with that error
        self.only_v2 = False

    @property
    def env(self):
        return variables(self.url)

    def ingest(self, content_type, body):
        form = BytesParser().parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
        for part in form.get_payload():
            _, run_id, *field = part.get_param("name", header="content-disposition").split(".")
            value = json.loads(part.get_payload(decode=True))
            self.runs.setdefault(run_id, {}).update({field[0]: value} if field else value)

    def served(self, trace_id):
        runs = [run for run in self.runs.values() if run["trace_id"] == trace_id]
        return [run | {"session_id": PROJECT} for run in reversed(runs)]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "zstd":
            body = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(body)).read()
        self.server.received += self.path.encode() + body
        if self.server.status or self.headers.get("x-api-key") != API_KEY:
            status, reply = self.server.status or 401, {"detail": "refused"}
        else:
            reply = self._answer(urlsplit(self.path), body)
            status = 404 if reply is None else 200
        encoded = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    do_POST = do_GET

    def _answer(self, target, body):
        collector = self.server
        match target.path.strip("/").split("/"):
            case ["info"]:
                flags = {"ch_query_enabled": not collector.only_v2, "sdb_query_enabled": True}
                flags["zstd_compression_enabled"] = True
                return {"version": "0.18.0", "instance_flags": flags}
            case ["runs", "multipart"]:
                collector.ingest(self.headers["Content-Type"], body)
                return {}
            case ["sessions"]:
                name = parse_qs(target.query)["name"][0]
                project = {"id": PROJECT, "tenant_id": TENANT, "reference_dataset_id": None}
                exists = any(run["session_name"] == name for run in collector.runs.values())
                return [project] if exists else []
            case ["runs", "query"] if not collector.only_v2:
                query = json.loads(body)
                runs, at = collector.served(query["trace"]), int(query.get("cursor", 0))
                following = str(at + PAGE_SIZE) if at + PAGE_SIZE < len(runs) else None
                return {"runs": runs[at : at + PAGE_SIZE], "cursors": {"next": following}}
            case ["runs", run_id] if run_id in collector.runs and not collector.only_v2:
                return collector.runs[run_id] | {"session_id": PROJECT}
            case ["api", "v2", "traces", trace_id, "runs"]:
                return {"items": [as_v2(run) for run in collector.served(trace_id)]}
        return None

    def log_message(self, *arguments):
        pass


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
