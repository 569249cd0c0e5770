"""A loopback model server that plays a script, in the OpenAI, Anthropic and Ollama protocols."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SILENCE = object()


@dataclass
class Refusal:
    status: int
    headers: dict = field(default_factory=dict)
    message: str = "refused"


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

    def last_message(self, request_number):
        return self.requests[request_number]["messages"][-1]["content"]

    def tool_names(self, request_number):
        return {tool["function"]["name"] for tool in self.requests[request_number]["tools"]}


def _openai(text, calls):
    tool_calls = [
        {
            "id": call_id,
            "type": "function",
            "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
        }
        for call_id, name, a in calls
    ]
    message = {"role": "assistant", "content": text} | ({"tool_calls": tool_calls} if calls else {})
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {
        "id": "c",
        "object": "chat.completion",
        "model": "m",
        "choices": [choice],
        "usage": usage,
    }


def _anthropic(text, calls):
    content = [{"type": "text", "text": text}] if text else []
    content += [{"type": "tool_use", "id": i, "name": name, "input": a} for i, name, a in calls]
    usage = {"input_tokens": 100, "output_tokens": 10}
    reply = {"id": "m", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    return reply | {"content": content, "stop_reason": "tool_use" if calls else "end_turn"}


def _ollama(text, calls):
    tool_calls = [{"function": {"name": name, "arguments": a}} for _, name, a in calls]
    message = {"role": "assistant", "content": text, "tool_calls": tool_calls}
    return {"model": "m", "message": message, "done": True, "done_reason": "stop"}


_PROTOCOLS = {"/v1/chat/completions": _openai, "/v1/messages": _anthropic, "/api/chat": _ollama}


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
                self.reply(step.status, {"error": {"message": step.message}}, step.headers)
            else:
                text, calls = (step, []) if isinstance(step, str) else ("", step)
                numbered = [(f"call_{count}_{n}", *call) for n, call in enumerate(calls)]
                self.reply(200, _PROTOCOLS[self.path.partition("?")[0]](text, numbered), {})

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
