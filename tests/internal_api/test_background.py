"""`govlab-api up` and `down`."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import answers, free_port, run, running, wait_until


@pytest.fixture
def url(home):
    os.environ["GOVLAB_PORT"] = str(free_port())
    yield f"http://127.0.0.1:{os.environ['GOVLAB_PORT']}"
    for pid_file in home.rglob("*.pid"):
        run("govlab-api", "down", GOVLAB_HOME=pid_file.parent)


def ups_at_once(*homes):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda home: run("govlab-api", "up", GOVLAB_HOME=home), homes))


def test_up_and_down_can_be_repeated_and_run_at_once(url, home):
    (home / "secrets.py").write_text("raise SystemExit('a learner file')", encoding="utf-8")
    said = sorted(up.stdout.split(" at ")[0] for up in ups_at_once(home, home))
    assert said == ["The server is already up", "The server is up"]
    assert run("govlab-api", "up", GOVLAB_DATA="Demo").returncode == 0
    other = run("govlab-api", "up", GOVLAB_DATA="local")
    assert (other.returncode, "up with GOVLAB_DATA=demo, not local" in other.stderr) == (1, True)
    assert answers(f"{url}/healthz")
    assert run("govlab-api", "down").stdout == "The server is stopped.\n"
    assert not answers(f"{url}/healthz")
    assert run("govlab-api", "down").stdout.startswith("No server is up")


def test_of_two_homes_on_one_port_only_one_is_told_that_its_server_started(url, home):
    homes = [home / "a", home / "b"]
    ups = dict(zip(homes, ups_at_once(*homes), strict=True))
    loser, winner = sorted(homes, key=lambda home: ups[home].stdout.startswith("The server is up"))
    assert (ups[winner].returncode, ups[loser].returncode) == (0, 1)
    assert "in use" in ups[loser].stderr
    assert "another GOVLAB_HOME" in run("govlab-api", "up", GOVLAB_HOME=loser).stdout
    assert "it stays" in run("govlab-api", "down", GOVLAB_HOME=loser).stdout
    assert run("govlab-api", "down", GOVLAB_HOME=winner).stdout == "The server is stopped.\n"


def test_down_never_signals_the_new_owner_of_a_stale_pid(url, home):
    with subprocess.Popen(["sleep", "60"]) as bystander:
        pid_file = home / f"server-{os.environ['GOVLAB_PORT']}.pid"
        pid_file.write_text(str(bystander.pid), encoding="utf-8")
        assert run("govlab-api", "down").stdout.startswith("No server is up")
        assert bystander.poll() is None
        bystander.kill()


def test_up_names_a_port_that_another_program_holds(url, home):
    (home / "healthz").write_text("ok", encoding="utf-8")
    port = os.environ["GOVLAB_PORT"]
    other = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", port]
    with running(other, os.devnull, cwd=home):
        wait_until(lambda: answers(url), "the other program")
        up = run("govlab-api", "up")
    assert (up.returncode, f"Port {port} is in use by another program" in up.stderr) == (1, True)


@pytest.mark.parametrize("name", ["GOVLAB_PORT", "GOVLAB_DATA"])
def test_up_names_a_bad_variable(url, name):
    up = run("govlab-api", "up", **{name: "oito mil"})
    assert (up.returncode, name in up.stderr, "Traceback" in up.stderr) == (2, True, False)
