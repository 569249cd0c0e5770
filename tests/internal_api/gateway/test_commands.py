"""`serve` and `inspect` with an API of one's own: the options, and what goes wrong with them."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
import venv
from contextlib import closing

import pytest

from benchmarks.wire import LEGACY, Session, fetch_token
from govlab_common.errors import GovlabError
from internal_api.gateway.options import read_options
from internal_api.gateway.own_api import describe, plan_of
from internal_api.gateway.upstreams.app import import_app
from tests.support.oauth import within_one_second
from tests.support.processes import (
    CLOSED_URL,
    REPO,
    answers,
    isolated_env,
    run,
    running,
    running_server,
    wait_until,
)
from tests.support.programs import uv
from tests.support.scripted_model import activate, scripted_model
from tests.support.serving import LAB_AMOUNT, LAB_ARGUMENTS, amount, fetch, problem, session

ORDERS = REPO / "tests/support/orders_api.py"


def test_from_a_wheel_one_command_serves_an_app_in_another_folder(tmp_path):
    build = [uv(), "build", "--quiet", "--wheel", "--out-dir", tmp_path]
    subprocess.run(build, cwd=REPO, timeout=150, check=True)
    venv.create(tmp_path / "env", symlinks=True)
    install = [uv(), "pip", "install", "--quiet", "--no-deps", "--python", tmp_path / "env"]
    subprocess.run([*install, *tmp_path.glob("*.whl")], cwd=tmp_path, timeout=150, check=True)
    # Our dependencies, and not the checkout: a folder named in a .pth has its own .pth unread.
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    (tmp_path / "shop").mkdir()
    shutil.copy(ORDERS, tmp_path / "shop/main.py")
    env = isolated_env(tmp_path, PYTHONPATH="")
    command = [tmp_path / "env/bin/govlab-api", "serve", "--app", "main:app"]
    with running(command, tmp_path / "log", env=env, cwd=tmp_path / "shop"):
        port = int(env["GOVLAB_PORT"])
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/healthz"), "the server")
        with closing(Session(port, "/mcp", LEGACY, fetch_token(port))) as client:
            results = within_one_second(
                lambda: [client.call("get_item", sku="A-100") for _ in range(11)]
            )
            client.start("tools/call", {"name": "clear_orders"})
            assert "Unknown tool" in client.response()["error"]["message"]
    assert results[9]["structuredContent"]["units"] == 7
    assert problem(results[10])["status"] == 429
    assert "closing the warehouse" in (tmp_path / "log").read_text(encoding="utf-8")


def test_what_an_app_prints_stays_off_the_stdio_wire():
    hello = {
        "protocolVersion": LEGACY,
        "capabilities": {},
        "clientInfo": {"name": "", "version": ""},
    }
    messages = [
        {"id": 0, "method": "initialize", "params": hello},
        {"id": 1, "method": "tools/call", "params": {"name": "clear_orders"}},
    ]
    lines = "".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n" for message in messages)
    done = run("govlab-api", "serve", "--stdio", "--writes", "--app", f"{ORDERS}:app", stdin=lines)
    _, cleared = map(json.loads, done.stdout.splitlines())
    assert not cleared["result"]["isError"] and "closing the warehouse" in done.stderr


def test_inspect_says_what_is_served_what_is_not_and_how_to_connect():
    shown = run("govlab-api", "inspect", "--app", f"{ORDERS}:app", "--name", "Shop_1").stdout
    assert "Shop_1, at /mcp: 6 operations, as 6 tools in " in shown
    assert "Skipped, since it writes, and --writes is off (5):\n  add_order," in shown
    assert "scope: Shop_1:read\n" in shown
    skill = shown.partition("Save as skills/shop-1/SKILL.md:\n\n")[2]
    assert skill.startswith("---\nname: shop-1\n") and "  - Shop_1_get_item\n" in skill
    assert "--header" not in shown


KEYED_APP = """
from fastapi import Depends, FastAPI
from fastapi.security import APIKeyHeader

app = FastAPI(dependencies=[Depends(APIKeyHeader(name="X-Key"))])
app.get("/pay", operation_id="pay")(lambda: {"salary_cents": 14583335})
"""


def test_an_api_that_wants_a_key_and_counts_in_cents(home):
    (home / "keyed.py").write_text(KEYED_APP, encoding="utf-8")
    options = ["--app", f"{home / 'keyed.py'}:app"]
    assert "no --header gives one" in run("govlab-api", "inspect", *options).stdout
    options += ["--header", "X-Key: a-long-key"]
    steps = [("api_pay", {})], [("divide", {"numerator": 14583335, "denominator": 100})]
    with (
        running_server(home, *options) as server,
        scripted_model(activate("api"), *steps, "It is $145,833.35.") as script,
    ):
        shown = run("govlab-api", "inspect", *options, GOVLAB_PORT=server.port).stdout
        assert "no --header" not in shown
        for name, text in re.findall(r"Save as ([\w/.]+).*\n\n((?:(?!Save as).*\n)+)", shown):
            (home / name).parent.mkdir(parents=True)
            (home / name).write_text(text, encoding="utf-8")
        done = run("govlab", "ask", "--model=openai:m", "Pay?", OPENAI_BASE_URL=f"{script.url}/v1")
    assert done.stdout == "It is $145,833.35.\n", done.stderr


def test_the_lab_is_a_service_like_any_other(lab_server, home):
    with (
        running_server(home, "--openapi", f"{lab_server.url}/openapi.json") as server,
        session(server, LEGACY) as client,
    ):
        named = LAB_ARGUMENTS | {"municipio": "Florianópolis/SC"}
        assert amount(client.call("get_budget", **named)) == LAB_AMOUNT


def test_workers_serve_a_service_that_is_down_and_say_so(home):
    (home / "api.yaml").write_text("openapi: 3.0.0\npaths: {/a: {get: {}}}", encoding="utf-8")
    options = ["--openapi", "api.yaml", "--upstream", CLOSED_URL, "--workers", 2]
    with running_server(home, *options, GOVLAB_RATE_LIMIT=0) as server:
        assert fetch(server, "/readyz").status == 503
        with session(server, LEGACY) as client:
            assert problem(client.call("get_a"))["code"] == "upstream_unreachable"


SELF_MADE_APP = """
import asyncio, contextlib, logging.config, fastapi

def set_up_logs():
    plain = {"class": "logging.StreamHandler"}
    logging.config.dictConfig({"version": 1, "handlers": {"a": plain}, "root": {"handlers": ["a"]}})

@contextlib.asynccontextmanager
async def lifespan(_):
    yield set_up_logs()

asyncio.run(asyncio.to_thread(set_up_logs))
app = fastapi.FastAPI(lifespan=lifespan)

@app.get("/", operation_id="fail")
def fail(request: fastapi.Request):
    logging.warning("got %s", request.headers["x-key"])
    raise ValueError(request.headers["x-key"])
"""


def test_an_app_in_a_package_with_our_name_is_told_so(tmp_path):
    (tmp_path / "internal_api").mkdir()
    with pytest.raises(GovlabError, match="has the name of one that govlab runs on"):
        import_app("internal_api.main:app", tmp_path)


def test_an_app_may_run_a_loop_as_it_is_imported_and_its_logging_leaks_no_key(home):
    (home / "main.py").write_text(SELF_MADE_APP, encoding="utf-8")
    with (
        running_server(home, "--app", "main:app", "--header", "X-Key: canary") as server,
        session(server, LEGACY) as client,
    ):
        assert problem(client.call("fail"))["status"] == 500
    log = server.log.read_text(encoding="utf-8")
    assert "got [redacted]" in log and "ValueError: [redacted]" in log and "canary" not in log


def test_an_app_that_fails_to_start_stops_the_command_with_its_cause(home):
    code = "from fastapi import FastAPI\napp = FastAPI(lifespan=lambda _: 1 / 0)\napp.get('/')(dir)"
    (home / "main.py").write_text(code.replace("dir", "lambda: 1"), encoding="utf-8")
    done = run("govlab-api", "serve", "--app", "main:app")
    assert done.returncode == 1
    assert "ZeroDivisionError" in done.stderr and "error: The app failed to start" in done.stderr


@pytest.mark.parametrize(
    "headers",
    ["header: 'X-Key: ${KEY}'", "header:\n  - X-Key: $KEY", "headers:\n  X-Key: ${KEY}"],
)
def test_a_file_holds_the_same_options_and_a_flag_wins(tmp_path, headers):
    os.environ.update(KEY="canary", UP="http://up")
    text = f"openapi: a.json\nupstream: ${{UP}}/\nname: one\ninclude: x\nexclude:\n{headers}\n"
    (tmp_path / "gateway.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    options, _ = read_options({"name": "two"}, tmp_path / "gateway.yaml")
    assert (options.name, options.include, options.upstream) == ("two", ["x"], "http://up")
    assert options.openapi == str(tmp_path / "a.json")
    assert options.read_headers()[0] == {b"x-key": b"canary"}


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ({"writes": True}, "--app MODULE:ATTRIBUTE"),
        ({"app": "a:b", "openapi": "c"}, "either"),
        ({"app": "a:b", "upstream": CLOSED_URL}, "no --upstream"),
        ({"app": "main"}, "as in main:app"),
        ({"app": "absent_module:app"}, "No module named 'absent_module'"),
        ({"app": "json:loads"}, "not a FastAPI app"),
        ({"app": "a:b", "name": "my api"}, "--name"),
        ({"app": "a:b", "tools": "some"}, "--tools"),
        ({"app": "a:b", "header": ["canary"]}, "has no name"),
        ({"app": "a:b", "header": ["A: ${UNSET}"]}, "UNSET is not set"),
        ({"app": "a:b", "header": ["A: Bearer ${EMPTY}"]}, "empty value"),
        ({"app": "a:b", "header": ["A: canary\nB: 1"]}, "a line of ASCII"),
        ({"openapi": "a.json"}, "needs --upstream"),
        ({"openapi": "absent.json", "upstream": CLOSED_URL}, "absent.json"),
        ({"openapi": "a.json", "upstream": "http://me:canary@localhost"}, "no password"),
        ({"openapi": f"{CLOSED_URL}/a.json?key=canary"}, "Cannot get"),
    ],
)
async def test_a_wrong_option_is_named_and_no_secret_is_quoted(flags, advice, monkeypatch):
    os.environ["EMPTY"] = ""
    monkeypatch.syspath_prepend(REPO)  # so that what the import adds to the path is undone
    with pytest.raises(GovlabError, match=advice) as failure:
        options = read_options(flags, None)
        plan_of(*options)
        await describe(*options)
    assert "canary" not in str(failure.value)
