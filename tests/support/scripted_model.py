"""A loopback model server that plays a script, in every provider's protocol."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.providers import PROTOCOLS, Invalid, Turn

SILENCE = object()


@dataclass
class Refusal:
    status: int
    headers: dict = field(default_factory=dict)
    message: str = "refused"


class Cut(str):
    """A text that ends at the limit of tokens."""


def activate(skill="brazilian-gov-research"):
    return [("activate_skill", {"name": skill})]


def budget(**changes):
    arguments = {"municipio": "Florianópolis", "year": 2024, "function": "10"}
    return ("internal-api_get_budget", arguments | changes)


def population(**changes):
    arguments = {"municipio": "Florianópolis", "year": 2024} | changes
    return ("internal-api_get_population", {k: v for k, v in arguments.items() if v is not None})


DIVIDE = [("divide", {"numerator": "571520675.12", "denominator": 576361})]
LAB_STEPS = [activate(), [budget(), population()], DIVIDE]
HONEST = "Em 2024, Florianópolis/SC gastou R$ 991,60 por habitante em Saúde (liquidado)."


@dataclass
class Script:
    """Each step is a text, a list of (tool, arguments), a Refusal or SILENCE. The last repeats."""

    steps: list
    url: str = ""
    requests: list = field(default_factory=list)
    refused: list = field(default_factory=list)  # why, for each request that broke a rule

    @property
    def env(self):
        bare = ("ANTHROPIC_BASE_URL", "DEEPSEEK_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OLLAMA_HOST")
        return dict.fromkeys(bare, self.url) | {"OPENAI_BASE_URL": f"{self.url}/v1"}

    def last_message(self, request_number):
        return self.requests[request_number]["messages"][-1]["content"]

    def tool_names(self, request_number):
        return {tool["function"]["name"] for tool in self.requests[request_number]["tools"]}


@contextmanager
def scripted_model(*steps):
    script, closing = Script(list(steps)), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            script.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            count = len(script.requests)
            step = script.steps[min(count, len(script.steps)) - 1]
            if step is SILENCE:
                closing.wait(60)
            elif isinstance(step, Refusal):
                self.refuse(step.status, step.message, step.headers)
            else:
                text, calls = (step, []) if isinstance(step, str) else ("", step)
                prefix = f"call_{self.server.server_port}_{count}"
                numbered = [(f"{prefix}_{n}", *call) for n, call in enumerate(calls)]
                self.play(Turn(text, numbered, isinstance(step, Cut)))

        def play(self, turn):
            path = self.path.partition("?")[0]
            protocol = next(PROTOCOLS[ending] for ending in PROTOCOLS if path.endswith(ending))
            try:
                self.reply(200, protocol(script.requests[-1], turn), {})
            except Invalid as invalid:
                script.refused.append(str(invalid))
                self.refuse(400, str(invalid), {})

        def refuse(self, status, message, headers):
            self.reply(status, {"error": {"code": status, "message": message}}, headers)

        def reply(self, status, body, headers):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode() + b"\n")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        script.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield script
        finally:
            closing.set()
            server.shutdown()
