"""The exercise, solved as a learner does it. Every check starts the learner's real server."""

import json
import os
import zipfile

import psutil
import pytest

from agent.lab.exercise import bare_files
from agent.lab.starter.check import STEPS, check_work
from tests.support.langsmith import running_collector
from tests.support.processes import LAB_FIGURE, LAB_QUESTION, free_port, run
from tests.support.starter import API, CONFIG, MOCK, SERVER, SKILL, SOLUTION, edit, solved


def failures(progress):
    return {
        outcome.title.partition(":")[0]: f"{outcome.seen}\n{outcome.hint}"
        for outcome in progress.outcomes
        if not outcome.holds
    }


async def test_from_the_bare_exercise_to_full_marks(tmp_path):
    folder = tmp_path / "laboratório da Inês"
    assert run("govlab", "lab", "new", folder).returncode == 0
    port = str(free_port())
    (folder / ".env").write_text(f"INTERNAL_API_PORT={port}\n", encoding="utf-8")
    bare = run("govlab", "lab", "check", cwd=folder / "tools" / "internal-api")
    assert bare.returncode == 1
    assert bare.stdout.startswith("[FALTA] Passo 1") and "Passo 2" not in bare.stdout

    for done, solve in enumerate(SOLUTION[:6], 1):
        solve(folder)
        progress = await check_work(folder)
        assert [outcome.holds for outcome in progress.outcomes] == [True] * done + [False]
        assert progress.outcomes[-1].hint and not progress.finished

    SOLUTION[6](folder)
    edit(folder, CONFIG, "${INTERNAL_API_PORT:-8765}/mcp", f"{port}/mcp")
    checked = run("govlab", "lab", "check", folder)
    assert (checked.returncode, checked.stderr) == (0, "")
    assert checked.stdout.count("[ok]") == 7 and "[opcional] Bônus" in checked.stdout
    assert "mcp client connected: internal-api (2 tools)" in checked.stdout
    asked = run("govlab", "ask", "--json", LAB_QUESTION, cwd=folder)
    assert json.loads(asked.stdout)["figures"] == [LAB_FIGURE]

    SOLUTION[7](folder)
    hand_in = tmp_path / "entrega.zip"
    packed = run("govlab", "lab", "pack", folder, "-o", hand_in)
    assert packed.returncode == 0 and "100/100" in packed.stdout, packed.stdout + packed.stderr
    evidence = (".env.example", "boot.log", "tools.json", "trace.jsonl", "trace-429.jsonl")
    with zipfile.ZipFile(hand_in) as archive:
        assert set(archive.namelist()) == {*bare_files(), *(f"lab-check/{n}" for n in evidence)}
    (grade,) = json.loads(run("govlab", "grade", hand_in, "--json").stdout)["submissions"]
    assert (grade["score"], grade["status"], grade["flags"]) == (100, "pass", [])


async def test_another_solution_saved_on_windows_passes_and_leaves_nothing_behind(tmp_path, home):
    folder = solved(tmp_path)
    edit(folder, MOCK, "576361", "500000")
    edit(folder, MOCK, "Florianópolis", "Floriano\u0301polis")
    edit(folder, CONFIG, "localhost:${INTERNAL_API_PORT:-8765}/mcp", "127.0.0.1:8765/mcp")
    edit(folder, CONFIG, "scope: gov:read", "scope: [gov:read]")
    edit(folder, SERVER, "from internal_api import oauth", "from internal_api import api, oauth")
    edit(folder, SERVER, '-> CallToolResult:\n    """Quantos', '-> dict:\n    """Quantos')
    edit(folder, SERVER, 'await get_api("population", municipio)', "api.populacao(municipio)")
    (folder / ".env").write_text("INTERNAL_API_SECRET=um+segredo:só/meu\n", encoding="utf-8")
    for name in (API, SERVER, MOCK, CONFIG, SKILL, ".env"):
        text = (folder / name).read_text(encoding="utf-8")
        (folder / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    files, children = set(folder.rglob("*")), set(psutil.Process().children())

    with running_collector() as collector:
        os.environ.update(collector.env, GOVLAB_MODEL="openai:any")
        progress = await check_work(folder)

    assert failures(progress) == {} and len(progress.outcomes) == len(STEPS)
    assert "R$ 1.143,04" in progress.outcomes[6].seen
    assert (collector.received, list(home.iterdir())) == (b"", [])
    assert set(folder.rglob("*")) == files and set(psutil.Process().children()) <= children


@pytest.mark.parametrize(
    "mistakes",
    [
        [
            (API, '"population": registro', '"habitantes": registro', "Passo 1", '"population": 0'),
            (SERVER, 'await get_api("budget"', 'await get_api("gastos"', "Passo 2", "404"),
            (SERVER, "await servidor.list_tools()", "[]", "Passo 3", "não lista"),
            (CONFIG, ":-lab-secret", ":-errado", "Passo 4", "client_secret"),
            (SKILL, "- internal-api_get_budget", "- get_budget", "Passo 6", "allowed-tools"),
        ],
        [
            (
                API,
                'raise HTTPException(404, f"Só',
                'raise KeyError(f"Só',
                "Passo 1",
                'api.py", line',
            ),
            (SERVER, '"""Quantos habitantes', '# "', "Passo 2", "não tem descrição"),
            (CONFIG, "${INTERNAL_API_PORT:-8765}/mcp", "8756/mcp", "Passo 4", "url não aponta"),
            (SKILL, "`internal-api_get_budget`", "`fake_get_budget`", "Passo 6", "ainda cita"),
            (API, "HTTPException(429", "HTTPException(503", "Bônus", "sem resposta"),
        ],
        [
            (API, '["gastos"][str(year)]', '["gastos"]["2024"]', "Passo 1", "Joinville/2023"),
            (SERVER, "await servidor.list", "servidor.list", "Passo 3", "coroutine"),
            (CONFIG, "    transport:", "\ttransport:", "Passo 4", "YAML válido"),
            (SKILL, "name: brazilian-gov", "name: minha", "Passo 6", "nome da pasta"),
        ],
        [
            (MOCK, "576361}", "576361,}", "Passo 1", "linha 6"),
            (SERVER, 'sse_path="/mcp"', "", "Passo 2", "sse_path"),
        ],
        [
            (API, 'registro["populacao"]["habitantes"]', "576361", "Passo 1", "deveria ser 650000"),
            (SERVER, 'await get_api("budget"', 'get_api(1 / 0, "budget"', "Passo 2", "1 / 0"),
        ],
    ],
    ids=["wrong-names", "wrong-behaviour", "wrong-year", "wrong-json", "typed-figure"],
)
async def test_each_mistake_is_told_at_its_own_step(tmp_path, mistakes):
    folder = solved(tmp_path)
    for name, right, wrong, _, _ in mistakes:
        edit(folder, name, right, wrong)
    told = failures(await check_work(folder, keep_going=True))
    for *_, step, words in mistakes:
        assert words in told[step]


async def test_a_right_answer_is_handed_in_though_the_skill_lacks_divide(tmp_path):
    progress = await check_work(solved(tmp_path, steps=6))
    assert "com que dividir" in failures(progress)["Passo 7"]
    assert b"991,60" in progress.evidence["trace.jsonl"]


async def test_a_mock_of_the_learners_own_shape_passes(tmp_path):
    folder = solved(tmp_path, steps=1)
    for name in (API, MOCK):
        edit(folder, name, '"habitantes"', '"pessoas"')
    assert list(failures(await check_work(folder))) == ["Passo 2"]


async def test_a_server_that_does_not_start_is_told_with_the_line(tmp_path):
    folder = solved(tmp_path)
    edit(folder, API, "def buscar(nome: str) -> dict:", "def buscar(nome: str) -> dict")
    told = failures(await check_work(folder))["O servidor não sobe"]
    assert 'api.py", line 24' in told and "SyntaxError" in told and str(folder) not in told


async def test_govlabs_own_server_never_stands_in_for_the_learners(tmp_path):
    folder = solved(tmp_path)
    (folder / API).with_name("__init__.py").unlink()
    assert "__init__.py" in failures(await check_work(folder))["O servidor não sobe"]
