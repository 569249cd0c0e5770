"""Loopback stand-ins for the SICONFI and IBGE APIs, built from their recorded replies."""

import copy
import hashlib
import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support import nationwide
from tests.support.processes import official_data

LONDRINA, MAUA = 4113700, 3529401
HANG = object()  # a fault: accept the request, and say nothing
CUT = object()  # a fault: close the connection halfway through the body


def recorded(name):
    text = (official_data() / "api" / name).read_text(encoding="utf-8")
    return json.loads(text, parse_float=Decimal)


def encode(reply):
    """JSON in which a Decimal is a number, digit for digit."""
    text = json.dumps(reply, default=lambda number: f"<<{number}>>")
    return re.sub(r'"<<(.*?)>>"', r"\1", text).encode()


@dataclass
class Request:
    at: float
    path: str
    query: dict
    status: int = 0


class StandIn:
    """`faults` are used up first, one a request: (status, body[, headers]), HANG or CUT."""

    base = ""

    def __init__(self):
        self.requests = []
        self.faults = []
        self.down = None  # a fault for every request
        self.gate = threading.Event()  # replies wait while it is clear
        self.gate.set()
        self.stopped = threading.Event()

    def serve(self, handler):
        url = urlsplit(handler.path)
        request = Request(time.time(), url.path.removeprefix(self.base), dict(parse_qsl(url.query)))
        self.requests.append(request)
        self.gate.wait(60)
        fault = self.faults.pop(0) if self.faults else self.down
        if fault is HANG:
            self.stopped.wait(60)
            return
        if fault in (None, CUT):
            body = encode(self.answer(request.path, request.query))
            headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()[:20]}"'}
            status = 200
            if handler.headers["If-None-Match"] == headers["ETag"]:
                status, body = 304, b""
        else:
            status, body, headers = (*fault, {})[:3]
        request.status = status
        handler.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(body[: len(body) // 2] if fault is CUT else body)


class Siconfi(StandIn):
    base = "/ords/cdwhprd/siconfi/tt"

    def __init__(self):
        super().__init__()
        self.envelope = recorded("siconfi_dca_4113700_2024_EXCERPT.json")
        self.items = {
            (LONDRINA, 2024): self.envelope["items"],
            (LONDRINA, 2014): recorded("siconfi_dca_4113700_2014_EXCERPT.json")["items"],
        }
        self.page_size = self.envelope["limit"]

    def file(self, entity, year, columns):
        """Hold a report as `nationwide.report` gives it."""
        like = self.envelope["items"][0] | {"exercicio": year, "cod_ibge": entity}
        like["anexo"] = "Anexo I-E" if year == 2013 else "DCA-Anexo I-E"
        self.items[entity, year] = [
            like | {"coluna": name, "conta": nationwide.label(code), "valor": Decimal(cents) / 100}
            for name, lines in columns.items()
            for code, cents in lines.items()
        ]

    def answer(self, path, query):
        assert path == "/dca"
        held = self.items.get((int(query["id_ente"]), int(query["an_exercicio"])), [])
        items = [item for item in held if item["anexo"] == query["no_anexo"]]
        offset = int(query.get("offset", 0))
        page = items[offset : offset + self.page_size]
        more = offset + len(page) < len(items)
        paging = {"hasMore": more, "limit": self.page_size, "offset": offset, "count": len(page)}
        # The recorded links name a host that is not ours to call, even by mistake.
        links = [link | {"href": "internal:unreachable"} for link in self.envelope["links"]]
        return {"items": page, **paging, "links": links}


class Ibge(StandIn):
    base = "/api"

    def __init__(self):
        super().__init__()
        self.tables = {table: recorded(f"ibge_{table}_3529401.json") for table in ("6579", "4714")}
        self.towns = [recorded("ibge_localidades_3529401.json")]
        self.series = {
            (table, MAUA): reply[0]["resultados"][0]["series"][0]["serie"]
            for table, reply in self.tables.items()
        }
        self.add_town(LONDRINA, "Londrina")
        self.ipca = {}

    def add_town(self, code, name, estimates=None, census=None):
        self.towns.append(self.towns[0] | {"id": code, "nome": name, "microrregiao": None})
        for table, series in (("6579", estimates), ("4714", census and {"2022": census})):
            if series:
                self.series[table, code] = {str(year): str(n) for year, n in series.items()}

    def answer(self, path, query):
        if path == "/v1/localidades/municipios":
            return self.towns
        table, variable = re.fullmatch(
            r"/v3/agregados/(\d+)/periodos/\w+/variaveis/(\d+)", path
        ).groups()
        if table == "1737":
            assert (variable, query["localidades"]) == ("2266", "N1[all]")
            reply, found = (
                [copy.deepcopy(self.tables["6579"][0]) | {"id": variable}],
                {1: self.ipca},
            )
        else:
            # The recorded Census reply also holds the area and the density: they go first.
            reply = copy.deepcopy(self.tables[table])[::-1]
            codes = map(int, re.fullmatch(r"N6\[(.+)\]", query["localidades"])[1].split(","))
            found = {
                code: self.series[table, code] for code in codes if (table, code) in self.series
            }
        reply[-1]["resultados"][0]["series"] = [
            {"localidade": {"id": str(code)}, "serie": series} for code, series in found.items()
        ]
        return reply


@contextmanager
def serving(stand_in):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                stand_in.serve(self)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        stand_in.url = f"http://127.0.0.1:{server.server_port}{stand_in.base}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield stand_in
        finally:
            stand_in.stopped.set()
            stand_in.gate.set()
            server.shutdown()
            thread.join(20)
