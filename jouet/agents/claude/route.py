"""Tell where Claude Code sends its model calls. Its settings' `env` wins over the shell's."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from jouet.agents.routes import Api, Evidence, Values, in_startup_files, in_variables, web_proxies
from jouet.agents.settings import AgentSettings, Read
from jouet.base.documents import dig

API: Api = "anthropic"
URL_KEYS: tuple[str, ...] = ("env", "ANTHROPIC_BASE_URL")
GATEWAY_NAMES: tuple[str, ...] = ("ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN")
CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY", "ANTHROPIC_AWS", "MANTLE", "GATEWAY")
VARIABLES = (
    *GATEWAY_NAMES,
    "ANTHROPIC_UNIX_SOCKET",
    "CLAUDE_CODE_CLIENT_CERT",
    *(f"CLAUDE_CODE_USE_{cloud}" for cloud in CLOUDS),
)
LOSES: tuple[str, ...] = (
    "Remote Control",
    "settings that an organization serves from claude.ai",
    "possibly the 1M context window, unless the model's name ends in [1m]",
)
RECORDS_THINKING = True

# Without its tool search, Claude Code puts every tool's definition into every call.
KEPT_ON = {"ENABLE_TOOL_SEARCH": "true", "CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING": "1"}
# These hold the user's answers, a plan, a subagent's findings, or definitions of tools.
KEPT_TOOLS = ("AskUserQuestion", "ExitPlanMode", "Agent", "Task", "Skill", "ToolSearch")


def file(agent: AgentSettings) -> Path:
    return agent.file()


def companions(agent: AgentSettings, read: Read) -> Values:
    chosen = read(agent.file())
    return {
        ("env", name): value
        for name, value in KEPT_ON.items()
        if name not in agent.env and dig(chosen, "env", name) is None
    }


def evidence(agent: AgentSettings, project: Path | None, read: Read) -> Iterator[Evidence]:
    own = agent.file()
    for path in dict.fromkeys([*agent.all_switches(project), own.with_name("settings.local.json")]):
        variables = read(path).get("env")
        yield from in_variables(variables, VARIABLES, str(path), outranks_ours=path != own)
        yield from web_proxies(variables, str(path))
    yield from in_variables(dict(agent.env), VARIABLES, "the environment")
    yield from web_proxies(dict(agent.env), "the environment")
    yield from in_startup_files(agent.env, VARIABLES)


def keeps(tool: str, given: str) -> bool:
    return tool in KEPT_TOOLS
