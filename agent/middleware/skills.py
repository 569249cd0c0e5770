"""Progressive disclosure: a model sees skills' names, and gets a skill's body and tools on request.

The body arrives as a tool's result, and a skill stays active while the model sees that result.
So neither the system prompt nor an earlier message ever changes.
"""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langchain_core.tools import BaseTool, tool

from agent.graph import CallModel, CallTool, Middleware, ModelRequest, ToolRequest
from agent.skills import Skill
from agent.tools.local import file_tools
from agent.tracing.record import step
from govlab_common.errors import GovlabError

ACTIVATE = "activate_skill"
READ = "read_file"
log = logging.getLogger("govlab")


def active_skills(messages: Sequence[AnyMessage]) -> list[str]:
    activations = (
        str(message.artifact)
        for message in messages
        if isinstance(message, ToolMessage) and message.name == ACTIVATE and message.artifact
    )
    return list(dict.fromkeys(reversed(list(activations))))[::-1]  # the latest last


class SkillsMiddleware(Middleware):
    """Add its `activate_tool` to the graph's tools. `failures` are the servers that are down."""

    def __init__(
        self,
        skills: Mapping[str, Skill],
        tools: Collection[BaseTool],
        failures: Mapping[str, GovlabError],
    ) -> None:
        self._skills = skills
        self._tools = {tool.name: tool for tool in tools}
        self._failures = failures

        names = {"name": {"type": "string", "enum": list(skills)}}
        schema = {"type": "object", "properties": names, "required": ["name"]}

        @tool(ACTIVATE, args_schema=schema, response_format="content_and_artifact")
        async def activate_skill(name: str = "", **_: object) -> tuple[str, str]:
            """Load a skill's instructions and tools."""
            self._activate(name)
            skill = self._skills[name]
            files = " Read its files with read_file; scripts cannot be run." if skill.bundle else ""
            return f"{name} is active: follow its instructions.{files}\n\n{skill.body}", name

        self.activate_tool = activate_skill

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        active = self._active(request.messages)
        catalogue = [f"- {skill.name}: {skill.description}" for skill in self._skills.values()]
        system = "\n".join([f"{request.system}\n\nSkills (call {ACTIVATE} first):", *catalogue])
        tools = [tool for tool in request.tools if self._offers(active, tool)]
        reply = await call(replace(request, system=system, tools=tools))
        for asked in reply.tool_calls:
            name = asked["name"].replace("_", "-")
            if asked["name"] not in self._tools and name in self._skills:
                asked["name"], asked["args"] = ACTIVATE, {"name": name}
        return reply

    async def wrap_tool_call(self, request: ToolRequest, call: CallTool) -> ToolMessage:
        if request.tool is None and (failure := self._failure_of(request.name)):
            raise failure
        if not request.messages:  # a call by hand: skills bind the model, not the user
            return await call(request)
        active = self._active(request.messages)
        if request.tool and request.name == READ and (bundles := _bundles(active)):
            return await _read(request, call, bundles, self._allows(active, request.tool))
        if request.tool and self._allows(active, request.tool):
            return await call(request)
        allowed = [name for name, tool in self._tools.items() if self._offers(active, tool)]
        cause = "No active skill allows" if request.tool else "There is no tool named"
        advice = f"Use one of: {', '.join([ACTIVATE, *allowed])}."
        return request.error(f"{cause} {request.name!r}. {advice}", refused=True)

    def _active(self, messages: Sequence[AnyMessage]) -> list[Skill]:
        """A chat may have activated one that has since been removed."""
        return [self._skills[name] for name in active_skills(messages) if name in self._skills]

    def _activate(self, name: str) -> None:
        if name not in self._skills:
            known = ", ".join(self._skills) or "none"
            raise ValueError(f"There is no skill named {name!r}. The skills are: {known}.")
        skill = self._skills[name]
        listed = skill.allowed_tools or ()
        with step(f"skill: {name}", inputs={"name": name}, kind="skill") as run:
            missing = skill.missing_tools(list(self._tools))
            present = [tool for tool in self._tools.values() if skill.allows(tool.name)]
            if not any("server" in (tool.metadata or {}) for tool in present):
                for failure in filter(None, map(self._failure_of, missing)):
                    raise failure
            if missing:
                log.warning("skill %s: no tool named %s", name, ", ".join(missing))
            run.finish({"allowed_tools": listed, "missing_tools": missing, "body": skill.body})

    def _offers(self, active: Sequence[Skill], tool: BaseTool) -> bool:
        return self._allows(active, tool) or (tool.name == READ and bool(_bundles(active)))

    def _allows(self, active: Sequence[Skill], tool: BaseTool) -> bool:
        metadata = tool.metadata or {}
        if tool.name == ACTIVATE or metadata.get("always"):
            return True
        if metadata.get("with_any_skill"):
            return bool(active)
        return any(skill.allows(tool.name) for skill in active)

    def _failure_of(self, tool_name: str) -> GovlabError | None:
        owners = (server for server in self._failures if tool_name.startswith(f"{server}_"))
        return next((self._failures[server] for server in owners), None)


def _bundles(active: Sequence[Skill]) -> list[Path]:
    return [skill.bundle for skill in reversed(active) if skill.bundle]


async def _read(
    request: ToolRequest, call: CallTool, bundles: list[Path], workspace_too: bool
) -> ToolMessage:
    """A skill's own file comes before the workspace's, and needs no place in allowed-tools."""
    from agent.tools.skill_files import bundled_files, find_bundled

    arguments = request.arguments if isinstance(request.arguments, dict) else {}
    if found := find_bundled(str(arguments.get("path")), bundles):
        folder, path = found
        reader = next(tool for tool in file_tools(folder) if tool.name == READ)
        reply = await call(replace(request, tool=reader, arguments=arguments | {"path": path}))
        return reply.model_copy(update={"content": f"[From {folder.name}'s folder]\n{reply.text}"})
    if workspace_too:
        return await call(request)
    files = ", ".join(bundled_files(bundles[0]))
    return request.error(f"Only an active skill's own files may be read: {files}.", refused=True)
