"""Read jouet's hooks in an agent's settings, quickly enough for a hook to ask."""

from __future__ import annotations

import os
from pathlib import Path

from jouet.agents.description import Hook
from jouet.agents.events import Kind
from jouet.agents.settings import AgentSettings, Handler
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.documents import Json
from jouet.base.errors import Precondition
from jouet.base.places import Worktree
from jouet.edits.json_text import JsonText
from jouet.setup import launcher


def settings(agent: AgentSettings, path: Path) -> Json:
    """What one of the agent's files holds, or nothing if it can't be read."""
    try:
        if path.suffix == ".toml":
            return files.read_toml(path)
        return dict(
            JsonText(files.read_text(path), path, comments=agent.about.allows_comments).data
        )
    except (OSError, Precondition):
        return {}


def timeout_seconds(agent: AgentSettings, hook: Hook, worktree: Worktree | None) -> float:
    """How long the agent waits for our hook, which the user may have changed."""
    for root in (None, worktree and agent.project(worktree)):
        for handler in agent.handlers(settings(agent, agent.file(root))):
            if handler.ours and handler.event == hook.event and handler.timeout:
                return handler.timeout / agent.about.timeout_units
    return hook.timeout / agent.about.timeout_units


def answered_by_the_users_hook(caller: Caller, agent: AgentSettings, kind: Kind) -> bool:
    """A team's hook stands down where the user's own answers the same event.

    An agent runs both, since their commands differ. In doubt both answer: better twice than never.
    """
    name, row = agent.name, agent.about.hook(kind)
    users = settings(agent, agent.file())
    own = [
        one
        for one in agent.handlers(users)
        if row and (one.event, one.matcher) == (row.event, row.matcher)
        if _reaches_us(one, launcher.path(caller), name, kind)
    ]
    if not (own and caller.worktree):
        return False
    teams = settings(agent, agent.file(agent.project(caller.worktree)))
    if not any(f"jouet hook {name} {kind}" in one.command for one in agent.handlers(teams)):
        return False  # Someone has run `jouet hook` by hand.
    if record := agent.trust:
        state = settings(agent, record.path), agent.file(), own
        return not (record.granted(*state) or record.disabled(*state))
    return not (agent.disabled(users, own) or agent.disabled(teams, own))


def _reaches_us(handler: Handler, path: Path, name: str, kind: Kind) -> bool:
    if handler.command == launcher.command(path, name, kind):
        return os.access(path, os.X_OK) and launcher.install_in(path) is not None
    return launcher.named_directly(handler.command) == launcher.THIS_INSTALL
