import os
import subprocess

import pytest

from agent.graph import ToolRequest, tool_caller
from agent.settings import Settings
from agent.skills import load_skills
from agent.tools.custom import load_extensions
from agent.tools.local import local_tools
from agent.tools.tenants import enrich
from govlab_common.errors import ConfigError
from tests.support.processes import REPO, run
from tests.support.saving import WAYS_OF_SAVING

TENANTS = """tenants:
  são-josé:
    default_filters:
      uf: SC
      nota: ação
  none: {}
"""
WORD_COUNT = '''
from langchain_core.tools import tool

@tool
def word_count(text: str) -> int:
    """Count the words of a text."""
    return len(text.split())

@tool
def grep(text: str) -> str:
    """Its name is taken."""
    return text

def plain(): ...

@tool
def stuck() -> str:
    """Never return."""
    __import__("time").sleep(600)

@tool
def quits() -> str:
    """End as a script does."""
    raise SystemExit("no file")
'''


@pytest.fixture
def config(tmp_path):
    (tmp_path / "tenants.yaml").write_text(TENANTS, encoding="utf-8")
    (tmp_path / "mine.py").write_text(WORD_COUNT, encoding="utf-8")
    return tmp_path


def tools_of(config):
    settings = Settings(config_dir=config, workspace=config)
    built_in = {tool.name: tool for tool in local_tools(settings)}
    return built_in | {tool.name: tool for tool in load_extensions(config, set(built_in)).tools}


async def call(config, name, **arguments):
    return await tool_caller([])(ToolRequest("1", name, arguments, tools_of(config)[name]))


def test_the_docstring_is_the_schema(config):
    tool = tools_of(config)["enrich_query_with_config"]
    assert tool.description == "Append a tenant's default filters to a query."
    assert list(tool.args) == ["query", "tenant_id"]
    assert tool.args["tenant_id"]["description"] == "A tenant's name in tenants.yaml."


async def test_a_tenant_s_filters_are_appended_once(config):
    reply = await call(config, "enrich_query_with_config", query="gasto?", tenant_id="São-José")
    assert reply.text == "gasto?\n\n[default_filters] uf=SC; nota=ação"
    assert enrich(reply.text, "são-josé", config) == reply.text
    assert enrich("gasto?", "none", config) == "gasto?"


async def test_an_unknown_tenant_gets_the_known_ones(config):
    reply = await call(config, "enrich_query_with_config", query="q", tenant_id="x")
    assert (reply.status, "são-josé, none" in reply.text) == ("error", True)
    with pytest.raises(ConfigError, match="no tenant 'x'"):
        enrich("q", "x", config)


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_tenants_load_as_people_save_them(config, way):
    (config / "tenants.yaml").write_bytes(WAYS_OF_SAVING[way](TENANTS))
    assert enrich("q", "são-josé", config).endswith("uf=SC; nota=ação")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TENANTS.replace("default_filters", "default_filter"), r"(?s)line 3.*'default_filters'"),
        (TENANTS.replace("SC", "SC; stage=pago"), "line 4.*semicolon"),
        (TENANTS.replace("SC", "${NO_SUCH_UF}"), "line 4.*NO_SUCH_UF"),
        (f"version: 2\n{TENANTS}", "line 1.*upgrade"),
    ],
)
def test_a_broken_tenants_file_gets_its_line(config, text, message):
    (config / "tenants.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(ConfigError, match=message):
        enrich("q", "none", config)


async def test_the_file_tools_work_through_the_graph_s_path(config):
    assert (await call(config, "grep", pattern="uf:")).text == "tenants.yaml:4:      uf: SC"
    assert (await call(config, "glob", pattern="*.py")).text == "mine.py"
    assert (await call(config, "read_file", path="tenants.yaml", end_line=1)).text == "1:tenants:"
    assert (await call(config, "read_file", path="../x")).status == "error"
    assert "output_mode" in (await call(config, "grep", pattern="a", output_mode="all")).text


def test_accents_in_patterns_and_paths_survive_an_ascii_locale(tmp_path, lab_server):
    (tmp_path / "saúde").mkdir()
    (tmp_path / "saúde/ação.md").write_text("Florianópolis\n", encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = '{"pattern": "nóp", "path": "saúde", "glob": "aç*"}'
    done = run(
        *("govlab", "tools", "call", "grep", arguments),
        **ascii_only | {"GOVLAB_PORT": lab_server.port, "GOVLAB_WORKSPACE": tmp_path},
    )
    assert done.stdout.strip() == "saúde/ação.md:1:Florianópolis", done.stderr


@pytest.mark.parametrize("use", ["mine.py:word_count", "mine:word_count"])
async def test_a_user_adds_a_tool_by_configuration(config, use):
    (config / "tools.yaml").write_text(f"tools:\n  - use: {use}\n", encoding="utf-8")
    assert (await call(config, "word_count", text="um dois três")).text == "3"
    assert tools_of(config)["word_count"].metadata == {"always": True}


@pytest.mark.parametrize(
    ("use", "message"),
    [
        ("absent.py:x", "no file absent.py"),
        ("no_such_module:x", "No module named"),
        ("mine.py:plain", "@tool"),
        ("mine.py:grep", "second tool named grep"),
        ("mine.py", "line 2.*FILE.py:NAME"),
        ("broken.py:x", "broken.py, line 2: ZeroDivisionError"),
    ],
)
def test_a_tool_that_cannot_load_gets_its_cause(config, use, message):
    (config / "broken.py").write_text("\n1 / 0\n", encoding="utf-8")
    (config / "tools.yaml").write_text(f"tools:\n  - use: {use}\n", encoding="utf-8")
    with pytest.raises(ConfigError, match=message):
        tools_of(config)


async def test_a_tool_that_hangs_or_exits_costs_only_its_call(config):
    (config / "tools.yaml").write_text("tools: [use: mine.py:stuck, use: mine.py:quits]")
    assert (await call(config, "quits")).text == "The tool exited: no file"
    (config / "mcp.yaml").write_text("servers: {}")
    env = {"GOVLAB_CONFIG_DIR": config, "GOVLAB_QUESTION_TIMEOUT": 0.2}
    done = run("govlab", "tools", "call", "stuck", "{}", timeout=60, **env)
    assert (done.returncode, "within the limit of 0.2 s" in done.stderr) == (1, True)


def test_the_shipped_skill_and_configuration_agree():
    skill = load_skills(REPO / "skills")["workspace-search"]
    assert set(skill.allowed_tools) == set(tools_of(REPO / "config")) - {"enrich_query_with_config"}
    assert enrich("q", "santa-catarina", REPO / "config").endswith("uf=SC")


def test_fetching_ripgrep_fails_with_a_note_where_nothing_offers_it(tmp_path):
    for name in ("rg", "apt-get", "micromamba"):
        (tmp_path / name).write_text("#!/bin/sh\nexit 1\n", encoding="utf-8")
        (tmp_path / name).chmod(0o755)
    done = subprocess.run(
        [REPO / "scripts/get-ripgrep.sh", tmp_path / "bin"],
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        encoding="utf-8",
        timeout=60,
    )
    assert (done.returncode, "Python search" in done.stderr) == (1, True)
    assert not (tmp_path / "bin/rg").exists()
