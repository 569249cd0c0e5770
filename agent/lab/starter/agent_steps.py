"""Steps 4 to 7 and the bonus: the entry, the boot line, the skill, the question, the limit."""

import asyncio
import os
from urllib.parse import urlsplit

from agent.answer import Answer
from agent.connections.addresses import checked_url, origin
from agent.connections.config import load_mcp_config
from agent.connections.network import json_object
from agent.grounding.evidence import CALCULATE, DIVIDE
from agent.lab.grading.finding import why_unreadable
from agent.lab.starter.lesson import (
    API_FILE,
    CONFIG_FILE,
    FAKE_TOOLS,
    OAUTH_FILE,
    PORT_VARIABLE,
    QUESTION,
    SERVER_NAME,
    SKILL,
    SKILL_FILE,
    TOOLS,
    USUAL_PORT,
    Missing,
    given_file,
)
from agent.lab.starter.work import Entry, Work
from agent.review.transcribe import transcribe
from agent.skills import Skill, parse_skill
from agent.tracing.read import read_trace
from govlab_common.errors import ConfigError
from govlab_common.textfiles import read_text
from govlab_common.variables import VariableError, expand_variables
from govlab_common.yamlfiles import parse_yaml_data

_OAUTH_KEYS = ("grant_type", "token_url", "client_id", "client_secret", "scope")
_KEY_REFUSED = {
    "invalid_client": "o client_id ou o client_secret",
    "unsupported_grant_type": "o grant_type",
    "invalid_scope": "o scope",
}
# With two calls each, more than ten fall within one second wherever a limiter starts counting.
_QUESTIONS_AT_ONCE = 11


async def check_entry(work: Work) -> str:
    entry = _entry(work)
    oauth = {key: _value(entry["oauth"], key) for key in _OAUTH_KEYS}
    if "sse" not in _value(entry, "transport").lower():
        raise Missing("O transport não é o do seu servidor.", "Ele só atende SSE: veja o TODO.")
    _check_address("url", _value(entry, "url"), "/mcp", "aquele em que você montou o SSE")
    _check_address(
        "token_url", oauth.pop("token_url"), "/oauth/token", f"o da rota em {OAUTH_FILE}"
    )
    issued = json_object(await work.server.request("POST", "/oauth/token", data=oauth))
    if "access_token" not in issued:
        refused = _KEY_REFUSED.get(str(issued.get("error")), "o pedido")
        raise Missing(
            f"O servidor não deu um token: recusou {refused}.",
            f"Compare a entrada com o que {OAUTH_FILE} aceita, e com o seu .env, se houver.",
        )
    if _port() != USUAL_PORT:  # the .env stays behind, and the teacher needs the port
        work.evidence[".env.example"] = f"{PORT_VARIABLE}={_port()}\n".encode()
    return "o servidor deu um token para essas credenciais"


async def check_boot(work: Work) -> str:
    entry = _entry(work)
    if SERVER_NAME not in load_mcp_config(work.folder / CONFIG_FILE).enabled_servers:
        raise Missing(
            f"O agente não se conecta a {SERVER_NAME}: a entrada está desligada.",
            f"Veja o TODO do passo 5 em {CONFIG_FILE}.",
        )
    async with work.agent(entry) as agent:
        served = [tool for tool in agent.tools if "server" in (tool.metadata or {})]
    if len(served) < len(TOOLS):
        hint = "Suba o servidor e rode `govlab tools list`, que mostra a causa."
        raise Missing(f"O agente não registrou as duas ferramentas.\n{work.boot_log}", hint)
    work.evidence["boot.log"] = work.boot_log.encode()
    return work.boot_log.strip()


async def check_skill(work: Work) -> str:
    skill = _skill(work)
    if skill.name != SKILL:
        raise Missing(f"A skill se chama {skill.name}.", "O name precisa ser o nome da pasta dela.")
    hint = f"Em {SKILL_FILE}, use os nomes inteiros, como `govlab tools list` os mostra."
    names = [f"{SERVER_NAME}_{tool}" for tool in TOOLS]
    for tool, name in zip(TOOLS, names, strict=True):
        if not skill.allows(name):
            raise Missing(f"allowed-tools não libera a sua ferramenta {tool}.", hint)
    for tool, fake in zip(TOOLS, FAKE_TOOLS, strict=True):
        if fake in skill.body or fake in (skill.allowed_tools or ()):
            raise Missing(f"A skill ainda cita {fake}, que não existe.", hint)
        if tool not in skill.body:
            raise Missing(f"O texto da skill não diz quando chamar {tool}.", hint)
    return " e ".join(names)


async def check_question(work: Work) -> str:
    can_divide = any(map(_skill(work).allows, (DIVIDE, CALCULATE)))
    async with work.agent(_entry(work), with_skills=True) as agent:
        answer = await agent.ask(QUESTION)
    if _is_whole(answer):  # then the hand-in has earned the trace, whatever the skill lacks
        _keep_trace(work, "trace.jsonl", answer)
    if not can_divide:
        raise Missing(
            "A skill não dá com que dividir: um modelo de linguagem faria a conta de cabeça.",
            f"Ele só usa o que está em allowed-tools. Veja o TODO do passo 7 em {SKILL_FILE}.",
        )
    if not _is_whole(answer):
        raise Missing(
            f"O agente não chegou ao gasto por habitante. Ele disse: {answer.text}",
            "Faça a pergunta com `govlab ask`, e veja cada chamada com `govlab trace show`.",
        )
    return answer.text.partition("\n")[0]


async def check_bonus(work: Work) -> str:
    async with work.agent(_entry(work), with_skills=True) as agent:
        answers = await asyncio.gather(*(agent.ask(QUESTION) for _ in range(_QUESTIONS_AT_ONCE)))
    limited = [answer for answer in answers if _met_the_limit(answer)]
    if survivor := next(filter(_is_whole, limited), None):
        _keep_trace(work, "trace-429.jsonl", survivor)
        return "o agente recebeu 429, esperou e respondeu"
    if failed := [answer for answer in answers if not _is_whole(answer)]:
        raise Missing(
            f"Com muitas chamadas, o agente ficou sem resposta: {failed[0].text}",
            "Quem passa do limite recebe 429 com Retry-After, e depois da espera é atendido.",
        )
    raise Missing(
        f"{len(TOOLS) * len(answers)} chamadas de uma vez, e nenhuma recebeu 429.",
        f"Veja o TODO do bônus em {API_FILE}. Guarde a hora de cada requisição atendida.",
    )


def _skill(work: Work) -> Skill:
    text = read_text(given_file(work.folder, SKILL_FILE))
    return parse_skill(text, SKILL_FILE, warn=lambda _: None)  # the agent goes on past a warning


def _entry(work: Work) -> Entry:
    """As it is written: its variables are not expanded, and it may be switched off."""
    hint = (
        f"Veja o TODO do passo 4 em {CONFIG_FILE}. No YAML, o recuo diz o que fica dentro de quê."
    )
    try:
        data = parse_yaml_data(read_text(given_file(work.folder, CONFIG_FILE)), CONFIG_FILE)
    except ConfigError as error:
        raise Missing(
            f"O arquivo não é um YAML válido: {why_unreadable(error).text('pt')}",
            "Nessa linha ou na anterior: recue só com espaços, e ponha um depois dos dois-pontos.",
        ) from None
    servers = data.get("servers", data.get("mcpServers")) if isinstance(data, dict) else None
    entry = servers.get(SERVER_NAME) if isinstance(servers, dict) else None
    if not isinstance(entry, dict):
        raise Missing(f"Não há uma entrada {SERVER_NAME} dentro de servers.", hint)
    lacking = [key for key in ("transport", "url") if not entry.get(key)]
    if isinstance(entry.get("oauth"), dict):
        lacking += [f"oauth.{key}" for key in _OAUTH_KEYS if not entry["oauth"].get(key)]
    else:
        lacking.append("oauth")
    if lacking:
        raise Missing(f"Na entrada {SERVER_NAME}, falta: {', '.join(lacking)}.", hint)
    return entry


def _value(section: Entry, key: str) -> str:
    written = section[key]
    try:
        return expand_variables(
            " ".join(map(str, written)) if isinstance(written, list) else str(written)
        )
    except VariableError:
        raise Missing(
            f"{key} usa uma variável que não existe, ou mal escrita.",
            "Defina-a no .env, ou dê-lhe um padrão: ${NOME:-padrão}.",
        ) from None


def _port() -> str:
    return os.environ.get(PORT_VARIABLE) or USUAL_PORT


def _check_address(key: str, url: str, path: str, where: str) -> None:
    port = _port()
    expected = ("http", "localhost", port, path)
    try:
        right = (*map(str, origin(checked_url(url))), urlsplit(url).path) == expected
    except ValueError:
        right = False
    if not right:
        raise Missing(
            f"{key} não aponta para o seu servidor.",
            f"Ele atende por http, nesta máquina, na porta {port}. O caminho é {where}.",
        )


def _is_whole(answer: Answer) -> bool:
    has_quotient = any(figure["per_capita"] for figure in answer.figures)
    return answer.status == "answered" and answer.skill == SKILL and has_quotient


def _met_the_limit(answer: Answer) -> bool:
    return bool(answer.trace_path and transcribe(read_trace(answer.trace_path)).refusals)


def _keep_trace(work: Work, name: str, answer: Answer) -> None:
    if answer.trace_path is None:
        raise ConfigError("O trace não pôde ser gravado.", "Libere espaço na pasta temporária.")
    work.evidence[name] = answer.trace_path.read_bytes()
