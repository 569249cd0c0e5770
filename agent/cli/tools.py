"""`govlab tools`."""

import json
import sys
from typing import Annotated, Any

import typer

from agent.cli.approval import Yes, approver
from agent.cli.running import agent_settings, importing, run_async, start_server
from govlab_common.cli import printable
from govlab_common.environment import typed_text
from govlab_common.errors import ConfigError

app = typer.Typer(no_args_is_help=True, help="List the agent's tools, or run one by hand.")


@app.command("list")
def list_tools(
    context: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print their schemas.")] = False,
) -> None:
    """List every tool, MCP and local."""
    with importing():
        start_server(context)
        from langchain_core.utils.function_calling import convert_to_openai_function

        from agent.harness import open_harness

    async def schemas() -> list[dict[str, Any]]:
        async with open_harness(agent_settings("rules")) as harness:
            return [convert_to_openai_function(tool) for tool in harness.tools]

    tools = run_async(schemas())
    if as_json:
        print(json.dumps(tools, ensure_ascii=False, indent=2))
        return
    for tool in tools:
        parameters = ", ".join(tool["parameters"].get("properties", {}))
        summary = " ".join(tool.get("description", "").split()).split(". ")[0].rstrip(".")
        print(printable(f"{tool['name']}({parameters})\n    {summary}."))


@app.command()
def call(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="As `govlab tools list` gives it.")],
    arguments: Annotated[str, typer.Argument(help="A JSON object.")] = "{}",
    yes: Yes = False,
) -> None:
    """Run one tool, through the middleware that a model's calls pass."""
    parsed = _json_object(typed_text(arguments))
    with importing():
        start_server(context)
        from agent.harness import open_harness

    async def run_it() -> int:
        async with open_harness(agent_settings("rules"), approve=approver(yes)) as harness:
            reply = await harness.call_tool(name, parsed)
            failed = reply.status == "error"
            print(printable(reply.text), file=sys.stderr if failed else sys.stdout)
            if all(tool.name != name for tool in harness.tools):
                print("`govlab tools list` gives the names.", file=sys.stderr)
        return int(failed)

    raise typer.Exit(run_async(run_it()))


def _json_object(text: str) -> dict[str, Any]:
    remedy = """Write them as one object, in single quotes: '{"municipio": "Recife"}'"""
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"The arguments are not JSON: {error}.", remedy) from None
    if not isinstance(parsed, dict):
        raise ConfigError("The arguments are not a JSON object.", remedy)
    return parsed
