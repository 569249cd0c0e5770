"""The planner in the real harness, against a real server. One boot serves many questions."""

import json
import os
import uuid
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from unittest.mock import patch

from langgraph.checkpoint.memory import InMemorySaver

from agent.answer import Answer
from agent.harness import open_harness
from agent.settings import Settings

TODAY = date(2025, 6, 1)


@dataclass
class Outcome:
    answer: Answer

    def __getattr__(self, name):
        return getattr(self.answer, name)

    @cached_property
    def _runs(self):
        lines = self.answer.trace_path.read_text(encoding="utf-8").splitlines()
        return sorted(map(json.loads, lines), key=lambda run: run["dotted_order"])

    @property
    def steps(self):
        """The names of the tools that the model called, step by step."""
        said = (
            run["outputs"]["choices"][0]["message"]
            for run in self._runs
            if run["run_type"] == "llm"
        )
        calls = filter(None, (message.get("tool_calls") for message in said))
        return [[call["function"]["name"] for call in step] for step in calls]

    @property
    def problems(self):
        [check] = (run for run in self._runs if run["name"] == "grounding")
        return check["outputs"]["problems"]


class Lab:
    def __init__(self, harness):
        self._harness = harness

    async def ask(self, question, tenant=None):
        return (await self.chat(question, tenant=tenant))[0]

    async def chat(self, *questions, tenant=None):
        conversation = uuid.uuid4().hex
        with patch("agent.budget.planner.model.date", wraps=date, **{"today.return_value": TODAY}):
            return [
                Outcome(await self._harness.ask(question, tenant, conversation))
                for question in questions
            ]


@asynccontextmanager
async def planning(server, **settings):
    """Keywords are the agent's settings, such as `skills_dir`."""
    os.environ["GOVLAB_PORT"] = str(server.port)
    async with open_harness(Settings(**settings), InMemorySaver()) as harness:
        yield Lab(harness)
