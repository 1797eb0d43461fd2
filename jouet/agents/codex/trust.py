"""Codex's record of reviewed hooks: a hash of each, filed under its position in its file.

Codex doesn't document this format. If it changes, Codex asks its user to review our hooks.
"""

from __future__ import annotations

import hashlib
import json
import re
from pathlib import Path

from jouet.agents.wiring import Handler, Json, Tables, dig


class CodexTrust:
    def __init__(self, path: Path) -> None:
        self.path = path

    def granted(self, config: Json, file: Path, handlers: list[Handler]) -> Tables:
        edits: Tables = {}
        for handler in handlers:
            state = _state(config, file, handler)
            if state.get("trusted_hash") != (digest := fingerprint(handler)):
                edits[_table(file, handler)] = state | {"trusted_hash": digest}
        return edits

    def carried(self, config: Json, file: Path, old: list[Handler], new: list[Handler]) -> Tables:
        if old == new:
            return {}
        # Editing never reorders an event's hooks, so equal ones pair up in order.
        places: dict[str, list[Handler]] = {}
        for handler in reversed(new):
            places.setdefault(_identity(handler), []).append(handler)
        edits: Tables = {_table(file, handler): None for handler in old}
        for handler in old:
            if same := places.get(_identity(handler)):
                edits[_table(file, same.pop())] = _state(config, file, handler) or None
        return {table: state for table, state in edits.items() if dig(config, *table) != state}

    def project(self, root: Path) -> tuple[tuple[str, ...], Json]:
        return ("projects", str(root.resolve())), {"trust_level": "trusted"}

    def disabled(self, config: Json, file: Path, handlers: list[Handler]) -> list[Handler]:
        return [one for one in handlers if _state(config, file, one).get("enabled") is False]


def fingerprint(handler: Handler) -> str:
    hook = {"event_name": _snake(handler.event), "hooks": [{"async": False} | handler.fields]}
    matcher = {"matcher": handler.matcher} if handler.matcher else {}
    text = json.dumps(hook | matcher, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _identity(handler: Handler) -> str:
    return json.dumps([handler.event, handler.matcher, handler.fields], sort_keys=True)


def _table(file: Path, handler: Handler) -> tuple[str, ...]:
    _, event, group, _, place = handler.at
    return "hooks", "state", f"{file}:{_snake(str(event))}:{group}:{place}"


def _state(config: Json, file: Path, handler: Handler) -> Json:
    state = dig(config, *_table(file, handler))
    return state if isinstance(state, dict) else {}


def _snake(event: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
