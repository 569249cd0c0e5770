"""The planner against the real routes, skills and grounding, in one process and with no MCP.

A question costs milliseconds here, so tests can ask thousands. tests/evals/ covers the real path.
"""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import date
from urllib.parse import quote

import httpx2
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

from agent.budget.conclusion import conclude, unsupported_figures
from agent.budget.planner import Planner
from agent.skills import load_skills
from agent.tools.arithmetic import divide
from internal_api.routes import create_api
from internal_api.sources import open_source
from tests.support.processes import REPO

TODAY = date(2025, 6, 1)
ROUTES = {
    "get_budget": "/budget/{municipio}/{year}",
    "get_population": "/population/{municipio}",
    "rank_municipalities": "/analysis/ranking",
    "get_series": "/analysis/series/{municipio}",
    "get_share": "/analysis/share/{municipio}/{year}",
    "search_municipalities": "/analysis/municipalities",
}


@dataclass
class Outcome:
    turn: list

    @property
    def status(self):
        return self.turn[-1].response_metadata["govlab"]["status"]

    @property
    def text(self):
        return self.turn[-1].text

    @property
    def keys(self):
        return self.turn[-1].response_metadata["govlab"]["figures"]

    @property
    def figures(self):
        return [figure.values for figure in conclude(self.turn).figures]

    @property
    def steps(self):
        calls = (getattr(message, "tool_calls", None) for message in self.turn)
        return [[call["name"] for call in step] for step in calls if step]

    @property
    def problems(self):
        return unsupported_figures(self.text, self.turn)


class Lab:
    def __init__(self, client):
        self.client = client
        self.skills = load_skills(REPO / "skills")
        self.absent_tools = set()

    async def ask(self, question):
        return (await self.chat(question))[0]

    async def chat(self, *questions):
        system = "\n".join(f"- {name}: {skill.description}" for name, skill in self.skills.items())
        messages, outcomes = [SystemMessage(system)], []
        for question in questions:
            turn, bound = [HumanMessage(question)], ["activate_skill"]
            for _ in range(12):
                planner = Planner(tool_names=tuple(bound), today=TODAY)
                turn.append(planner.next_message(messages + turn))
                if not turn[-1].tool_calls:
                    break
                turn += [await self._run(call, bound) for call in turn[-1].tool_calls]
            else:
                raise AssertionError(f"no answer to {question!r} within the limit of steps")
            messages += turn
            outcomes.append(Outcome(turn))
        return outcomes

    async def _run(self, call, bound):
        name, arguments, failed = call["name"], call["args"], False
        assert name in bound
        if name == "activate_skill":
            bound += set(self.skills[arguments["name"]].allowed_tools) - self.absent_tools
            text = "active"
        elif name == "divide":
            text = json.dumps(await divide.coroutine(**arguments))
        else:
            route = ROUTES[name.partition("_")[2]]
            path = route.format(**{k: quote(str(v), safe="") for k, v in arguments.items()})
            query = {key: value for key, value in arguments.items() if f"{{{key}}}" not in route}
            reply = await self.client.get(path, params=query)
            text, failed = reply.text, reply.is_error
        status = "error" if failed else "success"
        return ToolMessage(text, tool_call_id=call["id"], name=name, status=status)


@asynccontextmanager
async def planning(kind="demo"):
    async with open_source(kind) as source:
        transport = httpx2.ASGITransport(create_api(source))
        async with httpx2.AsyncClient(transport=transport, base_url="http://lab") as client:
            yield Lab(client)
