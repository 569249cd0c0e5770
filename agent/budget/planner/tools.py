"""The planner's view of its tools.

A chat model keeps no state between steps. So each step plans the answer from the start, and
stops, by raising `CallsNeeded`, at the first results that the conversation does not hold yet.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage

from agent.budget.planner.decline import Decline
from agent.graph import tool_output

RESEARCH = "brazilian-gov-research"
ANALYSIS = "brazilian-gov-analysis"
_RESEARCH_TOOLS = ("get_budget", "get_population", "divide")
# Problems that are about the question. Any other means that the figures could not be read.
_ABOUT_THE_QUESTION = (404, 409, 422)

Data = dict[str, Any]


class Call(NamedTuple):
    tool: str  # less its server's prefix
    arguments: Data


class Reply(NamedTuple):
    data: Data
    problem: str  # the problem's code, or "" on success


class CallsNeeded(Exception):
    def __init__(self, calls: Sequence[Call]) -> None:
        self.calls = calls


def call(tool: str, **arguments: Any) -> Call:
    return Call(tool, {name: value for name, value in arguments.items() if value not in (None, "")})


class Tools:
    def __init__(self, bound: Sequence[str], system: str, turn: Sequence[BaseMessage]) -> None:
        self._bound = bound
        self._skills = re.findall(r"^- ([\w-]+):", system, re.MULTILINE)
        replies = {item.tool_call_id: item for item in turn if isinstance(item, ToolMessage)}
        self._results = {
            _key(Call(asked["name"], asked["args"])): replies[asked["id"]]
            for message in turn
            if isinstance(message, AIMessage)
            for asked in message.tool_calls
            if asked["id"] in replies
        }

    def run(self, calls: Sequence[Call]) -> list[Reply]:
        """The replies, in order. The calls not yet made are asked for together."""
        keys = [_key(item) for item in calls]
        lacking = {
            key: item for key, item in zip(keys, calls, strict=True) if key not in self._results
        }
        if lacking:
            raise CallsNeeded([Call(self._name(tool), given) for tool, given in lacking.values()])
        return [_reply(self._results[key]) for key in keys]

    def offers(self, tool: str) -> bool:
        try:
            return any(name == tool for name, _ in self._results) or bool(self._name(tool))
        except Decline:
            return False

    def _name(self, tool: str) -> str:
        """The tool's full name, once its skill is active."""
        for name in self._bound:
            if name == tool or name.endswith(f"_{tool}"):
                return name
        skill = RESEARCH if tool in _RESEARCH_TOOLS else ANALYSIS
        if skill not in self._skills or "activate_skill" not in self._bound:
            raise Decline("error.no_skill", skill=skill)
        activation = call("activate_skill", name=skill)
        if _key(activation) not in self._results:
            raise CallsNeeded([activation])
        raise Decline("error.no_tool", skill=skill, tool=tool)


def system_text(messages: Sequence[BaseMessage]) -> str:
    return "\n".join(item.text for item in messages if isinstance(item, SystemMessage))


def _key(item: Call) -> tuple[str, str]:
    """The same for SERVER_get_budget and get_budget, since our tools' names have two words."""
    return "_".join(item.tool.split("_")[-2:]), repr(sorted(item.arguments.items()))


def _reply(message: ToolMessage) -> Reply:
    data = tool_output(message)
    if isinstance(data, dict):
        if message.status != "error":
            return Reply(data, "")
        if data.get("status") in _ABOUT_THE_QUESTION and "code" in data:
            return Reply(data, data["code"])
        data = data.get("detail", data)
    raise Decline("error.tool_failed", tool=message.name, cause=str(data)[:500])
