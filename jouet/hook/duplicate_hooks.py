"""A team's hook stands down where the user's own answers the same event.

An agent runs both, since their commands differ. If in doubt both answer: better twice than never.
"""

from __future__ import annotations

import os
from pathlib import Path

from jouet.agents.events import Kind
from jouet.agents.wiring import Handler, wiring
from jouet.base.caller import Caller
from jouet.setup import launcher
from jouet.setup.installed import settings


def answered_by_the_users_hook(caller: Caller, name: str, kind: Kind) -> bool:
    agent = wiring(name, caller.env)
    users = settings(agent, agent.file())
    row = next((hook for hook in agent.hooks() if hook.kind == kind), None)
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
