"""`govlab chat`."""

from typing import Annotated

import typer

from agent.cli.running import Model, Tenant, agent_settings, importing, run_async
from govlab_common.environment import typed_text


def chat(
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with this conversation, or with `last`.")
    ] = None,
    show_list: Annotated[bool, typer.Option("--list", help="List the conversations.")] = False,
    tenant: Tenant = None,
    model: Model = None,
) -> None:
    """Hold a conversation, in which follow-ups keep their context."""
    with importing():
        from agent.cli.dialogue import converse, list_conversations

    settings = agent_settings(model)
    tenant = tenant and typed_text(tenant)
    run_async(list_conversations(settings) if show_list else converse(settings, tenant, resume))
