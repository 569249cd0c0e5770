"""A real Gitea on loopback, with one user. It needs `git` on the PATH."""

import os
import pwd
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import answers, free_port, running, wait_until
from tests.support.programs import program

USER = "tester"
_SETTINGS = """
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = warn
"""


@dataclass
class Gitea:
    url: str
    token: str


@contextmanager
def running_gitea():
    # Gitea refuses to run as root, and its stand-in cannot enter pytest's folders or our cache.
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    with tempfile.TemporaryDirectory(prefix="govlab-gitea-") as name:
        folder, port = Path(name), free_port()
        shutil.copy(program("gitea"), folder)
        (folder / "app.ini").write_text(_SETTINGS.format(port=port), encoding="utf-8")
        for path in (folder, folder / "app.ini"):
            os.chown(path, user.pw_uid, -1)
        env = {"HOME": name, "USER": user.pw_name, "PATH": os.environ["PATH"]}
        options = {"user": user.pw_uid, "cwd": folder, "env": env}
        gitea = [folder / "gitea", "--work-path", folder, "--config", folder / "app.ini"]

        def command(*arguments):
            done = subprocess.run(
                [*gitea, *arguments], capture_output=True, text=True, timeout=120, **options
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        command("migrate")
        account = ["--email", "tester@example.org", "--random-password"]
        account += ["--must-change-password=false"]
        command("admin", "user", "create", "--username", USER, *account)
        token = command("admin", "user", "generate-access-token", "--username", USER, "--raw")
        url, log = f"http://127.0.0.1:{port}", folder / "gitea.log"
        with running([*gitea, "web"], log, **options) as process:
            wait_until(lambda: process.poll() is not None or answers(f"{url}/api/healthz"), "Gitea")
            assert process.poll() is None, log.read_text(encoding="utf-8")
            yield Gitea(url, token.split()[-1])
