"""`govlab doctor`."""

import typer

from govlab_common.cli import printable


def doctor() -> None:
    """Find the first broken link between the configuration and LangSmith, and how to fix it."""
    import asyncio

    raise typer.Exit(asyncio.run(_report()))


async def _report() -> int:
    from agent.lab.doctor import Doctor

    broken = None
    async for found in Doctor().examine():
        advice = f" {found.remedy}" if found.state == "warning" else ""
        print(
            printable(f"{found.state:<12} {found.link:<14} {found.text}{advice}".rstrip()),
            flush=True,
        )
        broken = found if found.state == "broken" else broken
    if broken is None:
        print("\nNo link is broken.")
        return 0
    print(printable(f"\nThe first broken link is: {broken.link}.\n{broken.remedy}".rstrip()))
    return broken.exit_status
