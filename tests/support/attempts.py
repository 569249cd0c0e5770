"""Traces in DeerFlow's manner: middleware around every step, and the skill read as a file."""

import json
import uuid
from datetime import UTC, datetime, timedelta

from tests.support.processes import LAB_QUESTION

SKILL_TEXT = "---\nname: brazilian-gov-research\ndescription: Gastos.\n---\nChame as duas."
TOWN = {"municipio": "Florianópolis"}
READ_SKILL = ("read_file", {"path": "/mnt/skills/brazilian-gov-research/SKILL.md"}, SKILL_TEXT)
ANSWER = "Em 2024, Florianópolis gastou R$ 1.582,25 por habitante em saúde."


def budget(output=None, name="internal-api_get_budget", **arguments):
    usual = {**TOWN, "ano": 2024, "gastos": {"saude": 850_000_000, "educacao": 640_000_000}}
    return name, arguments or {**TOWN, "year": 2024}, usual if output is None else output


def population(output=None, name="internal-api_get_population", **arguments):
    return name, arguments or TOWN, {**TOWN, "populacao": 537_211} if output is None else output


def deerflow_runs(*calls, answer=ANSWER, question=LAB_QUESTION, prompt="You are an agent."):
    """A call is its tool, its arguments and its result, which may be an exception."""
    runs, trace_id, now = [], str(uuid.uuid4()), datetime.now(UTC)

    def record(name, run_type, inputs, outputs, parent=trace_id):
        start = now + timedelta(microseconds=1001 * len(runs))
        runs.append({"id": str(uuid.uuid4()) if parent else trace_id, "trace_id": trace_id})
        runs[-1] |= {"parent_run_id": parent, "name": name, "run_type": run_type}
        runs[-1] |= {"start_time": str(start), "end_time": str(start + timedelta(seconds=1))}
        runs[-1] |= {"inputs": inputs, "outputs": outputs}
        return runs[-1]["id"]

    def think(reply):
        read = {"messages": [{"type": "system", "content": prompt}, *messages]}
        around = record("SkillToolPolicyMiddleware.awrap_model_call", "chain", read, {"output": 1})
        record("ChatOpenAI", "llm", read, {"generations": [[{"message": reply}]]}, around)
        messages.append(reply)

    messages = [{"type": "human", "content": question}]
    record("lead_agent", "chain", {"messages": messages[:1]}, {"messages": messages}, None)
    for name, arguments, result in calls:
        call = {"name": name, "args": arguments, "id": f"call_{uuid.uuid4().hex}"}
        think({"type": "ai", "content": "", "tool_calls": [call]})
        text = str(result) if isinstance(result, str | Exception) else json.dumps(result)
        reply = {"type": "tool", "name": name, "tool_call_id": call["id"]}
        reply |= {"content": [{"type": "text", "text": text}]}
        reply |= {"status": "error" if isinstance(result, Exception) else "success"}
        around = record(
            "ToolOutputBudgetMiddleware.awrap_tool_call", "chain", {}, {"output": reply}
        )
        record(name, "tool", arguments, {"output": reply}, around)
        messages.append(reply)
    if answer:
        think({"type": "ai", "content": answer})
    return runs
