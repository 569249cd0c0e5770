"""What was written against the release keeps working, and what it stored opens whole.

The release fills a user's folder. Then each version gets that folder and goes through the same
uses. Today's must give all that the release gives, and may give more.
"""

import csv
import json
import re
import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest

from tests.support.processes import BIN, LAB_QUESTION, REPO, free_port, isolated_env, wait_until
from tests.support.release import Version, installed_release

pytestmark = pytest.mark.timeout(900)  # the first run installs the release

# These must be there, but their values are wording, or differ from one run to the next.
FREE = {
    *("answer", "text", "detail", "title", "description", "error_description", "trace"),
    *("access_token", "request_id", "duration_ms", "time", "version", "data"),
}
OWN_TOOL = '''
from langchain_core.tools import tool

@tool
def word_count(text: str) -> int:
    """Count the words of a text."""
    return len(text.split())
'''
OFFICIAL_FILES = """
from tests.support.nationwide import write_estimates, write_finbra
write_estimates("estimates.csv", [2023, 2024], 30)
for year in (2023, 2024):
    write_finbra(f"{year}.csv", year, 30)
rates = {2023: "0,377", 2024: "0,394"}
months = [f"01/{month:02}/{year};{rates[year]}" for year in rates for month in range(1, 13)]
open("ipca.csv", "w").write("\\n".join(["data;valor", *months]))
"""
DATA_PATHS = [
    "/budget/florianopolis/2024",
    "/budget/Belém/PA/2023?function=saude",
    "/population/Floripa?year=2023&uf=SC",
    "/analysis/ranking?year=2024&function=10&per_capita=true&capitals=true&focus=Floripa",
    "/analysis/series/Recife?start_year=2022&end_year=2024&function=12&base_year=2024",
    "/analysis/share/Natal/2024?function=10&stage=pago",
    "/analysis/municipalities?query=sao&limit=5",
    "/budget/Florianopolos/2024",
    "/budget/Recife/2015",
    "/budget/Recife/2024?function=nada",
    "/budget/Recife/ontem",
]
TOOL_CALLS = [
    ("/mcp", "get_budget", {"municipio": "Recife", "year": 2024, "function": "10"}),
    ("/mcp", "get_population", {"municipio": "Bom Jesus"}),
    ("/analysis/mcp", "get_share", {"municipio": "Natal", "year": 2024, "function": "12"}),
]


@dataclass
class Stored:
    """What a user of the release has, besides the files."""

    official_port: str
    token: str
    trace: dict
    conversation: str


@dataclass
class User:
    version: Version
    stored: Stored
    demo: httpx2.Client
    official: httpx2.Client

    def govlab(self, *arguments, **options):
        return self.version.run("govlab", *arguments, **options)

    def read(self, path):
        return (self.version.folder / path).read_text(encoding="utf-8-sig")

    def table(self, path):
        return list(csv.DictReader(self.read(path).splitlines(), delimiter=";"))


def lost(old, new, at=""):
    """Each place where `new` lacks or changes something of `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{at}/{key} is gone" for key in old if key not in new]
        kept = [key for key in old if key in new and key not in FREE]
        return gone + [loss for key in kept for loss in lost(old[key], new[key], f"{at}/{key}")]
    if isinstance(old, list) and isinstance(new, list) and new:
        nearest = (min((lost(item, other, f"{at}[]") for other in new), key=len) for item in old)
        return [loss for losses in nearest for loss in losses]
    return [] if old == new else [f"{at} was {old!r:.200}, and is {new!r:.200}"]


def fields(value):
    """The names in a value, for results that a later version may correct."""
    if isinstance(value, list):
        return [fields(item) for item in value if isinstance(item, dict)]
    return {key: fields(item) for key, item in value.items()} if isinstance(value, dict) else None


def client(url):
    return httpx2.Client(base_url=url, trust_env=False, timeout=30)


def replies(server, paths):
    got = {path: server.get(path) for path in paths}
    return {
        path: {"status": reply.status_code, "type": reply.headers["content-type"], **reply.json()}
        for path, reply in got.items()
    }


def new_token(server):
    form = {"grant_type": "client_credentials"}
    return server.post("/oauth/token", data=form, auth=("lab-client", "lab-secret")).json()


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def write_configuration(release):
    folder = release.folder
    for name in ("config", "skills"):
        shutil.copytree(release.source / name, folder / name)
    (folder / "config/my_tools.py").write_text(OWN_TOOL, encoding="utf-8")
    with (folder / "config/tools.yaml").open("a", encoding="utf-8") as tools:
        tools.write("  - use: my_tools.py:word_count\n")
    entries = (folder / "config/mcp.yaml").read_text(encoding="utf-8")
    with_login = shutil.copytree(folder / "config", folder / "login-config") / "mcp.yaml"
    with_login.write_text(entries.replace("client_credentials", "refresh_token", 1), "utf-8")
    demo = (release.source / "internal_api/data/demo.json").read_text(encoding="utf-8")
    (folder / "demo.json").write_text(demo.replace("576361", "500000"), encoding="utf-8")


def log_in(release, port):
    """With an access token that expires at once, so that using the login needs its renewal."""
    login = ("govlab", "login", "internal-api", "--no-browser")
    with (
        release.serving("govlab-api", "serve", GOVLAB_PORT=port, GOVLAB_TOKEN_TTL="1"),
        release.started(*login, GOVLAB_PORT=port, GOVLAB_CONFIG_DIR="login-config") as started,
    ):
        process, log = started
        url = wait_until(lambda: re.search(r"^http\S+$", log.read_text("utf-8"), re.M), "a URL")
        httpx2.get(url[0], follow_redirects=True, trust_env=False, timeout=30)
        assert process.wait(30) == 0, log.read_text(encoding="utf-8")


def store_everything(release):
    write_configuration(release)
    release.run("python", "-c", OFFICIAL_FILES, PYTHONPATH=str(release.source))
    release.run("govlab-api", "import", "estimates.csv", "2023.csv", "2024.csv", "ipca.csv")
    log_in(release, official_port := str(free_port()))
    with release.serving("govlab-api", "serve") as url, client(url) as server:
        token = new_token(server)["access_token"]
        trace = json.loads(release.run("govlab", "ask", "--json", LAB_QUESTION))["trace"]
        release.run("govlab", "chat", stdin="gasto de Recife em educação em 2022 por habitante\n")
    handed_in = release.folder / "handed-in"
    shutil.copytree(release.source / "tests/fixtures/minimal-lab", handed_in)
    shutil.copy(trace["path"], handed_in)
    return Stored(official_port, token, trace, release.run("govlab", "chat", "--list").split()[0])


@contextmanager
def user_of(version, stored, files):
    shutil.rmtree(version.folder)
    shutil.copytree(files, version.folder)
    official = {"GOVLAB_PORT": stored.official_port, "GOVLAB_DATA": "local"}
    with (
        version.serving("python", "-m", "internal_api.mcp_server") as demo_url,
        version.serving("govlab-api", "serve", **official) as official_url,
        client(demo_url) as demo_server,
        client(official_url) as official_server,
    ):
        yield User(version, stored, demo_server, official_server)


def the_demo_file_through_the_routes(user):
    assert user.demo.get("/population/Floripa").json()["population"] == 500_000
    return replies(user.demo, DATA_PATHS)


def the_data_store_through_the_routes(user):
    seen = replies(user.official, DATA_PATHS)
    assert seen[DATA_PATHS[0]]["source"]["kind"] == "official"
    assert seen[DATA_PATHS[4]]["rows"][0]["real_amount"]
    return seen


def the_other_routes(user):
    well_known = ["oauth-authorization-server", "oauth-protected-resource/mcp"]
    paths = ["/healthz", "/readyz", "/mcp", *(f"/.well-known/{name}" for name in well_known)]
    operations = user.demo.get("/openapi.json").json()["paths"]
    return replies(user.demo, paths) | {
        "token": new_token(user.demo),
        "docs": user.demo.get("/docs").status_code,
        "metrics": re.findall(r"^# TYPE (govlab_\S+)", user.demo.get("/metrics").text, re.M),
        "parameters": {
            path: {item["name"]: item["required"] for item in operation["get"]["parameters"]}
            for path, operation in operations.items()
            if "parameters" in operation.get("get", {})
        },
    }


def mcp_tools_with_a_token_of_the_release(user):
    seen = {}
    for endpoint in ("/mcp", "/analysis/mcp"):
        listing = user.demo.get(f"{endpoint}/tools").json()
        seen[endpoint] = listing | {
            "tools": {
                tool["name"]: tool
                | {"outputSchema": list(tool["outputSchema"]["properties"])}
                | {"required": " ".join(sorted(tool["inputSchema"]["required"]))}
                for tool in listing["tools"]
            }
        }
    headers = {
        "Authorization": f"Bearer {user.stored.token}",
        "Accept": "application/json, text/event-stream",
    }
    for endpoint, name, arguments in TOOL_CALLS:
        call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
        reply = user.demo.post(endpoint, json={"jsonrpc": "2.0", "id": 1, **call}, headers=headers)
        result = reply.raise_for_status().json()["result"]
        seen[name] = result | {"as text": json.loads(result["content"][0]["text"])}
    return seen


def ask_with_json_csv_and_a_server_of_its_own(user):
    options = ["--json", "--csv", "figures.csv", "--model", "rules", "--tenant", "santa-catarina"]
    answer = json.loads(user.govlab("ask", *options, LAB_QUESTION, GOVLAB_PORT=str(free_port())))
    runs = json_lines(user.read(answer["trace"]["path"]))
    return {
        "json": answer | {"trace fields": list(answer["trace"]), "count": len(answer["figures"])},
        "csv": user.table("figures.csv"),
        "runs": {run["name"]: list(run) for run in runs},
    }


def the_python_names(user):
    program = Path(__file__).parent / "support/release_program.py"
    return json.loads(user.version.run("python", "-P", program))


def a_stored_trace(user):
    trace = user.stored.trace
    before = user.read(trace["path"])
    names = {run["name"] for run in json_lines(before)}
    tree = user.govlab("trace", "show", trace["id"], "--full")
    user.govlab("trace", "verify", trace["id"])
    user.govlab("trace", "html", trace["id"], "-o", "trace.html")
    assert user.read(trace["path"]) == before
    return {
        "listed": trace["id"][-8:] in user.govlab("trace", "list", "--limit", "100"),
        "runs": {name: name in tree for name in names},
        "figure": {"tree": "1.143,04" in tree, "page": "1.143,04" in user.read("trace.html")},
    }


def a_stored_chat(user):
    said = user.govlab("chat", "--resume", user.stored.conversation, stdin="e em 2021?\n")
    return {
        "figure": re.search(r"R\$ [\d.,]+\d", said)[0],
        "listed": user.govlab("chat", "--list").splitlines(),
    }


def a_stored_login_and_the_audit(user):
    before = user.read("home/audit.jsonl")
    login = {"GOVLAB_PORT": user.stored.official_port, "GOVLAB_CONFIG_DIR": "login-config"}
    call = ("tools", "call", "internal-api_get_population", '{"municipio": "Recife"}')
    reply = json.loads(user.govlab(*call, **login))
    after = user.read("home/audit.jsonl")
    assert before and after.startswith(before)
    return {"reply": reply, "audit": json_lines(after.removeprefix(before))}


def the_list_of_tools(user):
    return {
        tool["name"]: {
            "parameters": list(tool["parameters"]["properties"]),
            "required": " ".join(sorted(tool["parameters"].get("required", []))),
        }
        for tool in json.loads(user.govlab("tools", "list", "--json"))
    }


def the_grade_report(user):
    options = ["--json", "--csv", "marks.csv", "--rubric", "config/rubric.yaml"]
    report = json.loads(user.govlab("grade", "handed-in", *options, status=(0, 1)))
    [submission] = report["submissions"]
    return {
        "json": fields(report),
        "csv": fields(user.table("marks.csv")),
        "rows": {row["id"]: [row["weight"], row["required"]] for row in submission["rows"]},
        "the trace": next(row["status"] for row in submission["rows"] if row["id"] == "trace"),
    }


def commands_flags_and_make_targets(user):
    def offered(*command):
        usage, _, commands = user.version.run(*command, "--help").partition("\nCommands:\n")
        seen = {" ".join(command): re.findall(r"(?<![\w-])--?[a-z][\w-]*", usage)}
        for name in re.findall(r"^  (\w\S*)", commands, re.M):
            seen |= offered(*command, name)
        return seen

    makefile = (user.version.source / "Makefile").read_text(encoding="utf-8")
    targets = re.findall(r"^([a-z-]+):", makefile, re.M)
    return offered("govlab") | offered("govlab-api") | {"make": targets}


USES = [
    the_demo_file_through_the_routes,
    the_data_store_through_the_routes,
    the_other_routes,
    mcp_tools_with_a_token_of_the_release,
    ask_with_json_csv_and_a_server_of_its_own,
    the_python_names,
    a_stored_trace,
    a_stored_chat,
    a_stored_login_and_the_audit,
    the_list_of_tools,
    the_grade_report,
    commands_flags_and_make_targets,
]


@pytest.fixture(scope="module")
def upgraded(request, tmp_path_factory):
    """A user of today's version with the release's files, and what the release gave that user."""
    source, folder = installed_release(), tmp_path_factory.mktemp("user")
    env = isolated_env(folder / "home", GOVLAB_DEMO_FILE=folder / "demo.json", GOVLAB_RATE_LIMIT=0)
    release = Version(source, source / ".venv" / BIN.name, folder, env)
    stored = store_everything(release)
    files = shutil.copytree(folder, tmp_path_factory.mktemp("stored") / "files")
    chosen = [item.callspec.params["use"] for item in request.session.items if uses_it(item)]
    with user_of(release, stored, files) as user:
        given = {use: use(user) for use in chosen}
    with user_of(Version(REPO, BIN, folder, env), stored, files) as user:
        yield user, given


def uses_it(test):
    return "upgraded" in test.fixturenames


@pytest.mark.parametrize("use", USES)
def test_today_gives_all_that_the_release_gave(upgraded, use):
    user, given = upgraded
    losses = lost(given[use], use(user))
    assert not losses, "\n".join(losses[:30])


def test_the_comparison_finds_what_is_lost_and_allows_what_is_added():
    old = {"rows": [{"year": 2024, "text": "a"}], "flags": ["--csv"], "notes": []}
    more = {"rows": [{"year": 2024, "text": "b", "new": 1}], "flags": ["-o", "--csv"], "notes": [1]}
    assert lost(old, more) == []
    assert lost(old, {"rows": [{"year": "2024"}], "flags": []}) == [
        "/notes is gone",
        "/rows[]/text is gone",
        "/rows[]/year was 2024, and is '2024'",
        "/flags was ['--csv'], and is []",
    ]
