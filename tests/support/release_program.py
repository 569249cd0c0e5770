"""A user's program, written from the release's manual. It prints what it saw, as JSON."""

import asyncio
import dataclasses
import inspect
import json
from pathlib import Path

from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from agent.answer import Answer
from agent.graph import Middleware, ModelRequest, ToolRequest, build_graph
from agent.harness import open_harness
from agent.middleware.grounding import GroundingMiddleware
from agent.settings import Settings
from agent.tracing.record import step
from govlab_common.errors import ConfigError, GovlabError

QUESTIONS = [
    "gasto de Recife em educação em 2023",
    "quanto Curitiba pagou em saúde em 2022 por habitante?",
    "ranking das capitais por gasto em saúde por habitante em 2024",
    "gasto de Natal em saúde por habitante de 2021 a 2024 em valores reais de 2024",
    "qual a participação da saúde no gasto de Salvador em 2024?",
    "qual a população de Manaus em 2024?",
    "gasto de Bom Jesus em saúde em 2022",
    "gasto de Recife em saúde em 2015",
    "qual a receita de Recife em 2024?",
]


class Scripted(FakeMessagesListChatModel):
    def bind_tools(self, tools, **options):
        return self


class ClosedYearsOnly(Middleware):
    def __init__(self):
        self.seen = []

    async def wrap_model_call(self, request, call):
        assert isinstance(request, ModelRequest)
        self.seen.append([request.system, len(request.messages), len(request.tools)])
        return await call(dataclasses.replace(request, system="Be brief."))

    async def wrap_tool_call(self, request, call):
        assert isinstance(request, ToolRequest)
        self.seen.append([request.id, request.name, request.tool.name, len(request.messages)])
        if isinstance(request.arguments, dict) and request.arguments.get("year") == 2026:
            return request.error("2026 is not closed.", refused=True)
        return await call(request)


@tool
def stock(year: int) -> int:
    """The units held at the end of a year."""
    with step("lookup", inputs={"year": year}) as run:
        run.finish({"units": 42})
    return 42


def only_42(text, turn):
    return [] if "42" in text and turn[0].text == "How many?" else ["Say 42."]


async def own_graph(*texts, **grounding):
    calls = [{"id": str(year), "name": "stock", "args": {"year": year}} for year in (2025, 2026)]
    model = Scripted(responses=[AIMessage("", tool_calls=calls), *map(AIMessage, texts)])
    mine = ClosedYearsOnly()
    graph = build_graph(model, [stock], [mine, GroundingMiddleware(only_42, **grounding)], "Count.")
    state = await graph.ainvoke({"messages": [HumanMessage("How many?")]})
    held, refused = (message for message in state["messages"] if message.type == "tool")
    last = state["messages"][-1]
    return {
        "seen": mine.seen,
        "tools": {message.status: message.text for message in (held, refused)},
        "shown": {text: last.text == text for text in texts},
    }


def described(answer):
    assert isinstance(answer, Answer)
    names = ("status", "text", "figures", "exit_status")
    return {name: getattr(answer, name) for name in names} | {"json": answer.as_json()}


async def asked():
    async with open_harness(Settings()) as harness:
        seen = {question: described(await harness.ask(question)) for question in QUESTIONS}
        seen["tenant"] = described(await harness.ask("gasto de Belém em 2022", tenant="paraiba"))
        for name, arguments in [
            ("divide", {"numerator": "10", "denominator": "3", "places": 4}),
            ("grep", {"pattern": "uf: SC", "glob": "config/*.yaml", "output_mode": "content"}),
            ("glob", {"pattern": "config/ten*.yaml"}),
            ("read_file", {"path": "config/tenants.yaml", "start_line": 3, "end_line": 3}),
            ("enrich_query_with_config", {"query": "Belém", "tenant_id": "para"}),
            ("word_count", {"text": "três palavras só"}),
        ]:
            reply = await harness.call_tool(name, arguments)
            seen[name] = {"status": reply.status, "result": reply.text}
        try:
            await harness.ask(" ")
        except GovlabError as error:
            seen["error"] = [type(error) is ConfigError, error.exit_status, bool(error.remedy)]
        seen["signatures"] = signatures(harness.ask, harness.call_tool)
    async with open_harness(Settings(max_steps=8), InMemorySaver()) as harness:
        await harness.ask(QUESTIONS[0], None, "mine")
        seen["follow-up"] = described(await harness.ask("e em 2022?", conversation="mine"))
    return seen


def signatures(*functions):
    """Each parameter's position and name, and how many of them a caller must give."""
    found = {}
    for function in functions:
        parameters = inspect.signature(function).parameters.values()
        found[function.__name__] = {
            "by position": dict(enumerate(p.name for p in parameters if p.kind < p.KEYWORD_ONLY)),
            "by name": [p.name for p in parameters],
            "required": sum(p.default is p.empty for p in parameters),
        }
    return found


async def main():
    names = [open_harness, build_graph, ModelRequest, ToolRequest, ToolRequest.error, step]
    settings = Settings()
    return {
        "harness": await asked(),
        "corrected": await own_graph("7 units.", "42 units."),
        "withheld": await own_graph("7 units.", "42 units.", second_chance=False),
        "signatures": signatures(*names, GroundingMiddleware, GovlabError, ConfigError),
        "settings": settings.model_dump() | {"home": settings.home},
    }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(main()), default=Path.as_posix))
