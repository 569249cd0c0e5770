"""Work that govlab did not produce: honest variety passes, and real faults do not."""

import json
import random
import shutil
import string

import pytest

from agent.lab.grading.hygiene import secret_line
from tests.support.langsmith_exports import langgraph_runs, traceable_runs
from tests.support.processes import CLOSED_URL
from tests.support.saving import WAYS_OF_SAVING
from tests.support.submissions import EXPORT, edit, graded, shortfalls

NO_BONUS = {"bonus": ("fail", "bonus.no_limiter")}
CONFIG = "extensions_config.json"
SKILL = "skills/public/gastos-municipais/SKILL.md"
SERVER = "tools/internal-api/servidor.py"
OAUTH = "{grant_type: client_credentials, client_id: a, client_secret: $SEGREDO}"


def lost(work, **options):
    """Apart from the bonus, which the second solution does not try."""
    return {row: why for row, why in shortfalls(graded(work, **options)).items() if row != "bonus"}


def write(work, name, text):
    (work / name).parent.mkdir(parents=True, exist_ok=True)
    (work / name).write_text(text, encoding="utf-8")


def noise(length):
    return "".join(random.Random(length).choices(string.ascii_letters + string.digits, k=length))


def test_the_second_solution_passes_from_its_files_and_live(minimal):
    folder, url = minimal
    grade = graded(folder)
    assert (shortfalls(grade), grade.status, grade.score) == (NO_BONUS, "pass", 90)
    assert lost(folder, url=url) == lost(folder, url=f"{url}/mcp/") == {}


def test_what_cannot_be_checked_earns_nothing_and_fails_nothing(work):
    (work / "tools.json").unlink()
    (work / "boot.log").rename(work / "README.md")
    grade = graded(work)
    assert lost(work) == {
        "tools": ("not_checked", "tools.no_url"),
        "boot": ("not_checked", "boot.no_log"),
    }
    assert (grade.status, grade.score) == ("not_checked", 70)


def test_a_server_that_is_down_fails_step_3(work):
    assert lost(work, url=CLOSED_URL) == {"tools": ("fail", "live.down")}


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
        (SERVER, 'servidor.sse_app(sse_path="/mcp")', 'servidor.run(os.getenv("T", "sse"))'),
        (SKILL, "tags: [governo]", "allowed-tools: mcp__internal-api__*"),
        (SKILL, "tags: [governo]", "allowed-tools: consultar_contas, contar_moradores"),
        (SKILL, "internal-api_", "mcp:internal-api/"),
        ("tools/internal-api/api.py", '"/budget/', '"/v1/orçamento/'),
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
        (CONFIG, '"oauth"', '"headers"', "config", "no_oauth"),
        (CONFIG, '"enabled": true', '"enabled": false', "config", "disabled"),
        (CONFIG, '"sse"', '"stdio"', "config", "no_url"),
        (CONFIG, '"client_secret"', '"segredo"', "config", "no_credentials"),
        ("boot.log", "(2 tools)", "(0 tools)", "boot", "too_few"),
        ("boot.log", "connected", "failed", "boot", "no_line"),
        (SKILL, "internal-api_contar_moradores", "web_search", "skill", "no_tools"),
        (SKILL, "internal-api_", "other-api_", "skill", "no_tools"),
        (SKILL, "tags: [governo]", "allowed-tools: [web_search]", "skill", "no_tools"),
        (SKILL, "description:", "descrição:", "skill", "malformed"),
        (EXPORT, "R$ 1500,00", "R$ 991,60", "trace", "wrong_answer"),
        (EXPORT, "SKILL.md", "notes.md", "trace", "no_skill"),
        (EXPORT, "Florianópolis", "Curitiba", "trace", "other_question"),
        (EXPORT, '"inputs": {', '"inputs": {{', "trace", "unreadable"),
    ],
)
def test_a_real_fault_loses_its_row(work, path, old, new, row, code):
    edit(work / path, old, new)
    assert lost(work) == {row: ("fail", f"{row}.{code}")}


def test_a_server_written_without_an_sdk_passes(work):
    code = """
from api import app
METHODS = {"initialize": start, "tools/list": listing, "tools/call": call}

@app.get("/mcp")
def stream():
    return StreamingResponse(events(), media_type="text/event-stream")
"""
    write(work, SERVER, code)
    assert lost(work) == {}
    edit(work / SERVER, "text/event-stream", "application/json")
    assert lost(work) == {"mcp": ("fail", "mcp.no_server")}


def hand_in(work, budget, population, answer, **labels):
    """A trace in which the skill only labels the root, and the calls are only tool runs."""
    asked = {"question": "Gasto de Florianópolis em saúde em 2024 por habitante?"}
    root = {"id": "0", "run_type": "chain", "inputs": asked, "outputs": {"answer": answer}}
    calls = [
        {"id": name, "name": name, "run_type": "tool", "parent_run_id": "0", "outputs": output}
        for name, output in (("consultar_contas", budget), ("contar_moradores", population))
    ]
    edit(work / SKILL, "name: gastos-municipais", "name: brazilian-gov-research")
    write(work, EXPORT, json.dumps([root | labels, *calls]))


@pytest.mark.parametrize(
    ("spent", "people"),
    [
        ({"saude": "R$ 850.000.000,00"}, "537.211"),
        ({"saude_milhoes": 850}, 537211),
        ({"saude_centavos": 85_000_000_000}, 537211),
    ],
)
@pytest.mark.parametrize("figure", ["1.582,25", "1.582,35"])
def test_a_mock_s_own_way_of_writing_numbers_is_read(work, spent, people, figure):
    budget = {"municipio": "Florianópolis", "ano": 2024, **spent}
    answer, tags = f"R$ {figure} por habitante", ["skill:brazilian-gov-research"]
    hand_in(work, budget, {"populacao": people}, answer, tags=tags)
    assert lost(work) == ({} if figure == "1.582,25" else {"trace": ("fail", "trace.wrong_answer")})


@pytest.mark.parametrize(
    ("town", "is_same"),
    [
        ({"municipio": "florianopolis-sc"}, True),
        ({"municipio": "Florianópolis (SC)", "ibge_code": 4205407}, True),
        ({"municipio": "4205407"}, True),
        ({"municipio": "Curitiba"}, False),
    ],
)
def test_the_two_calls_may_spell_the_town_differently(work, town, is_same):
    budget = {"municipio": "Florianópolis", "ano": 2024, "saude": 850_000_000}
    answer = "Florianópolis/SC gastou R$ 1.582,25 por habitante"
    extra = {"metadata": {"skill": "brazilian-gov-research"}}
    hand_in(work, budget, {**town, "populacao": 537211}, answer, extra=extra)
    assert lost(work) == ({} if is_same else {"trace": ("fail", "trace.wrong_answer")})


@pytest.mark.parametrize("share", ["25%", "35%"])
def test_a_share_that_the_model_worked_out_is_recomputed(work, share):
    budget = {"municipio": "Florianópolis", "saude": 850_000_000, "total": 3_400_000_000}
    answer = f"R$ 1.582,25 por habitante. Isso é {share} do orçamento."
    hand_in(work, budget, {"populacao": 537211}, answer, tags=["brazilian-gov-research"])
    assert lost(work) == ({} if share == "25%" else {"trace": ("fail", "trace.wrong_answer")})


def test_a_question_may_be_asked_as_fields(work):
    budget = {"municipio": "Florianópolis", "saude": 850_000_000}
    asked = {"municipio": "Florianópolis", "funcao": "saude", "ano": 2024}
    labels = {"tags": ["brazilian-gov-research"], "inputs": asked}
    hand_in(work, budget, {"populacao": 537211}, "R$ 1.582,25 por habitante", **labels)
    assert lost(work) == {}


def test_tests_and_examples_stand_in_for_no_step(work, tmp_path):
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
    assert secret_line(f"first\n{line}\n") == 2


@pytest.mark.parametrize(
    "line",
    [
        "client_secret: ${GOVLAB_CLIENT_SECRET:-lab-secret}",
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
    assert secret_line(line) is None


def test_a_canary_is_harmless_only_in_a_test_and_a_real_key_nowhere(work):
    write(work, "tests/test_leaks.py", f'KEY = "sk-canary-{noise(30)}"')
    assert lost(work) == {}
    for name, key in (("app.py", f"sk-canary-{noise(30)}"), ("tests/keys.py", f"sk-{noise(48)}")):
        write(work, name, f'KEY = "{key}"')
        assert lost(work) == {"hygiene": ("fail", "secrets.found")}
        (work / name).unlink()


def test_a_token_in_a_trace_is_found_wherever_the_trace_is(work, tmp_path):
    edit(work / EXPORT, '"ano": 2024', f'"ano": 2024, "Authorization": "Bearer {noise(40)}"')
    assert lost(work) == {"hygiene": ("fail", "secrets.in_trace")}
    apart = shutil.move(work / EXPORT, tmp_path / "apart.json")
    assert lost(work, trace=apart) == {"hygiene": ("fail", "secrets.in_trace")}


@pytest.mark.parametrize("scope", ["*", "contas.read contas.write", "admin", "gov:read mail:send"])
def test_a_broad_scope_fails(work, scope):
    edit(work / CONFIG, "contas.read", scope)
    assert lost(work) == {"hygiene": ("fail", "scope.broad")}
