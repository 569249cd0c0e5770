"""`govlab chat`."""

from typing import Annotated

import typer

from agent.cli.approval import Yes
from agent.cli.running import Model, Tenant, agent_settings, importing, run_async, start_server
from govlab_common.environment import typed_text


def chat(
    context: typer.Context,
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with this conversation, or with `last`.")
    ] = None,
    show_list: Annotated[bool, typer.Option("--list", help="List the conversations.")] = False,
    prune: Annotated[
        int | None, typer.Option(min=0, metavar="KEEP", help="Delete all but this many chats.")
    ] = None,
    tenant: Tenant = None,
    model: Model = None,
    yes: Yes = False,
) -> None:
    """Hold a conversation, in which follow-ups keep their context."""
    with importing():
        if not show_list and prune is None:
            start_server(context)
        from agent.cli.dialogue import converse, list_conversations, prune_conversations

    settings = agent_settings(model)
    if prune is not None:
        prune_conversations(settings, prune)
    elif show_list:
        list_conversations(settings)
    else:
        run_async(converse(settings, tenant and typed_text(tenant), resume, yes))
