"""Work that govlab did not produce: honest variety passes, and real faults do not."""

import json
import random
import shutil
import string

import pytest

from agent.lab.leaks import Leak, find_leak
from tests.support.langsmith_exports import langgraph_runs, traceable_runs
from tests.support.processes import CLOSED_URL
from tests.support.saving import WAYS_OF_SAVING
from tests.support.starter import solved
from tests.support.submissions import EXPORT, edit, flags, graded, lost, shortfalls, write

NO_BONUS = {"bonus": ("fail", "bonus.no_limiter")}
CONFIG = "extensions_config.json"
SKILL = "skills/public/gastos-municipais/SKILL.md"
API = "tools/internal-api/api.py"
SERVER = "tools/internal-api/servidor.py"
OAUTH = "{grant_type: client_credentials, client_id: a, client_secret: $SEGREDO}"


def noise(length):
    return "".join(random.Random(length).choices(string.ascii_letters + string.digits, k=length))


def test_the_second_solution_passes_from_its_files_and_live(minimal):
    folder, url = minimal
    grade = graded(folder)
    assert (shortfalls(grade), grade.status, grade.score) == (NO_BONUS, "pass", 90)
    assert lost(folder, url=url) == lost(folder, url=f"{url}/mcp/") == {}


def test_a_trace_with_both_calls_proves_steps_3_and_5(work):
    (work / "tools.json").unlink()
    (work / "boot.log").unlink()
    assert (lost(work), flags(graded(work))) == ({}, [])


DEERFLOW_LOG = """\
INFO - Configured MCP server: internal-api
INFO - Configured MCP server: github
{}
INFO - Successfully loaded 2 tool(s) from MCP servers
"""
SKIPPED = "WARNING - Skipping MCP server 'internal-api' after tool discovery failed: "


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", None),
        (SKIPPED + "Client error '401 Unauthorized'", "boot.refused"),
        (SKIPPED + "All connection attempts failed", "boot.down"),
        (SKIPPED + "TaskGroup", "boot.too_few"),
    ],
)
def test_deerflow_s_own_log_proves_them_or_gives_the_cause(work, line, cause):
    for name in ("tools.json", "boot.log", EXPORT):
        (work / name).unlink()
    write(work, "logs/gateway.log", DEERFLOW_LOG.format(line))
    failures = {"tools": ("not_checked", "tools.none"), "boot": ("fail", cause)} if cause else {}
    assert lost(work) == failures | {"trace": ("fail", "trace.absent")}


def test_a_log_at_odds_with_the_trace_goes_to_the_teacher(work):
    edit(work / "boot.log", "(2 tools)", "(0 tools)")
    assert (lost(work), flags(graded(work))) == ({}, [("review", "at_odds")])


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("prints/tela 1.PNG", "\0", "trace.picture"),
        ("evidências.rar", "Rar!", "trace.picture"),
        ("trace.xlsx", "PK", "trace.picture"),
        ("README.md", "![trace](https://example.org/a/1)", "trace.link"),
        ("README.md", "Veja https://smith.langchain.com/public/3f0c2f0e/r", "trace.link"),
        (
            "trace.json",
            '{"id": "1", "run_type": "chain", "name": "lead_agent"}',
            "trace.no_content",
        ),
        ("trace.json", '{"id": "1", "run_type": ', "trace.unreadable"),
    ],
)
def test_what_a_program_cannot_judge_goes_to_the_teacher(work, name, text, code):
    (work / EXPORT).unlink()
    write(work, name, text)
    grade = graded(work)
    assert lost(work) == {"trace": ("not_checked", code)}
    assert (grade.status, grade.score, flags(grade)) == ("not_checked", 70, [("review", "review")])


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("onlinetext.html", "<p>github.com/example/lab</p>", "not_checked"),
        ("link.txt", "https://files.example.org/s/lab", "not_checked"),
        ("relatório.pdf", "%PDF", "not_checked"),
        ("README.md", "curl http://localhost:8765/mcp http://127.0.0.1/mcp", "fail"),
    ],
)
def test_work_behind_a_link_or_in_a_document_goes_to_the_teacher(tmp_path, name, text, status):
    write(tmp_path, f"Ana/{name}", text)
    assert graded(tmp_path / "Ana").status == status


@pytest.mark.parametrize(
    ("name", "text", "status", "told"),
    [
        ("mcp.yaml", "internal-api:\n\turl: a", "fail", "na linha 2, o recuo tem uma tabulação"),
        ("mcp.yaml", "internal-api:\n a: 1\n a: 1", "not_checked", "na linha 3, uma chave está"),
        ("mcp.json", '{\n"internal-api": {,}}', "fail", "na linha 2, a sintaxe está errada"),
    ],
)
def test_a_parser_s_fault_is_told_in_portuguese(work, name, text, status, told):
    (work / CONFIG).unlink()
    write(work, name, text)
    [finding] = graded(work).rows[3].findings
    assert (finding.status, told in finding.phrase.text("pt")) == (status, True)


def test_a_server_that_is_down_lowers_only_a_step_that_nothing_proves(work):
    assert lost(work, url=CLOSED_URL) == {}
    assert flags(graded(work, url=CLOSED_URL)) == [("review", "live.down")]
    for name in ("tools.json", EXPORT):
        (work / name).unlink()
    assert lost(work, url=CLOSED_URL)["tools"] == ("fail", "live.down")


@pytest.mark.parametrize(
    ("secret", "told"), [(None, "live.secret_refused"), ("segredo-do-aluno", "live.token")]
)
def test_a_secret_in_a_variable_lowers_no_mark_and_the_teacher_may_give_it(
    work, minimal, secret, told
):
    edit(work / CONFIG, "segredo-do-aluno", "$SEGREDO")
    grade = graded(work, url=minimal[1], secret=secret)
    assert (grade.status, grade.score) == ("pass", 90)
    assert told in [finding.message for finding in grade.rows[3].findings]


@pytest.mark.parametrize("runs", [langgraph_runs, traceable_runs])
def test_other_agents_exports_pass(work, runs):
    (work / EXPORT).unlink()
    edit(work / SKILL, "name: gastos-municipais", "name: brazilian-gov-research")
    write(work, "entrega/runs.jsonl", "\n".join(json.dumps(run) for run in runs()))
    assert lost(work) == {}


@pytest.mark.parametrize(
    "text",
    [
        f"servers:\n  internal-api:\n    transport: http-sse\n    url: $URL\n    oauth: {OAUTH}",
        f"mcp_servers:\n- name: internal_api\n  type: SSE\n  url: http://x/mcp\n  auth: {OAUTH}",
        f"internal-api: {{url: 'http://x/mcp', timeout: 3, oauth: {OAUTH}}}",
        f"internal-api: {{url: 'http://x/mcp', auth: {{oauth: {OAUTH}}}}}",
        f"mcp:\n clients:\n - id: internal-api\n   endpoint: http://x/mcp\noauth: {OAUTH}",
        f"internal-api: {{url: 'http://x/mcp', auth: lab}}\nproviders: {{lab: {OAUTH}}}",
        "internal-api:\n transport: {type: sse, url: 'http://x/mcp'}\n auth:\n  type: oauth2\n"
        "  clientCredentials: {tokenUrl: 'http://x/t', clientId: a, clientSecret: ${SEGREDO}}",
        "internal-api:\n base_url: http://x\n auth: client_credentials\n"
        " client: {id: a, secret_env: SEGREDO}\n scopes: [mcp:tools, gov:read]",
        f"name: outro\n---\nname: internal-api\nsse: http://x/mcp\noauth: {OAUTH}",
        "internal-api:\n host: x\n auth:\n  type: oauth2\n  id: a\n  secret: {{ env.S }}\n"
        "  scope: read:all",
        "name: Internal API\nurl: !env URL\noauth: {client_id_env: A, client_secret: !env B}",
    ],
)
def test_other_layouts_of_the_entry_pass(work, text):
    (work / CONFIG).unlink()
    write(work, "config/mcp.yml", text)
    assert lost(work) == {}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (SERVER, 'servidor.sse_app(sse_path="/mcp")', 'servidor.run(transport="sse")'),
        (SERVER, 'servidor.sse_app(sse_path="/mcp")', 'servidor.run(sys.flags.get("T", "sse"))'),
        (SKILL, "tags: [governo]", "allowed-tools: mcp__internal-api__*"),
        (SKILL, "tags: [governo]", "allowed-tools: consultar_contas, contar_moradores"),
        (SKILL, "internal-api_", "mcp:internal-api/"),
        ("tools/internal-api/api.py", '"/budget/', '"/v1/orçamento/'),
        (SERVER, "@servidor.tool()", "@servidor.tool"),
        (API, '"/budget/{municipio}/{year}"', "app.state.ROTA"),
        (API, "@app.get(", "@app.post("),
        (API, '@app.get("/budget/{municipio}/{year}")', '@app.post("/consultas/gasto")'),
        (API, '"dados.json"', 'f"{__name__}.json"'),
        (API, 'with_name("dados.json")', "with_name(input())"),
        (SKILL, "description: Gasto", "description: Use: gasto"),
        ("boot.log", " internal-api (2", "\n    internal-api\xa0(\x1b[1;36m2\x1b[0m"),
        ("tools.json", "[", "$ curl localhost:8765/mcp/tools\n["),
    ],
)
def test_other_ways_of_writing_it_pass(work, path, old, new):
    edit(work / path, old, new)
    assert lost(work) == {}


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_files_may_be_saved_in_any_usual_way(work, way):
    for path in filter(lambda path: path.is_file(), list(work.rglob("*"))):
        path.write_bytes(WAYS_OF_SAVING[way](path.read_text(encoding="utf-8")))
    assert lost(work) == {}


@pytest.mark.parametrize(
    ("path", "old", "new", "row", "code"),
    [
        (
            "tools/internal-api/api.py",
            '@app.get("/budget',
            '# @app.get("/budget',
            "api",
            "no_route",
        ),
        ("tools/internal-api/dados.json", "}\n}", "}", "api", "bad_data"),
        (SERVER, 'sse_app(sse_path="/mcp")', 'run("stdio", note="not sse_app()")', "mcp", "no_sse"),
        (SERVER, 'sse_app(sse_path="/mcp")', 'run("stdio", note="sse")', "mcp", "no_sse"),
        (API, "from fastapi import", "from flask import", "api", "no_fastapi"),
        (CONFIG, '"oauth"', '"headers"', "config", "no_oauth"),
        (CONFIG, '"enabled": true', '"enabled": false', "config", "disabled"),
        (CONFIG, '"sse"', '"stdio"', "config", "no_url"),
        (CONFIG, '"http://localhost:8765/mcp"', '"TODO"', "config", "no_url"),
        (CONFIG, "client_credentials", "authorization_code", "config", "wrong_grant"),
        (CONFIG, '"url"', '"doc"', "config", "no_url"),
        (SERVER, "from api import", "from .rotas import", "mcp", "lost_module"),
        (SKILL, "internal-api_", "fake_", "skill", "no_tools"),
        (SKILL, "internal-api_contar_moradores", "web_search", "skill", "no_tools"),
        (SKILL, "internal-api_", "other-api_", "skill", "no_tools"),
        (SKILL, "tags: [governo]", "allowed-tools: [web_search]", "skill", "no_tools"),
        (EXPORT, "saúde", "educação", "trace", "other_question"),
    ],
)
def test_a_real_fault_loses_its_row(work, path, old, new, row, code):
    edit(work / path, old, new)
    assert lost(work) == {row: ("fail", f"{row}.{code}")}


def test_the_data_may_have_any_name_and_must_be_handed_in(work):
    data = work / "tools/internal-api/dados.json"
    data = data.rename(data.with_name("dados_export.json"))
    assert lost(work) == {"api": ("not_checked", "api.perhaps_data")}
    edit(work / API, "dados.json", "dados_export.json")
    assert lost(work) == {}
    data.unlink()
    assert lost(work) == {"api": ("fail", "api.lost_data")}
    write(work, "gerar.py", 'import json\njson.dump(inventar(), open("dados_export.json", "w"))')
    assert lost(work) == {"api": ("not_checked", "api.perhaps_data")}


def test_a_draft_that_nothing_imports_need_not_run(work):
    write(work, "tools/internal-api/antigo.py", "import fastapi\nfrom .sumiu import x\nnada()")
    assert lost(work) == {}


def test_a_server_written_without_an_sdk_passes(work):
    code = """
from api import app
from partes import StreamingResponse, call, events, listing, start
METHODS = {"initialize": start, "tools/list": listing, "tools/call": call}
TOOLS = [{"name": name, "inputSchema": {}} for name in ("consultar_contas", "contar_moradores")]

@app.get("/mcp")
def stream():
    return StreamingResponse(events(), media_type="text/event-stream")
"""
    write(work, SERVER, code)
    assert lost(work) == {}
    edit(work / SERVER, "text/event-stream", "application/json")
    assert lost(work) == {"mcp": ("fail", "mcp.no_server")}


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ('sse_app(sse_path="/mcp")', "streamable_http_app()", "mcp.streamable"),
        ('sse_app(sse_path="/mcp")', "run(transport=sys.argv[2])", "mcp.chosen"),
        ("@servidor.tool()\ndef contar", "def contar", "mcp.few_tools"),
        ("import uvicorn", "", "source.undefined"),
        ("import sys", "import sys\nfrom .api import nada", "source.not_there"),
        ("import Form, HTTPException", "import *\nrotas = APIRouter()", "source.unmounted"),
        ("return populacao(municipio)", 'return {"populacao": 540000}', "source.canned"),
        ("populacao(municipio)", 'json.dumps({"populacao": 540000})\nimport json', "source.canned"),
    ],
)
def test_a_server_that_may_or_may_not_do_goes_to_the_teacher(work, old, new, code):
    edit(work / SERVER, old, new)
    assert lost(work) == {"mcp": ("not_checked", code)}


def test_so_does_an_entry_with_no_secret_or_another_port(work):
    edit(work / CONFIG, "8765/mcp", "9999/mcp")
    assert (lost(work), flags(graded(work))) == ({}, [("review", "port")])
    write(work, ".env.example", "PORT=9999")
    assert flags(graded(work)) == []
    edit(work / CONFIG, "9999/mcp", "8000/mcp")
    write(work, ".env.example", "PORT=8765")
    assert flags(graded(work)) == [("review", "port")]
    edit(work / CONFIG, '"client_secret"', '"nota"')
    assert lost(work) == {"config": ("not_checked", "config.no_credentials")}


def test_the_transport_may_be_chosen_on_the_command_line(work):
    edit(work / SERVER, 'app.mount("/", servidor.sse_app(sse_path="/mcp"))', "")
    assert lost(work) == {"mcp": ("fail", "mcp.no_sse")}
    write(work, "Makefile", "run:\n\tmcp run servidor.py --transport sse\n")
    assert lost(work) == {}


def test_deerflow_s_clone_stands_in_for_no_step_and_its_files_are_no_secrets(work, tmp_path):
    clone = tmp_path / "deer-flow"
    write(clone, "extensions_config.example.json", "{}")
    write(clone, "README.md", "TELEGRAM_BOT_TOKEN=123456789:ABCdefGHIjklMNOpqrSTUvwxYZ")
    write(clone, "frontend/public/demo.png", f"api_key = sk-{noise(40)}")
    write(
        clone, "backend/app/usage.py", "import fastapi\n@app.get('/budget')\ndef f(): raise E(429)"
    )
    assert {row: why[0] for row, why in lost(clone).items() if row in ("api", "trace")} == {
        "api": "fail",
        "trace": "fail",
    }
    shutil.copytree(work, clone, dirs_exist_ok=True, ignore=shutil.ignore_patterns("README.md"))
    (clone / "tools/internal-api").rename(clone / "backend/app/contas")
    assert shortfalls(graded(clone)) == NO_BONUS
    write(clone, "frontend/.env", f"OPENAI_API_KEY=sk-{noise(40)}")
    assert lost(clone) == {"hygiene": ("fail", "secrets.found")}


@pytest.mark.parametrize(
    ("part", "folder"),
    [
        ("tools/internal-api/dados.json", "tests"),
        ("tools", "examples"),
        (EXPORT, "fixtures"),
        (EXPORT, "tests"),
        (EXPORT, "testes"),
    ],
)
def test_a_folder_s_name_hides_no_part_of_the_work(work, part, folder):
    (work / folder).mkdir()
    shutil.move(work / part, work / folder)
    assert lost(work) == {}


def test_a_test_s_data_is_not_taken_for_a_damaged_trace(work):
    (work / EXPORT).unlink()
    write(work, "tests/trace_cases.json", '{"tool_calls": 3}')
    assert lost(work) == {"trace": ("fail", "trace.absent")}


def test_a_question_with_no_year_is_judged_by_the_year_that_was_fetched(work):
    edit(work / EXPORT, " em 2024", "")
    assert lost(work) == {}
    for year in ("2024,", ": 2024"):
        edit(work / EXPORT, year, year.replace("2024", "2023"))
    assert lost(work)["trace"][0] == "fail"
    for year in ("2023,", ": 2023"):
        edit(work / EXPORT, year, year.replace("2023", "null"))
    assert lost(work) == {"trace": ("not_checked", "trace.no_year")}


def test_a_question_about_another_year_fails_whatever_was_fetched(work):
    edit(work / EXPORT, " em 2024", " em 2023")
    assert lost(work) == {"trace": ("fail", "trace.other_question")}


def test_the_unfinished_exercise_is_told_what_it_lacks(tmp_path):
    rows = {row.id: row.findings[0] for row in graded(solved(tmp_path, steps=1)).rows}
    assert rows["config"].message == "config.no_url"
    assert "(get_budget, get_population)" in rows["skill"].phrase.text()


def test_tests_stand_in_for_no_step(work, tmp_path):
    shutil.copytree(work, tmp_path / "empty/tests/fixture")
    write(tmp_path / "empty", "README.md", "mcp client connected: internal-api (2 tools)")
    assert graded(tmp_path / "empty").score == 0


def test_code_that_cannot_be_parsed_is_not_checked(work):
    edit(work / "tools/internal-api/api.py", "def populacao(", "def populacao[T]((")
    assert lost(work) == {"api": ("not_checked", "source.unparsed")}


@pytest.mark.parametrize(
    "line",
    [
        f"LANGSMITH_API_KEY=lsv2_pt_{'a' * 32}_{'b' * 10}",
        f'client = OpenAI(api_key="sk-proj-{noise(48)}")',
        f'"headers": {{"Authorization": "Bearer {noise(30)}"}}',
        f'{{"output": "{{\\"access_token\\": \\"{noise(31)}\\"}}"}}',
        f"client_secret: ${{SECRET:-{noise(24)}}}",
        f'secret = os.getenv("CLIENT_SECRET", "{noise(32)}")',
        f'os.environ["CLIENT_SECRET"] = "{noise(32)}"',
        f'client_secret: str = "{noise(32)}"',
        f"sk_live_{noise(32)}",
        f"url: postgres://ana:{noise(20)}@db/lab",
        f"eyJ{noise(17)}.eyJ{noise(40)}.{noise(43)}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{noise(64)}",
    ],
)
def test_a_real_secret_is_found(line):
    assert find_leak(f"first\n{line}\n") == Leak(2, is_certain=True)


@pytest.mark.parametrize(
    "line",
    [
        "client_secret: ${GOVLAB_CLIENT_SECRET:-lab-secret}",
        "KEY=sk-ant-api03-INSIRA-A-CHAVE-DA-ANTHROPIC",
        "CLIENT_SECRET=super-secret-123",
        "OPENAI_API_KEY=sk-your-key-goes-here-000000",
        f"LANGSMITH_API_KEY=lsv2_pt_{'x' * 32}",
        'os.getenv("CLIENT_SECRET", "lab-secret")',
        'fields = ["client_secret", "refresh_skew_seconds"]',
        "api_key: $LANGSMITH_API_KEY_V2",
        '"Authorization": "Bearer [redacted]"',
        "token_url: http://localhost:8765/oauth2/v1/token",
        f"a task-{noise(30)}, and a sha256: {noise(64)}",
    ],
)
def test_a_placeholder_or_the_lab_s_secret_is_not(line):
    assert find_leak(line) is None


def test_a_canary_is_harmless_only_in_a_test_and_a_real_key_nowhere(work):
    write(work, "tests/test_leaks.py", f'KEY = "sk-canary-{noise(30)}"')
    assert lost(work) == {}
    for name, key in (("app.py", f"sk-canary-{noise(30)}"), ("tests/keys.py", f"sk-{noise(48)}")):
        write(work, name, f'KEY = "{key}"')
        assert lost(work) == {"hygiene": ("fail", "secrets.found")}
        (work / name).unlink()


def test_a_token_of_the_learner_s_own_server_in_a_saved_terminal_is_only_doubted(work):
    write(work, "curl.txt", f'$ curl localhost/token\n{{"access_token": "{noise(43)}"}}')
    assert lost(work) == {"hygiene": ("not_checked", "secrets.perhaps")}
    write(work, "curl.txt", f'$ curl localhost -H "Authorization: Bearer sk-proj-{noise(48)}"')
    assert lost(work) == {"hygiene": ("fail", "secrets.found")}


def test_a_token_in_a_trace_is_found_wherever_the_trace_is(work, tmp_path):
    edit(work / EXPORT, '"ano": 2024', f'"ano": 2024, "Authorization": "Bearer {noise(40)}"')
    assert lost(work) == {"hygiene": ("fail", "secrets.in_trace")}
    apart = shutil.move(work / EXPORT, tmp_path / "apart.json")
    assert lost(work, trace=apart) == {"hygiene": ("fail", "secrets.in_trace")}


@pytest.mark.parametrize("scope", ["*", "contas.read contas.write", "admin", "gov:read mail:send"])
def test_a_broad_scope_fails(work, scope):
    edit(work / CONFIG, "contas.read", scope)
    assert lost(work) == {"hygiene": ("fail", "scope.broad")}
