"""The planner as a LangChain chat model, so that it runs in the graph just as an LLM does."""

from collections.abc import Sequence
from datetime import date
from typing import Any, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolCall
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import Field

from agent.budget.planner.respond import respond
from agent.budget.planner.tools import CallsNeeded, Tools
from agent.graph import current_turn
from agent.middleware.skills import ACTIVATE


class Planner(BaseChatModel):
    """Answers questions on municipal spending by rules. It is not an LLM."""

    # The full name of each tool, by its name on its server.
    tool_names: dict[str, str] = Field(default_factory=dict)
    skills: tuple[str, ...] = ()
    today: date | None = None  # what "last year" counts from; by default, the clock

    @property
    def _llm_type(self) -> str:
        return "rules"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> "Planner":
        # Where two servers have a tool of one name, the first in the configuration serves.
        names = {(tool.metadata or {}).get("name", tool.name): tool.name for tool in tools[::-1]}
        skills = (tool.args["name"]["enum"] for tool in tools if tool.name == ACTIVATE)
        return self.model_copy(update={"tool_names": names, "skills": tuple(next(skills, ()))})

    def _generate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.next_message(messages))])

    async def _agenerate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        return self._generate(messages)  # too quick to be worth a thread

    def next_message(self, messages: Sequence[BaseMessage]) -> AIMessage:
        turn = current_turn(cast(Sequence[AnyMessage], messages))
        tools = Tools(self.tool_names, self.skills, turn)
        stored = [item.response_metadata.get("planner") for item in messages[: -len(turn)]]
        context: dict[str, Any] = next(filter(None, reversed(stored)), {})
        try:
            answer, context = respond(turn[0], context, tools, self.today or date.today())
        except CallsNeeded as needed:
            calls = [
                ToolCall(name=tool, args=arguments, id=f"call_{len(messages)}_{number}")
                for number, (tool, arguments) in enumerate(needed.calls, 1)
            ]
            return AIMessage("", tool_calls=calls)
        metadata = {**answer.findings.as_metadata(), "planner": context}
        return AIMessage(answer.text, response_metadata=metadata)
