"""The planner as a LangChain chat model, so that it runs in the graph just as an LLM does."""

from collections.abc import Sequence
from datetime import date
from typing import Any, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolCall
from langchain_core.outputs import ChatGeneration, ChatResult

from agent.budget.planner.respond import respond
from agent.budget.planner.tools import CallsNeeded, Tools, system_text
from agent.graph import current_turn


class Planner(BaseChatModel):
    """Answers questions on municipal spending by rules. It is not an LLM."""

    tool_names: tuple[str, ...] = ()
    today: date | None = None  # what "last year" counts from; by default, the clock

    @property
    def _llm_type(self) -> str:
        return "rules"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> "Planner":
        return self.model_copy(update={"tool_names": tuple(tool.name for tool in tools)})

    def _generate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.next_message(messages))])

    async def _agenerate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        return self._generate(messages)  # too quick to be worth a thread

    def next_message(self, messages: Sequence[BaseMessage]) -> AIMessage:
        turn = current_turn(cast(Sequence[AnyMessage], messages))
        tools = Tools(self.tool_names, system_text(messages), turn)
        stored = [item.response_metadata.get("planner") for item in messages[: -len(turn)]]
        context: dict[str, Any] = next(filter(None, reversed(stored)), {})
        try:
            answer, context = respond(turn[0].text, context, tools, self.today or date.today())
        except CallsNeeded as needed:
            calls = [
                ToolCall(name=tool, args=arguments, id=f"call_{len(messages)}_{number}")
                for number, (tool, arguments) in enumerate(needed.calls, 1)
            ]
            return AIMessage("", tool_calls=calls)
        verdict = {"status": answer.status, "figures": list(answer.figures)}
        return AIMessage(answer.text, response_metadata={"govlab": verdict, "planner": context})
