"""Codex takes a server's settings as written, and passes on the variables that they name."""

from __future__ import annotations

import msgspec

from jouet.agents.launching import Launch
from jouet.agents.wiring import Env
from jouet.base.documents import Json


class Entry(msgspec.Struct):
    command: str
    args: list[str] = []
    env: dict[str, str] = {}
    env_vars: list[str | Json] = []
    cwd: str | None = None
    enabled_tools: list[str] | None = None
    disabled_tools: list[str] = []


def launch(fields: Json, env: Env) -> Launch:
    entry = msgspec.convert(fields, Entry)
    names = (one if isinstance(one, str) else str(one.get("name")) for one in entry.env_vars)
    variables = {name: env[name] for name in names if name in env} | entry.env
    argv = [entry.command, *entry.args]
    return Launch(argv, variables, entry.cwd, entry.enabled_tools, entry.disabled_tools)
