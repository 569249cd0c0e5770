"""A learner's work while it runs: their folder, their server, and govlab's agent on the two."""

import io
import json
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent.harness import Harness, open_harness
from agent.lab.starter.lesson import SERVER_NAME
from agent.lab.starter.server import Server
from agent.models import RULES
from agent.settings import Settings

QUESTION_SECONDS = 30
Entry = dict[str, Any]  # a server's, as mcp.yaml writes it


@dataclass
class Work:
    folder: Path
    server: Server
    scratch: Path
    evidence: dict[str, bytes] = field(default_factory=dict)  # for the hand-in, by file name
    boot_log: str = ""  # of the latest agent

    @asynccontextmanager
    async def agent(self, entry: Entry, with_skills: bool = False) -> AsyncIterator[Harness]:
        """The rule-based agent, with `entry` pointed at the server that runs now."""
        oauth = entry["oauth"] | {"token_url": self.server.url("/oauth/token")}
        servers = {SERVER_NAME: entry | {"url": self.server.url("/mcp"), "oauth": oauth}}
        config = self.scratch / "config"
        config.mkdir(exist_ok=True)
        text = json.dumps({"servers": servers}, ensure_ascii=False)
        (config / "mcp.yaml").write_text(text, encoding="utf-8")
        if (rules := self.folder / "config" / "redaction.yaml").is_file():
            shutil.copyfile(rules, config / rules.name)
        settings = Settings(
            config_dir=config,
            skills_dir=(self.folder if with_skills else self.scratch) / "skills",
            workspace=self.folder,
            model=RULES,
            question_timeout=QUESTION_SECONDS,
        )
        async with AsyncExitStack() as stack:
            log = stack.enter_context(redirect_stderr(io.StringIO()))
            harness = await stack.enter_async_context(open_harness(settings))
            self.boot_log = log.getvalue()
            yield harness
