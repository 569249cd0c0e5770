"""`make grade`: grades this repository against a server and a trace of its own.

Everything lives in a scratch folder and on a free port, so a server that is up is left alone.
Arguments are passed on to `govlab grade`.
"""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from agent.connections.children import find_program
from agent.harness import open_harness
from agent.lab.checks import LabWork
from agent.review.transcribe import transcribe
from agent.settings import Settings
from agent.tracing.read import read_trace
from govlab_common.cli import run
from govlab_common.errors import GovlabError
from internal_api.background import BackgroundServer

REPO = Path(__file__).resolve().parents[1]
QUESTION = "qual o gasto de Florianópolis em saúde em 2024 por habitante?"
CROWDS = (8, 16, 32)  # questions at once; each makes two requests, and the limit is 10 a second


def use_the_lab_s_defaults(scratch: Path) -> str:
    """The marks must not depend on the user's variables, nor reach their accounts."""
    for name in list(os.environ):
        if name.startswith(("GOVLAB_", "LANGSMITH_", "LANGCHAIN_")):
            del os.environ[name]
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    os.environ.update(GOVLAB_HOME=str(scratch), GOVLAB_PORT=str(port))
    os.chdir(scratch)  # away from any .env
    return f"http://127.0.0.1:{port}"


async def trace_through_a_429() -> Path:
    """Ask so many times at once that the server refuses some calls, and keep one such trace."""
    settings = Settings(config_dir=REPO / "config", skills_dir=REPO / "skills")
    paths: list[Path] = []
    async with open_harness(settings) as harness:
        for crowd in CROWDS:
            answers = await asyncio.gather(*(harness.ask(QUESTION) for _ in range(crowd)))
            paths = [answer.trace_path for answer in answers if answer.trace_path]
            for path in paths:
                if LabWork(transcribe(read_trace(path))).rate_limit.status == "pass":
                    return path
    if not paths:
        raise GovlabError("No trace could be written.", "Check the free space.")
    return paths[0]


def handed_in(scratch: Path) -> Path:
    """What git would hand in, so that your own ignored `.env` is not held against you."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    if not (shutil.which("git") and (REPO / ".git").exists()):
        return REPO
    listed = subprocess.run(command, cwd=REPO, capture_output=True, timeout=60, check=False)
    if listed.returncode:
        return REPO
    archive = scratch / f"{REPO.name}.zip"
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as files:
        for name in set(map(os.fsdecode, listed.stdout.split(b"\0"))):
            if (REPO / name).is_file() and not (REPO / name).is_symlink():
                files.write(REPO / name, os.fsencode(name).decode(errors="replace"))
    return archive


async def grade(scratch: Path) -> int:
    started_in = Path.cwd()
    url = use_the_lab_s_defaults(scratch)
    server = BackgroundServer()
    try:
        server.up()
        command = [find_program("govlab"), "grade"]
        command += [str(handed_in(scratch)), "--url", url, f"--rubric={REPO}/config/rubric.yaml"]
        trace = shutil.copy(await trace_through_a_429(), scratch / "trace.jsonl")
        command.append(f"--trace={trace}")
        grader = await asyncio.create_subprocess_exec(*command, *sys.argv[1:], cwd=started_in)
        return await grader.wait()
    finally:
        server.down()
        os.chdir(started_in)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with tempfile.TemporaryDirectory(prefix="govlab-grade-") as scratch:
        sys.exit(asyncio.run(grade(Path(scratch))))


if __name__ == "__main__":
    run(main)
