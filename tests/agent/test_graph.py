"""The graph alone, with a tool that has nothing to do with budgets."""

import re

from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolCall
from langchain_core.tools import tool

from agent.graph import build_graph
from tests.support.processes import REPO


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


@tool
def harvest(year: int) -> str:
    """Tonnes of coffee."""
    return f"{year}: 7"


async def test_the_documented_middleware_refuses_one_call_and_lets_another_through():
    manual = (REPO / "docs/architecture.md").read_text(encoding="utf-8")
    example = {}
    exec(re.search(r"## Write a middleware.*?```python\n(.*?)```", manual, re.DOTALL)[1], example)
    calls = [ToolCall(name="harvest", args={"year": year}, id=str(year)) for year in (2025, 2026)]
    model = Scripted(messages=iter([AIMessage("", tool_calls=calls), "Done."]))

    graph = build_graph(model, [harvest], [example["ClosedYearsOnly"]()])
    state = await graph.ainvoke({"messages": [HumanMessage("How much coffee?")]})

    assert [message.text for message in state["messages"][2:]] == [
        "2025: 7",
        "2026 is not closed. Use an earlier year.",
        "Done.",
    ]
