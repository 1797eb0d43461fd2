"""Gemini CLI fills in `$NAME` and `${NAME}` anywhere in a server's settings."""

from __future__ import annotations

import re

import msgspec

from jouet.agents.launching import Launch
from jouet.agents.wiring import Env
from jouet.base.documents import Json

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
    def filled(text: str, *, drop_unset: bool = False) -> str:
        def value(found: re.Match[str]) -> str:
            name, default = found[1] or found[2], found[3]
            if default is not None:
                return env.get(name) or default
            return env.get(name, "" if drop_unset else found[0])

        return VARIABLE.sub(value, text)

    entry = msgspec.convert(fields, Entry)
    argv = [filled(word) for word in (entry.command, *entry.args)]
    variables = {name: filled(text, drop_unset=True) for name, text in entry.env.items()}
    cwd = entry.cwd and filled(entry.cwd)
    # A tool may be included as `name(arguments)`.
    only = entry.include_tools and [tool.partition("(")[0] for tool in entry.include_tools]
    return Launch(argv, variables, cwd, only, entry.exclude_tools, ADDED)
