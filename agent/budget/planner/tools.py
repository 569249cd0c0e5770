"""The planner's view of its tools.

A chat model keeps no state between steps. So each step plans the answer from the start, and
stops, by raising `CallsNeeded`, at the first results that the conversation does not hold yet.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from pydantic import ValidationError

from agent.budget.planner.decline import Decline
from agent.budget.replies import ReplyT, parse
from agent.graph import tool_output
from agent.middleware.skills import ACTIVATE

RESEARCH = "brazilian-gov-research"
ANALYSIS = "brazilian-gov-analysis"
QUERY = "query_spending"
_RESEARCH_TOOLS = ("get_budget", "get_population", "divide", "calculate")
# Problems that are about the question. Any other means that the figures could not be read.
_ABOUT_THE_QUESTION = (404, 409, 422)

Data = dict[str, Any]


class Call(NamedTuple):
    tool: str
    arguments: Data


class Reply(NamedTuple):
    tool: str
    data: Data
    problem: str  # the problem's code, or "" on success


class CallsNeeded(Exception):
    def __init__(self, calls: Sequence[Call]) -> None:
        self.calls = calls


def call(tool: str, **arguments: Any) -> Call:
    return Call(tool, {name: value for name, value in arguments.items() if value not in (None, "")})


class Tools:
    """`names` gives each tool's full name by its own, and `skills` are those installed."""

    def __init__(
        self, names: Mapping[str, str], skills: Sequence[str], turn: Sequence[BaseMessage]
    ) -> None:
        self._names, self._skills = names, skills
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
        for tool in dict.fromkeys(item.tool for item in calls):
            if not self.offers(tool):
                raise self.lacking(tool)
        named = [Call(self._names[tool], arguments) for tool, arguments in calls]
        if lacking := {_key(item): item for item in named if _key(item) not in self._results}:
            raise CallsNeeded(list(lacking.values()))
        return [
            _reply(it.tool, self._results[_key(own)]) for it, own in zip(calls, named, strict=True)
        ]

    def offers(self, tool: str) -> bool:
        """Whether the tool is there once its skill is active."""
        activation = call(ACTIVATE, name=_skill_of(tool))
        if _skill_of(tool) in self._skills and _key(activation) not in self._results:
            raise CallsNeeded([activation])
        return tool in self._names

    def lacking(self, tool: str) -> Decline:
        skill = _skill_of(tool)
        reason = "error.no_tool" if skill in self._skills else "error.no_skill"
        return Decline(reason, skill=skill, tool=tool)


def read(kind: type[ReplyT], reply: Reply) -> ReplyT:
    try:
        return parse(kind, reply.data)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise Decline("error.bad_reply", tool=reply.tool, field=field) from None


def _skill_of(tool: str) -> str:
    return RESEARCH if tool in _RESEARCH_TOOLS else ANALYSIS


def _key(item: Call) -> tuple[str, str]:
    return item.tool, repr(sorted(item.arguments.items()))


def _reply(tool: str, message: ToolMessage) -> Reply:
    data = tool_output(message)
    if isinstance(data, dict):
        if message.status != "error":
            return Reply(tool, data, "")
        if data.get("status") in _ABOUT_THE_QUESTION:
            return Reply(tool, data, data.get("code", "not_found"))  # a learner's have no code
        data = data.get("detail", data)
    raise Decline("error.tool_failed", tool=message.name, cause=str(data)[:500])
