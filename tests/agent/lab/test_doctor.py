"""`govlab doctor` names the first broken link, and how to fix it."""

import os
import shutil
import sys

import pytest

from agent.lab import doctor
from tests.support.langsmith import running_collector, silent_endpoint, variables
from tests.support.processes import CLOSED_URL, REPO, answers, free_port, run, running, wait_until
from tests.support.submissions import edit

LINKS = ["configuration", "port", "server", "token", "initialize", "tools", "skill"]
LINKS += ["ripgrep", "model", "LangSmith"]
EMPTY_SERVER = "from mcp.server import MCPServer; MCPServer('empty').run()"


@pytest.fixture(autouse=True)
def project(home, lab_server, tmp_path):
    for part in ("config", "skills"):
        os.environ[f"GOVLAB_{part.upper()}_DIR"] = str(
            shutil.copytree(REPO / part, tmp_path / part)
        )
    os.environ["GOVLAB_PORT"] = str(lab_server.port)
    return tmp_path


async def examined():
    return {found.link: found async for found in doctor.Doctor().examine()}


async def assert_broken(link, *words):
    found = await examined()
    states = [one.state.replace("warning", "ok") for one in found.values()]
    after = len(LINKS) - LINKS.index(link) - 1
    assert states == ["ok"] * LINKS.index(link) + ["broken"] + ["not checked"] * after, found
    for word in words:
        assert word in f"{found[link].text} {found[link].remedy}"
    return found[link]


def use_program(project, code):
    entry = f'servers:\n  mine:\n    transport: stdio\n    command: "{sys.executable}"\n'
    (project / "config/mcp.yaml").write_text(f'{entry}    args: [-c, "{code}"]\n', encoding="utf-8")


def test_a_sound_set_up_has_no_broken_link():
    with running_collector() as collector:
        done = run("govlab", "doctor", **collector.env)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert [line.split()[1] for line in done.stdout.splitlines()[:10]] == LINKS
    assert "2 from internal-api" in done.stdout
    assert "the key is accepted" in done.stdout
    assert collector.runs == {}


def test_a_server_that_is_down_gets_make_up():
    done = run("govlab", "doctor", GOVLAB_PORT=CLOSED_URL.rpartition(":")[2])
    assert (done.returncode, done.stderr) == (1, "")
    assert "The first broken link is: server.\nStart it (the lab's: `make up`" in done.stdout


@pytest.mark.parametrize(
    ("path", "old", "new", "link", "word"),
    [
        (
            "config/mcp.yaml",
            "transport: http-sse",
            "trasnport: sse",
            "configuration",
            "'transport'",
        ),
        (
            "config/tenants.yaml",
            "default_filters",
            "filters",
            "configuration",
            "tenants.yaml, line",
        ),
        ("config/mcp.yaml", "8765}/mcp", "8765}/mpc", "server", "404"),
        ("config/mcp.yaml", "scope: gov:read", "scope: gov:raed", "token", "oauth.scope"),
        ("config/mcp.yaml", "scope: gov:read", "scope: offline_access", "initialize", "scope"),
        ("config/mcp.yaml", "client_credentials", "refresh_token", "token", "govlab login"),
        ("config/mcp.yaml", "internal-api:", "lab-api:", "skill", "lab-api_get_"),
        (
            "skills/brazilian-gov-research/SKILL.md",
            "- internal-api_get_budget",
            "- get_budget",
            "skill",
            "(to internal-api_get_budget?)",
        ),
    ],
)
async def test_a_mistake_in_a_file_breaks_its_link(project, path, old, new, link, word):
    edit(project / path, old, new)
    await assert_broken(link, word)


async def test_a_port_that_another_program_holds(project, monkeypatch):
    os.environ["GOVLAB_PORT"] = port = str(free_port())
    command = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", port]
    with running(command, os.devnull, cwd=project):
        wait_until(lambda: answers(f"http://127.0.0.1:{port}"), "the other program")
        await assert_broken("port", port, "GOVLAB_PORT")
    monkeypatch.setattr(doctor, "PROBE_SECONDS", 0.2)
    with silent_endpoint() as url:
        os.environ["GOVLAB_PORT"] = url.rpartition(":")[2]
        await assert_broken("port")


async def test_a_wrong_secret_is_named_and_not_shown():
    os.environ["GOVLAB_CLIENT_SECRET"] = "canary-wrong-secret"
    assert "canary" not in str(await assert_broken("token", "GOVLAB_CLIENT_SECRET"))


async def test_a_program_that_dies_or_has_no_tools(project):
    use_program(project, "raise SystemExit('no database')")
    await assert_broken("initialize", "no database")
    use_program(project, EMPTY_SERVER)
    await assert_broken("tools", "mine lists no tools")


async def test_what_is_only_missing_by_choice_is_a_warning(project, monkeypatch):
    edit(project / "config/mcp.yaml", "analysis-api:", "analysis-api:\n    enabled: false")
    monkeypatch.setattr(doctor, "find_ripgrep", lambda: None)
    os.environ["LANGSMITH_API_KEY"] = "canary-key"
    states = {link: one.state for link, one in (await examined()).items() if one.state != "ok"}
    assert states == dict.fromkeys(["skill", "ripgrep", "LangSmith"], "warning")


async def test_another_programs_skill_is_only_a_warning(project):
    (project / "skills/deploy").mkdir()
    text = "---\ndescription: d\nargument-hint: x\nallowed-tools: Bash internal-api_*\n---\nGo."
    (project / "skills/deploy/SKILL.md").write_text(text, encoding="utf-8")
    found = (await examined())["skill"]
    assert found.state == "warning"
    assert "SKILL.md, line 3: 'argument-hint'" in found.text and "absent: Bash." in found.text


async def test_a_ripgrep_that_does_not_work(monkeypatch):
    monkeypatch.setattr(doctor, "find_ripgrep", lambda: shutil.which("false"))
    await assert_broken("ripgrep", "get-ripgrep.sh")


async def test_a_model_that_is_unknown_or_down():
    os.environ["GOVLAB_MODEL"] = "gpt"
    assert (await assert_broken("model", "PROVIDER:MODEL")).exit_status == 2
    os.environ["GOVLAB_MODEL"] = "ollama:any"
    await assert_broken("model", "ollama")


def test_a_langsmith_that_refuses_the_key():
    with running_collector() as collector:
        done = run("govlab", "doctor", **collector.env | {"LANGSMITH_API_KEY": "canary-key"})
    assert (done.returncode, "canary" in done.stdout + done.stderr) == (1, False)
    assert "link is: LangSmith.\nCheck LANGSMITH_API_KEY" in done.stdout


def test_a_silent_langsmith_does_not_hold_the_command():
    with silent_endpoint() as url:
        done = run("govlab", "doctor", **variables(url))
    assert (done.returncode, "LangSmith did not answer in 5 s" in done.stdout) == (1, True)
