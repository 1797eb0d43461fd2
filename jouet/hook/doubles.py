"""A team's hook stands down where the user's own answers the same event.

An agent runs both, since their commands differ. If in doubt both answer: better twice than never.
"""

from __future__ import annotations

import json
from pathlib import Path

from jouet import files
from jouet.agents.events import Kind
from jouet.agents.wiring import Json, portable, wiring
from jouet.caller import Caller
from jouet.errors import Precondition
from jouet.hook import install


def answered_by_the_users_hook(caller: Caller, name: str, kind: Kind) -> bool:
    agent = wiring(name, caller.env)
    users = _settings(agent.file())
    command = install.command(name, kind)
    own = [one for one in agent.handlers(users) if one.command == command]
    if not (own and caller.worktree):
        return False
    teams = _settings(agent.file(agent.project(caller.worktree)))
    if not any(one.command == portable(name, kind) for one in agent.handlers(teams)):
        return False  # Someone has run `jouet hook` by hand.
    row = next(hook for hook in agent.hooks() if hook.kind == kind)
    if not any((one.event, one.matcher) == (row.event, row.matcher) for one in own):
        return False
    if record := agent.trust:
        state = _settings(record.path), agent.file(), own
        return not (record.granted(*state) or record.disabled(*state))
    return not (agent.disabled(users, own) or agent.disabled(teams, own))


def _settings(path: Path) -> Json:
    try:
        text = files.read_text(path)
        return dict(files.parse_toml(text) if path.suffix == ".toml" else json.loads(text))
    except (OSError, ValueError, TypeError, RecursionError, Precondition):
        return {}
