"""Gemini CLI fills in `$NAME` and `${NAME}` anywhere in a server's settings."""

from __future__ import annotations

import re

import msgspec

from jouet.agents.launching import Launch
from jouet.agents.wiring import Env, Json

VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::-([^}]*))?\}")
# Each tool gets a prefix, and a parameter `wait_for_previous` with a long description.
ADDED = 290


class Entry(msgspec.Struct, rename="camel"):
    command: str
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    include_tools: list[str] | None = None
    exclude_tools: list[str] = []


def launch(fields: Json, env: Env) -> Launch:
    def value(found: re.Match[str]) -> str:
        return env.get(found[1] or found[2], found[0] if found[3] is None else found[3])

    entry = msgspec.convert(fields, Entry)
    argv = [VARIABLE.sub(value, word) for word in (entry.command, *entry.args)]
    variables = {name: VARIABLE.sub(value, text) for name, text in entry.env.items()}
    cwd = entry.cwd and VARIABLE.sub(value, entry.cwd)
    return Launch(argv, variables, cwd, entry.include_tools, entry.exclude_tools, ADDED)
