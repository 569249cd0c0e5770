"""Steps 3 and 5: that the server listed its tools, and that the harness connected to it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from agent.lab.data_calls import SERVER_NAME, SERVER_PREFIX
from agent.lab.grading.attempts import Attempts
from agent.lab.grading.finding import Finding, Flag, failed, passed, say, unchecked
from agent.lab.grading.submission import Submission

_BOOT_LINE = re.compile(rf"mcp client connected:? {SERVER_NAME} \((\d{{1,6}}) tools?\)", re.I)
_DEERFLOW = re.compile(
    rf"(?P<configured>Configured MCP server: {SERVER_NAME}\b)"
    rf"|(?P<skipped>(?:Skipping|Failed to configure) MCP server '{SERVER_NAME}')"
    r"|Successfully loaded (?P<count>\d{1,6}) tool\(s\) from MCP|Failed to load MCP tools"
)
# As HTTP clients and OAuth put it, whichever harness logs it.
_CAUSES = {
    "refused": re.compile(r"invalid_client|401 Unauthorized|(?:HTTP|status)\W{1,3}401"),
    "down": re.compile(r"(?i)ConnectError|connection (?:was )?refused|connection attempts failed"),
}


@dataclass(frozen=True)
class Boot:
    where: str
    count: int  # of tools; 0 for a boot that failed
    is_deerflow_s: bool = False
    record: str = field(default="", repr=False)  # the log, which may tell why it failed

    @property
    def failure(self) -> Finding:
        causes = (name for name, sign in _CAUSES.items() if sign.search(self.record))
        cause = "too_few" if self.count else next(causes, "too_few")
        return failed(f"boot.{cause}", where=self.where, count=self.count)


@dataclass(frozen=True)
class ToolList:
    where: str
    names: list[str]

    @property
    def finding(self) -> Finding:
        values = {"where": self.where, "count": len(self.names), "names": ", ".join(self.names[:6])}
        if len(self.names) > 1:
            return Finding("pass", say("tools.listed", **values))
        return Finding("fail", say("tools.too_few", **values))


def saved_tool_list(submission: Submission) -> ToolList | None:
    """The output of step 3's curl, if it was handed in."""
    lists = []
    for file in submission.work(
        r".*(tools|curl|ferramentas|(passo|step).?3).*\.(json|txt|log|out)"
    ):
        text = file.text_if_any()
        # A shell's prompt, the headers or a token's reply may come first.
        for start in islice(re.finditer(r"(?m)(?:^|data: ?)([{\[])", text), 20):
            try:
                names = tool_names(json.JSONDecoder().raw_decode(text, start.start(1))[0])
            except (ValueError, RecursionError):
                continue
            if names is not None:
                lists.append(ToolList(file.path, names))
    return max(lists, key=lambda one: len(one.names), default=None)


def tool_names(listing: Any) -> list[str] | None:
    for key in ("result", "data", "tools", "ferramentas"):
        listing = listing.get(key, listing) if isinstance(listing, dict) else listing
    if not isinstance(listing, list):
        return None
    names = [one.get("name", one.get("nome")) if isinstance(one, dict) else one for one in listing]
    return list(dict.fromkeys(name for name in names[:1000] if isinstance(name, str) and name))


def best_boot(submission: Submission, attempts: Attempts) -> Boot | None:
    """Logs and traces count. A README or source code that quotes the line does not."""
    boots = []
    for one in attempts.traces:
        if own := one.transcript.own:
            count = sum(bool(SERVER_PREFIX.match(tool)) for tool in own.tools)
            errors = " ".join(run.error or "" for run in one.trace.runs)
            boots.append(Boot(one.trace.source, count, record=errors))
        for run in [] if own else one.transcript.runs_of("boot"):
            boots += _boots_in(one.trace.source, str(run.outputs))
    for file in submission.work(r"(?!readme).*\.(log(\.\d+)?|out|txt)"):
        # A log copied from a terminal has colours, and lines wrapped at its width.
        text = " ".join(re.sub(r"\x1b\[[\d;]*m", "", file.text_if_any()).split())
        boots += _boots_in(file.path, text)
    return max(boots, key=lambda boot: boot.count, default=None)


def check_tools(
    listed: ToolList | None, boot: Boot | None, attempts: Attempts
) -> Iterator[Finding | Flag]:
    if listed and len(listed.names) > 1:
        yield listed.finding
    elif proof := _proof(attempts, "tools.called") or _loaded(boot):
        yield proof
        if listed:
            yield Flag("review", say("flag.at_odds", evidence=listed.finding.phrase))
    else:
        yield listed.finding if listed else unchecked("tools.none")


def check_boot(boot: Boot | None, attempts: Attempts) -> Iterator[Finding | Flag]:
    proof = _proof(attempts, "boot.called")
    failure = boot.failure if boot else None
    if boot and boot.count > 1:
        links = proof.links[:1] if proof else ()
        yield _loaded(boot) or passed("boot.line", *links, where=boot.where, count=boot.count)
    elif proof:
        yield proof
        if failure:
            yield Flag("review", say("flag.at_odds", evidence=failure.phrase))
    else:
        yield failure or unchecked("boot.no_log")


def _proof(attempts: Attempts, message: str) -> Finding | None:
    """A tool cannot be called unless it was listed, by a server to which the harness connected."""
    for one in [attempts.best, *attempts.traces]:
        if one and one.calls:
            names = ", ".join(call.call.name for call in one.work.calls)
            return passed(message, *one.calls, path=one.trace.source, names=names)
    return None


def _loaded(boot: Boot | None) -> Finding | None:
    if boot and boot.is_deerflow_s and boot.count > 1:
        return passed("boot.deerflow", where=boot.where, count=boot.count)
    return None


def _boots_in(where: str, text: str) -> Iterator[Boot]:
    yield from (Boot(where, int(count), record=text) for count in _BOOT_LINE.findall(text))
    if re.search(rf"(?i)mcp client (?:connection )?(?:failed|error)\W+{SERVER_NAME}", text):
        yield Boot(where, 0, record=text)
    # DeerFlow counts the tools of all its servers together, after naming those that failed.
    is_up = False
    for line in _DEERFLOW.finditer(text):
        if line["configured"]:
            is_up = True
        else:
            yield Boot(where, int(line["count"] or 0) if is_up else 0, True, text)
            is_up = False
