"""Solves the exercise as a learner would, one step at a time."""

import re
from pathlib import Path

from agent.lab.exercise import bare_files

API = "tools/internal-api/internal_api/api.py"
SERVER = "tools/internal-api/internal_api/mcp_server.py"
MOCK = "tools/internal-api/internal_api/dados.json"
CONFIG = "config/mcp.yaml"
SKILL = "skills/brazilian-gov-research/SKILL.md"

ROUTES = """\
@app.get("/budget/{municipio}/{year}")
def orcamento(municipio: str, year: int) -> dict:
    registro = buscar(municipio)
    if str(year) not in registro["gastos"]:
        raise HTTPException(404, f"Só há os anos {', '.join(registro['gastos'])}.")
    return {
        "municipio": registro["municipio"],
        "year": year,
        "functions": registro["gastos"][str(year)],
        "source": {"kind": "demo"},
    }


@app.get("/population/{municipio}")
def populacao(municipio: str) -> dict:
    registro = buscar(municipio)
    return {
        "municipio": registro["municipio"],
        "year": registro["populacao"]["ano"],
        "population": registro["populacao"]["habitantes"],
        "source": {"kind": "demo"},
    }
"""
TOOLS = '''\
@servidor.tool(annotations=SO_LEITURA)
async def get_budget(municipio: str, year: int) -> CallToolResult:
    """Quanto um município gastou em um ano, por função, em reais."""
    return await get_api("budget", municipio, year)


@servidor.tool(annotations=SO_LEITURA)
async def get_population(municipio: str) -> CallToolResult:
    """Quantos habitantes tem um município, e em que ano foram contados."""
    return await get_api("population", municipio)
'''
MOUNT = '    app.mount("/", servidor.sse_app(sse_path="/mcp"))\n'
LISTING = """\
@app.get("/mcp/tools")
async def ferramentas() -> dict:
    return {"tools": await servidor.list_tools()}
"""
ENTRY = """\
    transport: http-sse
    url: http://localhost:${INTERNAL_API_PORT:-8765}/mcp
    oauth:
      grant_type: client_credentials
      token_url: http://localhost:${INTERNAL_API_PORT:-8765}/oauth/token
      client_id: lab-client
      client_secret: ${INTERNAL_API_SECRET:-lab-secret}
      scope: gov:read
"""
LIMITER = """\
atendidas = []


async def limitar() -> None:
    agora = time.monotonic()
    atendidas[:] = [momento for momento in atendidas if agora - momento < 1]
    if len(atendidas) >= 10:
        raise HTTPException(429, "Devagar.", {"Retry-After": "1"})
    atendidas.append(agora)
"""


def edit(folder, name, old, new):
    path = Path(folder, name)
    text = path.read_text(encoding="utf-8")
    assert old in text, f"{name} has no {old!r}"
    path.write_text(text.replace(old, new), encoding="utf-8")


def _do(folder, name, todo, work):
    """Puts the work where the first such TODO stands."""
    text = Path(folder, name).read_text(encoding="utf-8")
    comment = re.search(rf" *# TODO {todo}.*\n( *#.*\n)*|<!-- TODO {todo}[^>]*>\n", text)
    edit(folder, name, comment[0], work)


def _api(folder):
    _do(folder, API, "passo 1", ROUTES)


def _mcp(folder):
    _do(folder, SERVER, "passo 2", TOOLS)
    _do(folder, SERVER, "passo 2", MOUNT)


def _listing(folder):
    _do(folder, SERVER, "passo 3", LISTING)


def _entry(folder):
    _do(folder, CONFIG, "passo 4", ENTRY)


def _boot(folder):
    _do(folder, CONFIG, "passo 5", "")
    edit(folder, CONFIG, "enabled: false", "enabled: true")


def _skill(folder):
    _do(folder, SKILL, "passo 6", "")
    edit(folder, SKILL, "fake_", "internal-api_")


def _combination(folder):
    _do(folder, SKILL, "passo 7", "4. Divida o gasto pela população, com `divide` se houver.\n")
    edit(folder, SKILL, "\n---", "\n  - divide\n---")


def _bonus(folder):
    _do(folder, API, "bônus", LIMITER)
    edit(folder, API, "import json\n", "import json\nimport time\n")
    edit(folder, API, "import FastAPI", "import Depends, FastAPI")
    for route in ("/budget/{municipio}/{year}", "/population/{municipio}"):
        edit(folder, API, f'("{route}")', f'("{route}", dependencies=[Depends(limitar)])')


SOLUTION = (_api, _mcp, _listing, _entry, _boot, _skill, _combination, _bonus)


def solved(folder, steps=8):
    """The exercise with its first steps done. The eighth is the bonus."""
    for name, text in bare_files().items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text, encoding="utf-8")
    for solve in SOLUTION[:steps]:
        solve(folder)
    return Path(folder)
