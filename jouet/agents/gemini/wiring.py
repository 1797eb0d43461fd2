"""Gemini CLI keeps hooks among its other settings, in JSON that may have comments."""

from __future__ import annotations

from pathlib import Path

from jouet.agents.wiring import Handler, Json, Wiring, dig


class Gemini(Wiring):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    instructions = "GEMINI.md"
    file_name = "settings.json"
    allows_comments = True
    switch = '"enabled": false under "hooksConfig"'

    @property
    def folder(self) -> Path:
        # The variable stands for the home folder, not for Gemini's own.
        return Path(self.env.get("GEMINI_CLI_HOME") or self.home).absolute() / ".gemini"

    def switched_off(self, settings: Json) -> bool | None:
        on = dig(settings, "hooksConfig", "enabled")
        return None if on is None else not on

    def disabled(self, settings: Json, handlers: list[Handler]) -> list[Handler]:
        names = dig(settings, "hooksConfig", "disabled")
        return [one for one in handlers if isinstance(names, list) and one.command in names]


WIRING = Gemini
