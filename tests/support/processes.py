"""Runs the product's programs as real processes, on loopback."""

import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
LAB_QUESTION = "qual o gasto de Florianópolis em saúde em 2024 por habitante?"
LAB_FIGURE = {
    "ibge_code": 4205407,
    "municipio": "Florianópolis",
    "uf": "SC",
    "year": 2024,
    "function": "10",
    "stage": "liquidado",
    "amount": "571520675.12",
    "population": 576361,
    "population_year": 2024,
    "per_capita": "991.60",
    "source": "demo",
}
_OWN_PREFIXES = (
    "GOVLAB_",
    "INTERNAL_API_",
    "LANGSMITH_",
    "LANGCHAIN_",
    "OPENAI_",
    "ANTHROPIC_",
    "DEEPSEEK_",
    "GEMINI_",
    "GOOGLE_",
    "OLLAMA_",
)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


# Bound and never listening: a connection to it is refused, and no other program can take it.
_closed_socket = socket.socket()
_closed_socket.bind(("127.0.0.1", 0))
CLOSED_URL = f"http://127.0.0.1:{_closed_socket.getsockname()[1]}"


def isolated_env(home, **extra):
    """The environment less the user's settings and keys, with every outside service on loopback."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_OWN_PREFIXES)}
    return kept | {
        "GOVLAB_HOME": str(home),
        "GOVLAB_PORT": str(free_port()),
        "GOVLAB_SICONFI_URL": CLOSED_URL,
        "GOVLAB_IBGE_URL": CLOSED_URL,
        "LANGSMITH_TRACING": "false",
        "LANGSMITH_ENDPOINT": CLOSED_URL,
        "OPENAI_BASE_URL": CLOSED_URL,
        "ANTHROPIC_BASE_URL": CLOSED_URL,
        "DEEPSEEK_BASE_URL": CLOSED_URL,
        "GOOGLE_GEMINI_BASE_URL": CLOSED_URL,
        "OLLAMA_HOST": CLOSED_URL,
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        **{name: str(value) for name, value in extra.items()},
    }


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return result


def answers(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=2):
            return True
    except OSError:
        return False


@contextmanager
def running(command, log, **options):
    """A child process that is stopped on the way out."""
    with Path(log).open("ab") as output:
        process = subprocess.Popen(
            [str(part) for part in command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            **options,
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait(20)


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    home: Path
    log: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def running_server(home, *arguments, **env):
    """`govlab-api serve`, healthy. Keywords are environment variables."""
    home = Path(home)
    home.mkdir(parents=True, exist_ok=True)
    variables = isolated_env(home, **env)
    port = int(variables["GOVLAB_PORT"])
    log = home / f"server-{port}.log"
    command = [BIN / "govlab-api", "serve", *arguments]
    with running(command, log, env=variables, cwd=home) as process:
        server = Server(process, port, home, log)
        wait_until(
            lambda: process.poll() is not None or answers(f"{server.url}/healthz"), "the server"
        )
        assert process.poll() is None, log.read_text(encoding="utf-8")
        yield server


def run(program, *arguments, cwd=None, stdin="", timeout=120, **env):
    """Run `govlab` or `govlab-api`, by default in the test's home. Keywords are variables."""
    return subprocess.run(
        [BIN / program, *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in env.items()},
        cwd=cwd or os.environ["GOVLAB_HOME"],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        check=False,
    )


def official_data():
    """The folder of official files, which is not part of the project."""
    folder = Path(os.environ.get("OFFICIAL_DATA_DIR", REPO.parent / "shared" / "data"))
    if not (folder / "finbra").is_dir():
        pytest.skip("the official files are absent; set OFFICIAL_DATA_DIR to their folder")
    return folder
