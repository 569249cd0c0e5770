"""Steps 1 to 3: the routes, the same as MCP tools, and their list."""

from urllib.parse import quote

import httpx2

from agent.budget.replies import BudgetReply, PopulationReply
from agent.connections.network import json_object
from agent.graph import tool_output
from agent.harness import Harness
from agent.lab.starter.lesson import (
    API_FILE,
    CLIENT,
    OAUTH_FILE,
    SERVER_FILE,
    SERVER_NAME,
    TOOLS,
    TOWN,
    YEAR,
    Missing,
)
from agent.lab.starter.samples import samples_of
from agent.lab.starter.work import Work
from govlab_common.variables import expand_variables

_NOWHERE = "Atlântida"
_NO_SUCH_ROUTE = {"detail": "Not Found"}  # as FastAPI answers by itself
_ROUTE_HINTS = {
    404: "A rota existe, mas não achou o que foi pedido. Em um JSON, toda chave é um texto.",
    422: "Cada {nome} do caminho precisa de um parâmetro com o mesmo nome na função.",
    500: "A rota terminou com essa exceção: a última linha diz por quê.",
}


async def check_api(work: Work) -> str:
    for sample in samples_of(work.folder):
        budget, population = f"/budget/{sample.town}/{sample.year}", f"/population/{sample.town}"
        sample.check(BudgetReply, await _get(work, budget), f"GET {budget}")
        sample.check(PopulationReply, await _get(work, population), f"GET {population}")
    for path in (f"/budget/{TOWN}/1900", f"/budget/{_NOWHERE}/{YEAR}", f"/population/{_NOWHERE}"):
        reply = await work.server.request("GET", path)
        if reply.status_code != 404:
            raise Missing(
                _refusal(work, path, reply),
                "O que não está no dados.json merece um 404. Veja como a função buscar faz.",
            )
    return f"GET /budget/{TOWN}/{YEAR} e GET /population/{TOWN}"


async def check_mcp(work: Work) -> str:
    await _open_stream(work)
    async with work.agent({"transport": "sse", "oauth": CLIENT}) as agent:
        for sample in samples_of(work.folder):
            town, year = sample.town, sample.year
            budget = await _call(work, agent, "get_budget", municipio=town, year=year)
            sample.check(BudgetReply, budget, f"get_budget({town}, {year})")
            population = await _call(work, agent, "get_population", municipio=town)
            sample.check(PopulationReply, population, f"get_population({town})")
    return " e ".join(TOOLS) + ", por SSE"


async def check_tool_list(work: Work) -> str:
    reply = await work.server.request("GET", "/mcp/tools")
    if reply.status_code != 200:
        hint = "Um método async pede await."
        if not reply.is_server_error:
            hint = f"Veja o TODO do passo 3 em {SERVER_FILE}. A rota vem antes do app.mount."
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
    reply = await work.server.request("GET", quote(path))
    if reply.status_code == 200:
        return _json(reply)
    hint = f"Veja o TODO do passo 1 em {API_FILE}. A rota /municipios serve de exemplo."
    if _json(reply) != _NO_SUCH_ROUTE:
        hint = _ROUTE_HINTS.get(reply.status_code, hint)
    raise Missing(_refusal(work, path, reply), hint)


async def _open_stream(work: Work) -> None:
    form = {key: expand_variables(value) for key, value in CLIENT.items()}
    issued = json_object(await work.server.request("POST", "/oauth/token", data=form))
    if "access_token" not in issued:
        raise Missing(
            "O servidor não dá mais um token ao cliente do laboratório.",
            f"Deixe {OAUTH_FILE} como veio. Um segredo seu vai no .env: veja o README.md.",
        )
    headers = {"Authorization": f"Bearer {issued['access_token']}", "Accept": "text/event-stream"}
    reply = await work.server.request("GET", "/mcp", headers=headers)
    if reply.status_code != 200:
        raise Missing(
            _refusal(work, "/mcp", reply),
            f"O app SSE ainda não atende em /mcp. O passo 2 tem dois TODO em {SERVER_FILE}. "
            "O endereço é o caminho da montagem mais o sse_path.",
        )
    if (await work.server.request("GET", "/mcp")).is_success:
        raise Missing(
            "GET /mcp atende quem não tem token.",
            f"Monte o app SSE do `servidor` que veio em {SERVER_FILE}: ele confere o token.",
        )


def _json(reply: httpx2.Response) -> object:
    try:
        return reply.json()
    except (ValueError, RecursionError):
        return reply.text


async def _call(work: Work, agent: Harness, name: str, **arguments: object) -> object:
    full_name = f"{SERVER_NAME}_{name}"
    reply = await agent.call_tool(full_name, arguments)
    tool = next((tool for tool in agent.tools if tool.name == full_name), None)
    if tool is None:
        raise Missing(
            f"O servidor não oferece a ferramenta {name}.",
            f"Em {SERVER_FILE}, ela é uma função com esse nome e o decorador, acima de main.",
        )
    if tool.description.strip() in ("", name):
        raise Missing(
            f"A ferramenta {name} não tem descrição.",
            "É pela docstring que um modelo decide quando chamá-la.",
        )
    if reply.status == "error":
        signature = f"{name}({', '.join(arguments)})"
        raise Missing(
            f"{signature} falhou: {reply.text[:300]}\n{work.server.last_error()}",
            "Compare com o TODO: os nomes dos parâmetros, e get_api com o caminho em partes.",
        )
    match output := tool_output(reply):
        case {"result": wrapped}:  # as the SDK sends what is not an object
            return wrapped
    return output


def _refusal(work: Work, path: str, reply: httpx2.Response) -> str:
    said = work.server.last_error() if reply.is_server_error else ""
    if reply.is_client_error:
        said = reply.text[:200]
    return f"GET {path} respondeu {reply.status_code}.\n{said}"
