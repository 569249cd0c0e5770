"""The last release, installed from this repository's history, and a way to run any version."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.processes import REPO, answers, running, wait_until
from tests.support.programs import CACHE, INSTALL_SECONDS, uv

COMMIT = "7ba452b"


def installed_release():
    """The release's files, with its own lock installed in `.venv`."""
    git = ["git", "-C", REPO]
    lookup = [*git, "cat-file", "-e", f"{COMMIT}^{{commit}}"]
    if not shutil.which("git") or subprocess.run(lookup, capture_output=True).returncode:
        pytest.skip(f"the history, with the release {COMMIT}, is absent: git fetch --unshallow")
    folder = CACHE / f"govlab-{COMMIT}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock"), timeout=INSTALL_SECONDS):
        if not (folder / "installed.txt").exists():
            shutil.rmtree(folder, ignore_errors=True)
            archive = folder.with_suffix(".zip")
            subprocess.run([*git, "archive", "-o", archive, COMMIT], check=True)
            shutil.unpack_archive(archive, folder)
            archive.unlink()
            subprocess.run(
                [
                    uv(),
                    "sync",
                    "-q",
                    "--frozen",
                    "--no-dev",
                    "--no-editable",
                    "--python",
                    sys.executable,
                ],
                cwd=folder,
                env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(folder / ".venv")},
                check=True,
                timeout=INSTALL_SECONDS,
            )
            (folder / "installed.txt").touch()
    return folder


@dataclass
class Version:
    """One version's programs, run in a user's folder."""

    source: Path
    bin: Path
    folder: Path
    env: dict

    def run(self, program, *arguments, status=(0,), stdin="", **env):
        """The standard output of a command, which must end with one of these statuses."""
        done = subprocess.run(
            [self.bin / program, *arguments],
            cwd=self.folder,
            env=self.env | env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode in status, f"{done.args}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    @contextmanager
    def started(self, program, *arguments, **env):
        """A command in the background: its process, and the file that has its output."""
        log = self.folder / f"{program}.log"
        command = [self.bin / program, *arguments]
        with running(command, log, cwd=self.folder, env=self.env | env) as process:
            yield process, log

    @contextmanager
    def serving(self, *command, **env):
        url = f"http://localhost:{(self.env | env)['GOVLAB_PORT']}"
        with self.started(*command, **env) as (process, log):
            wait_until(lambda: process.poll() is not None or answers(f"{url}/healthz"), url)
            assert process.poll() is None, log.read_text(encoding="utf-8")
            yield url
