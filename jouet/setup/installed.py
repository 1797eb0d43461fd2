"""Read jouet's hooks in an agent's settings, quickly enough for a hook to ask."""

from __future__ import annotations

from pathlib import Path

from jouet.agents.events import Kind
from jouet.agents.wiring import Wiring
from jouet.base import files
from jouet.base.documents import Json
from jouet.base.errors import Precondition
from jouet.base.places import Worktree
from jouet.edits.json_text import JsonText


def settings(agent: Wiring, path: Path) -> Json:
    """What one of the agent's files holds, or nothing if it can't be read."""
    try:
        if path.suffix == ".toml":
            return files.read_toml(path)
        return dict(JsonText(files.read_text(path), path, comments=agent.allows_comments).data)
    except (OSError, Precondition):
        return {}


def timeout_seconds(agent: Wiring, kind: Kind, worktree: Worktree | None) -> float:
    """How long the agent waits for our hook, which the user may have changed."""
    hook = next(hook for hook in agent.hooks() if hook.kind == kind)
    for root in (None, worktree and agent.project(worktree)):
        for handler in agent.handlers(settings(agent, agent.file(root))):
            if handler.ours and handler.event == hook.event and handler.timeout:
                return handler.timeout / agent.timeout_units
    return hook.timeout / agent.timeout_units
