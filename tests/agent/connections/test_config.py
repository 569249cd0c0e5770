"""`mcp.yaml` as people write and save it."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.connections.config import load_mcp_config
from govlab_common.errors import ConfigError
from tests.support.processes import REPO
from tests.support.saving import WAYS_OF_SAVING

SHIPPED = (REPO / "config" / "mcp.yaml").read_text(encoding="utf-8")


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "mcp.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_mcp_config(path)

    return load


def test_the_shipped_file_follows_the_variables(load, monkeypatch):
    monkeypatch.setenv("GOVLAB_PORT", "9001")
    monkeypatch.setenv("GOVLAB_CLIENT_SECRET", "0123: #ç")
    config = load(SHIPPED)
    lab = config.servers["internal-api"]
    assert (lab.transport, lab.url) == ("sse", "http://localhost:9001/mcp")
    assert lab.oauth.client_secret.get_secret_value() == "0123: #ç"
    assert config.autostart.health_url == "http://localhost:9001/healthz"
    assert "0123" not in repr(config)


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_every_way_of_saving_gives_the_same_servers(load, way):
    text = SHIPPED.replace("lab-secret", "senha-coração")
    assert load(WAYS_OF_SAVING[way](text)) == load(text)


@pytest.mark.parametrize(
    ("written", "meant"),
    [("SSE", "sse"), ("HTTP+SSE", "sse"), ("streamable_http", "http"), ("Streamable HTTP", "http")],
)
def test_transports_as_other_clients_spell_them(load, written, meant):
    assert load(SHIPPED.replace("http-sse", written)).servers["internal-api"].transport == meant


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("version: 1", "version: 2", 2, "upgrade"),
        ("servers:", "server:", 4, "Did you mean 'servers'"),
        ("internal-api:", "api interna:", 5, "use up to 40 of"),
        ("http-sse", "websocket", 6, "write http-sse"),
        ("http-sse", "stdio", 5, "needs the key 'command'"),
        ("http-sse", "http\n    command: x", 5, "does not take the key 'command'"),
        ("url: http://", "url: ", 7, "starting with http://"),
        ("url: http://", "url: http://me:canary@", 7, "not in the URL"),
        ("${GOVLAB_PORT:-8765}/mcp", "99999/mcp", 7, "up to 65535"),
        ("${GOVLAB_PORT:-8765}/mcp", "${PORTA}/mcp", 7, "PORTA is not set"),
        ("grant_type: client_credentials", "grant_type: password", 9, "'refresh_token'"),
        ("client_secret:", "client_secert:", 12, "Did you mean 'client_secret'"),
        ("${GOVLAB_CLIENT_SECRET:-lab-secret}", "", 8, "needs a client_secret"),
        ("${GOVLAB_CLIENT_SECRET:-lab-secret}", "canary: x", 12, "unquoted colon"),
        ("gov:read", "gov: read", 13, "unquoted colon"),
        ("300", "5 min", 14, "valid number"),
        ("refresh_skew_seconds: 300", "resource: never", 14, "write false, or the URL"),
        ("http-sse", "http\n    confirm: always", 7, "'writes' or 'never'"),
        ("300", "nan", 14, "refresh_skew_seconds"),
        ("http-sse", 'http\n    headers: {X-Key: "canary\\nb"}', 7, "one line of ASCII"),
        ("health_url: http://localhost", "health_url: http://far.invalid", 30, "this machine"),
        ('"{port}"', "8765", 29, "{port}"),
    ],
)
def test_a_mistake_gets_its_line_and_fix(load, old, new, line, message):
    with pytest.raises(ConfigError) as raised:
        load(SHIPPED.replace(old, new, 1))
    assert f"mcp.yaml, line {line}:" in raised.value.cause
    assert message in str(raised.value)
    assert "canary" not in str(raised.value)


PASTED = {
    "mcpServers": {
        "example.org/My Files": {
            "command": "sh",
            "args": ["-c", "serve $PORT ${env:ROOT} ${workspaceFolder}", 2],
            "env": {"KEY": "$ROOT"},
            "cwd": "~/files",
            "autoApprove": ["read"],
            "disabled": False,
        },
        "deerflow": {
            "enabled": True,
            "type": "sse",
            "url": "http://localhost:1/mcp",
            "description": "${NOT_A_VARIABLE}",
            "command": None,
            "args": [],
            "oauth": {"enabled": True, "client_id": "c", "client_secret": "s", "audience": "api"},
        },
        "editor": {"url": "http://localhost:2/mcp", "oauth": {"clientId": "c", "callbackPort": 9}},
        "unset": {"enabled": False, "command": "x", "env": {"A": "${NOT_SET}"}},
        "odd": {"disabled": True, "type": "websocket"},
        "off": {"disabled": True, "command": "x"},
    },
    "skills": {},
}


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_servers_as_other_clients_write_them(load, indent):
    os.environ["ROOT"] = "/srv"
    config = load(json.dumps(PASTED, indent=indent))
    assert list(config.servers) == ["example-org-My-Files", "deerflow", "editor", "unset", "off"]
    files, deerflow, editor = config.enabled_servers.values()
    assert (files.transport, files.env, files.cwd) == ("stdio", {"KEY": "/srv"}, "~/files")
    assert files.args == ["-c", f"serve $PORT /srv {os.getcwd()}", "2"]  # noqa: PTH109
    assert (deerflow.transport, deerflow.oauth.audience) == ("sse", "api")
    assert (editor.transport, editor.oauth.grant_type) == ("http", "refresh_token")
    assert editor.oauth.redirect_uri == "http://localhost:9/callback"
    (warning,) = config.warnings
    assert warning.endswith("My Files.autoApprove: not used here.")


def test_pasted_servers_stand_beside_ours(load, tmp_path):
    (tmp_path / "x.env").write_text("A=1\nB=2\n")
    pasted = (
        f"mcpServers:\n  x:\n    command: x\n    envFile: {tmp_path}/x.env\n    env: {{B: 3}}\n"
    )
    config = load(SHIPPED + pasted)
    assert list(config.servers) == ["internal-api", "analysis-api", "x"]
    assert config.servers["x"].env == {"A": "1", "B": "3"}
    with pytest.raises(ConfigError, match=r"line 2: .*an entry of this name too"):
        load(pasted.replace("  x:", "  internal-api:") + SHIPPED)


@pytest.mark.parametrize(
    ("entry", "loaded", "warning"),
    [
        ({"command": "sh -c 'a b'"}, {"command": "sh", "args": ["-c", "a b"]}, None),
        ({"command": "x", "args": ["😀"], "tool_call_timeout": 90}, {"timeout_seconds": 90}, None),
        (
            {"url": "http://a/", "headers": {"X.Y": " a "}, "oauth": {}},
            {"headers": {"X.Y": "a"}},
            None,
        ),
        ({"command": "x", "env": {"A": "$NOT_SET"}}, {"env": {"A": ""}}, "NOT_SET is not set"),
        ({"command": "x", "args": ["echo ${1}"]}, {"args": ["echo ${1}"]}, "does not enclose"),
        ({"type": "ws", "url": "ws://a"}, None, "write http-sse"),
        ({"url": "${NOT_SET}"}, None, "NOT_SET is not set"),
        ({"command": "x", "envFile": "gone.env"}, None, "Cannot read gone.env"),
        ("x", None, "should hold keys and values"),
    ],
)
def test_a_pasted_entry_works_or_gets_a_warning_and_costs_no_other(load, entry, loaded, warning):
    servers = json.dumps({"odd": entry, "good": {"command": "x"}})
    config = load(f'{{\n  // mine\n  "mcpServers": {servers},\n}}')
    assert list(config.servers) == (["odd", "good"] if loaded else ["good"])
    if loaded:
        assert config.servers["odd"].model_dump(include=set(loaded)) == loaded
    if warning:
        assert "mcp.yaml, line 3: mcpServers.odd" in config.warnings[0]
        assert warning in config.warnings[0]
    else:
        assert config.warnings == []


def test_another_clients_key_under_servers_is_only_a_warning(load):
    config = load("servers:\n  s:\n    command: x\n    autoApprove: [read]\ninputs: []")
    assert (list(config.servers), "line 4" in config.warnings[0]) == (["s"], True)


@given(
    st.integers(0, len(SHIPPED)), st.integers(0, 30), st.text(":-[]{}$&*#\"' \n\té0", max_size=4)
)
def test_any_slip_of_the_hand_loads_or_is_explained(load, at, cut, typed):
    try:
        assert load(SHIPPED[:at] + typed + SHIPPED[at + cut :]).version == 1
    except ConfigError as error:
        assert "mcp.yaml, line" in error.cause


def test_comments_of_any_kind_are_passed_over_and_lines_still_count(load):
    config = load(
        '/* two\nlines */ {"mcpServers": { // mine\n'
        '\t"a": {"command": "x", /* "old", */ "args": ["a/*", "*/b //c"]}, // first\n'
        '\t"b": {"url": "http://127.0.0.1:9/mcp", "trust": true}}}'
    )
    assert config.servers["a"].args == ["a/*", "*/b //c"]
    assert config.servers["b"].url == "http://127.0.0.1:9/mcp"
    assert "line 4: mcpServers.b.trust" in config.warnings[0]


def test_an_odd_switch_costs_only_its_pasted_entry(load):
    config = load("mcpServers: {a: {command: x, enabled: maybe}, b: {command: x}}")
    assert (list(config.servers), len(config.warnings)) == (["b"], 1)
