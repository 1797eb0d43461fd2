"""Tell where Codex sends its model calls.

The proxy changes the address of the built-in provider. A provider of our own would hide earlier
sessions from `codex resume`, which lists only those of the current provider.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from jouet.agents.routes import Api, Evidence, Values, in_startup_files, in_variables, web_proxies
from jouet.agents.settings import AgentSettings, Read
from jouet.base.documents import dig

API: Api = "openai"
URL_KEYS: tuple[str, ...] = ("openai_base_url",)
VARIABLES = ("OPENAI_BASE_URL",)
GATEWAY_NAMES: tuple[str, ...] = (*URL_KEYS, *VARIABLES)
LOSES: tuple[str, ...] = ("WebSockets, so it sends each call whole over HTTP",)
RECORDS_THINKING = False

KEPT_TOOLS = ("request_user_input", "update_plan", "wait_agent")


def file(agent: AgentSettings) -> Path:
    return agent.folder / "config.toml"


def companions(agent: AgentSettings, read: Read) -> Values:
    return {}


def evidence(agent: AgentSettings, project: Path | None, read: Read) -> Iterator[Evidence]:
    own = file(agent)
    for path in agent.all_switches(project):
        config = read(path)
        yield from in_variables(config, URL_KEYS, str(path), outranks_ours=path != own)
        for table in (config, dig(config, "profiles", str(config.get("profile")))):
            if dig(table, "model_provider") not in (None, "openai"):
                yield Evidence("model_provider", str(path))
            if dig(table, "chatgpt_base_url"):
                yield Evidence("chatgpt_base_url", str(path))
    yield from in_variables(dict(agent.env), VARIABLES, "the environment")
    yield from web_proxies(dict(agent.env), "the environment")
    yield from in_startup_files(agent.env, VARIABLES)


def keeps(tool: str, given: str) -> bool:
    """Codex loads a skill by reading its file with the shell."""
    return tool in KEPT_TOOLS or "/SKILL.md" in given
