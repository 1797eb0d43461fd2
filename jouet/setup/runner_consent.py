"""Store the user's answer to whether jouet may spend tokens on this machine."""

from __future__ import annotations

from pathlib import Path

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.documents import dig
from jouet.base.settings import LEARN, WORK_DAILY_TOKENS, WORK_RUNNER
from jouet.edits import toml_text
from jouet.setup.plan import Plan


def question(caller: Caller) -> str | None:
    """None once there is an answer, and while learning is off."""
    settings = caller.settings
    if WORK_RUNNER.key in settings.chosen or settings.errors or not settings[LEARN]:
        return None
    return (
        "May jouet call your agent in the background to write and check code notes? That sends "
        "redacted digests of sessions and code to its provider, and spends about "
        f"{settings[WORK_DAILY_TOKENS]:,} tokens a day at most."
    )


def place(caller: Caller) -> Path:
    return caller.places.config / "config.local.toml"


def record(caller: Caller, *, runner: bool) -> None:
    path = place(caller)
    text = Plan(caller.places).read(path)
    work = dig(toml_text.parse(text, path), "work")
    table = (work if isinstance(work, dict) else {}) | {"runner": runner}
    files.replace(path, toml_text.edit(text, path, {("work",): table}).encode())
