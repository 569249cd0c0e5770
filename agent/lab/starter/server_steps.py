"""Steps 1 to 3: the routes, the same as MCP tools, and their list."""

from typing import TypeVar

import httpx2
from pydantic import ValidationError

from agent.budget.replies import BudgetReply, PopulationReply, TownReply, parse
from agent.graph import tool_output
from agent.grounding.words import fold
from agent.harness import Harness
from agent.lab.starter.lesson import (
    API_FILE,
    CLIENT,
    HEALTH,
    OAUTH_FILE,
    SERVER_FILE,
    SERVER_NAME,
    TOOLS,
    TOWN,
    YEAR,
    Missing,
)
from agent.lab.starter.work import Work
from govlab_common.variables import expand_variables

ReplyT = TypeVar("ReplyT", bound=TownReply)
_TOWN_SHAPE = '"municipio": {"ibge_code": 0, "name": "…", "uf": "…"}, "year": 0'
_OWN_SHAPES = {
    BudgetReply: '"functions": [{"code": "…", "name": "…", "liquidado": 0.0}]',
    PopulationReply: '"population": 0',
}
_NOWHERE = "Atlântida"


async def check_api(work: Work) -> str:
    budget, population = f"/budget/{TOWN}/{YEAR}", f"/population/{TOWN}"
    spending = _read(BudgetReply, await _get(work, budget), f"GET {budget}")
    if spending.year != YEAR or all(line.code != HEALTH for line in spending.functions):
        raise Missing(
            f'GET {budget} não traz o gasto de {YEAR} em saúde, a função de código "{HEALTH}".',
            "A rota devolve todas as funções do ano pedido, como estão no dados.json.",
        )
    _read(PopulationReply, await _get(work, population), f"GET {population}")
    for path in (f"/budget/{TOWN}/1900", f"/budget/{_NOWHERE}/{YEAR}", f"/population/{_NOWHERE}"):
        reply = await work.server.request("GET", path)
        if reply.status_code != 404:
            raise Missing(
                _refusal(work, path, reply),
                "O que não está no dados.json merece um 404. Veja como a função buscar faz.",
            )
    return f"GET {budget} e GET {population}"


async def check_mcp(work: Work) -> str:
    # Without a token: 401 shows that the endpoint is there, and guarded.
    reply = await work.server.request("GET", "/mcp")
    if reply.is_success:
        raise Missing(
            "GET /mcp atende quem não tem token.",
            f"Monte o app SSE do `servidor` que veio em {SERVER_FILE}: ele confere o token.",
        )
    if reply.status_code != 401:
        hint = f"O app SSE ainda não atende em /mcp. O passo 2 tem dois TODO em {SERVER_FILE}."
        raise Missing(_refusal(work, "/mcp", reply), hint)
    form = {key: expand_variables(value) for key, value in CLIENT.items()}
    if not (await work.server.request("POST", "/oauth/token", data=form)).is_success:
        raise Missing(
            "O servidor não dá mais um token ao cliente do laboratório.",
            f"Deixe {OAUTH_FILE} como veio. Um segredo seu vai no .env: veja o README.md.",
        )
    async with work.agent({"transport": "sse", "oauth": CLIENT}) as agent:
        await _call(work, agent, "get_budget", BudgetReply, municipio=TOWN, year=YEAR)
        await _call(work, agent, "get_population", PopulationReply, municipio=TOWN)
    return " e ".join(TOOLS) + ", por SSE"


async def check_tool_list(work: Work) -> str:
    reply = await work.server.request("GET", "/mcp/tools")
    if reply.status_code != 200:
        hint = f"Veja o TODO do passo 3 em {SERVER_FILE}. Um método async pede await."
        raise Missing(_refusal(work, "/mcp/tools", reply), hint)
    match _json(reply):
        case {"tools": [*tools]} | [*tools]:
            names = [tool.get("name") if isinstance(tool, dict) else tool for tool in tools]
        case _:
            names = []
    if any(tool not in names for tool in TOOLS):
        raise Missing(
            f"GET /mcp/tools não lista as duas ferramentas: {reply.text[:200]}",
            'O formato é {"tools": [{"name": "…", …}]}, e quem sabe a lista é o `servidor`.',
        )
    work.evidence["tools.json"] = reply.content
    return "GET /mcp/tools"


async def _get(work: Work, path: str) -> object:
    reply = await work.server.request("GET", path)
    if reply.status_code != 200:
        hint = f"Veja o TODO do passo 1 em {API_FILE}. A rota /municipios serve de exemplo."
        raise Missing(_refusal(work, path, reply), hint)
    return _json(reply)


def _json(reply: httpx2.Response) -> object:
    try:
        return reply.json()
    except (ValueError, RecursionError):
        return reply.text


async def _call(
    work: Work, agent: Harness, name: str, kind: type[TownReply], **arguments: object
) -> None:
    full_name = f"{SERVER_NAME}_{name}"
    signature = f"{name}({', '.join(arguments)})"
    reply = await agent.call_tool(full_name, arguments)
    tool = next((tool for tool in agent.tools if tool.name == full_name), None)
    if tool is None:
        raise Missing(
            f"O servidor não oferece a ferramenta {name}.",
            f"Em {SERVER_FILE}, uma função só vira ferramenta com o decorador, e lhe dá o nome.",
        )
    if reply.status == "error":
        raise Missing(
            f"{signature} falhou: {reply.text[:300]}\n{work.server.last_error()}",
            "Confira os nomes dos parâmetros, o caminho que vai para get_api e o await.",
        )
    _read(kind, tool_output(reply), signature)
    if tool.description.strip() in ("", name):
        raise Missing(
            f"A ferramenta {name} não tem descrição.",
            "É pela docstring que um modelo decide quando chamá-la.",
        )


def _read(kind: type[ReplyT], output: object, source: str) -> ReplyT:
    if not isinstance(output, dict):
        raise Missing(
            f"{source} não devolve um objeto JSON, e sim: {str(output)[:200]}",
            "Veja se não falta um return, ou um await.",
        )
    try:
        reply = parse(kind, output)
    except ValidationError as error:
        fields = [".".join(map(str, problem["loc"])) for problem in error.errors()[:6]]
        raise Missing(
            f"Na resposta de {source}, falta ou está errado: {', '.join(fields)}.",
            f'O formato é {{{_TOWN_SHAPE}, {_OWN_SHAPES[kind]}, "source": {{"kind": "demo"}}}}',
        ) from None
    if fold(reply.municipio.name) != fold(TOWN):
        raise Missing(
            f"{source} responde com {reply.municipio.name[:80]}, e não com {TOWN}.",
            "Procure no dados.json o município que foi pedido.",
        )
    return reply


def _refusal(work: Work, path: str, reply: httpx2.Response) -> str:
    said = work.server.last_error() if reply.is_server_error else ""
    if reply.is_client_error:
        said = reply.text[:200]
    return f"GET {path} respondeu {reply.status_code}.\n{said}"
