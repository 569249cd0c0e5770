"""Traces to test with: our sample, and other agents as LangChain and the SDK trace them."""

import json
from contextlib import contextmanager

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langsmith import Client, traceable, tracing_context
from typer.testing import CliRunner

from agent.cli.trace import app
from agent.review.transcribe import transcribe
from agent.tracing.read import traces_from
from tests.support.langsmith import API_KEY, running_collector
from tests.support.processes import LAB_QUESTION, REPO

SAMPLE = REPO / "docs" / "sample-trace.jsonl"
ANSWER = "Em 2024, Florianópolis gastou R$ 1.500,00 por habitante em saúde (R$ 810.000.000,00)."
BUDGET = {"municipio": "Florianópolis", "ano": 2024, "saude": 810_000_000.0, "educacao": 6.4e8}
POPULATION = {"municipio": "Florianópolis", "populacao": 540_000}


@contextmanager
def _collected():
    runs = []
    with running_collector() as collector:
        client = Client(collector.url, api_key=API_KEY, auto_batch_tracing=True)
        with tracing_context(enabled=True, client=client, project_name="turma"):
            yield runs
        client.flush()
        client.close()
        runs += collector.served(next(iter(collector.runs.values()))["trace_id"])


def langgraph_runs():
    """DeerFlow's way: the skill is a file that is read, and the API calls are only tool runs."""

    @tool
    def read_file(path: str) -> str:
        """Read a file."""
        return "Divida o gasto pela população. Exemplo: R$ 999,60 por habitante."

    @tool
    def consultar_contas(municipio: str, ano: int) -> list:
        """Spending, as an MCP adapter returns it."""
        return [{"type": "text", "text": json.dumps(BUDGET)}]

    @tool
    def consultar_ibge(municipio: str) -> dict:
        """Inhabitants."""
        return POPULATION

    def calling(*calls):
        listed = [{"name": name, "args": given, "id": f"call_{name}"} for name, given in calls]
        return AIMessage("", tool_calls=listed)

    town = {"municipio": "Florianópolis"}
    usage = {"input_tokens": 1200, "output_tokens": 45, "total_tokens": 1245}
    replies = [
        calling(("read_file", {"path": "/mnt/skills/brazilian-gov-research/SKILL.md"})),
        calling(("consultar_contas", town | {"ano": 2024}), ("consultar_ibge", town)),
        AIMessage(ANSWER, usage_metadata=usage),
    ]
    model = GenericFakeChatModel(messages=iter(replies))
    graph = StateGraph(MessagesState)
    graph.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([read_file, consultar_contas, consultar_ibge]))
    graph.add_edge(START, "agent")
    graph.add_conditional_edges("agent", tools_condition)
    graph.add_edge("tools", "agent")
    with _collected() as runs:
        graph.compile().invoke({"messages": [("user", LAB_QUESTION)]})
    return runs


def middleware_runs():
    """Hooks around the model and the tools, named as LangChain names them in DeerFlow."""

    @tool
    def get_stock(sku: str) -> dict:
        """Units in the warehouse."""
        return {"sku": sku, "units": 4200}

    calls = [
        {"name": name, "args": {"sku": "A-100"}, "id": name} for name in ("get_stock", "divide")
    ]
    replies = [AIMessage("", tool_calls=calls), AIMessage("A-100 has 4200 units.")]
    model = GenericFakeChatModel(messages=iter(replies))

    def hooked(name, work):
        hook = RunnableLambda(work, name=f"SkillPolicy.{name}")
        return lambda state: {"messages": hook.invoke(state["messages"])}

    def run_tools(messages):
        refused = ToolMessage("Error: divide is not a valid tool", tool_call_id="divide")
        return [get_stock.invoke(messages[-1].tool_calls[0]), refused]

    graph = StateGraph(MessagesState)
    graph.add_node("model", hooked("wrap_model_call", lambda messages: [model.invoke(messages)]))
    graph.add_node("tools", hooked("wrap_tool_call", run_tools))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    with _collected() as runs:
        graph.compile().invoke({"messages": [("user", "How many units of A-100 are there?")]})
    return runs


def traceable_runs():
    """Plain functions under `@traceable`, with no model."""

    @traceable
    def load_skill(name):
        return "Use the two routes."

    @traceable
    def fetch_budget(municipio, ano):
        return BUDGET

    @traceable
    def fetch_population(municipio):
        return POPULATION["populacao"]

    @traceable
    def per_capita(valor, populacao):
        return valor / populacao

    @traceable
    def lab(pergunta):
        load_skill("brazilian-gov-research")
        per_capita(fetch_budget("Florianópolis", 2024)["saude"], fetch_population("Florianópolis"))
        return ANSWER

    with _collected() as runs:
        lab(LAB_QUESTION)
    return runs


def sample_runs():
    """The sample that govlab made, as data that a test may spoil."""
    return [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]


def tool_runs(answer, **outputs):
    """The least that an agent's trace holds: a question, each tool's result, and the answer."""
    root = {"id": "0", "run_type": "chain", "inputs": {"question": LAB_QUESTION}}
    calls = [
        {"id": name, "name": name, "run_type": "tool", "parent_run_id": "0", "outputs": output}
        for name, output in outputs.items()
    ]
    return [root | {"outputs": {"answer": answer}}, *calls]


def transcript_of(runs):
    return transcribe(traces_from(runs, "test")[0])


def named(runs, start):
    return next(run for run in runs if run["name"].startswith(start))


def replaced(runs, old, new):
    """The runs with a text changed everywhere."""
    text = json.dumps(runs, ensure_ascii=False)
    assert old in text
    return json.loads(text.replace(old, new))


def as_lines(runs):
    return "".join(json.dumps(run, ensure_ascii=False) + "\n" for run in runs)


def trace(*arguments):
    """The command, in this process."""
    return CliRunner().invoke(app, [str(part) for part in arguments], catch_exceptions=False)


def saved(folder, runs):
    (folder / "export.json").write_text(json.dumps(runs), encoding="utf-8")
    return folder / "export.json"
