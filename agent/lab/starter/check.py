"""Runs a learner's work through the course's steps, in order."""

import os
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, chdir, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from agent.connections.faults import Fault
from agent.lab.starter import agent_steps, server_steps
from agent.lab.starter.lesson import STUCK_LIMIT, Missing
from agent.lab.starter.server import running
from agent.lab.starter.work import Work
from govlab_common.environment import load_env_file
from govlab_common.errors import GovlabError


@dataclass(frozen=True)
class Step:
    title: str
    check: Callable[[Work], Awaitable[str]]  # says what it saw, or raises `Missing`
    required: bool = True


STEPS = (
    Step("Passo 1: a API", server_steps.check_api),
    Step("Passo 2: o servidor MCP", server_steps.check_mcp),
    Step("Passo 3: a lista de ferramentas", server_steps.check_tool_list),
    Step("Passo 4: a entrada no mcp.yaml", agent_steps.check_entry),
    Step("Passo 5: a linha de boot", agent_steps.check_boot),
    Step("Passo 6: a skill", agent_steps.check_skill),
    Step("Passo 7: a pergunta", agent_steps.check_question),
    Step("Bônus: dez requisições por segundo", agent_steps.check_bonus, required=False),
)


@dataclass(frozen=True)
class Outcome:
    title: str
    holds: bool
    seen: str
    hint: str = ""
    required: bool = True


@dataclass
class Progress:
    outcomes: list[Outcome] = field(default_factory=list)
    evidence: dict[str, bytes] = field(default_factory=dict)  # for the hand-in, by file name

    @property
    def finished(self) -> bool:
        return all(outcome.holds for outcome in self.outcomes if outcome.required)


async def check_work(folder: Path, keep_going: bool = False) -> Progress:
    """Stops at the first missing step, unless `keep_going`: a hand-in wants whatever works."""
    progress = Progress()
    async with AsyncExitStack() as stack:
        scratch = stack.enter_context(_set_apart(folder))
        try:
            server = await stack.enter_async_context(running(folder))
        except Missing as missing:
            return Progress([Outcome("O servidor não sobe", False, missing.cause, missing.remedy)])
        work = Work(folder, server, scratch, progress.evidence)
        for step in STEPS:
            progress.outcomes.append(await _try(step, work))
            if not (progress.finished or keep_going):
                break
    return progress


async def _try(step: Step, work: Work) -> Outcome:
    try:
        return Outcome(step.title, True, await step.check(work), required=step.required)
    except Missing as missing:
        return Outcome(step.title, False, missing.cause.strip(), missing.remedy, step.required)
    except GovlabError as error:
        hint = "A mensagem acima, em inglês, é do govlab: diz onde está o erro e como corrigi-lo."
        if isinstance(error, Fault) and error.status == 429:
            hint = STUCK_LIMIT
        return Outcome(step.title, False, str(error), hint, step.required)


@contextmanager
def _set_apart(folder: Path) -> Iterator[Path]:
    """With the learner's `.env`; yet nothing is uploaded, or left among their own traces."""
    before = dict(os.environ)
    with chdir(folder), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            load_env_file()
            # This name wins over the other spellings of the switch.
            os.environ.update(GOVLAB_HOME=scratch, LANGSMITH_TRACING_V2="false")
            yield Path(scratch)
        finally:
            os.environ.clear()
            os.environ.update(before)
